//! The ways in which a hand-off says "next action": `## 5. Next steps (in order)`, `**Up next**`, `Next step:`.

use super::line;

/// How surely a label names the next action. The surest sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    /// `Next action`, the only label that a record has.
    Exact,
    /// As in `Next steps`.
    Usual,
    /// As in `Next session` or `Status and next steps`.
    Broad,
    /// As in `Remaining work`.
    Implied,
}

pub struct Label<'a> {
    pub rank: Rank,
    /// The text that follows it on its own line.
    pub rest: &'a str,
    /// It says more than its name, as `Next steps (after the merge)` does.
    pub is_qualified: bool,
}

// Each may stand before or after `next`.
#[rustfmt::skip]
const ADJECTIVES: &[&str] = &[
    "the", "your", "immediate", "recommended", "suggested", "proposed", "planned", "possible", "likely", "exact",
    "concrete", "logical", "best", "prioritized", "prioritised", "priority",
];
const USUAL_NOUNS: &[&str] = &["steps", "step", "actions", "action", "up"];
const BROAD_NOUNS: &[&str] =
    &["session", "tasks", "task", "priorities", "priority", "moves", "move", "work", "areas"];
/// As in `Next session checklist`.
const SECOND_NOUNS: &[&str] =
    &["items", "checklist", "plan", "goals", "priorities", "tasks", "start"];
#[rustfmt::skip]
const USUAL_PHRASES: &[&str] = &[
    "what's next", "what’s next", "whats next", "what is next", "what next", "what comes next", "what to do next",
    "what to work on next", "up next", "do next", "do this next", "to do next",
];
#[rustfmt::skip]
const IMPLIED_PHRASES: &[&str] = &[
    "resume here", "resume checklist", "where to resume", "pick up here", "where to pick up", "remaining steps",
    "remaining work", "remaining tasks", "what's left", "what’s left", "what remains", "what needs to be done",
    "for the next session", "for next session",
];
/// A qualifier begins with one of these, or with punctuation.
const LINKING_WORDS: &[&str] =
    &["for", "in", "after", "before", "when", "once", "if", "to", "on", "by", "from", "and"];
/// As in `Next steps (done)`.
const PAST_WORDS: &[&str] = &["done", "completed", "old", "obsolete", "superseded", "historical"];
const DASHES: [&str; 4] = ["— ", "– ", "- ", "-- "];
const EMPHASIS: [char; 2] = ['*', '_'];
/// A line that has more words before its colon, and no emphasis, is a sentence.
const MAX_LABEL_WORDS: usize = 7;

/// The label that a heading's title is, or ends with.
pub fn of_heading(level: usize, title: &str) -> Option<Label<'_>> {
    if level == 1 {
        // It may be the title of the whole file, with a better label below it.
        return heading_label(title).map(|label| Label { rank: Rank::Implied, ..label });
    }
    heading_label(title).or_else(|| {
        let mut words = title.split(' ');
        let is_joint = |word: &str| {
            ["&", "and", "/", "+", "—", "–", "-"].contains(&word) || word.ends_with([':', '.', ','])
        };
        let joint = words.rfind(|word| is_joint(word))?;
        let last = &title[crate::text::span_in(title, joint).end..];
        // `Previous / Next` is no label.
        name(undecorated(last)).filter(|name| !name.is_one_word)?;
        let label = heading_label(last)?;
        Some(Label { rank: label.rank.max(Rank::Broad), is_qualified: true, ..label })
    })
}

fn heading_label(title: &str) -> Option<Label<'_>> {
    let name = name(undecorated(title))?;
    let (qualifier, rest) = split(name.after);
    name.label(qualifier, rest.unwrap_or_default())
}

/// The label that a line of text is, or begins with. It ranks below the same words as a heading.
pub fn of_line(line: &str, starts_block: bool) -> Option<Label<'_>> {
    let unmarked = line::without_markers(line);
    let words = undecorated(unmarked);
    let name = name(words)?;
    let (qualifier, rest) = split(name.after);
    let label = name.label(qualifier, rest.unwrap_or_default())?;

    let before_rest = line[..line.len() - label.rest.len()].trim_end();
    let is_emphasised = unmarked[..unmarked.len() - words.len()].contains(EMPHASIS)
        && before_rest.trim_end_matches([':', '：', '—', '–', '-', ' ']).ends_with(EMPHASIS);
    // Any other line may be the middle of a wrapped sentence.
    let starts_sentence = starts_block || words.starts_with(char::is_uppercase);
    let is_label = match rest {
        _ if name.is_one_word => rest.is_some() && words.starts_with('N'),
        _ if is_emphasised => true,
        _ if after_any(words, &["the"]).is_some() => false,
        // A list item with no colon may be part of a table of contents.
        None => starts_block && line == words && name.after.is_empty(),
        Some("") => starts_sentence && words.split(' ').count() <= MAX_LABEL_WORDS,
        Some(_) => starts_sentence && (qualifier.is_empty() || qualifier.starts_with('(')),
    };
    let rank = if label.rank == Rank::Usual { Rank::Broad } else { Rank::Implied };
    is_label.then_some(Label { rank, ..label })
}

