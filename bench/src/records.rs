//! `hint` beside `git --version`, `parked` beside a `cat` of the same files, and `park` beside
//! `git stash create`.

use coda::record::{About, Record, State};
use end_to_end::Sandbox;

use crate::timing;

const RECORDS: usize = 5_000;

pub fn run() {
    let repo = Sandbox::new().repo("billing");
    let hint = &mut || {
        timing::run(&mut repo.wrapup_command(&["hint", "carry on where I stopped on Monday"]))
    };
    let version = &mut || timing::run(repo.command("git").arg("--version"));
    let [hint, version] = timing::medians(300, [hint, version]);
    timing::row("hint", hint, "git --version", version);

    let folder = repo.sandbox.at("billing/.git/wrapup/parked");
    let names: Vec<String> =
        (0..RECORDS).map(|n| format!("2027-01-{:02}-thread-{n}.md", n % 28 + 1)).collect();
    for (n, name) in names.iter().enumerate() {
        folder.write(name, record(n).render(State::Parked));
    }
    let compare = |state: &str| {
        let text = &mut || timing::run(&mut repo.wrapup_command(&["parked"]));
        let json = &mut || timing::run(&mut repo.wrapup_command(&["parked", "--json"]));
        let cat = &mut || timing::run(folder.command("cat").args(&names));
        let [text, json, cat] = timing::medians(21, [text, json, cat]);
        timing::row(&format!("parked, {RECORDS} {state}"), text, "cat", cat);
        timing::row(&format!("parked --json, {RECORDS} {state}"), json, "cat", cat);
    };
    compare("drafts");
    folder.sh("export GIT_DIR=../.. GIT_WORK_TREE=. GIT_INDEX_FILE=$PWD/../index; git add .; \
        git update-ref refs/wrapup/records $(git commit-tree -m Records $(git write-tree))");
    let listed = repo.wrapup(&["parked", "--json"]).ok().json();
    assert!((0..RECORDS).all(|n| listed["records"][n]["committed"] == true));
    compare("committed");
    [20, 2_000, 20_000].into_iter().for_each(park);
}

/// Parks a branch with 20 changed files, in a checkout of this many. Each round changes them anew.
fn park(files: usize) {
    let repo = Sandbox::new().repo("billing");
    let write = |n: usize, round: u64| {
        let text: String =
            (0..80).map(|line| format!("let part_{n}_{line} = {round};\n")).collect();
        repo.write(format!("src/{}/part_{n}.rs", n % 50), text);
    };
    (0..files).for_each(|n| write(n, 0));
    // git reads every file that is as new as its index, so the index is written again a second later.
    repo.sh("git add .; git commit -qm Parts; git push -q; git switch -qc fix
        git commit -q --allow-empty -m Begin; git gc -q; sleep 1; git update-index -q --really-refresh --force-write-index");
    let edit = || {
        let round = fastrand::u64(..);
        (0..20).for_each(|n| write(n, round));
        round.to_string()
    };
    let park =
        &mut || timing::run(&mut repo.wrapup_command(&["park", &edit(), "--next", "fix a.rs"]));
    let stash = &mut || timing::run(repo.command("git").args(["stash", "create", &edit()]));
    let [park, stash] = timing::medians(41, [park, stash]);
    let listed = repo.wrapup(&["park", "last", "--next", "fix a.rs", "--json"]).ok().json();
    assert_eq!(listed["saved"], "fix, 20 changed files");
    timing::row(&format!("park, 20 changed files of {files}"), park, "git stash create", stash);
}

fn record(n: usize) -> Record {
    Record {
        title: Some(format!("thread {n}")),
        created: Some("2027-01-04".into()),
        about: About {
            branches: vec![format!("fix/thread-{n}")],
            tips: vec![format!("{n:a>40}")],
            files: vec![format!("src/part_{n}.rs"), format!("tests/part_{n}.rs")],
            ..About::default()
        },
        context: format!(
            "Left on `fix/thread-{n}`.\nUncommitted: `src/part_{n}.rs`.\n\nLast commits:\n\n- 3f2a9c1 Begin part {n}"
        ),
        next_action: format!("Make `gives_up_after_{n}` pass in tests/part_{n}.rs."),
        ..Record::default()
    }
}
