//! Gitea and Forgejo, through their REST API.

mod replies;
mod tracker;

use std::{sync::OnceLock, time::Duration};

use coda::{Result, git::ObjectId};
use serde_json::Value;

use self::replies::progress;
use super::{
    Among, Answer, Fact, Forge, Question,
    client::{Client, escaped},
    json::Json,
    once, search_terms, side_by_side,
};
use crate::forge::model::{Check, Guard, Hosted, Key, Outcome, Place, Pull, Release, Text, Ticket};

const OPEN_PAGES: usize = 6;
const CLOSED_PAGES: usize = 2;

pub struct Gitea {
    client: Client,
    root: String,
    me: OnceLock<Result<String>>,
    repository: OnceLock<Result<Value>>,
    /// There is no filter by head, so the open and the latest closed pull requests are listed once.
    open: OnceLock<Result<Listed>>,
    closed: OnceLock<Result<Listed>>,
}

struct Listed {
    pulls: Vec<Pull>,
    whole: bool,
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

    fn listed(&self, open: bool) -> Result<&Listed> {
        let (cell, state, pages) = if open {
            (&self.open, "open", OPEN_PAGES)
        } else {
            (&self.closed, "closed", CLOSED_PAGES)
        };
        once(cell, || {
            if self.repository()?["has_pull_requests"] == false {
                return Ok(Listed { pulls: Vec::new(), whole: true });
            }
            let path = format!("{}/pulls?state={state}&sort=recentupdate&limit=50", self.root);
            let (pulls, whole) = self.client.pages(&path, pages)?;
            // A pull request whose commits are lost has no head, and tells of no branch.
            let pulls = pulls.iter().filter(|pull| pull["head"]["sha"] != "");
            Ok(Listed { pulls: pulls.map(|pull| self.pull(pull)).collect::<Result<_>>()?, whole })
        })
    }

    fn pulls(&self, wanted: impl Fn(&Pull) -> bool) -> Result<Vec<Fact>> {
        let all = self.listed(true)?.pulls.iter().chain(&self.listed(false)?.pulls);
        Ok(all.filter(|pull| wanted(pull)).cloned().map(Fact::Pull).collect())
    }

    fn my_pulls(&self, open: bool) -> Result<Vec<Fact>> {
        let mine = self.listed(open)?.pulls.iter().filter(|pull| pull.description.mine);
        Ok(mine.cloned().map(Fact::Pull).collect())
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
                        facts.extend(self.comment(&activity["comment"])?.map(Fact::Text));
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
            Question::PullsNamed(name) => {
                facts = self.pulls(|pull| pull.branch == *name)?;
                if facts.is_empty() && !(self.listed(true)?.whole && self.listed(false)?.whole) {
                    let base = escaped(&self.repository()?["default_branch"].text());
                    if let Some(pull) =
                        client.find(&format!("{root}/pulls/{base}/{}", escaped(name)))?
                    {
                        facts.push(Fact::Pull(self.pull(&pull)?));
                    }
                }
            }
            Question::PullsWith(id) => facts = self.pulls(|pull| pull.head == *id)?,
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
                    Some(_) => facts.push(Fact::Pull(
                        self.pull(&client.get(&format!("{root}/pulls/{}", key.number()))?)?,
                    )),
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

    fn guard(&self, Hosted { slug, name }: &Hosted) -> Result<Guard> {
        let branch = self.client.find(&format!("/v1/repos/{slug}/branches/{}", escaped(name)))?;
        let mut base_of = Vec::new();
        if *slug == self.client.site.slug && self.listed(true)?.whole {
            base_of.extend(
                self.listed(true)?.pulls.iter().filter(|it| it.base == *name).map(|it| it.number),
            );
        } else {
            // Older servers ignore the filter.
            let path =
                format!("/v1/repos/{slug}/pulls?state=open&limit=50&base_branch={}", escaped(name));
            for pull in
                self.client.all(&path, 20)?.iter().filter(|pull| pull["base"]["ref"] == **name)
            {
                base_of.push(pull["number"].number()?);
            }
        }
        Ok(Guard { protected: branch.is_some_and(|branch| branch["protected"].is_true()), base_of })
    }

    fn checks(&self, id: ObjectId) -> Result<Fact> {
        let mut checks: Vec<Check> = Vec::new();
        for page in 1..=10 {
            let status = self
                .client
                .get(&format!("{}/commits/{id}/status?limit=50&page={page}", self.root))?;
            checks.extend(status["statuses"].each().map(|status| Check {
                name: status["context"].text(),
                outcome: match status["status"].as_str() {
                    Some("pending") => Outcome::Pending,
                    Some("error" | "failure") => Outcome::Failed,
                    _ => Outcome::Passed,
                },
            }));
            if checks.len() < page * 50 {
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
