//! Reads the processes that are asked for, and their ancestors.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::role::Role;
use crate::{
    agents::{self, Agent},
    model::action::Identity,
};

#[derive(Debug, Clone)]
pub struct Process {
    pub identity: Identity,
    /// In seconds since the epoch, give or take one.
    pub start_time: i64,
    pub parent: Option<u32>,
    /// The leader of its terminal session. Agents give each command a new one.
    pub leader: Option<u32>,
    pub name: String,
    pub role: Role,
    /// The agent that it is.
    pub agent: Option<&'static Agent>,
    /// The program of the agent that started it, if that is one that names no session.
    pub unnamed_starter: Option<&'static str>,
    pub cwd: Option<PathBuf>,
    /// The sessions that its environment names, in order of rank.
    pub marks: Vec<String>,
    /// The pipes or sockets that are its standard input and output, where the system tells.
    pub streams: [Option<PathBuf>; 2],
}

impl Process {
    pub fn pid(&self) -> u32 {
        self.identity.pid
    }

    pub fn works_in(&self, folder: &Path) -> bool {
        self.cwd.as_ref().is_some_and(|cwd| cwd.starts_with(folder))
    }
}

#[derive(Debug, Default)]
pub struct Table(pub BTreeMap<u32, Process>);

impl Table {
    /// These processes, as far as they are running, and their ancestors.
    pub fn of(pids: impl IntoIterator<Item = u32>) -> Self {
        let mut table = Self::default();
        table.add(pids.into_iter().collect());
        table
    }

    fn add(&mut self, mut wanted: Vec<u32>) {
        let Some(mut reader) = Reader::new() else { return };
        let details = cwd_and_arguments().with_environ(UpdateKind::Always);
        loop {
            wanted.retain(|pid| !self.0.contains_key(pid));
            if wanted.is_empty() {
                return;
            }
            wanted.sort_unstable();
            wanted.dedup();
            let found = reader.read(Some(&wanted), details);
            wanted = found.iter().filter_map(|process| process.parent).collect();
            for mut process in found {
                process.streams = [0, 1].map(|fd| stream(process.pid(), fd));
                self.0.insert(process.pid(), process);
            }
        }
    }

    /// The part of the table that [`Self::of`] would read. What it has already is not read again.
    pub fn part(&mut self, pids: Vec<u32>) -> Self {
        self.add(pids.clone());
        let mut part = BTreeMap::new();
        for process in pids.iter().flat_map(|pid| self.lineage(*pid)) {
            part.entry(process.pid()).or_insert_with(|| process.clone());
        }
        Self(part)
    }

    /// A process, then its parent, and so on up.
    pub fn lineage(&self, pid: u32) -> impl Iterator<Item = &Process> {
        // The table is not read in one instant, so a reused pid could close a loop.
        std::iter::successors(self.0.get(&pid), |process| self.0.get(&process.parent?))
            .take(self.0.len())
    }
}

impl Identity {
    pub fn all() -> Vec<Self> {
        everything(ProcessRefreshKind::nothing()).iter().map(|process| process.identity).collect()
    }

    pub fn of(pid: u32) -> Option<Self> {
        Some(Reader::new()?.read(Some(&[pid]), ProcessRefreshKind::nothing()).pop()?.identity)
    }

    pub fn is_running(&self) -> bool {
        Self::of(self.pid) == Some(*self)
    }

    /// Sends a signal, if the pid still names this process. False if it was refused.
    pub fn signal(&self, signal: sysinfo::Signal) -> bool {
        let Some(mut reader) = Reader::new() else { return false };
        let found = reader.read(Some(&[self.pid]), ProcessRefreshKind::nothing()).pop();
        let is_same = found.is_some_and(|found| found.identity == *self);
        let process = reader.system.process(Pid::from_u32(self.pid)).filter(|_| is_same);
        process.is_none_or(|process| process.kill_with(signal).unwrap_or_else(|| process.kill()))
    }
}

