//! Tells what a doc asks for from what it only rules out.

use std::ops::Range;

/// Words that rule out what stands near them.
const NEGATIONS: [&str; 22] = [
    "not",
    "no",
    "none",
    "never",
    "don't",
    "doesn't",
    "isn't",
    "aren't",
    "instead",
    "rather",
    "formerly",
    "previously",
    "nicht",
    "kein",
    "keine",
    "não",
    "nunca",
    "pas",
    "jamais",
    "не",
    "нет",
    "nie",
];
/// The same, in scripts that put no spaces around a word.
const JOINED_NEGATIONS: [&str; 5] = ["不", "禁止", "ない", "ません", "않"];

/// Each word of `text`, and where it starts. Text in another script ends a word in this one.
pub fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let is_letter = |c: char| c < '\u{1100}' && (c.is_alphanumeric() || c == '\'');
    let words = text.split(move |c| !is_letter(c)).filter(|word| !word.is_empty());
    words.map(move |word| (coda::text::span_in(text, word).start, word))
}

pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    split(text, &[". ", ".\n", "; ", "。", "；", "\n- ", "\n* "])
}

fn split<'a>(text: &'a str, marks: &[&str]) -> impl Iterator<Item = &'a str> + use<'a> {
    let cut =
        |parts: Vec<&'a str>, mark: &&str| parts.iter().flat_map(|it| it.split(*mark)).collect();
    marks.iter().fold(vec![text], cut).into_iter()
}

/// What `find` finds in each clause of `sentence`, unless the clause rules it out. A negation rules out
/// what follows it, as in "here, not there"; if nothing does, what stands before it.
pub fn affirmed<'a, T>(sentence: &'a str, find: impl Fn(&'a str) -> Vec<(usize, T)>) -> Vec<T> {
    let of_clause = |clause: &'a str| {
        let is_negation = |word: &str| NEGATIONS.contains(&&*word.to_lowercase());
        let spaced = words(clause).filter(|(_, word)| is_negation(word)).map(|(at, _)| at);
        let negation = spaced.chain(JOINED_NEGATIONS.iter().filter_map(|it| clause.find(it))).min();
        let found = find(clause);
        let kept: Range<usize> = match negation {
            Some(at) if found.iter().any(|(start, _)| *start > at) => 0..at,
            Some(_) => 0..0,
            None => 0..clause.len(),
        };
        found.into_iter().filter(move |(at, _)| kept.contains(at)).map(|(_, it)| it)
    };
    split(sentence, &[", ", "，", " — ", " and ", " but ", " ("]).flat_map(of_clause).collect()
}
