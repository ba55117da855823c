//! What git itself still needs: the branch that another is stacked on, the target of a symbolic ref,
//! and a folder that a setting or a hook points into.

use std::{
    fs,
    path::{Path, PathBuf},
};

use coda::{
    git::{Git, Repo},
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
/// The sections of git's settings that can name a file, a program or a repository that git uses.
const SECTIONS: &str = "alias blame commit core credential diff difftool filter format fsck gpg hook http \
    include includeif init interactive lfs mailmap merge mergetool pager remote sequence submodule user";
/// Folders of `refs/` that are not searched for symbolic refs. Every survey lists the first two
/// anyway, and tools fill the others with thousands of refs that are never symbolic.
const SKIPPED: [&str; 6] = ["heads", "remotes", "tags", "pull", "prefetch", "jj"];

#[derive(Default)]
struct Dependents {
    /// A branch, the full name of the ref that it is stacked on, and the setting that says so.
    stacked: Vec<(String, String, String)>,
    /// A symbolic ref, and its target.
    symbolic: Vec<(String, String)>,
    /// A setting or a file of git's, and the path that it points to.
    pointers: Vec<(String, PathBuf)>,
    /// The git directory, unless people may keep their own worktrees in it, as in a bare one.
    private_folder: Option<PathBuf>,
}

pub fn observe(Input { repo, basis, .. }: &Input) -> Box<dyn Facts> {
    let local = basis.local;
    let mut found = Dependents { stacked: stacked(repo), ..Dependents::default() };
    if !(local.branches.is_empty() && local.remote_branches.is_empty()) {
        found.symbolic = symbolic(repo, local);
    }
    if !basis.paths.is_empty() {
        found.pointers = pointers(repo, local);
        found.private_folder = local.main_worktree().map(|_| repo.common_dir.clone());
    }
    Box::new(found)
}

fn stacked(repo: &Repo) -> Vec<(String, String, String)> {
    let config = &repo.config;
    let mut stacked = Vec::new();
    for (before, after) in PARENTS.into_iter().chain([("branch.", ".merge")]) {
        for child in config.under(before).filter_map(|key| key.strip_suffix(after)) {
            let key = format!("{before}{child}{after}");
            let (value, remote) = (config.get(&key).unwrap_or_default(), config.upstream(child));
            let parent = match remote.filter(|_| after == ".merge") {
                Some((_, there)) if there == child => continue,
                Some((remote, there)) => format!("refs/remotes/{remote}/{there}"),
                None if value.starts_with("refs/") => value.to_owned(),
                None => format!("refs/heads/{value}"),
            };
            stacked.push((child.to_owned(), parent, key));
        }
    }
    stacked
}

fn symbolic(repo: &Repo, local: &Local) -> Vec<(String, String)> {
    let listed = local.refs.symbolic().map(|(name, target)| (name.to_owned(), target.to_owned()));
    let mut symbolic: Vec<_> = listed.collect();
    if repo.has_reftable() {
        let git = Git::at(&repo.common_dir).env("GIT_DIR", &repo.common_dir);
        let git =
            git.args(["for-each-ref", "--include-root-refs", "--format=%(refname) %(symref)"]);
        let rows = git
            .args(SKIPPED.map(|name| format!("--exclude=refs/{name}")))
            .text()
            .unwrap_or_default();
        let pairs = rows.lines().filter_map(|row| row.split_once(' '));
        symbolic.extend(pairs.map(|(name, target)| (name.to_owned(), target.to_owned())));
    } else {
        // A symbolic ref is never packed, so this costs less than a run of git.
        let is_wanted =
            |entry: &DirEntry| match (entry.depth(), entry.file_name().to_string_lossy()) {
                (1, name) => {
                    name == "refs" || name.chars().all(|c| c.is_ascii_uppercase() || c == '_')
                }
                (2, name) => !SKIPPED.contains(&&*name),
                _ => true,
            };
        let files = WalkDir::new(&repo.common_dir).into_iter().filter_entry(is_wanted).flatten();
        symbolic.extend(files.filter(|it| it.file_type().is_file()).filter_map(|file| {
            let target =
                fs::read_to_string(file.path()).ok()?.strip_prefix("ref: ")?.trim().to_owned();
            Some((file.path().strip_prefix(&repo.common_dir).ok()?.display().to_string(), target))
        }));
    }
    // Only a bare repository's HEAD is no worktree's.
    symbolic.retain(|(name, _)| name != "HEAD" || local.main_worktree().is_none());
    symbolic
}

fn pointers(repo: &Repo, local: &Local) -> Vec<(String, PathBuf)> {
    let base = local.main_worktree().map_or(&repo.common_dir, |main| &main.path);
    let mut pointers = Vec::new();
    let is_used = |key: &&str| {
        *key != "core.worktree"
            && SECTIONS.split_whitespace().any(|it| key.split('.').next() == Some(it))
    };
    for key in repo.config.under("").filter(is_used) {
        let base = if key.starts_with("include") { &repo.common_dir } else { base };
        for value in repo.config.all(key).iter().map(|value| value.trim_start_matches('!')) {
            let words =
                shlex::split(value).unwrap_or_default().into_iter().chain([value.to_owned()]);
            for word in words.filter(|word| word.contains('/')) {
                let word = word.strip_prefix("file://").unwrap_or(&word);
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
        let local = basis.local;
        let stacked = self.stacked.iter().filter_map(|it| stack_hold(local, it));
        let symbolic = self.symbolic.iter().filter_map(|(name, target)| {
            let release =
                format!("point that elsewhere: `git symbolic-ref {} REF`", shell_word(name));
            let why = format!("the symbolic ref {name} points to it");
            Some((item_of(target)?, Hold::new(Holder::Git(name.clone()), why, release)))
        });
        let pointed = self.pointers.iter().flat_map(|(name, path)| {
            let (why, release) =
                (format!("{name} points into it"), format!("point {name} elsewhere"));
            basis.holding(path, Hold::new(Holder::Git(name.clone()), why, release))
        });
        let is_tools = |path: &Path| {
            self.private_folder.as_ref().is_some_and(|folder| path.starts_with(folder))
                || path.parent().is_some_and(|it| {
                    it.ends_with("beads-worktrees") || it.ends_with("branchless/test/worktrees")
                })
        };
        let of_tools = local.linked_worktrees().filter(|it| is_tools(&it.path)).map(|worktree| {
            let (why, release) = (
                "another tool keeps it in the git directory",
                "remove it with that tool, or with `git worktree remove`",
            );
            (worktree.id(), Hold::new(Holder::Tool("unknown"), why, release))
        });
        Findings {
            holds: stacked.chain(symbolic).chain(pointed).chain(of_tools).collect(),
            ..Findings::default()
        }
    }
}

fn stack_hold(
    local: &Local,
    (name, parent, setting): &(String, String, String),
) -> Option<(Id, Hold)> {
    let (child, parent_tip, held) = (local.branch(name)?, local.refs.id(parent)?, item_of(parent)?);
    // A branch that was pushed under another name is not stacked on its own copy.
    if held.kind == Kind::RemoteBranch && child.tip.id == parent_tip
        || held == Kind::Branch.id(name)
    {
        return None;
    }
    let trunk = shell_word(&local.trunk.as_ref().map_or("TRUNK".into(), |trunk| trunk.label()));
    let word = shell_word(name);
    let repoint = match setting.ends_with(".merge") {
        true => format!("git branch --unset-upstream {word}"),
        false => format!("git config --unset {}", shell_word(setting)),
    };
    let release = format!(
        "move {name} off it: `git rebase --onto {trunk} {} {word} && {repoint}`",
        shell_word(&held.name)
    );
    let hold =
        Hold::until_removed(Kind::Branch.id(name), format!("{name} is stacked on it"), release);
    Some((held, Hold { warning: Some(format!(", which {name} is stacked on")), ..hold }))
}
