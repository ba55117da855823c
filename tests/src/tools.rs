//! Finds the programs that the tests drive.

use std::{
    collections::BTreeSet,
    env,
    fs::File,
    io::Write,
    path::{Path, PathBuf},
    process::Command,
    sync::Mutex,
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
/// If it is missing, the test has been reported as skipped, and is to return.
pub fn tool(set: &str, name: &str) -> Option<PathBuf> {
    install_if_asked(set);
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

/// Where `scripts/test` runs only some tests, it leaves the installing to them.
fn install_if_asked(set: &str) {
    static TRIED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let mut tried = TRIED.lock().unwrap();
    if env::var_os("WRAPUP_TEST_INSTALL").is_some() && tried.insert(set.into()) {
        // It says why it failed, and the caller then finds no program.
        _ = Command::new(project_root().join("scripts/install-tool")).arg(set).status();
    }
}

/// Reports that the running test cannot run here. In CI that is a failure.
pub fn skip(why: &str) {
    assert!(env::var_os("WRAPUP_TEST_NO_SKIPS").is_none_or(|it| it.is_empty()), "{why}");
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    let mut list = File::options().create(true).append(true).open(skip_list()).unwrap();
    list.write_all(format!("{why}\t{test}\n").as_bytes()).unwrap();
    // Written past the test runner's capture, which would hide it for a passing test.
    std::io::stderr().write_all(format!("SKIPPED {test}: {why}\n").as_bytes()).unwrap();
}

/// The file in which all tests of one run of cargo note their skips: a reason, a tab and a test on each line.
pub fn skip_list() -> PathBuf {
    let cargo = std::os::unix::process::parent_id();
    binary("git-wrapup").with_file_name(format!("skipped-{cargo}.txt"))
}
