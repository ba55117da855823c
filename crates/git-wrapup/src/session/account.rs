//! One session, as its ledgers and its transcript tell it.

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
    sync::Arc,
};

use coda::{
    Error, Result,
    time::{DAY, MINUTE},
};
use itertools::Itertools;
use jiff::Timestamp;

use super::{
    entry::{Claim, Entry, NoteKind},
    host::Host,
    ledger::{Depth, KEPT_FOR, LedgerDir},
    trace::Trace,
    transcript::{Claimed, Transcript},
};
use crate::{
    agents::{self, Agent},
    system::checkout::{Checkout, Position, real},
};

/// A session that shows no sign of life for this long is over.
pub const IDLE: i64 = DAY;

/// A tool call can run this long before its hook gives a sign of life.
pub const LONGEST_CALL: i64 = 10 * MINUTE;

/// What a session published is followed up for this long without a wrap-up: over a long weekend.
const NEWS_FOR: i64 = 4 * DAY;

/// Escaped, the longest id still fits in a file name.
pub const MAX_ID: usize = 80;

#[derive(Debug, Clone, Default)]
pub struct Session {
    pub id: String,
    /// `None` for a session that only `track`, `note` or a later hook made known.
    pub began: Option<Timestamp>,
    /// A session that is resumed begins again.
    pub first_began: Option<Timestamp>,
    /// When it ran before it was resumed, unless it was closed: from each beginning to its last entry.
    pub earlier_runs: Vec<(Timestamp, Timestamp)>,
    last_entry: Option<Timestamp>,
    pub agent: Option<Host>,
    /// The name of that agent's program.
    program: Option<String>,
    /// Only a survey reads it. A session that has one is not written to.
    pub transcript: Option<Arc<Transcript>>,
    /// The commands that outlasted their hooks: when each was issued, where, and what it names.
    pub background: Vec<(Timestamp, PathBuf, Vec<Trace>)>,
    pub touched: Vec<Checkout>,
    /// Where its hooks have seen it, the latest last.
    pub positions: Vec<Position>,
    /// By common git directory, the worktree in which a hook or `start` last saw it.
    last_seen: HashMap<PathBuf, PathBuf>,
    pub claims: Vec<Claimed>,
    pub asked: Vec<NoteKind>,
    pub greeted: bool,
    pub ended: bool,
    pub closed: bool,
    ended_at: Option<Timestamp>,
    /// Its last sign of life; `None` if it has no ledger.
    pub active: Option<Timestamp>,
    /// The repositories in which it has a ledger, by common git directory.
    joined: BTreeSet<PathBuf>,
}

impl Session {
    /// Reads the session's ledger in the user's folder, those that it points to, and the one `here`.
    pub fn read(id: &str, here: Option<&Path>) -> Self {
        Self::read_to(Depth::Whole, id, here)
    }

    /// One that worked in this repository, and of which only its last sign of life is known.
    pub fn bygone(id: &str, common_dir: &Path, active: Timestamp) -> Self {
        let joined = BTreeSet::from([common_dir.to_owned()]);
        Self { id: id.to_owned(), ended: true, active: Some(active), joined, ..Self::default() }
    }

    pub fn read_to(depth: Depth, id: &str, here: Option<&Path>) -> Self {
        let mut session = Self { id: id.to_owned(), ..Self::default() };
        let mut lines = Vec::new();
        let mut repos: Vec<PathBuf> = here.map(Path::to_owned).into_iter().collect();
        if let Some((own, active)) = LedgerDir::of_user().and_then(|dir| dir.read(id, depth)) {
            session.active = Some(active);
            for line in own {
                if let Entry::Touched(checkout) = &line.entry {
                    repos.push(checkout.common_dir.clone());
                }
                lines.push((line, None));
            }
        }
        for repo in repos.into_iter().unique() {
            if let Some((own, active)) = LedgerDir::of_repository(&repo).read(id, depth) {
                session.active = session.active.max(Some(active));
                lines.extend(own.into_iter().map(|line| (line, Some(repo.clone()))));
                session.joined.insert(repo);
            }
        }
        lines.sort_by_key(|(line, _)| line.at);
        for (line, repo) in lines {
            session.take(line.entry, line.at, repo);
        }
        session
    }

