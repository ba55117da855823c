//! Gathers what the forge and the tracker know of the work in this repository.
//!
//! The first round of questions needs only the names of the branches, and is asked while git
//! fetches. Each later round asks what the local facts and the answers so far have raised.

mod branches;
mod history;
mod permalinks;
mod questions;
mod releases;
mod work;

use std::{
    collections::BTreeSet,
    thread::JoinHandle,
    time::{Duration, Instant},
};

use coda::{
    Error, ErrorKind, Result,
    git::{Refs, Repo},
};

use self::history::History;
use crate::{
    forge::{
        address::Address,
        api::{Fact, Forge},
        connect::{connect, timeout},
        conventions::{Conventions, TRACKER_DOC, Tracked},
        dismissed::Dismissed,
    },
    local::Local,
    model::{Options, Unchecked, tracker::Site},
    session::{account::Session, entry::Claim},
    sources::forge::{answers::Answers, branch::ForgeBranch, facts::ForgeFacts},
};

/// Three rounds do, unless an answer runs over several pages.
const ROUNDS: usize = 12;
const EVERYTHING: &str = "pull requests and issues";

pub struct Pending {
    site: Result<Option<Site>>,
    asking: Option<JoinHandle<Result<(Connected, Answers)>>>,
}

struct Connected {
    forge: Box<dyn Forge>,
    /// What is left of the deadline. Time spent on local work does not count against it.
    time: Duration,
}

/// Starts asking, while the fetch and the local work go on. `refs` are from before the fetch.
pub fn begin(repo: &Repo, refs: &Refs, options: &Options) -> Pending {
    let site = Site::find(&repo.config);
    let asking = site.clone().ok().flatten().filter(|_| !options.offline).map(|site| {
        let (repo, refs) = (repo.clone(), refs.clone());
        std::thread::spawn(move || first_round(&repo, &refs, &site))
    });
    Pending { site, asking }
}

fn first_round(repo: &Repo, refs: &Refs, site: &Site) -> Result<(Connected, Answers)> {
    let deadline = Instant::now() + timeout(repo)?;
    let left = || deadline.saturating_duration_since(Instant::now());
    let forge = connect(repo, site)?;
    let mut answers = Answers::default();
    answers.add_all(forge.ask(questions::first(&repo.config, refs, site, &*forge), left()));
    match answers.failed.first() {
        Some((_, error)) if answers.failed.len() == answers.asked.len() => Err(error.clone()),
        _ => Ok((Connected { forge, time: left() }, answers)),
    }
}

/// Waits for the answers, and asks what they raise.
pub fn finish(
    pending: Pending,
    repo: &Repo,
    local: &Local,
    caller: Option<&Session>,
    options: &Options,
) -> ForgeFacts {
    let site = pending.site.clone().unwrap_or_default();
    let mut facts = ForgeFacts {
        conventions: Conventions::read(repo, site.as_ref()),
        branches: branches::all(&repo.config, site.as_ref(), local),
        site,
        ..ForgeFacts::default()
    };
    let forge = facts.wait(pending, repo, options).unwrap_or_else(|error| {
        facts.is_down = error.kind != ErrorKind::Absent;
        facts.unchecked.push(Unchecked::failed(EVERYTHING, &error));
        None
    });
    facts.read_claims(caller.filter(|_| forge.is_some()));
    facts.read_files();

    let has_tracker =
        facts.answers.tickets.values().any(|ticket| ticket.open || facts.site.is_some())
            || matches!(facts.conventions.tracked, Tracked::Elsewhere(_));
    if (forge.is_some() || has_tracker)
        && let Err(error) = facts.follow_up(repo, local, forge)
    {
        facts.unchecked.push(Unchecked::failed(EVERYTHING, &error));
    }
    facts
}

