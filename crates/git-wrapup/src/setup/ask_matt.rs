//! Tells an installed ask-matt skill what to do at a boundary that no phase follows.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use coda::{Error, Result};

use super::plan::{Direction, Edited};
use crate::{agents, system::user_file};

const MARK: &str = "<!-- added by git wrapup -->";
const OPTION: &str = "**`/wrap-up`**: for a boundary with no next phase. When the work is done, or stops \
    for today, it checks what the session left behind, cleans up what you confirm, and ends on the line \
    that opens the next session.";

/// Every copy of the skill: the project's, the user's, and a plugin's.
pub fn installed(here: &Path) -> Result<BTreeSet<PathBuf>> {
    let folders = agents::skills::folders(&agents::ALL, here);
    let found = folders.iter().flat_map(|folder| folder.join("ask-matt/SKILL.md").canonicalize());
    let found = BTreeSet::from_iter(found);
    if found.is_empty() {
        return Err(Error::new("no ask-matt skill is installed for this user or this project")
            .hint("install it from mattpocock/skills, then run this again"));
    }
    Ok(found)
}

pub(super) fn amended(text: &str, direction: Direction) -> Result<Edited> {
    let ending = user_file::line_ending(text);
    let mut lines: Vec<&str> = text.split(ending).collect();
    let is_option = |line: &str| line.starts_with("- ") || line.starts_with("* ");
    if let Some(ours) = lines.iter().position(|line| line.contains(MARK)) {
        // Where it began a list of its own, it brought a blank line with it.
        let stands_alone = ours > 0 && lines[ours - 1].is_empty();
        lines.drain(ours - usize::from(stands_alone)..=ours);
    }
    let option = format!("- {OPTION} {MARK}");
    if direction == Direction::Install {
        let is_heading =
            |line: &str, title| line.starts_with('#') && line.to_lowercase().contains(title);
        let heading = |title| lines.iter().position(|line| is_heading(line, title));
        // The section had the second name before the skill spoke of phases.
        let Some(start) = heading("phase boundar").or_else(|| heading("crossing sessions")) else {
            return Err(Error::new("it has no section on phase boundaries")
                .hint(format!("add this where it fits: {OPTION}")));
        };
        let length = lines[start + 1..].iter().take_while(|line| !line.starts_with('#')).count();
        let section = start..=start + length;
        match section.clone().rfind(|&at| is_option(lines[at])) {
            Some(last) => {
                let wrapped = lines[last + 1..].iter().take_while(|line| line.starts_with("  "));
                lines.insert(last + wrapped.count() + 1, &option);
            }
            None => {
                let end = section.rev().find(|&at| !lines[at].is_empty()).unwrap_or(start) + 1;
                lines.splice(end..end, ["", &option]);
            }
        }
    }
    Ok(Edited { text: lines.join(ending), entries: vec![OPTION.to_owned()] })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_option_joins_its_section_and_leaves_without_a_trace() {
        for (before, after) in [
            (
                "## Phase boundaries\n\n- a\n- b\n  wrapped\n\nMore.\n\n## Next\n\n- c\n",
                "  wrapped\n+\n\nMore.",
            ),
            (
                "## Phase Boundaries\r\n\r\nOnly prose.\r\n\r\n## Next\r\n",
                "prose.\r\n\r\n+\r\n\r\n## Next",
            ),
            ("# Ask\n\n## Crossing sessions\n\n- a", "- a\n+"),
        ] {
            let added = amended(before, Direction::Install).unwrap().text;
            assert!(added.replace(&format!("- {OPTION} {MARK}"), "+").contains(after), "{added}");
            assert_eq!(amended(&added, Direction::Install).unwrap().text, added);
            assert_eq!(amended(&added, Direction::Remove).unwrap().text, before);
        }
    }
}
