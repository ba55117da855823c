//! Finds the programs that the tests drive.

use std::{
    env,
    io::Write,
    path::{Path, PathBuf},
};

pub fn project_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// One of this project's programs, as built with the running test or benchmark.
pub fn binary(name: &str) -> PathBuf {
    let running = env::current_exe().unwrap();
    let path = running.ancestors().map(|dir| dir.join(name)).find(|path| path.is_file());
    path.unwrap_or_else(|| panic!("{name} is not built: pass --workspace to cargo"))
}

/// A program that `scripts/test` installed into the tool set `set`, or else the one on PATH.
///
/// A missing one fails the test in CI. Elsewhere it is reported, and the test is to return.
pub fn tool(set: &str, name: &str) -> Option<PathBuf> {
    let installed = env::var_os("WRAPUP_TEST_TOOLS").map_or_else(
        || format!("/var/tmp/git-wrapup-tools-{}", rustix::process::getuid().as_raw()).into(),
        PathBuf::from,
    );
    let found = std::iter::once(installed.join(set).join("bin"))
        .chain(env::split_paths(&env::var_os("PATH").unwrap_or_default()))
        .map(|dir| dir.join(name))
        .find(|path| path.is_file());
    if found.is_none() {
        skip(&format!("{name} is not installed"));
    }
    found
}

/// Reports that the running test cannot run here, which in CI is a failure.
pub fn skip(why: &str) {
    assert!(env::var_os("CI").is_none(), "{why}");
    // Written past the test runner's capture, which would hide it for a passing test.
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    let notice = format!("SKIPPED {test}: {why}\n");
    std::io::stderr().write_all(notice.as_bytes()).unwrap();
}
