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
    model::{Key, Text, Ticket},
};

impl Gitea {
    fn write(&self, method: Method, path: &str, body: Value) -> Result<()> {
        let body = Some(body).filter(|body| !body.is_null());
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
        let at = |text: &Text| text.place.comment.map(|id| format!("/comments/{id}"));
        let (method, path, body) = match change {
            Change::Open(open) => {
                (Method::PATCH, issue, json!({"state": if open { "open" } else { "closed" }}))
            }
            Change::Label { name, present: true } => {
                (Method::POST, issue + "/labels", json!({"labels": [name]}))
            }
            Change::Label { name, present: false } => {
                let labels = self.client.get(&format!("{}/issues{issue}/labels", self.root))?;
                let label = labels.each().find(|label| label["name"] == name);
                let id = label.ok_or_else(|| lacks("the label"))?["id"].number()?;
                (Method::DELETE, format!("{issue}/labels/{id}"), Value::Null)
            }
            Change::Comment(body) => (Method::POST, issue + "/comments", json!({"body": body})),
            Change::Uncomment(text) => {
                (Method::DELETE, at(&text).ok_or_else(|| lacks("the comment"))?, Value::Null)
            }
            Change::Edit(text, body) => {
                (Method::PATCH, at(&text).unwrap_or(issue), json!({"body": body}))
            }
        };
        self.write(method, &path, body)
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
        self.write(Method::POST, "", json!({"title": title, "body": body, "labels": ids}))
    }

    fn filed(&self) -> Result<Vec<Ticket>> {
        self.issues(&format!("type=issues&created_by={}", self.me()?))
    }

    fn search(&self, words: &[String]) -> Result<Vec<Ticket>> {
        let hits = side_by_side(words.to_vec(), |word| {
            self.issues(&format!("type=issues&q={}", escaped(&word)))
        });
        Ok(hits.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }
}
