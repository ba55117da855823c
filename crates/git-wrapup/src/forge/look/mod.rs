//! Gathers what the forge and the tracker know of the work in this repository.
//!
//! The first round of questions needs only the names of the branches, and is asked while git
//! fetches. Each later round asks what the local facts and the answers so far have raised.

mod branches;
mod found;
mod history;
mod permalinks;
mod questions;
mod releases;
mod work;

use std::{
    collections::BTreeMap,
    thread::JoinHandle,
    time::{Duration, Instant},
};

use coda::{
    Error, Result,
    git::{ObjectId, Refs, Repo},
};

use self::history::History;
pub use self::{
    branches::{Branch, Fit},
    found::Found,
    permalinks::Linked,
    releases::Tag,
    work::{Arrival, Work},
};
use super::{
    address::Address,
    api::{Fact, Forge},
    connect,
    conventions::{Conventions, TRACKER_DOC, Tracked},
    dismissed::Dismissed,
    model::{Key, Place},
    patience,
    site::Site,
};
use crate::{
    local::Local,
    survey::{Options, Unchecked},
};

pub const DAY: i64 = 86_400;
/// For how long work that has no branch any more is looked after.
pub const LATELY: i64 = 7 * DAY;
/// Three rounds do, unless an answer runs over several pages.
const ROUNDS: usize = 12;
const EVERYTHING: &str = "pull requests and issues";

pub struct Facts {
    pub(super) site: Option<Site>,
    pub(super) conventions: Conventions,
    pub(super) dismissed: Dismissed,
    pub(super) found: Found,
    pub(super) branches: Vec<Branch>,
    /// The issues, pull requests and comments that the caller's session created.
    pub(super) claimed: Vec<Place>,
    /// What became of each merged pull request that reached the trunk.
    pub(super) arrivals: BTreeMap<u64, Arrival>,
    pub(super) work: Vec<Work>,
    pub(super) links: Vec<Linked>,
    /// The first release that holds a commit.
    pub(super) released: BTreeMap<ObjectId, String>,
    pub(super) tags: Vec<Tag>,
    pub(super) unchecked: Vec<Unchecked>,
}

pub struct Pending {
    site: Result<Option<Site>>,
    asking: Option<JoinHandle<Result<Asked>>>,
}

struct Asked {
    forge: Box<dyn Forge>,
    found: Found,
    /// What is left of the deadline. Time spent on local work does not count against it.
    time: Duration,
}

/// Starts asking, while the fetch and the local work go on. `refs` are from before the fetch.
pub fn begin(repo: &Repo, refs: &Refs, options: &Options) -> Pending {
    let site = Site::find(&repo.config);
    let asking = site.clone().ok().flatten().filter(|_| !options.offline).map(|site| {
        let (repo, refs) = (repo.clone(), refs.clone());
        std::thread::spawn(move || {
            let deadline = Instant::now() + patience(&repo)?;
            let left = || deadline.saturating_duration_since(Instant::now());
            let forge = connect(&repo, &site)?;
            let mut found = Found::default();
            found.take_in(forge.ask(questions::first(&repo.config, &refs, &site, &*forge), left()));
            match found.failed.first() {
                Some((_, error)) if found.failed.len() == found.asked.len() => Err(error.clone()),
                _ => Ok(Asked { forge, found, time: left() }),
            }
        })
    });
    Pending { site, asking }
}

/// Waits for the answers, and sets `Tip::merged` where a pull request is proof.
pub fn finish(pending: Pending, repo: &Repo, local: &mut Local, options: &Options) -> Facts {
    let site = pending.site.clone().unwrap_or_default();
    let mut facts = Facts {
        conventions: Conventions::read(repo, site.as_ref()),
        branches: branches::all(&repo.config, site.as_ref(), local),
        site,
        dismissed: Dismissed::default(),
        found: Found::default(),
        claimed: Vec::new(),
        arrivals: BTreeMap::new(),
        work: Vec::new(),
        links: Vec::new(),
        released: BTreeMap::new(),
        tags: Vec::new(),
        unchecked: Vec::new(),
    };
    let mut forge = None;
    match (pending.site, pending.asking) {
        (Ok(Some(site)), Some(asking)) => {
            (options.progress)(&format!("asking {}", site.host()));
            for url in crate::session::urls(repo) {
                if let Some(Address::Text { place }) = Address::within(&site, &url) {
                    facts.claimed.push(place);
                }
            }
            match asking.join().unwrap_or_else(|_| Err(Error::new("asking the forge broke down"))) {
                Ok(asked) => (facts.found, forge) = (asked.found, Some((asked.forge, asked.time))),
                Err(error) => facts.unchecked.push(Unchecked::failed(EVERYTHING, &error)),
            }
        }
        (Ok(Some(site)), None) => {
            let why = format!("{} is not asked with --offline", site.host());
            facts.unchecked.push(Unchecked::routine(EVERYTHING, why));
        }
        (Ok(None), _) => facts.unchecked.extend(Site::unknown_host(&repo.config).map(|host| {
let why = format!("if {host} is a forge, set wrapup.forge to github, gitea or gitlab; otherwise to none");
Unchecked { routine: options.offline, ..Unchecked::routine(EVERYTHING, why) }
})),
        (Err(error), _) => facts.unchecked.push(Unchecked::failed(EVERYTHING, &error)),
    }
    facts.read_files();

    let has_tracker =
        facts.found.tickets.values().any(|ticket| ticket.open || facts.site.is_some())
            || matches!(facts.conventions.tracked, Tracked::Elsewhere(_));
    if (forge.is_some() || has_tracker)
        && let Err(error) = facts.follow_up(repo, local, forge)
    {
        facts.unchecked.push(Unchecked::failed(EVERYTHING, &error));
    }
    facts
}

