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
