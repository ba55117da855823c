//! Whether merging one file's change into a version of that file would change nothing.

use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};

use super::{
    hunks::{self, Hunk, first_new_line, line_end, line_start},
    reader::{Bytes, Reader},
};
use crate::{
    Result,
    git::{Entry, ObjectId},
};

/// How much of a change the cache keeps.
const MAX_CLUES: usize = 2;
const CLUE_BYTES: usize = 240;

/// A change to one file, ready to be looked for in many versions of it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Patch {
    from: Option<Entry>,
    to: Option<Entry>,
    /// Bits of text that a version with the change must have. They rule out most versions with neither side unpacked.
    clues: Vec<BString>,
    /// Read when a version first needs it. The inner `None` is a binary file.
    #[serde(skip)]
    lines: Option<Option<Lines>>,
}

#[derive(Clone)]
struct Lines {
    from: Bytes,
    to: Bytes,
    hunks: Vec<Hunk>,
}

impl Patch {
    pub fn new(from: Option<Entry>, to: Option<Entry>) -> Self {
        Self { from, to, clues: Vec::new(), lines: None }
    }

    /// Drops the texts and keeps a few clues, for the cache.
    pub fn compacted(mut self) -> Self {
        if let Some(Some(lines)) = self.lines.take() {
            self.clues = lines.landmarks().take(MAX_CLUES).map(clue).collect();
        }
        self
    }

    pub fn is_in(&mut self, reader: &mut Reader, version: Option<Entry>) -> Result<bool> {
        if version == self.to {
            return Ok(true);
        }
        let (Some(from), Some(to), Some(version)) = (self.from, self.to, version) else {
            return Ok(false);
        };
        let all_files = from.is_file() && to.is_file() && version.is_file();
        if !all_files || (to.mode != from.mode && to.mode != version.mode) {
            return Ok(false);
        }
        if to.id == from.id || to.id == version.id {
            return Ok(true);
        }
        if version.id == from.id {
            return Ok(false);
        }
        let question = [from.id, to.id, version.id];
        if let Some(answer) = reader.merges().get(&question) {
            return Ok(*answer);
        }
        let answer = self.is_in_text(reader, question)?;
        reader.merges().insert(question, answer);
        Ok(answer)
    }

    fn is_in_text(
        &mut self,
        reader: &mut Reader,
        [from, to, version]: [ObjectId; 3],
    ) -> Result<bool> {
        if self.clues.is_empty() && self.lines.is_none() {
            self.clues.extend(first_new_line(&reader.blob(&from)?, &reader.blob(&to)?).map(clue));
        }
        let version = reader.blob(&version)?;
        if !self.clues.iter().all(|clue| version.contains_str(clue)) {
            return Ok(false);
        }
        let lines = match &mut self.lines {
            Some(lines) => lines,
            unread => unread.insert(Lines::new(reader.blob(&from)?, reader.blob(&to)?)),
        };
        Ok(lines.as_ref().is_some_and(|lines| lines.are_in(&version)))
    }
}

fn clue(text: &[u8]) -> BString {
    text[..text.len().min(CLUE_BYTES)].into()
}

/// git's own rule.
fn is_binary(bytes: &[u8]) -> bool {
    bytes[..bytes.len().min(8000)].contains(&0)
}

impl Lines {
    fn new(from: Bytes, to: Bytes) -> Option<Self> {
        if is_binary(&from) || is_binary(&to) {
            return None;
        }
        Some(Self { hunks: hunks::between(&from, &to), from, to })
    }

    /// Each hunk's result with the line on either side. A version that holds the change holds all of
    /// these, and looking for them is far cheaper than a diff.
    fn landmarks(&self) -> impl Iterator<Item = &[u8]> {
        self.hunks.iter().map(|Hunk { after, .. }| {
            &self.to
                [line_start(&self.to, after.start.saturating_sub(1))..line_end(&self.to, after.end)]
        })
    }

    /// A three-way merge, in which hunks that overlap or touch form one region. It changes nothing
    /// if every region that the change reaches reads the same on both sides.
    fn are_in(&self, version: &[u8]) -> bool {
        let mut rest = version;
        for landmark in self.landmarks() {
            let Some(at) = rest.find(landmark) else { return false };
            rest = &rest[at..];
        }
        if is_binary(version) {
            return false;
        }
        let their_hunks = hunks::between(&self.from, version);
        let sides = [&self.to, version];
        let mut pending = [self.hunks.as_slice(), &their_hunks];
        let first_start = |hunks: &[Hunk]| Some(hunks.first()?.before.start);
        while let Some(start) = pending.into_iter().filter_map(first_start).min() {
            let (mut end, mut taken) = (start, [0, 0]);
            while let Some(side) = (0..2).find(|side| {
                pending[*side].get(taken[*side]).is_some_and(|hunk| hunk.before.start <= end)
            }) {
                end = end.max(pending[side][taken[side]].before.end);
                taken[side] += 1;
            }
            let region = |side: usize| {
                let hunks = &pending[side][..taken[side]];
                let (first, last) = (hunks.first()?, hunks.last()?);
                let bytes = first.after.start - (first.before.start - start)
                    ..last.after.end + (end - last.before.end);
                Some(&sides[side][bytes])
            };
            if taken[0] > 0 && region(0) != region(1) {
                return false;
            }
            pending = [&pending[0][taken[0]..], &pending[1][taken[1]..]];
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each letter is a line.
    #[track_caller]
    fn check(from: &str, to: &str, version: &str, held: bool) {
        let text = |letters: &str| -> Bytes {
            letters.bytes().flat_map(|letter| [letter, b'\n']).collect()
        };
        assert_eq!(Lines::new(text(from), text(to)).unwrap().are_in(&text(version)), held);
    }

    #[test]
    fn other_edits_at_a_distance_do_not_matter() {
        check("abcdefg", "abcXefg", "YbcXefZ", true);
        check("abcdefg", "abcefg", "abcefgh", true);
        check("abc", "abcX", "YabcX", true);
    }

    #[test]
    fn an_edit_that_touches_the_change_is_a_conflict() {
        check("abcdefg", "abcXefg", "abYXefg", false);
        check("abc", "abcX", "abcXY", false);
    }

    #[test]
    fn the_ends_of_a_long_file_are_skipped_without_harm() {
        let padded = |letters: &str| format!("{}{letters}{}", "pq".repeat(2000), "rs".repeat(2000));
        check(&padded("abc"), &padded("aXc"), &format!("Y{}Z", padded("aXc")), true);
        check(&padded("abc"), &padded("aXc"), &format!("aXc{}", padded("abc")), false);
    }

    #[test]
    fn every_hunk_has_to_be_there_and_in_its_place() {
        check("abcdefg", "aXcdeYg", "aXcdefg", false);
        check("1ab2ab3", "1aXb2ab3", "1ab2aXb3", false);
    }
}
