//! The sessions that matter to one repository, each as its ledgers and its transcripts tell it.

use std::{
    collections::{BTreeSet, HashMap},
    path::Path,
    sync::{Arc, OnceLock},
};

use coda::{
    Result,
    git::{Config, Git, Repo},
};
use itertools::Itertools;
use jiff::Timestamp;

use crate::{
    agents::{self, TempFolder, transcript::is_allowed},
    calls::{self, Proof, Window, World},
    model::{Options, Unchecked},
    session::{
        account::{IDLE, Session},
        caller,
        entry::Claim,
        ledger::LedgerDir,
        trace::EngineTrace,
        transcript::{Claimed, StrayBranch, Transcript},
    },
    system::{
        checkout::Checkout,
        engine::{Engine, Inventory},
        process::{Glance, boot_time},
    },
    transcripts::{Extent, Focus, Summary, Transcripts, last_write_if_over},
};

/// What is the same for every repository, and is looked at only once.
#[derive(Default)]
pub struct Machine {
    /// The session that the command belongs to, as found from the repository that it runs in.
    pub caller: Option<Session>,
    pub extent: Extent,
    pub processes: Glance,
    transcripts: OnceLock<Transcripts>,
    no_transcripts: OnceLock<Transcripts>,
    with_temp_folders: OnceLock<BTreeSet<String>>,
    temp_folders: OnceLock<Vec<TempFolder>>,
    /// Without the images, and with them.
    inventories: [OnceLock<Result<Inventory>>; 2],
}

impl Machine {
    pub fn new(caller: Option<Session>, extent: Extent) -> Self {
        Self { caller, extent, ..Self::default() }
    }

    /// None, if the settings of the repository forbid it, or outside one the user's.
    fn read_transcripts(
        &self,
        repo: Option<&Repo>,
        read: impl FnOnce() -> Transcripts,
    ) -> &Transcripts {
        let outside =
            || Config::read(Git::at(".".as_ref())).is_ok_and(|config| is_allowed(&config));
        match repo.map_or_else(outside, |repo| is_allowed(&repo.config)) {
            true => self.transcripts.get_or_init(read),
            false => self.no_transcripts.get_or_init(Transcripts::off),
        }
    }

    /// Those of every session. For several repositories, ask for these before any is surveyed.
    pub fn transcripts_for(&self, repo: Option<&Repo>, options: &Options) -> &Transcripts {
        let caller = self.caller.as_ref().map(|session| session.id.as_str());
        self.read_transcripts(repo, || {
            Transcripts::read(self.extent, None, caller, &self.processes, options.progress)
        })
    }

    /// At least those that matter to this repository, and those of the sessions that have a ledger in it.
    fn transcripts_around(
        &self,
        repo: &Repo,
        ledgers: &[String],
        caller: Option<&str>,
        options: &Options,
    ) -> &Transcripts {
        self.read_transcripts(Some(repo), || {
            let with_folders = self.temp_folders().iter().map(|it| &it.session);
            let ids = with_folders
                .chain(ledgers)
                .map(String::as_str)
                .chain(caller)
                .map(str::to_owned)
                .collect();
            let focus = (!options.all).then_some(Focus { common_dir: &repo.common_dir, ids });
            Transcripts::read(
                self.extent,
                focus.as_ref(),
                caller,
                &self.processes,
                options.progress,
            )
        })
    }

    /// Most sessions have not, and cost a survey nothing more.
    pub fn may_have_left_something(
        &self,
        id: &str,
        Summary { transcript, engine }: &Summary,
    ) -> bool {
        let Transcript { claims, ended, detached, .. } = &**transcript;
        let with_folders = || self.temp_folders().iter().map(|it| it.session.clone()).collect();
        !claims.is_empty()
            || !engine.is_empty()
            || ended.as_second() >= Timestamp::now().as_second() - IDLE
            || detached.is_some_and(|(_, last)| last.as_second() >= boot_time())
            || self.with_temp_folders.get_or_init(with_folders).contains(id)
    }

    pub fn temp_folders(&self) -> &[TempFolder] {
        self.temp_folders
            .get_or_init(|| agents::ALL.iter().flat_map(|it| (it.temp_folders)()).collect())
    }

    pub fn inventory(&self, engine: &Engine, with_images: bool) -> Result<Inventory> {
        self.inventories[usize::from(with_images)]
            .get_or_init(|| engine.inventory(with_images))
            .clone()
    }
}

#[derive(Default)]
pub struct Roster {
    pub caller: Option<Arc<Session>>,
    /// Those that worked in this repository, and the live ones elsewhere.
    pub others: Vec<Arc<Session>>,
    pub unchecked: Vec<Unchecked>,
}

