//! What the survey and `explain` print.

use end_to_end::terminal::Terminal;

use crate::{landed, lines, project};

#[test]
fn a_clean_repository_takes_three_lines() {
    let text = project().wrapup(&[]).ok().stdout;
    assert!(text.starts_with("Nothing is left over.") && text.lines().count() == 3, "{text}");
}

#[test]
fn long_lists_fold_and_the_prompt_comes_last() {
    let repo = project();
    landed(&repo, "work");
    repo.sh("for n in $(seq 30); do git branch copy-$n work; done");
    let text = repo.wrapup(&["survey"]).ok().says("Debris (31)").says("23 more branches").stdout;
    let next = &repo.survey().0["next"];
    assert!(text.ends_with(&format!(
        "{}\n{}\n",
        next["command"].as_str().unwrap(),
        next["prompt"].as_str().unwrap()
    )));
    assert_eq!(repo.wrapup(&["survey", "--full"]).ok().stdout.matches("squash-merged").count(), 31);
}

#[test]
fn the_commands_that_explain_prints_check_the_proof() {
    end_to_end::snapshot_output();
    let repo = project();
    repo.branch("work", "file.txt", &lines(&[(5, "new")]));
    crate::advance(&repo, "file.txt", &lines(&[(20, "drift")]));
    let squash = repo.squash("work");
    let text = repo.wrapup(&["explain", "branch:work"]).ok().stdout;
    let commands: Vec<&str> = text
        .lines()
        .filter(|line| line.starts_with("  git ") && !line.contains("wrapup"))
        .collect();
    assert_eq!(commands.len(), 2, "{text}");
    repo.sh(&commands.join("\n"));
    let wrong = commands[1].replace(&squash, &repo.rev("main^"));
    end_to_end::Run::of(repo.command("sh").args(["-c", &wrong])).exits(1);
}

#[test]
fn escapes_in_a_subject_or_a_file_name_do_not_reach_the_terminal() {
    let repo = project();
    repo.git(&["switch", "-qc", "work"]);
    repo.commit("a\x1b[2Jb", "x", "Clear \x1b]0;title\x07 it");
    repo.sandbox.set_env("CLICOLOR_FORCE", "1");
    let (subject, file) = ("Clear \u{fffd}]0;title", "a\u{fffd}[2Jb");
    for (command, shown) in
        [(&["survey"][..], subject), (&["survey", "--full"], file), (&["explain", "work"], file)]
    {
        let text = repo.wrapup(command).ok().says(shown).stdout;
        assert!(!text.contains("\x1b[2J") && !text.contains("\x1b]0"), "{text:?}");
    }
}

#[test]
fn no_color_is_honoured() {
    let repo = project();
    landed(&repo, "work");
    assert!(Terminal::run(&repo, &["survey"]).shows("Next:").is_styled());
    repo.sandbox.set_env("NO_COLOR", "1");
    assert!(!Terminal::run(&repo, &["survey"]).shows("Next:").is_styled());
}

#[test]
fn long_work_shows_progress_on_a_terminal() {
    let repo = project();
    repo.git(&[
        "config",
        "remote.origin.uploadpack",
        "until test -e \"$HOME/go\"; do sleep 0.1; done; git-upload-pack",
    ]);
    let mut survey = Terminal::run(&repo, &["survey"]);
    survey.shows("fetching");
    repo.sandbox.at("home").write("go", "");
    assert!(survey.ends(0).starts_with("Nothing is left over"));
}

#[test]
fn mine_with_no_session_is_no_all_clear() {
    let repo = project();
    repo.write("file.txt", "edited");
    repo.wrapup(&["survey", "--mine"]).ok().says("1 item of unknown owner left out");
}
