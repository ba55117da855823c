//! GitHub's issues. What is written travels in variables, never in the document.

use coda::{Error, Result};
use serde_json::{Value, json};

use super::{
    GitHub,
    queries::{document, field, quoted, repository},
    replies::{facts, nodes, ticket},
};
use crate::forge::{
    api::{Change, Fact, Question, Tracker, json::Json},
    model::{Key, Text, Ticket},
};

impl GitHub {
    fn query(&self, field: &str) -> Result<Value> {
        Ok(self.client.data(&document(&format!("it: {field}\n")), json!({}))?["it"].take())
    }

    fn here(&self, fields: &str) -> Result<Value> {
        self.query(&format!("{} {{ {fields} }}", repository(&self.client.site.slug)))
    }

    fn mutate(&self, name: &str, input: Value) -> Result<()> {
        let kind = name[..1].to_uppercase() + &name[1..];
        let mutation = format!(
            "mutation($input: {kind}Input!) {{ {name}(input: $input) {{ clientMutationId }} }}"
        );
        self.client.data(&mutation, json!({"input": input})).map(drop)
    }

    /// The ids of the repository and, if it has one of that name, of a label.
    fn ids(&self, label: &str) -> Result<(Value, Vec<Value>)> {
        let ids = self.here(&format!("id label(name: {}) {{ id }}", quoted(label)))?;
        Ok((ids["id"].clone(), ids["label"].get("id").cloned().into_iter().collect()))
    }
}

impl Tracker for GitHub {
    fn read(&self, key: &Key) -> Result<(Ticket, Vec<Text>)> {
        const PAGES: usize = 50;
        let mut comments = Vec::new();
        let mut question = Question::Comments(key.clone());
        for _ in 0..PAGES {
            let data = self.query(&field(&self.client.site.slug, &question))?;
            let node = &data["issueOrPullRequest"];
            let mut next = None;
            for fact in facts(&question, &data, &node["repository"]["nameWithOwner"])? {
                match fact {
                    Fact::Text(comment) => comments.push(comment),
                    Fact::Ask(more) => next = Some(more),
                    _ => {}
                }
            }
            match next {
                Some(more) => question = more,
                None => return Ok((ticket(node)?, comments)),
            }
        }
        Err(Error::new(format!("{key} has more than {} comments", comments.len())))
    }

    fn change(&self, ticket: &Ticket, change: Change<'_>) -> Result<()> {
        let id = &ticket.description.handle;
        match change {
            Change::Open(true) => self.mutate("reopenIssue", json!({"issueId": id})),
            Change::Open(false) => {
                self.mutate("closeIssue", json!({"issueId": id, "stateReason": "COMPLETED"}))
            }
            Change::Label { name, present } => {
                let (_, labels) = self.ids(name)?;
                let verb =
                    if present { "addLabelsToLabelable" } else { "removeLabelsFromLabelable" };
                self.mutate(verb, json!({"labelableId": id, "labelIds": labels}))
            }
            Change::Comment(body) => {
                self.mutate("addComment", json!({"subjectId": id, "body": body}))
            }
            Change::Uncomment(comment) => {
                self.mutate("deleteIssueComment", json!({"id": comment.handle}))
            }
            Change::Edit(text, body) => match (text.place.comment, &ticket.key) {
                (Some(_), _) => {
                    self.mutate("updateIssueComment", json!({"id": text.handle, "body": body}))
                }
                (None, Key::Pull(_)) => {
                    self.mutate("updatePullRequest", json!({"pullRequestId": id, "body": body}))
                }
                (None, _) => self.mutate("updateIssue", json!({"id": id, "body": body})),
            },
        }
    }

    fn file(&self, title: &str, body: &str, label: Option<&str>) -> Result<()> {
        let (repository, labels) = self.ids(label.unwrap_or_default())?;
        self.mutate(
            "createIssue",
            json!({"repositoryId": repository, "title": title, "body": body, "labelIds": labels}),
        )
    }

    fn filed(&self) -> Result<Vec<Ticket>> {
        let me = quoted(&self.query("viewer { login }")?["login"].text());
        let issues = self.here(&format!(
            "issues(first: 50, filterBy: {{createdBy: {me}}}, orderBy: {{field: CREATED_AT, direction: DESC}}) \
             {{ nodes {{ ...Ticket }} }}"
        ))?;
        issues["issues"]["nodes"].list()?.iter().map(ticket).collect()
    }

    fn search(&self, words: &[String]) -> Result<Vec<Ticket>> {
        let query =
            quoted(&format!("repo:{} is:issue {}", self.client.site.slug, words.join(" OR ")));
        let hits = self.query(&format!(
            "search(type: ISSUE, query: {query}, first: 50) {{ nodes {{ ...Ticket }} }}"
        ))?;
        nodes(&hits).map(ticket).collect()
    }
}
