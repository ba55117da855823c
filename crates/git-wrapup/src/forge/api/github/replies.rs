//! GitHub's answers, and the facts in them. A type has the fields of every query that it serves.

use coda::{Result, git::ObjectId};
use serde::{Deserialize, de::IgnoredAny};

use crate::{
    forge::{
        address::Address,
        api::{
            interface::{Fact, Question},
            reply::{self, CommitId, Connection, Number, Release, Time},
        },
        model::{Check, CheckResult, Guard, Progress, Pull, Text, Ticket},
    },
    model::tracker::{Key, TextLocation},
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
    pub viewer_permission: String,
    pub name_with_owner: String,
    default_branch_ref: Named,
    parent: Option<Named>,
    pull_requests: Connection<Post>,
    /// A second list of pull requests.
    others: Connection<Post>,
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
    default_branch_ref: Option<Box<Named>>,
}

impl Named {
    pub fn default_branch(&self) -> String {
        self.default_branch_ref.as_ref().map(|branch| branch.name.clone()).unwrap_or_default()
    }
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
    /// A classic protection, as anyone but an admin is shown it.
    ref_update_rule: Option<IgnoredAny>,
    branch_protection_rule: Option<IgnoredAny>,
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
#[serde(default, rename_all = "camelCase")]
struct CheckRun {
    #[serde(alias = "context")]
    name: String,
    #[serde(alias = "state")]
    conclusion: String,
    #[serde(alias = "createdAt")]
    started_at: Time,
    check_suite: Option<CheckSuite>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct CheckSuite {
    workflow_run: WorkflowRun,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WorkflowRun {
    event: String,
    workflow: Named,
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
    let question = question.first();
    Ok(match question {
        Question::Repository => {
            let fork_of = root.parent.map(|parent| parent.name);
            let default_branch = root.default_branch_ref.name;
            vec![Fact::Repository { default_branch, fork_of }, Fact::Alias(here.into())]
        }
        Question::IsAlias(slug) if root.name_with_owner == here => vec![Fact::Alias(slug.clone())],
        Question::IsAlias(_) => Vec::new(),
        Question::MyOpenPulls | Question::Search(_) => {
            let more = next_page(question, &root.hits);
            posts(&root.hits.nodes.required()?, here)?.into_iter().chain(more).collect()
        }
        Question::MyLatestPulls | Question::PullsNamed(_) => {
            let latest = root.pull_requests.nodes.required()?;
            posts(latest.iter().chain(root.others.nodes.present()), here)?
        }
        Question::MyLatestComments => {
            let text = |it: &Post| Some(Fact::Text(it.text(Address::parse(&it.url)?.place()?)));
            let comments = root.issue_comments.nodes.required()?;
            comments.iter().filter(|it| it.is_in(here)).filter_map(text).collect()
        }
        Question::Releases => {
            let tag = |it: &Ref| Ok(Fact::Tag(it.name.clone(), it.target.commit().oid.required()?));
            let releases = root.releases.nodes.required()?.into_iter().map(|it| Ok(it.into()));
            releases.chain(root.refs.nodes.present().map(tag)).collect::<Result<_>>()?
        }
        Question::PullsWith(_) => {
            posts(root.object.associated_pull_requests.nodes.present(), here)?
        }
        Question::CommitsOf(number) => {
            let commits = root.pull_request.commits;
            let more = next_page(question, &commits);
            let ids = commits.nodes.required()?.into_iter().map(|it| it.commit().oid.required());
            [Fact::Commits(*number, ids.collect::<Result<_>>()?)].into_iter().chain(more).collect()
        }
        Question::Progress(number) => {
            let pull = root.pull_request;
            let head = pull.commits.nodes.present().next().unwrap_or(&root.object);
            let checks = head.commit().checks(pull.head_ref_oid.required()?);
            checks.chain([Fact::Progress(*number, pull.progress())]).collect()
        }
        Question::Checks(id) => root.object.checks(*id).collect(),
        Question::About(_) | Question::Comments(_) => posts([&root.issue_or_pull_request], here)?,
        Question::Guard(branch) => {
            let keeps = |rule: &Named| {
                matches!(&*rule.name, "DELETION" | "UPDATE" | "PULL_REQUEST" | "LOCK_BRANCH")
            };
            let Ref { ref_update_rule, branch_protection_rule, rules, .. } = root.r#ref;
            let guard = Guard {
                protected: ref_update_rule.or(branch_protection_rule).is_some()
                    || rules.nodes.present().any(keeps)
                    || rules.next_page().is_some(),
                base_of: numbers(&root.pull_requests.nodes.required()?)?,
                has_taken_work: root.others.nodes.present().count() > 1,
            };
            vec![Fact::Guard(branch.clone(), guard)]
        }
        Question::LatestText => {
            let issues = root.issues.nodes.required()?;
            posts(issues.iter().chain(&root.pull_requests.nodes.required()?), here)?
        }
        Question::More(..) => unreachable!("a page is of a first question"),
    })
}

/// The question for the next page, if there is one.
fn next_page<T: Default>(question: &Question, page: &Connection<T>) -> Option<Fact> {
    Some(Fact::Ask(Question::More(Box::new(question.clone()), page.next_page()?)))
}

/// Issues or pull requests, with whatever comments came with them.
fn posts<'a>(posts: impl IntoIterator<Item = &'a Post>, here: &str) -> Result<Vec<Fact>> {
    let mut facts = Vec::new();
    for post in posts.into_iter().filter(|post| post.is_in(here)) {
        let ticket = post.ticket()?;
        facts.extend(post.comments(&ticket.key)?.into_iter().map(Fact::Text));
        facts.extend(next_page(&Question::Comments(ticket.key.clone()), &post.comments));
        facts.push(match ticket.key {
            Key::Pull(_) => Fact::Pull(post.pull(ticket, here)?),
            _ => Fact::Ticket(ticket),
        });
    }
    Ok(facts)
}

fn numbers<'a>(posts: impl IntoIterator<Item = &'a Post>) -> Result<Vec<u64>> {
    posts.into_iter().map(|post| post.number.required()).collect()
}

impl Object {
    fn commit(&self) -> &Self {
        self.commit.as_deref().unwrap_or(self)
    }

