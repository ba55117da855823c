//! Finds GitLab's merge requests, and their checks.

use coda::{Result, git::ObjectId};
use serde_json::{Value, json};

use super::{
    GitLab,
    replies::{check, progress},
};
use crate::forge::{
    api::{Fact, client::escaped, json::Json},
    model::{Check, Guard, Hosted},
};

const BY_BRANCH: &str = "query($path: ID!, $names: [String!], $after: String) { project(fullPath: $path) { \
    mergeRequests(sourceBranches: $names, first: 100, after: $after) { \
    pageInfo { hasNextPage endCursor } nodes { iid } } } }";
const PROGRESS: &str = "query($path: ID!, $iid: String!) { project(fullPath: $path) { mergeRequest(iid: $iid) { \
    draft conflicts diffHeadSha detailedMergeStatus autoMergeEnabled autoMergeStrategy userPermissions { canMerge } \
    reviewers { nodes { username mergeRequestInteraction { reviewState } } } \
    headPipeline { status jobs(retried: false) { nodes { name status allowFailure } } } } } }";

impl GitLab {
    fn graphql(&self, query: &str, mut variables: Value) -> Result<Value> {
        variables["path"] = self.client.site.slug.as_str().into();
        Ok(self.client.data(query, variables)?["project"].take())
    }

    pub(super) fn pulls(&self, filter: &str, pages: usize) -> Result<Vec<Fact>> {
        let path = format!("{}/merge_requests?per_page=100&{filter}", self.root);
        self.client
            .pages(&path, pages)?
            .0
            .iter()
            .filter_map(|it| self.pull(it).transpose())
            .collect()
    }

    /// GraphQL finds them by many names at once, but only REST has the commit of a squash.
    pub(super) fn pulls_named(&self, names: &[&String]) -> Result<Vec<Fact>> {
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

    pub(super) fn pulls_with(&self, id: &ObjectId) -> Result<Vec<Fact>> {
        let path = format!("{}/repository/commits/{id}/merge_requests", self.root);
        let (pulls, here) = (self.client.find(&path)?.unwrap_or_default(), &self.project()?["id"]);
        let pulls = pulls.each().filter(|pull| pull["project_id"] == *here);
        pulls.filter_map(|pull| self.pull(pull).transpose()).collect()
    }

    pub(super) fn commits(&self, number: u64) -> Result<Vec<ObjectId>> {
        let path = format!("{}/merge_requests/{number}/commits?per_page=100", self.root);
        self.client.pages(&path, 5)?.0.iter().map(|commit| commit["id"].commit()).collect()
    }

    pub(super) fn progress(&self, number: u64) -> Result<Vec<Fact>> {
        let pull = &self.graphql(PROGRESS, json!({"iid": number.to_string()}))?["mergeRequest"];
        let pipeline = &pull["headPipeline"];
        let mut checks: Vec<_> = pipeline["jobs"]["nodes"].each().filter_map(check).collect();
        // The job that decides a long pipeline may be past the first page.
        let whole = check(&json!({"name": "pipeline", "status": pipeline["status"]}));
        checks.extend(whole.filter(|whole| checks.iter().all(|job| job.outcome != whole.outcome)));
        let head = pull["diffHeadSha"].commit()?;
        Ok(vec![Fact::Checks(head, checks), Fact::Progress(number, progress(pull))])
    }

    pub(super) fn checks(&self, id: &ObjectId) -> Result<Vec<Check>> {
        let path = format!("{}/repository/commits/{id}/statuses?per_page=100", self.root);
        Ok(self.client.all(&path, 10)?.iter().filter_map(check).collect())
    }

    pub(super) fn guard(&self, Hosted { slug, name }: &Hosted) -> Result<Guard> {
        let (project, name) = (format!("/v4/projects/{}", escaped(slug)), escaped(name));
        let branch = self.client.find(&format!("{project}/repository/branches/{name}"))?;
        let based = self
            .client
            .get(&format!("{project}/merge_requests?state=opened&target_branch={name}"))?;
        Ok(Guard {
            protected: branch.is_some_and(|branch| branch["protected"].is_true()),
            base_of: based
                .list()?
                .iter()
                .map(|pull| pull["iid"].number())
                .collect::<Result<_>>()?,
        })
    }
}
