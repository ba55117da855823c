//! The steps that put a record's work in place and close the record.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use coda::{
    Error, Result,
    checkout::Checkout,
    git::{Repo, short},
    saved::{OnDisk, Part, Present},
    store::{Store, Whereabouts},
    text,
};
use itertools::Itertools;

use super::{aside, route::Router};
use crate::{
    execute::executor::{self, Chosen, Intent},
    journal::{Lock, Operation, Outcome, Step},
    model::{
        Action, Id, Kind, Proposal,
        action::{DropStash, RecordAction, RestoreLocation, RestoreStash, RestoreWork},
    },
};

pub struct Restoration {
    record: String,
    /// It puts aside changes that another record has saved.
    pub puts_aside: bool,
    /// All but the closing of the record.
    pub steps: Vec<Chosen>,
    closing: Option<Chosen>,
    /// The folder to go to afterwards.
    pub worktree: Option<PathBuf>,
    /// The work was parked in this clone and has gone on here, so the saved work is likely stale.
    pub is_outdated: bool,
}

impl Restoration {
    /// For the record with this file name. It changes nothing. With `may_put_aside`, a checkout counts
    /// as clean if its changes are exactly what another record has saved.
    pub fn plan(repo: &Repo, name: &str, may_put_aside: bool) -> Result<Self> {
        let (store, refs) = (Store::open(repo)?, repo.refs()?);
        let records = store.list_at(&refs)?;
        let entry = records.get(name).ok_or(Error::new(format!("{name} is no longer here")))?;
        let locator = store.locator(&records, &refs)?;
        let (work, workspace) = (locator.locate(entry)?, &locator.workspace);
        if work.whereabouts == Some(Whereabouts::Elsewhere) {
            let lacking = Error::new(format!("the work of {name} is not in this clone"));
            return Err(work.unreadable.unwrap_or(lacking).or_hint(format!(
                "run `git wrapup sync --work {}` where it was parked, then `git wrapup sync` here",
                text::shell_word(name)
            )));
        }
        work.snapshot.check_files(&workspace.objects)?;
        let saved = work.saved.map(|work| work.commit);
        let all_parts = locator.saved(entry)?.map(|(_, all)| all.parts).unwrap_or_default();

        let about = &entry.record.about;
        let siblings = records.entries.iter().map(|other| &other.record.about).filter(|other| {
            (&other.tips, &other.branches) == (&about.tips, &about.branches)
                && !other.files.iter().any(|file| about.files.contains(file))
        });
        let theirs: HashSet<&Path> = siblings.flat_map(|it| &it.files).map(Path::new).collect();
        let may_stay =
            |top: &Path, file: &Path| theirs.contains(file) || store.holds(&top.join(file));
        let could_take_it = |it: &&Checkout| {
            let mut branches = work.snapshot.parts.iter().map(|part| &part.branch);
            may_put_aside
                && (Some(&it.path) == repo.work_dir.as_ref() || branches.contains(&it.branch))
        };
        let mut asides = HashMap::new();
        for checkout in workspace.checkouts()?.iter().filter(could_take_it) {
            let found = aside::find(&locator, &records, entry, checkout)?;
            asides.extend(found.map(|found| (checkout.path.clone(), found)));
        }
        let (cleared, taken) = (asides.keys().cloned().collect(), Vec::new());
        let mut router = Router { workspace, saved, may_stay: &may_stay, taken, cleared };
        let (mut steps, mut worktree, mut is_outdated) = (Vec::new(), None, false);
        let parts = work.snapshot.parts.iter().zip(&work.present);
        // The person goes to the first part with changes.
        for (part, present) in parts.sorted_by_key(|(part, _)| part.changes.is_empty()) {
            match present {
                Some(Present::In(top)) => {
                    router.taken.push(top.clone());
                    worktree.get_or_insert(top.clone());
                    continue;
                }
                Some(Present::OnBranch) if worktree.is_some() || locator.has_landed(part) => {
                    continue;
                }
                _ => {}
            }
            let checks_out =
                worktree.is_none() || !part.changes.is_empty() || part.branch.is_none();
            let nth = all_parts.iter().position(|other| other == part).unwrap_or_default();
            let action = router.route(nth, part, checks_out)?;
            if let Some((top, (aside, owner))) =
                action.place.path().and_then(|top| asides.remove_entry(top))
            {
                let summary = format!("put them aside: they are saved with {owner}");
                steps.push(step(
                    Kind::Changes.id(top.display()),
                    Proposal::new(summary, aside),
                    &steps,
                ));
            }
            worktree = worktree.or(action.place.path().map(Path::to_owned));
            is_outdated |=
                action.head.branch != part.branch && work.saved.is_some_and(|it| !it.received);
            let id = match &action.head.branch {
                Some(name) => Kind::Branch.id(name),
                None => {
                    Kind::Commits.id(action.head.commit.as_ref().map(short).unwrap_or_default())
                }
            };
            steps.push(step(id, Proposal::new(summary(repo, part, &action), action), &steps));
        }
        for stash in work.snapshot.stashes.iter().filter(|stash| !workspace.has_stash(stash.id)) {
            let summary = format!("put the stash \"{}\" back in the list", stash.message);
            let stash = DropStash { id: stash.id, message: stash.message.clone() };
            let id = Kind::Stash.id(short(&stash.id));
            steps.push(step(id, Proposal::new(summary, RestoreStash { saved, stash }), &steps));
        }
        let close = RecordAction::Close { name: name.to_owned(), what_became: "Resumed.".into() };
        let closing = step(Kind::Record.id(name), Proposal::new("close the record", close), &steps);
        let closing = entry.is_open().then_some(closing);
        let puts_aside = steps.iter().any(|it| matches!(it.proposal.action, Action::PutAside(_)));
        Ok(Self { record: name.to_owned(), puts_aside, steps, closing, worktree, is_outdated })
    }

