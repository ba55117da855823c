//! The search for links on GitLab.
//!
//! Merge requests and comments are searched for a substring. Issues are searched by Postgres's full
//! text, where a URL is one word and a term has to match its beginning: a branch's name finds nothing.

use coda::{Error, ErrorKind, Result};
use itertools::Itertools;

use super::GitLab;
use crate::{
    forge::{
        api::{
            client::{Pages, escaped},
            interface::{Among, Fact, Question, Search, Width},
            rest::Post,
            terms,
        },
        model::Hosted,
    },
    model::tracker::{Key, Site},
};

/// Up to this many branches are searched for by name. More share a search for all links into the project.
const MAX_FEW: usize = 2;
/// Where those are too many to read, a survey searches for this many by name. A server may allow as
/// few as 30 searches a minute.
const MAX_BY_NAME: usize = 5;
/// A longer term counts as abuse, and finds nothing. Its beginning still matches.
const MAX_TERM_CHARACTERS: usize = 90;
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
fn narrower(search: &Search) -> Vec<Search> {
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

impl GitLab {
    pub(super) fn links(&self, search: &Search) -> Result<Vec<Fact>> {
        let scope = match search.among {
            Among::Issues if !self.has_issues()? => return Ok(Vec::new()),
            Among::Issues => "issues",
            Among::Pulls => "merge_requests",
            _ => "notes",
        };
        let mut hits: Vec<Post> = Vec::new();
        for term in &search.terms {
            let term: String = term.chars().take(MAX_TERM_CHARACTERS).collect();
            let term = escaped(&format!("\"{term}\""));
            // The advanced search has other rules for what a word is.
            let path = format!("search?scope={scope}&search={term}&search_type=basic&per_page=100");
            match self.rest.pages(&path, 2)? {
                Pages { entries, complete: true } => hits.extend(entries),
                _ => return instead_of(search),
            }
        }
        let key = match search.among {
            Among::Issues => Key::Issue,
            Among::Pulls => Key::Pull,
            _ => return Ok(self.notes(hits)?.into_iter().map(Fact::Text).collect()),
        };
        hits.iter().map(|hit| Ok(Fact::Text(self.rest.ticket(hit, key)?.description))).collect()
    }
}

fn instead_of(search: &Search) -> Result<Vec<Fact>> {
    let narrower = narrower(search);
    if narrower.is_empty() {
        return Err(Error::new(format!("more than 200 texts have {}", search.terms.join(" or "))));
    }
    let limit = Error::new("a survey keeps within the forge's limit on searches")
        .of_kind(ErrorKind::RateLimited)
        .hint("the next survey gets to the rest");
    let fact = |(nth, it): (usize, Search)| match it.width == Width::View || nth < MAX_BY_NAME {
        true => Fact::Ask(Question::Search(it)),
        false => Fact::Failed(Question::Search(it), limit.clone()),
    };
    Ok(narrower.into_iter().enumerate().map(fact).collect())
}
