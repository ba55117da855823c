//! Sorts pieces of work under headings, and folds what is old or plentiful into one row.

use std::collections::{HashMap, HashSet};

use anstyle::AnsiColor;
use coda::{text, time::DAY};
use git_wrapup::{
    model::{Evidence, Kind, RepoTotals, State, Survey},
    pieces::{self, Piece},
    sizes::Sizes,
};
use itertools::Itertools;

use super::words::{self, Row};
use crate::cli::output::{BOLD, DIM};

/// Git work that has been still for longer than this is folded.
const RECENT: i64 = 7 * DAY;
/// A heading lists this many pieces of one kind.
const MAX_LISTED: usize = 8;
/// Fewer than this are not worth a fold.
const SMALLEST_FOLD: usize = 3;

pub const HEADINGS: [(State, &str, AnsiColor); 6] = [
    (State::InFlight, "In flight", AnsiColor::Cyan),
    (State::Unverified, "Unverified", AnsiColor::Red),
    (State::Debris, "Debris", AnsiColor::Yellow),
    (State::Unrecorded, "Unrecorded", AnsiColor::Magenta),
    (State::OutOfScope, "Out of scope", AnsiColor::Blue),
    (State::Landed, "Landed", AnsiColor::Green),
];

/// Pieces are given by their places in the list that the outline was made from.
pub enum Entry {
    Heading(String),
    /// With `true`, its row has to say that it is inferred, since its heading does not.
    Piece(usize, bool),
    /// One row that stands for all these pieces.
    Fold(Row, Vec<usize>),
}

/// A heading for each state that has any of the `shown` pieces, and then those in the order given.
pub fn by_state(pieces: &[Piece], shown: &[usize], folds: bool) -> Vec<Entry> {
    let mut groups = shown.iter().copied().into_group_map_by(|at| pieces[*at].state());
    let mut entries = Vec::new();
    for (state, title, colour) in HEADINGS {
        let Some(group) = groups.remove(&state) else { continue };
        let style = colour.on_default().bold();
        let are_inferred = group.iter().all(|at| is_inferred(&pieces[*at]));
        let flag = if are_inferred { ", inferred" } else { "" };
        entries.push(Entry::Heading(format!(
            "{style}{title}{style:#} {DIM}({}{flag}){DIM:#}",
            group.len()
        )));
        let (listed, folds) = if folds { folded(pieces, group) } else { (group, Vec::new()) };
        let entry = |at| Entry::Piece(at, !are_inferred && is_inferred(&pieces[at]));
        entries.extend(listed.into_iter().map(entry).chain(folds));
    }
    entries
}

fn is_inferred(piece: &Piece) -> bool {
    piece.lead.evidence == Evidence::Inferred
}

/// The pieces that keep a row of their own, and the folds.
fn folded(pieces: &[Piece], mut group: Vec<usize>) -> (Vec<usize>, Vec<Entry>) {
    let recent = jiff::Timestamp::now().as_second() - RECENT;
    let mut listed: HashMap<_, usize> = HashMap::new();
    let fold_of = |at: &usize| {
        let piece = &pieces[*at];
        let (kind, is_swept) = (piece.lead.kind, piece.is_swept);
        let is_git =
            matches!(kind, Kind::Branch | Kind::RemoteBranch | Kind::Worktree | Kind::Stash);
        let is_old = is_git && piece.touched().is_some_and(|touched| touched < recent);
        let count = listed.entry((kind, is_swept)).or_default();
        *count += usize::from(!is_old);
        (is_old || *count > MAX_LISTED).then_some(((is_old, kind, !is_swept), *at))
    };
    let mut folds = group.iter().filter_map(fold_of).into_group_map();
    folds.retain(|_, members| members.len() >= SMALLEST_FOLD);
    let hidden: HashSet<usize> = folds.values().flatten().copied().collect();
    group.retain(|at| !hidden.contains(at));
    let folds =
        folds.into_iter().sorted().map(|((is_old, ..), members)| fold(pieces, members, is_old));
    (group, folds.collect())
}

fn fold(pieces: &[Piece], mut members: Vec<usize>, is_old: bool) -> Entry {
    let first = &pieces[members[0]];
    if is_old && first.state() == State::InFlight {
        members.sort_by_key(|at| pieces[*at].touched());
    }
    let all = || members.iter().map(|at| &pieces[*at]);
    let noun =
        format!("{} {}", if is_old { "older" } else { "more" }, words::noun(first.lead.kind));
    let risks = all().flat_map(Piece::risks).counts().into_iter().sorted();
    let names = all().take(3).map(|piece| words::short_name(&piece.lead.id)).join(", ");
    let for_good = all().flat_map(Piece::proposed).flat_map(|it| &it.action).any(|it| !it.undoable);
    let row = Row {
        name: text::count(members.len(), &noun),
        risk: risks.map(|(risk, count)| format!("{count} {risk}")).join(", "),
        about: if all().all(|it| it.lead.landed_as.is_some()) {
            "merged".into()
        } else {
            String::new()
        },
        subject: if members.len() > 3 { names + ", …" } else { names },
        action: if for_good { "(cannot be undone)".into() } else { String::new() },
        age: all().filter_map(Piece::touched).max().map(words::age).unwrap_or_default(),
        ..Row::default()
    };
    Entry::Fold(row, members)
}

/// A fold for each repository. Those that have anything come first.
pub fn by_repository(survey: &Survey, pieces: &[Piece], sizes: &Sizes) -> Vec<Entry> {
    let order = |at: &usize| HEADINGS.iter().position(|(state, ..)| *state == pieces[*at].state());
    let in_order = (0..pieces.len()).sorted_by_cached_key(order);
    let mut members =
        in_order.into_group_map_by(|at| pieces[*at].lead.repo.as_deref().unwrap_or_default());
    let totals = pieces::totals(survey, pieces, sizes);
    let column = |count: fn(&RepoTotals) -> usize, noun: &'static str| {
        let most = totals.iter().map(count).max().unwrap_or(0);
        let width = if most == 0 { 0 } else { format!("{most} {noun}").len() };
        move |repo: &RepoTotals| match count(repo) {
            0 => " ".repeat(width),
            count => format!("{:>width$}", format!("{count} {noun}")),
        }
    };
    let only_here = column(|it| it.only_here, "only here");
    let others = [
        column(|it| it.live, "live"),
        column(|it| it.debris, "debris"),
        column(|it| it.parked, "parked"),
        column(|it| it.other, "other"),
    ];
    let is_quiet = |it: &RepoTotals| it.debris + it.live + it.parked + it.other == 0;
    let fold = |repo: &RepoTotals| {
        let cells = others.iter().map(|cell| cell(repo)).filter(|it| !it.is_empty()).join("  ");
        let row = Row {
            name: words::printable(&repo.name),
            risk: only_here(repo),
            about: if is_quiet(repo) {
                "nothing is left over".into()
            } else {
                cells.trim_end().into()
            },
            ..Row::default()
        };
        Entry::Fold(row, members.remove(&*repo.path).unwrap_or_default())
    };
    let heading = format!("{BOLD}Repositories{BOLD:#} {DIM}({}){DIM:#}", totals.len());
    let folds = totals.iter().sorted_by_key(|repo| (is_quiet(repo), &repo.name)).map(fold);
    [Entry::Heading(heading)].into_iter().chain(folds).collect()
}
