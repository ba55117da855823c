//! Gitea's issues.

use coda::Result;
use reqwest::Method;
use serde_json::json;

use super::{Gitea, ISSUES};
use crate::{
    forge::{
        api::{
            interface::{Change, Tracker},
            reply::{List, lacks},
            rest::{Named, Post},
        },
        model::{Text, Ticket},
    },
    model::tracker::Key,
};

impl Tracker for Gitea {
    fn read(&self, key: &Key) -> Result<(Ticket, Vec<Text>)> {
        let issue = self.rest.get(&format!("issues/{}", key.number()))?;
        let ticket = self.rest.ticket(&issue, Key::Issue)?;
        let comments = self.comments(&ticket.key)?;
        Ok((ticket, comments))
    }

    fn change(&self, ticket: &Ticket, change: Change<'_>) -> Result<()> {
        let (rest, issue) = (&self.rest, format!("issues/{}", ticket.key.number()));
        let (labels, comments) = (format!("{issue}/labels"), format!("{issue}/comments"));
        let comment = |text: &Text| text.place.comment.map(|id| format!("issues/comments/{id}"));
        let patch = |path: &str, body| rest.write(Method::PATCH, path, body);
        match change {
            Change::Reopen => patch(&issue, json!({"state": "open"})),
            Change::Close => patch(&issue, json!({"state": "closed"})),
            Change::Label(name) => rest.post(&labels, json!({"labels": [name]})),
            Change::Unlabel(name) => {
                let all: List<Named> = rest.get(&labels)?;
                let label = all.present().find(|label| label.name == name);
                let id = label.ok_or_else(|| lacks("the label"))?.id.required()?;
                rest.delete(&format!("{labels}/{id}"))
            }
            Change::Comment(body) => rest.post(&comments, json!({"body": body})),
            Change::Uncomment(it) => {
                rest.delete(&comment(&it).ok_or_else(|| lacks("the comment"))?)
            }
            Change::Edit(it, body) => patch(&comment(&it).unwrap_or(issue), json!({"body": body})),
        }
    }

    fn file(&self, title: &str, body: &str, label: Option<&str>) -> Result<()> {
        let issue: Post = self.rest.create("issues", json!({"title": title, "body": body}))?;
        // Only this request takes a label by name, and so finds an organisation's too.
        let path = format!("issues/{}/labels", issue.number.required()?);
        label.map_or(Ok(()), |name| self.rest.post(&path, json!({"labels": [name]})))
    }

    fn filed(&self) -> Result<Vec<Ticket>> {
        self.rest.issues(&format!("{ISSUES}&type=issues&created_by={}", self.rest.me()?))
    }

    fn search(&self, words: &[String]) -> Result<Vec<Ticket>> {
        self.rest.search(&format!("{ISSUES}&type=issues&q="), words)
    }
}
