//! The interface to a forge and its tracker. An implementation translates, and decides nothing.

mod client;
mod gitea;
mod github;
mod gitlab;
mod json;
mod markdown;

use std::{sync::OnceLock, time::Duration};

use coda::{Error, Result, git::ObjectId};
use rayon::prelude::*;

pub use self::markdown::Folder;
use super::{
    model::{Check, Guard, Hosted, Key, Progress, Pull, Release, Text, Ticket},
    site::{Kind, Site, Token},
};

/// Each question costs the same however many issues a repository has.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Question {
    /// The default branch, and what the repository is a fork of.
    Repository,
    MyOpenPulls,
    MyLatestPulls,
    MyLatestComments,
    /// The latest releases and tags.
    Releases,
    /// Pull requests from a branch of this name, in any fork.
    PullsNamed(String),
    PullsWith(ObjectId),
    CommitsOf(u64),
    /// With the checks on its head.
    Progress(u64),
    Checks(ObjectId),
    /// A ticket or a pull request. Where they share their numbers, `Issue` finds either.
    About(Key),
    Guard(Hosted),
    /// Text that may link to branches of these names.
    Search(Vec<String>, Among),
    /// The text that was written last, which a search index may not have yet.
    LatestText,
    Comments(Key),
    /// The page of another question's answer that follows a cursor.
    More(Box<Question>, String),
}

/// Where a search looks. One among issues goes on among pull requests.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Among {
    All,
    Issues,
    Pulls,
}

impl Question {
    /// The question that this is, or is a further page of.
    pub fn first(&self) -> &Self {
        if let Self::More(first, _) = self { first } else { self }
    }

    /// What it is about, as the survey names it under "not checked".
    pub fn topic(&self) -> &'static str {
        match self {
            Self::Repository | Self::MyOpenPulls | Self::MyLatestPulls => "pull requests",
            Self::PullsNamed(_) | Self::PullsWith(_) | Self::CommitsOf(_) => "pull requests",
            Self::MyLatestComments => "comments",
            Self::Releases => "releases",
            Self::Progress(_) | Self::Checks(_) => "checks",
            Self::About(_) => "issues",
            Self::Guard(_) => "branch protection",
            Self::Search(..) | Self::LatestText | Self::Comments(_) => "links",
            Self::More(first, _) => first.topic(),
        }
    }
}

#[derive(Debug)]
pub enum Fact {
    Repository {
        default_branch: String,
        fork_of: Option<String>,
    },
    Pull(Pull),
    Commits(u64, Vec<ObjectId>),
    Progress(u64, Progress),
    Checks(ObjectId, Vec<Check>),
    Ticket(Ticket),
    Text(Text),
    Release(Release),
    /// A tag, and its commit.
    Tag(String, ObjectId),
    Guard(Hosted, Guard),
    /// The search for this branch name came to its end.
    Searched(String),
    /// The answer is whole only once this is answered too.
    Ask(Question),
}

pub type Answer = (Question, Result<Vec<Fact>>);

pub trait Forge: Tracker + Send {
    /// Answers each question, or says why not, within `time`.
    fn ask(&self, questions: Vec<Question>, time: Duration) -> Vec<Answer>;

    /// The searches for these branch names, from the first, as far as the rate limit allows.
    fn searches(&self, names: &[String]) -> Vec<Question>;

    /// Whether many questions share a request, so that it pays to ask early what may not be needed.
    fn batches(&self) -> bool {
        false
    }
}

/// One write to a ticket.
#[derive(Debug)]
pub enum Change<'a> {
    Open(bool),
    Label { name: &'a str, present: bool },
    Comment(&'a str),
    Uncomment(Text),
    Edit(Text, String),
}

pub trait Tracker {
    /// A ticket or pull request as it is now, with all its comments.
    fn read(&self, key: &Key) -> Result<(Ticket, Vec<Text>)>;

    fn change(&self, ticket: &Ticket, change: Change<'_>) -> Result<()>;

    fn file(&self, title: &str, body: &str, label: Option<&str>) -> Result<()>;

    /// The tickets that the token's owner filed last, read past any search index.
    fn filed(&self) -> Result<Vec<Ticket>>;

    /// Tickets that have any of these words. It may leave out those that [`Self::filed`] gives.
    fn search(&self, words: &[String]) -> Result<Vec<Ticket>>;
}

/// Nothing is sent yet. Outside [`Forge::ask`], each request may take `patience`.
pub fn connect(site: &Site, token: Token, patience: Duration) -> Result<Box<dyn Forge>> {
    let client = client::Client::new(site, token, patience)?;
    Ok(match site.kind {
        Kind::GitHub => Box::new(github::GitHub::new(client)),
        Kind::Gitea => Box::new(gitea::Gitea::new(client)),
        Kind::GitLab => Box::new(gitlab::GitLab::new(client)),
    })
}

/// What to search for to find links to a branch. A name that is one plain word would match too much
/// by itself, and is looked for after each of `views`.
fn search_terms(name: &str, views: &[&str]) -> Vec<String> {
    let in_url = client::escaped(name).replace("%2F", "/");
    if name.chars().all(|c| c.is_ascii_alphanumeric()) {
        views.iter().map(|view| format!("{view}/{name}")).collect()
    } else if in_url == name {
        vec![in_url]
    } else {
        vec![name.replace('"', " "), in_url]
    }
}

/// Does jobs that wait on the network side by side, on threads that the landing proof does not need.
fn side_by_side<T: Send, R: Send>(jobs: Vec<T>, job: impl Fn(T) -> R + Sync + Send) -> Vec<R> {
    const CONNECTIONS: usize = 8;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.len().clamp(1, CONNECTIONS));
    let pool = pool.build().expect("threads can be started");
    pool.install(|| jobs.into_par_iter().with_max_len(1).map(job).collect())
}

/// An answer that many questions need, asked for by whichever comes first.
fn once<T>(cell: &OnceLock<Result<T>>, get: impl FnOnce() -> Result<T>) -> Result<&T> {
    cell.get_or_init(get).as_ref().map_err(Error::clone)
}
