//! GitLab, through its REST API, and GraphQL where that saves requests.

mod pulls;
mod replies;
mod tracker;

use std::{sync::OnceLock, time::Duration};

use coda::Result;
use serde_json::Value;

use super::{
    Among, Answer, Fact, Forge, Question,
    client::{Client, escaped},
    json::Json,
    once, search_terms, side_by_side,
};
use crate::forge::model::{Key, Release, Text};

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

    fn answer(&self, question: &Question) -> Result<Vec<Fact>> {
        Ok(match question {
            Question::Repository => {
                let project = self.project()?;
                let parent = project["forked_from_project"]["path_with_namespace"].as_str();
                let default_branch = project["default_branch"].text();
                vec![Fact::Repository { default_branch, fork_of: parent.map(str::to_owned) }]
            }
            Question::MyOpenPulls => self.pulls("scope=created_by_me&state=opened", 3)?,
            Question::MyLatestPulls => self.pulls("scope=created_by_me&order_by=updated_at", 1)?,
            Question::MyLatestComments => self.latest_comments("/v4")?,
            Question::Releases => self.releases()?,
            Question::PullsNamed(name) => self.pulls_named(&[name])?,
            Question::PullsWith(id) => self.pulls_with(id)?,
            Question::CommitsOf(number) => vec![Fact::Commits(*number, self.commits(*number)?)],
            Question::Progress(number) => self.progress(*number)?,
            Question::Checks(id) => vec![Fact::Checks(*id, self.checks(id)?)],
            Question::About(key) => Vec::from_iter(self.about(key)?),
            Question::Guard(branch) => vec![Fact::Guard(branch.clone(), self.guard(branch)?)],
            Question::Search(names, _) => self.links(names)?,
            Question::LatestText => self.latest_text()?,
            Question::Comments(_) | Question::More(..) => {
                unreachable!("no answer from GitLab asks these")
            }
        })
    }

    /// GitLab has no drafts; a release dated in the future comes nearest.
    fn releases(&self) -> Result<Vec<Fact>> {
        let releases = self.client.get(&format!("{}/releases?per_page=50", self.root))?;
        let tags = self.client.get(&format!("{}/repository/tags?per_page=50", self.root))?;
        let release = |it: &Value| {
            Fact::Release(Release {
                tag: it["tag_name"].text(),
                draft: it["upcoming_release"].is_true(),
            })
        };
        let tag =
            |it: &Value| Some(Fact::Tag(it["name"].text(), it["commit"]["id"].commit().ok()?));
        Ok(releases.list()?.iter().map(release).chain(tags.each().filter_map(tag)).collect())
    }

    fn about(&self, key: &Key) -> Result<Option<Fact>> {
        match (self.client.find(&self.path(key))?, key) {
            (Some(pull), Key::Pull(_)) => self.pull(&pull),
            (Some(issue), _) => Ok(Some(Fact::Ticket(self.ticket(&issue, Key::Issue)?))),
            (None, _) => Ok(None),
        }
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

    fn latest_text(&self) -> Result<Vec<Fact>> {
        let mut facts = self.latest_comments(&self.root)?;
        for (kind, key) in KINDS {
            let path = format!("{}/{kind}?order_by=updated_at&per_page=20", self.root);
            for it in self.client.get(&path)?.list()? {
                facts.push(Fact::Text(self.ticket(it, key)?.description));
            }
        }
        Ok(facts)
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
