//! Which repositories a command covers.

use std::{
    collections::{BTreeSet, HashSet},
    path::{Path, PathBuf},
};

use coda::{
    git::{Git, Repo},
    parallel::both,
};
use itertools::Itertools;
use jiff::Timestamp;

use crate::{
    model::Options,
    roster::Machine,
    session::{
        account::Session,
        ledger::{self, LedgerDir},
    },
    system::{
        checkout::{Checkout, real},
        repositories,
    },
};

/// Which repositories to survey, besides the one that the command runs in.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Here,
    /// Those that the caller's session touched.
    OwnSession,
    /// Those, or with no session, those of every session of the last 30 days that nobody has closed.
    /// Then those that `wrapup.repo` registers.
    Usual,
    /// Those of every session that may have left something, and the registered ones.
    EverySession,
}

fn sessions(
    here: Option<&Repo>,
    reach: Reach,
    options: &Options,
    machine: &Machine,
) -> Vec<Session> {
    let told = &machine.transcripts_for(here, options).sessions;
    let with_transcript = |mut session: Session| {
        told.get(&session.id).iter().for_each(|it| session.add_transcript(it.transcript.clone()));
        session
    };
    let own =
        machine.caller.clone().map(with_transcript).filter(|session| session.active.is_some());
    if reach == Reach::OwnSession || reach == Reach::Usual && own.is_some() {
        return Vec::from_iter(own);
    }
    let since = Timestamp::now().as_second() - ledger::KEPT_FOR;
    let told = told.iter().filter(|(id, it)| match reach {
        Reach::Usual => it.transcript.ended.as_second() >= since,
        _ => machine.may_have_left_something(id, it),
    });
    let ids = told
        .map(|(id, _)| id.clone())
        .chain(LedgerDir::of_user().into_iter().flat_map(|dir| dir.ids()));
    let all = ids.unique().map(|id| with_transcript(Session::read(&id, None)));
    all.filter(|session| reach == Reach::EverySession || !session.closed).collect()
}

/// This repository comes first, if it is among them.
pub fn repositories(
    here: Option<&Repo>,
    reach: Reach,
    options: &Options,
    machine: &Machine,
) -> Vec<PathBuf> {
    if let Some(top) = options.under {
        (options.progress)("looking for repositories");
        let read = || machine.transcripts_for(here, options);
        let (mut folders, _) = both(|| repositories::below(top), read);
        let own = here.map(|repo| (repo, Checkout::from(repo).main_folder().to_owned()));
        if let Some((repo, main)) = own.filter(|(_, main)| folders.contains(main)) {
            folders.retain(|folder| *folder != main);
            folders.insert(0, repo.root().to_owned());
        }
        return folders;
    }
    let common_dir = here.map(|repo| repo.common_dir.as_path());
    let sessions =
        if reach == Reach::Here { Vec::new() } else { sessions(here, reach, options, machine) };
    // A clone in a scratch folder goes with that folder, and one that is gone is no loss.
    let mut touched = BTreeSet::new();
    for session in &sessions {
        let is_wanted = |git_dir: &Path| git_dir.exists() && !session.has_scratch_around(git_dir);
        let checkouts = session.touched.iter().filter(|it| is_wanted(&it.common_dir));
        touched.extend(checkouts.map(|checkout| checkout.main_folder().to_owned()));
    }

    let mut seen: HashSet<PathBuf> = common_dir.map(Path::to_owned).into_iter().collect();
    let mut folders = Vec::from_iter(here.map(|repo| repo.root().to_owned()));
    let registered = matches!(reach, Reach::Usual | Reach::EverySession).then(|| registered(here));
    for folder in touched.into_iter().chain(registered.unwrap_or_default()) {
        let folder = folder.canonicalize().unwrap_or(folder);
        // A linked worktree counts as its repository.
        let (common_dir, main) = match Checkout::at(&folder) {
            Some(checkout) => (checkout.common_dir.clone(), checkout.main_folder().to_owned()),
            None => (folder.clone(), folder),
        };
        if seen.insert(common_dir) {
            folders.push(main);
        }
    }
    folders
}

fn registered(here: Option<&Repo>) -> Vec<PathBuf> {
    if here.is_some_and(|repo| repo.config.all("wrapup.repo").is_empty()) {
        return Vec::new();
    }
    let base = here.map_or(Path::new("."), Repo::root);
    let git = here.map_or_else(|| Git::at(base), Repo::git);
    let paths = git.args(["config", "-z", "--type=path", "--get-all", "wrapup.repo"]).text();
    let paths = paths.unwrap_or_default();
    let paths = paths.split('\0').filter(|path| !path.is_empty()).map(|path| base.join(path));
    // A path that is no repository may be a folder of them.
    let expand = |path: PathBuf| {
        let is_repository = path.join(".git").exists() || path.join("HEAD").is_file();
        let below = if is_repository { Vec::new() } else { repositories::below(&real(&path)) };
        if below.is_empty() { vec![path] } else { below }
    };
    paths.flat_map(expand).collect()
}
