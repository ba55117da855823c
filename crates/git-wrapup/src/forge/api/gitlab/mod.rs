//! GitLab, through its REST API, and GraphQL where that saves requests.

mod replies;
mod tracker;

use std::{sync::OnceLock, time::Duration};

use coda::Result;
use serde_json::{Value, json};

use self::replies::{check, progress};
use super::{
    Among, Answer, Fact, Forge, Question,
    client::{Client, escaped},
    json::Json,
    once, search_terms, side_by_side,
};
use crate::forge::model::{Guard, Key, Release, Text};

const BY_BRANCH: &str = "query($path: ID!, $names: [String!], $after: String) { project(fullPath: $path) { \
    mergeRequests(sourceBranches: $names, first: 100, after: $after) { \
    pageInfo { hasNextPage endCursor } nodes { iid } } } }";
const PROGRESS: &str = "query($path: ID!, $iid: String!) { project(fullPath: $path) { mergeRequest(iid: $iid) { \
    draft conflicts diffHeadSha detailedMergeStatus autoMergeEnabled autoMergeStrategy userPermissions { canMerge } \
    reviewers { nodes { username mergeRequestInteraction { reviewState } } } \
    headPipeline { status jobs(retried: false) { nodes { name status allowFailure } } } } } }";
/// A term takes three of the 30 searches that a minute allows, and `apply` searches again.
const TERMS: usize = 4;

pub struct GitLab {
    client: Client,
    root: String,
    me: OnceLock<Result<String>>,
    project: OnceLock<Result<Value>>,
}

impl GitLab {
    pub fn new(client: Client) -> Self {
        let root = format!("/v4/projects/{}", escaped(&client.site.slug));
        Self { client, root, me: OnceLock::new(), project: OnceLock::new() }
    }

    fn me(&self) -> Result<&String> {
        once(&self.me, || Ok(self.client.get("/v4/user")?["username"].text()))
    }

    fn project(&self) -> Result<&Value> {
        once(&self.project, || self.client.get(&self.root))
    }

    fn path(&self, key: &Key) -> String {
        let kind = if matches!(key, Key::Pull(_)) { "merge_requests" } else { "issues" };
        format!("{}/{kind}/{}", self.root, key.number())
    }

    fn graphql(&self, query: &str, mut variables: Value) -> Result<Value> {
        variables["path"] = self.client.site.slug.as_str().into();
        Ok(self.client.data(query, variables)?["project"].take())
    }

    fn pulls(&self, filter: &str, pages: usize) -> Result<Vec<Fact>> {
        let path = format!("{}/merge_requests?per_page=100&{filter}", self.root);
        self.client
            .pages(&path, pages)?
            .0
            .iter()
            .filter_map(|it| self.pull(it).transpose())
            .collect()
    }

    /// GraphQL finds them by many names at once, but only REST has the commit of a squash.
    fn pulls_named(&self, names: &[&String]) -> Result<Vec<Fact>> {
        let (mut facts, mut after) = (Vec::new(), Value::Null);
        for _ in 0..10 {
            let page =
                self.graphql(BY_BRANCH, json!({"names": names, "after": after}))?["mergeRequests"]
                    .take();
            let iids = page["nodes"]
                .list()?
                .iter()
                .map(|it| Ok(format!("iids[]={}", it["iid"].number()?)));
            let iids = iids.collect::<Result<Vec<_>>>()?;
            if !iids.is_empty() {
                facts.extend(self.pulls(&iids.join("&"), 1)?);
            }
            if !page["pageInfo"]["hasNextPage"].is_true() {
                break;
            }
            after = page["pageInfo"]["endCursor"].clone();
        }
        Ok(facts)
    }

