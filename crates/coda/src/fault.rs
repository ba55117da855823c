//! Places at which a test can kill the process. They are compiled out of release builds.

use std::sync::atomic::{AtomicUsize, Ordering};

/// Marks the gap between two steps that change something.
///
/// With `WRAPUP_FAULT=N`, a debug build dies at the Nth point that it passes, as abruptly as under
/// SIGKILL: status 137, and no destructor runs. A test raises N until the command survives.
pub fn point(name: &str) {
    static PASSED: AtomicUsize = AtomicUsize::new(0);
    if cfg!(debug_assertions)
        && let Ok(wanted) = std::env::var("WRAPUP_FAULT")
        && wanted.parse() == Ok(PASSED.fetch_add(1, Ordering::SeqCst) + 1)
    {
        eprintln!("fault: {name}");
        std::process::exit(137);
    }
}
