//! GitLab, through its REST API, and GraphQL where that saves requests. GitLab limits requests by
//! the minute, so questions of one kind share theirs.

mod guards;
mod links;
mod replies;
mod searches;
mod tracker;

use std::{mem::discriminant, time::Duration};

use coda::{Result, git::ObjectId};
use itertools::Itertools;
use serde_json::{Value, json};

use self::replies::{Job, MergeRequest, Project};
use super::{
    client::in_parallel,
    interface::{Answer, Fact, Forge, Question, Search},
    reply::{self, List},
    rest::{Post, Rest},
};
use crate::{
    forge::model::{Hosted, Pull, Text},
    model::tracker::Key,
};

/// More commits than this are looked for in the lists of merge requests, and not one by one.
const MAX_SINGLE_COMMITS: usize = 5;

const BY_BRANCH: &str = "query($path: ID!, $names: [String!], $after: String) { project(fullPath: $path) { \
    mergeRequests(sourceBranches: $names, first: 100, after: $after) { \
    pageInfo { hasNextPage endCursor } nodes { iid } } } }";
const PROGRESS: &str = "query($path: ID!, $iids: [String!], $first: Int) { project(fullPath: $path) { \
    mergeRequests(iids: $iids, first: $first) { nodes { iid \
    draft conflicts diffHeadSha detailedMergeStatus autoMergeEnabled autoMergeStrategy userPermissions { canMerge } \
    reviewers { nodes { username mergeRequestInteraction { reviewState } } } \
    headPipeline { status jobs(retried: false) { nodes { name status allowFailure } } } } } } }";

