//! Gitea and Forgejo, through their REST API.

mod pulls;
mod replies;
mod tracker;

use std::{sync::OnceLock, time::Duration};

use coda::{Result, git::ObjectId};
use serde_json::Value;

use self::{pulls::Listed, replies::progress};
use super::{
    Among, Answer, Fact, Forge, Question,
    client::{Client, escaped},
    json::Json,
    once, search_terms, side_by_side,
};
use crate::forge::model::{Check, Key, Outcome, Place, Release, Text, Ticket};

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
        let (client, root) = (&self.client, &self.root);
        let mut facts = Vec::new();
        match question {
            Question::Repository => facts.push(Fact::Repository {
                default_branch: self.repository()?["default_branch"].text(),
                fork_of: self.repository()?["parent"]["full_name"].as_str().map(str::to_owned),
            }),
            Question::MyOpenPulls => facts = self.my_pulls(true)?,
            Question::MyLatestPulls => facts = self.my_pulls(false)?,
            Question::MyLatestComments => {
                let feed = format!(
                    "/v1/users/{}/activities/feeds?only-performed-by=true&limit=50",
                    self.me()?
                );
                for activity in client.pages(&feed, 2)?.0 {
                    if activity["repo_id"] == self.repository()?["id"] {
                        // The feed leaves out a comment's author.
                        let comment = self.comment(&activity["comment"])?;
                        facts.extend(
                            comment.map(|comment| Fact::Text(Text { mine: true, ..comment })),
                        );
                    }
                }
            }
            Question::Releases if self.repository()?["has_releases"] == false => {}
            Question::Releases => {
                for release in client.get(&format!("{root}/releases?limit=50"))?.list()? {
                    let draft = release["draft"].is_true();
                    facts.push(Fact::Release(Release { tag: release["tag_name"].text(), draft }));
                }
                for tag in client.get(&format!("{root}/tags?limit=50"))?.each() {
                    facts.extend(
                        tag["commit"]["sha"].commit().map(|id| Fact::Tag(tag["name"].text(), id)),
                    );
                }
            }
            Question::PullsNamed(name) => facts = self.pulls_named(name)?,
            Question::PullsWith(id) => facts = self.pulls_at(id)?,
            Question::CommitsOf(number) => {
                let path = format!(
                    "{root}/pulls/{number}/commits?verification=false&files=false&limit=50"
                );
                let ids = client
                    .pages(&path, 5)?
                    .0
                    .iter()
                    .map(|it| it["sha"].commit())
                    .collect::<Result<_>>()?;
                facts.push(Fact::Commits(*number, ids));
            }
            Question::Progress(number) => {
                let pull = client.get(&format!("{root}/pulls/{number}"))?;
                let reviews = client.all(&format!("{root}/pulls/{number}/reviews?limit=50"), 10)?;
                facts.push(self.checks(pull["head"]["sha"].commit()?)?);
                let base = client
                    .find(&format!("{root}/branches/{}", escaped(&pull["base"]["ref"].text())))?;
                facts.push(Fact::Progress(
                    *number,
                    progress(&pull, &reviews, &base.unwrap_or_default()),
                ));
            }
            Question::Checks(id) => facts.push(self.checks(*id)?),
            Question::About(key) => {
                match client.find(&format!("{root}/issues/{}", key.number()))? {
                    Some(issue) if issue["pull_request"].is_null() => {
                        facts.push(Fact::Ticket(self.ticket(&issue)?))
                    }
                    Some(_) => facts.push(
                        self.settled(&client.get(&format!("{root}/pulls/{}", key.number()))?)?,
                    ),
                    None => {}
                }
            }
            Question::Guard(branch) => facts.push(Fact::Guard(branch.clone(), self.guard(branch)?)),
            Question::Search(names, _) => {
                for name in names {
                    for query in search_terms(name, &["branch"]) {
                        let query = escaped(&query);
                        for hit in self.issues(&format!("q={query}"), 4, true)? {
                            facts.push(Fact::Ask(Question::Comments(hit.key)));
                            facts.push(Fact::Text(hit.description));
                        }
                    }
                    facts.push(Fact::Searched(name.clone()));
                }
            }
            Question::LatestText => {
                let since = jiff::Timestamp::now() - jiff::SignedDuration::from_mins(15);
                let since = format!("since={}", since.strftime("%FT%TZ"));
                facts.extend(
                    self.issues(&since, 1, false)?.into_iter().map(|it| Fact::Text(it.description)),
                );
                for comment in
                    client.pages(&format!("{root}/issues/comments?limit=50&{since}"), 2)?.0
                {
                    facts.extend(self.comment(&comment)?.map(Fact::Text));
                }
            }
            Question::Comments(key) => {
                facts.extend(self.comments(key)?.into_iter().map(Fact::Text))
            }
            Question::More(..) => unreachable!("pages are turned here, not by the caller"),
        }
        Ok(facts)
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

    fn issues(&self, filter: &str, pages: usize, whole: bool) -> Result<Vec<Ticket>> {
        let path = format!("{}/issues?state=all&limit=50&{filter}", self.root);
        let issues =
            if whole { self.client.all(&path, pages)? } else { self.client.pages(&path, pages)?.0 };
        issues.iter().map(|issue| self.ticket(issue)).collect()
    }

    /// This list has no pages.
    fn comments(&self, key: &Key) -> Result<Vec<Text>> {
        let comments =
            self.client.get(&format!("{}/issues/{}/comments", self.root, key.number()))?;
        let place =
            |comment: &Value| Ok(Place { on: key.clone(), comment: Some(comment["id"].number()?) });
        comments.list()?.iter().map(|comment| self.text(comment, place(comment)?)).collect()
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
