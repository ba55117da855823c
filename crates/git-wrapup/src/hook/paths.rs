//! The files and folders that a tool call wrote, and which of them it can be proved to have made.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use jiff::Timestamp;

use super::{
    call::{Call, birth, scratchpad},
    shell::{IfThere, Step},
};
use crate::{
    session::{
        bounds::Bounds,
        entry::{Claim, Origin, Scratch},
        ledger::LedgerDir,
    },
    system::{checkout::Checkout, walk::dated},
};

/// Dates a command before it runs, by the clock that dates the files which it will make. If this
/// cannot be written, less is proved.
pub fn announce(session: &str) {
    if let Some(dir) = LedgerDir::of_user() {
        let _ = fs::write(dir.file(session, "call"), "");
    }
}

/// An announcement is used once, so that a stale one proves nothing.
fn take_announcement(session: &str) -> Option<Timestamp> {
    let file = LedgerDir::of_user()?.file(session, "call");
    let time = dated(fs::metadata(&file).ok()?.modified());
    fs::remove_file(file).ok().and(time)
}

impl Call<'_> {
    pub fn wrote(&mut self, path: &Path, created: bool) {
        // Through a link, the file that was written is one that the call did not create.
        let created = created && !path.is_symlink();
        let Some(path) = path.canonicalize().ok().filter(|path| path.is_file() || path.is_dir())
        else {
            return;
        };
        if let Some(checkout) = path.parent().and_then(Checkout::holding) {
            return self.news.made.push((Some(checkout.clone()), Claim::Changes(checkout.root)));
        }
        self.claim(if !created || !self.is_scratch(&path) {
            Claim::Wrote(path)
        } else if is_handoff(&path) {
            Claim::Handoff(path, self.here.map(Checkout::position))
        } else {
            Claim::Scratch(Scratch::new(path, Origin::Created))
        });
    }

    fn is_scratch(&self, path: &Path) -> bool {
        let bounds = Bounds::read();
        let is_in_pad = || scratchpad(self.payload).is_some_and(|pad| path.starts_with(pad));
        (bounds.is_temporary(path) || is_in_pad()) && bounds.objection(path, self.here).is_none()
    }

    /// A recent birth alone proves little: a rewrite gives an old file one, and the person may have
    /// made the file just before. What is not proven is listed as written, with no action.
    pub fn made_paths(&mut self, steps: &[Step], output: &str, errors: &str) {
        let issued = take_announcement(&self.session.id).or(self.begun_by);
        let may_have_failed = steps.iter().any(Step::redirects_others)
            || [output, errors].iter().any(|it| it.contains("mkdir:") || it.contains("fatal:"));
        let moves_files = steps.iter().any(Step::moves_files);
        let printed: Vec<_> =
            output.lines().map(str::trim).filter(|it| it.starts_with('/')).take(8).collect();
        let only_mktemp_printed =
            printed.len() <= steps.iter().filter(|it| it.program == "mktemp").count();
        let (mut seen, mut named) = (HashSet::new(), HashSet::new());
        for step in steps {
            let mut targets = step.targets();
            if step.program == "mktemp" {
                let if_there = if only_mktemp_printed { IfThere::Fails } else { IfThere::Adds };
                targets.extend(printed.iter().map(|path| (PathBuf::from(path), if_there)));
            }
            for (path, if_there) in targets {
                if !seen.insert(path.clone()) || !self.is_new(&path) {
                    continue;
                }
                let is_proven = match if_there {
                    IfThere::Fails if !may_have_failed => true,
                    IfThere::Fails | IfThere::Takes => issued.is_some() && birth(&path) >= issued,
                    IfThere::Adds => false,
                };
                let is_proven = is_proven && !moves_files && !named.contains(&path);
                if is_proven || path.is_file() || Checkout::holding(&path).is_some() {
                    self.wrote(&path, is_proven);
                }
            }
            if step.program != "rm" {
                named.extend(step.arguments.iter().map(|word| step.path(word)));
            }
        }
    }
}

fn is_handoff(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.ends_with(".md")
        && ["handoff", "hand-off", "handover"].iter().any(|word| name.contains(word))
}
