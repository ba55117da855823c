//! Fetches, proves every tip, and reads every worktree.

use coda::{
    Result,
    git::{Objects, Refs, Repo, Trunk},
    landing::{
        Subject, {self},
    },
    text,
};
use rayon::prelude::*;

use super::{
    branches::Branches,
    facts::{Local, LocalTrunk, Stash, Tip, Worktree},
    fetch::{self, Live},
    reflog,
    tips::Tips,
    worktrees,
};
use crate::model::{Options, Unchecked, action::Move};

pub fn read(repo: &Repo, refs: Refs, options: &Options) -> Result<Local> {
    let listed = worktrees::list(repo, &refs)?;
    let objects = repo.objects()?;
    let tree = |worktree: &Worktree| Some(objects.commit(&worktree.head?).ok()?.tree);
    let trees: Vec<_> = listed.iter().map(tree).collect();
    let read = |(worktree, tree)| worktrees::read(repo, worktree, tree, &listed);
    // Reading the worktrees waits on the disk; the history, on the network and the processor.
    let (history, contents) = std::thread::scope(|scope| {
        let contents = scope.spawn(|| listed.par_iter().zip(trees).map(read).collect::<Vec<_>>());
        let history = read_history(repo, &objects, refs, &listed, options);
        (options.progress)("reading the worktrees");
        (history, contents.join().expect("reading a worktree does not panic"))
    });
    let (mut local, tips) = history?;
    for (mut worktree, (contents, touched)) in listed.into_iter().zip(contents) {
        worktree.detached =
            worktree.head.filter(|_| worktree.branch.is_none()).map(|head| tips.commit(head));
        local.worktrees.push(Worktree { contents, touched, ..worktree });
    }
    Ok(local)
}

fn read_history(
    repo: &Repo,
    objects: &Objects,
    refs: Refs,
    worktrees: &[Worktree],
    options: &Options,
) -> Result<(Local, Tips)> {
    let mut unchecked = Vec::new();
    let has_remote = !fetch::remotes(repo).is_empty();
    let (live, refs) = if has_remote && !options.offline {
        (options.progress)("fetching");
        fetch::fetch(repo, &mut unchecked)?
    } else {
        let offline = Unchecked::routine("remotes", "offline, so the last fetch stands in");
        unchecked.extend(has_remote.then_some(offline));
        (Live::default(), refs)
    };
    let failed_fetches = unchecked.iter().filter(|unchecked| !unchecked.routine).cloned().collect();
    let remote = Trunk::remote(&repo.config).ok().flatten();
    let advertised = remote.and_then(|remote| live.0.get(remote)?.default_branch.as_deref());
    let trunk = Trunk::find(&repo.config, &refs, advertised);
    unchecked.extend(trunk.as_ref().err().map(|cause| Unchecked::failed("trunk", cause)));

    let branches = Branches { repo, objects, refs: &refs, live: &live, trunk: trunk.as_ref().ok() };
    let on_remotes = branches.own_on_remotes();
    let stashes = match refs.id("refs/stash") {
        Some(_) => reflog::stashes(repo)?,
        None => Vec::new(),
    };
    let detached = worktrees.iter().filter(|it| it.branch.is_none()).filter_map(|it| it.head);
    let commits = refs.branches().map(|it| it.1).chain(on_remotes.iter().map(|it| it.2));
    let mut subjects: Vec<Subject> = commits.chain(detached).map(Subject::Commit).collect();
    subjects.extend(stashes.iter().map(|stash| Subject::Stash(stash.id)));
    let counted = text::count(subjects.len(), "branch");
    (options.progress)(&format!("comparing {counted} with the trunk"));
    let tips = Tips::prove(repo, objects, &trunk, subjects);
    let (branches, remote_branches) = branches.describe(&tips, &on_remotes)?;

    let stash = |(position, entry): (usize, Move)| Stash {
        tip: Tip { subject: entry.message, ..tips.stash(entry.id) },
        position,
    };
    let local_trunk = trunk.as_ref().ok().and_then(|trunk| {
        let tip = refs.branch(&trunk.name).filter(|tip| *tip != trunk.tip)?;
        let behind = landing::ahead(repo, objects, trunk.tip, tip);
        Some(LocalTrunk { tip: tips.commit(tip), behind })
    });
    let trunk_observed = trunk.as_ref().is_ok_and(|trunk| {
        remote.is_none_or(|remote| live.confirms(remote, &trunk.name, trunk.tip))
    });
    let local = Local {
        now: jiff::Timestamp::now().as_second(),
        trunk_observed,
        failed_fetches,
        local_trunk,
        branches,
        remote_branches,
        worktrees: Vec::new(),
        stashes: stashes.into_iter().enumerate().map(stash).collect(),
        unchecked,
        trunk,
        refs,
    };
    Ok((local, tips))
}
