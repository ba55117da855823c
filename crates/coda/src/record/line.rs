//! What one line of Markdown is: a fence, a heading, a rule or a label.

/// Ends the next action when the person was asked again and kept their answer.
pub const CONFIRMATION: &str =
    "(Asked again for a starting point; confirmed this is enough to go on.)";

#[derive(Clone, Copy)]
pub struct Line<'a> {
    /// Without the white space around it.
    pub text: &'a str,
    /// Bytes of white space before it.
    pub indent: usize,
}

pub fn lines(source: &str) -> impl Iterator<Item = Line<'_>> + Clone {
    let mut rest = source.trim_start_matches('\u{feff}');
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let end = memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len());
        let (raw, ending) = rest.split_at(end);
        rest = ending.strip_prefix("\r\n").unwrap_or(&ending[ending.len().min(1)..]);
        let unindented = raw.trim_start();
        Some(Line { text: unindented.trim_end(), indent: raw.len() - unindented.len() })
    })
}

/// Follows code fences from line to line.
#[derive(Default)]
pub struct Fences<'a> {
    pub open: Option<&'a str>,
}

impl<'a> Fences<'a> {
    /// Whether `line` is part of a fenced block, counting the fences themselves.
    pub fn cover(&mut self, line: &'a str) -> bool {
        match (self.open, fence(line)) {
            (None, None) => return false,
            (None, Some((marks, _))) => self.open = Some(marks),
            (Some(open), Some((marks, ""))) if marks.starts_with(open) => self.open = None,
            (Some(_), _) => {}
        }
        true
    }
}

/// A fence's marks and what follows them.
pub fn fence(line: &str) -> Option<(&str, &str)> {
    let line = without_markers(line);
    let mark = line.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let info = line.trim_start_matches(mark);
    let marks = &line[..line.len() - info.len()];
    (marks.len() >= 3 && !(mark == '`' && info.contains('`'))).then_some((marks, info))
}

/// A heading's level and title. `##Next action`, typed without the space, is one.
pub fn heading(line: &str) -> Option<(usize, &str)> {
    let title = line.trim_start_matches('#');
    let level = line.len() - title.len();
    let spaced = title.is_empty() || title.starts_with(char::is_whitespace);
    ((1..=6).contains(&level) && (spaced || level > 1))
        .then(|| (level, title.trim_end_matches('#').trim()))
}

/// The level of heading that `---` or `===` makes of the line above.
pub fn underline(line: &str) -> Option<usize> {
    let is_run_of = |mark| line.len() >= 3 && line.bytes().all(|byte| byte == mark);
    is_run_of(b'=').then_some(1).or(is_run_of(b'-').then_some(2))
}

/// The line without quote marks, a bullet, a number or a check box before it.
pub fn without_markers(line: &str) -> &str {
    if line.starts_with(char::is_alphabetic) {
        return line;
    }
    let line = line.trim_start_matches(['>', ' ']);
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let markers: &[&str] =
        if unnumbered.len() < line.len() { &[". ", ") "] } else { &["- ", "* ", "+ "] };
    let item = markers.iter().find_map(|marker| unnumbered.strip_prefix(marker));
    item.map_or(line, |item| item.strip_prefix("[ ] ").unwrap_or(item).trim_start())
}

/// What follows `Some words:` at the start of `text`, in any case and with any emphasis, and whether the colon is there.
pub fn after_label<'a>(text: &'a str, words: &[&str]) -> Option<(&'a str, bool)> {
    const EMPHASIS: [char; 2] = ['*', '_'];
    let mut rest = text.trim_start_matches(EMPHASIS);
    let emphasis = &text[..text.len() - rest.len()];
    for word in words {
        rest = rest.trim_start();
        rest = rest.get(word.len()..).filter(|_| rest[..word.len()].eq_ignore_ascii_case(word))?;
    }
    let closed = rest.strip_prefix(emphasis);
    let rest = closed.unwrap_or(rest).trim_start();
    let Some(rest) = rest.strip_prefix([':', '：']) else { return Some((rest, false)) };
    let rest = rest.strip_prefix(emphasis).filter(|_| closed.is_none()).unwrap_or(rest);
    Some((rest.trim_start(), true))
}
