//! GitHub's answers, and the facts in them. A type has the fields of every query that it serves.

use coda::{Result, git::ObjectId};
use serde::{Deserialize, de::IgnoredAny};

use crate::forge::{
    address::Address,
    api::{
        interface::{Among, Fact, Question},
        reply::{
            CommitId, Connection, Number, PageInfo, Release, Time, {self},
        },
    },
    model::{Check, Guard, Key, Outcome, Place, Progress, Pull, Text, Ticket},
};

/// The answer to one question: a repository, the viewer or a search.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Root {
    pub id: Option<String>,
    pub label: Option<Post>,
    pub issues: Connection<Post>,
    pub issue_or_pull_request: Post,
    #[serde(flatten)]
    pub hits: Connection<Post>,
    default_branch_ref: Named,
    parent: Option<Named>,
    pull_requests: Connection<Post>,
    pull_request: MergeStatus,
    issue_comments: Connection<Post>,
    releases: Connection<Release>,
    refs: Connection<Ref>,
    r#ref: Ref,
    object: Object,
}

/// A user, a team, a repository, a label or a kind of rule.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Named {
    #[serde(alias = "login", alias = "slug", alias = "nameWithOwner", alias = "type")]
    pub name: String,
    viewer_permission: String,
}

/// An issue, a pull request or a comment.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Post {
    pub id: String,
    repository: Named,
    full_database_id: Number,
    number: Number,
    title: String,
    url: String,
    body: String,
    author: Named,
    viewer_did_author: bool,
    created_at: Time,
    closed_at: Time,
    state: String,
    state_reason: String,
    labels: Connection<Named>,
    pub comments: Connection<Post>,
    /// Only a pull request has it.
    pull_state: Option<String>,
    head_ref_oid: CommitId,
    head_ref_name: String,
    base_ref_name: String,
    merge_commit: Object,
    closing_issues_references: Connection<Post>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Ref {
    name: String,
    target: Object,
    ref_update_rule: Option<IgnoredAny>,
    rules: Connection<Named>,
}

/// A commit, or what leads to one: an annotated tag, or an entry in a pull request's commits.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Object {
    oid: CommitId,
    #[serde(alias = "target")]
    commit: Option<Box<Object>>,
    associated_pull_requests: Connection<Post>,
    status_check_rollup: Rollup,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Rollup {
    contexts: Connection<CheckRun>,
}

/// With the aliases, a commit's status too.
#[derive(Default, Deserialize)]
#[serde(default)]
struct CheckRun {
    #[serde(alias = "context")]
    name: String,
    #[serde(alias = "state")]
    conclusion: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct MergeStatus {
    head_ref_oid: CommitId,
    commits: Connection<Object>,
    is_draft: bool,
    mergeable: String,
    merge_state_status: String,
    review_decision: String,
    is_in_merge_queue: bool,
    auto_merge_request: Option<IgnoredAny>,
    repository: Named,
    review_requests: Connection<Review>,
    latest_opinionated_reviews: Connection<Review>,
}

/// A review, or a request for one.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Review {
    state: String,
    #[serde(alias = "requestedReviewer")]
    author: Named,
}

/// `here` is the repository's name: what GitHub finds in any other is left out.
pub fn facts(question: &Question, root: Root, here: &str) -> Result<Vec<Fact>> {
    let mut collector = Collector { facts: Vec::new(), here };
    collector.read(question.first(), root)?;
    Ok(collector.facts)
}

struct Collector<'a> {
    facts: Vec<Fact>,
    here: &'a str,
}

