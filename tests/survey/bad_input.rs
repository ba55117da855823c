//! Bad input gets a useful report, or one `error:` and one `hint:`.

use std::process::Stdio;

use end_to_end::{Run, Sandbox};

use crate::{landed, project};

#[track_caller]
fn assert_refused(run: Run, words: &str) {
    let run = run.exits(1).says(words);
    let starts: Vec<&str> =
        run.stderr.lines().map(|line| line.split(' ').next().unwrap()).collect();
    assert_eq!(starts, ["error:", "hint:"], "{}", run.stderr);
}

#[test]
fn no_repository() {
    let nowhere = Sandbox::new().at("tmp");
    for command in [
        &["survey"][..],
        &[],
        &["apply", "--debris", "--yes"],
        &["undo"],
        &["log"],
        &["explain", "x"],
    ] {
        assert_refused(nowhere.wrapup(command), "not a git repository");
    }
    assert_refused(nowhere.wrapup(&["-C", "missing", "survey"]), "missing");
    nowhere.wrapup(&["apply"]).exits(2);
}

#[test]
fn no_commits() {
    let repo = Sandbox::new().at("tmp");
    repo.sh("git init -q; echo x > new.txt");
    repo.wrapup(&[]).ok().says("no commits yet").says("new.txt");
    repo.wrapup(&["apply", "--debris", "--yes"]).ok();
}

#[test]
fn no_remote() {
    let repo = Sandbox::new().init("project");
    repo.branch("work", "new.txt", "new");
    repo.sh("git merge -q --squash work; git commit -qm Squash");
    assert_eq!(
        repo.survey().expect("branch:work", "debris", "squash-merged into main")["evidence"],
        "observed"
    );
}

#[test]
fn an_unknown_id_stops_everything() {
    let repo = project();
    landed(&repo, "work");
    assert_refused(repo.wrapup(&["apply", "branch:work", "branch:wrok", "--yes"]), "branch:wrok");
    assert_refused(repo.wrapup(&["explain", "nonsense"]), "nonsense");
    assert_refused(repo.wrapup(&["undo", "7", "--yes"]), "no operation 7");
    assert!(repo.has_branch("work"));
}

#[test]
fn a_corrupt_cache_changes_no_verdict() {
    let repo = project();
    landed(&repo, "done");
    repo.branch("live", "live.txt", "live");
    let before = repo.survey_with(&["--offline"]);
    let cache = std::fs::read(repo.path.join(".git/wrapup/cache")).unwrap();
    let flipped = (0..cache.len())
        .step_by(17)
        .map(|at| [&cache[..at], &[cache[at] ^ 1], &cache[at + 1..]].concat());
    for damaged in flipped.chain([Vec::new(), cache[..cache.len() / 2].to_vec()]) {
        repo.write(".git/wrapup/cache", damaged);
        assert_eq!(repo.survey_with(&["--offline"]), before);
    }
}

#[test]
fn a_corrupt_journal_loses_nothing() {
    let repo = project();
    for name in ["first", "second"] {
        landed(&repo, name);
        repo.wrapup(&["apply", "--debris", "--yes"]).ok();
        repo.write(".git/wrapup/journal/1.json", "{\"vers");
    }
    repo.survey().expect("undo:1", "unverified", "damaged");
    repo.wrapup(&["undo", "--yes"]).ok().says("Restored branch second");
    let list = ".git/logs/refs/wrapup-kept-1";
    assert_refused(repo.wrapup(&["undo", "--yes"]), list);
    let listed = repo.sh(&format!("git log --no-walk --format=%s $(cut -d' ' -f2 {list})"));
    assert!(listed.contains("Work on first"), "{listed}");
}

#[test]
fn a_read_only_git_directory() {
    let repo = project();
    landed(&repo, "work");
    let read_only = "mount --bind .git .git; mount -o remount,ro,bind .git; git wrapup";
    let Some(survey) = repo.with_own_mounts(&format!("{read_only} survey")) else { return };
    survey.ok().says("branch:work  merged");
    assert_refused(
        repo.with_own_mounts(&format!("{read_only} apply --debris --yes")).unwrap(),
        "allow writing to",
    );
    assert!(repo.has_branch("work"));
}

#[test]
fn a_closed_pipe() {
    let repo = project();
    landed(&repo, "work");
    for command in
        [&["survey"][..], &["survey", "--json"], &["apply", "--debris", "--yes"], &["log"]]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(
            Run::of(repo.wrapup_command(command).stdout(Stdio::from(writer))).ok().stderr,
            ""
        );
    }
    repo.wrapup(&["undo", "--yes"]).ok().says("Restored branch work");
}

#[test]
fn a_hook_exits_0_even_when_it_is_called_wrongly() {
    let here = Sandbox::new().at("tmp");
    here.wrapup(&["-C", "missing", "hook", "session-start"]).ok();
    here.wrapup(&["hook", "session-start", "--nonsense"]).ok();
    here.wrapup(&["explain", "hook", "--nonsense"]).exits(2);
}
