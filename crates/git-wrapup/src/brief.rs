//! The part of a survey that an agent needs at the end of a session, cut to a size that it reads whole.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashSet},
};

use coda::time::DAY;
use itertools::Itertools;
use serde::Serialize;

use crate::model::{Holder, Id, Item, Kind, Next, Owner, State, Survey, Thread, Unchecked};

pub const MAX_BYTES: usize = 8_000;
/// Where not everything fits, no text is longer than this and no preview four times that.
const MAX_TEXT: usize = 400;
const MAX_FILES: usize = 8;
const MAX_UNCHECKED: usize = 5;

#[derive(Serialize)]
pub struct Brief {
    version: u32,
    pub items: Vec<Item>,
    swept: Vec<Id>,
    pub threads: Vec<Thread>,
    pub unchecked: Vec<Unchecked>,
    pub omitted: Omitted,
    pub next: Next,
}

#[derive(Serialize)]
pub struct Omitted {
    /// How many items, by state and kind.
    pub items: BTreeMap<State, BTreeMap<Kind, usize>>,
    /// Those of them that `apply --debris` takes.
    pub swept: usize,
    /// Those of them that are this session's or the last day's, and did not fit.
    pub recent: usize,
    pub threads: usize,
    pub unchecked: usize,
    /// The items that are listed without their preview, which `apply ID --dry-run` prints.
    pub previews: Vec<Id>,
}

/// Whether this session has left anything to ask about. Where nothing says when it began, the last day counts.
pub fn has_questions(survey: &Survey) -> bool {
    let since = survey.session_start.unwrap_or_else(a_day_ago);
    let is_ours = |item: &&Item| match item.owner {
        Owner::ThisSession => true,
        // A trunk that has fallen behind is what others did.
        Owner::Unknown if item.kind == Kind::Trunk && item.state != State::InFlight => false,
        Owner::Unknown => item.touched.is_none_or(|touched| touched >= since),
        Owner::Earlier | Owner::OtherSession => false,
    };
    let own_records =
        survey.items.iter().filter(|it| it.kind == Kind::Record && it.owner == Owner::ThisSession);
    let parked = own_records.filter_map(|it| it.touched).max();
    let in_threads: HashSet<&String> = survey.threads.iter().flat_map(|it| &it.items).collect();
    // Work that an earlier record covers is in no thread, and may have overtaken that record's next action.
    let is_unparked = |item: &Item| {
        let is_work =
            matches!(item.kind, Kind::Branch | Kind::Changes | Kind::Commits | Kind::Stash);
        is_work && item.state == State::InFlight && item.touched > parked
            || in_threads.contains(&item.id.to_string())
    };
    !survey.is_handed_over
        || survey
            .items
            .iter()
            .filter(is_ours)
            .any(|it| it.action.is_some() || it.kind == Kind::Event || is_unparked(it))
}

/// The open records that name the item.
pub fn records_of(item: &Item) -> impl Iterator<Item = &Id> {
    item.holds.iter().filter_map(|hold| match &hold.by {
        Holder::Item(id) if id.kind == Kind::Record => Some(id),
        _ => None,
    })
}

/// Renders only this session's own items, for when there is nothing to ask.
pub fn fit_own(survey: &Survey, room: usize, render: impl Fn(&Brief) -> String) -> String {
    let own = survey.items.iter().filter(|item| item.owner == Owner::ThisSession).collect_vec();
    fit_these(
        &Survey { threads: Vec::new(), swept: Vec::new(), ..survey.clone() },
        &own,
        room,
        render,
    )
}

fn a_day_ago() -> i64 {
    jiff::Timestamp::now().as_second() - DAY
}

