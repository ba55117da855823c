//! Whether merging one file's change into a version of that file would change nothing.

use std::ops::Range;

use bstr::{BString, ByteSlice};
use imara_diff::{Algorithm, Diff, InternedInput, Token};
use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use super::reader::{Bytes, Reader};
use crate::{Result, git::Entry};

/// How much of a change the cache keeps.
const MAX_CLUES: usize = 2;
const CLUE_BYTES: usize = 240;

/// A change to one file, ready to be looked for in many versions of it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Patch {
    from: Option<Entry>,
    to: Option<Entry>,
    /// The starts of some landmarks. They rule out most versions with neither side unpacked.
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
    /// Each hunk's result with the line on either side. A version that holds the
    /// change holds all of these, and looking for them is far cheaper than a diff.
    landmarks: Vec<Finder<'static>>,
}

/// Whole lines that differ, as bytes of the two texts.
#[derive(Clone)]
struct Hunk {
    before: Range<usize>,
    after: Range<usize>,
}

impl Patch {
    pub fn new(from: Option<Entry>, to: Option<Entry>) -> Self {
        Self { from, to, clues: Vec::new(), lines: None }
    }

    /// Drops the texts and keeps a few clues, for the cache.
    pub fn compacted(mut self) -> Self {
        if let Some(Some(lines)) = self.lines.take() {
            let landmarks = lines.landmarks.iter().take(MAX_CLUES).map(Finder::needle);
            self.clues = landmarks.map(|text| text[..text.len().min(CLUE_BYTES)].into()).collect();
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
        for clue in &self.clues {
            if !reader.blob(&version.id)?.contains_str(clue) {
                return Ok(false);
            }
        }
        let lines = match &mut self.lines {
            Some(lines) => lines,
            unread => unread.insert(Lines::new(reader.blob(&from.id)?, reader.blob(&to.id)?)),
        };
        let Some(lines) = lines else { return Ok(false) };
        Ok(lines.are_in(&reader.blob(&version.id)?))
    }
}

/// git's own rule.
fn is_binary(bytes: &[u8]) -> bool {
    bytes[..bytes.len().min(8000)].contains(&0)
}

fn line_start(text: &[u8], at: usize) -> usize {
    text[..at].rfind_byte(b'\n').map_or(0, |end| end + 1)
}

fn line_end(text: &[u8], at: usize) -> usize {
    text[at..].find_byte(b'\n').map_or(text.len(), |end| at + end + 1)
}

fn diff(before: &[u8], after: &[u8]) -> Vec<Hunk> {
    // Most of a long file is the same at both ends. One block of that is kept, as room for a hunk
    // to settle where git would put it.
    const BLOCK: usize = 1024;
    let same = |(a, b): &(&[u8; BLOCK], &[u8; BLOCK])| a == b;
    let blocks = std::iter::zip(before.as_chunks().0, after.as_chunks().0).take_while(same).count();
    let head = line_start(before, blocks.saturating_sub(1) * BLOCK);
    let (before, after) = (&before[head..], &after[head..]);
    let blocks =
        std::iter::zip(before.as_rchunks().1.iter().rev(), after.as_rchunks().1.iter().rev())
            .take_while(same)
            .count();
    let tail = before.len() - line_end(before, before.len() - blocks.saturating_sub(2) * BLOCK);

    let input = InternedInput::new(&before[..before.len() - tail], &after[..after.len() - tail]);
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_no_heuristic(&input);
    let starts = |lines: &[Token]| {
        let mut starts = vec![head];
        for line in lines {
            starts.push(starts[starts.len() - 1] + input.interner[*line].len());
        }
        move |lines: Range<u32>| starts[lines.start as usize]..starts[lines.end as usize]
    };
    let (before, after) = (starts(&input.before), starts(&input.after));
    diff.hunks().map(|it| Hunk { before: before(it.before), after: after(it.after) }).collect()
}

impl Lines {
    fn new(from: Bytes, to: Bytes) -> Option<Self> {
        if is_binary(&from) || is_binary(&to) {
            return None;
        }
        let hunks = diff(&from, &to);
        let around = |hunk: &Hunk| {
            line_start(&to, hunk.after.start.saturating_sub(1))..line_end(&to, hunk.after.end)
        };
        let landmarks = hunks.iter().map(|hunk| Finder::new(&to[around(hunk)]).into_owned());
        Some(Self { landmarks: landmarks.collect(), from, to, hunks })
    }

    /// A three-way merge, in which hunks that overlap or touch form one region. It changes nothing
    /// if every region that the change reaches reads the same on both sides.
    fn are_in(&self, version: &[u8]) -> bool {
        let mut rest = version;
        for landmark in &self.landmarks {
            let Some(at) = landmark.find(rest) else { return false };
            rest = &rest[at..];
        }
        if is_binary(version) {
            return false;
        }
        let their_hunks = diff(&self.from, version);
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
