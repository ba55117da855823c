//! What was seen in the repository. Times are in seconds since 1970.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
    sync::Arc,
};

use coda::{
    Error, Result,
    git::{Changed, ObjectId, Refs, Trunk},
    landing::{Caption, How, Judged, Landing, Unreleased, Verdict, Why},
    target::{Landed, Target, Targets},
};

use crate::model::{Hold, Holder, Id, Kind, Unchecked};

/// How long a branch or worktree with no commits of its own is left alone, in seconds.
pub const GRACE: i64 = coda::time::DAY;

#[derive(Debug)]
pub struct Local {
    pub now: i64,
    /// The refs after the fetch.
    pub refs: Refs,
    pub trunk: Result<Trunk>,
    pub targets: Targets,
    /// The names of the targets whose tips were not seen at their source just now.
    pub unobserved: HashSet<String>,
    pub unreleased: Unreleased,
    /// With any, these facts may be out of date.
    pub failed_fetches: Vec<Unchecked>,
    /// The local copies of the trunk and the other long-lived branches that differ from the remote's.
    pub copies: Vec<LocalCopy>,
    /// Every local branch but the trunk.
    pub branches: Vec<Branch>,
    /// The user's own branches on remotes.
    pub remote_branches: Vec<RemoteBranch>,
    /// The main worktree first, unless the repository is bare.
    pub worktrees: Vec<Worktree>,
    pub stashes: Vec<Stash>,
    pub unchecked: Vec<Unchecked>,
}

/// A commit at the end of some work, and whether that work has landed.
#[derive(Debug, Clone)]
pub struct Tip {
    pub id: ObjectId,
    pub landing: Landing,
    /// The branch that it was meant for, unless the trunk is not known.
    pub target: Option<(Arc<Target>, Why)>,
    /// Proof from a forge, which counts where content could not give any.
    pub merged: Option<Merged>,
    /// It landed as a commit with the same subject.
    pub rebased: bool,
    pub subject: String,
    pub time: i64,
    /// When the squash or the rebase that holds it was committed.
    pub landed_at: Option<i64>,
}

/// A merged pull request whose head is, or descends from, a tip.
#[derive(Debug, Clone)]
pub struct Merged {
    /// The commit of the target that it became.
    pub commit: ObjectId,
    /// As the forge names it: "pull request #12".
    pub name: String,
}

#[derive(Debug)]
pub struct LocalCopy {
    pub of: Arc<Target>,
    pub tip: Tip,
    pub behind: usize,
}

#[derive(Debug)]
pub struct Branch {
    pub name: String,
    pub tip: Tip,
    pub pushed: Pushed,
    /// When it was made from its target, if it has had no commit of its own since.
    pub unused_since: Option<i64>,
    /// Looked up only for an ancestor of its target.
    pub has_reflog: bool,
    /// Names and settings that say to keep it.
    pub marks: Vec<Hold>,
    pub is_long_lived: bool,
}

/// How a branch stands to its copy on a remote, which is named like `origin/fix`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Pushed {
    Never,
    Gone { copy: String },
    To { copy: String, tip: ObjectId, unpushed: usize },
}

#[derive(Debug)]
pub struct RemoteBranch {
    pub remote: String,
    pub name: String,
    pub tip: Tip,
    /// Whether the remote listed it at this tip just now.
    pub observed: bool,
    /// The remote no longer has it: only this clone's remote-tracking branch does.
    pub gone: bool,
    pub marks: Vec<Hold>,
    pub is_long_lived: bool,
}

#[derive(Debug)]
pub struct Worktree {
    pub path: PathBuf,
    /// Its own git directory.
    pub git_dir: PathBuf,
    pub is_main: bool,
    /// The survey was run in it.
    pub is_current: bool,
    /// The branch that it has checked out, or is rebasing or bisecting.
    pub branch: Option<String>,
    /// The other branches that its `rebase --update-refs` is going to move.
    pub stack: Vec<String>,
    pub head: Option<ObjectId>,
    /// HEAD's landing, if it is detached.
    pub detached: Option<Tip>,
    /// It is detached at a commit of a target, and no commit was ever made in it.
    pub unused: bool,
    /// The reason that `git worktree lock` was given; it may be empty. The lock that the caller's
    /// own agent took is left out.
    pub lock: Option<String>,
    /// "rebase", "merge" and so on.
    pub operation: Option<&'static str>,
    /// When git or anyone else last changed it, as far as is cheap to see.
    pub touched: i64,
    pub contents: Contents,
}