impl Facts {
    pub(super) fn is_claimed(&self, key: &Key) -> bool {
        self.claimed.iter().any(|place| place.on == *key && place.comment.is_none())
    }

    fn read_files(&mut self) {
        if let Tracked::Elsewhere(tracker) = &self.conventions.tracked {
            self.unchecked.push(Unchecked::routine(
                "issues",
                format!("{TRACKER_DOC} puts them in {tracker}"),
            ));
        }
        let is_used = matches!(self.conventions.tracked, Tracked::Anywhere | Tracked::InFiles);
        let Some(folder) = self.conventions.folder().filter(|_| is_used) else { return };
        for key in folder.keys() {
            match folder.ticket(&key) {
                Ok(ticket) => self.found.add(Fact::Ticket(ticket)),
                Err(error) => self.unchecked.push(Unchecked::failed(key.to_string(), &error)),
            }
        }
    }

    /// Relates the answers to the local facts, and asks on until that raises nothing new.
    fn follow_up(
        &mut self,
        repo: &Repo,
        local: &mut Local,
        forge: Option<(Box<dyn Forge>, Duration)>,
    ) -> Result<()> {
        match Dismissed::read(repo) {
            Ok(dismissed) => self.dismissed = dismissed,
            Err(error) => self.unchecked.push(Unchecked::failed("what was dismissed", &error)),
        }
        let mut history = History::new(repo, local)?;
        self.relate(local, &mut history);
        if let Some((forge, time)) = forge {
            let deadline = Instant::now() + time;
            let mut questions = questions::Later::default();
            for round in 2.. {
                let questions = questions.next(self, local, &*forge);
                if questions.is_empty() {
                    break;
                } else if round > ROUNDS {
                    let error = Error::new("the answer runs over too many pages");
                    self.found
                        .failed
                        .extend(questions.into_iter().map(|question| (question, error.clone())));
                    break;
                }
                self.found.take_in(
                    forge.ask(questions, deadline.saturating_duration_since(Instant::now())),
                );
                self.relate(local, &mut history);
            }
            self.released = releases::holding(&self.found, &self.arrivals, &history);
            self.tags = releases::mine(repo, &self.found).unwrap_or_else(|error| {
                self.unchecked.push(Unchecked::failed("releases", &error));
                Vec::new()
            });
            self.note_fork(repo);
        }
        self.links = permalinks::find(self, &local.refs, &history.objects);
        Ok(())
    }

    fn relate(&mut self, local: &mut Local, history: &mut History) {
        branches::match_pulls(&mut self.branches, &self.found);
        self.arrivals = work::arrivals(self, local.now, history);
        branches::prove(self, local);
        self.work = work::all(self, local.now, history);
    }

    /// With only a fork for a remote, the pull requests are somewhere that was not asked.
    fn note_fork(&mut self, repo: &Repo) {
        let is_adrift = |branch: &Branch| {
            branch.hosted.is_some() && branch.pull.is_none() && branch.landed().is_none()
        };
        if let (Some(parent), Some(site)) = (&self.found.fork_of, &self.site)
            && repo.config.get("wrapup.remote").is_none()
            && self.branches.iter().any(is_adrift)
        {
            let error = Error::new(format!("{} is a fork of it", site.slug)).hint(
                "add it as the remote upstream, or set wrapup.remote if work lands in the fork",
            );
            self.unchecked.push(Unchecked::failed(format!("pull requests in {parent}"), &error));
        }
    }
}
