//! What git itself still needs: the branch that another is stacked on, the target of a symbolic ref,
//! and a folder that a setting or a hook points into.

use std::{
    fs,
    path::{Path, PathBuf},
};

use coda::{
    git::{Config, Git, Repo},
    text::shell_word,
};
use walkdir::{DirEntry, WalkDir};

use super::source::{Basis, Facts, Input};
use crate::{
    local::Local,
    model::{Findings, Hold, Holder, Id, Kind},
    system::checkout::real,
};

/// Settings in which tools name a branch's parent: what stands before and after the branch's name.
const PARENTS: [(&str, &str); 4] = [
    ("git-town-branch.", ".parent"),
    ("gitflow.branch.", ".base"),
    ("branch.", ".stgit.parentbranch"),
    ("branch.", ".gh-merge-base"),
];
const UPSTREAM: &str = ".merge";
/// The sections of git's settings that can name a file, a program or a repository that git uses.
const SECTIONS: &str = "alias blame commit core credential diff difftool filter format fsck gpg hook http \
    include includeif init interactive lfs mailmap merge mergetool pager remote sequence submodule user";
/// Where tools keep worktrees for their own use, inside the git directory.
const TOOL_FOLDERS: [&str; 2] = ["beads-worktrees", "branchless"];
/// Folders of `refs/` that are not searched for symbolic refs. Every survey lists the first two
/// anyway, and tools fill the others with thousands of refs that are never symbolic.
const SKIPPED: [&str; 6] = ["heads", "remotes", "tags", "pull", "prefetch", "jj"];

struct Dependents {
    /// Each branch that is stacked on another, and the setting that names that one.
    stacked: Vec<Stacked>,
    /// A symbolic ref, and its target.
    symbolic: Vec<(String, String)>,
    /// A setting or a file of git's, and the path that it points to.
    pointers: Vec<(String, PathBuf)>,
    common_dir: PathBuf,
}

struct Stacked {
    branch: String,
    /// The full name of its ref.
    parent: String,
    /// The command that makes git forget the parent.
    unset: String,
}

pub fn observe(Input { repo, basis, .. }: &Input) -> Box<dyn Facts> {
    let local = basis.local;
    let has_branches = !(local.branches.is_empty() && local.remote_branches.is_empty());
    Box::new(Dependents {
        stacked: stacked(&repo.config),
        symbolic: if has_branches { symbolic(repo, local) } else { Vec::new() },
        pointers: if basis.paths.is_empty() { Vec::new() } else { pointers(repo, local) },
        common_dir: repo.common_dir.clone(),
    })
}

fn stacked(config: &Config) -> Vec<Stacked> {
    let mut stacked = Vec::new();
    for (before, after) in PARENTS.into_iter().chain([("branch.", UPSTREAM)]) {
        for branch in config.under(before).filter_map(|key| key.strip_suffix(after)) {
            let key = format!("{before}{branch}{after}");
            let value = config.get(&key).unwrap_or_default();
            let parent = match config.upstream(branch).filter(|_| after == UPSTREAM) {
                Some((_, there)) if there == branch => continue,
                Some((remote, there)) => format!("refs/remotes/{remote}/{there}"),
                None if value.starts_with("refs/") => value.to_owned(),
                None => format!("refs/heads/{value}"),
            };
            let unset = match after {
                UPSTREAM => format!("git branch --unset-upstream {}", shell_word(branch)),
                _ => format!("git config --unset {}", shell_word(&key)),
            };
            stacked.push(Stacked { branch: branch.to_owned(), parent, unset });
        }
    }
    stacked
}

fn symbolic(repo: &Repo, local: &Local) -> Vec<(String, String)> {
    let owned = |(name, target): (&str, &str)| (name.to_owned(), target.trim().to_owned());
    let (top, mut all) = (&repo.common_dir, Vec::from_iter(local.refs.symbolic().map(owned)));
    if repo.has_reftable() {
        let git = Git::at(top).env("GIT_DIR", top).args(["for-each-ref", "--include-root-refs"]);
        let git = git.args(SKIPPED.map(|name| format!("--exclude=refs/{name}")));
        let rows = git.arg("--format=%(refname) %(symref)").text().unwrap_or_default();
        all.extend(rows.lines().filter_map(|row| row.split_once(' ')).map(owned));
    } else {
        // A symbolic ref is never packed, so reading the files costs less than a run of git.
        let is_wanted = |entry: &DirEntry| match (entry.depth(), entry.file_name().to_str()) {
            (1, Some(name)) => name == "refs" || name == name.to_uppercase(),
            (2, Some(name)) => !SKIPPED.contains(&name),
            _ => true,
        };
        for file in WalkDir::new(top).into_iter().filter_entry(is_wanted).flatten() {
            let text = fs::read_to_string(file.path()).unwrap_or_default();
            let name = file.path().strip_prefix(top).ok().and_then(Path::to_str);
            all.extend(name.zip(text.strip_prefix("ref: ")).map(owned));
        }
    }
    // Only a bare repository's HEAD is no worktree's.
    all.retain(|(name, _)| name != "HEAD" || local.main_worktree().is_none());
    all
}

