//! Looks at the repository itself: branches, worktrees, stashes and the trunk.

mod branches;
mod facts;
mod fetch;
mod hidden;
mod inspect;
mod long_lived;
pub(crate) mod nested;
pub mod reflog;
mod tips;
pub(crate) mod worktrees;

use coda::{
    Result,
    git::{Objects, Refs, Repo, Trunk},
    landing::{self, Subject},
    text,
};
pub use facts::*;
pub use inspect::inspect;
use rayon::prelude::*;

use self::{branches::Branches, fetch::Live, tips::Tips};
use crate::{
    journal,
    survey::{Options, Unchecked},
};

pub fn look(repo: &Repo, refs: Refs, options: &Options) -> Result<(Local, Vec<Unchecked>)> {
    let listed = worktrees::list(repo, &refs)?;
    let objects = repo.objects()?;
    let tree = |worktree: &Worktree| Some(objects.commit(&worktree.head?).ok()?.tree);
    let trees: Vec<_> = listed.iter().map(tree).collect();
    let read = |(worktree, tree)| worktrees::read(repo, worktree, tree, &listed);
    // Reading the worktrees waits on the disk; the history, on the network and the processor.
    let (history, contents) = std::thread::scope(|scope| {
        let contents = scope.spawn(|| listed.par_iter().zip(trees).map(read).collect::<Vec<_>>());
        let history = look_at_history(repo, &objects, refs, &listed, options);
        (options.progress)("reading the worktrees");
        (history, contents.join().expect("reading a worktree does not panic"))
    });
    let (mut local, tips, unchecked) = history?;
    for (mut worktree, (contents, touched)) in listed.into_iter().zip(contents) {
        worktree.detached =
            worktree.head.filter(|_| worktree.branch.is_none()).map(|head| tips.commit(head));
        local.worktrees.push(Worktree { contents, touched, ..worktree });
    }
    Ok((local, unchecked))
}

fn look_at_history(
    repo: &Repo,
    objects: &Objects,
    refs: Refs,
    worktrees: &[Worktree],
    options: &Options,
) -> Result<(Local, Tips, Vec<Unchecked>)> {
    let mut unchecked = Vec::new();
    let has_remote = !fetch::remotes(repo).is_empty();
    let (live, refs) = if has_remote && !options.offline {
        (options.progress)("fetching");
        fetch::fetch(repo, &mut unchecked)?
    } else {
        unchecked.extend(
            has_remote
                .then(|| Unchecked::routine("remotes", "offline, so the last fetch stands in")),
        );
        (Live::default(), refs)
    };
    let failed_fetches = unchecked.iter().filter(|unchecked| !unchecked.routine).cloned().collect();
    let remote = Trunk::remote(&repo.config).ok().flatten();
    let advertised = remote.and_then(|remote| live.0.get(remote)?.default_branch.as_deref());
    let trunk = Trunk::find(&repo.config, &refs, advertised);
    unchecked.extend(trunk.as_ref().err().map(|cause| Unchecked::failed("trunk", cause)));

    let branches = Branches { repo, objects, refs: &refs, live: &live, trunk: trunk.as_ref().ok() };
    let on_remotes = branches.own_on_remotes();
    let stashes = match refs.get("refs/stash") {
        Some(_) => reflog::stashes(repo)?,
        None => Vec::new(),
    };
    let detached = worktrees
        .iter()
        .filter(|worktree| worktree.branch.is_none())
        .filter_map(|worktree| worktree.head);
    let commits = refs
        .branches()
        .map(|(_, tip)| tip)
        .chain(on_remotes.iter().map(|(.., tip)| *tip))
        .chain(detached);
    let subjects: Vec<Subject> = commits
        .map(Subject::Commit)
        .chain(stashes.iter().map(|stash| Subject::Stash(stash.id)))
        .collect();
    (options.progress)(&format!(
        "comparing {} with the trunk",
        text::count(subjects.len(), "branch")
    ));
    let tips = Tips::prove(repo, objects, &trunk, subjects);
    let (branches, remote_branches) = branches.describe(&tips, &on_remotes)?;

    let stash = |(position, entry): (usize, reflog::Move)| Stash {
        tip: Tip { subject: entry.message, ..tips.stash(entry.id) },
        position,
    };
    let local_trunk = trunk.as_ref().ok().and_then(|trunk| {
        let tip = refs.branch(&trunk.name).filter(|tip| *tip != trunk.tip)?;
        Some(LocalTrunk {
            tip: tips.commit(tip),
            behind: landing::ahead(repo, objects, trunk.tip, tip),
        })
    });
    let trunk_observed = trunk.as_ref().is_ok_and(|trunk| {
        remote.is_none_or(|remote| live.confirms(remote, &trunk.name, trunk.tip))
    });
    let now = jiff::Timestamp::now().as_second();
    let local = Local {
        now,
        trunk_observed,
        failed_fetches,
        local_trunk,
        branches,
        remote_branches,
        worktrees: Vec::new(),
        stashes: stashes.into_iter().enumerate().map(stash).collect(),
        held: journal::held(repo, now),
        trunk,
        refs,
    };
    Ok((local, tips, unchecked))
}
