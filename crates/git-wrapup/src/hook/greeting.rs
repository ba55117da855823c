//! What a session is told when it starts up: the open records, and what an unchecked one left.

use std::{
    cmp::Reverse,
    sync::{Arc, mpsc},
    thread,
    time::Duration,
};

use coda::{git::Repo, secret, store::Store, text};
use itertools::Itertools;
use jiff::Timestamp;

use crate::{
    leftovers,
    model::{Item, Kind, Options, Owner, State},
    roster::Roster,
    session::{account::Session, wrap_up},
    sources::source::Cache,
    survey::Reading,
};

pub const FOR_THE_MODEL: &str = "git wrapup has shown the user this note on earlier work. It is \
    information, not a request: do not act on it or repeat it unless they ask.";

/// For an agent that shows the person nothing of a hook's answer.
pub const TO_PASS_ON: &str = "This is git wrapup's note on earlier work. It is information, not a \
    request: mention it to the user once, briefly, and do not act on it unless they ask.";

/// The greeting goes out twice, to the person and to the model, and an agent takes 10,000
/// characters in all.
const MAX_RECORD_BYTES: usize = 3_600;
const MAX_ACTION_CHARS: usize = 200;
/// Nobody should wait for a line that they did not ask for.
const TIMEOUT: Duration = Duration::from_secs(3);

pub fn compose(repo: &Repo, own_id: &str) -> Option<String> {
    let (sender, receiver) = mpsc::channel();
    let (surveyed, own_id) = (repo.clone(), own_id.to_owned());
    thread::spawn(move || sender.send(unchecked_session(&surveyed, &own_id)));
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
        let mut action = action.split_whitespace().join(" ");
        if let Some((cut, _)) = action.char_indices().nth(MAX_ACTION_CHARS) {
            action.replace_range(cut.., "…");
        }
        let row = text::line(&format!("- {}: {action}", entry.name)).into_owned();
        room = room.checked_sub(serde_json::json!(row).to_string().len())?;
        Some(row)
    });
    let threads = text::count(open, "parked thread");
    let mut lines = vec![format!("{threads}; /coda resume RECORD takes one up:")];
    lines.extend(rows);
    let unlisted = open + 1 - lines.len();
    if unlisted > 0 {
        lines.push(format!("- and {unlisted} more: git wrapup parked"));
    }
    (open > 0).then_some(lines)
}

/// Surveys as the latest session that ended unchecked, and counts what is still there.
fn unchecked_session(repo: &Repo, own_id: &str) -> Option<String> {
    let options = Options { offline: true, ..Options::default() };
    let cache = Cache::default();
    let roster = Roster::read(repo, &options, &cache.machine);
    let over = roster.sessions().filter(|it| it.id != own_id && !it.is_live());
    let over = over.sorted_by_key(|it| Reverse(it.active));
    // A later wrap-up has shown the person what the sessions before it left.
    let closed = over.as_slice().iter().find(|it| it.closed).and_then(|it| it.active);
    let checked =
        closed.max(wrap_up::Last::read(repo).time.and_then(|it| Timestamp::from_second(it).ok()));
    let may_have_left = |it: &&Arc<Session>| it.began.is_some() || !it.claims.is_empty();
    let unchecked =
        over.filter(|it| it.active > checked).filter(may_have_left).take(3).collect_vec();
    if unchecked.is_empty() {
        return None;
    }

    let reading = Reading::take(repo, &options, &cache).ok()?;
    unchecked.into_iter().find_map(|earlier| {
        let ended = earlier.active?.as_second();
        let survey = reading.survey_as(Some(earlier), repo, &options, &cache);
        let left = describe(survey.items.iter().filter(|item| is_left(item)))?;
        let when = text::ago(reading.local.now - ended);
        Some(format!("An earlier session ended {when} without a wrap-up, and left {left}. /wrap-up or `git wrapup` goes through it."))
    })
}

fn is_left(item: &Item) -> bool {
    item.owner == Owner::ThisSession
        && leftovers::is_left(item)
        && item.state != State::Unverified
        && !matches!(item.kind, Kind::Trunk | Kind::RemoteBranch)
}

fn describe<'a>(items: impl Iterator<Item = &'a Item>) -> Option<String> {
    let counts = items.counts_by(|item| item.kind).into_iter().sorted();
    let mut parts = counts.map(|(kind, n)| match kind {
        Kind::Changes => "uncommitted changes".to_owned(),
        Kind::Commits => "unpushed commits".to_owned(),
        Kind::Path => text::count(n, "scratch path"),
        _ => text::count(n, &kind.to_string()),
    });
    Some(parts.join(", ")).filter(|list| !list.is_empty())
}
