//! Lists the saved work that would leave this machine.

use std::{collections::BTreeSet, path::PathBuf};

use bytesize::ByteSize;
use coda::{
    Result,
    store::{Store, Unsent},
    text,
};

use super::output::{self, BOLD, one_line, say};

/// Prints all of it: nothing is confirmed unseen. Returns whether any of it looks like a secret.
pub fn print(store: &Store, remote: &str, works: &[Unsent]) -> Result<bool> {
    let outgoing = store.outgoing(remote, works, output::is_interactive())?;
    say(one_line(format_args!(
        "This would go to {remote}, where anyone who can read it can fetch it:"
    )));
    let mut secrets = Vec::new();
    for (work, outgoing) in works.iter().zip(outgoing) {
        let (name, size) = (text::line(&work.entry.name), ByteSize(outgoing.bytes).display().si());
        say(format_args!("\n{BOLD}{name}{BOLD:#} ({size})"));
        let names = |paths: &BTreeSet<PathBuf>| {
            paths.iter().map(|path| coda::secret::hide(path.to_string_lossy())).collect()
        };
        let groups: [(&str, Vec<String>); 5] = [
            ("Commits", outgoing.commits),
            ("Stashes", outgoing.stashes),
            ("Files in those", names(&outgoing.committed)),
            ("Uncommitted files", names(&outgoing.uncommitted)),
            ("Not saved, so not sent", work.snapshot.left_out.clone()),
        ];
        for (heading, rows) in groups.iter().filter(|(_, rows)| !rows.is_empty()) {
            say(format_args!("  {heading}"));
            rows.iter().for_each(|row| say(format_args!("    {}", text::line(row))));
        }
        if outgoing.has_lfs_files {
            say(
                "  Of committed files in Git LFS, only the pointers go: `git lfs push` sends the rest.",
            );
        }
        if store.has_gone_on(work)? {
            let again =
                format!("git wrapup park --supersedes {} --save-again", text::shell_word(&name));
            say(format_args!(
                "  You have changed the work since it was parked. `{again}` saves the newer work."
            ));
        }
        secrets.extend(outgoing.secrets);
    }
    if !secrets.is_empty() {
        say(format_args!("\n{BOLD}Looks like a secret{BOLD:#}"));
        secrets.iter().for_each(|place| say(format_args!("  {}", text::line(place))));
    }
    say("");
    Ok(!secrets.is_empty())
}

/// Sends it, and says so.
pub fn send(store: &Store, remote: &str, works: &[Unsent], may_prompt: bool) -> Result<String> {
    store.send(remote, works, may_prompt)?;
    Ok(one_line(format_args!(
        "Sent the work of {} to {remote}.",
        text::count(works.len(), "thread")
    )))
}