impl Roster {
    pub fn read(repo: &Repo, options: &Options, machine: &Machine) -> Self {
        let here = repo.common_dir.as_path();
        let caller = match &machine.caller {
            Some(session) if session.has_joined(here) => Some(session.clone()),
            Some(session) => Some(Session::read(&session.id, Some(here))),
            None => caller::session(Some(here)),
        };
        let ledgers = LedgerDir::of_repository(here).ids();
        let transcripts =
            machine.transcripts_around(repo, &ledgers, caller.as_ref().map(|it| &*it.id), options);
        let unchecked = transcripts.unchecked.clone();

        let world = World::default();
        let told = transcripts.sessions.iter().filter_map(|(id, summary)| {
            let transcript = as_seen_from(repo, &summary.transcript, &world, options.all)?;
            let is_found = transcript.claims.len() > summary.transcript.claims.len();
            (is_found || machine.may_have_left_something(id, summary)).then_some((id, transcript))
        });
        let told: HashMap<_, _> = told.collect();
        let mut ids = BTreeSet::from_iter(told.keys().copied().cloned());
        ids.extend(ledgers);
        let mut bygone = bygone_sessions(repo, machine, transcripts);
        bygone.retain(|it| caller.as_ref().is_none_or(|caller| caller.id != it.id));
        if ids.is_empty() && bygone.is_empty() && caller.is_none() {
            return Self { unchecked, ..Self::default() };
        }
        ids.extend(LedgerDir::of_user().iter().flat_map(|dir| dir.ids_within(IDLE)));
        let running = transcripts.sessions.iter().filter(|(_, it)| it.transcript.may_be_running);
        ids.extend(running.map(|(id, _)| id.clone()));
        ids.retain(|id| caller.as_ref().is_none_or(|caller| caller.id != *id));

        let complete = |mut session: Session| {
            let summary = transcripts.sessions.get(&session.id);
            let transcript = told.get(&session.id).or(summary.map(|it| &it.transcript));
            transcript.into_iter().for_each(|it| session.add_transcript(it.clone()));
            let engine = summary.map(|it| it.engine.clone()).unwrap_or_default();
            with_later_claims(session, engine, &world, || inventory(machine, options))
        };
        let others = ids.iter().map(|id| complete(Session::read(id, Some(here))));
        let others = others.filter(|it| it.is_live() || it.has_worked_in(here));
        let others = others.chain(bygone).map(Arc::new);
        Self { others: others.collect(), caller: caller.map(complete).map(Arc::new), unchecked }
    }

    pub fn sessions(&self) -> impl Iterator<Item = &Arc<Session>> {
        self.caller.iter().chain(&self.others)
    }

    /// The addresses of what was published by this session, or lately by one that nobody has wrapped up.
    pub fn published(&self, here: &Path) -> Vec<&str> {
        let others =
            self.others.iter().filter(|it| it.has_worked_in(here) && it.is_unchecked_news());
        self.caller.iter().chain(others).flat_map(|it| it.urls()).map(|(url, _)| url).collect()
    }
}

/// The sessions that have neither a transcript nor a ledger, and left temp folders for this repository.
fn bygone_sessions(repo: &Repo, machine: &Machine, transcripts: &Transcripts) -> Vec<Session> {
    if transcripts.is_off {
        return Vec::new();
    }
    let checkout = Checkout::from(repo);
    let folders = machine.temp_folders().iter().filter(|it| {
        !transcripts.sessions.contains_key(&it.session)
            && [repo.root(), checkout.main_folder()].iter().any(|root| (it.is_for)(&it.path, root))
    });
    let by_session = folders.into_group_map_by(|it| &it.session).into_iter();
    by_session
        .filter(|(id, _)| Session::read(id, Some(&repo.common_dir)).active.is_none())
        .filter_map(|(id, folders)| {
            let written = last_write_if_over(&folders, &machine.processes)?;
            Some(Session::bygone(id, &repo.common_dir, written))
        })
        .collect()
}

fn inventory(machine: &Machine, options: &Options) -> Option<Inventory> {
    let engine = Engine::find().ok().filter(|engine| engine.is_local() || !options.offline)?;
    machine.inventory(&engine, true).ok()
}

/// The transcript, if its session worked in this repository. One that is of no repository any more counts as
/// this one's if it moved a branch here, and in a survey of all repositories.
fn as_seen_from(
    repo: &Repo,
    transcript: &Arc<Transcript>,
    world: &World,
    is_all: bool,
) -> Option<Arc<Transcript>> {
    let moves = transcript.stray_branches.iter().filter_map(|StrayBranch(name, issued, ended)| {
        let [issued, ended] = [issued, ended].map(|time| Timestamp::from_millisecond(*time).ok());
        let at = world.moved(&repo.common_dir, name, &Window::past(issued?, ended?))?;
        Some(Claimed {
            claim: Claim::Branch(name.clone()),
            at,
            repo: Some(repo.common_dir.clone()),
            is_inferred: true,
        })
    });
    let moves: Vec<_> = moves.collect();
    let has_no_repository = || !transcript.touched.iter().any(|it| world.exists(&it.common_dir));
    if moves.is_empty() && !(is_all && has_no_repository()) {
        return transcript.has_touched(&repo.common_dir).then(|| transcript.clone());
    }
    let mut seen = Transcript::clone(transcript);
    seen.claims.extend(moves);
    seen.touched.push(Checkout::from(repo));
    Some(Arc::new(seen))
}

/// Adds what its commands have made since their hooks ran, and what the engine has of its calls.
fn with_later_claims(
    mut session: Session,
    mut engine: Vec<(Window, EngineTrace)>,
    world: &World,
    inventory: impl FnOnce() -> Option<Inventory>,
) -> Session {
    let background = std::mem::take(&mut session.background);
    let active = session
        .active
        .filter(|_| background.is_empty() || !session.is_live())
        .unwrap_or_else(Timestamp::now);
    for (issued, folder, traces) in background {
        let news = Proof {
            is_background: true,
            ..Proof::new(world, Window::unended(issued, active), &folder)
        }
        .check(traces);
        engine.extend(news.engine);
        for made in news.made {
            let repo = made.checkout.map(|checkout| checkout.common_dir.clone());
            session.add_claim(Claimed { claim: made.claim, at: made.at, repo, is_inferred: true });
        }
    }
    if let Some(inventory) = (!engine.is_empty()).then(inventory).flatten() {
        for (claim, second) in calls::engine_claims(&engine, &inventory, None) {
            let at = Timestamp::from_second(second).unwrap_or_default();
            session.add_claim(Claimed { claim, at, repo: None, is_inferred: true });
        }
    }
    session
}
