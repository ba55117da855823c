//! Finds the branches, stashes and paths that a record or a handoff names in its text.

use std::{collections::BTreeSet, path::Path};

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
            names.push((name.clone(), Kind::Branch.id(name)));
        }
        let escaped = local.branches.iter().filter(|it| it.name.contains('/'));
        names.extend(escaped.map(|it| (it.name.replace('/', "%2F"), Kind::Branch.id(&it.name))));
        names.extend(local.remote_branches.iter().map(|it| (it.name.clone(), it.id())));
        names.extend(local.linked_worktrees().filter_map(|it| Some((it.branch.clone()?, it.id()))));
        names.extend(local.stashes.iter().map(|it| (short(&it.tip.id), Kind::Stash.id(it.tip.id))));
        let tops: Vec<&Path> =
            local.main_worktree().map(|it| &*it.path).into_iter().chain([repo.root()]).collect();
        let first_path = names.len();
        for item in &basis.paths {
            names.extend(spellings(item, &tops).into_iter().map(|name| (name, item.id.clone())));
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
            let is_in_address = folder.is_some_and(|it| VIEWS.contains(&it));
            let starts = !goes_on(before.chars().rev())
                || is_in_address
                || folder.is_some_and(|it| self.remotes.contains(it));
            // `docs/readme.md` does not name the branch `docs`, but a path inside a folder names the folder.
            let is_path = found.pattern().as_usize() >= self.first_path;
            let ends = !goes_on(after.chars())
                || id.kind == Kind::Stash
                || after.starts_with('/') && (is_path || is_in_address);
            (starts && ends).then_some(id)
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

fn spellings(ItemPath { id, path, .. }: &ItemPath, tops: &[&Path]) -> Vec<String> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut spellings = vec![id.name.clone(), id.kind.id(&name).to_string()];
    // On macOS, /tmp and /var are links into /private.
    spellings.extend(id.name.strip_prefix("/private").map(str::to_owned));
    // A folder called `data` is not named by that word alone.
    spellings.extend(name.contains(|c: char| !c.is_alphabetic()).then(|| name.to_string()));
    let mut starts = vec![("$TMPDIR".to_owned(), real(&std::env::temp_dir()))];
    for home in std::env::home_dir().iter().map(|home| real(home)) {
        starts.extend([("~".to_owned(), home.clone()), ("$HOME".to_owned(), home)]);
    }
    for top in tops {
        starts.extend(
            top.ancestors()
                .zip([".", "..", "../.."])
                .map(|(at, way)| (way.to_owned(), at.to_owned())),
        );
    }
    for (start, rest) in
        starts.iter().filter_map(|(start, at)| Some((start, path.strip_prefix(at).ok()?)))
    {
        spellings.push(format!("{start}/{}", rest.display()));
        spellings.extend(
            (start == "." && rest.components().count() > 1).then(|| rest.display().to_string()),
        );
    }
    spellings.retain(|spelling| !spelling.ends_with('/'));
    spellings
}
