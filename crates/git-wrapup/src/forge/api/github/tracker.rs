//! GitHub's issues. What is written travels in variables, never in the document.

use coda::{Error, Result};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{
    GitHub,
    queries::{document, field, quoted, repository},
    replies::{Named, Post, Root},
};
use crate::{
    forge::{
        api::interface::{Change, Question, Tracker},
        model::{Text, Ticket},
    },
    model::tracker::Key,
};

impl GitHub {
    fn query<T: DeserializeOwned>(&self, field: &str) -> Result<T> {
        self.client.field("it", &document(&format!("it: {field}\n")), json!({}))
    }

    fn here(&self, fields: &str) -> Result<Root> {
        self.query(&format!("{} {{ {fields} }}", repository(&self.client.site.slug)))
    }

    fn mutate(&self, name: &str, input: Value) -> Result<()> {
        let kind = name[..1].to_uppercase() + &name[1..];
        let field = format!("{name}(input: $input) {{ clientMutationId }}");
        let mutation = format!("mutation($input: {kind}Input!) {{ {field} }}");
        self.client.field::<Value>(name, &mutation, json!({"input": input})).map(drop)
    }

    /// The ids of the repository and, if it has one of that name, of a label.
    fn ids(&self, label: &str) -> Result<(Option<String>, Vec<String>)> {
        let ids = self.here(&format!("id label(name: {}) {{ id }}", quoted(label)))?;
        Ok((ids.id, ids.label.into_iter().map(|label| label.id).collect()))
    }
}

impl Tracker for GitHub {
    fn read(&self, key: &Key) -> Result<(Ticket, Vec<Text>)> {
        const PAGES: usize = 50;
        let mut comments = Vec::new();
        let mut question = Question::Comments(key.clone());
        for _ in 0..PAGES {
            let root: Root = self.query(&field(&self.client.site.slug, &question, false))?;
            let post = root.issue_or_pull_request;
            let ticket = post.ticket()?;
            comments.extend(post.comments(&ticket.key)?);
            let Some(cursor) = post.comments.next_page() else {
                return Ok((ticket, comments));
            };
            question = Question::More(Box::new(Question::Comments(ticket.key)), cursor);
        }
        Err(Error::new(format!("{key} has more than {} comments", comments.len())))
    }

    fn change(&self, ticket: &Ticket, change: Change<'_>) -> Result<()> {
        let id = &ticket.description.handle;
        let labels = |name| self.ids(name).map(|ids| json!({"labelableId": id, "labelIds": ids.1}));
        let (name, input) = match change {
            Change::Reopen => ("reopenIssue", json!({"issueId": id})),
            Change::Close => ("closeIssue", json!({"issueId": id, "stateReason": "COMPLETED"})),
            Change::Label(name) => ("addLabelsToLabelable", labels(name)?),
            Change::Unlabel(name) => ("removeLabelsFromLabelable", labels(name)?),
            Change::Comment(body) => ("addComment", json!({"subjectId": id, "body": body})),
            Change::Uncomment(comment) => ("deleteIssueComment", json!({"id": comment.handle})),
            Change::Edit(text, body) => match (text.place.comment, &ticket.key) {
                (Some(_), _) => ("updateIssueComment", json!({"id": text.handle, "body": body})),
                (_, Key::Pull(_)) => {
                    ("updatePullRequest", json!({"pullRequestId": id, "body": body}))
                }
                _ => ("updateIssue", json!({"id": id, "body": body})),
            },
        };
        self.mutate(name, input)
    }

    fn file(&self, title: &str, body: &str, label: Option<&str>) -> Result<()> {
        let (id, labels) = self.ids(label.unwrap_or_default())?;
        let input = json!({"repositoryId": id, "title": title, "body": body, "labelIds": labels});
        self.mutate("createIssue", input)
    }

    fn filed(&self) -> Result<Vec<Ticket>> {
        let me = quoted(&self.query::<Named>("viewer { login }")?.name);
        let root = self.here(&format!(
            "issues(first: 50, filterBy: {{createdBy: {me}}}, orderBy: {{field: CREATED_AT, direction: DESC}}) \
             {{ nodes {{ ...Ticket }} }}"
        ))?;
        root.issues.nodes.required()?.iter().map(Post::ticket).collect()
    }

    fn search(&self, words: &[String]) -> Result<Vec<Ticket>> {
        let slug = self.here("nameWithOwner")?.name_with_owner;
        let query = format!("repo:{slug} is:issue {}", words.join(" OR "));
        let search = format!("search(type: ISSUE, query: {}, first: 50)", quoted(&query));
        let root: Root = self.query(&format!("{search} {{ nodes {{ ...Ticket }} }}"))?;
        root.hits.nodes.present().filter(|hit| hit.is_in(&slug)).map(Post::ticket).collect()
    }
}
