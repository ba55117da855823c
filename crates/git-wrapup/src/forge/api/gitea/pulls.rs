//! Finds Gitea's pull requests. There is no filter by head, so the open and the latest closed ones
//! are listed once.

use coda::{Result, git::ObjectId};
use serde_json::Value;

use super::{Gitea, replies::progress};
use crate::forge::{
    api::{Fact, client::escaped, json::Json, once, side_by_side},
    model::{Guard, Hosted, LATELY, Stage},
};

const OPEN_PAGES: usize = 6;
const CLOSED_PAGES: usize = 2;

pub struct Listed {
    pulls: Vec<Value>,
    whole: bool,
}

impl Gitea {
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
            let (mut pulls, whole) = self.client.pages(&path, pages)?;
            // A pull request whose commits are lost has no head, and tells of no branch.
            pulls.retain(|pull| pull["head"]["sha"] != "");
            Ok(Listed { pulls, whole })
        })
    }

    /// While its branch exists, a merged pull request may be given that branch's present tip for a
    /// head, which would pass for proof of whatever was pushed later. Its own ref stays put.
    pub(super) fn settled(&self, json: &Value) -> Result<Fact> {
        let mut pull = self.pull(json)?;
        let own = format!("refs/pull/{}/head", pull.number);
        if pull.stage == Stage::Merged && json["head"]["ref"] != own {
            let refs = self.client.find(&format!("{}/git/{own}", self.root))?.unwrap_or_default();
            let head = refs
                .each()
                .find(|it| it["ref"] == own)
                .and_then(|it| it["object"]["sha"].commit().ok());
            pull.head = head.unwrap_or(ObjectId::null(pull.head.kind()));
        }
        Ok(Fact::Pull(pull))
    }

    pub(super) fn pulls(&self, wanted: impl Fn(&Value) -> bool) -> Result<Vec<Fact>> {
        let all = self.listed(true)?.pulls.iter().chain(&self.listed(false)?.pulls);
        all.filter(|pull| wanted(pull)).map(|pull| self.settled(pull)).collect()
    }

    pub(super) fn pulls_named(&self, name: &str) -> Result<Vec<Fact>> {
        let mut facts = self.pulls(|pull| pull["head"]["label"] == name)?;
        if facts.is_empty() && !(self.listed(true)?.whole && self.listed(false)?.whole) {
            let base = escaped(&self.repository()?["default_branch"].text());
            if let Some(pull) =
                self.client.find(&format!("{}/pulls/{base}/{}", self.root, escaped(name)))?
            {
                facts.push(self.settled(&pull)?);
            }
        }
        Ok(facts)
    }

    pub(super) fn my_pulls(&self, open: bool) -> Result<Vec<Fact>> {
        let (me, since) = (self.me()?, jiff::Timestamp::now().as_second() - LATELY);
        let is_wanted = |pull: &&Value| {
            pull["user"]["login"] == **me && (open || pull["closed_at"].time() >= Some(since))
        };
        let mine = self.listed(open)?.pulls.iter().filter(is_wanted).collect();
        side_by_side(mine, |pull| self.settled(pull)).into_iter().collect()
    }

    pub(super) fn commits(&self, number: u64) -> Result<Vec<ObjectId>> {
        let path =
            format!("{}/pulls/{number}/commits?verification=false&files=false&limit=50", self.root);
        self.client.pages(&path, 5)?.0.iter().map(|commit| commit["sha"].commit()).collect()
    }

    pub(super) fn progress(&self, number: u64) -> Result<Vec<Fact>> {
        let (client, root) = (&self.client, &self.root);
        let pull = client.get(&format!("{root}/pulls/{number}"))?;
        let reviews = client.all(&format!("{root}/pulls/{number}/reviews?limit=50"), 10)?;
        let base =
            client.find(&format!("{root}/branches/{}", escaped(&pull["base"]["ref"].text())))?;
        let progress = progress(&pull, &reviews, &base.unwrap_or_default());
        Ok(vec![self.checks(pull["head"]["sha"].commit()?)?, Fact::Progress(number, progress)])
    }

    pub(super) fn guard(&self, Hosted { slug, name }: &Hosted) -> Result<Guard> {
        let branch = self.client.find(&format!("/v1/repos/{slug}/branches/{}", escaped(name)))?;
        let based = |pulls: &[Value]| -> Result<_> {
            pulls
                .iter()
                .filter(|pull| pull["base"]["ref"] == **name)
                .map(|pull| pull["number"].number())
                .collect()
        };
        let base_of = if *slug == self.client.site.slug && self.listed(true)?.whole {
            based(&self.listed(true)?.pulls)?
        } else {
            // Older servers ignore this filter.
            let path =
                format!("/v1/repos/{slug}/pulls?state=open&limit=50&base_branch={}", escaped(name));
            based(&self.client.all(&path, 20)?)?
        };
        Ok(Guard { protected: branch.is_some_and(|branch| branch["protected"].is_true()), base_of })
    }
}