/// Renders as much as fits in `room` bytes. What is most this session's, and most to be asked about, stays longest.
pub fn fit(survey: &Survey, room: usize, render: impl Fn(&Brief) -> String) -> String {
    let since = a_day_ago();
    let in_threads: HashSet<&String> = survey.threads.iter().flat_map(|it| &it.items).collect();
    let own = survey.items.iter().filter(|item| item.owner == Owner::ThisSession);
    let own_records: HashSet<&Id> = own.flat_map(records_of).collect();
    let is_recent = |item: &&Item| {
        item.owner == Owner::ThisSession
            || own_records.contains(&item.id)
            || matches!(item.state, State::Unrecorded | State::OutOfScope)
            || item.touched.map_or(item.state != State::Landed, |touched| touched >= since)
            || in_threads.contains(&item.id.to_string())
    };
    let rank = |item: &&Item| {
        let is_asked = item.action.is_some() || in_threads.contains(&item.id.to_string());
        (
            item.owner != Owner::ThisSession,
            !is_asked,
            item.state == State::Debris,
            Reverse(item.touched),
        )
    };
    let recent = survey.items.iter().filter(is_recent).sorted_by_cached_key(rank).collect_vec();
    fit_these(survey, &recent, room, render)
}

fn fit_these(
    survey: &Survey,
    recent: &[&Item],
    room: usize,
    render: impl Fn(&Brief) -> String,
) -> String {
    // No item takes fewer bytes than this, so more of them need not be tried.
    let most = recent.len().min(room / 20);
    let whole = render(&Brief::new(survey, recent, most, false));
    if whole.len() <= room {
        return whole;
    }
    let clipped = |shown: usize| render(&Brief::new(survey, recent, shown, true));
    let fitting = (1..=most).collect_vec().partition_point(|shown| clipped(*shown).len() <= room);
    clipped(fitting)
}

fn clip(text: &mut String) {
    if text.len() > MAX_TEXT {
        text.replace_range(text.floor_char_boundary(MAX_TEXT).., "…");
    }
}

impl Brief {
    fn new(survey: &Survey, recent: &[&Item], shown: usize, clips: bool) -> Self {
        let ids: HashSet<String> = recent[..shown].iter().map(|item| item.id.to_string()).collect();
        let kept: HashSet<&Id> = recent[..shown].iter().map(|item| &item.id).collect();
        let mut counts = BTreeMap::<State, BTreeMap<Kind, usize>>::new();
        for item in survey.items.iter().filter(|item| !kept.contains(&item.id)) {
            *counts.entry(item.state).or_default().entry(item.kind).or_default() += 1;
        }
        let threads = survey.threads.iter().filter(|it| it.items.iter().any(|id| ids.contains(id)));
        let (threads, swept) = (
            threads.cloned().collect_vec(),
            survey.swept.iter().filter(|id| kept.contains(id)).cloned().collect_vec(),
        );
        let unchecked = survey.unchecked.iter().sorted_by_key(|it| it.routine);
        let unchecked =
            unchecked.take(if clips { MAX_UNCHECKED } else { usize::MAX }).cloned().collect_vec();
        let omitted = Omitted {
            items: counts,
            swept: survey.swept.len() - swept.len(),
            recent: recent.len() - shown,
            threads: survey.threads.len() - threads.len(),
            unchecked: survey.unchecked.len() - unchecked.len(),
            previews: Vec::new(),
        };
        let items = recent[..shown].iter().copied().cloned().collect();
        let mut brief = Self {
            version: survey.version,
            items,
            swept,
            threads,
            unchecked,
            omitted,
            next: survey.next.clone(),
        };
        if clips {
            brief.clip();
        }
        brief
    }

    fn clip(&mut self) {
        for item in &mut self.items {
            clip(&mut item.reason);
            item.holds.truncate(2);
            // Half a text must not be taken for what would be written.
            if item
                .action
                .as_mut()
                .and_then(|it| it.preview.take_if(|it| it.len() > 4 * MAX_TEXT))
                .is_some()
            {
                self.omitted.previews.push(item.id.clone());
            }
        }
        self.threads.iter_mut().for_each(|thread| thread.files.truncate(MAX_FILES));
        self.unchecked.iter_mut().flat_map(|it| [&mut it.what, &mut it.why]).for_each(clip);
    }
}
