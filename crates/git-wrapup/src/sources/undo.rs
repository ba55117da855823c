//! Clean-ups that were interrupted, or whose files and commits undo has kept for long enough.

use bytesize::ByteSize;
use coda::{Error, text, time::DAY};

use super::source::{Basis, Facts, Input};
use crate::{
    journal,
    model::{Findings, Item, Kind, Proposal, State, action::Free},
};

/// After this many seconds, what undo keeps is debris itself.
pub(super) const KEPT_FOR: i64 = 30 * DAY;

enum Leftover {
    Interrupted,
    Expired { age: i64, size: u64 },
    Unreadable(Error),
}

struct UndoFacts {
    leftovers: Vec<(u32, Leftover)>,
    kept_bytes: u64,
}

pub fn observe(Input { repo, basis, .. }: &Input) -> Box<dyn Facts> {
    let (interrupted, ids) = (journal::interrupted(repo), journal::undoable(repo));
    let mut kept_bytes = 0;
    let mut leftover = |id| match journal::head(repo, id) {
        Ok(head) if !head.finished => interrupted.contains(&id).then_some(Leftover::Interrupted),
        Ok(head) => {
            kept_bytes += head.kept_bytes.unwrap_or(0);
            let age = basis.local.now - head.time;
            (age > KEPT_FOR).then(|| Leftover::Expired { age, size: journal::size(repo, id) })
        }
        Err(cause) => journal::ids(repo).contains(&id).then_some(Leftover::Unreadable(cause)),
    };
    let leftovers = ids.into_iter().filter_map(|id| Some((id, leftover(id)?))).collect();
    Box::new(UndoFacts { leftovers, kept_bytes })
}

impl Facts for UndoFacts {
    fn classify(&self, basis: &Basis) -> Findings {
        let items = self.leftovers.iter().map(|&(id, ref leftover)| match leftover {
            Leftover::Interrupted => {
                let reason = format!("this clean-up is unfinished: it was interrupted; `git wrapup undo {id}` restores what it removed");
                Item::new(Kind::Undo, id, State::Unverified, reason)
            }
            Leftover::Unreadable(cause) => Item::new(Kind::Undo, id, State::Unverified, cause.to_string()),
            Leftover::Expired { age, size } => {
                let reason = format!("what was cleaned up {} is still kept for undo ({})", text::ago(*age), ByteSize(*size).display().si());
                Item { bytes: Some(*size), touched: Some(basis.local.now - age), action: Some(Proposal::new("free it", Free { id }).for_good()), ..Item::new(Kind::Undo, id, State::Debris, reason) }
            }
        });
        Findings { items: items.collect(), kept_bytes: self.kept_bytes, ..Findings::default() }
    }
}
