//! The sessions that have a say in a survey.

use std::{
    collections::{BTreeSet, HashMap},
    path::Path,
};

use coda::text;
use jiff::Timestamp;

use super::{
    account::{IDLE, Session},
    baseline::Baseline,
    ledger::{Claim, Shelf},
    process::{Agent, Identity},
};
use crate::item::Owner;

/// In the order in which they win when two lay claim to one thing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// Another session, and live.
    Other,
    This,
    Over,
}

#[derive(Debug)]
pub struct Witness {
    pub session: Session,
    pub standing: Standing,
    pub baseline: Option<Baseline>,
    /// False for a live session elsewhere, whose things are protected but not listed.
    pub is_here: bool,
    /// The second after which nothing can be its doing, for a session whose hooks would have told.
    pub until: Option<i64>,
    /// When it last made each of its claims, but for those on another repository's branches.
    made: HashMap<Claim, Timestamp>,
}

/// The caller's session, those of this repository, and the live ones elsewhere, by standing.
pub fn gather(common_dir: &Path, this: Option<Session>) -> Vec<Witness> {
    let mut ids: BTreeSet<String> = Shelf::of_repository(common_dir).ids().into_iter().collect();
    if ids.is_empty() && this.is_none() {
        return Vec::new();
    }
    ids.extend(Shelf::of_user().iter().flat_map(|shelf| shelf.ids_within(IDLE)));
    ids.retain(|id| this.as_ref().is_none_or(|this| this.id != *id));

    let others =
        ids.iter().map(|id| Session::read(id, Some(common_dir))).filter_map(
            |session| match session.is_live() {
                true => Some((session, Standing::Other)),
                false => session.has_joined(common_dir).then_some((session, Standing::Over)),
            },
        );
    let mut witnesses: Vec<_> = others
        .chain(this.map(|session| (session, Standing::This)))
        .map(|(session, standing)| Witness::new(session, standing, common_dir))
        .collect();
    witnesses.sort_by_key(|witness| (witness.standing, std::cmp::Reverse(witness.session.active)));
    witnesses
}

pub fn this(witnesses: &[Witness]) -> Option<&Witness> {
    witnesses.iter().find(|witness| witness.standing == Standing::This)
}

impl Witness {
    fn new(session: Session, standing: Standing, common_dir: &Path) -> Self {
        let has_hooks = !session.positions.is_empty();
        let is_at_work = || standing == Standing::This && session.is_live();
        let made = session.claims.iter().filter(|made| {
            !matches!(made.claim, Claim::Branch(_)) || made.repo.as_deref() == Some(common_dir)
        });
        Self {
            baseline: match standing {
                Standing::Over => None,
                _ => Baseline::read(common_dir, &session.id),
            },
            is_here: standing == Standing::This || session.has_joined(common_dir),
            until: session.quiet_since().filter(|_| has_hooks && !is_at_work()),
            made: made.map(|made| (made.claim.clone(), made.at)).collect(),
            session,
            standing,
        }
    }

    pub fn owner(&self) -> Owner {
        match self.standing {
            Standing::This => Owner::ThisSession,
            Standing::Other => Owner::OtherSession,
            Standing::Over => Owner::Earlier,
        }
    }

    /// As the subject of a sentence.
    pub fn name(&self) -> String {
        match self.standing {
            Standing::This => "this session".into(),
            Standing::Over => "an earlier session".into(),
            Standing::Other => {
                // An agent's id is a UUID, whose first group is enough to know it by.
                let id = &self.session.id;
                let id = id.get(..8).filter(|_| id.len() == 36).unwrap_or(id);
                format!("another live session ({})", text::line(id))
            }
        }
    }

    pub fn claims(&self) -> impl Iterator<Item = &Claim> {
        self.session.claims.iter().map(|made| &made.claim)
    }

    pub fn has(&self, claim: &Claim) -> bool {
        self.made.contains_key(claim)
    }

    pub fn claimed_at(&self, claim: &Claim) -> Option<Timestamp> {
        self.made.get(claim).copied()
    }

    /// Its agent or shell, if that is this process.
    pub fn runs_in(&self, process: Identity) -> Option<&Agent> {
        self.session.agent.as_ref().filter(|agent| agent.identity == process)
    }

    pub fn began(&self) -> Option<i64> {
        self.session.began.map(|began| began.as_second())
    }
}
