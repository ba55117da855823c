//! Refs and settings that are read from their files are what git says they are.

use coda::git::Repo;
use end_to_end::Checkout;

use crate::{landed, project};

#[track_caller]
fn assert_refs_are_gits(repo: &Checkout) {
    let refs = Repo::open(&repo.path).unwrap().refs().unwrap();
    let listed = repo.git(&["for-each-ref", "--format=%(refname) %(objectname) %(symref)"]);
    let (mut direct, mut symbolic) = (Vec::new(), Vec::new());
    for line in
        listed.lines().filter(|it| !it.starts_with("refs/tags/") && !it.starts_with("refs/stashed"))
    {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [name, _, target] => symbolic.push((name, target)),
            [name, id] => direct.push((name, id.parse().unwrap())),
            _ => panic!("{line}"),
        }
    }
    assert_eq!(
        (refs.under("").collect::<Vec<_>>(), refs.symbolic().collect::<Vec<_>>()),
        (direct, symbolic)
    );
    let head = repo.try_git(&["rev-parse", "--symbolic-full-name", "HEAD"]).stdout;
    assert_eq!(refs.head.as_deref(), head.trim().strip_prefix("refs/heads/"));
}

#[test]
fn refs() {
    let repo = project();
    landed(&repo, "größe/work");
    for change in [
        "echo x >> file.txt; git stash -q; git tag v1; git update-ref refs/stashed/x HEAD",
        "git pack-refs --all",
        "git branch -f größe/work main~",
        "git symbolic-ref refs/heads/alias refs/heads/main",
        "git symbolic-ref refs/heads/dangling refs/heads/none",
        "git symbolic-ref HEAD refs/heads/alias",
        "git switch -q --detach",
        "git switch -q --orphan unborn",
        "git switch -q main; touch .git/refs/heads/main.lock",
        "rm .git/refs/heads/main.lock; git symbolic-ref refs/heads/chain refs/heads/alias",
        "git symbolic-ref -d refs/heads/chain; git symbolic-ref refs/heads/tagged refs/tags/v1",
        "git symbolic-ref -d refs/heads/tagged; ln -s refs/heads/main .git/refs/heads/link",
        "rm .git/refs/heads/link; : > .git/refs/heads/empty",
    ] {
        repo.sh(change);
        assert_refs_are_gits(&repo);
    }
}

#[test]
fn settings_mean_the_same_in_a_survey_of_many() {
    // Each of these keeps the branch, if it is read as git reads it.
    for setting in [
        "printf '[WrapUp]\\n\\tKEEP = \"wo\"r\\\\\\nk ; why\\r\\n' >> .git/config",
        "git config --global wrapup.keep other; git config wrapup.keep work",
        "git config -f .git/more wrapup.keep work; git config include.path more",
        "git config -f ~/more wrapup.keep work; git config --global include.path more",
        "git config -f ~/more wrapup.keep work; git config --global includeIf.gitdir:project/.path more",
        "git config extensions.worktreeConfig true; git config --worktree wrapup.keep work",
        "export GIT_CONFIG_PARAMETERS=\"'wrapup.keep=work'\"",
    ] {
        let repo = project();
        landed(&repo, "work");
        landed(&repo, "plain");
        let survey =
            repo.sh(&format!("{setting}; cd ~; git wrapup survey --under .. --offline --json"));
        let survey: serde_json::Value = serde_json::from_str(&survey).unwrap();
        assert_eq!(survey["swept"], serde_json::json!(["branch:plain@project"]), "{setting}");
    }
}

#[test]
fn a_release_tag_counts_however_it_is_stored() {
    for tagging in
        ["git tag v1.0", "git tag -am One v1.0", "git tag -am One v1.0; git pack-refs --all"]
    {
        let repo = end_to_end::Sandbox::new().repo("project");
        repo.branch("customer", "version.txt", "1.0");
        repo.sh("git push -qu origin customer; git switch -q customer");
        let explained = || repo.wrapup(&["explain", "branch:fix", "--offline"]).ok();
        repo.sh("git switch -qc fix; echo fix > fix.txt; git add .; git commit -qm Fix; git switch -q customer");
        explained().says("Its target is origin/main");
        repo.sh(tagging);
        explained().says("Its target is origin/customer");
    }
}
