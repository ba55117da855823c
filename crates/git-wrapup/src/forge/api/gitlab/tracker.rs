//! GitLab's issues.

use coda::Result;
use reqwest::Method;
use serde_json::json;

use super::{GitLab, TERMS};
use crate::forge::{
    api::{
        Change, Tracker,
        client::escaped,
        json::{Json, lacks},
        side_by_side,
    },
    model::{Key, Text, Ticket},
};

impl GitLab {
    fn issues(&self, filter: &str) -> Result<Vec<Ticket>> {
        let issues = self.client.get(&format!("{}/issues?per_page=50&{filter}", self.root))?;
        issues.list()?.iter().map(|issue| self.ticket(issue, Key::Issue)).collect()
    }
}

impl Tracker for GitLab {
    fn read(&self, key: &Key) -> Result<(Ticket, Vec<Text>)> {
        let path = self.path(key);
        let kind = if matches!(key, Key::Pull(_)) { Key::Pull } else { Key::Issue };
        let notes = self.client.all(&format!("{path}/notes?sort=asc&per_page=100"), 50)?;
        let notes =
            notes.iter().filter_map(|note| self.note(note).transpose()).collect::<Result<_>>()?;
        Ok((self.ticket(&self.client.get(&path)?, kind)?, notes))
    }

    fn change(&self, ticket: &Ticket, change: Change<'_>) -> Result<()> {
        let path = self.path(&ticket.key);
        let put = |path: &str, body| self.client.send(Method::PUT, path, Some(body));
        let note = |text: &Text| text.place.comment.map(|id| format!("{path}/notes/{id}"));
        match change {
            Change::Open(open) => {
                put(&path, json!({"state_event": if open { "reopen" } else { "close" }}))
            }
            Change::Label { name, present: true } => put(&path, json!({"add_labels": name})),
            Change::Label { name, present: false } => put(&path, json!({"remove_labels": name})),
            Change::Comment(body) => self.client.send(
                Method::POST,
                &format!("{path}/notes"),
                Some(json!({"body": body})),
            ),
            Change::Uncomment(text) => self.client.send(
                Method::DELETE,
                &note(&text).ok_or_else(|| lacks("the note"))?,
                None,
            ),
            Change::Edit(text, body) => match note(&text) {
                Some(note) => put(&note, json!({"body": body})),
                None => put(&path, json!({"description": body})),
            },
        }
        .map(drop)
    }

    fn file(&self, title: &str, body: &str, label: Option<&str>) -> Result<()> {
        let issue =
            json!({"title": title, "description": body, "labels": label.unwrap_or_default()});
        self.client.send(Method::POST, &format!("{}/issues", self.root), Some(issue)).map(drop)
    }

    fn filed(&self) -> Result<Vec<Ticket>> {
        self.issues("scope=created_by_me")
    }

    fn search(&self, words: &[String]) -> Result<Vec<Ticket>> {
        let words = words.iter().take(TERMS).collect();
        let hits = side_by_side(words, |word: &String| {
            self.issues(&format!("in=title&search={}", escaped(word)))
        });
        Ok(hits.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }
}
