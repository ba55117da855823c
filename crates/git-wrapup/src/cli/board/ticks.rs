//! What a tick does to each piece of work, and which pieces are ticked.

use std::collections::{HashMap, HashSet};

use git_wrapup::{
    execute::{Chosen, Intent},
    model::{Id, Item, Kind, Proposal},
    pieces::Piece,
    resolve::waiting_for_records,
    stale,
};

/// The ticks that differ from how the list starts, by each piece's lead. They outlast a new survey.
pub type Changed = HashMap<Id, bool>;

/// What a tick does.
pub struct Offer<'a> {
    pub intent: Intent,
    pub items: Vec<&'a Item>,
}

impl<'a> Offer<'a> {
    /// The piece's proposals, or else to drop it, if it is unlanded work that nothing holds.
    pub fn of(piece: &Piece<'a>) -> Option<Self> {
        let items: Vec<_> = piece.proposed().collect();
        if items.is_empty() {
            Self::to_drop(piece)
        } else {
            Some(Self { intent: Intent::Apply, items })
        }
    }

    pub fn to_drop(piece: &Piece<'a>) -> Option<Self> {
        stale::droppable(piece).map(|items| Self { intent: Intent::Discard, items })
    }

    pub fn proposals(&self) -> impl Iterator<Item = &'a Proposal> {
        self.items.iter().filter_map(|item| self.intent.proposal(item))
    }
}

/// Pieces are given by their places in the list.
pub struct Ticks<'a> {
    pub offers: Vec<Option<Offer<'a>>>,
    ticked: Vec<bool>,
    /// For each piece, those that have to go first, and those that wait for it.
    needs: Vec<Vec<usize>>,
    needed_by: Vec<Vec<usize>>,
}

impl<'a> Ticks<'a> {
    /// Nothing is ticked yet.
    pub fn new(offers: Vec<Option<Offer<'a>>>) -> Self {
        let offered = || offers.iter().enumerate().filter_map(|(at, it)| Some((at, it.as_ref()?)));
        let places =
            offered().flat_map(|(at, offer)| offer.items.iter().map(move |it| (&it.id, at)));
        let places: HashMap<&Id, usize> = places.collect();
        let (mut needs, mut needed_by) =
            (vec![Vec::new(); offers.len()], vec![Vec::new(); offers.len()]);
        for (at, offer) in offered() {
            // A record is closed only by a tick of its own.
            let needed =
                offer.proposals().flat_map(|it| &it.needs).filter(|id| id.kind != Kind::Record);
            for &other in needed.filter_map(|id| places.get(id)).filter(|other| **other != at) {
                needs[at].push(other);
                needed_by[other].push(at);
            }
        }
        Self { ticked: vec![false; offers.len()], offers, needs, needed_by }
    }

    pub fn has(&self, at: usize) -> bool {
        self.ticked[at]
    }

    pub fn all(&self) -> impl Iterator<Item = &Offer<'a>> {
        self.offers.iter().zip(&self.ticked).filter(|(_, is)| **is).flat_map(|(offer, _)| offer)
    }

    /// Nothing is ticked without what has to go first.
    pub fn set(&mut self, at: usize, is_ticked: bool) {
        let mut waiting = vec![at];
        while let Some(at) = waiting.pop() {
            if self.offers[at].is_some() && self.ticked[at] != is_ticked {
                self.ticked[at] = is_ticked;
                waiting.extend(if is_ticked { &self.needs[at] } else { &self.needed_by[at] });
            }
        }
    }

    pub fn chosen(&self) -> Vec<Chosen> {
        let items =
            || self.all().flat_map(|offer| offer.items.iter().map(|it| (*it, offer.intent)));
        let ids: HashSet<&Id> = items().map(|(item, _)| &item.id).collect();
        let is_free = |item: &Item| waiting_for_records(item).iter().all(|id| ids.contains(id));
        items()
            .filter(|(item, _)| is_free(item))
            .filter_map(|(it, intent)| Chosen::of(it, intent))
            .collect()
    }
}
