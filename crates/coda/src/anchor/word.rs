//! Cuts text into words without the punctuation around them, and notes where sentences begin.

use std::ops::Range;

use crate::text::span_in;

pub struct Word<'a> {
    pub text: &'a str,
    start: usize,
    /// First in a sentence, a list item or a line, or after a colon or a dash.
    pub opens: bool,
    /// Its sentence ends with a question mark.
    pub in_question: bool,
}

impl Word<'_> {
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn is(&self, any_of: &[&str]) -> bool {
        among(self.text, any_of)
    }
}

pub fn among(text: &str, list: &[&str]) -> bool {
    list.iter().any(|word| word.eq_ignore_ascii_case(text))
}

pub fn without_possessive(text: &str) -> &str {
    text.strip_suffix("'s").or_else(|| text.strip_suffix("’s")).unwrap_or(text)
}

pub fn split(text: &str) -> Vec<Word<'_>> {
    let mut words: Vec<Word> = Vec::new();
    let mut sentence = 0;
    let mut gap_start = 0;
    let pieces = text.split(separates).flat_map(cut_at_script);
    for piece in pieces.map(trim).filter(|piece| !piece.is_empty()) {
        let start = span_in(text, piece).start;
        let gap = &text[gap_start..start];
        if end_sentence(&mut words[sentence..], gap) {
            sentence = words.len();
        }
        let opens = sentence == words.len() || gap.contains([':', ';', '\n', '-', '—', '–', '(']);
        words.push(Word { text: piece, start, opens, in_question: false });
        gap_start = start + piece.len();
    }
    end_sentence(&mut words[sentence..], &text[gap_start..]);
    words
}

fn end_sentence(sentence: &mut [Word], gap: &str) -> bool {
    let asks = gap.contains(['?', '？']);
    if asks {
        sentence.iter_mut().for_each(|word| word.in_question = true);
    }
    asks || gap.contains(['.', '!', '。', '…'])
}

fn separates(c: char) -> bool {
    c.is_whitespace() || ",;`\"“”«»[]<>|—–…、。，？！（）「」".contains(c)
}

/// Chinese, Japanese and Thai put no space around `server.go`, and Korean attaches its particles.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

fn cut_at_script(piece: &str) -> impl Iterator<Item = &str> {
    // Folders and files may themselves be named in such a script.
    let is_path = piece.contains('/');
    let stem = piece.trim_end_matches(is_unspaced);
    let piece = if is_path && !stem.ends_with('/') { stem } else { piece };
    piece.split(move |c| !is_path && is_unspaced(c))
}

fn trim(piece: &str) -> &str {
    let piece = piece.trim_start_matches(['(', '{', '\'', '‘', '*', '¿', '¡', '\u{feff}']);
    let piece = if piece.starts_with("...") { piece.trim_start_matches('.') } else { piece };
    let bare = piece.trim_end_matches([')', '}', '\'', '’', '*', '.', ':', '!', '?']);
    // The bracket that ends a call is part of it.
    let is_call = bare.contains('(') && piece[bare.len()..].starts_with(')');
    let word = &piece[..bare.len() + usize::from(is_call)];
    if word.contains(char::is_alphanumeric) || word == "§" { word } else { &word[..0] }
}
