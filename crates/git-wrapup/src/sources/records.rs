//! Open records. Each keeps what it names, and is proposed for closing once its work has landed.

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
};

use coda::{
    Error, Result,
    git::{ObjectId, Repo},
    record::Record,
    store::{Entry, Records, Store},
    target::Landed,
    text,
};
use itertools::Itertools;

use super::{
    mentions::Mentions,
    source::{Basis, Cache, Facts, Input},
};
use crate::{
    local::{Local, RemoteBranch, Worktree},
    model::{
        Effect, Evidence, Findings, Hold, Holder, Id, Item, Kind, Owner, Proposal, State,
        Unchecked, action::RecordAction,
    },
    session::participant::Participant,
    system::checkout::Checkout,
};

#[derive(Default)]
struct RecordFacts {
    /// What a killed command left undone.
    unfinished: Option<String>,
    /// For the branches that open records are about and that are gone: from the tip to where it landed.
    gone_and_landed: HashMap<ObjectId, Landed>,
    /// The open records of the sessions' other repositories, which may name the same scratch.
    elsewhere: Vec<(PathBuf, Entry)>,
    mentions: Option<Mentions>,
}

pub fn observe(Input { repo, basis, cache, .. }: &Input) -> Box<dyn Facts> {
    let (Ok(store), Ok(records)) = (Store::open(repo), basis.records) else {
        return Box::<RecordFacts>::default();
    };
    let elsewhere = elsewhere(repo, basis, cache);
    let is_any_open = records.open().next().is_some() || !elsewhere.is_empty();
    Box::new(RecordFacts {
        unfinished: store.unfinished(),
        gone_and_landed: gone_and_landed(&store, records, basis.local),
        mentions: is_any_open.then(|| Mentions::new(repo, basis)),
        elsewhere,
    })
}

fn elsewhere(repo: &Repo, basis: &Basis, cache: &Cache) -> Vec<(PathBuf, Entry)> {
    if !basis.path_ids().any(|id| id.kind.is_outside_git()) {
        return Vec::new();
    }
    let touched =
        basis.participants.iter().filter(|it| it.is_here).flat_map(|it| &it.session.touched);
    let others = touched.filter(|it| it.common_dir != repo.common_dir).map(Checkout::main_folder);
    let open_in = |folder: &Path| -> Result<Vec<_>> {
        let records = Store::open(&Repo::open(folder)?)?.list()?;
        Ok(records.open().map(|entry| (folder.to_owned(), entry.clone())).collect())
    };
    let cached =
        |folder: &Path| cache.records.get(folder.into(), || open_in(folder).unwrap_or_default());
    others.unique().flat_map(cached).collect()
}

impl Facts for RecordFacts {
    fn classify(&self, basis: &Basis) -> Findings {
        let mut findings = Findings::default();
        let unread = |why| {
            Hold::new(
                Holder::Unchecked("records"),
                why,
                "fix the problem listed under \"not checked\"",
            )
        };
        let records = match basis.records {
            Ok(records) => records,
            Err(error) => {
                findings.hold(nameable(basis), unread("kept, since the records could not be read"));
                return Findings {
                    unchecked: vec![Unchecked::failed("records", error)],
                    ..findings
                };
            }
        };
        for entry in records.open() {
            let item = item(self, entry, basis);
            findings.hold(self.named_by(&entry.record, basis.local), hold(&item));
            findings.items.push(item);
        }
        for (folder, Entry { name, record, .. }) in &self.elsewhere {
            let named = self.named_by(record, basis.local).into_iter();
            let why = format!("kept for the open record {name} in {}", folder.display());
            let hold =
                Hold::new(Holder::Item(Kind::Record.id(name)), why, "close the record there");
            findings.hold(named.filter(|id| id.kind.is_outside_git()), hold);
        }
        if !records.skipped.is_empty() {
            let hold = unread("an unreadable record may refer to it").with(Effect::NotSwept);
            findings.hold(nameable(basis), hold);
        }
        for why in records.skipped.iter().chain(&self.unfinished) {
            findings.unchecked.push(Unchecked::failed("a record", &Error::new(why)));
        }
        findings
    }
}

impl RecordFacts {
    fn named_by(&self, record: &Record, local: &Local) -> BTreeSet<Id> {
        let keys = record.about.branches.iter().chain(&record.about.stashes);
        let texts =
            keys.chain(&record.title).chain([&record.next_action, &record.context, &record.rest]);
        let named = texts.flat_map(|text| self.mentions.iter().flat_map(|it| it.in_text(text)));
        let worktrees = local.linked_worktrees().filter(|it| record.about.names_worktree(&it.path));
        named.cloned().chain(worktrees.map(Worktree::id)).collect()
    }
}

