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
    thread::JoinHandle,
    time::{Duration, Instant},
};

use coda::{
    Error, Result,
    git::{Refs, Repo},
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
    Facts,
    address::Address,
    api::{Fact, Forge},
    connect,
    conventions::{Conventions, TRACKER_DOC, Tracked},
    dismissed::Dismissed,
    patience,
    site::Site,
};
use crate::{
    local::Local,
    survey::{Options, Unchecked},
};

/// Three rounds do, unless an answer runs over several pages.
const ROUNDS: usize = 12;
const EVERYTHING: &str = "pull requests and issues";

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
        ..Facts::default()
    };
    let mut forge = None;
    match pending.wait(repo, options) {
        Ok(asked) => {
            (facts.found, forge) = (asked.found, Some((asked.forge, asked.time)));
            facts.read_claims(repo);
        }
        Err(unasked) => facts.unchecked.extend(unasked),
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

impl Pending {
    /// The first answers, or else what there is to say of their absence.
    fn wait(self, repo: &Repo, options: &Options) -> Result<Asked, Option<Unchecked>> {
        let failed = |error| Some(Unchecked::failed(EVERYTHING, &error));
        let Some(site) = self.site.map_err(failed)? else {
            let advice = "set wrapup.forge to github, gitea or gitlab; otherwise to none";
            return Err(Site::unknown_host(&repo.config).map(|host| Unchecked {
                what: EVERYTHING.into(),
                why: format!("if {host} is a forge, {advice}"),
                routine: options.offline,
            }));
        };
        let Some(asking) = self.asking else {
            let why = format!("{} is not asked with --offline", site.host());
            return Err(Some(Unchecked::routine(EVERYTHING, why)));
        };
        (options.progress)(&format!("asking {}", site.host()));
        let broke_down = |_| Err(Error::new("asking the forge broke down"));
        asking.join().unwrap_or_else(broke_down).map_err(failed)
    }
}

impl Facts {
    fn read_claims(&mut self, repo: &Repo) {
        let place = |url: String| Address::within(self.site.as_ref()?, &url)?.place();
        self.claimed = crate::session::urls(repo).into_iter().filter_map(place).collect();
    }

    fn read_files(&mut self) {
        match (&self.conventions.tracked, self.conventions.folder()) {
            (Tracked::Elsewhere(tracker), _) => {
                let why = format!("{TRACKER_DOC} puts them in {tracker}");
                self.unchecked.push(Unchecked::routine("issues", why));
            }
            (Tracked::OnForge, _) | (_, None) => {}
            (_, Some(folder)) => {
                for key in folder.keys() {
                    match folder.ticket(&key) {
                        Ok(ticket) => self.found.add(Fact::Ticket(ticket)),
                        Err(error) => self.unchecked.push(Unchecked::failed(key.name(), &error)),
                    }
                }
            }
        }
    }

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
            self.ask_on(&*forge, Instant::now() + time, local, &mut history);
            self.released = releases::holding(&self.found, &self.arrivals, &history);
            match releases::mine(repo, &self.found) {
                Ok(tags) => self.tags = tags,
                Err(error) => self.unchecked.push(Unchecked::failed("releases", &error)),
            }
            self.note_fork(repo);
        }
        self.links = permalinks::find(self, &local.refs, &history.objects);
        Ok(())
    }

    /// Asks until the answers raise nothing new.
    fn ask_on(
        &mut self,
        forge: &dyn Forge,
        deadline: Instant,
        local: &mut Local,
        history: &mut History,
    ) {
        let mut later = questions::Later::default();
        for round in 2.. {
            let questions = later.next(self, local, forge);
            if questions.is_empty() || round > ROUNDS {
                let error = Error::new("the answer runs over too many pages");
                self.found.failed.extend(questions.into_iter().map(|it| (it, error.clone())));
                return;
            }
            let left = deadline.saturating_duration_since(Instant::now());
            self.found.take_in(forge.ask(questions, left));
            self.relate(local, history);
        }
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
