//! Gathers what the forge and the tracker know of the work in this repository.
//!
//! The first round of questions needs only the names of the branches, and is asked while git
//! fetches. Each later round asks what the local facts and the answers so far have raised.

mod bases;
mod branches;
mod focus;
mod history;
mod permalinks;
mod questions;
mod releases;
mod searches;
mod work;

use std::{
    thread::JoinHandle,
    time::{Duration, Instant},
};

use coda::{
    Error, ErrorKind, Result,
    git::{Refs, Repo},
};

use self::{focus::Focus, history::History, questions::Asker, searches::EarlierSearches};
use crate::{
    forge::{
        address::Address,
        api::{Fact, Forge, connect, timeout},
        conventions::{Conventions, TRACKER_DOC, Tracked},
        dismissed::Dismissed,
    },
    local::Local,
    model::{Options, Unchecked, tracker::Site},
    sources::forge::{answers::Answers, branch::ForgeBranch, facts::ForgeFacts},
};

/// Four rounds do, unless an answer runs over several pages.
const ROUNDS: usize = 12;
const EVERYTHING: &str = "pull requests and issues";

pub struct Pending {
    facts: ForgeFacts,
    asking: Option<JoinHandle<Result<(Connected, Answers)>>>,
}

struct Connected {
    forge: Box<dyn Forge>,
    /// What is left of the deadline. Time spent on local work does not count against it.
    time: Duration,
}

/// Starts asking, while the fetch and the local work go on. `refs` are from before the fetch.
pub fn begin(repo: &Repo, refs: &Refs, options: &Options) -> Pending {
    let (mut facts, mut asking) = (ForgeFacts::default(), None);
    let site = Site::find(&repo.config);
    facts.site = site.clone().unwrap_or_default();
    match site {
        Ok(Some(site)) if options.offline => {
            let why = format!("{} is not asked with --offline", site.host());
            facts.unchecked.push(Unchecked::routine(EVERYTHING, why));
        }
        Ok(Some(site)) => {
            let (repo, refs, is_focused) = (repo.clone(), refs.clone(), !options.only.is_empty());
            asking = Some(std::thread::spawn(move || first_round(&repo, &refs, &site, is_focused)));
        }
        Ok(None) => facts.unchecked.extend(Site::unknown_host(&repo.config).map(|host| {
            let advice = "set wrapup.forge to github, gitea or gitlab; otherwise to none";
            let why = format!("if {host} is a forge, {advice}");
            Unchecked { what: EVERYTHING.into(), why, routine: options.offline }
        })),
        Err(error) => facts.note_no_answer(&error),
    }
    Pending { facts, asking }
}

fn first_round(
    repo: &Repo,
    refs: &Refs,
    site: &Site,
    is_focused: bool,
) -> Result<(Connected, Answers)> {
    let deadline = Instant::now() + timeout(repo)?;
    let left = || deadline.saturating_duration_since(Instant::now());
    let forge = connect(repo, site)?;
    let mut answers = Answers::default();
    answers.add_all(forge.ask(questions::first(&repo.config, refs, is_focused), left()));
    match answers.failed.first() {
        Some((_, error)) if answers.failed.len() == answers.asked.len() => Err(error.clone()),
        _ => Ok((Connected { forge, time: left() }, answers)),
    }
}

/// Waits for the answers, and asks what they raise.
pub fn finish(
    Pending { mut facts, asking }: Pending,
    repo: &Repo,
    local: &Local,
    published: &[&str],
    options: &Options,
) -> ForgeFacts {
    facts.conventions = Conventions::read(repo, facts.site.as_ref());
    facts.branches = branches::all(&repo.config, facts.site.as_ref(), local);
    let mut connected = None;
    if let (Some(asking), Some(site)) = (asking, &facts.site) {
        (options.progress)(&format!("asking {}", site.host()));
        match asking
            .join()
            .unwrap_or_else(|_| Err(Error::new("the request to the forge failed unexpectedly")))
        {
            Ok((forge, answers)) => (connected, facts.answers) = (Some(forge), answers),
            Err(error) => facts.note_no_answer(&error),
        }
    }
    if connected.is_some() {
        facts.read_claims(published);
    }
    facts.read_files();

    let has_tracker =
        facts.answers.tickets.values().any(|ticket| ticket.open || facts.site.is_some())
            || matches!(facts.conventions.tracked, Tracked::Elsewhere(_));
    if (connected.is_some() || has_tracker)
        && let Err(error) = facts.follow_up(repo, local, connected, options.only)
    {
        facts.unchecked.push(Unchecked::failed(EVERYTHING, &error));
    }
    facts
}

