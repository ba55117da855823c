//! One fact about every process, by which to pick those that are worth reading. On Linux, reading
//! them all would be most of the cost of a clean survey.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    sync::{Mutex, OnceLock},
};

use bstr::ByteSlice;
use rayon::prelude::*;
use sysinfo::{ProcessRefreshKind, UpdateKind};

use super::{table, table::Table};
use crate::system::{checkout::normalized, walk};

/// Each fact is read when it is first wanted, and only once.
#[derive(Default)]
pub struct Glance {
    folders: OnceLock<Vec<(u32, PathBuf)>>,
    files: OnceLock<Vec<(u32, Vec<Use>)>>,
    starts: OnceLock<Vec<(u32, i64)>>,
    ports: OnceLock<Vec<(u32, u16)>>,
    table: Mutex<Table>,
}

pub enum Use {
    Open(PathBuf),
    /// A word of its command line, which need not name anything.
    Argument(PathBuf),
}

impl Glance {
    /// The folder that each process works in.
    pub fn folders(&self) -> &[(u32, PathBuf)] {
        self.folders.get_or_init(|| {
            if cfg!(target_os = "linux") {
                return in_proc(|folder| fs::read_link(folder.join("cwd")).ok());
            }
            let all = table::everything(ProcessRefreshKind::nothing().with_cwd(UpdateKind::Always));
            all.into_iter().filter_map(|process| Some((process.pid(), process.cwd?))).collect()
        })
    }

    /// For each process: its program, the files that it was started with, and on Linux its open files.
    pub fn files(&self) -> &[(u32, Vec<Use>)] {
        self.files.get_or_init(|| {
            if !cfg!(target_os = "linux") {
                return table::commands()
                    .into_iter()
                    .map(|(pid, cwd, words)| (pid, files_among(&cwd, words)))
                    .collect();
            }
            let files = |(pid, cwd): &(u32, PathBuf)| {
                let command = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
                let mut files = files_among(cwd, command.split_str("\0").map(coda::git::path));
                let open = open_files(*pid).chain(fs::read_link(format!("/proc/{pid}/exe")));
                files.extend(open.filter(|file| file.is_absolute()).map(Use::Open));
                (*pid, files)
            };
            self.folders().par_iter().map(files).collect()
        })
    }

    pub fn started_since(&self, second: i64) -> impl Iterator<Item = u32> {
        let all = self.starts.get_or_init(|| {
            if cfg!(target_os = "linux") {
                // A folder in /proc is dated when it is first looked at, so never too early.
                return in_proc(|folder| Some(walk::modified(&folder.metadata().ok()?)));
            }
            let all = table::everything(ProcessRefreshKind::nothing());
            all.iter().map(|process| (process.pid(), process.start_time)).collect()
        });
        all.iter().filter(move |(_, start)| *start >= second).map(|(pid, _)| *pid)
    }

    /// The ports on which these processes listen.
    pub fn ports_of(&self, pids: &[u32]) -> BTreeSet<u16> {
        if !pids.iter().any(|pid| may_listen(*pid)) {
            return BTreeSet::new();
        }
        let all = self.ports.get_or_init(|| {
            let sockets = listeners::get_all().unwrap_or_default().into_iter();
            let listening = sockets.filter(|one| one.state == listeners::SocketState::Listen);
            listening.map(|one| (one.process.pid, one.socket.port())).collect()
        });
        all.iter().filter(|(pid, _)| pids.contains(pid)).map(|(_, port)| *port).collect()
    }

    /// These processes in full, and their ancestors.
    pub fn table(&self, pids: Vec<u32>) -> Table {
        self.table.lock().expect("reading the table does not panic").part(pids)
    }
}

/// False for a process that is known to have no socket. Listing ports reads every process's files.
pub fn may_listen(pid: u32) -> bool {
    !cfg!(target_os = "linux")
        || open_files(pid).any(|it| it.to_string_lossy().starts_with("socket:"))
}

fn open_files(pid: u32) -> impl Iterator<Item = PathBuf> {
    let files = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    files.filter_map(|file| fs::read_link(file.path()).ok())
}

/// The words of a command that may be paths. An interpreter closes its script once it has read it.
fn files_among(cwd: &Path, words: impl IntoIterator<Item = PathBuf>) -> Vec<Use> {
    let paths = words.into_iter().filter(|word| word.components().nth(1).is_some());
    paths.map(|word| Use::Argument(normalized(&cwd.join(word)))).collect()
}

fn in_proc<T>(fact: impl Fn(&Path) -> Option<T>) -> Vec<(u32, T)> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries
        .filter_map(|it| Some((it.file_name().to_str()?.parse().ok()?, fact(&it.path())?)))
        .collect()
}