    fn answer(&self, question: &Question) -> Result<Vec<Fact>> {
        let (client, root) = (&self.client, &self.root);
        let mut facts = Vec::new();
        match question {
            Question::Repository => facts.push(Fact::Repository {
                default_branch: self.project()?["default_branch"].text(),
                fork_of: self.project()?["forked_from_project"]["path_with_namespace"]
                    .as_str()
                    .map(str::to_owned),
            }),
            Question::MyOpenPulls => facts = self.pulls("scope=created_by_me&state=opened", 3)?,
            Question::MyLatestPulls => {
                facts = self.pulls("scope=created_by_me&order_by=updated_at", 1)?
            }
            Question::MyLatestComments => facts = self.latest_comments("/v4")?,
            Question::Releases => {
                // GitLab has no drafts; a release dated in the future comes nearest.
                for release in client.get(&format!("{root}/releases?per_page=50"))?.list()? {
                    let draft = release["upcoming_release"].is_true();
                    facts.push(Fact::Release(Release { tag: release["tag_name"].text(), draft }));
                }
                for tag in client.get(&format!("{root}/repository/tags?per_page=50"))?.each() {
                    facts.extend(
                        tag["commit"]["id"].commit().map(|id| Fact::Tag(tag["name"].text(), id)),
                    );
                }
            }
            Question::PullsNamed(name) => facts = self.pulls_named(&[name])?,
            Question::PullsWith(id) => {
                let pulls =
                    client.find(&format!("{root}/repository/commits/{id}/merge_requests"))?;
                for pull in pulls.unwrap_or_default().each() {
                    if pull["project_id"] == self.project()?["id"] {
                        facts.extend(self.pull(pull)?);
                    }
                }
            }
            Question::CommitsOf(number) => {
                let (commits, _) = client
                    .pages(&format!("{root}/merge_requests/{number}/commits?per_page=100"), 5)?;
                let ids = commits.iter().map(|commit| commit["id"].commit());
                facts.push(Fact::Commits(*number, ids.collect::<Result<_>>()?));
            }
            Question::Progress(number) => {
                let pull =
                    self.graphql(PROGRESS, json!({"iid": number.to_string()}))?["mergeRequest"]
                        .take();
                let pipeline = &pull["headPipeline"];
                let jobs = pipeline["jobs"]["nodes"].each();
                let mut checks: Vec<_> =
                    jobs.filter_map(|job| check(job, &job["allowFailure"])).collect();
                // The job that decides a long pipeline may be past the first page.
                let whole =
                    check(&json!({"name": "pipeline", "status": pipeline["status"]}), &Value::Null);
                let unexplained =
                    whole.filter(|whole| checks.iter().all(|job| job.outcome != whole.outcome));
                checks.extend(unexplained);
                facts.push(Fact::Checks(pull["diffHeadSha"].commit()?, checks));
                facts.push(Fact::Progress(*number, progress(&pull)));
            }
            Question::Checks(id) => {
                let statuses = client
                    .all(&format!("{root}/repository/commits/{id}/statuses?per_page=100"), 10)?;
                let checks =
                    statuses.iter().filter_map(|status| check(status, &status["allow_failure"]));
                facts.push(Fact::Checks(*id, checks.collect()));
            }
            Question::About(key) => match (client.find(&self.path(key))?, key) {
                (Some(pull), Key::Pull(_)) => facts.extend(self.pull(&pull)?),
                (Some(issue), _) => facts.push(Fact::Ticket(self.ticket(&issue, Key::Issue)?)),
                (None, _) => {}
            },
            Question::Guard(branch) => {
                let (project, name) =
                    (format!("/v4/projects/{}", escaped(&branch.slug)), escaped(&branch.name));
                let found = client.find(&format!("{project}/repository/branches/{name}"))?;
                let based = client
                    .get(&format!("{project}/merge_requests?state=opened&target_branch={name}"))?;
                let guard = Guard {
                    protected: found.is_some_and(|found| found["protected"].is_true()),
                    base_of: based
                        .list()?
                        .iter()
                        .map(|pull| pull["iid"].number())
                        .collect::<Result<_>>()?,
                };
                facts.push(Fact::Guard(branch.clone(), guard));
            }
            Question::Search(names, _) => facts = self.links(names)?,
            Question::LatestText => {
                facts = self.latest_comments(root)?;
                for (kind, key) in KINDS {
                    for it in client
                        .get(&format!("{root}/{kind}?order_by=updated_at&per_page=20"))?
                        .list()?
                    {
                        facts.push(Fact::Text(self.ticket(it, key)?.description));
                    }
                }
            }
            Question::Comments(_) | Question::More(..) => {
                unreachable!("no answer from GitLab asks these")
            }
        }
        Ok(facts)
    }

