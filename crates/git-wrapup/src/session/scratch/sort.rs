//! Makes items of paths. Pure.

use bytesize::ByteSize;
use coda::text;

use super::{Facts, Found, Origin, Purpose};
use crate::{
    item::{Evidence, Item, Kind, Proposal, State},
    keep,
    session::{Action, keep_in_flight, process, witness::Witness},
    survey::Survey,
};

pub fn sort(facts: &Facts, witnesses: &[Witness], processes: &process::Facts, survey: &mut Survey) {
    survey.items.extend(
        facts.0.iter().map(|found| found.item(&witnesses[found.witness], processes, &facts.0)),
    );
}

impl Found {
    fn item(&self, witness: &Witness, processes: &process::Facts, all: &[Found]) -> Item {
        let (name, size, who) = (
            self.path.display(),
            ByteSize(self.contents.tally.bytes).display().si(),
            witness.name(),
        );
        let noun = if self.contents.is_folder { "folder" } else { "file" };
        let mut item = match &self.purpose {
            Purpose::Written => {
                let reason = format!("{size}, written by {who}; it may be the deliverable");
                let item = Item::new(Kind::Path, name, State::InFlight, reason);
                Item { evidence: Evidence::Asked, ..item }
            }
            Purpose::Handoff(work) => work.item(&self.path, &who),
            Purpose::Scratch(scratch) => {
                let verb = if scratch.origin == Origin::Tracked { "claimed" } else { "made" };
                let reason = format!("scratch {noun} of {size}, {verb} by {who}");
                Item::new(Kind::Path, name, State::Debris, reason)
            }
        };
        (item.owner, item.touched) = (witness.owner(), Some(self.contents.tally.modified));
        item.prove(
            item.reason.clone(),
            Some(format!("du -sh {}", text::shell_word(&self.path.to_string_lossy()))),
        );
        if matches!(self.purpose, Purpose::Written) {
            return item;
        }

        let users = processes.inside(&self.path);
        let names = text::some_of(&users.iter().map(|(name, _)| name).collect::<Vec<_>>(), 2);
        let handoffs = all.iter().filter(|other| matches!(other.purpose, Purpose::Handoff(_)));
        let within = handoffs.filter(|it| it.path != self.path && it.path.starts_with(&self.path));
        let mut needs: Vec<String> = users.iter().filter_map(|(_, id)| id.clone()).collect();
        needs.extend(within.map(|handoff| Kind::Handoff.id(handoff.path.display())));
        let in_turn = |mut proposal: Proposal| {
            if !users.is_empty() {
                proposal.summary += &format!(", once {names} has stopped");
                proposal.by_name = true;
            }
            Proposal { needs: needs.clone(), ..proposal }
        };
        let path = || self.path.clone();
        let removal = in_turn(
            Action::PutAway { path: path(), born: None }.undoable(format!("remove the {noun}")),
        );
        let deletion = || {
            let why = keep::too_large(self.contents.tally.bytes);
            in_turn(
                Action::Delete { path: path() }.for_good(format!("delete the {noun}, as {why}")),
            )
        };
        if item.state == State::Debris {
            item.action = Some(if self.is_too_large { deletion() } else { removal.clone() });
        }
        if let Some(doubt) = &self.doubt {
            // What has landed is not what a handoff now says.
            item.landed_as = None;
            item.hold(doubt);
        }
        item.discard = Some(removal);
        if let Some(obstacle) = &self.obstacle {
            item.hold(obstacle);
            item.discard = None;
        } else if users.iter().any(|(_, id)| id.is_none()) {
            keep_in_flight(&mut item, format_args!("in use by {names}"), names.clone());
        }
        item
    }
}
