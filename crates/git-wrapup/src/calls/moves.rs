//! Which refs moved during a call that is long over, by their reflogs.

use std::{fs::Metadata, path::Path};

use coda::git::reflog::{self, Move};
use jiff::Timestamp;

use super::window::Window;
use crate::system::walk::dated;

#[derive(Default)]
pub struct Reflog {
    /// The oldest first.
    moves: Vec<Move>,
    /// A reflog has whole seconds. Its file's own times are those of the first move and the last.
    born: Option<Timestamp>,
    modified: Option<Timestamp>,
}

impl Reflog {
    pub fn read(git_dir: &Path, name: &str, file: Option<&Metadata>) -> Self {
        let moves = reflog::of_ref(git_dir, name);
        let born = file.and_then(|file| dated(file.created()));
        Self { moves, born, modified: file.and_then(|file| dated(file.modified())) }
    }

    /// The place of the first move that is not from before `second`.
    fn from(&self, second: i64) -> usize {
        self.moves.partition_point(|step| step.time < second)
    }

    /// The moves during the call, each with its time.
    pub fn during<'a>(&'a self, window: &'a Window) -> impl Iterator<Item = (&'a Move, Timestamp)> {
        let start = window.since.map_or(self.moves.len(), |since| self.from(since.as_second()));
        let moves = self.moves.iter().enumerate().skip(start);
        moves.take_while(|(_, step)| window.has_second(step.time)).filter_map(|(nth, step)| {
            let known = [
                self.born.filter(|_| nth == 0),
                self.modified.filter(|_| nth + 1 == self.moves.len()),
            ];
            match known.into_iter().flatten().find(|time| time.as_second() == step.time) {
                Some(exact) => window.has(exact).then_some((step, exact)),
                None => Some((step, Timestamp::from_second(step.time).ok()?.max(window.since?))),
            }
        })
    }

    /// For the reflog of HEAD: the branches that may have been checked out during the call.
    pub fn checked_out(
        &self,
        window: &Window,
        now: impl FnOnce() -> Option<String>,
    ) -> Vec<String> {
        let start = window.since.map_or(self.moves.len(), |since| self.from(since.as_second()));
        let mut names = Vec::new();
        for step in &self.moves[start..] {
            let Some(rest) = step.message.strip_prefix("checkout: moving from ") else { continue };
            names.extend(rest.split_once(" to ").map(|(left, _)| left.to_owned()));
            if !window.has_second(step.time) {
                return names;
            }
        }
        names.extend(now());
        names
    }
}
