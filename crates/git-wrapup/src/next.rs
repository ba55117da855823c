//! The lines that open the next session.

use std::{cell::LazyCell, collections::HashSet};

use coda::{
    Result,
    git::{Refs, Repo},
    store::{Entry, Records, Store},
    text,
};

use crate::{
    agents,
    model::{Item, Kind, Next, State, Suggestion, Survey},
};

/// Of the last day's open records, the one about the branch that is checked out, or else the one
/// written last. Names hold only the date, so the files' times say which that is.
fn foremost<'a>(records: &'a Records, refs: &Refs) -> Option<&'a Entry> {
    let mut open = records.open().filter(|entry| !entry.record.next_action.is_empty()).peekable();
    let date = open.peek()?.name.get(..10);
    let rank = |entry: &&Entry| {
        let is_here = refs.head.iter().any(|head| entry.record.about.branches.contains(head));
        (is_here, entry.path.metadata().and_then(|file| file.modified()).ok())
    };
    open.take_while(|entry| entry.name.get(..10) == date).max_by_key(rank)
}

/// Once a session has been wrapped up, given what has been parked or closed since `items` were surveyed.
/// They suggest no sweep: the debris that is left was never shown, or the person chose to leave it.
pub fn after_closing(repo: &Repo, items: &[Item]) -> Result<Next> {
    let refs = repo.refs()?;
    let records = Store::open(repo).and_then(|store| store.list_at(&refs)).unwrap_or_default();
    let fresh = || Next { prompt: prompt(repo, items, None), ..Next::default() };
    Ok(resuming(&records, &refs, items).unwrap_or_else(fresh))
}

/// `sweep` is the command to suggest if no record is open.
pub(crate) fn after_survey(
    repo: &Repo,
    records: &Records,
    refs: &Refs,
    survey: &Survey,
    sweep: Option<Suggestion>,
) -> Next {
    let has_actions = survey.items.iter().any(|item| item.action.is_some());
    let pending = (has_actions || !survey.threads.is_empty()).then_some("/wrap-up");
    resuming(records, refs, &survey.items).unwrap_or_else(|| Next {
        sweeps: sweep.is_some(),
        command: sweep.unwrap_or_default(),
        prompt: prompt(repo, &survey.items, pending),
        resumes: false,
    })
}

fn resuming(all: &Records, refs: &Refs, items: &[Item]) -> Option<Next> {
    let landed = items.iter().filter(|it| it.kind == Kind::Record && it.state == State::Landed);
    let landed: HashSet<&str> = landed.map(|item| &*item.id.name).collect();
    let is_live = |it: &&Entry| !landed.contains(&*it.name) && !it.record.next_action.is_empty();
    let entry = foremost(all, refs).into_iter().chain(all.open()).find(is_live)?;
    Some(Next {
        command: Suggestion::new(format!("resume {}", quoted(all.short_name(entry)))),
        resumes: true,
        sweeps: false,
        prompt: format!("/coda resume {}", quoted(&entry.name)),
    })
}

/// The skill that fits what is left, where no record is open. Another's skill is named only if it is installed.
fn prompt(repo: &Repo, items: &[Item], pending: Option<&str>) -> String {
    let in_flight = || items.iter().filter(|item| item.state == State::InFlight);
    let waiting = in_flight().filter(|item| item.waiting_on.is_some());
    let waiting: Vec<String> = waiting.map(|item| quoted(&item.id.to_string())).collect();
    if !waiting.is_empty() {
        return format!("/wrap-up check on {}", text::some_of(&waiting, 3));
    }
    let folders = LazyCell::new(|| agents::skills::folders(&agents::ALL, repo.root()));
    let has = |skill: &str| folders.iter().any(|it| it.join(skill).join("SKILL.md").exists());
    match in_flight().find(|item| item.kind == Kind::Issue) {
        _ if let Some(prompt) = pending => prompt.to_owned(),
        Some(ticket) if has("implement") => {
            format!("/implement {}", quoted(&ticket.id.to_string()))
        }
        _ if has("ask-matt") => "/ask-matt".into(),
        // No skill is needed: the next session starts afresh.
        _ => "/clear".into(),
    }
}

/// A name is anybody's text, and must not read as more of the command or the prompt.
fn quoted(name: &str) -> String {
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || "-_./:".contains(c));
    if is_plain { name.to_owned() } else { text::shell_word(name) }
}
