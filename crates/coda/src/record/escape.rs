//! Keeps a person's text from being read as a record's structure, here or by the plugin's line-based scripts.
//!
//! Such a line gets a backslash before it, which is Markdown's own escape, and loses it on reading.

use std::borrow::Cow;

use super::line::{self, CONFIRMATION, Fences};
use super::outline::next_action_label;

pub fn write(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut fences = Fences::default();
    text.lines().for_each(|line| _ = fences.cover(line.trim()));
    // A fence that is never closed would swallow the sections after it.
    let keep_fences = fences.open.is_none();
    let mut fences = Fences::default();
    map_lines(text.trim(), |line| {
        let fenced = keep_fences && fences.cover(line);
        if is_structure(line, fenced) { format!("\\{line}").into() } else { line.into() }
    })
}

/// Stored text as the person wrote it.
pub fn read(text: &str) -> String {
    if memchr::memchr3(b'\\', b'\r', b'\n', text.as_bytes()).is_none() {
        return text.to_owned();
    }
    let mut fences = Fences::default();
    map_lines(&text.replace("\r\n", "\n").replace('\r', "\n"), |line| {
        let fenced = fences.cover(line);
        line.strip_prefix('\\').filter(|_| is_structure(line, fenced)).unwrap_or(line).into()
    })
}

/// Changes each line after its indent, and trims its end.
fn map_lines<'a>(text: &'a str, mut change: impl FnMut(&'a str) -> Cow<'a, str>) -> String {
    let mut out = String::with_capacity(text.len() + 1);
    for line in text.lines().map(str::trim_end) {
        let (indent, line) = line.split_at(line.len() - line.trim_start().len());
        out.extend([indent, &change(line), "\n"]);
    }
    out.pop();
    out
}

fn is_structure(line: &str, fenced: bool) -> bool {
    let line = line.trim_start_matches('\\');
    // The plugin knows nothing of fences.
    let misleads_plugin =
        line.starts_with("supersedes:") || line::heading(line).is_some_and(|(level, _)| level == 2);
    misleads_plugin
        || !fenced
            && (line::heading(line).is_some()
                || line::underline(line).is_some()
                || line::fence(line).is_some()
                || line::without_markers(line) == CONFIRMATION
                || next_action_label(line).is_some())
}