fn pointers(repo: &Repo, local: &Local) -> Vec<(String, PathBuf)> {
    let base = local.main_worktree().map_or(&repo.common_dir, |main| &main.path);
    let mut pointers = Vec::new();
    let is_used = |key: &&str| SECTIONS.split(' ').any(|it| key.split('.').next() == Some(it));
    for key in repo.config.under("").filter(is_used).filter(|key| *key != "core.worktree") {
        let base = if key.starts_with("include") { &repo.common_dir } else { base };
        for value in repo.config.all(key).iter().map(|value| value.trim_start_matches('!')) {
            let words = shlex::split(value).unwrap_or_default();
            for word in
                words.iter().map(String::as_str).chain([value]).filter(|it| it.contains('/'))
            {
                let word = word.strip_prefix("file://").unwrap_or(word);
                let at_home = word.strip_prefix("~/").zip(std::env::home_dir());
                let path = at_home.map_or(base.join(word), |(rest, home)| home.join(rest));
                pointers.push((key.to_owned(), real(&path)));
            }
        }
    }
    let (hooks, objects) = (repo.common_dir.join("hooks"), repo.common_dir.join("objects"));
    let scripts = fs::read_dir(&hooks).into_iter().flatten().flatten();
    let links =
        scripts.filter(|it| it.file_type().is_ok_and(|kind| kind.is_symlink())).map(|it| it.path());
    pointers.extend(links.chain([hooks]).map(|link| (link.display().to_string(), real(&link))));
    let alternates = objects.join("info/alternates");
    for line in fs::read_to_string(&alternates).unwrap_or_default().lines() {
        pointers.push((alternates.display().to_string(), real(&objects.join(line))));
    }
    pointers
}

fn item_of(full_name: &str) -> Option<Id> {
    let remote = || Some(Kind::RemoteBranch.id(full_name.strip_prefix("refs/remotes/")?));
    full_name.strip_prefix("refs/heads/").map(|name| Kind::Branch.id(name)).or_else(remote)
}

impl Facts for Dependents {
    fn classify(&self, basis: &Basis) -> Findings {
        let (local, mut findings) = (basis.local, Findings::default());
        findings.holds.extend(self.stacked.iter().filter_map(|it| it.hold(local)));
        for (name, target) in &self.symbolic {
            let why = format!("the symbolic ref {name} points to it");
            let release = format!("repoint that: `git symbolic-ref {} REF`", shell_word(name));
            findings.hold(item_of(target), Hold::new(Holder::Git(name.clone()), why, release));
        }
        for (name, path) in &self.pointers {
            let (why, release) = (format!("{name} points into it"), format!("repoint {name}"));
            findings.hold(basis.around(path), Hold::new(Holder::Git(name.clone()), why, release));
        }
        // People keep their own worktrees inside a bare repository, so there only known folders count.
        let folders = if local.main_worktree().is_some() { &[""][..] } else { &TOOL_FOLDERS };
        let is_tools =
            |path: &Path| folders.iter().any(|it| path.starts_with(self.common_dir.join(it)));
        let ids = local.linked_worktrees().filter(|it| is_tools(&it.path)).map(|it| it.id());
        let why = "another tool keeps it in the git directory";
        findings
            .hold(ids, Hold::new(Holder::Tool("unknown"), why, "remove it with that tool or git"));
        findings
    }
}

impl Stacked {
    fn hold(&self, local: &Local) -> Option<(Id, Hold)> {
        let Self { branch, parent, unset } = self;
        let (held, child) = (item_of(parent)?, Kind::Branch.id(branch));
        // What a landed branch tracks on a remote is most likely its own copy, under another name.
        let has_landed = local.branch(branch)?.landed_as().is_some();
        if held == child || held.kind == Kind::RemoteBranch && has_landed {
            return None;
        }
        let trunk = local.trunk.as_ref().map_or("TRUNK".into(), |trunk| trunk.label());
        let words = [&trunk, &held.name, branch].map(|word| shell_word(word)).join(" ");
        let release = format!("move {branch} off it: `git rebase --onto {words} && {unset}`");
        let hold = Hold::until_removed(child, format!("{branch} is stacked on it"), release);
        Some((held, Hold { warning: Some(format!(", which {branch} is stacked on")), ..hold }))
    }
}
