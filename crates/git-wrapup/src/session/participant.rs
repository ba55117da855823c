//! The sessions that take part in a survey.

use std::{cmp::Reverse, collections::HashMap, path::Path, sync::Arc};

use coda::text;
use itertools::Itertools;

use super::{account::Session, baseline::Baseline, entry::Claim, host::Host, transcript::Claimed};
use crate::model::{Evidence, Hold, Holder, Item, ItemSession, Owner, action::Identity};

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
    pub session: Arc<Session>,
    pub relation: Relation,
    pub baseline: Option<Baseline>,
    /// False for a live session elsewhere, whose things are protected but not listed.
    pub is_here: bool,
    /// The second after which nothing can be its doing, for a session whose hooks would have told.
    pub until: Option<i64>,
    /// The places of its claims on each thing, but for those on another repository's branches.
    made: HashMap<Claim, Vec<usize>>,
}

/// `this` and the other sessions, sorted by relation.
pub fn gather<'a>(
    common_dir: &Path,
    this: Option<&Arc<Session>>,
    sessions: impl Iterator<Item = &'a Arc<Session>>,
) -> Vec<Participant> {
    let mut all =
        Vec::from_iter(this.map(|it| Participant::new(it.clone(), Relation::This, common_dir)));
    for session in sessions.filter(|it| this.is_none_or(|this| this.id != it.id)) {
        let relation = if session.is_live() { Relation::Other } else { Relation::Over };
        all.push(Participant::new(session.clone(), relation, common_dir));
    }
    all.sort_by_key(|participant| (participant.relation, Reverse(participant.session.active)));
    all
}

pub fn this(participants: &[Participant]) -> Option<&Participant> {
    participants.iter().find(|participant| participant.relation == Relation::This)
}

impl Participant {
    fn new(session: Arc<Session>, relation: Relation, common_dir: &Path) -> Self {
        let has_hooks = !session.positions.is_empty();
        let is_at_work = || relation == Relation::This && session.is_live();
        let made = session.claims.iter().enumerate().filter(|(_, made)| {
            !matches!(made.claim, Claim::Branch(_)) || made.repo.as_deref() == Some(common_dir)
        });
        let baseline =
            (relation != Relation::Over).then(|| Baseline::read(common_dir, &session.id));
        Self {
            baseline: baseline.flatten(),
            is_here: relation == Relation::This || session.has_worked_in(common_dir),
            until: session.quiet_since().filter(|_| has_hooks && !is_at_work()),
            made: made.map(|(nth, made)| (made.claim.clone(), nth)).into_group_map(),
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

    pub fn claims_on(&self, claim: &Claim) -> impl Iterator<Item = &Claimed> + use<'_> {
        self.made.get(claim).into_iter().flatten().map(|nth| &self.session.claims[*nth])
    }

    /// Whether a hook or `track` made this claim, and not a later reading.
    pub fn has_observed(&self, claim: &Claim) -> bool {
        self.claims_on(claim).any(|made| !made.is_inferred)
    }

    /// For the items that it made. A person's session has none.
    pub fn label(&self, is_observed: bool) -> Option<ItemSession> {
        let Session { id, transcript, active, .. } = &*self.session;
        Some(ItemSession {
            agent: self.session.coding_agent()?.program.to_owned(),
            id: id.clone(),
            title: transcript.as_ref().and_then(|it| it.title.clone()),
            started: self.session.started().or(*active).map(|time| time.as_second()),
            evidence: if is_observed { Evidence::Observed } else { Evidence::Inferred },
        })
    }

    pub fn own(&self, item: &mut Item, is_observed: bool) {
        (item.owner, item.session) = (self.owner(), self.label(is_observed));
    }

    /// Its agent or shell, if that is this process.
    pub fn runs_in(&self, process: Identity) -> Option<&Host> {
        self.session.agent.as_ref().filter(|agent| agent.identity == process)
    }

    pub fn began(&self) -> Option<i64> {
        self.session.began.map(|began| began.as_second())
    }
}
