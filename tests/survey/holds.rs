//! What git itself or another tool still needs is kept, and the hold says how to release it.

use end_to_end::Checkout;

use crate::*;

/// The command that a hold gives.
fn command_in(why: &str) -> &str {
    why.split('`').nth(1).unwrap()
}

/// `upper` tracks `lower`, which has been squash-merged.
fn stack() -> Checkout {
    let repo = project();
    repo.branch("lower", "lower.txt", "lower\n");
    repo.git(&["switch", "-qc", "upper", "--track", "lower"]);
    repo.commit("upper.txt", "upper\n", "Upper");
    repo.git(&["switch", "-q", "main"]);
    repo.squash("lower");
    repo
}

#[test]
fn a_live_branch_keeps_its_upstream_until_the_given_command_has_moved_it() {
    end_to_end::snapshot_output();
    let repo = stack();
    repo.wrapup(SWEEP).ok();
    repo.wrapup(&["explain", "lower"]).ok().says("git rebase --onto origin/main lower upper");
    repo.wrapup(&["discard", "lower", "-n"]).ok().says("which upper is stacked on");
    repo.sh(command_in(repo.survey().held("branch:lower", "branch:upper")));
    assert_eq!(repo.git(&["log", "--format=%s", "origin/main..upper"]), "Upper");
    repo.survey().expect("branch:lower", "debris", "");
}

#[test]
fn so_does_one_whose_parent_a_stacking_tool_has_noted() {
    for key in [
        "git-town-branch.upper.parent",
        "branch.upper.stgit.parentbranch",
        "branch.upper.gh-merge-base",
    ] {
        let repo = stack();
        repo.sh(&format!("git branch --unset-upstream upper; git config {key} lower"));
        repo.sh(command_in(repo.survey().held("branch:lower", "branch:upper")));
        repo.survey().expect("branch:lower", "debris", "");
    }
}

#[test]
fn a_stack_that_has_landed_goes_whole_and_comes_back_whole() {
    let repo = stack();
    repo.squash("upper");
    repo.wrapup(&["apply", "lower", "--yes"]).exits(1).says("branch:upper has to go first");
    repo.wrapup(SWEEP).ok();
    assert!(!repo.has_branch("lower") && !repo.has_branch("upper"));
    repo.wrapup(UNDO).ok();
    assert_eq!(repo.rev("upper@{upstream}"), repo.rev("lower"));
}

#[test]
fn a_symbolic_ref_keeps_its_target() {
    for name in ["refs/heads/current", "refs/deploy/next", "CURRENT_HEAD"] {
        let repo = project();
        landed(&repo, "work");
        repo.git(&["symbolic-ref", name, "refs/heads/work"]);
        repo.survey().held("branch:work", &format!("git:{name}"));
        repo.wrapup(&["discard", "branch:work", "--yes"]).exits(1).says("symbolic-ref");
        repo.git(&["symbolic-ref", name, "refs/heads/main"]);
        repo.survey().expect("branch:work", "debris", "");
    }
}

#[test]
fn a_bare_repositorys_head_keeps_its_branch() {
    let repo = project();
    landed(&repo, "work");
    repo.sh("git clone -q --bare . ../bare; git -C ../bare symbolic-ref HEAD refs/heads/work");
    let bare = repo.sandbox.at("bare");
    bare.sh("git remote remove origin; git config wrapup.trunk main");
    bare.survey().held("branch:work", "git:HEAD");
}

#[test]
fn another_tools_mark_keeps_the_branch_and_its_worktree_and_no_other() {
    let (repo, tree) = finished();
    landed(&repo, "other");
    for (key, value) in [
        ("git-town.perennial-branches", "qa work"),
        ("git-town.perennial-regex", r"^wo\w+"),
        ("git-town-branch.work.branchtype", "observed"),
        ("gitflow.branch.develop", "work"),
        ("gitflow.branch.work.type", "base"),
        ("gitflow.prefix.support", "wor"),
        ("trim.protected", "qa,w*"),
        ("branch.work.dmb-excluded", "true"),
        ("branch.work.gh-poi-locked", "true"),
        ("branch.work.deletemerged", "false"),
    ] {
        repo.git(&["config", key, value]);
        let (survey, by) = (repo.survey(), format!("mark:{key}"));
        assert_eq!(survey.held("branch:work", &by), survey.held(&tree.id("worktree"), &by));
        survey.expect("branch:other", "debris", "");
        repo.git(&["config", "--unset", key]);
    }
    repo.sh("git config git-town-branch.work.branchtype feature; git config branch.work.deleteMerged true");
    repo.survey().expect("branch:work", "debris", "");
}

#[test]
fn git_towns_file_counts_too_and_one_that_cannot_be_read_keeps_everything() {
    let repo = project();
    for name in ["qa", "uat-2", "work"] {
        landed(&repo, name);
    }
    repo.write(
        "git-town.toml",
        "\u{feff}[branches]\r\nperennials = ['qa']\r\nperennial-regex = 'uat-'\r\n",
    );
    let survey = repo.survey();
    for id in ["branch:qa", "branch:uat-2"] {
        survey.held(id, "mark:git-town.toml");
    }
    survey.expect("branch:work", "debris", "");
    repo.write("git-town.toml", "[branches\n");
    assert!(repo.survey().held("branch:work", "mark:git-town.toml").contains("cannot be read"));
}

#[test]
fn another_tools_own_branches_and_worktrees_are_neither_swept_nor_discarded() {
    let repo = project();
    for (name, tool) in
        [("gitbutler/target", "GitButler"), ("git-annex", "git-annex"), ("beads-sync", "beads")]
    {
        landed(&repo, name);
        repo.survey().held(&format!("branch:{name}"), &format!("tool:{tool}"));
        repo.wrapup(&["discard", name, "--yes"]).exits(1).says(tool);
    }
    landed(&repo, "work");
    let tree = repo.worktree("project/.git/some-tool/checkout", "work");
    repo.survey().held(&tree.id("worktree"), "mark:git-directory");
    repo.wrapup(SWEEP).ok().says("Nothing to clean up");
}

#[test]
fn a_setting_or_a_hook_that_points_into_a_worktree_keeps_it() {
    let (repo, tree) = finished();
    let (id, path) = (tree.id("worktree"), tree.path.display());
    repo.sh("ln -s tree ../link");
    for (key, value) in [
        ("core.hookspath", format!("{path}/hooks")),
        ("core.excludesfile", "../tree/ignore".into()),
        ("commit.template", "~/../link/template".into()),
        ("include.path", "../../tree/settings".into()),
        ("alias.lint", format!("!sh '{path}/lint.sh' --all")),
        ("remote.local.url", format!("file://{path}")),
    ] {
        repo.git(&["config", key, &value]);
        repo.survey().held(&id, &format!("git:{key}"));
        repo.wrapup(&["discard", &id, "--yes"]).exits(1).says(key);
        repo.git(&["config", "--unset", key]);
    }
    repo.sh("mkdir -p .git/hooks; ln -s ../../../tree/work.txt .git/hooks/pre-commit");
    repo.survey().expect(&id, "landed", "hooks/pre-commit points into it");

    repo.sh(&format!(
        "rm .git/hooks/pre-commit; echo 'exec {path}/venv/bin/lint' >.git/hooks/pre-commit"
    ));
    repo.survey().expect(&id, "landed", "hooks/pre-commit points into it");

    // These only mention it.
    repo.sh(&format!("rm .git/hooks/pre-commit; git config safe.directory {path}; git config core.hooksPath {path}-2/hooks"));
    repo.survey().expect(&id, "debris", "");
}
