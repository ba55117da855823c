//! Sessions that are known only by their temp folders. An agent deletes old transcripts, and not those.

use itertools::Itertools;
use jiff::Timestamp;

use super::running::{is_launcher, nearest_agent, program};
use crate::{
    agents::TempFolder,
    session::account::IDLE,
    system::{
        process::{Glance, Process},
        walk,
    },
};

/// Given the folders of one session. It is over if they have been still for a day, and no process of its
/// agent is old enough to have written them, or works where it began and so may have resumed it.
pub fn last_write_if_over(folders: &[&TempFolder], processes: &Glance) -> Option<Timestamp> {
    let TempFolder { agent, path, is_for, .. } = folders.first()?;
    let paths = folders.iter().map(|it| it.path.clone()).filter(|it| it.is_dir()).collect_vec();
    let written = walk::measure(&paths, &[]).modified;
    if paths.is_empty() || Timestamp::now().as_second() - written < IDLE {
        return None;
    }
    let (table, own) = (processes.agents(), nearest_agent(processes));
    let may_run = |process: &Process| {
        program(process) == Some(agent.program)
            && !is_launcher(process, &table)
            && Some(process.pid()) != own
            && (process.start_time <= written
                || process.cwd.as_ref().is_none_or(|cwd| is_for(path, cwd)))
    };
    Timestamp::from_second(written).ok().filter(|_| !table.0.values().any(may_run))
}
