//! A handoff file is in flight until the work that it hands over has landed.

use std::{collections::BTreeSet, fs, io::Read, path::Path};

use coda::{git::Repo, landing, target::Landed, text};
use jiff::Timestamp;

use crate::{
    model::{Evidence, Item, Kind, State},
    sources::{mentions::Mentions, source::Basis},
    system::checkout::Position,
};

/// A handoff is a page or two; this much of it is searched for the names of branches.
const MAX_READ: u64 = 1 << 20;

/// The branches that it is about, each with where it landed, and that in words.
#[derive(Debug)]
pub struct HandedOver(Vec<(String, Option<(Landed, String)>)>);

/// Its work is the branch that was checked out when it was written, and those that it names.
pub fn observe(
    repo: &Repo,
    basis: &Basis,
    mentions: &Mentions,
    path: &Path,
    at: Option<&Position>,
    written: Timestamp,
) -> HandedOver {
    let Basis { local, participants, .. } = basis;
    if local.trunk.is_err() || at.is_some_and(|at| at.common_dir != repo.common_dir) {
        return HandedOver(Vec::new());
    }
    let mut bytes = Vec::new();
    if path.is_file() {
        let _ = fs::File::open(path).and_then(|file| file.take(MAX_READ).read_to_end(&mut bytes));
    }
    let named = mentions.in_text(&String::from_utf8_lossy(&bytes)).into_iter();
    let named = named.filter(|id| id.kind == Kind::Branch).filter_map(|id| local.branch(&id.name));
    let mut names: BTreeSet<&str> =
        named.filter(|it| !it.is_long_lived).map(|it| &*it.name).collect();
    names.extend(
        at.and_then(|at| at.branch.as_deref()).filter(|name| local.targets.get(name).is_none()),
    );

    let landed = |name: &str| match local.branch(name) {
        Some(branch) => branch.landed(),
        // The branch has been deleted, so the last tip at which a session saw it has to do.
        None => {
            let sessions = participants.iter().flat_map(|it| it.session.positions.iter().rev());
            let mut seen = sessions.chain(at).filter(|seen| {
                seen.common_dir == repo.common_dir && seen.branch.as_deref() == Some(name)
            });
            let tip = seen.find_map(|seen| seen.tip.as_ref()?.parse().ok())?;
            landing::of(repo, &local.refs, &local.targets, tip, None)?.landed()
        }
    };
    // What had landed before the handoff was written is its background, not its work.
    let is_background = |Landed { commit, target }: &Landed| {
        let then = format!("{}@{{{} +0000}}", target.label(), written.as_second() - 1);
        let output = repo
            .git()
            .args(["merge-base", "--is-ancestor", "--end-of-options", &commit.to_string(), &then])
            .output();
        output.is_ok_and(|output| output.status.success())
    };
    let branches = names.into_iter().map(|name| (name.to_owned(), landed(name)));
    let branches = branches.filter(|(_, landed)| !landed.as_ref().is_some_and(is_background));
    HandedOver(
        branches
            .map(|(name, landed)| (name, landed.map(|it| (it.clone(), local.tell(&it)))))
            .collect(),
    )
}

impl HandedOver {
    pub fn item(&self, path: &Path, author: &str) -> Item {
        let item = |state, news: String| {
            Item::new(Kind::Handoff, path.display(), state, format!("written by {author}; {news}"))
        };
        let waiting: Vec<_> =
            self.0.iter().filter(|(_, landed)| landed.is_none()).map(|(name, _)| name).collect();
        match self.0.first() {
            Some((name, Some((landed, words)))) if waiting.is_empty() => {
                let mut item = item(State::Debris, format!("its work, {name}, {words}"));
                item.set_landed(Some(landed));
                item
            }
            Some(_) => {
                let names = text::some_of(&waiting, 3);
                Item {
                    waiting_on: Some(names.clone()),
                    ..item(State::InFlight, format!("its work on {names} has not landed"))
                }
            }
            None => Item {
                evidence: Evidence::Asked,
                ..item(State::InFlight, "no branch here shows whether its work is done".into())
            },
        }
    }
}
