//! The repository that every test here starts from.

use std::{
    thread,
    time::{Duration, Instant},
};

use end_to_end::{Checkout, Sandbox};

/// Long enough for a loaded machine. No passing test waits for it.
pub const TIMEOUT: Duration = Duration::from_secs(90);

const RETRY: &str = "\
pub struct Budget(u32);

impl Budget {
    pub fn spend(&mut self) -> bool {
        self.0 = self.0.saturating_sub(1);
        self.0 > 0
    }
}
";

pub const PLAN: &str = "# Plan\n\n## Next action\n\ntidy up\n";

/// On `fix/retry`, with an uncommitted change to `src/retry.rs`.
pub fn billing() -> Checkout {
    billing_in(&Sandbox::new(), "billing")
}

pub fn billing_in(sandbox: &Sandbox, folder: &str) -> Checkout {
    let repo = sandbox.init(folder);
    repo.commit("src/retry.rs", "pub struct Budget(u32);\n", "Add a budget");
    repo.git(&["switch", "-qc", "fix/retry"]);
    repo.write("src/retry.rs", RETRY);
    repo
}

/// Parks from the command line, and gives the record's name.
pub fn park(repo: &Checkout, title: &str, next: &str) -> String {
    let parked = repo.wrapup(&["park", title, "--next", next, "--json"]).ok().json();
    parked["record"].as_str().unwrap().to_owned()
}

/// Parks "side work" in the new worktree `billing-side`, on the branch `side`, with a changed `src/side.rs`.
pub fn parked_aside(repo: &Checkout) -> (Checkout, String) {
    repo.git(&["branch", "side", "main"]);
    let side = repo.worktree("billing-side", "side");
    side.write("src/side.rs", "one\ntwo\nthree\n");
    let name = park(&side, "side work", "finish src/side.rs:2");
    (side, name)
}

/// The next actions of the open records, drafts included.
pub fn open_threads(repo: &Checkout) -> Vec<String> {
    let listed = repo.wrapup(&["parked", "--json"]).ok().json();
    let records = listed["records"].as_array().unwrap().iter();
    records.map(|record| record["next_action"].as_str().unwrap().to_owned()).collect()
}

/// The names of the committed records.
pub fn committed(repo: &Checkout) -> Vec<String> {
    let listed = repo.try_git(&["ls-tree", "-rz", "--name-only", "refs/wrapup/records"]);
    listed.stdout.split_terminator('\0').map(str::to_owned).collect()
}

pub fn committed_text(repo: &Checkout, name: &str) -> String {
    repo.git(&["show", &format!("refs/wrapup/records:{name}")])
}

/// What each editor is to leave behind: it parked from line 4, answered with line 6, and resumed.
#[track_caller]
pub fn assert_parked_and_resumed(repo: &Checkout) {
    let names = committed(repo);
    let [record, transition] = &names[..] else { panic!("expected two records, found {names:?}") };
    assert_eq!(*transition, record.replace(".md", ".resumed.md"));
    let text = committed_text(repo, record);
    assert!(text.contains("fix/retry") && text.contains("src/retry.rs:4"), "{text}");
    assert!(text.ends_with("## Next action\n\ncontinue at src/retry.rs:6"), "{text}");
    assert_eq!(repo.git(&["status", "--porcelain"]), " M src/retry.rs");
    assert_eq!(repo.read("src/retry.rs"), RETRY);
}

/// Looks again and again until `look` succeeds, and fails with what it last saw.
#[track_caller]
pub fn eventually<T>(mut look: impl FnMut() -> Result<T, String>) -> T {
    let start = Instant::now();
    loop {
        match look() {
            Ok(found) => return found,
            Err(seen) => assert!(start.elapsed() < TIMEOUT, "{seen}"),
        }
        thread::sleep(Duration::from_millis(25));
    }
}
