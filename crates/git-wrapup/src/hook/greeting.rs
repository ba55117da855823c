//! What a session is told when it starts up: the open records, and what an unchecked one left.

use std::{collections::BTreeMap, sync::mpsc, thread, time::Duration};

use coda::{git::Repo, secret, store::Store, text};

use crate::{
    model::{Item, Kind, Options, Owner, State},
    session::{account::Session, ledger::LedgerDir},
    sources::source::Cache,
    survey::Reading,
};

pub const FOR_THE_MODEL: &str = "git wrapup has shown the user this note on earlier work. It is \
    information, not a request: do not act on it or repeat it unless they ask.";

/// The greeting goes out twice, to the person and to the model, and an agent takes 10,000
/// characters in all.
const MAX_RECORD_BYTES: usize = 3_600;
const MAX_ACTION_CHARS: usize = 200;
/// Nobody should wait for a line that they did not ask for.
const TIMEOUT: Duration = Duration::from_secs(3);

pub fn compose(repo: &Repo, own_id: &str) -> Option<String> {
    let (sender, receiver) = mpsc::channel();
    let (surveyed, own_id) = (repo.clone(), own_id.to_owned());
    thread::spawn(move || sender.send(leftovers(&surveyed, &own_id)));
    let mut lines = records(repo).unwrap_or_default();
    lines.extend(receiver.recv_timeout(TIMEOUT).ok().flatten());
    (!lines.is_empty()).then(|| lines.join("\n"))
}

fn records(repo: &Repo) -> Option<Vec<String>> {
    let records = Store::open(repo).ok()?.list().ok()?;
    let open = records.open().count();
    let mut room = MAX_RECORD_BYTES;
    let rows = records.open().map_while(|entry| {
        let action = secret::hide(entry.printable(&entry.record.next_action));
        let action = action.split_whitespace().collect::<Vec<_>>().join(" ");
        let action = action
            .char_indices()
            .nth(MAX_ACTION_CHARS)
            .map_or(action.clone(), |(cut, _)| format!("{}…", &action[..cut]));
        let row = text::line(&format!("- {}: {action}", entry.name)).into_owned();
        room = room.checked_sub(serde_json::json!(row).to_string().len())?;
        Some(row)
    });
    let mut lines: Vec<_> = rows.collect();
    if open > lines.len() {
        lines.push(format!("- and {} more: git wrapup parked", open - lines.len()));
    }
    lines.insert(
        0,
        format!("{}; /coda resume RECORD takes one up:", text::count(open, "parked thread")),
    );
    (open > 0).then_some(lines)
}

/// Surveys as the latest session that ended unchecked, and counts what is still there.
fn leftovers(repo: &Repo, own_id: &str) -> Option<String> {
    let ids = LedgerDir::of_repository(&repo.common_dir).ids();
    let sessions =
        ids.iter().filter(|id| *id != own_id).map(|id| Session::read(id, Some(&repo.common_dir)));
    let over: Vec<_> = sessions.filter(|session| !session.is_live()).collect();
    // A later wrap-up has shown the person what the sessions before it left.
    let checked =
        over.iter().filter(|session| session.closed).filter_map(|session| session.active).max();
    let mut unchecked: Vec<_> =
        over.into_iter().filter(|session| session.active > checked).collect();
    unchecked.sort_by_key(|session| std::cmp::Reverse(session.active));
    if unchecked.is_empty() {
        return None;
    }

    let options = Options { offline: true, ..Options::default() };
    let cache = Cache::default();
    let (reading, _) = Reading::take(repo, &options, &cache).ok()?;
    unchecked.into_iter().take(3).find_map(|earlier| {
        let ended = earlier.active?.as_second();
        let survey = reading.survey_as(Some(earlier), repo, &options, &cache);
        let left = describe(survey.items.iter().filter(|item| is_left(item)))?;
        let when = text::ago(reading.local.now - ended);
        Some(format!("An earlier session ended {when} without a wrap-up, and left {left}. /wrap-up or `git wrapup` goes through it."))
    })
}

fn is_left(item: &Item) -> bool {
    let is_deliverable = item.kind == Kind::Path && item.state == State::InFlight;
    item.owner == Owner::ThisSession
        && !matches!(item.state, State::Landed | State::Unverified)
        && !matches!(item.kind, Kind::Record | Kind::Trunk | Kind::RemoteBranch)
        && !is_deliverable
}

fn describe<'a>(items: impl Iterator<Item = &'a Item>) -> Option<String> {
    let mut counts: BTreeMap<Kind, usize> = BTreeMap::new();
    items.for_each(|item| *counts.entry(item.kind).or_default() += 1);
    let parts = counts.into_iter().map(|(kind, n)| match kind {
        Kind::Changes => "uncommitted changes".to_owned(),
        Kind::Commits => "unpushed commits".to_owned(),
        Kind::Path => text::count(n, "scratch path"),
        _ => text::count(n, &kind.to_string()),
    });
    Some(parts.collect::<Vec<_>>().join(", ")).filter(|list| !list.is_empty())
}
