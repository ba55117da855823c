//! Checks the traces of one call against what is there now.
//!
//! For a call that has just ended it starts no process, as that follows every tool call of an agent.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use jiff::Timestamp;

use super::{window::Window, world::World};
use crate::{
    session::{
        entry::Claim,
        trace::{EngineTrace, Fingerprint, Trace},
    },
    system::{checkout::Checkout, process::boot_time, walk::dated},
};

pub struct Made {
    pub claim: Claim,
    /// When the thing was made or moved.
    pub at: Timestamp,
    /// The repository whose ledger it belongs in.
    pub checkout: Option<Arc<Checkout>>,
}

#[derive(Default)]
pub struct News {
    pub made: Vec<Made>,
    /// The repositories that the call ran git in.
    pub touched: Vec<Arc<Checkout>>,
    /// These are checked apart, as the engine may be off now and on later.
    pub engine: Vec<(Window, EngineTrace)>,
    /// Branches that it named in a folder that is in no repository now.
    pub stray_branches: Vec<String>,
    /// It may have left a process running.
    pub may_detach: bool,
    pub closes: bool,
}

pub struct Proof<'a> {
    pub world: &'a World,
    pub window: Window,
    /// The repository that the call ran in.
    pub here: Option<Arc<Checkout>>,
    /// The scratch folder that the agent says it has.
    pub scratchpad: Option<PathBuf>,
    /// The program of the agent, if its processes have to be known by the time of their start.
    pub unnamed_starter: Option<&'static str>,
    /// The call went on in the background.
    pub is_background: bool,
    pub news: News,
}

impl<'a> Proof<'a> {
    pub fn new(world: &'a World, window: Window, folder: &Path) -> Self {
        let here = world.checkout(folder);
        Self {
            world,
            window,
            here,
            scratchpad: None,
            unnamed_starter: None,
            is_background: false,
            news: News::default(),
        }
    }

    pub fn check(mut self, traces: Vec<Trace>) -> News {
        let whole = self.window;
        for trace in traces {
            // A server can run for hours after its `git pull`, while the person commits.
            let is_git =
                matches!(trace, Trace::Branches { .. } | Trace::Worktree(_) | Trace::Stash(_));
            self.window = if is_git && self.is_background { whole.first_minute() } else { whole };
            match trace {
                Trace::Path(path, written) => self.check_path(&path, written),
                Trace::Visit(folder) => self.news.touched.extend(self.world.checkout(&folder)),
                Trace::Branches { folder, names, current } => {
                    // The folder may be a worktree that has been removed since.
                    match self.world.checkout(&folder).or(self.here.clone()) {
                        Some(checkout) => self.check_git(&checkout, names, current),
                        None => self.news.stray_branches.extend(names),
                    }
                }
                Trace::Worktree(folder) => {
                    let found = folder.canonicalize().ok().and_then(|it| Checkout::at(&it));
                    if let Some(checkout) = found.filter(Checkout::is_linked) {
                        self.check_git(&Arc::new(checkout), Vec::new(), true);
                    }
                }
                Trace::Stash(folder) => self.check_stash(&folder),
                Trace::Url(url) => self.claim(Claim::Url(url), self.window.since),
                Trace::Engine(names) => self.news.engine.push((self.window, names)),
                Trace::Process { group, programs } => self.check_processes(group, &programs),
                Trace::Close => self.news.closes = true,
            }
        }
        self.news
    }

    pub(super) fn claim(&mut self, claim: Claim, at: Option<Timestamp>) {
        self.claim_in(self.here.clone(), claim, at);
    }

    pub(super) fn claim_in(
        &mut self,
        checkout: Option<Arc<Checkout>>,
        claim: Claim,
        at: Option<Timestamp>,
    ) {
        self.news.made.push(Made { claim, at: at.unwrap_or_else(Timestamp::now), checkout });
    }

    /// Claims the worktree if it is new, and the named branches if they moved.
    fn check_git(&mut self, checkout: &Arc<Checkout>, mut names: Vec<String>, current: bool) {
        let born =
            checkout.is_linked().then(|| dated(self.world.file(&checkout.git_dir)?.created()));
        if let Some(born) = born.flatten().filter(|born| self.window.has(*born)) {
            self.claim_in(
                Some(checkout.clone()),
                Claim::Worktree(checkout.root.clone()),
                Some(born),
            );
        }
        let now = || self.world.branch(checkout);
        match (current, self.window.is_past()) {
            (true, true) => names.extend(
                self.world.reflog(&checkout.git_dir, "HEAD").checked_out(&self.window, now),
            ),
            (true, false) => names.extend(now()),
            (false, _) => {}
        }
        for name in names {
            let moved = match self.window.is_past() {
                true => self.world.moved(&checkout.common_dir, &name, &self.window),
                false => self.just_moved(checkout, &format!("refs/heads/{name}")),
            };
            if let Some(moved) = moved {
                self.claim_in(Some(checkout.clone()), Claim::Branch(name), Some(moved));
            }
        }
    }

    /// Just after a call, the ref's own file tells whether it moved.
    fn just_moved(&self, checkout: &Checkout, name: &str) -> Option<Timestamp> {
        let file =
            fs::metadata(checkout.common_dir.join(name)).ok().filter(fs::Metadata::is_file)?;
        dated(file.modified()).filter(|moved| self.window.has(*moved))
    }

    fn check_stash(&mut self, folder: &Path) {
        let may_read = |it: &Arc<Checkout>| {
            self.window.is_past() || self.just_moved(it, "refs/stash").is_some()
        };
        let Some(checkout) = self.world.checkout(folder).filter(may_read) else { return };
        let (log, window) = (self.world.reflog(&checkout.common_dir, "refs/stash"), self.window);
        if let Some((stash, time)) = log.during(&window).last() {
            self.claim_in(Some(checkout), Claim::Stash(stash.id.to_string()), Some(time));
        }
    }

    fn check_processes(&mut self, group: Option<u32>, programs: &[Fingerprint]) {
        self.news.may_detach = true;
        if self.unnamed_starter.is_none()
            || self.window.until.is_some_and(|it| it.as_second() < boot_time())
        {
            return;
        }
        for process in self.world.processes().0.values() {
            let is_named = group.is_some() && process.leader == group
                || programs.contains(&Fingerprint::of(&process.name));
            // The time of a process's start is rounded down twice.
            let is_during = (0..=1).any(|late| self.window.has_second(process.start_time + late));
            if process.unnamed_starter == self.unnamed_starter && is_during && is_named {
                self.claim(Claim::Process(process.identity), self.window.since);
            }
        }
    }
}
