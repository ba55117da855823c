//! What the ritual has written so far, so that it can say so whenever it is cancelled.

use std::sync::{
    Arc, LazyLock, Mutex, MutexGuard,
    atomic::{AtomicBool, Ordering},
};

use super::stop::STOPPED;
use crate::cli::{layout::wrapped, output, screen};

static WRITTEN: Mutex<Vec<String>> = Mutex::new(Vec::new());
static CANCELLED: AtomicBool = AtomicBool::new(false);
/// Set by the signal itself, since the thread that waits for it may get its turn late.
static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static FELL_SHORT: AtomicBool = AtomicBool::new(false);
static EDITING: AtomicBool = AtomicBool::new(false);

/// Hold it while writing and noting one thing: a signal then waits, and the list is true.
pub fn list() -> MutexGuard<'static, Vec<String>> {
    let list = WRITTEN.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    if CANCELLED.load(Ordering::SeqCst) || INTERRUPTED.load(Ordering::SeqCst) {
        end(&list);
    }
    list
}

/// Runs a write that adds what it leaves to the list. A failure is reported, and costs only that write.
pub fn noting<T>(write: impl FnOnce(&mut Vec<String>) -> coda::Result<T>) -> Option<T> {
    let written = write(&mut list());
    // If it was Ctrl-C that ended git, this is where the ritual stops.
    let _list = list();
    written.inspect_err(output::error).inspect_err(|_| fall_short()).ok()
}

/// Notes that something the person asked for was not done.
pub fn fall_short() {
    FELL_SHORT.store(true, Ordering::SeqCst);
}

pub fn fell_short() -> bool {
    FELL_SHORT.load(Ordering::SeqCst)
}

/// Says what is written, and ends the process.
pub fn stop() -> ! {
    CANCELLED.store(true, Ordering::SeqCst);
    end(&list())
}

pub fn tell(written: &[String]) {
    let verdict = if written.is_empty() { "Nothing was written." } else { "Already written:" };
    output::say(format_args!("\nStopped. {verdict}"));
    for line in written {
        output::say(wrapped("  ", line));
    }
}

fn end(written: &[String]) -> ! {
    screen::restore();
    tell(written);
    std::process::exit(STOPPED.into())
}

/// In an editor Ctrl-C is the editor's.
pub fn while_editing<T>(edit: impl FnOnce() -> T) -> T {
    EDITING.store(true, Ordering::SeqCst);
    let edited = edit();
    INTERRUPTED.store(false, Ordering::SeqCst);
    EDITING.store(false, Ordering::SeqCst);
    edited
}

/// At a prompt Ctrl-C is a key. Anywhere else it is a signal, which this makes mean the same.
pub fn stop_on_signal() {
    #[cfg(unix)]
    {
        use signal_hook::{
            consts::{SIGINT, SIGTERM},
            iterator::Signals,
        };
        let Ok(mut signals) = Signals::new([SIGINT, SIGTERM]) else { return };
        _ = signal_hook::flag::register(SIGINT, INTERRUPTED.clone());
        let stops = |signal| signal == SIGTERM || !EDITING.load(Ordering::SeqCst);
        std::thread::spawn(move || signals.forever().any(stops).then(stop));
    }
}
