//! What to search for on GitLab, to find links.
//!
//! Merge requests and comments are searched for a substring. Issues are searched by Postgres's full
//! text, where a URL is one word and a term has to match its beginning: a branch's name finds nothing.

use itertools::Itertools;

use crate::{
    forge::{
        api::{
            interface::{Among, Search, Width},
            terms,
        },
        model::Hosted,
    },
    model::tracker::Site,
};

/// Up to this many branches are searched for by name. More share a search for all links into the project.
const MAX_FEW: usize = 2;
const VIEWS: [&str; 8] = ["tree", "blob", "raw", "blame", "edit", "commits", "compare", "archive"];

pub fn first(site: &Site, branches: &[Hosted]) -> Vec<Search> {
    let mut all = Vec::new();
    for (slug, branches) in branches.iter().cloned().into_group_map_by(|it| it.slug.clone()) {
        let search = |term: String, among, width| Search {
            branches: branches.clone(),
            terms: vec![term],
            among,
            width,
        };
        all.push(search(format!("{}/{slug}/", site.server()), Among::Issues, Width::Repository));
        // A link without a host falls apart at `/-`, and these match its second word.
        all.extend(
            ["/-/blob/", "/-/tree/"].map(|it| search(it.into(), Among::Issues, Width::View)),
        );
        for among in [Among::Pulls, Among::Comments] {
            let whole = search(format!("/{slug}/"), among, Width::Repository);
            all.extend(if branches.len() <= MAX_FEW { narrower(&whole) } else { vec![whole] });
        }
    }
    all
}

/// What takes the place of a search with too many hits. Nothing does where it cannot be narrowed.
pub fn narrower(search: &Search) -> Vec<Search> {
    let (term, among) = (&search.terms[0], search.among);
    let each_branch = |width, terms: &dyn Fn(&str) -> Vec<String>| {
        let of = |it: &Hosted| Search {
            branches: vec![it.clone()],
            terms: terms(&it.name),
            among,
            width,
        };
        search.branches.iter().map(of).collect()
    };
    match (among, search.width) {
        (Among::Issues, Width::Repository) => {
            let of = |view| Search {
                terms: vec![format!("{term}-/{view}/")],
                width: Width::View,
                ..search.clone()
            };
            VIEWS.map(of).into()
        }
        // In a comparison, another name may come first.
        (Among::Issues, Width::View) if !term.ends_with("/compare/") => {
            each_branch(Width::NameInView, &|name| terms::after([term.clone()], name))
        }
        (_, Width::Repository) => each_branch(Width::Name, &terms::spellings),
        (_, Width::Name) => each_branch(Width::NameInView, &|name| {
            terms::after(terms::views(&VIEWS).chain(["..".into()]), name)
        }),
        _ => Vec::new(),
    }
}