/// All that a record could keep.
fn nameable(basis: &Basis) -> Vec<Id> {
    let (local, mut ids) = (basis.local, Vec::from_iter(basis.path_ids()));
    ids.extend(local.branches.iter().map(|branch| Kind::Branch.id(&branch.name)));
    ids.extend(local.remote_branches.iter().map(RemoteBranch::id));
    ids.extend(local.stashes.iter().map(|stash| Kind::Stash.id(stash.tip.id)));
    ids
}

fn hold(record: &Item) -> Hold {
    let name = &record.id.name;
    // Whether a record is finished with is the person's to say, so what it keeps is not debris yet.
    let why = match record.action {
        Some(_) => format!("kept until the record {name} is closed"),
        None => format!("kept for the open record {name}"),
    };
    let release = format!("close the record: `git wrapup discard {}`", text::shell_word(name));
    let warning = Some(format!(", which the open record {name} is about"));
    Hold { warning, ..Hold::until_removed(record.id.clone(), why, release) }
}

fn gone_and_landed(store: &Store, records: &Records, local: &Local) -> HashMap<ObjectId, Landed> {
    let abouts = records.open().map(|entry| &entry.record.about);
    let gone = abouts.flat_map(|about| {
        let gone = about.branches.iter().filter(|branch| local.refs.branch(branch).is_none());
        gone.filter_map(|branch| Some((about.tip_of(branch)?, branch)))
    });
    let landed = |(tip, branch): (ObjectId, &String)| {
        Some((tip, store.landed(branch, Some(tip), &local.refs, &local.targets)?))
    };
    gone.collect::<HashMap<_, _>>().into_iter().filter_map(landed).collect()
}

fn item(facts: &RecordFacts, entry: &Entry, basis: &Basis) -> Item {
    let next =
        entry.printable(&entry.record.next_action).split_whitespace().collect::<Vec<_>>().join(" ");
    let reason = match (entry.committed, next.is_empty()) {
        (true, _) => format!("next: {next}"),
        (false, false) => format!("a draft, not committed; next: {next}"),
        (false, true) => "a draft with no next action yet".into(),
    };
    let closing = |what_became: String| {
        let action = RecordAction::Close { name: entry.name.clone(), what_became };
        Proposal::new("close the record", action)
    };
    let mut item = Item::new(Kind::Record, &entry.name, State::InFlight, reason);
    item.touched = entry.parked_at().map(|(time, _)| time.as_second());
    let is_parked_by =
        |this: &&Participant| entry.record.session.as_ref() == Some(&this.session.id);
    if basis.this_session().filter(is_parked_by).is_some() {
        item.owner = Owner::ThisSession;
    }
    let check = format!("git wrapup show {}", text::shell_word(&entry.name));
    item.prove("no other record supersedes it", Some(check));
    item.discard = Some(closing("No longer live.".into()));
    if let Some((what, landed)) = landed(facts, entry, basis.local) {
        let said = format!("{what} {}", basis.local.tell(&landed));
        item.prove(&said, Some(format!("git show --stat {}", landed.commit)));
        item.action = Some(closing(format!("Closed after {said}.")));
        item.reason = format!("{said}; {}", item.reason);
        // The work is proved to have landed; that the next action was done is not.
        (item.state, item.evidence) = (State::Landed, Evidence::Asked);
        item.set_landed(Some(&landed));
    }
    item
}

/// If all that the record is about has landed: what to call that, and one commit that holds it.
fn landed(facts: &RecordFacts, entry: &Entry, local: &Local) -> Option<(String, Landed)> {
    let about = &entry.record.about;
    let mut landings = Vec::new();
    for name in entry.record.branches(&local.refs, &local.targets) {
        let landed = match local.branch(name) {
            Some(branch) => branch.landed(),
            None => facts.gone_and_landed.get(&about.tip_of(name)?).cloned(),
        };
        landings.push((name.to_owned(), landed?));
    }
    for stash in local.stashes.iter().filter(|it| about.stashes.contains(&it.tip.id.to_string())) {
        landings.push(("its stash".into(), stash.tip.landed()?));
    }
    let landing = landings.first()?;
    let is_unfinished = local.worktrees.iter().any(|worktree| {
        let is_its_own = landings.iter().any(|(name, _)| worktree.branch.as_ref() == Some(name));
        worktree.changed_files().any(|file| is_its_own || about.files.contains(&file))
    });
    (!is_unfinished).then(|| landing.clone())
}
