//! The closure summary's facts, and the lines that open the next session.

use coda::{
    git::Repo,
    store::{Entry, Records, Reflection},
    text,
};

use super::Facts;
use crate::{
    item::{Item, Kind, Owner, State},
    survey::{self, Next, Survey},
};

const DAY: i64 = 24 * 60 * 60;

/// Names hold only the date, so within the last one the files' times decide.
pub(super) fn newest(records: &Records) -> Option<String> {
    let mut open = records.open().filter(|entry| !entry.record.next_action.is_empty()).peekable();
    let date = open.peek()?.name.get(..10);
    let written = |entry: &&Entry| entry.path.metadata().and_then(|file| file.modified()).ok();
    Some(open.take_while(|entry| entry.name.get(..10) == date).max_by_key(written)?.name.clone())
}

pub(super) fn next(facts: &Facts, items: &[Item]) -> Next {
    let records = facts.records.as_ref().ok();
    let live =
        || items.iter().filter(|item| item.kind == Kind::Record && item.state == State::InFlight);
    let newest =
        live().find(|item| Some(item.name()) == facts.newest.as_deref()).or_else(|| live().next());
    if let Some((records, entry)) =
        records.and_then(|records| Some((records, records.get(newest?.name())?)))
    {
        return resuming(records, entry);
    }
    // A branch's name is anybody's text, and must not read as more of the prompt.
    let waiting =
        items.iter().filter(|item| item.waiting_on.is_some() && item.state == State::InFlight);
    let waiting: Vec<String> = waiting.map(|item| quoted(&item.id)).collect();
    let prompt = match waiting.is_empty() {
        true => "/wrap-up".into(),
        false => format!("/wrap-up check on {}", text::some_of(&waiting, 3)),
    };
    let command =
        if items.iter().any(Item::is_swept) { "git wrapup apply --debris" } else { "git wrapup" };
    Next { command: command.into(), prompt }
}

/// The lines that pick `entry` up.
pub fn resuming(records: &Records, entry: &Entry) -> Next {
    Next {
        command: format!("git wrapup resume {}", quoted(records.short_name(entry))),
        prompt: format!("/coda resume {}", quoted(&entry.name)),
    }
}

fn quoted(name: &str) -> String {
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || "-_./:".contains(c));
    if is_plain { name.to_owned() } else { text::shell_word(name) }
}

/// What landed and what was parked in this session, or else in the last day.
pub fn summary(repo: &Repo, facts: &survey::Facts, survey: &Survey) -> Reflection {
    let session = super::session_id(repo);
    let today = jiff::ZonedDateTime::now().date().to_string();
    let is_ours = |entry: &&Entry| match (&session, entry.record.session.as_deref()) {
        (Some(ours), Some(theirs)) if theirs != "unknown" => ours == theirs,
        _ => entry.record.created.as_ref() == Some(&today),
    };
    let open = facts.records.records.iter().flat_map(Records::open);
    let parked =
        open.filter(|entry| entry.committed).filter(is_ours).map(|entry| entry.name.clone());
    let is_recent = |item: &&Item| {
        item.owner == Owner::ThisSession
            || item.touched.is_some_and(|touched| facts.local.now - touched < DAY)
    };
    let landed = survey.items.iter().filter(is_recent).filter_map(landed_name);
    Reflection { landed: landed.collect(), parked: parked.collect(), ..Reflection::default() }
}

/// As the summary names work that has landed. A worktree's work is named by its branch.
pub fn landed_name(item: &Item) -> Option<String> {
    let commit = item.landed_as.as_ref()?;
    let name = match item.kind {
        Kind::Branch => item.name(),
        Kind::Pr => &item.id,
        _ => return None,
    };
    Some(format!("{name} ({})", commit.get(..7).unwrap_or(commit)))
}
