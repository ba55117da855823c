//! Picks unlanded branches, worktrees and stashes to drop, by age or by name.

use coda::{Error, Result};
use globset::{Glob, GlobMatcher};

use crate::{
    model::{Hold, Item, Kind, State, Survey},
    pieces::{self, Piece},
};

/// Which work to drop. It has to fit both.
pub struct Selection {
    /// With none, any name fits.
    globs: Vec<GlobMatcher>,
    /// In seconds since 1970.
    before: Option<i64>,
}

/// The oldest comes first in both lists.
#[derive(Default)]
pub struct Selected<'a> {
    pub free: Vec<&'a Item>,
    /// What fits, and why it stays all the same.
    pub held: Vec<(&'a Item, String)>,
}

/// git allows none of these characters in a branch's name.
pub fn is_glob(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

pub fn glob(text: &str) -> Result<GlobMatcher> {
    let glob = Glob::new(text).map_err(|cause| {
        Error::new(cause.to_string()).hint("`*` stands for any text, and `?` for one character")
    });
    Ok(glob?.compile_matcher())
}

/// A glob with a colon is for the whole id. Any other is for the name, or for a worktree's folder.
pub fn matches(glob: &GlobMatcher, item: &Item) -> bool {
    match item.kind {
        _ if glob.glob().glob().contains(':') => glob.is_match(item.id.to_string()),
        // Its name is a hash, which `a*` is not meant to match.
        Kind::Stash => false,
        // Nor is `*old*` meant to match the folders above it.
        Kind::Worktree if !glob.glob().glob().starts_with('/') => {
            item.id.name.rsplit('/').next().is_some_and(|it| glob.is_match(it))
        }
        _ => glob.is_match(&item.id.name) || glob.is_match(item.id.short()),
    }
}

/// What dropping the whole piece takes, if it is unlanded work that nothing holds.
pub fn droppable<'a>(piece: &Piece<'a>) -> Option<Vec<&'a Item>> {
    let is_free = is_unlanded(piece) && obstacle(piece).is_none();
    is_free.then(|| piece.items().filter(|item| is_git_work(item)).collect())
}

fn is_git_work(item: &Item) -> bool {
    matches!(item.kind, Kind::Branch | Kind::Worktree | Kind::Stash)
}

pub fn is_unlanded(piece: &Piece) -> bool {
    is_git_work(piece.lead) && piece.lead.state == State::InFlight && piece.lead.landed_as.is_none()
}

/// Why it is not dropped together with others. `discard ID` overrides some of these.
fn obstacle(piece: &Piece) -> Option<String> {
    let is_own = |hold: &Hold| {
        piece.items().any(|it| it.kind == Kind::Worktree && hold.step.as_ref() == Some(&it.id))
    };
    let work = || piece.items().filter(|item| is_git_work(item));
    let hold = work().flat_map(|item| &item.holds).find(|hold| !is_own(hold));
    let stuck = work().find(|item| {
        item.state == State::Unverified || item.discard.as_ref().is_none_or(|it| it.by_name)
    });
    hold.map(|hold| hold.why.clone()).or(stuck.map(|item| match &item.discard {
        Some(discard) if discard.by_name => discard.summary.clone(),
        _ => item.reason.clone(),
    }))
}

impl Selection {
    pub fn new(globs: &[String], before: Option<jiff::Timestamp>) -> Result<Self> {
        let globs = globs.iter().map(|text| glob(text)).collect::<Result<_>>()?;
        Ok(Self { globs, before: before.map(|time| time.as_second()) })
    }

    fn is_named(&self, item: &Item) -> bool {
        self.globs.is_empty() || self.globs.iter().any(|glob| matches(glob, item))
    }

    fn is_old(&self, touched: Option<i64>) -> bool {
        self.before.is_none_or(|before| touched.is_some_and(|touched| touched < before))
    }

    pub fn select<'a>(&self, survey: &'a Survey) -> Selected<'a> {
        let mut selected = Selected::default();
        // A stash goes by its own age and holds, whatever becomes of the branch that it was made on.
        let apart = |piece: Piece<'a>| {
            let stashes = piece.rest.iter().filter(|item| item.kind == Kind::Stash);
            let alone = |lead: &&'a Item| (lead.touched, Piece::alone(lead));
            let mut all: Vec<_> = stashes.map(alone).collect();
            let rest = piece.rest.iter().copied().filter(|item| item.kind != Kind::Stash).collect();
            all.push((piece.touched(), Piece { rest, ..piece }));
            all
        };
        let mut pieces: Vec<_> = pieces::of(survey).into_iter().flat_map(apart).collect();
        pieces.retain(|(touched, piece)| is_unlanded(piece) && self.is_old(*touched));
        pieces.sort_by_key(|(touched, _)| *touched);
        for (_, piece) in pieces {
            // A branch cannot go without its worktree.
            let takes = |item: &&Item| self.is_named(piece.lead) || self.is_named(item);
            let mut items = piece.items().filter(|item| is_git_work(item)).filter(takes).peekable();
            match (items.peek(), obstacle(&piece)) {
                (Some(item), Some(why)) => selected.held.push((item, why)),
                _ => selected.free.extend(items),
            }
        }
        selected
    }
}
