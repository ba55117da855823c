//! Turns GitLab's JSON into the words that all forges share.

use coda::Result;
use serde_json::Value;

use super::GitLab;
use crate::forge::{
    api::{Fact, json::Json},
    model::{Check, Key, Outcome, Place, Progress, Pull, Stage, Text, Ticket},
};

impl GitLab {
    /// `None` for what GitLab wrote itself, and for a note on a commit or a snippet.
    pub(super) fn note(&self, note: &Value) -> Result<Option<Text>> {
        let on = match note["noteable_type"].as_str() {
            _ if note["system"].is_true() => return Ok(None),
            Some("Issue") => Key::Issue(note["noteable_iid"].number()?),
            Some("MergeRequest") => Key::Pull(note["noteable_iid"].number()?),
            _ => return Ok(None),
        };
        self.text(note, "body", Place { on, comment: Some(note["id"].number()?) }).map(Some)
    }

    pub(super) fn text(&self, json: &Value, field: &str, place: Place) -> Result<Text> {
        Ok(Text {
            place,
            body: json[field].text(),
            mine: json["author"]["username"] == **self.me()?,
            written: json["created_at"].time().unwrap_or_default(),
            handle: String::new(),
        })
    }

    pub(super) fn ticket(&self, json: &Value, key: fn(u64) -> Key) -> Result<Ticket> {
        let key = key(json["iid"].number()?);
        Ok(Ticket {
            title: json["title"].text(),
            url: json["web_url"].text(),
            open: json["state"] == "opened" || json["state"] == "locked",
            reopened: false,
            closed: json["merged_at"].time().or(json["closed_at"].time()),
            labels: json["labels"].each().map(Json::text).collect(),
            description: self.text(
                json,
                "description",
                Place { on: key.clone(), comment: None },
            )?,
            key,
        })
    }

    /// `None` for a merge request that has no commits.
    pub(super) fn pull(&self, json: &Value) -> Result<Option<Fact>> {
        let ticket = self.ticket(json, Key::Pull)?;
        let Ok(head) = json["sha"].commit() else { return Ok(None) };
        let merged = json["state"] == "merged";
        // A fast-forward makes no merge commit.
        let merged_as = json["merge_commit_sha"]
            .commit()
            .or(json["squash_commit_sha"].commit())
            .unwrap_or(head);
        Ok(Some(Fact::Pull(Pull {
            number: ticket.key.number(),
            stage: match merged {
                true => Stage::Merged,
                false if ticket.open => Stage::Open,
                false => Stage::Closed,
            },
            author: json["author"]["username"].text(),
            head,
            branch: json["source_branch"].text(),
            base: json["target_branch"].text(),
            merged_as: merged.then_some(merged_as),
            ended: ticket.closed,
            closes: Vec::new(),
            title: ticket.title,
            url: ticket.url,
            description: ticket.description,
        })))
    }
}

/// `None` for a job that decides nothing.
pub fn check(job: &Value) -> Option<Check> {
    let outcome = match job["status"].as_str()?.to_lowercase().as_str() {
        _ if job["allowFailure"].is_true() || job["allow_failure"].is_true() => return None,
        "success" | "skipped" => Outcome::Passed,
        "failed" | "canceled" => Outcome::Failed,
        _ => Outcome::Pending,
    };
    Some(Check { name: job["name"].text(), outcome })
}

pub fn progress(pull: &Value) -> Progress {
    let status = pull["detailedMergeStatus"].text();
    let reviewers = |states: &[&str]| {
        let all = pull["reviewers"]["nodes"].each();
        let with = all
            .filter(|it| states.contains(&&*it["mergeRequestInteraction"]["reviewState"].text()));
        with.map(|reviewer| reviewer["username"].text()).collect()
    };
    let automatic = pull["autoMergeEnabled"].is_true();
    Progress {
        draft: pull["draft"].is_true(),
        conflict: pull["conflicts"].is_true(),
        unmergeable: false,
        behind: status == "NEED_REBASE",
        queued: automatic && pull["autoMergeStrategy"] == "merge_train",
        automatic,
        changes_requested_by: reviewers(&["REQUESTED_CHANGES"]),
        reviewers: reviewers(&["UNREVIEWED", "REVIEW_STARTED"]),
        needs_approval: status == "NOT_APPROVED" || status == "CODE_OWNERS_APPROVAL",
        blocked: !["MERGEABLE", "UNCHECKED", "CHECKING", "PREPARING"].contains(&&*status),
        needs_maintainer: pull["userPermissions"]["canMerge"] == false,
    }
}
