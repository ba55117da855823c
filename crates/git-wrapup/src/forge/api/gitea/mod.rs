//! Gitea and Forgejo, through their REST API.

mod issues;
mod pulls;
mod replies;
mod tracker;

use std::{sync::OnceLock, time::Duration};

use coda::{Result, git::ObjectId};
use serde_json::Value;

use self::pulls::Listed;
use super::{Among, Answer, Fact, Forge, Question, client::Client, json::Json, once, side_by_side};
use crate::forge::model::{Check, Outcome, Release};

pub struct Gitea {
    client: Client,
    root: String,
    me: OnceLock<Result<String>>,
    repository: OnceLock<Result<Value>>,
    open: OnceLock<Result<Listed>>,
    closed: OnceLock<Result<Listed>>,
}

impl Gitea {
    pub fn new(client: Client) -> Self {
        Self {
            root: format!("/v1/repos/{}", client.site.slug),
            client,
            me: OnceLock::new(),
            repository: OnceLock::new(),
            open: OnceLock::new(),
            closed: OnceLock::new(),
        }
    }

    fn me(&self) -> Result<&String> {
        once(&self.me, || Ok(self.client.get("/v1/user")?["login"].text()))
    }

    fn repository(&self) -> Result<&Value> {
        once(&self.repository, || self.client.get(&self.root))
    }

    fn answer(&self, question: &Question) -> Result<Vec<Fact>> {
        Ok(match question {
            Question::Repository => vec![Fact::Repository {
                default_branch: self.repository()?["default_branch"].text(),
                fork_of: self.repository()?["parent"]["full_name"].as_str().map(str::to_owned),
            }],
            Question::MyOpenPulls => self.my_pulls(true)?,
            Question::MyLatestPulls => self.my_pulls(false)?,
            Question::MyLatestComments => self.my_comments()?,
            Question::Releases => self.releases()?,
            Question::PullsNamed(name) => self.pulls_named(name)?,
            Question::PullsWith(id) => {
                self.pulls(|pull| pull["head"]["sha"].commit().ok() == Some(*id))?
            }
            Question::CommitsOf(number) => vec![Fact::Commits(*number, self.commits(*number)?)],
            Question::Progress(number) => self.progress(*number)?,
            Question::Checks(id) => vec![self.checks(*id)?],
            Question::About(key) => Vec::from_iter(self.about(key.number())?),
            Question::Guard(branch) => vec![Fact::Guard(branch.clone(), self.guard(branch)?)],
            Question::Search(names, _) => self.links(names)?,
            Question::LatestText => self.latest_text()?,
            Question::Comments(key) => self.comments(key)?.into_iter().map(Fact::Text).collect(),
            Question::More(..) => unreachable!("pages are turned here, not by the caller"),
        })
    }

    fn releases(&self) -> Result<Vec<Fact>> {
        if self.repository()?["has_releases"] == false {
            return Ok(Vec::new());
        }
        let releases = self.client.get(&format!("{}/releases?limit=50", self.root))?;
        let tags = self.client.get(&format!("{}/tags?limit=50", self.root))?;
        let release = |it: &Value| {
            Fact::Release(Release { tag: it["tag_name"].text(), draft: it["draft"].is_true() })
        };
        let tag =
            |it: &Value| Some(Fact::Tag(it["name"].text(), it["commit"]["sha"].commit().ok()?));
        Ok(releases.list()?.iter().map(release).chain(tags.each().filter_map(tag)).collect())
    }

    fn checks(&self, id: ObjectId) -> Result<Fact> {
        let mut checks: Vec<Check> = Vec::new();
        for page in 1..=10 {
            let status = self
                .client
                .get(&format!("{}/commits/{id}/status?limit=50&page={page}", self.root))?;
            let before = checks.len();
            checks.extend(status["statuses"].each().map(|status| Check {
                name: status["context"].text(),
                outcome: match status["status"].as_str() {
                    Some("pending") => Outcome::Pending,
                    Some("error" | "failure") => Outcome::Failed,
                    _ => Outcome::Passed,
                },
            }));
            // Older servers do not say how many there are, and any may have smaller pages.
            if checks.len() == before {
                break;
            }
        }
        Ok(Fact::Checks(id, checks))
    }
}

impl Forge for Gitea {
    fn ask(&self, questions: Vec<Question>, time: Duration) -> Vec<Answer> {
        self.client.allow(time);
        side_by_side(questions, |question| {
            let facts = self.answer(&question);
            (question, facts)
        })
    }

    fn searches(&self, names: &[String]) -> Vec<Question> {
        names
            .iter()
            .take(200)
            .map(|name| Question::Search(vec![name.clone()], Among::All))
            .collect()
    }
}
