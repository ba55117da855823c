//! What the row of one piece of work says.

use std::path::Path;

use coda::{
    secret, text,
    time::{DAY, HOUR, MINUTE},
};
use git_wrapup::{
    agents,
    model::{
        Action, Hold, Holder, Id, Item, Kind, Owner, Proposal, Risk, State, action::SessionAction,
    },
    pieces::Piece,
};
use itertools::Itertools;

/// Each text is safe to print.
#[derive(Clone, Default)]
pub struct Row {
    pub name: String,
    pub risk: String,
    /// How it stands, and what belongs to it.
    pub about: String,
    pub subject: String,
    pub action: String,
    pub session: String,
    pub size: String,
    pub age: String,
}

/// Who the rows are for.
#[derive(Clone, Copy, PartialEq)]
pub enum Reader {
    /// Somebody who ticks them, and so needs no ids.
    List,
    /// Somebody who may copy an id from the terminal.
    Terminal,
    /// A pipe, which has room for every id and proposal.
    Pipe,
    /// `--full`, where each item has a row of its own and its whole reason.
    Full,
}

impl Row {
    /// With no size yet.
    pub fn of(piece: &Piece, reader: Reader) -> Self {
        let has_room = matches!(reader, Reader::Pipe | Reader::Full);
        let is_obvious = !has_room && piece.is_swept && piece.proposed().all(is_plain_removal);
        let proposals = piece.items().flat_map(|item| &item.action).filter(|_| !is_obvious);
        let maker = piece.items().find(|it| it.session.is_some() && it.owner != Owner::ThisSession);
        let session = match has_room {
            true => maker.and_then(made_by).map(|maker| format!("by {maker}")),
            false => maker.and_then(|it| it.session.as_ref()).map(|session| {
                session.title.clone().unwrap_or_else(|| agent_name(&session.agent).to_owned())
            }),
        };
        let (about, subject) =
            (printable(&about(piece, reader)), printable(&piece.lead.headline.subject));
        Self {
            name: if reader == Reader::List { name(piece.lead) } else { shown_id(&piece.lead.id) },
            risk: piece.risks().iter().join(", "),
            subject: if about.contains(&subject) && !has_status(piece, reader) {
                String::new()
            } else {
                subject
            },
            about,
            action: action(proposals),
            session: printable(&session.unwrap_or_default()),
            size: String::new(),
            age: piece.touched().map(age).unwrap_or_default(),
        }
    }

    pub fn description(&self) -> String {
        [&self.about, &self.subject].into_iter().filter(|it| !it.is_empty()).join(" · ")
    }

    pub fn flagged(self, is_inferred: bool) -> Self {
        let flag = if is_inferred { "(inferred) " } else { "" };
        Self { about: format!("{flag}{}", self.about).trim_end().to_owned(), ..self }
    }
}

pub fn printable(words: &str) -> String {
    secret::hide(text::line(words))
}

/// The heading "Debris" says as much.
fn is_plain_removal(item: &Item) -> bool {
    item.action.as_ref().is_some_and(|proposal| match &proposal.action {
        Action::DeleteBranch(_) | Action::DropStash(_) => true,
        Action::Session(SessionAction::PutAway { .. }) => true,
        Action::RemoveWorktree(worktree) => worktree.has_files,
        _ => false,
    })
}

/// The proposals in the order in which they run. The warning comes first, so that it is never cut.
pub fn action<'a>(proposals: impl Iterator<Item = &'a Proposal>) -> String {
    let proposals = proposals.sorted_by_key(|it| it.rank).collect_vec();
    let warning = if proposals.iter().all(|it| it.undoable) { "" } else { "(cannot be undone) " };
    printable(&format!("{warning}{}", proposals.iter().map(|it| &it.summary).unique().join(", ")))
}

/// Whether a few words stand for its whole reason.
fn has_status(piece: &Piece, reader: Reader) -> bool {
    piece.lead.headline.status.is_some()
        && reader != Reader::Full
        && piece.lead.state != State::Unverified
}

fn about(piece: &Piece, reader: Reader) -> String {
    let Item { headline, reason, .. } = piece.lead;
    let status = headline.status.as_ref().filter(|_| has_status(piece, reader));
    let mut parts = match status {
        Some(status) => {
            [status].into_iter().chain(&headline.news).chain(obstacles(piece)).cloned().collect()
        }
        None => vec![reason.clone()],
    };
    let stashes = piece.rest.iter().filter(|it| it.kind == Kind::Stash && reader != Reader::Pipe);
    parts.extend(piece.rest.iter().filter_map(|item| companion(item, piece.lead, reader)));
    parts.extend(Some(stashes.count()).filter(|n| *n > 0).map(|n| text::count(n, "stash")));
    parts.iter().filter(|part| !part.is_empty()).unique().join(" · ")
}

