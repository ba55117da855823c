//! What has been read of one transcript. Agents only append, so the next reading goes on from there.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    time::Duration,
};

use coda::{secret, text, time::MINUTE};
use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    agents::{
        Agent, rows,
        tool::{Tool, ToolCall},
        transcript::{Calls, Header, Needs, TimedCall},
    },
    calls::{self, LATENCY, Made, Proof, Window, World},
    session::{
        account::{LONGEST_CALL, MAX_ID},
        entry::Claim,
        trace::{EngineTrace, Trace},
        transcript::{Claimed, StrayBranch},
    },
    system::{checkout::Checkout, walk::dated},
};

const MAX_TITLE_CHARS: usize = 100;
/// One file that is still as the session left it shows whose the changes are. So many of the last are kept.
const MAX_EDITS: usize = 16;
/// The last so many commands to a container engine are kept.
const MAX_ENGINE_CALLS: usize = 200;
/// Calls that are fewer seconds apart are one stretch of work.
const MAX_PAUSE: i64 = 2 * MINUTE;
/// Past this many stretches, the oldest two become one.
const MAX_STRETCHES: usize = 32;
const MAX_STRAY_BRANCHES: usize = 4;
/// Claude Code and Copilot CLI write their rows in batches, and within this time.
const WRITE_DELAY: Duration = Duration::from_millis(200);
/// The time of the last row is looked for in the last so many bytes.
const TAIL: u64 = 16 << 10;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Reading {
    pub path: PathBuf,
    /// The file's, when it was read. `None` if the reading stopped before its end.
    pub modified: Option<Timestamp>,
    pub size: u64,
    /// Where the next row begins.
    pub offset: u64,
    /// A hash of the bytes just before that, by which a file that was written anew is known.
    ending: String,
    /// The offsets of the rows of the calls that are not over.
    open_rows: Vec<u64>,
    /// When a call was issued that the agent still waits for.
    pub waiting: Option<Timestamp>,
    pub header: Header,
    pub first_folder: Option<PathBuf>,
    pub last_folder: PathBuf,
    pub started: Option<Timestamp>,
    pub ended: Option<Timestamp>,
    pub touched: Vec<Checkout>,
    pub claims: Vec<Claimed>,
    pub engine: Vec<(Window, EngineTrace)>,
    pub stray_branches: Vec<StrayBranch>,
    /// The stretches of time in which it made calls, in seconds since 1970.
    pub busy: Vec<(i64, i64)>,
    pub last_issued: Option<Timestamp>,
    /// When it first and last ran a command that may have left a process.
    pub detached: Option<(Timestamp, Timestamp)>,
    pub closed: Option<Timestamp>,
}

/// A title as it may be shown and stored: on one line, short, and with no secret.
pub fn safe_title(title: &str) -> Option<String> {
    let title = text::line(&secret::hide(secret::hide_all(title))).trim().to_owned();
    let cut = title.char_indices().nth(MAX_TITLE_CHARS).map(|(at, _)| format!("{}…", &title[..at]));
    Some(cut.unwrap_or(title)).filter(|title| !title.is_empty())
}

