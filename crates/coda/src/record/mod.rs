//! The record format, which is that of the public coda plugin plus a few keys that say what a record is about.

mod escape;
mod front_matter;
mod handoff;
mod label;
mod line;
pub(crate) mod name;
mod outline;

use std::path::Path;

pub use escape::read as unescaped;
use front_matter::Value;
use itertools::Itertools;
pub use line::CONFIRMATION;
pub use name::{State, predecessor, slug, slug_of, state_of};
pub use outline::{Outline, Section};

use crate::git::{ObjectId, Refs};
use crate::target::Targets;
use crate::{secret, text::span_in};

/// A larger file is named and skipped.
pub(crate) const MAX_BYTES: usize = 1_000_000;

/// What a record says. Its state is not here but in its file name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Record {
    pub title: Option<String>,
    pub session: Option<String>,
    pub repo: Option<String>,
    pub created: Option<String>,
    /// The file names of the records that this one closes.
    pub supersedes: Vec<String>,
    pub about: About,
    pub context: String,
    pub next_action: String,
    pub confirmed: bool,
    /// The text outside those two sections. It is read, and never written.
    pub rest: String,
}

/// The work that a record is about. Nothing here is a path of the writer's machine.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct About {
    pub branches: Vec<String>,
    /// The tip of each branch, in the same order; then any detached commits.
    pub tips: Vec<String>,
    /// The folder names of linked worktrees.
    pub worktrees: Vec<String>,
    /// Commit ids.
    pub stashes: Vec<String>,
    /// Files with uncommitted changes, relative to the top of their checkout.
    pub files: Vec<String>,
}

impl About {
    /// The tip of `branch` when the record was written.
    pub fn tip_of(&self, branch: &str) -> Option<ObjectId> {
        self.tips.get(self.branches.iter().position(|name| name == branch)?)?.parse().ok()
    }

    pub(crate) fn first_tip(&self) -> Option<ObjectId> {
        self.tips.first()?.parse().ok()
    }

    pub fn names_worktree(&self, path: &Path) -> bool {
        path.file_name()
            .is_some_and(|folder| self.worktrees.iter().any(|name| folder == name.as_str()))
    }
}

impl Record {
    /// The record that closes the one called `name`.
    pub(crate) fn transition(name: &str, what_became: &str) -> Self {
        Self {
            supersedes: vec![name.to_owned()],
            context: what_became.to_owned(),
            next_action: format!("None here: see {name}."),
            ..Self::default()
        }
    }

    /// Reads any text: what is missing comes back empty.
    pub fn parse(text: &str) -> Record {
        Record::of(text, &Outline::of(text))
    }

    fn of(text: &str, outline: &Outline) -> Record {
        let values = |key| outline.values(key).iter();
        let is_null = |value: &Value| matches!(&text[value.span.clone()], "null" | "~");
        let given =
            |key| values(key).filter(|value| !is_null(value)).map(|value| value.text.to_string());
        let body = |section: &Section| escape::read(&text[section.span.clone()]);
        let mut taken: Vec<_> = outline.context.iter().chain(outline.next_action()).collect();
        taken.sort_by_key(|section| section.label.start);
        let starts = [outline.body].into_iter().chain(taken.iter().map(|section| section.span.end));
        let ends = taken.iter().map(|section| section.label.start).chain([text.len()]);
        let rest = starts.zip(ends).map(|(start, end)| without_rules(&text[start..end]));
        Record {
            rest: rest.filter(|piece| !piece.is_empty()).join("\n\n"),
            title: given("title").next(),
            session: given("session").next(),
            repo: given("repo").next(),
            created: given("created").next(),
            supersedes: values("supersedes").filter_map(|value| predecessor(&value.text)).collect(),
            about: About {
                branches: given("branch").collect(),
                tips: given("tip").collect(),
                worktrees: given("worktree").collect(),
                stashes: given("stash").collect(),
                files: given("files").collect(),
            },
            context: outline.context.as_ref().map(body).unwrap_or_default(),
            next_action: outline.next_action().map(body).unwrap_or_default(),
            confirmed: outline.next_action().is_some_and(|section| section.confirmed),
        }
    }

