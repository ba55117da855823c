//! Writes a decision into the worktree. It is neither staged nor committed.

use std::fs;

use coda::{Context, Error, Result, fault};
use pulldown_cmark::{Event, Parser, Tag};
use serde::{Deserialize, Serialize};

use super::act::{Act, StepContext};
use crate::{
    model::action::Writing,
    system::{keep, stored, user_file},
};

/// Kept for undo, before the file is touched.
#[derive(Serialize, Deserialize)]
struct Edit {
    before: Option<String>,
    after: String,
    /// How many of the folders above the file are made for it.
    new_folders: usize,
}

impl Act for Writing {
    fn perform(&mut self, context: &StepContext) -> Result<()> {
        let (before, name) = (user_file::read(&self.file)?, self.file.display());
        let after = match (&before, self.is_whole_file) {
            (None, true) => self.text.clone(),
            (Some(_), true) => return Err(Error::new(format!("{name} has appeared since"))),
            (_, false) => with_entry(before.as_deref().unwrap_or_default(), &self.text),
        };
        let new_folders = self.file.ancestors().skip(1).take_while(|it| !it.exists()).count();
        let edit = Edit { before, after, new_folders };
        stored::write_json(&context.kept.join("edit.json"), &edit)?;
        user_file::replace(&self.file, &edit.after)?;
        fault::point("decision written");
        keep::put_away(&self.note, &context.kept.join("note"))
    }

    fn reverse(&self, context: &StepContext) -> Result<()> {
        let Some(edit) = user_file::read(&context.kept.join("edit.json"))? else { return Ok(()) };
        let edit: Edit = serde_json::from_str(&edit).context("cannot read what undo kept")?;
        let now = user_file::read(&self.file)?;
        if now.as_ref() == Some(&edit.after) {
            user_file::set(&self.file, edit.before.as_deref())?;
        } else if now != edit.before {
            return Err(Error::new(format!("{} has been edited since", self.file.display()))
                .hint("take the decision out by hand"));
        }
        // One that has been put to other use is not empty, and stays.
        let _ = self.file.ancestors().skip(1).take(edit.new_folders).try_for_each(fs::remove_dir);
        keep::bring_back(&context.kept.join("note"), &self.note)
    }
}

/// `file` with one more entry in its list of decisions.
fn with_entry(file: &str, text: &str) -> String {
    let ending = user_file::line_ending(file);
    let entry =
        format!("- {}", text.replace('\n', "\n  ")).replace("\n  \n", "\n\n").replace('\n', ending);
    let page = file.trim_start_matches('\u{feff}');
    let mut headings = Parser::new(page).into_offset_iter().filter_map(|(event, range)| {
        // One in a quotation or in an earlier entry ends no section.
        let begins_line = range.start == 0 || page.as_bytes()[range.start - 1] == b'\n';
        (begins_line && matches!(event, Event::Start(Tag::Heading { .. }))).then_some(range)
    });
    let is_ours = |title: &str| {
        title.trim_matches(|c: char| !c.is_alphanumeric()).eq_ignore_ascii_case("decisions")
    };
    if !headings.any(|range| is_ours(&page[range])) {
        let breaks = file.rsplit(ending).take(2).take_while(|line| line.is_empty()).count();
        let gap = ending.repeat(if file.is_empty() { 0 } else { 2 - breaks });
        return format!("{file}{gap}## Decisions{ending}{ending}{entry}{ending}");
    }
    let after_section = headings.next().map_or(0, |next| page.len() - next.start);
    let (above, below) = file.split_at(file[..file.len() - after_section].trim_end().len());
    let continues_list = above.lines().last().is_some_and(|last| last.starts_with(['-', '*', ' ']));
    format!("{above}{}{entry}{below}", ending.repeat(if continues_list { 1 } else { 2 }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_joins_the_list_of_decisions() {
        for (before, after) in [
            ("", "## Decisions\n\n- x\n"),
            ("# A", "# A\n\n## Decisions\n\n- x\n"),
            ("# A\r\n", "# A\r\n\r\n## Decisions\r\n\r\n- x\r\n"),
            ("## Decisions\n\n- a\n\n## B\n", "## Decisions\n\n- a\n- x\n\n## B\n"),
            ("## Decisions\n\n- a\n\n  # b\n", "## Decisions\n\n- a\n\n  # b\n- x\n"),
            ("### decisions:\n", "### decisions:\n\n- x\n"),
        ] {
            assert_eq!(with_entry(before, "x"), after);
        }
        assert_eq!(with_entry("", "x\n\n# y"), "## Decisions\n\n- x\n\n  # y\n");
    }
}
