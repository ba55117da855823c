//! GitLab, through its REST API, and GraphQL where that saves requests.

mod replies;
mod tracker;

use std::time::Duration;

use coda::{Result, git::ObjectId};
use itertools::Itertools;
use serde_json::{Value, json};

use self::replies::{Job, MergeRequest, Project};
use super::{
    client::{escaped, in_parallel, search_terms},
    interface::{Among, Answer, Fact, Forge, Question},
    reply::{self, List},
    rest::{Post, Rest, numbers},
};
use crate::{
    forge::model::{Guard, Hosted, Pull, Text},
    model::tracker::Key,
};

/// A term takes three of the 30 searches that a minute allows, and `apply` searches again.
const TERMS: usize = 4;

const BY_BRANCH: &str = "query($path: ID!, $names: [String!], $after: String) { project(fullPath: $path) { \
    mergeRequests(sourceBranches: $names, first: 100, after: $after) { \
    pageInfo { hasNextPage endCursor } nodes { iid } } } }";
const PROGRESS: &str = "query($path: ID!, $iid: String!) { project(fullPath: $path) { mergeRequest(iid: $iid) { \
    draft conflicts diffHeadSha detailedMergeStatus autoMergeEnabled autoMergeStrategy userPermissions { canMerge } \
    reviewers { nodes { username mergeRequestInteraction { reviewState } } } \
    headPipeline { status jobs(retried: false) { nodes { name status allowFailure } } } } } }";

