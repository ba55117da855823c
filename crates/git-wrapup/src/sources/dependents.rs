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
    local::{Branch, Local, Worktree},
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
    include includeif init interactive lfs mailmap merge mergetool pager remote sendemail sequence submodule user";
/// Where tools keep worktrees for their own use, inside the git directory.
const TOOL_FOLDERS: [(&str, &str); 2] =
    [("beads", "beads-worktrees"), ("git-branchless", "branchless")];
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
        let git = Git::in_git_dir(top).args(["for-each-ref", "--include-root-refs"]);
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
    let own_settings =
        |git_dir: &Path| fs::read_to_string(git_dir.join("config.worktree")).unwrap_or_default();
    let (mut pointers, of_this_worktree) = (Vec::new(), own_settings(&repo.git_dir));
    let is_used = |key: &&str| SECTIONS.split(' ').any(|it| key.split('.').next() == Some(it));
    for key in repo.config.under("").filter(is_used).filter(|key| *key != "core.worktree") {
        let base = if key.starts_with("include") { &repo.common_dir } else { base };
        let values = repo.config.all(key).iter().filter(|it| !of_this_worktree.contains(*it));
        pointers
            .extend(values.flat_map(|it| paths_in(it, base)).map(|path| (key.to_owned(), path)));
    }
    for Worktree { path: top, git_dir, .. } in &local.worktrees {
        // A worktree does not hold itself.
        let paths = paths_in(&own_settings(git_dir), top)
            .into_iter()
            .filter(|it| !it.starts_with(top) || top == base);
        pointers
            .extend(paths.map(|it| (git_dir.join("config.worktree").display().to_string(), it)));
    }
    let (hooks, objects) = (repo.common_dir.join("hooks"), repo.common_dir.join("objects"));
    let scripts = fs::read_dir(&hooks).into_iter().flatten().flatten().map(|it| it.path());
    for hook in scripts.filter(|it| it.extension().is_none()).chain([hooks]) {
        let paths = paths_in(&fs::read_to_string(&hook).unwrap_or_default(), base).into_iter();
        pointers.extend(paths.chain([real(&hook)]).map(|path| (hook.display().to_string(), path)));
    }
    let alternates = objects.join("info/alternates");
    for line in fs::read_to_string(&alternates).unwrap_or_default().lines() {
        pointers.push((alternates.display().to_string(), real(&objects.join(line))));
    }
    pointers
}

/// The paths that a setting or a script may name. Relative ones start from `base`.
fn paths_in(text: &str, base: &Path) -> Vec<PathBuf> {
    let words = text.lines().flat_map(|line| {
        let line = line.trim_start_matches('!');
        shlex::split(line).unwrap_or_default().into_iter().chain([line.to_owned()])
    });
    let path = |word: String| {
        let word = word.rsplit('=').next()?.trim().trim_start_matches("file://");
        let at_home = ["~/", "$HOME/"].iter().find_map(|start| word.strip_prefix(start));
        let at_home = at_home.and_then(|rest| Some(std::env::home_dir()?.join(rest)));
        word.contains('/').then(|| real(&at_home.unwrap_or(base.join(word))))
    };
    words.filter_map(path).collect()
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
            let (git_dir, word) =
                (shell_word(&self.common_dir.to_string_lossy()), shell_word(name));
            let release = format!(
                "point that to another branch: `git --git-dir {git_dir} symbolic-ref {word} refs/heads/BRANCH`"
            );
            findings.hold(item_of(target), Hold::new(Holder::Git(name.clone()), why, release));
        }
        for (name, path) in &self.pointers {
            let (why, release) =
                (format!("{name} points into it"), format!("change or remove {name}"));
            findings.hold(basis.around(path), Hold::new(Holder::Git(name.clone()), why, release));
        }
        for worktree in local.linked_worktrees() {
            let Ok(inside) = worktree.path.strip_prefix(&self.common_dir) else { continue };
            let by = match TOOL_FOLDERS.iter().find(|(_, folder)| inside.starts_with(folder)) {
                Some((tool, _)) => Holder::Tool(tool),
                // People keep their own worktrees inside a bare repository.
                None if local.main_worktree().is_none() => continue,
                None => Holder::Mark("git-directory".into()),
            };
            let why = "it is inside the git directory, where tools keep their own";
            findings.hold([worktree.id()], Hold::new(by, why, "run `git worktree remove` on it"));
        }
        findings
    }
}

impl Stacked {
    fn hold(&self, local: &Local) -> Option<(Id, Hold)> {
        let Self { branch, parent, unset } = self;
        let (held, child) = (item_of(parent)?, Kind::Branch.id(branch));
        // What a landed branch tracks on a remote is most likely its own copy, under another name.
        let has_landed = local.branch(branch)?.landed().is_some();
        if held == child || held.kind == Kind::RemoteBranch && has_landed {
            return None;
        }
        let target =
            local.branch(&held.name).and_then(|it| it.tip.target()).or(local.targets.trunk());
        let target = target.map_or("TRUNK".into(), |target| target.label());
        let words = [&target, &held.name, branch].map(|word| shell_word(word)).join(" ");
        let worktree = local.worktree_on(branch).map(|it| shell_word(&it.path.to_string_lossy()));
        let git = worktree.map_or("git".into(), |path| format!("git -C {path}"));
        // Rebasing drops the parent's commits, which is safe only once they have landed.
        let is_done = |it: &Branch| !it.is_long_lived && it.landed().is_some();
        let release = match local.branch(&held.name).is_some_and(is_done) {
            true => format!("move {branch} off it: `{git} rebase --onto {words} && {unset}`"),
            false => format!("make git forget that: `{unset}`"),
        };
        let hold = Hold::until_removed(child, format!("{branch} is stacked on it"), release);
        Some((held, Hold { warning: Some(format!(", which {branch} is stacked on")), ..hold }))
    }
}
