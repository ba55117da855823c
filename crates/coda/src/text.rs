//! Makes other people's text safe to print, and words counts and ages.

use std::{borrow::Cow, ops::Range};

use itertools::Itertools;

use crate::time::{DAY, HOUR, MINUTE};

/// One line that is safe to print: line breaks and tabs become spaces, and control characters and
/// direction overrides, with which text could redraw or disguise a proposal, become `�`.
pub fn line(text: &str) -> Cow<'_, str> {
    if !text.contains(is_control) {
        return text.into();
    }
    let replace = |c| match c {
        '\n' | '\r' | '\t' => ' ',
        c if is_control(c) => char::REPLACEMENT_CHARACTER,
        c => c,
    };
    text.chars().map(replace).collect()
}

/// As [`line`], for text whose line breaks matter.
pub fn lines(text: &str) -> String {
    text.lines().map(line).join("\n")
}

fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Where `part`, a slice of `source`, lies in it.
pub fn span_in(source: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - source.as_ptr().addr();
    start..start + part.len()
}

/// `text` as one word of a POSIX shell command.
pub fn shell_word(text: &str) -> String {
    let text = line(text);
    shlex::try_quote(&text).expect("`line` leaves no NUL").into_owned()
}

pub const DIGEST_DIGITS: usize = 20;

/// A short hash of `text`. Stored names are made of it, so it must never change.
pub fn digest(text: &str) -> String {
    let hash =
        gix_object::compute_hash(gix_hash::Kind::Sha1, gix_object::Kind::Blob, text.as_bytes());
    hash.map(|id| id.to_hex_with_len(DIGEST_DIGITS).to_string()).unwrap_or_default()
}

/// "1 commit", "2 commits", "2 branches".
pub fn count(n: usize, noun: &str) -> String {
    if let (Some(stem), 0 | 2..) = (noun.strip_suffix("ry"), n) {
        return format!("{n} {stem}ries");
    }
    let plural = match n {
        1 => "",
        _ if noun.ends_with(['s', 'h']) && !noun.ends_with("th") => "es",
        _ => "s",
    };
    format!("{n} {noun}{plural}")
}

/// "a, b, c and 4 more", naming at most `most`.
pub fn some_of<T: AsRef<str>>(names: &[T], most: usize) -> String {
    let named = names.iter().take(most).map(AsRef::as_ref).join(", ");
    if names.len() > most { format!("{named} and {} more", names.len() - most) } else { named }
}

/// How long ago something was, in the largest unit that fits: "3 hours ago".
pub fn ago(seconds: i64) -> String {
    let units = [
        ("year", 365 * DAY),
        ("month", 30 * DAY),
        ("day", DAY),
        ("hour", HOUR),
        ("minute", MINUTE),
    ];
    let unit = units.into_iter().find(|(_, length)| seconds >= *length);
    let Some((unit, length)) = unit else { return "just now".into() };
    format!("{} ago", count((seconds / length) as usize, unit))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_cannot_reach_the_terminal() {
        assert_eq!(line("a\x1b[2Jb\nc\u{202e}ü"), "a�[2Jb c�ü");
        assert_eq!(lines("a\r\n\x07b"), "a\n�b");
    }

    #[test]
    fn a_shell_word_reads_back_as_itself() {
        for text in ["plain", "$(touch x)", "it's #1; rm", "größe `x`", ""] {
            assert_eq!(shlex::split(&shell_word(text)).unwrap(), [text]);
        }
    }

    #[test]
    fn counts_agree_with_their_nouns() {
        let counted = [(1, "branch"), (2, "branch"), (2, "process"), (2, "month"), (0, "path")];
        assert_eq!(
            counted.map(|(n, noun)| count(n, noun)),
            ["1 branch", "2 branches", "2 processes", "2 months", "0 paths"]
        );
    }
}