impl ForgeFacts {
    /// Takes the first answers. If the forge was not asked, it notes why.
    fn wait(
        &mut self,
        pending: Pending,
        repo: &Repo,
        options: &Options,
    ) -> Result<Option<Connected>> {
        let Some(site) = pending.site? else {
            let advice = "set wrapup.forge to github, gitea or gitlab; otherwise to none";
            self.unchecked.extend(Site::unknown_host(&repo.config).map(|host| Unchecked {
                what: EVERYTHING.into(),
                why: format!("if {host} is a forge, {advice}"),
                routine: options.offline,
            }));
            return Ok(None);
        };
        let Some(asking) = pending.asking else {
            let why = format!("{} is not asked with --offline", site.host());
            self.unchecked.push(Unchecked::routine(EVERYTHING, why));
            return Ok(None);
        };
        (options.progress)(&format!("asking {}", site.host()));
        let (forge, answers) =
            asking.join().map_err(|_| Error::new("asking the forge broke down"))??;
        self.answers = answers;
        Ok(Some(forge))
    }

    fn read_claims(&mut self, caller: Option<&Session>) {
        let claims = caller.into_iter().flat_map(|session| &session.claims);
        let places = claims.filter_map(|made| match &made.claim {
            Claim::Url(url) => Address::within(self.site.as_ref()?, url)?.place(),
            _ => None,
        });
        self.claimed = places.collect();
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
                        Ok(ticket) => self.answers.add(Fact::Ticket(ticket)),
                        Err(error) => self.unchecked.push(Unchecked::failed(key.name(), &error)),
                    }
                }
            }
        }
    }

    fn follow_up(&mut self, repo: &Repo, local: &Local, forge: Option<Connected>) -> Result<()> {
        match Dismissed::read(repo) {
            Ok(dismissed) => self.dismissed = dismissed,
            Err(error) => self.unchecked.push(Unchecked::failed("what was dismissed", &error)),
        }
        let mut history = History::new(repo, local)?;
        self.relate(local, &mut history);
        if let Some(forge) = forge {
            self.keep_asking(forge, local, &mut history);
            self.released = releases::holding(self, &history.objects);
            match releases::mine(repo, &self.answers) {
                Ok(tags) => self.tags = tags,
                Err(error) => self.unchecked.push(Unchecked::failed("releases", &error)),
            }
            self.note_fork(repo);
        }
        self.links = permalinks::find(self, &history.objects);
        Ok(())
    }

    /// Asks until the answers raise nothing new.
    fn keep_asking(&mut self, connected: Connected, local: &Local, history: &mut History) {
        let (forge, deadline) = (&*connected.forge, Instant::now() + connected.time);
        let mut offered = BTreeSet::new();
        for round in 2.. {
            let questions = questions::next(self, local, forge, &mut offered);
            if questions.is_empty() || round > ROUNDS {
                let error = Error::new("the answer runs over too many pages");
                self.answers.failed.extend(questions.into_iter().map(|it| (it, error.clone())));
                return;
            }
            let left = deadline.saturating_duration_since(Instant::now());
            self.answers.add_all(forge.ask(questions, left));
            self.relate(local, history);
        }
    }

    fn relate(&mut self, local: &Local, history: &mut History) {
        branches::match_pulls(&mut self.branches, &self.answers);
        self.arrivals = work::arrivals(self, local.now, history);
        branches::prove(self);
        self.work = work::all(self, local.now, history);
    }

    /// With only a fork for a remote, the pull requests are somewhere that was not asked.
    fn note_fork(&mut self, repo: &Repo) {
        let is_unmatched =
            |it: &ForgeBranch| it.hosted.is_some() && it.pull.is_none() && it.landed().is_none();
        if let (Some(parent), Some(site)) = (&self.answers.fork_of, &self.site)
            && repo.config.get("wrapup.remote").is_none()
            && self.branches.iter().any(is_unmatched)
        {
            let hint =
                "add it as the remote upstream, or set wrapup.remote if work lands in the fork";
            let error = Error::new(format!("{} is a fork of it", site.slug)).hint(hint);
            self.unchecked.push(Unchecked::failed(format!("pull requests in {parent}"), &error));
        }
    }
}
