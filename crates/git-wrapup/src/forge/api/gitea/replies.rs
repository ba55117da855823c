//! Turns Gitea's JSON into the words that all forges share.

use coda::Result;
use serde_json::Value;

use super::Gitea;
use crate::forge::{
    address::Address,
    api::json::Json,
    model::{Key, Place, Progress, Pull, Stage, Text, Ticket},
};

impl Gitea {
    pub(super) fn comment(&self, comment: &Value) -> Result<Option<Text>> {
        let place = Address::parse(&comment["html_url"].text()).and_then(Address::place);
        place.filter(|it| it.comment.is_some()).map(|place| self.text(comment, place)).transpose()
    }

    pub(super) fn text(&self, json: &Value, place: Place) -> Result<Text> {
        Ok(Text {
            place,
            body: json["body"].text(),
            mine: json["user"]["login"] == **self.me()?,
            written: json["created_at"].time().unwrap_or_default(),
            handle: String::new(),
        })
    }

    pub(super) fn ticket(&self, issue: &Value) -> Result<Ticket> {
        let number = issue["number"].number()?;
        let key =
            if issue["pull_request"].is_null() { Key::Issue(number) } else { Key::Pull(number) };
        Ok(Ticket {
            title: issue["title"].text(),
            url: issue["html_url"].text(),
            open: issue["state"] == "open",
            reopened: false,
            closed: issue["closed_at"].time(),
            labels: issue["labels"].each().map(|label| label["name"].text()).collect(),
            description: self.text(issue, Place { on: key.clone(), comment: None })?,
            key,
        })
    }

    pub(super) fn pull(&self, pull: &Value) -> Result<Pull> {
        let number = pull["number"].number()?;
        let merged = pull["merged"].is_true();
        Ok(Pull {
            number,
            title: pull["title"].text(),
            url: pull["html_url"].text(),
            stage: match pull["state"].as_str() {
                Some("open") => Stage::Open,
                _ if merged => Stage::Merged,
                _ => Stage::Closed,
            },
            author: pull["user"]["login"].text(),
            head: pull["head"]["sha"].commit()?,
            // Once the branch is deleted, `ref` is `refs/pull/N/head`, and only `label` has its name.
            branch: pull["head"]["label"].text(),
            base: pull["base"]["ref"].text(),
            merged_as: pull["merge_commit_sha"].commit().ok().filter(|_| merged),
            ended: pull["merged_at"].time().or(pull["closed_at"].time()),
            closes: Vec::new(),
            description: self.text(pull, Place { on: Key::Pull(number), comment: None })?,
        })
    }
}

/// Reviews come oldest first, and each person's last verdict or request is the one that stands.
pub fn progress(pull: &Value, reviews: &[Value], base: &Value) -> Progress {
    let mut standing = std::collections::BTreeMap::new();
    for review in reviews.iter().filter(|review| !review["dismissed"].is_true()) {
        let who = review["user"]["login"].as_str().or(review["team"]["name"].as_str());
        if let (Some(who), Some(state)) =
            (who, review["state"].as_str().filter(|state| *state != "PENDING"))
            && (state != "COMMENT" || standing.get(who) == Some(&"REQUEST_REVIEW"))
        {
            standing.insert(who, state);
        }
    }
    let with = |state| -> Vec<String> {
        standing.iter().filter(|it| *it.1 == state).map(|it| it.0.to_string()).collect()
    };
    Progress {
        draft: pull["draft"].is_true(),
        unmergeable: pull["mergeable"] == false,
        changes_requested_by: with("REQUEST_CHANGES"),
        reviewers: with("REQUEST_REVIEW"),
        needs_approval: base["required_approvals"]
            .as_u64()
            .is_some_and(|n| n > with("APPROVED").len() as u64),
        needs_maintainer: base["user_can_merge"] == false,
        ..Progress::default()
    }
}