    fn checks(&self, id: ObjectId) -> impl Iterator<Item = Fact> {
        let contexts = &self.status_check_rollup.contexts;
        let checks = Fact::Checks(id, contexts.nodes.present().map(CheckRun::check).collect());
        [checks].into_iter().chain(next_page(&Question::Checks(id), contexts))
    }
}

impl CheckRun {
    fn check(&self) -> Check {
        let run = self.check_suite.as_ref().map(|suite| &suite.workflow_run);
        Check {
            name: self.name.clone(),
            result: match &*self.conclusion {
                "SUCCESS" | "NEUTRAL" | "SKIPPED" => CheckResult::Passed,
                "PENDING" | "EXPECTED" | "" => CheckResult::Pending,
                "CANCELLED" | "STALE" => CheckResult::NotRun,
                _ => CheckResult::Failed,
            },
            workflow: run
                .map(|it| format!("{} {}", it.workflow.name, it.event))
                .unwrap_or_default(),
            // A rerun that is queued has not started.
            order: self.started_at.seconds().unwrap_or(i64::MAX),
        }
    }
}

impl Post {
    pub fn is_in(&self, repository: &str) -> bool {
        self.repository.name == repository
    }

    fn pull(&self, ticket: Ticket, here: &str) -> Result<Pull> {
        let (head, commit) = (self.head_ref_oid.required()?, self.merge_commit.oid.required());
        let closes = self.closing_issues_references.nodes.present().filter(|it| it.is_in(here));
        Ok(Pull {
            author: self.author.name.clone(),
            branch: self.head_ref_name.clone(),
            base: self.base_ref_name.clone(),
            closes: numbers(closes)?,
            ..reply::pull(ticket, head, commit.ok(), self.pull_state.as_deref() == Some("MERGED"))
        })
    }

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
            description: self.text(TextLocation { on: key.clone(), comment: None }),
            key,
        })
    }

    pub fn comments(&self, on: &Key) -> Result<Vec<Text>> {
        let text = |comment: &Post| {
            let id = comment.full_database_id.required()?;
            Ok(comment.text(TextLocation { on: on.clone(), comment: Some(id) }))
        };
        self.comments.nodes.present().map(text).collect()
    }

    fn text(&self, place: TextLocation) -> Text {
        let (mine, written) = (self.viewer_did_author, self.created_at.seconds().unwrap_or(0));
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
            undecided: self.mergeable == "UNKNOWN" || self.merge_state_status == "UNKNOWN",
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