    /// Few names are searched for one by one. For many, all links to the project's files are read,
    /// and where those are too many the first names have to do.
    fn links(&self, names: &[String]) -> Result<Vec<Fact>> {
        let search = |terms: Vec<String>, names: &[String]| {
            let hits = side_by_side(terms, |term| self.texts_with(&term));
            let hits = hits.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten();
            Ok(hits.map(Fact::Text).chain(names.iter().cloned().map(Fact::Searched)).collect())
        };
        let first = &names[..names.len().min(TERMS)];
        let by_name =
            || search(first.iter().flat_map(|name| search_terms(name, &[""])).collect(), first);
        if names.len() <= TERMS {
            return by_name();
        }
        let views = ["tree", "blob", "raw", "commits"].map(|view| format!("/-/{view}/"));
        search(views.into(), names).or_else(|_: coda::Error| by_name())
    }

    fn texts_with(&self, term: &str) -> Result<Vec<Text>> {
        let hits = |scope| {
            let term = escaped(&format!("\"{term}\""));
            self.client
                .all(&format!("{}/search?scope={scope}&search={term}&per_page=100", self.root), 2)
        };
        let mut texts = Vec::new();
        for (kind, key) in KINDS {
            for hit in hits(kind)? {
                texts.push(self.ticket(&hit, key)?.description);
            }
        }
        for note in hits("notes")? {
            texts.extend(self.note(&note)?);
        }
        Ok(texts)
    }

    fn latest_comments(&self, whose: &str) -> Result<Vec<Fact>> {
        let mut facts = Vec::new();
        for event in
            self.client.get(&format!("{whose}/events?action=commented&per_page=100"))?.list()?
        {
            if event["project_id"] == self.project()?["id"] {
                facts.extend(self.note(&event["note"])?.map(Fact::Text));
            }
        }
        Ok(facts)
    }
}

type Kind = (&'static str, fn(u64) -> Key);
const KINDS: [Kind; 2] = [("issues", Key::Issue), ("merge_requests", Key::Pull)];

impl Forge for GitLab {
    fn ask(&self, questions: Vec<Question>, time: Duration) -> Vec<Answer> {
        self.client.allow(time);
        let (named, rest): (Vec<_>, Vec<_>) =
            questions.into_iter().partition(|it| name(it).is_some());
        let jobs = named.chunks(50).chain(rest.chunks(1)).collect();
        let answers = side_by_side(jobs, |job: &[Question]| {
            let names: Vec<_> = job.iter().filter_map(name).collect();
            let mut facts =
                if names.is_empty() { self.answer(&job[0]) } else { self.pulls_named(&names) };
            // The first question of a batch carries the facts of all.
            let share = |question: &Question| {
                (
                    question.clone(),
                    facts.as_mut().map(std::mem::take).map_err(|error| error.clone()),
                )
            };
            job.iter().map(share).collect::<Vec<_>>()
        });
        answers.into_iter().flatten().collect()
    }

    fn searches(&self, names: &[String]) -> Vec<Question> {
        vec![Question::Search(names.to_vec(), Among::All)]
    }
}

fn name(question: &Question) -> Option<&String> {
    if let Question::PullsNamed(name) = question { Some(name) } else { None }
}
