//! Which sessions may still be running. A transcript does not say, so the agents' processes have to.

use std::{cmp::Reverse, path::PathBuf};

use jiff::Timestamp;

use crate::{
    session::{
        account::{IDLE, LONGEST_CALL},
        transcript::Transcript,
    },
    system::{
        checkout::real,
        process::{Glance, Process, Table, boot_time, is_sandboxed, open_files},
    },
};

/// What a session's transcripts show of its agent.
#[derive(Default)]
pub struct Signs {
    pub files: Vec<PathBuf>,
    /// When one of them was last written to.
    pub written: Option<Timestamp>,
    /// When a call was issued that has no answer yet.
    pub waiting: Option<Timestamp>,
    pub has_exited: bool,
}

type Candidate<'a> = (&'a str, &'a mut Transcript, &'a Signs);

pub fn mark(mut sessions: Vec<Candidate>, caller: Option<&str>, processes: &Glance) {
    let is_caller_known = sessions.iter().any(|(id, ..)| Some(*id) == caller);
    sessions.retain(|(.., signs)| {
        !signs.has_exited && signs.written.is_some_and(|it| it.as_second() >= boot_time())
    });
    if sessions.is_empty() {
        return;
    }
    sessions.sort_by_key(|(_, transcript, _)| Reverse(transcript.ended));
    let now = Timestamp::now().as_second();
    let is_within = |time: Timestamp, period| now - time.as_second() < period;
    let is_hidden = is_sandboxed();
    for (id, transcript, signs) in &mut sessions {
        // Its agent may be in a container, or this command in a sandbox.
        transcript.may_be_running = Some(*id) == caller
            || signs.waiting.is_some_and(|it| is_within(it, LONGEST_CALL))
            || is_hidden && is_within(transcript.ended, IDLE);
    }

    let table = processes.agents();
    let agents: Vec<&Process> =
        table.0.values().filter(|it| it.agent.is_some() && !is_launcher(it, &table)).collect();
    let own = is_caller_known.then(|| nearest_agent(processes)).flatten();
    for process in &agents {
        let is_alike =
            |other: &&&Process| other.cwd == process.cwd && program(other) == program(process);
        let (alike, open) = (agents.iter().filter(is_alike).count(), open_transcripts(process));
        let candidates = sessions.iter_mut().filter(|(_, transcript, signs)| match &open {
            Some(open) => signs
                .files
                .iter()
                .any(|file| open.iter().any(|it| it.file_name() == file.file_name())),
            None => Some(process.pid()) != own && may_run(process, transcript, signs),
        });
        // Of the sessions that have been idle for long, an agent can only be in one of the last.
        for (nth, (_, transcript, _)) in candidates.enumerate() {
            transcript.may_be_running |=
                open.is_some() || nth < alike || is_within(transcript.ended, IDLE);
        }
    }
}

pub fn program(process: &Process) -> Option<&str> {
    process.agent.map(|agent| agent.program)
}

/// An agent that npm installed is started by a script of the same name.
pub fn is_launcher(process: &Process, table: &Table) -> bool {
    let is_same =
        |child: &Process| child.leader == process.leader && program(child) == program(process);
    table.0.values().any(|child| child.parent == Some(process.pid()) && is_same(child))
}

/// The agent that runs this command, and so no other session.
pub fn nearest_agent(processes: &Glance) -> Option<u32> {
    let own = std::process::id();
    processes.table(vec![own]).lineage(own).find(|it| it.agent.is_some()).map(Process::pid)
}

/// `None` where they do not tell which sessions it runs.
fn open_transcripts(process: &Process) -> Option<Vec<PathBuf>> {
    process.agent.filter(|agent| agent.transcripts.stays_open)?;
    let open =
        open_files(process.pid()).filter(|file| file.extension().is_some_and(|it| it == "jsonl"));
    Some(Vec::from_iter(open)).filter(|open| !open.is_empty())
}

fn may_run(process: &Process, transcript: &Transcript, signs: &Signs) -> bool {
    let is_there = |cwd: &PathBuf| {
        transcript.touched.iter().any(|it| cwd.starts_with(&it.root) || cwd == it.main_folder())
            || *cwd == real(&transcript.folder)
    };
    // An agent that keeps transcripts open may serve sessions in any folder, and only Linux shows which.
    let is_anywhere = transcript.agent.transcripts.stays_open && !cfg!(target_os = "linux");
    program(process) == Some(transcript.agent.program)
        && signs.written.is_some_and(|written| process.start_time <= written.as_second())
        && (is_anywhere || process.cwd.as_ref().is_some_and(is_there))
}