    /// Plans again under the lock, and acts only if that comes out the same. Its last step `closes` the record.
    pub fn carry_out(&self, repo: &Repo, closes: bool) -> Result<Operation> {
        let lock = Lock::take(repo, || {})?;
        let fresh = Self::plan(repo, &self.record, self.puts_aside)?;
        let [confirmed, steps] =
            [self, &fresh].map(|it| it.steps.iter().chain(it.closing.iter().filter(|_| closes)));
        if !steps.clone().map(|it| &it.proposal.action).eq(confirmed.map(|it| &it.proposal.action))
        {
            return Err(Error::new("nothing was restored, as this clone changed meanwhile")
                .hint("run the command again"));
        }
        let pending = |one: &Chosen| Step {
            action: Some(one.proposal.action.clone()),
            ..one.step(Outcome::Pending)
        };
        let operation = Operation {
            steps: steps.clone().map(pending).collect(),
            ..Operation::new(repo, &lock)
        };
        executor::run(repo, operation, &steps.map(|one| Some(&one.proposal)).collect_vec())
    }
}

/// It runs only if the step before it went well.
fn step(id: Id, proposal: Proposal, before: &[Chosen]) -> Chosen {
    let needs = Vec::from_iter(before.last().map(|last| last.id.clone()));
    Chosen { id, intent: Intent::Apply, proposal: Proposal { needs, ..proposal }, subject: None }
}

fn summary(repo: &Repo, part: &Part, action: &RestoreWork) -> String {
    let (head, mut said) = (&action.head, Vec::new());
    let tip = head.commit.as_ref().map(short).unwrap_or_default();
    match action.branch_was {
        None if head.branch.is_none() || head.commit.is_none() => {}
        None if head.branch == part.branch => said.push(format!("make it at {tip}")),
        None => said
            .push(format!("make it at {tip}, since {} has new commits or is in use", part.name())),
        Some(was) if Some(was) != head.commit => said.push(format!("fast-forward it to {tip}")),
        Some(_) => {}
    }
    let place = |path: &PathBuf| match repo.work_dir.as_ref() == Some(path) {
        true => "here".to_owned(),
        false => format!("in {}", path.display()),
    };
    let mut at = String::new();
    match &action.place {
        RestoreLocation::None => {}
        RestoreLocation::Checkout { path, was } if was.is_like(head) => {
            at = format!(" {}", place(path))
        }
        RestoreLocation::Checkout { path, .. } => {
            said.push(format!("check it out {}", place(path)))
        }
        RestoreLocation::NewWorktree { path } => {
            said.push(format!("check it out in the new worktree {}", path.display()));
        }
    }
    let files = part.changes.iter().filter(|change| change.file != OnDisk::Unread).count();
    let on_top = if head.commit == part.head { "" } else { ", on top of its newer commits" };
    said.extend((files > 0).then(|| format!("restore {}{at}{on_top}", text::count(files, "file"))));
    said.join("; ")
}
