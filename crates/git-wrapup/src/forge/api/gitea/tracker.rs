//! Gitea's issues.

use coda::Result;
use reqwest::Method;
use serde_json::{Value, json};

use super::Gitea;
use crate::forge::{
    api::{
        Change, Tracker,
        client::escaped,
        json::{Json, lacks},
        side_by_side,
    },
    model::{Key, Place, Text, Ticket},
};

impl Gitea {
    fn write(&self, method: Method, path: &str, body: Option<Value>) -> Result<()> {
        self.client.send(method, &format!("{}/issues{path}", self.root), body).map(drop)
    }
}

impl Tracker for Gitea {
    fn read(&self, key: &Key) -> Result<(Ticket, Vec<Text>)> {
        let ticket =
            self.ticket(&self.client.get(&format!("{}/issues/{}", self.root, key.number()))?)?;
        let comments = self.comments(&ticket.key)?;
        Ok((ticket, comments))
    }

    fn change(&self, ticket: &Ticket, change: Change<'_>) -> Result<()> {
        let issue = format!("/{}", ticket.key.number());
        let at =
            |text: &Text| text.place.comment.map_or(issue.clone(), |id| format!("/comments/{id}"));
        match change {
            Change::Open(open) => self.write(
                Method::PATCH,
                &issue,
                Some(json!({"state": if open { "open" } else { "closed" }})),
            ),
            Change::Label { name, present: true } => self.write(
                Method::POST,
                &format!("{issue}/labels"),
                Some(json!({"labels": [name]})),
            ),
            Change::Label { name, present: false } => {
                let labels = self.client.get(&format!("{}/issues{issue}/labels", self.root))?;
                let label = labels
                    .each()
                    .find(|label| label["name"] == name)
                    .ok_or_else(|| lacks("the label"))?;
                self.write(
                    Method::DELETE,
                    &format!("{issue}/labels/{}", label["id"].number()?),
                    None,
                )
            }
            Change::Comment(body) => {
                self.write(Method::POST, &format!("{issue}/comments"), Some(json!({"body": body})))
            }
            Change::Uncomment(Text { place: Place { comment, .. }, .. }) => {
                let id = comment.ok_or_else(|| lacks("the comment"))?;
                self.write(Method::DELETE, &format!("/comments/{id}"), None)
            }
            Change::Edit(text, body) => {
                self.write(Method::PATCH, &at(&text), Some(json!({"body": body})))
            }
        }
    }

    fn file(&self, title: &str, body: &str, label: Option<&str>) -> Result<()> {
        let mut ids = Vec::new();
        if let Some(name) = label {
            let (labels, _) = self.client.pages(&format!("{}/labels?limit=50", self.root), 10)?;
            ids.extend(
                labels
                    .iter()
                    .filter(|label| label["name"] == name)
                    .map(|label| label["id"].clone()),
            );
        }
        self.write(Method::POST, "", Some(json!({"title": title, "body": body, "labels": ids})))
    }

    fn filed(&self) -> Result<Vec<Ticket>> {
        self.issues(&format!("type=issues&created_by={}", self.me()?), 1, false)
    }

    fn search(&self, words: &[String]) -> Result<Vec<Ticket>> {
        let hits = side_by_side(words.to_vec(), |word| {
            self.issues(&format!("type=issues&q={}", escaped(&word)), 1, false)
        });
        Ok(hits.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }
}
