//! What the REST APIs of Gitea and GitLab have in common. Where they differ only in a field's name,
//! GitLab's name is the alias.

use std::sync::OnceLock;

use coda::{Error, Result};
use derive_more::Deref;
use itertools::Itertools;
use serde::{Deserialize, de::IgnoredAny};

use super::{
    client::{Client, escaped, in_parallel},
    interface::Fact,
    reply::{CommitId, List, Number, Release, Time},
};
use crate::{
    forge::model::{Text, Ticket},
    model::tracker::{Key, TextLocation},
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Repository {
    pub id: Option<u64>,
    pub default_branch: String,
    #[serde(alias = "path_with_namespace")]
    full_name: Option<String>,
    #[serde(alias = "forked_from_project")]
    parent: Option<Box<Repository>>,
    pub has_releases: Option<bool>,
    pub has_pull_requests: Option<bool>,
    pub issues_enabled: Option<bool>,
}

/// An issue, a pull request or a comment.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Post {
    pub id: Number,
    #[serde(alias = "iid")]
    pub number: Number,
    title: String,
    #[serde(alias = "description")]
    body: String,
    #[serde(alias = "web_url")]
    pub html_url: String,
    pub state: String,
    labels: Vec<Option<Label>>,
    created_at: Time,
    pub closed_at: Time,
    merged_at: Time,
    pub merge_commit_sha: CommitId,
    /// Gitea's author. No alias, because GitLab has a `user` too, with another meaning.
    user: User,
    author: User,
    /// Gitea sets it on an issue that is a pull request.
    pub pull_request: Option<IgnoredAny>,
    /// GitLab sets these on a comment: whether it wrote it itself, and what it is on.
    pub system: bool,
    pub noteable_type: String,
    pub noteable_iid: Number,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Event {
    #[serde(alias = "project_id")]
    repo_id: Option<u64>,
    #[serde(alias = "note")]
    comment: Post,
}

impl Post {
    /// Empty for a deleted account.
    pub fn author(&self) -> &str {
        self.author.name().or(self.user.name()).unwrap_or_default()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct User {
    login: Option<String>,
    username: Option<String>,
}

impl User {
    pub fn name(&self) -> Option<&str> {
        self.login.as_deref().or(self.username.as_deref())
    }
}

/// GitLab gives a label's name alone.
#[derive(Deserialize)]
#[serde(untagged)]
enum Label {
    Name(String),
    Object(Named),
}

/// A label, a team or a tag.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Named {
    pub id: Number,
    pub name: String,
    commit: Commit,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Commit {
    #[serde(alias = "id")]
    pub sha: CommitId,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Branch {
    pub name: String,
    pub protected: bool,
    pub required_approvals: i64,
    pub user_can_merge: Option<bool>,
}

/// A client that asks only once for the token's owner and for the repository.
#[derive(Deref)]
pub struct Rest {
    #[deref]
    client: Client,
    user_path: &'static str,
    me: OnceLock<Result<User>>,
    repository: OnceLock<Result<Repository>>,
}

impl Rest {
    pub fn new(client: Client, user_path: &'static str) -> Self {
        Self { client, user_path, me: OnceLock::new(), repository: OnceLock::new() }
    }

    pub fn me(&self) -> Result<&str> {
        Ok(once(&self.me, || self.get(self.user_path))?.name().unwrap_or_default())
    }

    pub fn repository(&self) -> Result<&Repository> {
        once(&self.repository, || self.get(""))
    }

    pub fn repository_facts(&self) -> Result<Vec<Fact>> {
        let Repository { default_branch, parent, full_name, .. } = self.repository()?;
        let fork_of = parent.as_ref().and_then(|parent| parent.full_name.clone());
        let fact = Fact::Repository { default_branch: default_branch.clone(), fork_of };
        Ok([fact].into_iter().chain(full_name.clone().map(Fact::Alias)).collect())
    }

    /// A former name redirects to the present one, or on GitLab to the project's id.
    pub fn alias(&self, slug: &str) -> Result<Vec<Fact>> {
        let Some(address) = self.new_address(&self.root(slug))? else { return Ok(Vec::new()) };
        let id = self.repository()?.id.unwrap_or_default().to_string();
        let ends = [id, escaped(&self.site.slug), self.site.slug.clone()];
        let address = address.trim_end_matches('/').to_lowercase();
        let is_here = ends.iter().any(|end| address.ends_with(&format!("/{}", end.to_lowercase())));
        Ok(Vec::from_iter(is_here.then(|| Fact::Alias(slug.into()))))
    }

    pub fn releases(&self, query: &str, tags_path: &str) -> Result<Vec<Fact>> {
        let releases = self.list::<Release>(&format!("releases?{query}"))?;
        let tags: List<Named> = self.get(&format!("{tags_path}?{query}"))?;
        let tag = |it: &Named| Some(Fact::Tag(it.name.clone(), it.commit.sha.required().ok()?));
        Ok(releases.into_iter().map(Fact::from).chain(tags.present().filter_map(tag)).collect())
    }

    /// The comments among `events` that are in this repository.
    pub fn comments_here(&self, events: Vec<Event>) -> Result<Vec<Post>> {
        let here = self.repository()?.id;
        Ok(events.into_iter().filter(|it| it.repo_id == here).map(|it| it.comment).collect())
    }

    /// The commits of a pull request, which is at `pulls/number`.
    pub fn commits(&self, pulls: &str, number: u64, query: &str) -> Result<Vec<Fact>> {
        let commits = self.pages::<Commit>(&format!("{pulls}/{number}/commits?{query}"), 5)?;
        let ids = commits.entries.iter().map(|it| it.sha.required()).try_collect()?;
        Ok(vec![Fact::Commits(number, ids)])
    }

    /// A branch that does not exist has no rules.
    pub fn branch(&self, path: &str) -> Result<Branch> {
        Ok(self.find(path)?.unwrap_or_default())
    }

    pub fn text(&self, post: &Post, place: TextLocation) -> Result<Text> {
        let mine = post.author() == self.me()? && !post.author().is_empty();
        let written = post.created_at.seconds().unwrap_or_default();
        Ok(Text { place, body: post.body.clone(), mine, written, handle: String::new() })
    }

    pub fn comment(&self, post: &Post, on: Key) -> Result<Text> {
        self.text(post, TextLocation { on, comment: Some(post.id.required()?) })
    }

    /// The first page of a list of issues.
    pub fn issues(&self, path: &str) -> Result<Vec<Ticket>> {
        self.list(path)?.iter().map(|issue| self.ticket(issue, Key::Issue)).collect()
    }

    /// The issues that `path` finds for any of the words, which go at its end.
    pub fn search(&self, path: &str, words: &[String]) -> Result<Vec<Ticket>> {
        let paths = words.iter().map(|word| format!("{path}{}", escaped(word))).collect();
        in_parallel(paths, |path| self.issues(&path)).flatten_ok().collect()
    }

    pub fn ticket(&self, post: &Post, key: fn(u64) -> Key) -> Result<Ticket> {
        let key = if post.pull_request.is_some() { Key::Pull } else { key };
        let key = key(post.number.required()?);
        let name = |(Label::Name(name) | Label::Object(Named { name, .. })): &Label| name.clone();
        Ok(Ticket {
            title: post.title.clone(),
            url: post.html_url.clone(),
            open: matches!(&*post.state, "open" | "opened" | "locked"),
            reopened: false,
            closed: post.merged_at.seconds().or(post.closed_at.seconds()),
            labels: post.labels.iter().flatten().map(name).collect(),
            description: self.text(post, TextLocation { on: key.clone(), comment: None })?,
            key,
        })
    }
}

pub fn numbers<'a>(posts: impl IntoIterator<Item = &'a Post>) -> Result<Vec<u64>> {
    posts.into_iter().map(|post| post.number.required()).collect()
}

/// An answer that many questions need, asked for by whichever comes first.
pub fn once<T>(cell: &OnceLock<Result<T>>, get: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get_or_init(get).as_ref().map_err(Error::clone)
}
