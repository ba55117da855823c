//! Makes items of paths.

use bytesize::ByteSize;
use coda::text;

use super::facts::{ClaimedPath, Purpose, ScratchFacts};
use crate::{
    local::Local,
    model::{
        Evidence, Findings, Headline, Hold, Holder, Id, Item, Kind, Proposal, State,
        action::SessionAction,
    },
    session::{entry::Origin, participant::Participant},
    sources::source::{Basis, Facts, ItemPath},
    system::keep,
};

impl Facts for ScratchFacts {
    fn classify(&self, basis: &Basis) -> Findings {
        let items = self.0.iter().map(|found| found.item(&basis.participants[found.participant]));
        let mut findings = Findings { items: items.collect(), ..Findings::default() };
        for handoff in self.0.iter().filter(|it| matches!(it.purpose, Purpose::Handoff(_))) {
            let why = format!("held by {}", handoff.id());
            let hold =
                Hold::until_removed(handoff.id(), why, "discard the handoff, or move it out");
            findings.hold(basis.around(&handoff.path).filter(|id| id.kind == Kind::Path), hold);
        }
        findings
    }

    fn paths(&self, _: &Local) -> Vec<ItemPath> {
        let removable = self.0.iter().filter(|found| !matches!(found.purpose, Purpose::Written));
        let path = |found: &ClaimedPath| ItemPath {
            id: found.id(),
            path: found.path.clone(),
            is_workplace: found.is_folder && found.holds.iter().all(|hold| hold.by == Holder::Work),
        };
        removable.map(path).collect()
    }
}

impl ClaimedPath {
    fn id(&self) -> Id {
        let is_handoff = matches!(self.purpose, Purpose::Handoff(_));
        if is_handoff { Kind::Handoff } else { Kind::Path }.id(self.path.display())
    }

    fn item(&self, participant: &Participant) -> Item {
        let (name, size, who) =
            (self.path.display(), ByteSize(self.tally.bytes).display().si(), participant.name());
        let noun = if self.is_folder { "folder" } else { "file" };
        let mut item = match &self.purpose {
            Purpose::Written => {
                let reason = format!("{size}, written by {who}; it may be the deliverable");
                let item = Item::new(Kind::Path, name, State::InFlight, reason);
                Item { evidence: Evidence::Asked, ..item }
            }
            Purpose::Handoff(work) => work.item(&self.path, &who),
            Purpose::Scratch(scratch) => {
                let verb = if scratch.origin == Origin::Tracked { "claimed" } else { "made" };
                let is_output = scratch.origin == Origin::Pad && self.path.ends_with("tasks");
                let (what, reason) = match is_output {
                    true => (
                        "output of background tasks".into(),
                        format!("{size} of output from the background tasks of {who}"),
                    ),
                    false => (
                        format!("scratch {noun}"),
                        format!("scratch {noun} of {size}, {verb} by {who}"),
                    ),
                };
                let headline = Headline::new(what, "");
                Item { headline, ..Item::new(Kind::Path, name, State::Debris, reason) }
            }
        };
        participant.own(&mut item, !self.is_inferred);
        (item.touched, item.bytes) = (Some(self.tally.modified), Some(self.tally.on_disk));
        let measure = format!("du -sh {}", text::shell_word(&item.id.name));
        item.prove(item.reason.clone(), Some(measure));
        if matches!(self.purpose, Purpose::Written) {
            return item;
        }

        let put_away = SessionAction::PutAway { path: self.path.clone(), born: None };
        let removal = Proposal::new(format!("remove the {noun}"), put_away);
        let deletion = || {
            let summary = format!("delete the {noun}, as {}", keep::too_large(self.tally.bytes));
            Proposal::new(summary, SessionAction::Delete { path: self.path.clone() }).for_good()
        };
        if item.state == State::Debris {
            item.action = Some(if self.is_too_large { deletion() } else { removal.clone() });
        }
        // What has landed is not what a handoff now says.
        if self.holds.iter().any(|hold| hold.by == Holder::Work) {
            item.set_landed(None);
        }
        (item.discard, item.holds) = (Some(removal), self.holds.clone());
        item
    }
}