pub(super) fn cwd_and_arguments() -> ProcessRefreshKind {
    ProcessRefreshKind::nothing().with_cwd(UpdateKind::Always).with_cmd(UpdateKind::Always)
}

fn stream(pid: u32, fd: u8) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/fd/{fd}")).ok().filter(|target| target.is_relative())
}

pub fn everything(details: ProcessRefreshKind) -> Vec<Process> {
    Reader::new().map(|mut reader| reader.read(None, details)).unwrap_or_default()
}

/// For each process: the folder that it works in, and its program with its arguments.
pub fn commands() -> Vec<(u32, PathBuf, Vec<PathBuf>)> {
    let Some(mut reader) = Reader::new() else { return Vec::new() };
    reader.read(None, cwd_and_arguments().with_exe(UpdateKind::Always));
    let command = |process: &sysinfo::Process| {
        let words =
            process.cmd().iter().map(PathBuf::from).chain(process.exe().map(Path::to_owned));
        Some((process.pid().as_u32(), process.cwd()?.to_owned(), words.collect()))
    };
    reader.system.processes().values().filter_map(command).collect()
}

struct Reader {
    system: System,
    /// Linux counts a start time from boot, and moves the time of boot when the clock is set.
    epoch: u64,
}

impl Reader {
    fn new() -> Option<Self> {
        let epoch = if cfg!(target_os = "linux") { System::boot_time().ok()? } else { 0 };
        Some(Self { system: System::new().ok()?, epoch })
    }

    fn read(&mut self, pids: Option<&[u32]>, details: ProcessRefreshKind) -> Vec<Process> {
        let pids = pids.map(|pids| Vec::from_iter(pids.iter().copied().map(Pid::from_u32)));
        let which = pids.as_deref().map_or(ProcessesToUpdate::All, ProcessesToUpdate::Some);
        self.system.refresh_processes_specifics(which, true, details.without_tasks());
        let found: Vec<&sysinfo::Process> = match &pids {
            Some(pids) => pids.iter().filter_map(|pid| self.system.process(*pid)).collect(),
            None => self.system.processes().values().collect(),
        };
        let is_dead = |status| matches!(status, ProcessStatus::Zombie | ProcessStatus::Dead);
        found.into_iter().filter(|it| !is_dead(it.status())).map(|it| self.describe(it)).collect()
    }

    fn describe(&self, process: &sysinfo::Process) -> Process {
        let name = process.name().to_string_lossy().into_owned();
        let value = |variable: &str| {
            let settings = process.environ().iter().map(|setting| setting.as_encoded_bytes());
            let mut rests = settings.filter_map(|it| it.strip_prefix(variable.as_bytes()));
            let value = rests.find_map(|rest| rest.strip_prefix(b"="))?;
            (!value.is_empty()).then(|| String::from_utf8_lossy(value).into_owned())
        };
        let variables = [agents::SESSION_VARIABLE].into_iter().chain(agents::session_variables());
        let (started, words) = (process.start_time().saturating_sub(self.epoch), process.cmd());
        // A first glance at the table reads no arguments, and has no use for a role.
        let (role, agent) =
            if words.is_empty() { (Role::Fixture, None) } else { Role::of(&name, words) };
        let is_starter =
            |it: &&Agent| it.unnamed_shell.is_some_and(|(name, _)| value(name).is_some());
        Process {
            identity: Identity { pid: process.pid().as_u32(), started },
            start_time: process.start_time() as i64,
            parent: process.parent().map(Pid::as_u32),
            leader: process.session_id().map(Pid::as_u32),
            role,
            agent,
            unnamed_starter: agents::ALL.into_iter().find(is_starter).map(|it| it.program),
            name,
            cwd: process.cwd().map(Path::to_owned),
            marks: variables.filter_map(value).collect(),
            streams: [None, None],
        }
    }
}
