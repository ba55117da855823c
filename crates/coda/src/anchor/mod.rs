//! The anchor grammar: whether a next action names somewhere to start.
//!
//! It decides only whether to ask once more. Having no anchor does not make a next action vague.

mod kind;
mod phrase;
mod shape;
mod word;

use std::ops::Range;

pub use self::kind::{Anchor, Kind};
use crate::text::span_in;

/// What a person is asked, once, about a next action with no anchor.
pub const QUESTION: &str =
    "Where would you start: is there a file, a test or a first step to name?";

/// The grammar as the manual prints it.
pub const GRAMMAR: &str = "\
A next action has an anchor if it holds any of these:

  path        a token with /, or with a known file extension or name
  identifier  a token with _, :: or (), in Some.Case or camelCase form, or an --option
  code span   anything in backticks
  id          B12, #492, PAY-17, issue 12, a commit id, a URL
  place       file:12, §3.2, line 40, section 4
  decision    a question word that opens a question, a named person, ask, decide, choose between

This decides only whether you are asked once more. Any answer is parked.";

/// Something written like a file, with or without a line. Whether it exists is the caller's to check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    pub span: Range<usize>,
    pub path: &'a str,
    /// Counted from 1.
    pub line: Option<u32>,
}

pub fn has_anchor(text: &str) -> bool {
    candidates(text, &word::split(text)).next().is_some()
}

/// Every anchor in `text`, in order, none overlapping another.
pub fn find(text: &str) -> Vec<Anchor> {
    let mut anchors: Vec<Anchor> = candidates(text, &word::split(text)).collect();
    anchors.sort_by_key(|anchor| anchor.span.start);
    anchors.dedup_by(|next, kept| next.span.start < kept.span.end);
    anchors
}

/// The files that `text` names: `path`, `path:12`, `path#L12` and `path line 12`, in backticks or not.
pub fn locations(text: &str) -> Vec<Location<'_>> {
    let words = word::split(text);
    let located = words.iter().enumerate().filter_map(|(at, word)| {
        let (path, line) = shape::split_line(word.text);
        let spelled_out = || match words.get(at + 1..at + 3)? {
            [unit, number] if unit.is(&["line"]) => number.text.parse().ok(),
            _ => None,
        };
        let is_file = line.is_some() || shape::of(path) == Some(Kind::Path);
        let line = line.or_else(spelled_out);
        (is_file && !path.contains("://")).then(|| Location { span: word.span(), path, line })
    });
    let mut located: Vec<Location> = located.collect();
    // A name with a space or a bracket in it is several words, which backticks hold together.
    let quoted = code_spans(text).filter_map(|Anchor { span, .. }| {
        let inner = text[span].trim_matches('`');
        let (span, (path, line)) = (span_in(text, inner), shape::split_line(inner));
        let word = located.binary_search_by_key(&span.start, |word| word.span.start);
        let is_one_word = word.is_ok_and(|at| located[at].span == span);
        let is_file = path.contains(['/', '.']) && !path.contains("://");
        (is_file && !is_one_word).then_some(Location { span, path, line })
    });
    located.splice(..0, quoted.collect::<Vec<_>>());
    located.sort_by_key(|location| location.span.start);
    located
}

fn candidates<'a>(text: &'a str, words: &'a [word::Word<'a>]) -> impl Iterator<Item = Anchor> {
    let shape = |word: &word::Word| Some(Anchor { kind: shape::of(word.text)?, span: word.span() });
    let phrases = (0..words.len()).filter_map(|at| phrase::starting_at(words, at));
    code_spans(text).chain(words.iter().filter_map(shape)).chain(phrases)
}

fn code_spans(text: &str) -> impl Iterator<Item = Anchor> {
    let all = || regex::bytes::regex!("(?-u)`+[^`]+`+").find_iter(text.as_bytes());
    let spans = text.contains('`').then(all).into_iter().flatten().map(|found| found.range());
    let spans = spans.filter(|span| !text[span.clone()].trim_matches('`').trim().is_empty());
    spans.map(|span| Anchor { kind: Kind::CodeSpan, span })
}
