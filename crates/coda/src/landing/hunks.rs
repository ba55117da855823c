//! Which lines differ between two texts.
//!
//! Most of a long file is unchanged. Comparing bytes is far cheaper than comparing lines, so long
//! runs that both texts share are cut out first, and only the rest goes to the diff algorithm.

use std::{iter::zip, ops::Range};

use bstr::ByteSlice;
use imara_diff::{Algorithm, Diff, InternedInput, Token};
use memchr::memmem::Finder;

/// Shared text is compared in blocks of this size. One is kept on either side of a change, as room
/// for its hunk to settle where git would put it.
const BLOCK: usize = 1024;

/// Whole lines that differ, as bytes of the two texts.
#[derive(Clone, Debug, PartialEq)]
pub struct Hunk {
    pub before: Range<usize>,
    pub after: Range<usize>,
}

pub fn line_start(text: &[u8], at: usize) -> usize {
    text[..at].rfind_byte(b'\n').map_or(0, |end| end + 1)
}

pub fn line_end(text: &[u8], at: usize) -> usize {
    text[at..].find_byte(b'\n').map_or(text.len(), |end| at + end + 1)
}

/// The number of bytes, in whole blocks, with which both texts begin.
fn shared_start(before: &[u8], after: &[u8]) -> usize {
    let blocks = zip(before.as_chunks::<BLOCK>().0, after.as_chunks::<BLOCK>().0);
    blocks.take_while(|(one, other)| one == other).count() * BLOCK
}

fn shared_end(before: &[u8], after: &[u8]) -> usize {
    let blocks = |text| <[u8]>::as_rchunks::<BLOCK>(text).1.iter().rev();
    zip(blocks(before), blocks(after)).take_while(|(one, other)| one == other).count() * BLOCK
}

/// The first line at which `after` differs, if `before` has no such text anywhere.
pub fn first_new_line<'a>(before: &[u8], after: &'a [u8]) -> Option<&'a [u8]> {
    let skipped = shared_start(before, after);
    let same = zip(&before[skipped..], &after[skipped..]).take_while(|(a, b)| a == b).count();
    let line = &after[line_start(after, skipped + same)..line_end(after, skipped + same)];
    (!before.contains_str(line)).then_some(line)
}

pub fn between(before: &[u8], after: &[u8]) -> Vec<Hunk> {
    let mut hunks = Vec::new();
    add_hunks(before, after, (0, 0), &mut hunks);
    hunks
}

/// `start` says where these two parts are in the whole texts.
fn add_hunks(before: &[u8], after: &[u8], start: (usize, usize), hunks: &mut Vec<Hunk>) {
    if before == after {
        return;
    }
    let head = line_start(before, shared_start(before, after).saturating_sub(BLOCK));
    let (before, after) = (&before[head..], &after[head..]);
    let start = (start.0 + head, start.1 + head);
    let shared = shared_end(before, after).saturating_sub(2 * BLOCK);
    let tail = before.len() - line_end(before, before.len() - shared);
    let (before, after) = (&before[..before.len() - tail], &after[..after.len() - tail]);

    if let Some((left, right)) = meeting_point(before, after) {
        add_hunks(&before[..left], &after[..right], start, hunks);
        return add_hunks(
            &before[left..],
            &after[right..],
            (start.0 + left, start.1 + right),
            hunks,
        );
    }
    let input = InternedInput::new(before, after);
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_no_heuristic(&input);
    let bytes = |lines: &[Token], start: usize| {
        let mut starts = vec![start];
        for line in lines {
            starts.push(starts[starts.len() - 1] + input.interner[*line].len());
        }
        move |lines: Range<u32>| starts[lines.start as usize]..starts[lines.end as usize]
    };
    let (before, after) = (bytes(&input.before, start.0), bytes(&input.after, start.1));
    hunks.extend(diff.hunks().map(|it| Hunk { before: before(it.before), after: after(it.after) }));
}

/// The start of a line in each text at which both can be cut: the middle of a block that each has
/// exactly once, and that has shifted no further than the change in length explains.
fn meeting_point(before: &[u8], after: &[u8]) -> Option<(usize, usize)> {
    let (grown, shrunk) =
        (after.len().saturating_sub(before.len()), before.len().saturating_sub(after.len()));
    let at_eighth = |eighth: usize| {
        let near = before.len() / 8 * eighth;
        let cut = Some(line_start(before, near)).filter(|cut| near - cut < BLOCK)?;
        let start = cut.checked_sub(BLOCK / 2)?;
        let block = Finder::new(before.get(start..cut + BLOCK / 2)?);
        let is_only_at = |text: &[u8], at: usize| {
            block.find(&text[..at + BLOCK - 1]).is_none() && block.find(&text[at + 1..]).is_none()
        };
        let first = start.saturating_sub(shrunk + BLOCK);
        let found =
            first + block.find(after.get(first..after.len().min(start + grown + 2 * BLOCK))?)?;
        (is_only_at(before, start) && is_only_at(after, found)).then_some((cut, found + BLOCK / 2))
    };
    (before.len() > 8 * BLOCK).then(|| [4, 3, 5].into_iter().find_map(at_eighth))?
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbered(lines: impl IntoIterator<Item = usize>) -> String {
        lines.into_iter().map(|number| format!("line {number:06}\n")).collect()
    }

    /// Each hunk as the text that it removes and the text that it adds.
    fn changes(before: &str, after: &str) -> Vec<(String, String)> {
        let hunks = between(before.as_bytes(), after.as_bytes()).into_iter();
        hunks.map(|hunk| (before[hunk.before].into(), after[hunk.after].into())).collect()
    }

    #[test]
    fn scattered_changes_in_a_long_text_are_each_found_alone() {
        let edit = |n: usize| match n % 3_000 {
            7 => vec![],
            1_500 => vec![n, 900_000 + n],
            _ => vec![n],
        };
        let expected = (0..10).flat_map(|n| {
            [(numbered([n * 3_000 + 7]), "".into()), ("".into(), numbered([901_500 + n * 3_000]))]
        });
        let found = changes(&numbered(0..30_000), &numbered((0..30_000).flat_map(edit)));
        assert_eq!(found, Vec::from_iter(expected));
    }

    #[test]
    fn a_block_that_moved_is_not_where_the_texts_meet() {
        let after = numbered((4_800..5_200).chain(0..4_800).chain(5_200..9_999));
        let moved = numbered(4_800..5_200);
        let expected =
            [("".into(), moved.clone()), (moved, "".into()), (numbered([9_999]), "".into())];
        assert_eq!(changes(&numbered(0..10_000), &after), expected);
    }

    #[test]
    fn a_block_that_is_there_twice_is_not_where_the_texts_meet() {
        let text = "the same line\n".repeat(2_000);
        assert_eq!(meeting_point(text.as_bytes(), text.as_bytes()), None);
    }
}
