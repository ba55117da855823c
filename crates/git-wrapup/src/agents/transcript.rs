//! The shape of an agent's transcripts, and what is gathered from their rows.
//!
//! The formats are undocumented and change, so a row that is not understood is skipped.

use std::{
    collections::HashMap,
    fs::{self, Metadata},
    path::{Path, PathBuf},
};

use coda::git::Config;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{rows, tool::ToolCall};

/// No agent keeps a transcript deeper, and links may lead in a circle.
const MAX_DEPTH: usize = 5;
/// Calls that never got an answer are given up, oldest first, past this many.
const MAX_OPEN: usize = 64;

pub const SETTING: &str = "wrapup.transcripts";

/// Whether transcripts may be read.
pub fn is_allowed(config: &Config) -> bool {
    config.get(SETTING).is_none() || config.is_true(SETTING)
}

#[derive(Debug)]
pub struct Format {
    /// The folders among the agent's settings that hold them.
    pub folders: &'static [&'static str],
    /// Whether the file or folder of this name, so deep in one of those, is a transcript or may hold one.
    pub is_wanted: fn(usize, &str) -> bool,
    /// What its place says of a transcript.
    pub header: fn(&Path) -> Header,
    pub read_row: fn(&[u8], &mut Calls),
    /// The title, where it is in a file beside the transcript.
    pub title_beside: fn(&Path) -> Option<String>,
    /// The titles by session, where the agent's settings folder has one list of them.
    pub titles: fn(&Path) -> HashMap<String, String>,
    /// The agent has a transcript open for as long as its session runs.
    pub stays_open: bool,
}

impl Format {
    /// Adds the transcripts in `folder`, which is `depth` levels below one of [`Self::folders`].
    pub fn find(&self, folder: &Path, depth: usize, found: &mut Vec<(PathBuf, Metadata)>) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let (name, Ok(kind)) = (entry.file_name(), entry.file_type()) else { continue };
            let Some(name) = name.to_str().filter(|name| (self.is_wanted)(depth + 1, name)) else {
                continue;
            };
            if name.ends_with(".jsonl") {
                let file =
                    if kind.is_symlink() { entry.path().metadata() } else { entry.metadata() };
                found.extend(file.ok().filter(Metadata::is_file).map(|file| (entry.path(), file)));
            } else if !kind.is_file() && depth < MAX_DEPTH {
                self.find(&entry.path(), depth + 1, found);
            }
        }
    }
}

/// What a transcript says of its session.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Header {
    /// For a subagent, its parent's.
    pub session: String,
    pub is_subagent: bool,
    /// With a rank. A higher one, or a later one as high, replaces it.
    pub title: Option<(u8, String)>,
    /// The folder that calls run in, for an agent whose calls do not say.
    pub folder: PathBuf,
    /// Rows that are dated earlier were copied from the session that this one was forked from.
    pub forked: Option<Timestamp>,
    /// The agent has noted that it exited.
    pub has_exited: bool,
    /// Some row was of a known kind.
    pub is_understood: bool,
}

/// What it takes to tell what a call left. Answers are most of a transcript, and few have to be parsed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Needs {
    /// It cannot have left anything.
    Nothing,
    Times,
    Output,
}

pub struct TimedCall {
    pub id: String,
    pub call: ToolCall,
    pub issued: Timestamp,
    /// `None` until it is known to be over.
    pub ended: Option<Timestamp>,
    /// The offsets of its rows so far. A later reading goes on from these, so no command is stored.
    pub rows: Vec<u64>,
    pub needs: Needs,
}

/// What a format's `read_row` adds to.
#[derive(Default)]
pub struct Calls {
    pub header: Header,
    /// The offset of the row that is being read.
    pub row: u64,
    /// When the latest call of any tool was issued.
    pub last_issued: Option<Timestamp>,
    /// The ids of the unanswered calls that an agent noted at once, where it writes their rows a moment later.
    pub announced: Vec<String>,
    pub open: Vec<TimedCall>,
    /// The reader takes these after each row.
    pub done: Vec<TimedCall>,
}

impl Calls {
    pub fn set_title(&mut self, rank: u8, title: Option<String>) {
        if self.header.title.as_ref().is_none_or(|(known, _)| *known <= rank) && title.is_some() {
            self.header.title = title.map(|title| (rank, title));
        }
    }

    pub fn issue(&mut self, id: &str, time: Timestamp, call: Option<ToolCall>) {
        self.last_issued = Some(time);
        let is_own = self.header.forked.is_none_or(|forked| time >= forked);
        let Some(call) = call.filter(|_| is_own) else { return };
        // An agent may use an id again once it is resumed.
        self.give_up(id);
        if self.open.len() == MAX_OPEN {
            self.done.push(self.open.remove(0));
        }
        self.open.push(TimedCall {
            id: id.to_owned(),
            call,
            issued: time,
            ended: None,
            rows: vec![self.row],
            needs: Needs::Output,
        });
    }

    pub fn is_open(&self, id: &str) -> bool {
        self.open.iter().any(|open| open.id == id)
    }

    /// Whether `row`, which answers this call, has to be parsed. If not, that ends the call.
    /// An unusual answer may be a refusal, or say that the command goes on in the background.
    pub fn needs_answer(
        &mut self,
        id: &str,
        row: &[u8],
        is_unusual: impl FnOnce() -> bool,
    ) -> bool {
        let Some(open) = self.open.iter().find(|open| open.id == id) else { return false };
        let is_enough = open.needs != Needs::Output && !is_unusual();
        let time = is_enough.then(|| rows::times(row).next()).flatten();
        time.inspect(|time| self.end(id, *time)).is_none()
    }

    /// The open call that the current row answers.
    pub fn answered(&mut self, id: &str) -> Option<&mut ToolCall> {
        let open = self.open.iter_mut().find(|open| open.id == id)?;
        if open.rows.last() != Some(&self.row) {
            open.rows.push(self.row);
        }
        Some(&mut open.call)
    }

    /// The call has returned. One that goes on in the background stays open.
    pub fn returned(&mut self, id: &str, time: Timestamp) {
        if self.open.iter().any(|open| open.id == id && !open.call.is_background) {
            self.end(id, time);
        }
    }

    pub fn end(&mut self, id: &str, time: Timestamp) {
        let ended = self.open.extract_if(.., |open| open.id == id);
        self.done.extend(ended.map(|open| TimedCall { ended: Some(time), ..open }));
    }

    /// The call was refused, or its tool did nothing.
    pub fn cancel(&mut self, id: &str) {
        self.open.retain(|open| open.id != id);
    }

    fn give_up(&mut self, id: &str) {
        self.done.extend(self.open.extract_if(.., |open| open.id == id));
    }
}

/// The name of the file or folder so many levels above `path`, without its extension.
pub fn name_above(path: &Path, levels: usize) -> String {
    let name = path.ancestors().nth(levels).and_then(Path::file_stem);
    name.unwrap_or_default().to_string_lossy().into_owned()
}
