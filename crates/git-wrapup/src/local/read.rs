//! Fetches, proves every tip, and reads every worktree.

use std::sync::Arc;

use coda::{
    Result,
    git::{
        Objects, Refs, Repo, Trunk,
        reflog::{self, Move},
    },
    landing::{Question, Subject, Unreleased},
    parallel::both,
    target::{Target, Targets},
    text,
};
use itertools::Itertools;
use rayon::prelude::*;

use super::{
    branches::{self, Branches},
    facts::{Local, Stash, Tip, Worktree},
    fetch::{self, Live},
    jujutsu,
    tips::Tips,
    worktrees,
};
use crate::model::{Options, Unchecked};

pub fn read(repo: &Repo, refs: Refs, options: &Options) -> Result<Local> {
    let listed = worktrees::list(repo, &refs)?;
    let objects = repo.objects()?;
    let tree = |worktree: &Worktree| Some(objects.commit(&worktree.head?).ok()?.tree);
    let trees: Vec<_> = listed.iter().map(tree).collect();
    let read = |(worktree, tree)| worktrees::read(repo, worktree, tree, &listed);
    // Reading the worktrees waits on the disk; the history, on the network and the processor.
    let history = || {
        let history = read_history(repo, &objects, refs, &listed, options);
        (options.progress)("reading the worktrees");
        history
    };
    let (history, contents) =
        both(history, || listed.par_iter().zip(trees).map(read).collect::<Vec<_>>());
    let (mut local, detached) = history?;
    for ((worktree, (contents, touched)), detached) in
        listed.into_iter().zip(contents).zip(detached)
    {
        local.worktrees.push(Worktree { contents, touched, detached, ..worktree });
    }
    local.unchecked.extend(local.main_worktree().and_then(|main| jujutsu::unchecked(&main.path)));
    Ok(local)
}

/// Also returns the tip of each worktree that is detached.
fn read_history(
    repo: &Repo,
    objects: &Objects,
    refs: Refs,
    worktrees: &[Worktree],
    options: &Options,
) -> Result<(Local, Vec<Option<Tip>>)> {
    let mut unchecked = Vec::new();
    let has_remote = !Trunk::remotes(&repo.config).is_empty();
    let (live, refs) = if has_remote && !options.offline {
        (options.progress)("fetching");
        fetch::fetch(repo, &mut unchecked)?
    } else {
        let offline = Unchecked::routine("remotes", "offline, so they are as of the last fetch");
        unchecked.extend(has_remote.then_some(offline));
        (Live::default(), refs)
    };
    let failed_fetches = unchecked.iter().filter(|unchecked| !unchecked.routine).cloned().collect();
    let remote = Trunk::remote(&repo.config).ok().flatten();
    let advertised = remote.and_then(|remote| live.0.get(remote)?.default_branch.as_deref());
    let trunk = Trunk::find(&repo.config, &refs, advertised);
    unchecked.extend(trunk.as_ref().err().map(|cause| Unchecked::failed("trunk", cause)));
    let is_gone = |remote: &str, name: &str| live.lacks(remote, name);
    let find = |trunk| Targets::find(&repo.config, &refs, trunk, is_gone);
    let mut targets = trunk.as_ref().ok().map(find).transpose()?.unwrap_or_default();

    let on_remotes = branches::own_on_remotes(repo, objects, &refs, &targets);
    let stashes = match refs.id("refs/stash") {
        Some(_) => reflog::stashes(repo)?,
        None => Vec::new(),
    };
    let of_worktree =
        |it: &Worktree| Some((Subject::Commit(it.head.filter(|_| it.branch.is_none())?), None));
    // The local copy of the trunk may be a symbolic ref, which is not listed among the branches.
    let known = targets.clone();
    let copy = known.trunk().and_then(|trunk| Some((&*trunk.name, refs.branch(&trunk.name)?)));
    let named =
        refs.branches().chain(copy).chain(on_remotes.iter().map(|&(_, name, tip)| (name, tip)));
    let mut questions: Vec<_> =
        named.unique().map(|(name, tip)| branches::question(name, tip)).collect();
    questions.extend(worktrees.iter().filter_map(of_worktree).chain(stashes.iter().map(of_stash)));
    let counted = text::count(questions.len(), "branch");
    (options.progress)(&format!("comparing {counted} with the trunk"));
    let (tips, unreleased) = std::thread::scope(|scope| {
        let unreleased = known.iter().nth(1).map(|_| {
            let (objects, known) = (objects.clone(), &known);
            scope.spawn(move || Unreleased::read(repo, &objects, known))
        });
        let tips = Tips::prove(repo, objects, &refs, &mut targets, questions);
        (tips, unreleased.and_then(|it| it.join().ok()).unwrap_or_default())
    });
    let branches = Branches { repo, objects, refs: &refs, live: &live, targets: &targets };
    let copies = branches.copies(&tips);
    let (branches, remote_branches) = branches.describe(&tips, &on_remotes)?;
    let detached = worktrees.iter().map(|it| Some(tips.get(of_worktree(it)?))).collect();
    let stash = |(position, entry): (usize, &Move)| Stash {
        tip: Tip { subject: entry.message.clone(), ..tips.get(of_stash(entry)) },
        position,
    };
    let is_unobserved = |it: &&Arc<Target>| {
        let remote = it.remote.as_deref().or(remote.filter(|_| it.is_trunk));
        remote.is_some_and(|remote| !live.confirms(remote, &it.name, it.tip))
    };
    let local = Local {
        now: jiff::Timestamp::now().as_second(),
        unobserved: targets.iter().filter(is_unobserved).map(|it| it.name.clone()).collect(),
        unreleased,
        failed_fetches,
        copies,
        branches,
        remote_branches,
        worktrees: Vec::new(),
        stashes: stashes.iter().enumerate().map(stash).collect(),
        unchecked,
        targets,
        trunk,
        refs,
    };
    Ok((local, detached))
}

fn of_stash(entry: &Move) -> Question<'_> {
    (Subject::Stash(entry.id), reflog::stashed_on(&entry.message))
}