/// A list's name in a path, and the keys of its entries.
type Collection = (&'static str, fn(u64) -> Key);
const COLLECTIONS: [Collection; 2] = [("issues", Key::Issue), ("merge_requests", Key::Pull)];

pub struct GitLab {
    pub rest: Rest,
}

impl GitLab {
    /// `batch` is questions of one kind, as many as [`batch_size`] allows.
    fn answer(&self, batch: &[Question]) -> Result<Vec<Fact>> {
        /// What each question of the batch is about.
        macro_rules! subjects {
            ($kind:path) => {
                batch
                    .iter()
                    .filter_map(|it| if let $kind(it) = it { Some(it) } else { None })
                    .collect_vec()
            };
        }
        let rest = &self.rest;
        Ok(match &batch[0] {
            Question::Repository => rest.repository_facts()?,
            Question::IsAlias(slug) => rest.alias(slug)?,
            Question::MyOpenPulls => self.pulls("scope=created_by_me&state=opened", 3)?,
            Question::MyLatestPulls => self.pulls("scope=created_by_me&order_by=updated_at", 1)?,
            Question::MyLatestComments => self.latest_comments("/v4/events")?,
            Question::Releases => rest.releases("per_page=50", "repository/tags")?,
            Question::PullsNamed(_) => self.pulls_named(&subjects!(Question::PullsNamed))?,
            Question::PullsWith(_) => self.pulls_with(&subjects!(Question::PullsWith))?,
            Question::CommitsOf(number) => {
                rest.commits("merge_requests", *number, "per_page=100")?
            }
            Question::Progress(_) => self.progress(&subjects!(Question::Progress))?,
            Question::Checks(id) => {
                let jobs =
                    rest.all(&format!("repository/commits/{id}/statuses?per_page=100"), 10)?;
                vec![Fact::Checks(*id, jobs.iter().filter_map(Job::check).collect())]
            }
            Question::About(_) => self.about(&subjects!(Question::About))?,
            Question::Guard(_) => self.guards(&subjects!(Question::Guard))?,
            Question::Search(search) => self.links(search)?,
            Question::LatestText => self.latest_text()?,
            Question::Comments(_) | Question::More(..) => unreachable!("GitLab never asks these"),
        })
    }

    fn project(&self, slug: &str, query: &str, mut variables: Value) -> Result<Project> {
        variables["path"] = slug.into();
        self.rest.field("project", query, variables)
    }

    /// A project that has its issues elsewhere refuses to list them.
    fn has_issues(&self) -> Result<bool> {
        Ok(self.rest.repository()?.issues_enabled != Some(false))
    }

    /// A merge request that has no commits is left out.
    fn pull_facts<'a>(&self, all: impl IntoIterator<Item = &'a MergeRequest>) -> Result<Vec<Fact>> {
        let mut facts = Vec::new();
        for request @ MergeRequest { post, .. } in all {
            let ticket = self.rest.ticket(post, Key::Pull)?;
            let Ok(head) = request.sha.required() else { continue };
            let commit = post.merge_commit_sha.required().or(request.squash_commit_sha.required());
            facts.push(Fact::Pull(Pull {
                author: post.author().to_owned(),
                branch: request.source_branch.clone(),
                base: request.target_branch.clone(),
                // A fast-forward makes no merge commit.
                ..reply::pull(ticket, head, commit.ok().or(Some(head)), post.state == "merged")
            }));
        }
        Ok(facts)
    }

    fn pulls(&self, filter: &str, pages: usize) -> Result<Vec<Fact>> {
        let path = format!("merge_requests?per_page=100&{filter}");
        self.pull_facts(&self.rest.pages(&path, pages)?.entries)
    }

    fn pulls_numbered(&self, numbers: &[u64]) -> Result<Vec<Fact>> {
        if numbers.is_empty() { Ok(Vec::new()) } else { self.pulls(&by_number(numbers), 1) }
    }

    /// GraphQL finds them by many names at once, but only REST has the commit of a squash.
    fn pulls_named(&self, names: &[&String]) -> Result<Vec<Fact>> {
        let (mut facts, mut after) = (Vec::new(), None);
        for _ in 0..10 {
            let variables = json!({"names": names, "after": after});
            let page = self.project(&self.rest.site.slug, BY_BRANCH, variables)?.merge_requests;
            after = page.next_page();
            let numbers: Vec<u64> =
                page.nodes.required()?.iter().map(|it| it.iid.required()).try_collect()?;
            facts.extend(self.pulls_numbered(&numbers)?);
            if after.is_none() {
                break;
            }
        }
        Ok(facts)
    }

    fn pulls_with(&self, ids: &[&ObjectId]) -> Result<Vec<Fact>> {
        if ids.len() > MAX_SINGLE_COMMITS {
            let mut facts = self.pulls("state=opened&order_by=updated_at", 3)?;
            facts.extend(self.pulls("state=merged&order_by=updated_at", 1)?);
            facts.retain(|it| matches!(it, Fact::Pull(pull) if ids.contains(&&pull.head)));
            return Ok(facts);
        }
        let here = self.rest.repository()?.id;
        let with = |id: &ObjectId| {
            let path = format!("repository/commits/{id}/merge_requests");
            let pulls: List<MergeRequest> = self.rest.find(&path)?.unwrap_or_default();
            self.pull_facts(pulls.present().filter(|pull| pull.project_id == here))
        };
        in_parallel(ids.to_vec(), with).flatten_ok().collect()
    }

    fn progress(&self, numbers: &[&u64]) -> Result<Vec<Fact>> {
        let iids = numbers.iter().map(|number| number.to_string()).collect_vec();
        let variables = json!({"iids": iids, "first": iids.len()});
        let project = self.project(&self.rest.site.slug, PROGRESS, variables)?;
        let mut facts = Vec::new();
        for pull in project.merge_requests.nodes.required()? {
            facts.extend(
                pull.diff_head_sha.required().map(|head| Fact::Checks(head, pull.checks())),
            );
            facts.push(Fact::Progress(pull.iid.required()?, pull.progress()));
        }
        Ok(facts)
    }

    fn about(&self, keys: &[&Key]) -> Result<Vec<Fact>> {
        let (pulls, issues): (Vec<&Key>, Vec<&Key>) =
            keys.iter().partition(|key| matches!(key, Key::Pull(_)));
        let numbers = |keys: Vec<&Key>| keys.into_iter().map(Key::number).collect_vec();
        let mut facts = self.pulls_numbered(&numbers(pulls))?;
        if !issues.is_empty() && self.has_issues()? {
            let path = format!("issues?per_page=100&{}", by_number(&numbers(issues)));
            facts.extend(self.rest.issues(&path)?.into_iter().map(Fact::Ticket));
        }
        Ok(facts)
    }

    fn latest_text(&self) -> Result<Vec<Fact>> {
        let mut facts = self.latest_comments("events")?;
        for (name, key) in COLLECTIONS.into_iter().skip(usize::from(!self.has_issues()?)) {
            for post in self.rest.list(&format!("{name}?order_by=updated_at&per_page=20"))? {
                facts.push(Fact::Text(self.rest.ticket(&post, key)?.description));
            }
        }
        Ok(facts)
    }

    fn latest_comments(&self, events: &str) -> Result<Vec<Fact>> {
        let events = self.rest.list(&format!("{events}?action=commented&per_page=100"))?;
        let notes = self.rest.comments_here(events)?;
        Ok(self.notes(notes)?.into_iter().map(Fact::Text).collect())
    }

    /// Leaves out what GitLab wrote itself, and notes on commits and snippets.
    fn notes(&self, notes: Vec<Post>) -> Result<Vec<Text>> {
        let mut texts = Vec::new();
        for note in notes.into_iter().filter(|note| !note.system) {
            let key = match &*note.noteable_type {
                "Issue" => Key::Issue,
                "MergeRequest" => Key::Pull,
                _ => continue,
            };
            texts.push(self.rest.comment(&note, key(note.noteable_iid.required()?))?);
        }
        Ok(texts)
    }
}

impl Forge for GitLab {
    fn ask(&self, questions: Vec<Question>, time: Duration) -> Vec<Answer> {
        self.rest.allow(time);
        let kinds = questions.chunk_by(|one, other| discriminant(one) == discriminant(other));
        let batches = kinds.flat_map(|kind| kind.chunks(batch_size(&kind[0]))).collect();
        let answer = |batch: &[Question]| {
            let mut facts = self.answer(batch);
            // The first question of a batch carries the facts of all.
            let mut take = || facts.as_mut().map(std::mem::take).map_err(|error| error.clone());
            batch.iter().map(|question| (question.clone(), take())).collect_vec()
        };
        in_parallel(batches, answer).flatten().collect()
    }

    fn searches(&self, branches: &[Hosted]) -> Vec<Search> {
        searches::first(&self.rest.site, branches)
    }
}

/// How many questions of this kind share their requests.
fn batch_size(question: &Question) -> usize {
    match question {
        Question::PullsWith(_) => usize::MAX,
        Question::PullsNamed(_) => 200,
        Question::About(_) | Question::Guard(_) => 100,
        // A query may have a complexity of 250, and each merge request adds about two to its forty.
        Question::Progress(_) => 50,
        _ => 1,
    }
}

fn by_number(numbers: &[u64]) -> String {
    format!("iids[]={}", numbers.iter().join("&iids[]="))
}

fn path(key: &Key) -> String {
    let collection = if matches!(key, Key::Pull(_)) { "merge_requests" } else { "issues" };
    format!("{collection}/{}", key.number())
}
