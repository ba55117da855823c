//! Fits the search for links into GitHub's limits.

use crate::forge::{
    api::{
        interface::{Among, Search, Width},
        terms,
    },
    model::Hosted,
};

/// How many searches a survey starts. Each takes a share of a limit that the person's other tools need too.
const MAX_SEARCHES: usize = 72;
/// A search takes five operators, and 256 characters besides them and its qualifiers.
const MAX_TERMS: usize = 6;
const MAX_CHARACTERS: usize = 256;
const VIEWS: [&str; 9] =
    ["tree", "blob", "raw", "blame", "edit", "commits", "compare", "archive", "heads"];

/// With a fine-grained token or an app's, a search of both issues and pull requests finds nothing.
pub fn by_name(branches: &[Hosted]) -> Vec<Search> {
    let terms = branches.iter().flat_map(|branch| {
        terms::spellings(&branch.name).into_iter().map(move |term| (branch, term))
    });
    let mut all = packed(terms, Among::Issues, Width::Name);
    // A branch whose terms are cut off in the middle has not been searched for.
    let left_out = all.split_off(all.len().min(MAX_SEARCHES / 2));
    if let Some(next) = left_out.first() {
        all.iter_mut().for_each(|it| it.branches.retain(|branch| *branch != next.branches[0]));
    }
    all.into_iter().flat_map(|it| [Search { among: Among::Pulls, ..it.clone() }, it]).collect()
}

/// What takes the place of a search with too many hits: one for each name, and then for a name's links.
pub fn narrower(search: &Search, default_branch: &str) -> Option<Vec<Search>> {
    let width = if search.branches.len() > 1 { Width::Name } else { Width::NameInView };
    let of = |branch: &Hosted| {
        // raw.githubusercontent.com has the name right after the repository's.
        let others = [format!("{}/", branch.slug), format!("{default_branch}...")];
        let terms = match width {
            Width::Name => terms::spellings(&branch.name),
            _ => terms::after(terms::views(&VIEWS).chain(others), &branch.name),
        };
        packed(terms.into_iter().map(|term| (branch, term)), search.among, width)
    };
    (search.width == Width::Name).then(|| search.branches.iter().flat_map(of).collect())
}

fn packed<'a>(
    terms: impl Iterator<Item = (&'a Hosted, String)>,
    among: Among,
    width: Width,
) -> Vec<Search> {
    let mut all: Vec<Search> = Vec::new();
    for (branch, term) in terms {
        let has_room = |search: &Search| {
            let characters: usize = search.terms.iter().chain([&term]).map(|it| it.len() + 3).sum();
            search.terms.len() < MAX_TERMS && characters <= MAX_CHARACTERS
        };
        if !all.last().is_some_and(has_room) {
            all.push(Search { branches: Vec::new(), terms: Vec::new(), among, width });
        }
        let search = all.last_mut().expect("there is one now");
        search.terms.push(term);
        search.branches.extend((search.branches.last() != Some(branch)).then(|| branch.clone()));
    }
    all
}
