//! The replies that only Gitea gives.

use std::collections::BTreeMap;

use coda::{Result, git::ObjectId};
use serde::Deserialize;

use crate::forge::{
    api::{
        reply::{CommitId, List},
        rest::{Branch, Commit, Named, Post, User},
    },
    model::{Check, CheckResult, Progress},
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PullRequest {
    #[serde(flatten)]
    pub post: Post,
    pub head: Ref,
    pub base: Ref,
    pub merged: bool,
    draft: bool,
    mergeable: Option<bool>,
}

/// A side of a pull request, which has `label` and `sha`; or a git ref, which has `object`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Ref {
    #[serde(rename = "ref")]
    pub name: String,
    /// Once the branch is deleted, `name` is `refs/pull/N/head`, and only this has its name.
    pub label: String,
    pub sha: Option<CommitId>,
    pub object: Commit,
}

impl Ref {
    pub fn commit(&self) -> Result<ObjectId> {
        self.sha.as_ref().unwrap_or(&self.object.sha).required()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Statuses {
    pub statuses: List<Status>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Status {
    context: String,
    status: String,
}

impl Status {
    pub fn check(&self) -> Check {
        let result = match &*self.status {
            "pending" => CheckResult::Pending,
            "error" | "failure" => CheckResult::Failed,
            _ => CheckResult::Passed,
        };
        // Gitea lists only the latest status of each name.
        Check { name: self.context.clone(), result, workflow: String::new(), order: 0 }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Review {
    user: User,
    team: Option<Named>,
    state: Option<String>,
    dismissed: bool,
}

/// Reviews come oldest first, and only each person's last verdict or request counts.
pub fn progress(pull: &PullRequest, reviews: &[Review], base: &Branch) -> Progress {
    let mut latest = BTreeMap::new();
    for review in reviews.iter().filter(|review| !review.dismissed) {
        if let Some(who) = review.user.name().or(review.team.as_ref().map(|team| &*team.name))
            && let Some(state) = review.state.as_deref().filter(|state| *state != "PENDING")
            && (state != "COMMENT" || latest.get(who) == Some(&"REQUEST_REVIEW"))
        {
            latest.insert(who, state);
        }
    }
    let with = |state| -> Vec<String> {
        latest.iter().filter(|it| *it.1 == state).map(|it| it.0.to_string()).collect()
    };
    Progress {
        draft: pull.draft,
        unmergeable: pull.mergeable == Some(false),
        changes_requested_by: with("REQUEST_CHANGES"),
        reviewers: with("REQUEST_REVIEW"),
        needs_approval: base.required_approvals > with("APPROVED").len() as i64,
        needs_maintainer: base.user_can_merge == Some(false),
        ..Progress::default()
    }
}
