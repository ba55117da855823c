//! The sessions that take part in a survey.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap},
    path::Path,
};

use coda::text;
use jiff::Timestamp;

use super::{
    account::{IDLE, Session},
    baseline::Baseline,
    entry::Claim,
    host::Host,
    ledger::LedgerDir,
};
use crate::model::{Hold, Holder, Owner, action::Identity};

/// In the order in which they win when two lay claim to one thing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    /// Another session, and live.
    Other,
    This,
    Over,
}

#[derive(Debug)]
pub struct Participant {
    pub session: Session,
    pub relation: Relation,
    pub baseline: Option<Baseline>,
    /// False for a live session elsewhere, whose things are protected but not listed.
    pub is_here: bool,
    /// The second after which nothing can be its doing, for a session whose hooks would have told.
    pub until: Option<i64>,
    /// When it last made each of its claims, but for those on another repository's branches.
    made: HashMap<Claim, Timestamp>,
}

/// The caller's session, those of this repository, and the live ones elsewhere, sorted by relation.
pub fn gather(common_dir: &Path, this: Option<Session>) -> Vec<Participant> {
    let mut ids = BTreeSet::from_iter(LedgerDir::of_repository(common_dir).ids());
    if ids.is_empty() && this.is_none() {
        return Vec::new();
    }
    ids.extend(LedgerDir::of_user().iter().flat_map(|dir| dir.ids_within(IDLE)));
    ids.retain(|id| this.as_ref().is_none_or(|this| this.id != *id));

    let mut all = Vec::from_iter(this.map(|it| Participant::new(it, Relation::This, common_dir)));
    for session in ids.iter().map(|id| Session::read(id, Some(common_dir))) {
        let relation = if session.is_live() { Relation::Other } else { Relation::Over };
        if relation == Relation::Other || session.has_joined(common_dir) {
            all.push(Participant::new(session, relation, common_dir));
        }
    }
    all.sort_by_key(|participant| (participant.relation, Reverse(participant.session.active)));
    all
}

pub fn this(participants: &[Participant]) -> Option<&Participant> {
    participants.iter().find(|participant| participant.relation == Relation::This)
}

impl Participant {
    fn new(session: Session, relation: Relation, common_dir: &Path) -> Self {
        let has_hooks = !session.positions.is_empty();
        let is_at_work = || relation == Relation::This && session.is_live();
        let made = session.claims.iter().filter(|made| {
            !matches!(made.claim, Claim::Branch(_)) || made.repo.as_deref() == Some(common_dir)
        });
        let baseline =
            (relation != Relation::Over).then(|| Baseline::read(common_dir, &session.id));
        Self {
            baseline: baseline.flatten(),
            is_here: relation == Relation::This || session.has_joined(common_dir),
            until: session.quiet_since().filter(|_| has_hooks && !is_at_work()),
            made: made.map(|made| (made.claim.clone(), made.at)).collect(),
            session,
            relation,
        }
    }

    pub fn owner(&self) -> Owner {
        match self.relation {
            Relation::This => Owner::ThisSession,
            Relation::Other => Owner::OtherSession,
            Relation::Over => Owner::Earlier,
        }
    }

    /// As the subject of a sentence.
    pub fn name(&self) -> String {
        match self.relation {
            Relation::This => "this session".into(),
            Relation::Over => "an earlier session".into(),
            Relation::Other => {
                // An agent's id is a UUID, whose first group is enough to know it by.
                let id = &self.session.id;
                let id = id.get(..8).filter(|_| id.len() == 36).unwrap_or(id);
                format!("another live session ({})", text::line(id))
            }
        }
    }

    /// The hold of a live session on something that it owns or uses.
    pub fn hold(&self, why: impl Into<String>) -> Hold {
        let id = text::shell_word(&self.session.id);
        let release = format!("end that session: `WRAPUP_SESSION={id} git wrapup close`");
        Hold::new(Holder::Session(self.session.id.clone()), why, release).used_by(self.name())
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
    pub fn runs_in(&self, process: Identity) -> Option<&Host> {
        self.session.agent.as_ref().filter(|agent| agent.identity == process)
    }

    pub fn began(&self) -> Option<i64> {
        self.session.began.map(|began| began.as_second())
    }
}
