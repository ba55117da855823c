//! Turns facts about the repository into items. Pure: no file, process or clock.

use crate::{item::Item, local::Local};

pub fn items(_local: &Local) -> Vec<Item> {
    Vec::new()
}

/// Holds every item that needs one which is itself held.
pub fn settle(_items: &mut [Item]) {}
