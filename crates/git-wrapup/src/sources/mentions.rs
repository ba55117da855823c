//! Finds the branches, stashes and paths that a record or a handoff names in its text.

use std::{
    collections::BTreeSet,
    env,
    path::{Path, PathBuf},
};

use aho_corasick::AhoCorasick;
use coda::git::short;

use super::source::{Basis, ItemPath};
use crate::{
    local::Branch,
    model::{Id, Kind},
    system::checkout::real,
};

/// What stands before a branch's name in the address of a page on a forge.
const VIEWS: [&str; 7] = ["tree", "blob", "commits", "compare", "branch", "raw", "src"];

pub struct Mentions {
    search: AhoCorasick,
    /// For each spelling, the item that it names. The spellings of paths come last.
    ids: Vec<Id>,
    first_path: usize,
    /// What may stand before a branch's name in a ref.
    remotes: BTreeSet<String>,
}

impl Mentions {
    pub fn new(repo: &coda::git::Repo, basis: &Basis) -> Self {
        let local = basis.local;
        let mut names: Vec<(String, Id)> = Vec::new();
        for Branch { name, .. } in &local.branches {
            names.extend(
                [name.clone(), name.replace('/', "%2F")].map(|it| (it, Kind::Branch.id(name))),
            );
        }
        names.extend(local.remote_branches.iter().map(|it| (it.name.clone(), it.id())));
        names.extend(local.linked_worktrees().filter_map(|it| Some((it.branch.clone()?, it.id()))));
        names.extend(local.stashes.iter().map(|it| (short(&it.tip.id), Kind::Stash.id(it.tip.id))));
        // Positions shift, so `stash@{1}` may mean any of them by now.
        names.extend(local.stashes.iter().map(|it| ("stash@{".into(), Kind::Stash.id(it.tip.id))));
        let first_path = names.len();
        let tops = local.main_worktree().map(|it| &*it.path).into_iter().chain([repo.root()]);
        let starts = starts(tops);
        // Some agents give every worktree the name of the repository.
        let common_name = local.main_worktree().and_then(|main| main.path.file_name());
        for item in &basis.paths {
            let spellings = spellings(item, &starts, item.path.file_name() != common_name);
            names.extend(spellings.into_iter().map(|name| (name, item.id.clone())));
        }
        let (names, ids): (Vec<_>, _) = names.into_iter().unzip();
        let remotes =
            repo.config.remotes().into_iter().chain(["heads"]).map(str::to_owned).collect();
        Self {
            search: AhoCorasick::new(names).expect("the names fit in memory"),
            ids,
            first_path,
            remotes,
        }
    }

    pub fn in_text(&self, text: &str) -> BTreeSet<&Id> {
        let found = self.search.find_overlapping_iter(text).filter_map(|found| {
            let (id, before, after) =
                (&self.ids[found.pattern()], &text[..found.start()], &text[found.end()..]);
            let folder =
                before.strip_suffix('/').and_then(|it| it.rsplit(|c| !is_in_name(c)).next());
            let word = before.rsplit(char::is_whitespace).next().unwrap_or_default();
            let is_in_address =
                folder.is_some_and(|it| VIEWS.contains(&it)) && word.matches('/').count() > 2;
            let starts = !goes_on(before.chars().rev())
                || is_in_address
                || folder.is_some_and(|it| self.remotes.contains(it));
            // `docs/readme.md` does not name the branch `docs`, but a path inside a folder names the folder.
            let is_path = found.pattern().as_usize() >= self.first_path;
            let ends = !goes_on(after.chars())
                || id.kind == Kind::Stash
                || after.starts_with('/') && (is_path || is_in_address);
            let is_in_link = folder.is_some()
                && word.contains("://")
                && is_more_than_a_word(&text[found.range()])
                && (after.starts_with(['/', '.']) || ends);
            (starts && ends || is_in_link).then_some(id)
        });
        found.collect()
    }
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_.".contains(c)
}

/// Whether a name goes on with these characters. `a.b` is one name, but `a..b` and `a.` end after `a`.
fn goes_on(mut rest: impl Iterator<Item = char>) -> bool {
    match rest.next() {
        Some('-' | '_' | '.' | '/') => rest.next(),
        next => next,
    }
    .is_some_and(|c| c.is_ascii_alphanumeric())
}

fn is_more_than_a_word(name: &str) -> bool {
    name.contains(['-', '_', '.', '/'])
}

/// The short ways to write the start of a path, and what each stands for.
fn starts<'a>(tops: impl Iterator<Item = &'a Path>) -> Vec<(&'static str, PathBuf)> {
    let mut starts = Vec::from(["$TMPDIR", "${TMPDIR}"].map(|it| (it, real(&env::temp_dir()))));
    for home in env::home_dir().iter() {
        starts.extend(["~", "$HOME", "${HOME}"].map(|it| (it, real(home))));
    }
    for top in tops {
        starts.extend([".", "..", "../.."].into_iter().zip(top.ancestors().map(Path::to_owned)));
    }
    starts
}

fn spellings(item: &ItemPath, starts: &[(&str, PathBuf)], has_own_name: bool) -> Vec<String> {
    let ItemPath { id, path, .. } = item;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut spellings = vec![id.name.clone(), id.kind.id(&name).to_string()];
    // On macOS, /tmp and /var are links into /private.
    spellings.extend(id.name.strip_prefix("/private").map(str::to_owned));
    // A folder called `data` is not named by that word alone.
    spellings.extend((has_own_name && is_more_than_a_word(&name)).then(|| name.to_string()));
    for (start, at) in starts {
        let Ok(rest) = path.strip_prefix(at) else { continue };
        spellings.push(format!("{start}/{}", rest.display()));
        if *start == "." && rest.components().count() > 1 {
            spellings.push(rest.display().to_string());
        }
    }
    spellings.retain(|spelling| !spelling.ends_with('/'));
    let for_a_shell =
        spellings.iter().filter(|it| it.contains(' ')).map(|it| it.replace(' ', "\\ "));
    [for_a_shell.collect(), spellings].concat()
}