    fn take(&mut self, entry: Entry, at: Timestamp, repo: Option<PathBuf>) {
        let last = self.last_entry;
        // A pointer to another repository can come just ahead of a new beginning.
        if !matches!(entry, Entry::Touched(_)) {
            self.last_entry = Some(at);
        }
        match entry {
            Entry::Began => {
                self.earlier_runs.extend(self.began.zip(last).filter(|_| !self.closed));
                (self.began, self.agent, self.ended, self.closed) = (Some(at), None, false, false);
                self.first_began.get_or_insert(at);
                self.asked.clear();
            }
            Entry::Agent(agent) => self.agent = Some(agent),
            Entry::Program(program) => self.program = Some(program),
            Entry::Background { issued, folder, traces } => {
                self.background.push((issued, folder, traces))
            }
            Entry::Touched(checkout) => self.touched.push(checkout),
            Entry::At(position) => {
                self.last_seen.insert(position.common_dir.clone(), position.worktree.clone());
                self.positions.push(position);
            }
            Entry::StartedAt(at) => drop(self.last_seen.insert(at.common_dir, at.worktree)),
            Entry::Made(claim) => {
                // Somebody went on working after the wrap-up, and that work needs protecting too.
                (self.ended, self.closed) = (false, false);
                self.claims.push(Claimed { claim, at, repo, is_inferred: false });
            }
            Entry::Asked(kind) => self.asked.push(kind),
            Entry::Greeted => self.greeted = true,
            Entry::Ended => (self.ended, self.ended_at) = (true, Some(at)),
            Entry::Closed => (self.ended, self.closed, self.ended_at) = (true, true, Some(at)),
        }
    }

    pub fn add_transcript(&mut self, transcript: Arc<Transcript>) {
        // Until its ledger would have expired, that says whether `close` really ran.
        let is_old =
            |closed: &Timestamp| Timestamp::now().duration_since(*closed).as_secs() >= KEPT_FOR;
        if let Some(closed) = transcript.closed.filter(is_old).filter(|_| self.active.is_none()) {
            (self.ended, self.closed, self.ended_at) = (true, true, Some(closed));
        }
        self.ended &= transcript.last_issued <= self.ended_at;
        self.closed &= transcript.detached.map(|(_, last)| last) <= self.ended_at;
        let is_placed = !self.positions.is_empty() || !transcript.may_be_running;
        if let Some(last) =
            (!is_placed).then(|| Checkout::holding(&real(&transcript.last_folder))).flatten()
        {
            self.last_seen.insert(last.common_dir, last.root);
        }
        self.active = self.active.max(Some(transcript.ended));
        self.touched.extend_from_slice(&transcript.touched);
        transcript.claims.iter().for_each(|made| self.add_claim(made.clone()));
        self.transcript = Some(transcript);
    }

    /// Adds a claim that was worked out afterwards.
    pub fn add_claim(&mut self, made: Claimed) {
        if Some(made.at) > self.ended_at {
            (self.ended, self.closed) = (false, false);
        }
        self.claims.push(made);
    }

    /// Writes `entries` to the ledger of `checkout`, or with none to the user's own.
    pub fn write(&mut self, checkout: Option<&Checkout>, entries: Vec<Entry>) -> Result<()> {
        if self.id.len() > MAX_ID {
            return Err(Error::new(format!("a session's name can have {MAX_ID} bytes at most"))
                .hint("set WRAPUP_SESSION to a shorter one"));
        }
        let user = LedgerDir::of_user();
        let repo = checkout.map(|checkout| checkout.common_dir.clone());
        match (checkout, user) {
            (None, None) => return Err(Error::new("there is no home folder to keep a ledger in")),
            (None, Some(user)) => user.append(&self.id, &entries)?,
            (Some(checkout), user) => {
                let known = self.touched.iter().any(|it| it.common_dir == checkout.common_dir);
                let pointer = Vec::from_iter((!known).then(|| Entry::Touched(checkout.clone())));
                // The repository's ledger stands alone, so a home that is read-only, as in a
                // sandbox, costs only `--all`.
                if user.is_some_and(|user| user.append(&self.id, &pointer).is_ok()) && !known {
                    self.touched.push(checkout.clone());
                }
                LedgerDir::of_repository(&checkout.common_dir).append(&self.id, &entries)?;
                self.joined.insert(checkout.common_dir.clone());
            }
        }
        for entry in entries {
            self.take(entry, Timestamp::now(), repo.clone());
        }
        self.active = Some(Timestamp::now());
        Ok(())
    }