/// A list's name in a path, and the keys of its entries.
type Collection = (&'static str, fn(u64) -> Key);
const COLLECTIONS: [Collection; 2] = [("issues", Key::Issue), ("merge_requests", Key::Pull)];

pub struct GitLab {
    pub rest: Rest,
}

impl GitLab {
    /// `batch` is one question, or several that are all [`Question::PullsNamed`].
    fn answer(&self, batch: &[Question]) -> Result<Vec<Fact>> {
        let rest = &self.rest;
        Ok(match &batch[0] {
            Question::Repository => vec![rest.repository_fact()?],
            Question::MyOpenPulls => self.pulls("scope=created_by_me&state=opened", 3)?,
            Question::MyLatestPulls => self.pulls("scope=created_by_me&order_by=updated_at", 1)?,
            Question::MyLatestComments => self.latest_comments("/v4/events")?,
            Question::Releases => rest.releases("per_page=50", "repository/tags")?,
            Question::PullsNamed(_) => self.pulls_named(batch)?,
            Question::PullsWith(id) => self.pulls_with(id)?,
            Question::CommitsOf(number) => {
                rest.commits("merge_requests", *number, "per_page=100")?
            }
            Question::Progress(number) => {
                let pull =
                    self.project(PROGRESS, json!({"iid": number.to_string()}))?.merge_request;
                let checks = Fact::Checks(pull.diff_head_sha.required()?, pull.checks());
                vec![checks, Fact::Progress(*number, pull.progress())]
            }
            Question::Checks(id) => {
                let jobs =
                    rest.all(&format!("repository/commits/{id}/statuses?per_page=100"), 10)?;
                vec![Fact::Checks(*id, jobs.iter().filter_map(Job::check).collect())]
            }
            Question::About(key @ Key::Pull(_)) => self.pull_facts(&rest.find(&path(key))?)?,
            Question::About(key) => match rest.find(&path(key))? {
                Some(issue) => vec![Fact::Ticket(rest.ticket(&issue, Key::Issue)?)],
                None => Vec::new(),
            },
            Question::Guard(branch) => vec![Fact::Guard(branch.clone(), self.guard(branch)?)],
            Question::Search(names, _) => self.links(names)?,
            Question::LatestText => self.latest_text()?,
            Question::Comments(_) | Question::More(..) => unreachable!("GitLab never asks these"),
        })
    }

    fn project(&self, query: &str, mut variables: Value) -> Result<Project> {
        variables["path"] = self.rest.site.slug.as_str().into();
        self.rest.field("project", query, variables)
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

    /// GraphQL finds them by many names at once, but only REST has the commit of a squash.
    fn pulls_named(&self, questions: &[Question]) -> Result<Vec<Fact>> {
        let names: Vec<_> = questions.iter().filter_map(name).collect();
        let (mut facts, mut after) = (Vec::new(), None);
        for _ in 0..10 {
            let page =
                self.project(BY_BRANCH, json!({"names": names, "after": after}))?.merge_requests;
            after = page.next_page();
            let iids = numbers(&page.nodes.required()?)?.iter().join("&iids[]=");
            if !iids.is_empty() {
                facts.extend(self.pulls(&format!("iids[]={iids}"), 1)?);
            }
            if after.is_none() {
                break;
            }
        }
        Ok(facts)
    }

    fn pulls_with(&self, id: &ObjectId) -> Result<Vec<Fact>> {
        let path = format!("repository/commits/{id}/merge_requests");
        let pulls: List<MergeRequest> = self.rest.find(&path)?.unwrap_or_default();
        let here = self.rest.repository()?.id;
        self.pull_facts(pulls.present().filter(|pull| pull.project_id == here))
    }

    fn guard(&self, Hosted { slug, name }: &Hosted) -> Result<Guard> {
        let (root, name) = (self.rest.root(slug), escaped(name));
        let protected = self.rest.branch(&format!("{root}/repository/branches/{name}"))?.protected;
        let path = format!("{root}/merge_requests?state=opened&target_branch={name}");
        Ok(Guard { protected, base_of: numbers(&self.rest.list(&path)?)? })
    }

    /// A few names are searched for one by one. For many, all links to the project's files are
    /// read. If those are too many, only the first names are searched for.
    fn links(&self, names: &[String]) -> Result<Vec<Fact>> {
        let search = |terms: Vec<String>| {
            let texts = in_parallel(terms, |term| self.texts_with(&term)).flatten_ok();
            texts.map_ok(Fact::Text).chain([Ok(Fact::Searched(names.to_vec()))]).collect()
        };
        if names.len() <= TERMS {
            return search(names.iter().flat_map(|name| search_terms(name, &[""])).collect());
        }
        let views = ["tree", "blob", "raw", "commits"].map(|view| format!("/-/{view}/"));
        search(views.into()).or_else(|_| self.links(&names[..TERMS]))
    }

    fn texts_with(&self, term: &str) -> Result<Vec<Text>> {
        let term = escaped(&format!("\"{term}\""));
        let path = |scope| format!("search?scope={scope}&search={term}&per_page=100");
        let mut texts = Vec::new();
        for (scope, key) in COLLECTIONS {
            for hit in self.rest.all(&path(scope), 2)? {
                texts.push(self.rest.ticket(&hit, key)?.description);
            }
        }
        texts.extend(self.notes(self.rest.all(&path("notes"), 2)?)?);
        Ok(texts)
    }

    fn latest_text(&self) -> Result<Vec<Fact>> {
        let mut facts = self.latest_comments("events")?;
        for (name, key) in COLLECTIONS {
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
        let (named, others): (Vec<_>, Vec<_>) =
            questions.into_iter().partition(|it| name(it).is_some());
        let answer = |batch: &[Question]| {
            let mut facts = self.answer(batch);
            // The first question of a batch carries the facts of all.
            let mut take = || facts.as_mut().map(std::mem::take).map_err(|error| error.clone());
            batch.iter().map(|question| (question.clone(), take())).collect_vec()
        };
        in_parallel(named.chunks(50).chain(others.chunks(1)).collect(), answer).flatten().collect()
    }

    fn searches(&self, names: &[String]) -> Vec<Question> {
        vec![Question::Search(names.to_vec(), Among::All)]
    }
}

fn path(key: &Key) -> String {
    let collection = if matches!(key, Key::Pull(_)) { "merge_requests" } else { "issues" };
    format!("{collection}/{}", key.number())
}

fn name(question: &Question) -> Option<&String> {
    if let Question::PullsNamed(name) = question { Some(name) } else { None }
}
