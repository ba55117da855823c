//! What the replies of all forges are made of.
//!
//! A null field is read as a missing one, and a missing one takes its default. Lists, numbers and
//! commit ids have accessors that fail instead, so that a broken reply never passes for an empty
//! one. States stay strings, because forges add new ones.

use coda::{Error, Result, git::ObjectId};
use serde::Deserialize;
use serde_json::Value;

use super::interface::Fact;
use crate::forge::model::{self, Pull, Stage, Ticket};

/// A list that may be missing, and whose entries may be null.
#[derive(Default, Deserialize)]
pub struct List<T>(Option<Vec<Option<T>>>);

impl<T: Default> List<T> {
    /// The entries that are there.
    pub fn present(&self) -> impl Iterator<Item = &T> {
        self.0.iter().flatten().flatten()
    }

    /// Fails if the list is missing. A null entry becomes one that lacks every field.
    pub fn required(self) -> Result<Vec<T>> {
        let entries = self.0.ok_or_else(|| lacks("a list"))?;
        Ok(entries.into_iter().map(Option::unwrap_or_default).collect())
    }
}

/// One page of a list in GraphQL.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Connection<T: Default> {
    pub nodes: List<T>,
    page_info: PageInfo,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PageInfo {
    has_next_page: bool,
    end_cursor: String,
}

impl<T: Default> Connection<T> {
    /// The cursor of the next page, if there is one.
    pub fn next_page(&self) -> Option<String> {
        self.page_info.has_next_page.then(|| self.page_info.end_cursor.clone())
    }
}

/// GraphQL gives large numbers as strings.
#[derive(Default, Deserialize)]
pub struct Number(Value);

impl Number {
    pub fn required(&self) -> Result<u64> {
        let number = self.0.as_u64().or_else(|| self.0.as_str()?.parse().ok());
        number.ok_or_else(|| lacks("a number"))
    }
}

/// It is missing, or empty, where a forge has no such commit.
#[derive(Default, Deserialize)]
pub struct CommitId(pub String);

impl CommitId {
    pub fn required(&self) -> Result<ObjectId> {
        self.0.parse().map_err(|_| lacks("a commit id"))
    }
}

#[derive(Default, Deserialize)]
pub struct Time(String);

impl Time {
    pub fn seconds(&self) -> Option<i64> {
        Some(self.0.parse::<jiff::Timestamp>().ok()?.as_second())
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Release {
    #[serde(alias = "tagName")]
    tag_name: String,
    /// GitLab has no drafts; a release dated in the future comes nearest.
    #[serde(alias = "isDraft", alias = "upcoming_release")]
    draft: bool,
}

impl From<Release> for Fact {
    fn from(Release { tag_name, draft }: Release) -> Self {
        Self::Release(model::Release { tag: tag_name, draft })
    }
}

/// A pull request with the fields that it shares with an issue. The caller adds the others.
pub fn pull(ticket: Ticket, head: ObjectId, merged_as: Option<ObjectId>, merged: bool) -> Pull {
    let ended_as = if merged { Stage::Merged } else { Stage::Closed };
    Pull {
        number: ticket.key.number(),
        title: ticket.title,
        url: ticket.url,
        stage: if ticket.open { Stage::Open } else { ended_as },
        ended: ticket.closed,
        description: ticket.description,
        head,
        merged_as: merged_as.filter(|_| merged),
        author: String::new(),
        branch: String::new(),
        base: String::new(),
        closes: Vec::new(),
    }
}

pub fn lacks(what: &str) -> Error {
    Error::new(format!("the forge's reply lacks {what}"))
        .hint("check that wrapup.forge names the right kind of forge")
}

/// Serde applies a field's default only where the field is missing.
pub fn remove_null_fields(json: &mut Value) {
    match json {
        Value::Array(entries) => entries.iter_mut().for_each(remove_null_fields),
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(remove_null_fields);
        }
        _ => {}
    }
}