#[derive(Debug)]
pub enum Contents {
    /// Nothing is at its path.
    Missing,
    /// Something other than this worktree is at its path.
    Replaced,
    Unreadable(Error),
    Read(Files),
}

#[derive(Debug, Default)]
pub struct Files {
    pub changed: Vec<Changed>,
    /// A folder that is ignored as a whole is one entry.
    pub ignored: Vec<PathBuf>,
    /// The paths outside which it is exactly its HEAD, if the index can tell. It then marks no file
    /// as `skip-worktree` or `assume-unchanged`.
    pub suspects: Option<Vec<PathBuf>>,
    /// Edits that those marks hide from the status.
    pub hidden: Vec<PathBuf>,
    pub mount: Option<PathBuf>,
    /// It would otherwise be debris, so the two fields below were looked for.
    pub is_searched: bool,
    /// Work that a repository inside it has, or a ref of its own.
    pub inner_work: Option<String>,
    /// Its size, if that is too much to copy from its file system to the git directory's.
    pub too_large: Option<u64>,
}

#[derive(Debug)]
pub struct Stash {
    /// Its subject is the stash's message.
    pub tip: Tip,
    /// Its place in the list just now: the N of `stash@{N}`.
    pub position: usize,
}

impl Tip {
    pub fn new(id: ObjectId, Judged { landing, caption, target, why }: Judged) -> Self {
        let Caption { subject, time, rebased, landed: landed_at } = caption;
        Self {
            id,
            landing,
            target: Some((target, why)),
            merged: None,
            rebased,
            subject,
            time,
            landed_at,
        }
    }

    pub fn target(&self) -> Option<&Arc<Target>> {
        self.target.as_ref().map(|(target, _)| target)
    }

    /// It is the tip of a long-lived branch, and is compared with the remote's copy of that.
    pub fn is_of_line(&self) -> bool {
        matches!(self.target, Some((_, Why::OwnCopy)))
    }

    pub fn is_ancestor(&self) -> bool {
        matches!(self.landing.verdict, Verdict::Landed { how: How::FastForward | How::Merge, .. })
    }

    /// Whether it is on its target's first-parent line.
    pub fn is_on_line(&self) -> bool {
        matches!(self.landing.verdict, Verdict::Landed { how: How::FastForward, .. })
    }

    /// The commit that holds the work, by content or by the forge's word. A forge cannot see a
    /// revert, and does not outrank one.
    pub fn landed_as(&self) -> Option<ObjectId> {
        match self.landing.verdict {
            Verdict::Reverted { .. } => None,
            _ if self.is_of_line() => None,
            _ => self.landing.landed_as().or(self.merged.as_ref().map(|merged| merged.commit)),
        }
    }

    pub fn landed(&self) -> Option<Landed> {
        Some(Landed { commit: self.landed_as()?, target: self.target()?.clone() })
    }
}

impl Branch {
    /// Where its work has landed, if it has had any.
    pub fn landed(&self) -> Option<Landed> {
        self.tip.landed().filter(|_| self.unused_since.is_none())
    }

    /// When it was last touched, if it has no commits of its own.
    pub fn unused_in(&self, worktree: Option<&Worktree>) -> Option<i64> {
        let worktree = worktree.filter(|worktree| !worktree.is_main);
        // A bare repository keeps no reflog of its own, but a commit in a worktree would start one.
        let is_level = self.tip.is_on_line() && !self.tip.is_of_line();
        let unlogged = !self.has_reflog && is_level && worktree.is_some();
        let since = self.unused_since.or(unlogged.then_some(0))?;
        Some(since.max(worktree.map_or(0, |worktree| worktree.touched)))
    }
}

impl Worktree {
    pub fn id(&self) -> Id {
        Kind::Worktree.id(self.path.display())
    }

    /// The item that stands for the work in it: itself, or for the main worktree its branch.
    pub fn work_id(&self) -> Option<Id> {
        if self.is_main { Some(Kind::Branch.id(self.branch.as_ref()?)) } else { Some(self.id()) }
    }

