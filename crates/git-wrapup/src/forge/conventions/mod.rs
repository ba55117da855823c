//! How this repository wants its tracker kept: `docs/agents/issue-tracker.md` and `triage-labels.md`.

mod labels;
mod layout;
mod mentions;
mod tracker;

use std::{
    fs,
    path::{Path, PathBuf},
};

use coda::{Error, Result, git::Repo, store::decode};

pub use self::tracker::Tracked;
use self::{labels::Labels, layout::Layout};
use crate::{
    model::tracker::{Folder, Site},
    system::markdown,
};

pub const TRACKER_DOC: &str = "docs/agents/issue-tracker.md";
const LABELS_DOC: &str = "docs/agents/triage-labels.md";

#[derive(Debug, Default)]
pub struct Conventions {
    pub tracked: Tracked,
    /// The worktree that holds the Markdown tickets, or would.
    root: Option<PathBuf>,
    layout: Layout,
    labels: Labels,
    pub closes_on_merge: bool,
}

impl Conventions {
    pub fn read(repo: &Repo, site: Option<&Site>) -> Self {
        // What git does not track is only in the main worktree, and a linked one may be about to go.
        let main = repo.common_dir.parent().filter(|_| repo.common_dir.ends_with(".git"));
        let holder = |path: &str| {
            repo.work_dir.as_deref().into_iter().chain(main).find(|it| it.join(path).exists())
        };
        let doc = |path| {
            let bytes = fs::read(holder(path)?.join(path)).ok()?;
            let (text, flaw) = decode(&bytes);
            Some(flaw.map_or_else(|| Ok(markdown::tidied(&text)), Err))
        };
        let (tracked, layout) = match doc(TRACKER_DOC) {
            Some(Ok(doc)) => tracker::read(&doc, site),
            Some(Err(flaw)) => (Tracked::Unclear(flaw.into()), Layout::default()),
            None => Default::default(),
        };
        let labels = match doc(LABELS_DOC) {
            Some(Ok(doc)) => Labels::read(&doc),
            Some(Err(flaw)) => Labels::Unclear(flaw.into()),
            None => Labels::default(),
        };
        let root = main.filter(|main| main.join(&layout.top).exists()).or(holder(&layout.top));
        let root = root.or(repo.work_dir.as_deref()).map(Path::to_owned);
        let closes_on_merge = repo.config.is_true("wrapup.ticketscloseonmerge");
        Self { tracked, root, layout, labels, closes_on_merge }
    }

    pub fn folder(&self) -> Option<Folder> {
        let declined = self.labels.of("wontfix").map(str::to_owned);
        let top = self.layout.top.clone();
        Some(Folder { root: self.root.clone()?, top, declined, new_ticket: None })
    }

    /// The folder for new Markdown tickets, from the top of the worktree.
    pub fn follow_ups(&self) -> &str {
        &self.layout.follow_ups
    }

    pub fn on_forge(&self) -> bool {
        matches!(self.tracked, Tracked::Anywhere | Tracked::OnForge)
    }

    /// Fails where nothing may be written to the tracker.
    pub fn check_tracker(&self) -> Result<()> {
        match &self.tracked {
            Tracked::Elsewhere(name) => Err(Error::new(format!("issues are kept in {name}"))
                .hint(format!("write it there as {TRACKER_DOC} says"))),
            Tracked::Unclear(why) => Err(unclear(TRACKER_DOC, why)),
            _ => Ok(()),
        }
    }

    /// The label for a new issue, if the repository has one.
    pub fn first_label(&self) -> Result<Option<&str>> {
        match &self.labels {
            Labels::Unclear(why) => Err(unclear(LABELS_DOC, why)),
            labels => Ok(labels.of("needs-triage")),
        }
    }

    /// Whether `label` says that an issue still waits for someone.
    pub fn is_waiting(&self, label: &str) -> bool {
        self.labels.is_waiting(label)
    }
}

fn unclear(doc: &str, why: &str) -> Error {
    Error::new(format!("{doc} {why}")).hint("nothing is written to the tracker until that is clear")
}
