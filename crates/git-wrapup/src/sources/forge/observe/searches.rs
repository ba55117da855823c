//! Takes the search for links from one survey to the next.
//!
//! A forge allows only so many searches. `searched.json` says when each branch was last searched for,
//! so that the others come first next time.

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    path::PathBuf,
};

use coda::{ErrorKind, git::Repo, time::DAY};
use serde::{Deserialize, Serialize};

use crate::{
    forge::{api::Question, model::Hosted},
    sources::forge::facts::ForgeFacts,
};

const VERSION: u32 = 1;
/// How long a search that found no link stands in for one that the rate limit forbids.
const TRUSTED_IN_A_SURVEY: i64 = DAY;
const TRUSTED_IN_A_CLEAN_UP: i64 = 10 * 60;

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    /// By `SERVER/SLUG:BRANCH`.
    branches: HashMap<String, Outcome>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Outcome {
    time: i64,
    is_linked: bool,
}

pub struct EarlierSearches {
    path: PathBuf,
    server: String,
    outcomes: HashMap<String, Outcome>,
    trusted_since: i64,
}

impl EarlierSearches {
    /// Without the file, no branch has been searched for.
    pub fn read(repo: &Repo, server: &str, now: i64, is_clean_up: bool) -> Self {
        let path = repo.state_dir().join("searched.json");
        let stored = fs::read(&path).ok().and_then(|it| serde_json::from_slice::<Stored>(&it).ok());
        let outcomes = stored.filter(|it| it.version == VERSION).map(|it| it.branches);
        let trusted_since =
            now - if is_clean_up { TRUSTED_IN_A_CLEAN_UP } else { TRUSTED_IN_A_SURVEY };
        Self { path, server: server.into(), outcomes: outcomes.unwrap_or_default(), trusted_since }
    }

    fn key(&self, Hosted { slug, name }: &Hosted) -> String {
        format!("{}/{slug}:{name}", self.server)
    }

    pub fn time(&self, branch: &Hosted) -> Option<i64> {
        self.outcomes.get(&self.key(branch)).map(|it| it.time)
    }

    pub fn found_no_link(&self, branch: &Hosted) -> bool {
        let outcome = self.outcomes.get(&self.key(branch));
        outcome.is_some_and(|it| !it.is_linked && it.time >= self.trusted_since)
    }

    /// Stores this survey's searches, and lets earlier ones stand in where the rate limit forbade one.
    pub fn conclude(mut self, facts: &mut ForgeFacts, now: i64) {
        let answers = &mut facts.answers;
        facts.searched = answers.searched();
        let linked: BTreeSet<_> = facts.links.iter().map(|link| &link.to).collect();
        for branch in facts.searched.iter().chain(linked.iter().copied()) {
            let outcome = Outcome { time: now, is_linked: linked.contains(branch) };
            self.outcomes.insert(self.key(branch), outcome);
        }
        let has_news = !facts.searched.is_empty() || !linked.is_empty();
        let hosted = || facts.branches.iter().filter_map(|branch| branch.hosted.as_ref());

        answers.failed.retain(|(question, error)| match question.first() {
            Question::Search(search) if error.kind == ErrorKind::RateLimited => {
                !search.branches.iter().all(|branch| self.found_no_link(branch))
            }
            _ => true,
        });
        let is_search = |question: &Question| matches!(question.first(), Question::Search(_));
        let mut broken = answers.failed.iter().filter(|it| it.1.kind != ErrorKind::RateLimited);
        if answers.has_read_new_text() && !broken.any(|(question, _)| is_search(question)) {
            facts.searched.extend(hosted().filter(|it| self.found_no_link(it)).cloned());
        }

        let present: BTreeSet<_> = hosted().map(|branch| self.key(branch)).collect();
        self.outcomes.retain(|key, _| present.contains(key));
        let stored = serde_json::to_vec(&Stored { version: VERSION, branches: self.outcomes });
        if let Some(json) = stored.ok().filter(|_| has_news) {
            _ = coda::file::replace_cache(&self.path, &json);
        }
    }
}
