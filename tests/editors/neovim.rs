use end_to_end::{Checkout, Run, project_root, tool};

use crate::project::{
    PLAN, assert_parked_and_resumed, billing, committed, open_threads, park, parked_aside,
};

/// Installs the plugin as the manual says, and runs Neovim on `src/retry.rs`.
fn nvim(repo: &Checkout, arguments: &[&str]) -> Option<Run> {
    let nvim = tool("nvim", "nvim")?;
    let plugin = project_root().join("editors/neovim");
    repo.sh(&format!(
        "mkdir -p ~/.config/nvim/pack/coda/start && cp -r '{}' ~/.config/nvim/pack/coda/start/coda",
        plugin.display()
    ));
    Some(Run::of(repo.command(nvim).args(["--headless", "src/retry.rs"]).args(arguments)))
}

/// Plays one story of `neovim.lua`. `None` where Neovim is not installed.
fn play(repo: &Checkout, story: &str) -> Option<Run> {
    repo.sandbox.set_env("STORY", story);
    let script = project_root().join("tests/editors/neovim.lua");
    Some(nvim(repo, &["-S", script.to_str().unwrap()])?.ok())
}

#[test]
fn it_parks_hints_commits_and_resumes() {
    let repo = billing();
    play(&repo, "park").inspect(|_| assert_parked_and_resumed(&repo));
}

#[test]
fn a_discarded_draft_is_closed_and_the_cursor_is_back() {
    let repo = billing();
    play(&repo, "discard").inspect(|_| assert_eq!(open_threads(&repo), [""; 0]));
}

#[test]
fn it_changes_to_another_worktree_and_reopens_the_thread() {
    let repo = billing();
    parked_aside(&repo);
    let Some(_) = play(&repo, "worktree") else { return };
    assert_eq!((open_threads(&repo).len(), committed(&repo).len()), (1, 3));
}

#[test]
fn the_next_action_of_a_plan_is_parked_with_its_words() {
    let repo = billing();
    repo.write("PLAN.md", PLAN);
    let Some(_) = play(&repo, "plan") else { return };
    assert_eq!((open_threads(&repo), committed(&repo).len()), (vec!["tidy up".into()], 1));
}

#[test]
fn a_record_sets_no_option() {
    let repo = billing();
    park(&repo, "Retry", "go on\n\nvim: set textwidth=13:");
    play(&repo, "modeline");
}

#[test]
fn the_terminal_outlasts_the_ritual() {
    play(&billing(), "wrapup");
}

#[test]
fn a_buffer_that_is_not_utf8_gets_its_hint() {
    let repo = billing();
    std::fs::write(repo.path.join("[id] notes.md"), b"\xff\n\nNext action: caf\xe9 again\n")
        .unwrap();
    let arguments = [
        // Without these options, Neovim would convert the file from Latin-1.
        r"+edit ++enc=utf-8 ++bad=keep \[id]\ notes.md",
        "+lua vim.wait(90000, function() return #vim.diagnostic.get(0) > 0 end)",
        "+lua local hint = vim.diagnostic.get(0)[1]; print('hint', hint.lnum, hint.col, hint.end_col)",
        "+qa!",
    ];
    let Some(run) = nvim(&repo, &arguments) else { return };
    assert!(run.stderr.contains("hint 2 13 23"), "{run:?}");
}

#[test]
fn a_missing_server_is_named_by_the_command_and_the_health_check() {
    let arguments = [
        "--cmd",
        "let coda_server = 'nowhere'",
        "+Coda park",
        "+checkhealth coda",
        "+%print",
        "+qa!",
    ];
    let Some(run) = nvim(&billing(), &arguments) else { return };
    for said in [&run.stdout, &run.stderr] {
        assert!(said.contains("cannot find nowhere: install coda-lsp"), "{run:?}");
    }
    run.says("OK git-wrapup ");
}
