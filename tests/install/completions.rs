//! `git wrapup <Tab>` in real shells.

use end_to_end::{
    Checkout, Sandbox,
    terminal::{ENTER, Terminal},
    tool,
};

fn project() -> Checkout {
    let repo = Sandbox::new().repo("project");
    repo.branch("fix/$retry", "retry.txt", "retry");
    repo.squash("fix/$retry");
    repo.branch("other", "other.txt", "other");
    repo.wrapup(&["park", "Retry budget", "--next", "Open other.txt", "--branch", "other"]).ok();
    repo
}

/// Each line is completed with Tab and then run, so that the quoting is tested too.
fn type_into(shell: &str, args: &[&str], start: &str) {
    let Some(program) = tool(shell, shell) else { return };
    let repo = project();
    let mut terminal = Terminal::of(repo.command(program).args(args));
    terminal.press(start).press("; echo READY$((1 + 1))").press(ENTER).shows("READY2");
    terminal.press("git wrapup expl\t").shows("git wrapup explain");
    terminal.press("branch:f\t").shows("retry").press(ENTER).shows("squash-merged");
    terminal
        .press("git wrapup show 2\t")
        .shows("retry-budget.md")
        .press(ENTER)
        .shows("Open other.txt");
}

#[test]
fn bash() {
    let git = "/usr/share/bash-completion/completions/git";
    let git = if std::path::Path::new(git).exists() {
        git.into()
    } else {
        let Some(newest) = tool("git-newest", "git") else { return };
        newest.with_file_name("../share/bash-completion/completions/git")
    };
    type_into(
        "bash",
        &["--norc"],
        &format!("source {}; source <(git wrapup completions bash)", git.display()),
    );
}

#[test]
fn zsh() {
    type_into(
        "zsh",
        &["-f"],
        "autoload compinit; compinit -u; source <(git wrapup completions zsh)",
    );
}

#[test]
fn fish() {
    let Some(fish) = tool("fish", "fish") else { return };
    let repo = project();
    let offers = |line: &str| {
        let script = format!("git wrapup completions fish | source; complete -C '{line}'");
        end_to_end::Run::of(repo.command(&fish).args(["-c", &script])).ok()
    };
    offers("git wrapup expl").says("explain");
    assert!(
        !offers("git wrapup apply branch:")
            .says("branch:fix/$retry\tsquash-merged")
            .stdout
            .contains("other")
    );
    offers("git wrapup resume ").says("retry-budget.md");
}
