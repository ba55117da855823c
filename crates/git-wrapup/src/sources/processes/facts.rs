//! What was seen of the processes.

use std::collections::BTreeSet;

use super::starter::Starter;
use crate::{model::Id, system::process::Table};

#[derive(Debug, Default)]
pub struct ProcessFacts {
    pub table: Table,
    pub trees: Vec<Tree>,
    /// The processes that use each item's path. The caller's own are left out.
    pub users: BTreeSet<(Id, u32)>,
    /// A sandbox keeps them from being seen.
    pub is_hidden: bool,
}

/// A process with the children that go with it, such as `npm run dev` and its server.
#[derive(Debug)]
pub struct Tree {
    /// The top comes first.
    pub members: Vec<u32>,
    pub starter: Option<Starter>,
    pub ports: BTreeSet<u16>,
}

impl Tree {
    pub fn is_tracked(&self) -> bool {
        self.starter.is_some_and(|starter| starter.is_tracked)
    }
}