/// Why a piece stays, as far as its row does not show that already.
fn obstacles<'a>(piece: &'a Piece) -> impl Iterator<Item = &'a String> {
    let is_shown = |hold: &Hold| match &hold.by {
        Holder::Item(id) => piece.items().any(|item| item.id == *id),
        Holder::Work => piece.risks().contains(&Risk::Uncommitted),
        _ => false,
    };
    // Live work stays anyway.
    let matters = |item: &Item, hold: &Hold| {
        item.landed_as.is_some()
            || item.state != State::InFlight
            || matches!(hold.by, Holder::Operation | Holder::Lock | Holder::Session(_))
            || hold.by.is_item(Kind::Process)
    };
    let holds = piece.items().flat_map(|item| item.holds.iter().map(move |hold| (item, hold)));
    holds.filter(move |(item, hold)| matters(item, hold) && !is_shown(hold)).map(|(_, it)| &it.why)
}

/// The words for an item that shares the row of `lead`.
fn companion(item: &Item, lead: &Item, reader: Reader) -> Option<String> {
    let Item { headline, id, .. } = item;
    let with = |words: String, more: Option<&String>| match more.filter(|it| !it.is_empty()) {
        Some(more) => format!("{words} ({more})"),
        None => words,
    };
    let label = |short: String| if reader == Reader::Pipe { shown_id(id) } else { short };
    Some(match item.kind {
        Kind::Stash if reader != Reader::Pipe => return None,
        Kind::Stash => shown_id(id),
        Kind::Worktree => {
            let is_namesake = folder(id).ends_with(folder(&lead.id));
            with(
                label(if is_namesake { "worktree".into() } else { name(item) }),
                headline.news.as_ref(),
            )
        }
        Kind::Process | Kind::Changes if reader != Reader::Pipe => with(
            headline.subject.clone(),
            headline.status.as_ref().filter(|_| item.kind == Kind::Changes),
        ),
        Kind::Process | Kind::Changes => with(shown_id(id), Some(&headline.subject)),
        Kind::Record => label(format!("parked as {}", id.name)),
        _ => with(label(name(item)), headline.status.as_ref()),
    })
}

fn folder(id: &Id) -> &str {
    id.name.rsplit('/').next().unwrap_or_default()
}

/// What a person would call it.
pub fn name(item: &Item) -> String {
    match item.kind {
        Kind::Trunk | Kind::Branch | Kind::RemoteBranch => printable(&item.id.short()),
        Kind::Changes => printable(&format!("changes in {}", folder(&item.id))),
        Kind::Worktree => printable(&format!("worktree {}", folder(&item.id))),
        Kind::Path | Kind::Handoff => short_name(&item.id),
        kind => format!("{} {}", noun(kind), short_name(&item.id)),
    }
}

pub fn noun(kind: Kind) -> String {
    match kind {
        Kind::Pr => "pull request".into(),
        Kind::Undo => "clean-up".into(),
        kind => kind.to_string().replace('-', " "),
    }
}

/// An id without its kind, with `~` for the home folder.
pub fn short_name(id: &Id) -> String {
    let home = agents::home().ok().filter(|home| id.kind.is_path() && home.parent().is_some());
    match home.and_then(|home| Path::new(&id.name).strip_prefix(home).ok()) {
        Some(rest) => printable(&format!("~/{}", rest.display())),
        None => printable(&shortened(id).short()),
    }
}

/// A stash's id is shortened as git would. Commands accept it so.
pub fn shown_id(id: &Id) -> String {
    text::line(&shortened(id).to_string()).into_owned()
}

fn shortened(id: &Id) -> Id {
    let length = if id.kind == Kind::Stash { 7 } else { usize::MAX };
    Id { name: id.name.chars().take(length).collect(), ..id.clone() }
}

/// How long ago a time in seconds since 1970 was, in the form that `--older-than` takes.
pub fn age(time: i64) -> String {
    let seconds = jiff::Timestamp::now().as_second() - time;
    let units = [
        ("y", 365 * DAY, 2),
        ("mo", 30 * DAY, 2),
        ("d", DAY, 1),
        ("h", HOUR, 1),
        ("min", MINUTE, 1),
    ];
    let unit = units.into_iter().find(|(_, length, least)| seconds >= length * least);
    unit.map_or("now".into(), |(unit, length, _)| format!("{}{unit}", seconds / length))
}

/// The session that made it, by agent, date and title.
pub fn made_by(item: &Item) -> Option<String> {
    let session = item.session.as_ref()?;
    let title = session.title.iter().map(|title| format!("\"{title}\""));
    let agent = agent_name(&session.agent).to_owned();
    Some([agent].into_iter().chain(session.started.map(date)).chain(title).join(", "))
}

pub fn agent_name(program: &str) -> &str {
    agents::named(program).map_or(program, |agent| agent.name)
}

/// The local day of a time in seconds since 1970.
pub fn date(seconds: i64) -> String {
    let time = jiff::Timestamp::from_second(seconds).unwrap_or_default();
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).date().to_string()
}

pub fn summary_with_warning(proposal: &Proposal) -> String {
    format!("{}{}", proposal.summary, if proposal.undoable { "" } else { " (cannot be undone)" })
}
