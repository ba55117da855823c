//! What `/` lets through: words, globs and ages. A piece has to fit all of them.

use git_wrapup::{pieces::Piece, stale};
use globset::GlobMatcher;

use crate::cli::{rows::words::Row, when};

enum Term {
    Word(String),
    Glob(GlobMatcher),
    /// In seconds since 1970.
    Before(i64),
    After(i64),
}

#[derive(Default)]
pub struct Filter {
    terms: Vec<Term>,
    /// Why it lets nothing through.
    pub problem: Option<String>,
}

impl Filter {
    pub fn new(text: &str) -> Self {
        let time = |age: &str| when::parse_age(age).map(|time| time.as_second());
        let term = |word: &str| match word.split_at_checked(1) {
            Some((">", age)) => time(age).map(Term::Before).map_err(String::from),
            Some(("<", age)) => time(age).map(Term::After).map_err(String::from),
            _ if stale::is_glob(word) => stale::glob(word).map(Term::Glob).map_err(|it| it.message),
            _ => Ok(Term::Word(word.to_lowercase())),
        };
        match text.split_whitespace().map(term).collect() {
            Ok(terms) => Self { terms, problem: None },
            Err(problem) => Self { terms: Vec::new(), problem: Some(problem) },
        }
    }

    pub fn is_on(&self) -> bool {
        !self.terms.is_empty() || self.problem.is_some()
    }

    pub fn asks_for_old(&self) -> bool {
        self.terms.iter().any(|term| matches!(term, Term::Before(_)))
    }

    pub fn lets_through(&self, piece: &Piece, row: &Row) -> bool {
        let fits = |term: &Term| match term {
            Term::Word(word) => {
                [&row.name, &row.risk, &row.about, &row.subject, &row.action, &row.session]
                    .iter()
                    .any(|text| text.to_lowercase().contains(word))
            }
            Term::Glob(glob) => piece.items().any(|item| stale::matches(glob, item)),
            Term::Before(time) => piece.touched().is_some_and(|touched| touched < *time),
            Term::After(time) => piece.touched().is_some_and(|touched| touched >= *time),
        };
        self.problem.is_none() && self.terms.iter().all(fits)
    }
}
