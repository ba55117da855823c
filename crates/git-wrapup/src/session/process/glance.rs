//! One fact about every process, by which to pick those that are worth reading. On Linux, reading
//! them all would be most of the cost of a clean survey.

use std::{fs, path::PathBuf};

use sysinfo::{ProcessRefreshKind, UpdateKind};

use super::table;
use crate::session::dated;

fn in_proc<T>(fact: impl Fn(fs::DirEntry) -> Option<T>) -> Vec<(u32, T)> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|it| Some((it.file_name().to_str()?.parse().ok()?, fact(it)?))).collect()
}

/// The folder that each works in.
pub fn folders() -> Vec<(u32, PathBuf)> {
    if cfg!(target_os = "linux") {
        return in_proc(|entry| fs::read_link(entry.path().join("cwd")).ok());
    }
    let all = table::everything(ProcessRefreshKind::nothing().with_cwd(UpdateKind::Always));
    all.into_iter().filter_map(|process| Some((process.pid(), process.cwd?))).collect()
}

/// The second by which each had started.
pub fn starts() -> Vec<(u32, i64)> {
    if cfg!(target_os = "linux") {
        // A folder in /proc is dated when it is first looked at.
        return in_proc(|entry| Some(dated(entry.metadata().ok()?.modified())?.as_second()));
    }
    let all = table::everything(ProcessRefreshKind::nothing());
    all.iter().map(|process| (process.pid(), process.start_time)).collect()
}

/// The ports that each listens on. This reads every open file of every process.
pub fn ports() -> Vec<(u32, u16)> {
    let sockets = listeners::get_all().unwrap_or_default().into_iter();
    let listening = sockets.filter(|one| one.state == listeners::SocketState::Listen);
    listening.map(|one| (one.process.pid, one.socket.port())).collect()
}

/// False for a process that is known to have no socket, which spares the cost of [`ports`].
pub fn may_listen(pid: u32) -> bool {
    let files = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    let mut targets = files.filter_map(|file| fs::read_link(file.path()).ok());
    !cfg!(target_os = "linux") || targets.any(|it| it.to_string_lossy().starts_with("socket:"))
}
