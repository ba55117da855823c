//! Makes a record of any Markdown, such as a hand-off that was not written as one.

use itertools::Itertools;

use super::{Outline, Record, Section, escape, line, without_rules};

/// The keys of front matter that [`Record`] has a field for.
const KEPT_KEYS: [&str; 10] = [
    "title",
    "session",
    "repo",
    "created",
    "supersedes",
    "branch",
    "tip",
    "worktree",
    "stash",
    "files",
];

impl Record {
    /// As [`Self::parse`], for text that is to be rendered anew: whatever lies outside the two
    /// sections joins the context, so that none of it is lost. Text that is no record and has no
    /// `Next action` is read as a hand-off.
    pub fn import(text: &str) -> Record {
        let outline = Outline::of(text);
        let is_handoff = outline.next_actions.is_empty() && !outline.is_record();
        let mut record = if is_handoff { read(text) } else { Record::of(text, &outline) };
        let rest = std::mem::take(&mut record.rest);
        let mut rest = rest.as_str();
        let (first, after) = rest.split_once(['\n', '\r']).unwrap_or((rest, ""));
        if let (None, Some((1, title))) = (&record.title, line::heading(first)) {
            record.title = Some(title.to_owned());
            rest = after.trim();
        }
        record.context = format!("{}\n\n{rest}", record.context).trim().to_owned();
        record
    }
}

impl Section {
    /// What it says in `text`, as a record's next action.
    pub fn words(&self, text: &str) -> String {
        unindented(&escape::read(&text[self.span.clone()]), indent_of(self, text))
    }
}

/// The record whose next action is the best one in `text`. What has no other place is in its `rest`.
fn read(text: &str) -> Record {
    let outline = Outline::of_handoff(text);
    let mut record = Record::of(text, &outline);
    let Some(section) = outline.next_action() else { return record };
    record.next_action = section.words(text);

    let is_kept = |key: &str| KEPT_KEYS.iter().any(|kept| kept.eq_ignore_ascii_case(key));
    let has_other_keys = outline.fields.iter().any(|field| !is_kept(field.key));
    let front_matter = has_other_keys.then(|| without_rules(&text[..outline.body]));
    // It comes last, which in the record is just above the steps that it is about.
    let label = section.is_qualified.then(|| {
        let label = &text[section.label.clone()];
        line::heading(label).map_or(label, |(_, title)| title)
    });
    let rest = std::mem::take(&mut record.rest);
    let pieces = [Some(&*rest), front_matter, label].into_iter().flatten();
    record.rest = pieces.filter(|piece| !piece.is_empty()).join("\n\n");
    record
}

/// The white space before the first line of its text, if that is below its label.
fn indent_of<'a>(section: &Section, text: &'a str) -> &'a str {
    let gap = &text[section.label.end..section.span.start];
    gap.rsplit_once(['\n', '\r']).map_or("", |(_, indent)| indent)
}

/// A section's first line has lost its indent. The others must too, or they would nest under it.
fn unindented(text: &str, indent: &str) -> String {
    text.lines().map(|line| line.strip_prefix(indent).unwrap_or(line)).join("\n")
}
