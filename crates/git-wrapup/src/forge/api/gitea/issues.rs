//! Finds Gitea's issues and comments.

use coda::Result;
use serde_json::Value;

use super::Gitea;
use crate::forge::{
    api::{Fact, Question, client::escaped, json::Json, search_terms},
    model::{Key, Place, Text, Ticket},
};

impl Gitea {
    pub(super) fn about(&self, number: u64) -> Result<Option<Fact>> {
        let fact = |issue: Value| match issue["pull_request"].is_null() {
            true => self.ticket(&issue).map(Fact::Ticket),
            false => self.settled(&self.client.get(&format!("{}/pulls/{number}", self.root))?),
        };
        self.client.find(&format!("{}/issues/{number}", self.root))?.map(fact).transpose()
    }

    pub(super) fn my_comments(&self) -> Result<Vec<Fact>> {
        let feed =
            format!("/v1/users/{}/activities/feeds?only-performed-by=true&limit=50", self.me()?);
        let mut facts = Vec::new();
        for activity in self.client.pages(&feed, 2)?.0 {
            if activity["repo_id"] == self.repository()?["id"] {
                // The feed leaves out a comment's author.
                let comment = self.comment(&activity["comment"])?;
                facts.extend(comment.map(|comment| Fact::Text(Text { mine: true, ..comment })));
            }
        }
        Ok(facts)
    }

    pub(super) fn links(&self, names: &[String]) -> Result<Vec<Fact>> {
        let mut facts: Vec<_> = names.iter().cloned().map(Fact::Searched).collect();
        for term in names.iter().flat_map(|name| search_terms(name, &["branch"])) {
            for hit in self.client.all(&self.issues_with(&format!("q={}", escaped(&term))), 4)? {
                let hit = self.ticket(&hit)?;
                facts.extend([Fact::Ask(Question::Comments(hit.key)), Fact::Text(hit.description)]);
            }
        }
        Ok(facts)
    }

    pub(super) fn latest_text(&self) -> Result<Vec<Fact>> {
        let since = jiff::Timestamp::now() - jiff::SignedDuration::from_mins(15);
        let since = format!("since={}", since.strftime("%FT%TZ"));
        let mut texts: Vec<_> = self.issues(&since)?.into_iter().map(|it| it.description).collect();
        let path = format!("{}/issues/comments?limit=50&{since}", self.root);
        for comment in self.client.pages(&path, 2)?.0 {
            texts.extend(self.comment(&comment)?);
        }
        Ok(texts.into_iter().map(Fact::Text).collect())
    }

    fn issues_with(&self, filter: &str) -> String {
        format!("{}/issues?state=all&limit=50&{filter}", self.root)
    }

    /// The first page of them.
    pub(super) fn issues(&self, filter: &str) -> Result<Vec<Ticket>> {
        self.client
            .get(&self.issues_with(filter))?
            .list()?
            .iter()
            .map(|it| self.ticket(it))
            .collect()
    }

    /// This list has no pages.
    pub(super) fn comments(&self, key: &Key) -> Result<Vec<Text>> {
        let comments =
            self.client.get(&format!("{}/issues/{}/comments", self.root, key.number()))?;
        let place =
            |comment: &Value| Ok(Place { on: key.clone(), comment: Some(comment["id"].number()?) });
        comments.list()?.iter().map(|comment| self.text(comment, place(comment)?)).collect()
    }
}
