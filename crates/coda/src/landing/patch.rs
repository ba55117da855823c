//! Whether merging one file's change into a version of that file would change nothing.

use std::ops::Range;

use bstr::ByteSlice;
use imara_diff::{Algorithm, Diff, Hunk, InternedInput};

use super::reader::{Bytes, Reader};
use crate::{Result, git::Entry};

/// A change to one file, ready to be looked for in many versions of it.
pub struct Patch {
    from: Option<Entry>,
    to: Option<Entry>,
    /// Read when a version first needs it. The inner `None` is a binary file.
    lines: Option<Option<Lines>>,
}

struct Lines {
    from: Bytes,
    to: Bytes,
    hunks: Vec<Hunk>,
    /// Each hunk's result with the line on either side, as bytes of `to`. A version that holds the
    /// change holds all of these, and looking for them is far cheaper than a diff.
    landmarks: Vec<Range<usize>>,
}

impl Patch {
    pub fn new(from: Option<Entry>, to: Option<Entry>) -> Self {
        Self { from, to, lines: None }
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
        let lines = match &mut self.lines {
            Some(lines) => lines,
            unread => unread.insert(Lines::new(reader.blob(&from.id)?, reader.blob(&to.id)?)),
        };
        match lines {
            Some(lines) => Ok(lines.are_in(&reader.blob(&version.id)?)),
            None => Ok(false),
        }
    }
}

/// git's own rule.
fn is_binary(bytes: &[u8]) -> bool {
    bytes[..bytes.len().min(8000)].contains(&0)
}

/// The hunks between two texts, and where each line of `after` starts, with one more for the end.
fn diff(before: &[u8], after: &[u8]) -> (Vec<Hunk>, Vec<usize>) {
    let input = InternedInput::new(before, after);
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_no_heuristic(&input);
    let mut starts = vec![0];
    for line in &input.after {
        starts.push(starts[starts.len() - 1] + input.interner[*line].len());
    }
    (diff.hunks().collect(), starts)
}

impl Lines {
    fn new(from: Bytes, to: Bytes) -> Option<Self> {
        if is_binary(&from) || is_binary(&to) {
            return None;
        }
        let (hunks, starts) = diff(&from, &to);
        let around = |hunk: &Hunk| {
            starts[(hunk.after.start as usize).saturating_sub(1)]
                ..starts[(hunk.after.end as usize + 1).min(starts.len() - 1)]
        };
        let landmarks = hunks.iter().map(around).collect();
        Some(Self { from, to, hunks, landmarks })
    }

    /// A three-way merge, in which hunks that overlap or touch form one region. It changes nothing
    /// if every region that the change reaches reads the same on both sides.
    fn are_in(&self, version: &[u8]) -> bool {
        let mut rest = version;
        for landmark in &self.landmarks {
            match memchr::memmem::find(rest, &self.to[landmark.clone()]) {
                Some(at) => rest = &rest[at..],
                None => return false,
            }
        }
        if is_binary(version) {
            return false;
        }
        let (their_hunks, _) = diff(&self.from, version);
        let sides =
            [&self.to, version].map(|text| text.lines_with_terminator().collect::<Vec<_>>());
        let mut pending = [self.hunks.as_slice(), &their_hunks];
        while let Some(start) =
            pending.iter().filter_map(|hunks| Some(hunks.first()?.before.start)).min()
        {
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
                let lines = first.after.start - (first.before.start - start)
                    ..last.after.end + (end - last.before.end);
                Some(&sides[side][lines.start as usize..lines.end as usize])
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
    fn every_hunk_has_to_be_there_and_in_its_place() {
        check("abcdefg", "aXcdeYg", "aXcdefg", false);
        check("1ab2ab3", "1aXb2ab3", "1ab2aXb3", false);
    }
}
