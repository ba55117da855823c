use serde_json::json;

use crate::{
    client::{Client, each, folder, path},
    project::{billing, billing_in, park, parked_aside},
};

#[test]
fn threads_with_one_title_are_told_apart_and_the_newest_is_first() {
    let repo = billing();
    for next in ["first", "second", "third", "fourth"] {
        park(&repo, "fix retry", next);
    }
    let mut client = Client::start(&repo);
    let listed = client.execute("coda.parked", json!([]));
    assert_eq!(each(&listed, "/label"), ["fourth", "third", "second", "first"]);
    let symbols = client.request("workspace/symbol", json!({"query": "parked"}));
    assert_eq!(each(&symbols, "/name")[..2], ["fourth → retry.rs", "fourth"]);
}

#[test]
fn a_row_has_its_branch_its_place_and_its_age() {
    let repo = billing();
    repo.sh("git switch -qc cleared; git wrapup park cleared --next 'fix src/retry.rs'
        git checkout -q .; git switch -qc clean; git commit -q --allow-empty -m Empty
        echo a > a.rs; git add a.rs; git commit -qm A; git wrapup park clean --next 'fix a.rs'
        git switch -q main; echo b > b.rs; git wrapup park trunk --next 'fix b.rs'");
    let (side, _) = parked_aside(&repo);
    let old = "---\ncreated: 2001-01-01\n---\n## Next action\n\nrotate ghp_".to_owned();
    repo.write(".git/wrapup/parked/2001-01-01-old.md", old + &"aB3".repeat(12));
    let mut client = Client::start(&repo);
    let listed = client.execute("coda.parked", json!([]));
    let details = each(&listed, "/details");
    let places = details.iter().map(|it| it.rsplit_once(" · ").unwrap().0);
    assert_eq!(
        Vec::from_iter(places),
        [
            "side · in billing-side",
            "main · here",
            "clean · not checked out",
            "cleared · saved, not restored",
            "draft"
        ]
    );
    assert!(details[4].ends_with(" years ago") && !details[0].contains("day"), "{details:?}");
    assert_eq!(listed[4]["label"], "old: rotate [hidden]");

    // A symbol leads into the worktree that has the work, and to no copy of another branch's.
    let symbols = client.request("workspace/symbol", json!({"query": "parked"}));
    let files = each(&symbols, "/location/uri").into_iter().map(path);
    let sources = files.filter(|file| file.extension().unwrap() == "rs");
    assert_eq!(Vec::from_iter(sources), [side.path.join("src/side.rs"), repo.path.join("b.rs")]);
    assert_eq!(symbols[0]["containerName"], details[0]);
}

#[test]
fn among_several_repositories_a_row_names_its_own() {
    let first = billing();
    let second = billing_in(&first.sandbox, "ledger");
    let (side, _) = parked_aside(&second);
    let folders = [&first, &second, &side].map(folder);
    let mut client = Client::start_with(&first, json!({"workspaceFolders": folders}));
    let listed = client.execute("coda.parked", json!([]));
    assert!(each(&listed, "/details")[0].starts_with("ledger · side · here"), "{listed}");
    assert_eq!(
        each(&client.execute("coda.repositories", json!([])), "/name"),
        ["billing", "ledger"]
    );
}
