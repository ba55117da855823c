//! The resolver alone, on findings that no source made.

mod properties;
mod tables;

use git_wrapup::model::{Findings, Id, Item, Proposal, State, action::Free};

fn id(text: &str) -> Id {
    Id::try_from(text.to_owned()).unwrap()
}

/// Work that has landed and can be removed or discarded, undoably.
fn debris(text: &str) -> Item {
    let (Id { kind, name, .. }, proposal) = (id(text), Proposal::new("remove it", Free { id: 0 }));
    Item {
        landed_as: Some("abc".into()),
        action: Some(proposal.clone()),
        discard: Some(proposal),
        ..Item::new(kind, name, State::Debris, "merged")
    }
}

fn listing(items: Vec<Item>) -> Findings {
    Findings { items, ..Findings::default() }
}
