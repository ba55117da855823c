//! Runs one search for links on GitLab.

use coda::{Error, Result};

use super::{GitLab, searches::narrower};
use crate::{
    forge::api::{
        client::{Pages, escaped},
        interface::{Among, Fact, Question, Search, Width, out_of_searches},
        rest::Post,
    },
    model::tracker::Key,
};

/// Where the links into a project are too many to read, a survey searches for this many branches by
/// name. A server may allow as few as 30 searches a minute.
const MAX_BY_NAME: usize = 5;
/// A longer term counts as abuse, and finds nothing. Its beginning still matches.
const MAX_TERM_CHARACTERS: usize = 90;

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
    let fact = |(nth, it): (usize, Search)| match it.width == Width::View || nth < MAX_BY_NAME {
        true => Fact::Ask(Question::Search(it)),
        false => Fact::Failed(Question::Search(it), out_of_searches()),
    };
    Ok(narrower.into_iter().enumerate().map(fact).collect())
}
