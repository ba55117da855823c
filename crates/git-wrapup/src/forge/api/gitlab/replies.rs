//! The replies that only GitLab gives.

use serde::Deserialize;

use crate::forge::{
    api::{
        reply::{CommitId, Connection, Number},
        rest::Post,
    },
    model::{Check, CheckResult, Progress},
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct MergeRequest {
    #[serde(flatten)]
    pub post: Post,
    pub project_id: Option<u64>,
    pub sha: CommitId,
    pub squash_commit_sha: CommitId,
    pub source_branch: String,
    pub target_branch: String,
}

/// The root of every GraphQL answer.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Project {
    pub merge_requests: Connection<MergeStatus>,
    pub merged: Connection<MergeStatus>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MergeStatus {
    pub iid: Number,
    pub target_branch: String,
    pub diff_head_sha: CommitId,
    draft: bool,
    conflicts: bool,
    detailed_merge_status: String,
    auto_merge_enabled: bool,
    auto_merge_strategy: String,
    user_permissions: Interaction,
    reviewers: Connection<Reviewer>,
    head_pipeline: Job,
}

/// One person's rights over a merge request, or their review of it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Interaction {
    can_merge: Option<bool>,
    review_state: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Reviewer {
    username: String,
    #[serde(rename = "mergeRequestInteraction")]
    review: Interaction,
}

/// A job, a commit's status, or a pipeline with its `jobs`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Job {
    /// Only a commit's status has it. Those are of all the commit's pipelines.
    id: i64,
    name: String,
    status: Option<String>,
    #[serde(alias = "allowFailure")]
    allow_failure: bool,
    jobs: Connection<Job>,
}

impl Job {
    /// `None` for a job that decides nothing.
    pub fn check(&self) -> Option<Check> {
        let result = match &*self.status.as_ref()?.to_lowercase() {
            _ if self.allow_failure => return None,
            "success" | "skipped" => CheckResult::Passed,
            "failed" => CheckResult::Failed,
            "canceled" | "canceling" | "manual" => CheckResult::NotRun,
            _ => CheckResult::Pending,
        };
        Some(Check { name: self.name.clone(), result, workflow: String::new(), order: self.id })
    }
}

impl MergeStatus {
    pub fn checks(&self) -> Vec<Check> {
        let pipeline = &self.head_pipeline;
        let mut checks: Vec<_> = pipeline.jobs.nodes.present().filter_map(Job::check).collect();
        // The job that decides a long pipeline may be past the first page.
        let whole = pipeline.check().map(|whole| Check { name: "pipeline".into(), ..whole });
        checks.extend(whole.filter(|whole| checks.iter().all(|job| job.result != whole.result)));
        checks
    }

    pub fn progress(&self) -> Progress {
        let status = &*self.detailed_merge_status;
        let reviewers = |states: &[&str]| {
            let has = |it: &&Reviewer| states.contains(&&*it.review.review_state);
            self.reviewers.nodes.present().filter(has).map(|it| it.username.clone()).collect()
        };
        let undecided =
            matches!(status, "UNCHECKED" | "CHECKING" | "PREPARING" | "APPROVALS_SYNCING");
        Progress {
            undecided,
            draft: self.draft,
            conflict: self.conflicts,
            unmergeable: false,
            behind: status == "NEED_REBASE",
            queued: self.auto_merge_enabled && self.auto_merge_strategy == "merge_train",
            automatic: self.auto_merge_enabled,
            changes_requested_by: reviewers(&["REQUESTED_CHANGES"]),
            reviewers: reviewers(&["UNREVIEWED", "REVIEW_STARTED", "UNAPPROVED"]),
            needs_approval: status == "NOT_APPROVED",
            blocked: status != "MERGEABLE" && !undecided,
            needs_maintainer: self.user_permissions.can_merge == Some(false),
        }
    }
}
