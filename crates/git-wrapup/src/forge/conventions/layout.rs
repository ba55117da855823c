//! Where `issue-tracker.md` puts Markdown tickets.

use coda::text::span_in;
use itertools::Itertools;

use super::mentions::{affirmed, sentences};
use crate::model::tracker::USUAL_TOP;

/// Both paths are from the top of the worktree.
#[derive(Debug, PartialEq)]
pub struct Layout {
    /// The folder that holds all tickets.
    pub top: String,
    /// The folder for new ones.
    pub follow_ups: String,
}

impl Default for Layout {
    fn default() -> Self {
        Self { top: USUAL_TOP.into(), follow_ups: format!("{USUAL_TOP}/follow-ups/issues") }
    }
}

impl Layout {
    /// A pattern such as `docs/<feature>/issues/<NN>-<slug>.md` decides, or else the first folder that
    /// the doc names. An error is what the doc does, in words that follow its name.
    pub fn read(text: &str) -> Result<Self, String> {
        let named = |text| sentences(text).flat_map(|it| affirmed(it, paths)).collect_vec();
        let is_pattern = |path: &&str| path.rsplit('/').next().is_some_and(has_placeholder);
        let is_of =
            |path: &str, words: &[&str]| words.iter().any(|it| path.to_lowercase().contains(it));
        let patterns = named(text).into_iter().filter(is_pattern);
        let patterns =
            patterns.filter(|it| !is_of(it, &["prd/", "spec/", "specs/", "adr/", "decisions/"]));
        let pattern = patterns.min_by_key(|it| !is_of(it, &["issue", "ticket", "task"]));
        let (fixed, below) = pattern.map(split).unwrap_or_default();

        let folders = |paragraph| {
            let folders = named(paragraph).into_iter().filter(|path| !path.ends_with(".md"));
            folders.map(|it| split(it).0).filter(|it| !it.is_empty()).unique().collect_vec()
        };
        let mut tops =
            text.split("\n\n").map(folders).find(|it| !it.is_empty()).unwrap_or_default();
        tops.dedup_by(|inner, outer| inner.starts_with(&format!("{outer}/")));
        let top = match &tops[..] {
            _ if !fixed.is_empty() => fixed,
            [only] => only.clone(),
            [one, other, ..] => return Err(format!("puts tickets in both {one} and {other}")),
            [] if paths(text).iter().all(|(_, it)| it.ends_with(".md")) => USUAL_TOP.into(),
            [] => return Err("does not say which folder tickets go in".into()),
        };
        if top.split('/').any(|name| ["", "..", "~", ".git"].contains(&name)) {
            return Err(format!("puts tickets in {top}, outside the repository's files"));
        }
        if top == USUAL_TOP && pattern.is_none() {
            return Ok(Self::default());
        }
        let below = below.into_iter().map(|it| if has_placeholder(it) { "follow-ups" } else { it });
        let follow_ups = [&*top].into_iter().chain(below).join("/");
        Ok(Self { top, follow_ups })
    }
}

fn has_placeholder(name: &str) -> bool {
    name.contains(['<', '{', '*']) || name.contains("NN")
}

/// The folders of `path` up to the first placeholder, and those from there on.
fn split(path: &str) -> (String, Vec<&str>) {
    let path = path.trim_start_matches("./");
    let folder =
        if path.ends_with(".md") { path.rsplit_once('/').unwrap_or_default().0 } else { path };
    let mut names = folder.trim_end_matches('/').split('/').collect_vec();
    let below =
        names.split_off(names.iter().position(|it| has_placeholder(it)).unwrap_or(names.len()));
    (names.join("/"), below)
}

/// The folders and Markdown files that `text` names, each with its place.
fn paths(text: &str) -> Vec<(usize, &str)> {
    let words = text.split(|c: char| c.is_whitespace() || "`\"()[],，。：（）「」".contains(c));
    let mut paths = Vec::new();
    for word in words.filter(|word| word.contains('/') && !word.contains("://")) {
        let at = span_in(text, word).start;
        let is_code = text[..at].ends_with('`');
        // In a script without spaces, words of the sentence touch both ends.
        let joined = word.trim_start_matches(|c: char| !c.is_ascii());
        let word =
            if is_code || joined.starts_with('/') { word } else { joined.trim_start_matches('*') };
        let end = match (word.find(".md"), word.rfind('/')) {
            // A link's target is relative to the doc, and its text says the same.
            _ if text[..at].ends_with("](") => continue,
            (Some(extension), _) => extension + 3,
            (_, Some(last)) if is_code && !word[last..].contains('.') && !word.starts_with('/') => {
                word.len()
            }
            (_, Some(last))
                if !word[last + 1..].starts_with(|c: char| c.is_ascii_alphanumeric()) =>
            {
                last + 1
            }
            _ => continue,
        };
        paths.extend((end > 1).then(|| (at, &word[..end])));
    }
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_doc_names_the_folder() {
        for (text, follow_ups) in [
            ("TicketFiles, one for each ticket and/or bug.", ".scratch/follow-ups/issues"),
            ("Use `todo` in `work/todo`, not `.scratch/`.", "work/todo"),
            ("They are in plans/ and are not committed. `.scratch/` is not used.", "plans"),
            ("In `docs/`.\n\n- `docs/prd/<NN>.md`\n- `docs/issues/<NN>.md`", "docs/issues"),
            (
                "- [`.work/`](../../.work/)\n- `<feature>/tickets/NN-x.md`",
                ".work/follow-ups/tickets",
            ),
            ("They are in 资料/scratch/.", "资料/scratch"),
        ] {
            assert_eq!(Layout::read(text).unwrap().follow_ups, follow_ups, "{text}");
        }
        assert!(Layout::read("Never use `.scratch/`.").is_err());
    }
}
