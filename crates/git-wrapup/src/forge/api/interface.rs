//! The questions that a forge answers with facts, and the changes that a tracker makes.

use std::time::Duration;

use coda::{Error, ErrorKind, Result, git::ObjectId};

use crate::{
    forge::model::{Check, Guard, Hosted, Progress, Pull, Release, Text, Ticket},
    model::tracker::Key,
};

/// Each question costs the same however many issues a repository has.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Question {
    /// Its present name, its default branch, and what the repository is a fork of.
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
    Search(Search),
    /// Whether this slug leads to the repository, as a former name does.
    IsAlias(String),
    /// The text that was written last, which a search index may not have yet.
    LatestText,
    Comments(Key),
    /// The page of another question's answer that follows a cursor.
    More(Box<Question>, String),
}

/// A search for text that may link to some branches. Their links are known once all searches for
/// them have been answered, with the narrower ones that those raise.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Search {
    pub branches: Vec<Hosted>,
    /// A text is found if it has any of these.
    pub terms: Vec<String>,
    pub among: Among,
    pub width: Width,
}

/// Why a search was left for a later survey.
pub fn out_of_searches() -> Error {
    Error::new("a survey keeps within the forge's limit on searches")
        .of_kind(ErrorKind::RateLimited)
        .hint("run it again to check the other branches")
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Among {
    All,
    Issues,
    Pulls,
    Comments,
}

/// What a search's terms are. One with too many hits gives way to narrower ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Width {
    /// The repository's address.
    Repository,
    /// The address of a view of the repository, such as `blob`.
    View,
    /// The branches' names.
    Name,
    /// A branch's name in a view. Nothing is narrower.
    NameInView,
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
            Self::Search(_) | Self::IsAlias(_) | Self::LatestText | Self::Comments(_) => "links",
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
    /// A slug under which links reach the repository.
    Alias(String),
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
    /// A part of the answer that is missing, and why.
    Failed(Question, Error),
    /// A further question, which completes the answer.
    Ask(Question),
}

pub type Answer = (Question, Result<Vec<Fact>>);

pub trait Forge: Tracker + Send {
    /// Answers each question, or says why not, within `time`.
    fn ask(&self, questions: Vec<Question>, time: Duration) -> Vec<Answer>;

    /// The searches for links to these branches, from the first, as far as a survey's share of the
    /// rate limit goes.
    fn searches(&self, branches: &[Hosted]) -> Vec<Search>;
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