fn bytes_before(mut file: &File, offset: u64, most: u64) -> io::Result<Vec<u8>> {
    let length = most.min(offset);
    let mut bytes = Vec::with_capacity(length as usize);
    file.seek(SeekFrom::Start(offset - length))?;
    file.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn ending(file: &File, offset: u64) -> io::Result<String> {
    Ok(text::digest(&String::from_utf8_lossy(&bytes_before(file, offset, 256)?)))
}

impl Reading {
    pub fn new(path: PathBuf) -> Self {
        Self { path, ..Self::default() }
    }

    /// `None` if it is not fit to go into file names, and into a command for the person to run.
    pub fn session(&self) -> Option<&str> {
        let id = &self.header.session;
        let is_plain =
            id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
        (is_plain && id.starts_with(char::is_alphanumeric) && id.len() <= MAX_ID).then_some(id)
    }

    /// Reads on, and stops at the first row that ends after `most` bytes. `caller` is this command's session.
    pub fn update(
        &mut self,
        agent: &'static Agent,
        world: &World,
        most: u64,
        caller: Option<&str>,
    ) -> io::Result<()> {
        let calls = self.read_on(agent, world, most)?;
        if self.session() == caller && self.is_behind(&calls) {
            std::thread::sleep(WRITE_DELAY);
            self.read_on(agent, world, most)?;
        }
        Ok(())
    }

    /// For the caller's own transcript: whether rows from before this command may be about to be written.
    fn is_behind(&self, calls: &Calls) -> bool {
        let is_within = |time: Option<Timestamp>, period| {
            time.is_some_and(|it| Timestamp::now().duration_since(it).unsigned_abs() < period)
        };
        let is_this_command =
            |open: &TimedCall| matches!(&open.call.tool, Tool::Shell(it) if it.contains("wrapup"));
        let is_fresh = is_within(self.modified, WRITE_DELAY);
        match calls.announced.len() {
            _ if calls.open.iter().any(is_this_command) => false,
            0 => is_fresh || is_within(self.waiting, Duration::from_secs(LONGEST_CALL as u64)),
            // The one that is announced is this command.
            count => count > 1 && is_fresh,
        }
    }

    fn read_on(&mut self, agent: &'static Agent, world: &World, most: u64) -> io::Result<Calls> {
        let (file, format) = (File::open(&self.path)?, &agent.transcripts);
        let found = file.metadata()?;
        let is_touched = self.modified.is_some_and(|then| Some(then) != dated(found.modified()));
        let was_rewritten = self.size == found.len() && is_touched;
        if self.offset == 0 || was_rewritten || ending(&file, self.offset)? != self.ending {
            *self = Self { header: (format.header)(&self.path), ..Self::new(self.path.clone()) };
        }
        let mut calls = Calls { header: self.header.clone(), ..Calls::default() };
        let read_row = |row: &[u8], offset, calls: &mut Calls| {
            calls.row = offset;
            (format.read_row)(row, calls);
            for issued in calls.open.iter_mut().rev().take_while(|it| it.rows == [offset]) {
                issued.needs = calls::needs(&issued.call);
            }
        };
        for &offset in &self.open_rows {
            rows::read(&file, offset, |row, offset| {
                read_row(row, offset, &mut calls);
                false
            })?;
        }
        (calls.header, calls.done) = (self.header.clone(), Vec::new());

        let (limit, mut is_cut_short) = (self.offset.saturating_add(most), false);
        self.offset = rows::read(&file, self.offset, |row, offset| {
            read_row(row, offset, &mut calls);
            self.started = self.started.or_else(|| rows::times(row).next());
            if self.first_folder.is_none()
                && calls.header.folder.is_absolute()
                && self.started.is_some()
            {
                self.begin_in(&calls.header.folder, agent, world);
            }
            calls.done.drain(..).for_each(|done| self.take(&done, agent, world));
            is_cut_short = offset + row.len() as u64 > limit;
            !is_cut_short
        })?;

        let modified = dated(found.modified());
        let last_row = rows::times(&bytes_before(&file, found.len(), TAIL)?).max();
        self.ended = self.ended.max(last_row.or(modified)).min(modified);
        calls.open.retain(|open| {
            Some(open.issued) <= modified.and_then(|it| it.checked_add(LATENCY).ok())
        });
        calls.open.iter().for_each(|open| self.take(open, agent, world));
        self.waiting =
            calls.open.iter().filter(|it| !it.call.is_background).map(|it| it.issued).max();
        self.open_rows = calls.open.iter().flat_map(|open| &open.rows).copied().collect();
        self.open_rows.sort_unstable();
        self.open_rows.dedup();
        self.drop_repeats();
        self.header = calls.header.clone();
        let beside = (format.title_beside)(&self.path).map(|title| (0, title));
        let title = beside.or(self.header.title.take());
        self.header.title = title.and_then(|(rank, title)| Some((rank, safe_title(&title)?)));
        (self.size, self.modified) = (found.len(), modified.filter(|_| !is_cut_short));
        self.ending = ending(&file, self.offset)?;
        Ok(calls)
    }

    /// An agent makes a session's or a subagent's own worktree just before it begins, and in no call.
    fn begin_in(&mut self, folder: &Path, agent: &'static Agent, world: &World) {
        self.first_folder = Some(folder.to_owned());
        self.last_folder = folder.to_owned();
        self.touch(world.checkout(folder).as_deref());
        let is_own =
            agent.own_worktrees.is_some_and(|part| folder.to_string_lossy().contains(part));
        let issued =
            self.started.and_then(|it| Timestamp::from_second(it.as_second() - LONGEST_CALL).ok());
        if let Some(issued) = issued.filter(|_| is_own) {
            let call = ToolCall::new(Tool::EnterWorktree, folder.to_owned());
            let mut calls = Calls::default();
            calls.issue("", issued, Some(call));
            calls.end("", self.started.unwrap_or(issued));
            calls.done.iter().for_each(|done| self.take(done, agent, world));
        }
    }

    fn take(&mut self, timed: &TimedCall, agent: &'static Agent, world: &World) {
        let TimedCall { call, issued, ended, .. } = timed;
        self.ended = self.ended.max(Some(ended.unwrap_or(*issued)));
        let window = match ended {
            Some(ended) => Window::past(*issued, *ended),
            None if call.is_background => Window::unended(*issued, self.ended.unwrap_or(*issued)),
            // It may have been waiting for approval all along.
            None => Window::past(*issued, issued.checked_add(LATENCY).unwrap_or(*issued)),
        };
        self.note_busy(*issued, window.until.unwrap_or(*issued));
        if call.folder.as_os_str() != self.last_folder.as_os_str() {
            self.last_folder.clone_from(&call.folder);
            self.touch(world.checkout(&call.folder).as_deref());
        }
        if timed.needs == Needs::Nothing && !call.is_background {
            return;
        }
        let mut traces = calls::traces(call);
        traces.retain(|trace| ended.is_some() || *trace != Trace::Close);
        if traces.is_empty() {
            return;
        }
        let unnamed_starter = agent.unnamed_shell.map(|_| agent.program);
        let news = Proof {
            unnamed_starter,
            is_background: call.is_background,
            ..Proof::new(world, window, &call.folder)
        }
        .check(traces);
        news.touched.iter().for_each(|checkout| self.touch(Some(checkout)));
        news.made.into_iter().for_each(|made| self.claim(made));
        for engine_call in news.engine {
            // A call that was open at the last reading is here already.
            self.engine
                .retain(|(other, names)| (other.since, names) != (window.since, &engine_call.1));
            self.engine.drain(..(self.engine.len() + 1).saturating_sub(MAX_ENGINE_CALLS));
            self.engine.push(engine_call);
        }
        for name in news.stray_branches {
            self.stray_branches.retain(|other| other.0 != name);
            self.stray_branches
                .drain(..(self.stray_branches.len() + 1).saturating_sub(MAX_STRAY_BRANCHES));
            self.stray_branches.push(StrayBranch(
                name,
                issued.as_millisecond(),
                ended.unwrap_or(*issued).as_millisecond(),
            ));
        }
        if news.may_detach {
            self.detached = Some(
                self.detached
                    .map_or((*issued, *issued), |(first, last)| (first, last.max(*issued))),
            );
        }
        self.closed = self.closed.max(ended.filter(|_| news.closes));
    }

    fn note_busy(&mut self, issued: Timestamp, until: Timestamp) {
        self.last_issued = self.last_issued.max(Some(issued));
        let (start, end) = (issued.as_second(), until.as_second());
        match self.busy.last_mut() {
            Some(last) if start <= last.1 + MAX_PAUSE => {
                *last = (last.0.min(start), last.1.max(end))
            }
            _ => self.busy.push((start, end)),
        }
        if self.busy.len() > MAX_STRETCHES {
            self.busy[0].1 = self.busy.remove(1).1;
        }
    }

    fn touch(&mut self, checkout: Option<&Checkout>) {
        let is_new = |it: &&Checkout| {
            self.touched.iter().all(|other| other.root.as_os_str() != it.root.as_os_str())
        };
        self.touched.extend(checkout.filter(is_new).cloned());
    }

    fn claim(&mut self, Made { claim, at, checkout }: Made) {
        self.touch(checkout.as_deref());
        let repo = checkout.map(|checkout| checkout.common_dir.clone());
        self.claims.push(Claimed { claim, at, repo, is_inferred: true });
    }

    /// Keeps the first and the last claim on each thing, and the last few on a worktree's changes.
    fn drop_repeats(&mut self) {
        let by_thing =
            self.claims.drain(..).into_group_map_by(|made| (made.claim.clone(), made.repo.clone()));
        for ((claim, _), mut all) in by_thing {
            all.sort_by_key(|made| made.at);
            all.dedup_by_key(|made| made.at);
            let dropped = match claim {
                Claim::Changes(_) => 0..all.len().saturating_sub(MAX_EDITS),
                _ => 1..all.len().max(2) - 1,
            };
            all.drain(dropped);
            self.claims.extend(all);
        }
        self.claims.sort_by_key(|made| made.at);
        // Only scratch paths are judged by the pauses.
        if !self
            .claims
            .iter()
            .any(|made| matches!(made.claim, Claim::Scratch(_) | Claim::Handoff(..)))
        {
            self.busy = Vec::from_iter(
                self.busy.first().zip(self.busy.last()).map(|(first, last)| (first.0, last.1)),
            );
        }
    }
}
