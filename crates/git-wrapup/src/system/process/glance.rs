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

use super::{
    role::Role,
    table::{self, Table},
};
use crate::system::{
    checkout::{normalized, real},
    walk,
};

/// Each fact is read when it is first wanted, and only once.
#[derive(Default)]
pub struct Glance {
    folders: OnceLock<Vec<(u32, PathBuf)>>,
    uses: OnceLock<Vec<Use>>,
    starts: OnceLock<Vec<(u32, i64)>>,
    ports: OnceLock<Vec<(u32, u16)>>,
    table: Mutex<Table>,
}

/// A file or folder that a process uses.
pub struct Use {
    pub pid: u32,
    pub path: PathBuf,
    /// It is only a word of its command line, which need not name anything.
    pub is_argument: bool,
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

    /// The folder, the program and the arguments of each process, and on Linux its open files.
    pub fn uses(&self) -> &[Use] {
        self.uses.get_or_init(|| {
            if !cfg!(target_os = "linux") {
                return table::commands()
                    .into_iter()
                    .flat_map(|(pid, cwd, words)| uses(pid, &cwd, words, Vec::new()))
                    .collect();
            }
            let all = self.folders().par_iter().flat_map_iter(|(pid, cwd)| {
                let read = |name| fs::read(format!("/proc/{pid}/{name}")).unwrap_or_default();
                let words: Vec<_> = read("cmdline").split_str("\0").map(coda::git::path).collect();
                let mut open = Vec::from_iter(
                    open_files(*pid).chain(fs::read_link(format!("/proc/{pid}/exe"))),
                );
                // The Python of a virtual environment is a link to one outside it.
                if words[0].to_string_lossy().starts_with("python") {
                    let variables = read("environ");
                    let folder =
                        variables.split_str("\0").find_map(|it| it.strip_prefix(b"VIRTUAL_ENV="));
                    open.extend(folder.map(coda::git::path));
                }
                uses(*pid, cwd, words, open)
            });
            all.collect()
        })
    }

    /// The processes of the described agents.
    pub fn agents(&self) -> Table {
        let pids = if cfg!(target_os = "linux") {
            let is_agent = |pid: &u32| {
                let line = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
                let words = line.split_str("\0").take(4).map(|word| coda::git::path(word).into());
                !line.is_empty() && Role::of("", &Vec::from_iter(words)).1.is_some()
            };
            self.folders().iter().map(|(pid, _)| *pid).filter(is_agent).collect()
        } else {
            let all = table::everything(table::cwd_and_arguments());
            all.iter().filter(|it| it.agent.is_some()).map(|it| it.pid()).collect()
        };
        self.table(pids)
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

/// Whether this command runs in a sandbox that has processes of its own, and hides all others.
pub fn is_sandboxed() -> bool {
    let first = fs::read("/proc/1/comm").unwrap_or_default();
    first.starts_with(b"bwrap") || first.starts_with(b"codex")
}

/// When this machine started, in seconds since 1970. No process is older.
pub fn boot_time() -> i64 {
    static BOOT: OnceLock<i64> = OnceLock::new();
    *BOOT.get_or_init(|| sysinfo::System::boot_time().map_or(0, |time| time as i64))
}

/// Only Linux tells.
pub fn open_files(pid: u32) -> impl Iterator<Item = PathBuf> {
    let files = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    files.filter_map(|file| fs::read_link(file.path()).ok())
}

fn uses(pid: u32, cwd: &Path, words: Vec<PathBuf>, open: Vec<PathBuf>) -> Vec<Use> {
    // An interpreter closes its script once it has read it, so the arguments count too.
    let arguments = words.iter().enumerate().filter_map(|(nth, word)| {
        let word = Path::new(word.to_str()?.rsplit('=').next()?);
        let path = cwd.join(Some(word).filter(|it| it.components().nth(1).is_some())?);
        // Following the links of every argument could hang on a disk that has gone away.
        Some((if nth == 1 { real(&path) } else { normalized(&path) }, true))
    });
    let open = open.into_iter().chain([cwd.to_owned()]).map(|path| (path, false));
    open.chain(arguments).map(|(path, is_argument)| Use { pid, path, is_argument }).collect()
}

fn in_proc<T>(fact: impl Fn(&Path) -> Option<T>) -> Vec<(u32, T)> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries
        .filter_map(|it| Some((it.file_name().to_str()?.parse().ok()?, fact(&it.path())?)))
        .collect()
}
