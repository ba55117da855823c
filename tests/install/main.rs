//! What comes with the programs: completions, man pages, `doctor`, generated docs and workflows.

mod completions;
mod generated;
mod imports;

use end_to_end::{Run, Sandbox, project_root, tool};

#[test]
fn git_finds_the_man_page_once_it_is_set_up() {
    let Some(_) = tool("man", "man") else { return };
    let repo = Sandbox::new().init("project");
    repo.sh("mkdir -p ~/.cargo/bin; cp \"$(command -v git-wrapup)\" ~/.cargo/bin");
    repo.sandbox.prepend_path(&repo.sandbox.path("home/.cargo/bin"));
    repo.wrapup(&["doctor"]).ok().says("git wrapup setup man");
    repo.git(&["wrapup", "setup", "man"]);
    repo.try_git(&["wrapup", "--help"]).ok().says("Give a working session a good ending");
    assert!(repo.sh("man git-wrapup-apply").contains("--debris"));
    assert!(!repo.wrapup(&["doctor"]).ok().stdout.contains("git wrapup setup man"));
}

#[test]
fn doctor_names_the_way_forward() {
    let sandbox = Sandbox::new();
    sandbox.at("tmp").wrapup(&["doctor"]).ok().says("not a git repository").says("-C PATH");
    let repo = sandbox.repo("project");
    repo.wrapup(&["doctor"]).ok().says("ok  trunk       origin/main");
    repo.sh("git config wrapup.trunk nonsense; git remote set-url origin ../nowhere");
    repo.wrapup(&["doctor"]).ok().says("git config wrapup.trunk BRANCH").says("--  remote");
}

#[test]
fn the_workflows_pass_actionlint() {
    let Some(actionlint) = tool("actionlint", "actionlint") else { return };
    let workflows =
        ["test.yml", "release.yml"].map(|name| project_root().join(".github/workflows").join(name));
    Run::of(Sandbox::new().command(actionlint).args(workflows)).ok();
}
