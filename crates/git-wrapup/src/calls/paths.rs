//! The files and folders that a call wrote, and which of them it can be proved to have made.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::proof::Proof;
use crate::{
    session::{
        entry::{Claim, Origin, Scratch},
        trace::Written,
    },
    system::{checkout::Position, walk::dated},
};

/// One `mkdir -p` makes all of its folders within this time.
const AT_ONCE: std::time::Duration = std::time::Duration::from_millis(50);

impl Proof<'_> {
    /// What is not proven to be new is listed as written, with no action.
    pub(super) fn check_path(&mut self, path: &Path, written: Written) {
        let Some(found) = self.world.file(path) else { return };
        let window = self.window;
        // There is none on a file system that keeps no such time.
        let born = dated(found.created()).filter(|born| window.has(*born));
        let changed = dated(found.modified()).filter(|changed| window.has(*changed));
        let by_tool = matches!(written, Written::Created | Written::Edited | Written::Saved);
        // A tool's word is good for the file that is there just after its call.
        let is_fresh = by_tool && !window.is_past();
        if !is_fresh && born.is_none() && changed.is_none() {
            return;
        }
        let is_created = match written {
            Written::Created => is_fresh || born.is_some(),
            Written::Saved | Written::IfNew => born.is_some(),
            Written::IfAfterIssue => window.issued.is_some() && born >= window.issued,
            Written::Edited | Written::Unproven => false,
        };
        // Through a link, the file that was written is one that the call did not create.
        let is_created = is_created && !found.is_symlink();
        let Some(path) = path.canonicalize().ok().filter(|it| it.is_file() || it.is_dir()) else {
            return;
        };
        if let Some(checkout) = path.parent().and_then(|folder| self.world.checkout(folder)) {
            // Later, the time of the change tells whether the file is still as the call left it.
            if changed.is_some() && (window.is_past() || born.is_some()) || is_fresh {
                self.claim_in(
                    Some(checkout.clone()),
                    Claim::Changes(checkout.root.clone()),
                    changed,
                );
            }
        } else if is_created && self.is_scratch(&path) {
            let (path, born) = self.top_of(path, born, written);
            let claim = match is_handoff(&path) {
                true => Claim::Handoff(path, self.position()),
                false => Claim::Scratch(Scratch::new(path, Origin::Created)),
            };
            self.claim(claim, born);
        } else if is_created || path.is_file() && (by_tool || born.is_some()) {
            self.claim(Claim::Wrote(path), changed.or(born));
        }
    }

    /// `mkdir -p` also makes the folders above the one that it names.
    fn top_of(
        &self,
        path: PathBuf,
        born: Option<Timestamp>,
        written: Written,
    ) -> (PathBuf, Option<Timestamp>) {
        let above = path
            .ancestors()
            .skip(1)
            .take_while(|_| written == Written::IfAfterIssue && path.is_dir());
        let new = above.map_while(|folder| {
            let earliest = self.window.issued.max(born?.checked_sub(AT_ONCE).ok());
            let born = dated(self.world.file(folder)?.created());
            (born >= earliest && self.is_scratch(folder)).then(|| (folder.to_owned(), born))
        });
        new.last().unwrap_or_else(|| (path.clone(), born))
    }

    fn is_scratch(&self, path: &Path) -> bool {
        let bounds = self.world.bounds();
        let is_in_pad = self.scratchpad.as_ref().is_some_and(|pad| path.starts_with(pad));
        (bounds.is_temporary(path) || is_in_pad)
            && bounds.objection(path, self.here.as_deref()).is_none()
    }

    /// Where the session stood when it made the call.
    fn position(&self) -> Option<Position> {
        let here = self.here.as_ref()?;
        let now = here.position();
        if !self.window.is_past() {
            return Some(now);
        }
        let log = self.world.reflog(&here.git_dir, "HEAD");
        let branch = log.checked_out(&self.window, || now.branch.clone()).pop();
        Some(Position { tip: now.tip.filter(|_| branch == now.branch), branch, ..now })
    }
}

fn is_handoff(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.ends_with(".md")
        && ["handoff", "hand-off", "handover"].iter().any(|word| name.contains(word))
}