    /// What is in it, if that could be read.
    pub fn files(&self) -> Option<&Files> {
        if let Contents::Read(files) = &self.contents { Some(files) } else { None }
    }

    /// The paths of its uncommitted and untracked files, from its top.
    pub fn changed_files(&self) -> impl Iterator<Item = String> {
        let paths = self
            .files()
            .into_iter()
            .flat_map(|it| it.changed.iter().map(|file| &file.path).chain(&it.hidden));
        paths.map(|path| path.to_string_lossy().into_owned())
    }

    /// When it was last touched, if no commit was made in it. `branch` is the one that it is on.
    pub fn unused_since(&self, branch: Option<&Branch>) -> Option<i64> {
        branch
            .and_then(|branch| branch.unused_in(Some(self)))
            .or(self.unused.then_some(self.touched))
    }
}

impl RemoteBranch {
    pub fn id(&self) -> Id {
        Kind::RemoteBranch.id(format_args!("{}/{}", self.remote, self.name))
    }
}

impl Local {
    /// The branches are in the order of their refs.
    pub fn branch(&self, name: &str) -> Option<&Branch> {
        let at = self.branches.binary_search_by(|branch| branch.name.as_str().cmp(name)).ok()?;
        Some(&self.branches[at])
    }

    pub fn branch_of(&self, worktree: &Worktree) -> Option<&Branch> {
        self.branch(worktree.branch.as_ref()?)
    }

    /// The worktree that has `branch` checked out.
    pub fn worktree_on(&self, branch: &str) -> Option<&Worktree> {
        self.worktrees.iter().find(|worktree| worktree.branch.as_deref() == Some(branch))
    }

    pub fn main_worktree(&self) -> Option<&Worktree> {
        self.worktrees.first().filter(|worktree| worktree.is_main)
    }

    pub fn linked_worktrees(&self) -> impl Iterator<Item = &Worktree> {
        self.worktrees.iter().filter(|worktree| !worktree.is_main)
    }

    pub fn local_trunk(&self) -> Option<&Tip> {
        self.copies.iter().find(|copy| copy.of.is_trunk).map(|copy| &copy.tip)
    }

    pub fn is_observed(&self, target: &Target) -> bool {
        !self.unobserved.contains(&target.name)
    }

    /// ", not yet in origin/main", for work that only a development branch has.
    pub fn not_yet(&self, commit: &ObjectId) -> String {
        self.unreleased
            .lacking_in(commit)
            .map(|main| format!(", not yet in {main}"))
            .unwrap_or_default()
    }

    /// "landed as 1a2b3c4", and where, unless that goes without saying.
    pub fn tell(&self, Landed { commit, target }: &Landed) -> String {
        let place = if target.is_trunk { String::new() } else { format!(" in {}", target.label()) };
        format!("landed{place} as {}{}", coda::git::short(commit), self.not_yet(commit))
    }

    /// Takes what a forge has shown: more long-lived branches, and proofs by the id of an item.
    pub fn accept(&mut self, lines: &[Arc<Target>], proved: &HashMap<Id, Tip>) {
        let take =
            |tip: &mut Tip, id: Id| proved.get(&id).into_iter().for_each(|it| tip.clone_from(it));
        let line = |name: &str| lines.iter().find(|it| it.name == name);
        for branch in &mut self.branches {
            take(&mut branch.tip, Kind::Branch.id(&branch.name));
            if let Some(line) = line(&branch.name) {
                branch.marks.push(long_lived(line));
                branch.is_long_lived = true;
            }
        }
        for branch in &mut self.remote_branches {
            let id = branch.id();
            take(&mut branch.tip, id);
            branch.is_long_lived |= line(&branch.name).is_some();
        }
        for worktree in &mut self.worktrees {
            let id = worktree.id();
            worktree.detached.iter_mut().for_each(|tip| take(tip, id.clone()));
        }
        self.targets.add(lines.iter().map(|line| Target::clone(line)));
    }
}

/// The hold on the local copy of a long-lived branch.
pub fn long_lived(line: &Target) -> Hold {
    let why = format!("kept as a long-lived branch ({})", line.why);
    Hold::new(Holder::Mark("long-lived".into()), why, "discard it")
}