    /// Writes the session's end in every repository that it touched.
    pub fn end(&self, entry: Entry) -> Result<()> {
        if self.active.is_none() {
            return Ok(());
        }
        let dirs = self.joined.iter().map(|repo| LedgerDir::of_repository(repo));
        let append = |dir: LedgerDir| dir.append(&self.id, std::slice::from_ref(&entry));
        let written = dirs.chain(LedgerDir::of_user()).map(append);
        // Its ledgers are read together, so one that took the entry is enough.
        written.reduce(Result::or).unwrap_or(Ok(()))
    }

    pub fn is_live(&self) -> bool {
        let may_be_running = self.transcript.as_ref().map(|it| it.may_be_running);
        !self.ended
            && match &self.agent {
                Some(agent) => {
                    (self.is_recent() || may_be_running == Some(true)) && !agent.has_exited()
                }
                None => may_be_running.unwrap_or_else(|| self.is_recent()),
            }
    }

    /// Nobody has wrapped it up, and it is not long ago.
    pub fn is_unchecked_news(&self) -> bool {
        let is_recent = |active| Timestamp::now().duration_since(active).as_secs() < NEWS_FOR;
        !self.closed && self.active.is_some_and(is_recent)
    }

    /// When it first began, by whatever tells.
    pub fn started(&self) -> Option<Timestamp> {
        self.first_began.into_iter().chain(self.transcript.as_ref().map(|it| it.started)).min()
    }

    /// `None` for a person's session.
    pub fn coding_agent(&self) -> Option<&'static Agent> {
        let named =
            || agents::ALL.into_iter().find(|it| it.named_session().as_ref() == Some(&self.id));
        let noted = || agents::named(self.program.as_ref()?);
        self.transcript.as_ref().map(|it| it.agent).or_else(noted).or_else(named)
    }

    /// The addresses of what it published.
    pub fn urls(&self) -> impl Iterator<Item = (&str, &Claimed)> {
        self.claims.iter().filter_map(|made| match &made.claim {
            Claim::Url(url) => Some((url.as_str(), made)),
            _ => None,
        })
    }

    pub fn is_recent(&self) -> bool {
        self.active.is_some_and(|active| Timestamp::now().duration_since(active).as_secs() < IDLE)
    }

    /// The second by which its last call was certainly over.
    pub fn quiet_since(&self) -> Option<i64> {
        self.active.map(|active| active.as_second() + LONGEST_CALL)
    }

    pub fn has_scratch_around(&self, path: &Path) -> bool {
        let mut claims = self.claims.iter().map(|made| &made.claim);
        claims.any(|claim| matches!(claim, Claim::Scratch(it) if path.starts_with(&it.path)))
    }

    /// The worktree of this repository in which it was last seen.
    pub fn worktree_in(&self, common_dir: &Path) -> Option<&Path> {
        // Without hooks or `start`, it was where it first wrote to its ledger.
        let first = self
            .touched
            .first()
            .filter(|it| self.last_seen.is_empty() && it.common_dir == common_dir);
        self.last_seen.get(common_dir).or(first.map(|it| &it.root)).map(PathBuf::as_path)
    }

    pub fn has_joined(&self, common_dir: &Path) -> bool {
        self.joined.contains(common_dir)
    }

    pub fn has_worked_in(&self, common_dir: &Path) -> bool {
        self.has_joined(common_dir)
            || self.transcript.as_ref().is_some_and(|it| it.has_touched(common_dir))
    }

    /// Writes a claim, unless that ledger already has it.
    pub fn claim(&mut self, checkout: Option<&Checkout>, claim: Claim) -> Result<()> {
        let entry = Entry::Made(claim);
        let dir = LedgerDir::around(checkout.map(|it| it.common_dir.as_path())).next();
        let is_known = dir.is_some_and(|dir| dir.holds(&self.id, &entry));
        if is_known { Ok(()) } else { self.write(checkout, vec![entry]) }
    }
}