/// The words that make a label one, such as `Suggested next steps`.
struct Name<'a> {
    rank: Rank,
    /// It is `Next` alone, which begins much that is no label.
    is_one_word: bool,
    after: &'a str,
}

fn name(text: &str) -> Option<Name<'_>> {
    let found = |rank, after| Name { rank, is_one_word: false, after };
    let Some(after) = after_any(after_adjectives(text), &["next"]) else {
        let usual = after_any(text, USUAL_PHRASES).map(|after| found(Rank::Usual, after));
        return usual.or_else(|| Some(found(Rank::Implied, after_any(text, IMPLIED_PHRASES)?)));
    };
    let after_next = after.strip_prefix('-').unwrap_or(after);
    let named = [(Rank::Usual, USUAL_NOUNS), (Rank::Broad, BROAD_NOUNS)].into_iter().find_map(
        |(rank, nouns)| {
            let after = after_any(after_adjectives(after_next), nouns)
                .or_else(|| after_any(after_next, nouns))?;
            Some(found(rank, after_any(after, SECOND_NOUNS).unwrap_or(after)))
        },
    );
    named.or(Some(Name { rank: Rank::Broad, is_one_word: true, after }))
}

impl Name<'_> {
    fn label<'a>(&self, qualifier: &str, rest: &'a str) -> Option<Label<'a>> {
        let is_qualified = qualifier.contains(char::is_alphanumeric);
        let fits = match qualifier.strip_prefix(['(', '[']) {
            Some(inside) => after_any(inside, PAST_WORDS).is_none(),
            None if !is_qualified => !qualifier.starts_with([',', '.']),
            None if self.is_one_word => false,
            None => {
                qualifier.starts_with([',', '&', '/', '+'])
                    || after_any(qualifier, LINKING_WORDS).is_some()
            }
        };
        fits.then_some(Label { rank: self.rank, rest, is_qualified })
    }
}

/// Splits what follows a name at its first colon or dash outside brackets: the qualifier, and the text.
fn split(after: &str) -> (&str, Option<&str>) {
    fn trimmed(text: &str) -> &str {
        text.trim_matches(['*', '_', ' '])
    }
    let mut depth = 0;
    for (at, c) in after.char_indices() {
        let (before, from) = after.split_at(at);
        depth += i32::from(c == '(') - i32::from(c == ')');
        let rest = match c {
            _ if depth > 0 => None,
            ':' | '：' => Some(&from[c.len_utf8()..]),
            ' ' => DASHES.iter().find_map(|dash| from[1..].strip_prefix(dash)),
            _ => None,
        };
        if let Some(rest) = rest {
            // Emphasis that touches the colon closes the label.
            let rest = if c == ' ' { rest } else { rest.trim_start_matches(EMPHASIS) };
            return (trimmed(before), Some(rest.trim_start()));
        }
    }
    (trimmed(after), None)
}

/// `text` without the number, emoji or emphasis before it. Quotes, links and code keep their marks.
fn undecorated(text: &str) -> &str {
    text.trim_start_matches(|c: char| match c {
        '0'..='9' | '.' | ')' | ' ' | '*' | '_' => true,
        '“' | '‘' | '«' => false,
        _ => !c.is_ascii() && !c.is_alphabetic(),
    })
}

fn after_adjectives(text: &str) -> &str {
    std::iter::successors(Some(text), |text| after_any(text, ADJECTIVES)).last().unwrap_or(text)
}

/// What follows the first of `phrases` that `text` begins with, in any case and as whole words.
fn after_any<'a>(text: &'a str, phrases: &[&str]) -> Option<&'a str> {
    let text = text.trim_start();
    // Every line of a document comes here, and its first letter rules out most phrases.
    let first = text.bytes().next()?.to_ascii_lowercase();
    phrases.iter().filter(|phrase| phrase.as_bytes()[0] == first).find_map(|phrase| {
        let (start, after) = text.split_at_checked(phrase.len())?;
        let is_whole = !after.starts_with(char::is_alphanumeric);
        (is_whole && start.eq_ignore_ascii_case(phrase)).then_some(after)
    })
}
