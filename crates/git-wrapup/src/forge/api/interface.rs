//! The questions that a forge answers with facts, and the changes that a tracker makes.

use std::time::Duration;

use coda::{Result, git::ObjectId};

use crate::{
    forge::model::{Check, Guard, Hosted, Progress, Pull, Release, Text, Ticket},
    model::tracker::Key,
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

/// Where a search looks. A search of issues is followed by one of pull requests.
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
    /// The search for these branch names came to its end.
    Searched(Vec<String>),
    /// A further question, which completes the answer.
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
    Close,
    Reopen,
    Label(&'a str),
    Unlabel(&'a str),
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
