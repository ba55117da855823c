//! The rows that the list has just now, given its folds and its filter, and what the keys do to them.

use std::collections::HashSet;

use git_wrapup::{
    execute::Intent,
    model::{State, Survey},
    pieces::{self, Piece},
    sizes::Sizes,
    stale,
};
use itertools::Itertools;

use super::{
    filter::Filter,
    ticks::{Changed, Offer, Ticks},
};
use crate::cli::rows::{
    outline::{self, Entry},
    words::{Reader, Row},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    ByState,
    ByRepository,
    /// Only the unlanded work, oldest first.
    Review,
}

/// One place in the list.
#[derive(Clone, Copy, PartialEq)]
pub struct ListEntry {
    /// Its place in the outline.
    pub entry: usize,
    /// The piece, if it is one of those in an open fold.
    pub inside: Option<usize>,
}

pub struct List<'a> {
    pub survey: &'a Survey,
    pub layout: Layout,
    pub pieces: Vec<Piece<'a>>,
    /// One for each piece.
    pub rows: Vec<Row>,
    pub sizes: Sizes,
    pub ticks: Ticks<'a>,
    pub filter: Filter,
    pub outline: Vec<Entry>,
    open: HashSet<usize>,
    pub places: Vec<ListEntry>,
    /// Among `places`. It is on a heading only if there is nothing else.
    pub cursor: usize,
}

impl<'a> List<'a> {
    pub fn new(survey: &'a Survey, layout: Layout, changed: &Changed) -> Self {
        let mut pieces = pieces::of(survey);
        if layout == Layout::Review {
            pieces.retain(stale::is_unlanded);
            pieces.sort_by_key(Piece::touched);
        }
        let offer = if layout == Layout::Review { Offer::to_drop } else { Offer::of };
        let mut ticks = Ticks::new(pieces.iter().map(offer).collect());
        pieces.iter().positions(|piece| piece.is_swept).for_each(|at| ticks.set(at, true));
        for (at, piece) in pieces.iter().enumerate() {
            changed.get(&piece.lead.id).inspect(|is_ticked| ticks.set(at, **is_ticked));
        }
        let mut list = Self {
            rows: pieces.iter().map(|piece| Row::of(piece, Reader::List)).collect(),
            sizes: Sizes::start(&survey.items, |_| true),
            filter: Filter::default(),
            outline: Vec::new(),
            open: HashSet::new(),
            places: Vec::new(),
            cursor: 0,
            survey,
            layout,
            pieces,
            ticks,
        };
        list.set_filter(Filter::default());
        list
    }

    pub fn changed(&self) -> Changed {
        let differs = |(at, piece): &(usize, &Piece)| self.ticks.has(*at) != piece.is_swept;
        let changed = self.pieces.iter().enumerate().filter(differs);
        changed.map(|(at, piece)| (piece.lead.id.clone(), self.ticks.has(at))).collect()
    }

    pub fn set_filter(&mut self, filter: Filter) {
        let pieces = &self.pieces;
        let fits = |at: &usize| filter.lets_through(&pieces[*at], &self.rows[*at]);
        let mut shown = (0..pieces.len()).filter(fits).collect_vec();
        if filter.asks_for_old() {
            shown.sort_by_key(|at| pieces[*at].touched());
        }
        self.outline = match self.layout {
            Layout::Review => shown.into_iter().map(|at| Entry::Piece(at, false)).collect(),
            Layout::ByRepository if !filter.is_on() => {
                outline::by_repository(self.survey, pieces, &self.sizes)
            }
            _ => outline::by_state(pieces, &shown, !filter.is_on()),
        };
        self.filter = filter;
        self.open.clear();
        self.unfold();
        self.cursor = self.stops().first().copied().unwrap_or(0);
    }

    fn unfold(&mut self) {
        self.places.clear();
        for (entry, content) in self.outline.iter().enumerate() {
            self.places.push(ListEntry { entry, inside: None });
            if let (Entry::Fold(_, members), true) = (content, self.open.contains(&entry)) {
                self.places.extend(members.iter().map(|at| ListEntry { entry, inside: Some(*at) }));
            }
        }
    }

    /// The places that the cursor can be at.
    pub fn stops(&self) -> Vec<usize> {
        self.places
            .iter()
            .positions(|it| !matches!(self.outline[it.entry], Entry::Heading(_)))
            .collect()
    }

    pub fn is_open(&self, place: ListEntry) -> bool {
        self.open.contains(&place.entry)
    }

    /// The piece at this place, unless it has a heading or a fold.
    pub fn piece_at(&self, place: ListEntry) -> Option<usize> {
        match self.outline[place.entry] {
            Entry::Piece(at, _) => Some(at),
            _ => place.inside,
        }
    }

    /// The pieces that the box at this place stands for. That of a repository is for its sweep.
    pub fn boxed_at(&self, place: ListEntry) -> Vec<usize> {
        let mut boxed = match (&self.outline[place.entry], self.piece_at(place)) {
            (Entry::Fold(_, members), None) => members.clone(),
            (_, piece) => {
                return piece.into_iter().filter(|at| self.ticks.offers[*at].is_some()).collect();
            }
        };
        boxed.retain(|&at| match self.layout {
            Layout::ByRepository => self.pieces[at].is_swept || self.ticks.has(at),
            _ => self.ticks.offers[at].is_some(),
        });
        boxed
    }

    /// Opens or closes the fold that the cursor is on or in.
    pub fn set_open(&mut self, is_open: bool) {
        let Some(&ListEntry { entry, inside }) = self.places.get(self.cursor) else { return };
        if matches!(self.outline[entry], Entry::Fold(..)) && (inside.is_none() || !is_open) {
            _ = if is_open { self.open.insert(entry) } else { self.open.remove(&entry) };
            self.unfold();
            self.cursor = self.places.iter().position(|it| it.entry == entry).unwrap_or(0);
        }
    }

    pub fn toggle(&mut self) {
        let boxed = self.places.get(self.cursor).map_or(Vec::new(), |place| self.boxed_at(*place));
        let is_ticked = !boxed.iter().any(|at| self.ticks.has(*at));
        boxed.into_iter().for_each(|at| self.ticks.set(at, is_ticked));
    }

    /// Sets all that the filter lets through. Unlanded work is ticked only where it was asked for.
    pub fn set_all(&mut self, is_ticked: bool) {
        let takes_live_work = !is_ticked || self.filter.is_on() || self.layout == Layout::Review;
        for (at, (piece, row)) in self.pieces.iter().zip(&self.rows).enumerate() {
            let is_drop =
                self.ticks.offers[at].as_ref().is_some_and(|it| it.intent == Intent::Discard);
            if self.filter.lets_through(piece, row) && (takes_live_work || !is_drop) {
                self.ticks.set(at, is_ticked);
            }
        }
    }

    /// The first place that has something proposed for it, other than in live work.
    pub fn first_proposal(&self) -> Option<usize> {
        let is_finished =
            |piece: &Piece| piece.state() != State::InFlight && piece.proposed().next().is_some();
        self.places
            .iter()
            .position(|it| self.boxed_at(*it).iter().any(|at| is_finished(&self.pieces[*at])))
    }
}