impl ForgeFacts {
    fn note_no_answer(&mut self, error: &Error) {
        self.is_down = error.kind != ErrorKind::Absent;
        self.unchecked.push(Unchecked::failed(EVERYTHING, error));
    }

    fn read_claims(&mut self, published: &[&str]) {
        let places =
            published.iter().filter_map(|url| Address::within(self.site.as_ref()?, url)?.place());
        self.claimed = places.collect();
    }

    fn read_files(&mut self) {
        match (&self.conventions.tracked, self.conventions.folder()) {
            (Tracked::Elsewhere(tracker), _) => {
                let why = format!("{TRACKER_DOC} puts them in {tracker}");
                self.unchecked.push(Unchecked::routine("issues", why));
            }
            (Tracked::Unclear(why), _) => {
                self.unchecked.push(Unchecked::routine("issues", format!("{TRACKER_DOC} {why}")));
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

    fn follow_up(
        &mut self,
        repo: &Repo,
        local: &Local,
        connected: Option<Connected>,
        only: &[String],
    ) -> Result<()> {
        match Dismissed::read(repo) {
            Ok(dismissed) => self.dismissed = dismissed,
            Err(error) => self.unchecked.push(Unchecked::failed("what was dismissed", &error)),
        }
        let mut history = History::new(repo, local)?;
        self.relate(repo, local, &mut history);
        let Some((Connected { forge, time }, site)) = connected.zip(self.site.as_ref()) else {
            self.links = permalinks::find(self, &history.objects);
            return Ok(());
        };
        let earlier = EarlierSearches::read(repo, site.server(), local.now, !only.is_empty());
        let focus = Focus::new(only, &self.branches, local);
        let asker = Asker { forge: &*forge, focus, earlier: &earlier, offered: Default::default() };
        self.keep_asking(asker, Instant::now() + time, repo, local, &mut history);
        self.released = releases::holding(self, &history.objects);
        match releases::mine(repo, &self.answers) {
            Ok(tags) => self.tags = tags,
            Err(error) => self.unchecked.push(Unchecked::failed("releases", &error)),
        }
        self.note_fork(repo);
        self.links = permalinks::find(self, &history.objects);
        earlier.conclude(self, local.now);
        Ok(())
    }

    /// Asks until the answers raise nothing new.
    fn keep_asking(
        &mut self,
        mut asker: Asker,
        deadline: Instant,
        repo: &Repo,
        local: &Local,
        history: &mut History,
    ) {
        for round in 2.. {
            let questions = questions::next(&mut asker, self, local);
            if questions.is_empty() || round > ROUNDS {
                let error = Error::new("the answer runs over too many pages");
                self.answers.failed.extend(questions.into_iter().map(|it| (it, error.clone())));
                return;
            }
            let left = deadline.saturating_duration_since(Instant::now());
            self.answers.add_all(asker.forge.ask(questions, left));
            self.relate(repo, local, history);
        }
    }

    fn relate(&mut self, repo: &Repo, local: &Local, history: &mut History) {
        branches::match_pulls(&mut self.branches, &self.answers);
        self.lines = bases::lines(self, local);
        for branch in &mut self.branches {
            branch.is_long_lived |=
                self.lines.iter().any(|line| branch.names.first() == Some(&line.name));
        }
        bases::retarget(self, repo, &history.objects, local);
        self.arrivals = work::arrivals(self, local, history);
        branches::prove(self);
        self.work = work::all(self, local.now, history);
    }

    /// With only a fork for a remote, the pull requests are somewhere that was not asked.
    fn note_fork(&mut self, repo: &Repo) {
        let (Some(parent), Some(site)) = (&self.answers.fork_of, &self.site) else { return };
        self.is_lone_fork = repo.config.get("wrapup.remote").is_none();
        let is_open_question = |it: &ForgeBranch| match it.landed() {
            Some(_) => it.is_on_forge,
            None => it.hosted.is_some() && it.pull.is_none(),
        };
        let mut branches = self.branches.iter().filter(|it| !it.is_long_lived);
        if self.is_lone_fork && branches.any(is_open_question) {
            let hint =
                "add it as the remote upstream, or set wrapup.remote if work lands in the fork";
            let error = Error::new(format!("{} is a fork of it", site.slug)).hint(hint);
            self.unchecked.push(Unchecked::failed(format!("pull requests in {parent}"), &error));
        }
    }
}
