//! Stops a process and its children, gently first.

use std::{
    thread,
    time::{Duration, Instant},
};

use coda::{Error, Result};
use sysinfo::Signal;

use super::{callers::callers, glance::Glance, table::Table};
use crate::model::action::Identity;

/// How long a process has to leave by itself, and then to die.
const TIMEOUT: Duration = Duration::from_secs(5);

/// Each signal goes to a pid only while that still names the process which was seen.
pub fn stop(top: Identity) -> Result<()> {
    let table = Table::of(Glance::default().started_since(0));
    let Some(process) = table.0.get(&top.pid).filter(|process| process.identity == top) else {
        return Ok(());
    };
    let own = callers(&table);
    // A shell, an editor or another session's work below it is left alone, with all that is below that.
    let goes_with_it = |pid: &u32| {
        let mut line = table.lineage(*pid).take_while(|member| {
            !member.role.is_spared()
                && !own.contains(&member.pid())
                && (member.marks.is_empty() || member.marks == process.marks)
        });
        line.any(|member| member.identity == top)
    };
    let mut running: Vec<Identity> =
        table.0.keys().filter(|pid| goes_with_it(pid)).map(|pid| table.0[pid].identity).collect();
    if running.is_empty() {
        return Err(Error::new(format!("{} has become a shell, an editor or an agent", top.pid)));
    }
    for signal in [Signal::Term, Signal::Kill] {
        if let Some(refused) = running.iter().find(|it| !it.signal(signal) && it.is_running()) {
            return Err(Error::new(format!("not allowed to stop {}", refused.pid))
                .hint("stop it as the user that it runs as"));
        }
        let deadline = Instant::now() + TIMEOUT;
        while Instant::now() < deadline {
            running.retain(Identity::is_running);
            if running.is_empty() {
                return Ok(());
            }
            thread::sleep(Duration::from_millis(10));
        }
    }
    Err(Error::new(format!("{} is still running", running[0].pid))
        .hint("it may be waiting for a disk; try again later"))
}
