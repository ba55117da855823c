use end_to_end::{Checkout, Run, project_root, tool};

use crate::project::{assert_parked_and_resumed, billing};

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

#[test]
fn it_parks_hints_commits_and_resumes() {
    let repo = billing();
    let script = project_root().join("tests/editors/neovim.lua");
    let Some(run) = nvim(&repo, &["-S", script.to_str().unwrap()]) else { return };
    run.ok();
    assert_parked_and_resumed(&repo);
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
