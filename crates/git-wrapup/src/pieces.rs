//! Groups a survey's items into pieces of work: a branch with its worktree, its stashes and its server.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap, HashSet},
    iter,
};

use crate::{
    model::{Id, Item, Kind, RepoTotals, Risk, State, Survey},
    resolve,
    sizes::Sizes,
};

/// What is shown in one row, and ticked as one.
pub struct Piece<'a> {
    /// The item that it is named for.
    pub lead: &'a Item,
    pub rest: Vec<&'a Item>,
    /// It has proposals, and `apply --debris` would take all of them.
    pub is_swept: bool,
}

/// What is at risk comes first, and then the newest.
pub fn of(survey: &Survey) -> Vec<Piece<'_>> {
    let by_id: HashMap<&Id, &Item> = survey.items.iter().map(|item| (&item.id, item)).collect();
    let swept: HashSet<&Id> = survey.swept.iter().collect();
    let host_of = |item: &Item| {
        let record = resolve::waiting_for_records(item).first().copied();
        let host =
            by_id.get(item.headline.goes_with.as_ref().filter(|_| record.is_none()).or(record)?)?;
        (record.is_some() || can_join(item, host, &swept)).then_some(*host)
    };
    let mut groups: Vec<Vec<&Item>> = Vec::new();
    let mut places = HashMap::new();
    for item in &survey.items {
        let top = iter::successors(Some(item), |it| host_of(it)).last().unwrap_or(item);
        let at = *places.entry(&top.id).or_insert(groups.len());
        groups.resize_with(groups.len().max(at + 1), Vec::new);
        groups[at].push(item);
    }
    let piece = |mut items: Vec<_>| {
        items.sort_by_key(|item: &&Item| {
            (item.kind != Kind::Branch, item.kind != Kind::Worktree, item.kind)
        });
        let mut proposed = items.iter().filter(|item| item.action.is_some()).peekable();
        let is_swept = proposed.peek().is_some() && proposed.all(|item| swept.contains(&item.id));
        Piece { lead: items.remove(0), rest: items, is_swept }
    };
    in_order(groups.into_iter().map(piece).collect())
}

/// Each item as a piece of its own, in the same order.
pub fn apart(survey: &Survey) -> Vec<Piece<'_>> {
    in_order(survey.items.iter().map(Piece::alone).collect())
}

fn in_order(mut pieces: Vec<Piece>) -> Vec<Piece> {
    pieces.sort_by_cached_key(|it| (it.risks().is_empty(), Reverse(it.touched())));
    pieces
}

/// One tick must not stand for both what is swept and what is not, nor for both debris and live work.
fn can_join(item: &Item, host: &Item, swept: &HashSet<&Id>) -> bool {
    let is_live = |item: &Item| item.landed_as.is_none() && item.state != State::Debris;
    let is_alike = swept.contains(&item.id) == swept.contains(&host.id);
    match item.kind {
        Kind::Worktree => is_alike || host.action.is_none(),
        Kind::Stash => is_live(item) == is_live(host) && is_alike,
        Kind::Process => is_alike && (host.kind == Kind::Worktree || is_live(host)),
        Kind::Pr => item.action.is_none() && (item.state == State::InFlight) == is_live(host),
        _ => is_alike,
    }
}

impl<'a> Piece<'a> {
    pub fn alone(lead: &'a Item) -> Self {
        Self { lead, rest: Vec::new(), is_swept: false }
    }

    pub fn items(&self) -> impl Iterator<Item = &'a Item> + Clone {
        iter::once(self.lead).chain(self.rest.iter().copied())
    }

    pub fn proposed(&self) -> impl Iterator<Item = &'a Item> + Clone {
        self.items().filter(|item| item.action.is_some())
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.items().any(|item| item.kind == kind)
    }

    pub fn risks(&self) -> BTreeSet<Risk> {
        self.items().filter_map(|item| item.headline.risk).collect()
    }

    /// When it was last worked on, or when it landed.
    pub fn touched(&self) -> Option<i64> {
        self.items().filter_map(|item| item.touched.max(item.headline.landed_at)).max()
    }

    /// The state of its work. A shell or a server in a worktree does not make merged work live.
    pub fn state(&self) -> State {
        let work = || self.rest.iter().filter(|it| !matches!(it.kind, Kind::Process | Kind::Pr));
        let state = |item: &Item| match item.state {
            _ if item.headline.risk == Some(Risk::Uncommitted) && item.state == State::Landed => {
                State::InFlight
            }
            State::InFlight if item.is_finished_worktree() => State::Landed,
            state => state,
        };
        let has = |wanted| work().chain([&self.lead]).any(|item| state(item) == wanted);
        let mut strongest_first = [State::Unverified, State::InFlight, State::Debris].into_iter();
        strongest_first.find(|state| has(*state)).unwrap_or(state(self.lead))
    }
}

/// The rows of `survey.repositories`, with each repository's pieces counted.
pub fn totals(survey: &Survey, pieces: &[Piece], sizes: &Sizes) -> Vec<RepoTotals> {
    let mut totals = survey.repositories.clone();
    let places: HashMap<&String, usize> =
        survey.repositories.iter().map(|it| &it.path).zip(0..).collect();
    for piece in pieces {
        let Some(&at) = piece.lead.repo.as_ref().and_then(|repo| places.get(repo)) else {
            continue;
        };
        let totals = &mut totals[at];
        totals.parked += piece.items().filter(|item| item.kind == Kind::Record).count();
        totals.only_here += usize::from(!piece.risks().is_empty());
        match piece.state() {
            _ if piece.lead.kind == Kind::Record => {}
            State::InFlight => totals.live += 1,
            State::Debris => {
                totals.debris += 1;
                totals.bytes += piece.proposed().filter_map(|item| sizes.of(item)).sum::<u64>();
            }
            _ => totals.other += 1,
        }
    }
    totals
}
