//! GitLab's issues.

use coda::{Error, Result};
use reqwest::Method;
use serde_json::json;

use super::{GitLab, path};
use crate::{
    forge::{
        api::{
            interface::{Change, Tracker},
            reply::lacks,
        },
        model::{Text, Ticket},
        prose::quick_actions,
    },
    model::tracker::Key,
};

/// Each word is a search, of which a server may allow as few as 30 a minute.
const MAX_WORDS: usize = 4;

impl Tracker for GitLab {
    fn read(&self, key: &Key) -> Result<(Ticket, Vec<Text>)> {
        let path = path(key);
        let notes = self.rest.all(&format!("{path}/notes?sort=asc&per_page=100"), 50)?;
        let kind = if matches!(key, Key::Pull(_)) { Key::Pull } else { Key::Issue };
        Ok((self.rest.ticket(&self.rest.get(&path)?, kind)?, self.notes(notes)?))
    }

    fn change(&self, ticket: &Ticket, change: Change<'_>) -> Result<()> {
        let (rest, path) = (&self.rest, path(&ticket.key));
        let put = |path: &str, body| rest.write(Method::PUT, path, body);
        let note = |text: &Text| text.place.comment.map(|id| format!("{path}/notes/{id}"));
        match change {
            Change::Reopen => put(&path, json!({"state_event": "reopen"})),
            Change::Close => put(&path, json!({"state_event": "close"})),
            Change::Label(name) => put(&path, json!({"add_labels": name})),
            Change::Unlabel(name) => put(&path, json!({"remove_labels": name})),
            Change::Comment(body) => rest.post(&format!("{path}/notes"), json!({"body": body})),
            Change::Uncomment(text) => rest.delete(&note(&text).ok_or_else(|| lacks("the note"))?),
            Change::Edit(ref text, ref body)
                if let Some(&line) = quick_actions::find(body).first() =>
            {
                let error =
                    Error::new(format!("GitLab would run the line {line} in {}", text.place));
                Err(error.hint("make the change by hand"))
            }
            Change::Edit(text, body) => match note(&text) {
                Some(note) => put(&note, json!({"body": body})),
                None => put(&path, json!({"description": body})),
            },
        }
    }

    fn file(&self, title: &str, body: &str, label: Option<&str>) -> Result<()> {
        let labels = label.unwrap_or_default();
        self.rest.post("issues", json!({"title": title, "description": body, "labels": labels}))
    }

    fn filed(&self) -> Result<Vec<Ticket>> {
        self.rest.issues("issues?per_page=50&scope=created_by_me")
    }

    fn search(&self, words: &[String]) -> Result<Vec<Ticket>> {
        self.rest
            .search("issues?per_page=50&in=title&search=", &words[..words.len().min(MAX_WORDS)])
    }
}