impl Collector<'_> {
    fn read(&mut self, question: &Question, root: Root) -> Result<()> {
        match question {
            Question::Repository => self.facts.push(Fact::Repository {
                default_branch: root.default_branch_ref.name,
                fork_of: root.parent.map(|parent| parent.name),
            }),
            Question::MyOpenPulls | Question::Search(..) => {
                self.posts(&root.hits.nodes.required()?)?;
                match (self.turn_page(question, &root.hits.page_info), question) {
                    (false, Question::Search(names, Among::Issues)) => {
                        self.facts.push(Fact::Ask(Question::Search(names.clone(), Among::Pulls)))
                    }
                    (false, Question::Search(names, _)) => {
                        self.facts.extend(names.iter().cloned().map(Fact::Searched))
                    }
                    _ => {}
                }
            }
            Question::MyLatestPulls | Question::PullsNamed(_) => {
                self.posts(&root.pull_requests.nodes.required()?)?
            }
            Question::MyLatestComments => {
                for comment in root.issue_comments.nodes.required()? {
                    let place = Address::parse(&comment.url).and_then(Address::place);
                    let place = place.filter(|_| self.is_here(&comment));
                    self.facts.extend(place.map(|place| Fact::Text(comment.text(place))));
                }
            }
            Question::Releases => {
                self.facts.extend(root.releases.nodes.required()?.into_iter().map(Fact::from));
                for tag in root.refs.nodes.present() {
                    self.facts
                        .push(Fact::Tag(tag.name.clone(), tag.target.commit().oid.required()?));
                }
            }
            Question::PullsWith(_) => {
                self.posts(root.object.associated_pull_requests.nodes.present())?
            }
            Question::CommitsOf(number) => {
                let Connection { nodes, page_info } = root.pull_request.commits;
                let ids = nodes.required()?.into_iter().map(|it| it.commit().oid.required());
                self.facts.push(Fact::Commits(*number, ids.collect::<Result<_>>()?));
                self.turn_page(question, &page_info);
            }
            Question::Progress(number) => {
                let pull = root.pull_request;
                let head = pull.commits.nodes.present().next().unwrap_or(&root.object);
                self.checks(pull.head_ref_oid.required()?, head.commit());
                self.facts.push(Fact::Progress(*number, pull.progress()));
            }
            Question::Checks(id) => self.checks(*id, &root.object),
            Question::About(_) | Question::Comments(_) => {
                self.posts([&root.issue_or_pull_request])?
            }
            Question::Guard(branch) => {
                let keeps =
                    |it: &Named| matches!(&*it.name, "DELETION" | "UPDATE" | "PULL_REQUEST");
                let Ref { ref_update_rule, rules, .. } = root.r#ref;
                let protected = ref_update_rule.is_some() || rules.nodes.present().any(keeps);
                let base_of = numbers(&root.pull_requests.nodes.required()?)?;
                self.facts.push(Fact::Guard(branch.clone(), Guard { protected, base_of }));
            }
            Question::LatestText => {
                self.posts(&root.issues.nodes.required()?)?;
                self.posts(&root.pull_requests.nodes.required()?)?;
            }
            Question::More(..) => unreachable!("a page is of a first question"),
        }
        Ok(())
    }

    fn is_here(&self, post: &Post) -> bool {
        !self.here.is_empty() && post.repository.name == self.here
    }

    /// Asks for the next page, and says whether there is one.
    fn turn_page(&mut self, question: &Question, page: &PageInfo) -> bool {
        let Some(cursor) = page.next() else { return false };
        self.facts.push(Fact::Ask(Question::More(Box::new(question.clone()), cursor)));
        true
    }

    /// Issues or pull requests, with whatever comments came with them.
    fn posts<'a>(&mut self, posts: impl IntoIterator<Item = &'a Post>) -> Result<()> {
        for post in posts {
            if !self.is_here(post) {
                continue;
            }
            let ticket = post.ticket()?;
            self.facts.extend(post.comments(&ticket.key)?.into_iter().map(Fact::Text));
            self.turn_page(&Question::Comments(ticket.key.clone()), &post.comments.page_info);
            self.facts.push(match ticket.key {
                Key::Pull(_) => Fact::Pull(self.pull(post, ticket)?),
                _ => Fact::Ticket(ticket),
            });
        }
        Ok(())
    }

    fn pull(&self, post: &Post, ticket: Ticket) -> Result<Pull> {
        let (head, commit) = (post.head_ref_oid.required()?, post.merge_commit.oid.required());
        let closes = post.closing_issues_references.nodes.present().filter(|it| self.is_here(it));
        Ok(Pull {
            author: post.author.name.clone(),
            branch: post.head_ref_name.clone(),
            base: post.base_ref_name.clone(),
            closes: numbers(closes)?,
            ..reply::pull(ticket, head, commit.ok(), post.pull_state.as_deref() == Some("MERGED"))
        })
    }

    fn checks(&mut self, id: ObjectId, commit: &Object) {
        let contexts = &commit.status_check_rollup.contexts;
        let check = |run: &CheckRun| Check {
            name: run.name.clone(),
            outcome: match &*run.conclusion {
                "SUCCESS" | "NEUTRAL" | "SKIPPED" | "STALE" => Outcome::Passed,
                "PENDING" | "EXPECTED" | "" => Outcome::Pending,
                _ => Outcome::Failed,
            },
        };
        self.facts.push(Fact::Checks(id, contexts.nodes.present().map(check).collect()));
        self.turn_page(&Question::Checks(id), &contexts.page_info);
    }
}

