//! `git wrapup free`.

use std::{collections::BTreeSet, process::ExitCode};

use coda::{Error, Result, git::Repo, store::Store, text};
use git_wrapup::{execute::undo, journal};
use itertools::Itertools;

use super::{
    candidates, disk,
    output::{self, say},
    scope::Repositories,
    screen::prompt,
};

/// Delete what is kept for undo, to get the disk space back
///
/// The saved work of closed records goes too.
#[derive(clap::Args)]
pub struct Args {
    /// Their numbers in `git wrapup log` [default: all]
    #[arg(value_name = "OP", conflicts_with_all = ["all", "under"], add = candidates::operations())]
    operations: Vec<u32>,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    repositories: Repositories,
}

/// What is to be freed in one repository.
struct Share<'a> {
    repo: &'a Repo,
    operations: BTreeSet<u32>,
    /// The keys of closed records' saved work.
    work: BTreeSet<String>,
    bytes: u64,
}

/// What is to be freed.
pub struct Kept<'a>(Vec<Share<'a>>);

pub fn run(args: Args) -> Result<ExitCode> {
    let covered = args.repositories.open()?;
    let shares = covered.iter().map(|(repo, _)| Share::find(repo, &args.operations));
    let kept = Kept(shares.try_collect()?);
    if kept.0.iter().all(Share::is_empty) {
        // That also clears secrets from the caches and the journal.
        if args.yes {
            kept.0.iter().try_for_each(Share::free)?;
        }
        say("Nothing is kept for undo.");
        return Ok(ExitCode::SUCCESS);
    }
    for (share, repo) in kept.0.iter().zip(&covered).filter(|(share, _)| !share.is_empty()) {
        let what = || describe(std::slice::from_ref(share));
        args.repositories
            .name(repo)
            .into_iter()
            .for_each(|name| say(format_args!("  {name}: {}", what())));
    }
    if args.yes {
        say(format_args!("Freeing {}. This cannot be undone.", kept.what()));
    }
    let question = format!("Free {}? This cannot be undone.", kept.what());
    if !prompt::confirm(args.yes, &question, false)? {
        return Ok(ExitCode::FAILURE);
    }
    kept.free()?;
    Ok(ExitCode::SUCCESS)
}

impl<'a> Kept<'a> {
    /// Every operation in these repositories.
    pub fn operations(repos: impl Iterator<Item = &'a Repo>) -> Self {
        Self(repos.map(|repo| Share::new(repo, journal::undoable(repo))).collect())
    }

    pub fn what(&self) -> String {
        describe(&self.0)
    }

    /// A repository where it fails does not keep the others.
    pub fn free(&self) -> Result<()> {
        let results = output::with_progress(|progress| {
            progress("freeing");
            self.0.iter().map(Share::free).collect_vec()
        });
        results.into_iter().collect::<Result<()>>()?;
        say(format_args!("Freed {}.", self.what()));
        Ok(())
    }
}

fn describe(shares: &[Share]) -> String {
    let operations: usize = shares.iter().map(|it| it.operations.len()).sum();
    let records: usize = shares.iter().map(|it| it.work.len()).sum();
    let size = disk::size(shares.iter().map(|it| it.bytes).sum());
    let parts = [
        (operations > 0)
            .then(|| format!("{} ({size} of files)", text::count(operations, "operation"))),
        (records > 0)
            .then(|| format!("the saved work of {}", text::count(records, "closed record"))),
    ];
    parts.into_iter().flatten().join(" and ")
}

impl<'a> Share<'a> {
    fn new(repo: &'a Repo, operations: BTreeSet<u32>) -> Self {
        let bytes = operations.iter().map(|id| journal::size(repo, *id)).sum();
        Self { repo, operations, work: BTreeSet::new(), bytes }
    }

    /// The `named` operations, or else all. It warns of saved work that may be the only copy.
    fn find(repo: &'a Repo, named: &[u32]) -> Result<Self> {
        let mut ids = journal::undoable(repo);
        if let Some(id) = named.iter().find(|id| !ids.contains(id)) {
            return Err(Error::new(format!("nothing is kept for operation {id}"))
                .hint("`git wrapup log` lists them"));
        }
        ids.retain(|id| named.is_empty() || named.contains(id));
        let store = Store::open(repo).ok();
        let listed = store.as_ref().and_then(|store| Some(store.closed_work(&store.list().ok()?)));
        let mut closed = listed.unwrap_or_default();
        if !named.is_empty() {
            let names: BTreeSet<_> =
                ids.iter().flat_map(|id| journal::closed_records(repo, *id)).collect();
            closed.retain(|work| work.record.as_ref().is_some_and(|name| names.contains(name)));
        }
        let store = store.filter(|_| !closed.is_empty());
        for name in store.map(|store| store.not_in_place(&closed)).transpose()?.unwrap_or_default()
        {
            say(output::one_line(format_args!(
                "The saved work of {name} is not checked out here, and may be the only copy."
            )));
        }
        Ok(Self {
            work: closed.iter().map(|work| work.key.clone()).collect(),
            ..Self::new(repo, ids)
        })
    }

    fn is_empty(&self) -> bool {
        self.operations.is_empty() && self.work.is_empty()
    }

    fn free(&self) -> Result<()> {
        undo::free(self.repo, &self.operations, &self.work)
    }
}