    /// The words of its text, any of which may be the name of a branch or a worktree.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let separates = |c: char| c.is_whitespace() || "`\"'“”‘’,;()[]*".contains(c);
        let words = self.next_action.split(separates).chain(self.context.split(separates));
        words.map(|word| word.trim_end_matches(['.', ':', '!', '?'])).filter(|it| !it.is_empty())
    }

    /// The branches that it is about. A record of the plugin's has no key for them, and names them in its text.
    pub fn branches(&self, refs: &Refs, targets: &Targets) -> Vec<&str> {
        if self.about != About::default() {
            return self.about.branches.iter().map(String::as_str).collect();
        }
        let branches = self.words().filter(|word| refs.branch(word).is_some());
        branches.filter(|name| targets.get(name).is_none()).unique().collect()
    }

    pub fn render(&self, state: State) -> String {
        let known = |value: &Option<String>| {
            front_matter::write(value.as_deref().unwrap_or("unknown")).into_owned()
        };
        let created = match self.created.as_deref() {
            Some(date) if name::date_of(date) == Some(date) => date.to_owned(),
            _ => known(&self.created),
        };
        let mut text = format!(
            "---\nsession: {}\nrepo: {}\ncreated: {created}\nstate: {state}\nsupersedes: {}\nnext_action_flag: asked\n",
            known(&self.session),
            known(&self.repo),
            yaml(&self.supersedes),
        );
        let own_keys = [
            ("title", self.title.as_slice()),
            ("branch", &self.about.branches),
            ("tip", &self.about.tips),
            ("worktree", &self.about.worktrees),
            ("stash", &self.about.stashes),
            ("files", &self.about.files),
        ];
        for (key, values) in own_keys.into_iter().filter(|(_, values)| !values.is_empty()) {
            text += &format!("{key}: {}\n", yaml(values));
        }
        text += &format!("---\n\n## Context\n\n{}\n", escape::write(&self.context));
        text += &format!("\n## Next action\n\n{}\n", escape::write(&self.next_action));
        if self.confirmed {
            text += &format!("\n{CONFIRMATION}\n");
        }
        text
    }
}

/// As [`secret::question`], for the text of a record. The names of its own branches and files are no
/// secrets, however random an agent or a build made them.
pub fn secret_question(text: &str) -> Option<String> {
    secret::question(text)?;
    let about = Record::parse(text).about;
    let names = [about.branches, about.worktrees, about.files].concat();
    let odd = names.iter().filter(|name| secret::has_random_part(name));
    secret::question(&odd.fold(text.to_owned(), |text, name| text.replace(name, "")))
}

/// `text` without any rules or confirmation line at its start and end.
fn without_rules(text: &str) -> &str {
    let lines = line::lines(text).map(|line| line.text).filter(|it| line::underline(it).is_none());
    let spans = lines.filter(|line| !["", CONFIRMATION].contains(line)).map(|it| span_in(text, it));
    &text[spans.reduce(|first, last| first.start..last.end).unwrap_or_default()]
}

fn yaml(values: &[String]) -> String {
    match values {
        [] => "null".into(),
        [one] => front_matter::write(one).into(),
        many => format!("[{}]", many.iter().map(|value| front_matter::write(value)).join(", ")),
    }
}

/// `text` with each predecessor replaced by its `target`, if it has one, and nothing else touched.
pub(crate) fn retarget(text: &str, target: impl Fn(&String) -> Option<String>) -> String {
    let mut changed = text.to_owned();
    for value in Outline::of(text).values("supersedes").iter().rev() {
        let Some(old) = predecessor(&value.text) else { continue };
        let new = target(&old);
        if new != Some(old) {
            changed.replace_range(value.span.clone(), &yaml(new.as_slice()));
        }
    }
    changed
}
