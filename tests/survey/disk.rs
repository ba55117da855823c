//! What is said about room on the disk.

use serde_json::Value;

use crate::{SWEEP, UNDO, finished};

fn noise(bytes: usize) -> Vec<u8> {
    (0..bytes).map(|_| fastrand::u8(..)).collect()
}

fn megabytes(bytes: &Value) -> u64 {
    bytes.as_u64().unwrap() / 1_000_000
}

#[test]
fn every_command_says_what_undo_keeps_until_it_is_freed() {
    let (repo, tree) = finished();
    tree.write("node_modules/all.js", noise(3_000_000));
    assert_eq!(megabytes(&repo.survey().item(&tree.id("worktree"))["bytes"]), 3);
    repo.wrapup(&["survey"]).ok().says("(3.0 MB, ");
    repo.wrapup(&["apply", "--debris", "--dry-run"])
        .ok()
        .says("3.0 MB goes, but stays on disk for undo");
    repo.wrapup(SWEEP)
        .ok()
        .says("Undo keeps 3.0 MB on disk; `git wrapup free 1`")
        .never_says("Freed");

    let logged =
        || repo.wrapup(&["log", "--json"]).ok().json()["operations"][0]["kept_bytes"].clone();
    assert_eq!((megabytes(&logged()), megabytes(&repo.survey().0["kept_bytes"])), (3, 3));
    for command in ["survey", "log", "doctor"] {
        repo.wrapup(&[command]).ok().says("3.0 MB").says("`git wrapup free`");
    }
    repo.wrapup(&["free", "--yes"]).ok().says("Freed 1 operation (3.0 MB of files)");
    assert_eq!(logged(), 0);
    repo.wrapup(&["survey"]).ok().never_says("Undo keeps");
}

#[test]
fn what_has_come_back_is_no_longer_counted() {
    let (repo, tree) = finished();
    tree.write("node_modules/all.js", noise(3_000_000));
    repo.wrapup(SWEEP).ok();
    repo.wrapup(UNDO).ok();
    assert_eq!(repo.survey().0["kept_bytes"], 0);
}

#[test]
fn a_hole_and_a_file_with_a_name_elsewhere_free_nothing() {
    let (repo, tree) = finished();
    tree.write("../store/shared.js", noise(5_000_000));
    tree.write("build/own.o", noise(2_000_000));
    tree.sh("ln ../store/shared.js build/; ln build/own.o build/same.o; dd if=/dev/null of=build/holes bs=1000000 seek=50");
    assert_eq!(megabytes(&repo.survey().item(&tree.id("worktree"))["bytes"]), 2);
}