fn numbers<'a>(posts: impl IntoIterator<Item = &'a Post>) -> Result<Vec<u64>> {
    posts.into_iter().map(|post| post.number.required()).collect()
}

impl Object {
    fn commit(&self) -> &Self {
        self.commit.as_deref().unwrap_or(self)
    }
}

impl Post {
    /// An issue, or what a pull request has in common with one.
    pub fn ticket(&self) -> Result<Ticket> {
        let number = self.number.required()?;
        let key = if self.pull_state.is_some() { Key::Pull(number) } else { Key::Issue(number) };
        Ok(Ticket {
            title: self.title.clone(),
            url: self.url.clone(),
            open: self.pull_state.as_ref().unwrap_or(&self.state) == "OPEN",
            reopened: self.state_reason == "REOPENED",
            closed: self.closed_at.seconds(),
            labels: self.labels.nodes.present().map(|label| label.name.clone()).collect(),
            description: self.text(Place { on: key.clone(), comment: None }),
            key,
        })
    }

    pub fn comments(&self, on: &Key) -> Result<Vec<Text>> {
        let text = |comment: &Post| {
            let id = comment.full_database_id.required()?;
            Ok(comment.text(Place { on: on.clone(), comment: Some(id) }))
        };
        self.comments.nodes.present().map(text).collect()
    }

    fn text(&self, place: Place) -> Text {
        let (mine, written) =
            (self.viewer_did_author, self.created_at.seconds().unwrap_or_default());
        Text { place, body: self.body.clone(), mine, written, handle: self.id.clone() }
    }
}

impl MergeStatus {
    fn progress(&self) -> Progress {
        let reviewer = |request: &Review| match &*request.author.name {
            "" => "a team".to_owned(),
            name => name.to_owned(),
        };
        let reviews = self.latest_opinionated_reviews.nodes.present();
        let objections = reviews.filter(|review| review.state == "CHANGES_REQUESTED");
        Progress {
            draft: self.is_draft,
            conflict: self.mergeable == "CONFLICTING",
            unmergeable: false,
            behind: self.merge_state_status == "BEHIND",
            queued: self.is_in_merge_queue,
            automatic: self.auto_merge_request.is_some(),
            changes_requested_by: objections.map(|review| review.author.name.clone()).collect(),
            reviewers: self.review_requests.nodes.present().map(reviewer).collect(),
            needs_approval: self.review_decision == "REVIEW_REQUIRED",
            blocked: self.merge_state_status == "BLOCKED",
            needs_maintainer: matches!(&*self.repository.viewer_permission, "READ" | "TRIAGE"),
        }
    }
}
