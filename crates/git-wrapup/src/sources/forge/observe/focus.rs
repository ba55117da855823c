//! How much of the forge a survey asks about. One that is taken to act on some items asks only what
//! decides those.

use std::collections::{BTreeSet, HashMap};

use crate::{
    local::Local,
    model::{Id, Kind},
    sources::forge::branch::ForgeBranch,
};

#[derive(Default)]
pub struct Focus {
    pub is_everything: bool,
    /// Whether issues or comments are among the items. Any landed work may refer to those.
    pub has_tickets: bool,
    items: BTreeSet<Id>,
    names: BTreeSet<String>,
}

impl Focus {
    /// `ids` are as a person typed them. With none, it is on everything.
    pub fn new(ids: &[String], branches: &[ForgeBranch], local: &Local) -> Self {
        let mut focus = Self { is_everything: ids.is_empty(), ..Self::default() };
        let by_id: HashMap<_, _> = branches.iter().map(|it| (&it.id, it)).collect();
        for typed in ids {
            let id = Id::try_from(typed.clone()).ok();
            let worktrees =
                local.worktrees.iter().filter(|it| match id.as_ref().map(|id| id.kind) {
                    // A note is not written in a worktree whose work has landed.
                    Some(Kind::Decision | Kind::Finding) => it.is_current,
                    _ => it.id().answers_to(typed),
                });
            let mut is_known = false;
            for worktree in worktrees {
                is_known = true;
                focus.items.insert(worktree.id());
                focus.names.extend(worktree.branch.clone());
            }
            let all = || branches.iter().filter(|it| it.id.answers_to(typed)).collect();
            let exact = id.as_ref().and_then(|id| by_id.get(id));
            for branch in exact.map_or_else(all, |it| vec![*it]) {
                is_known = true;
                focus.names.extend(branch.names.iter().cloned());
            }
            match id {
                Some(Id { kind: Kind::Links, name, .. }) => drop(focus.names.insert(name)),
                Some(Id { kind: Kind::Issue | Kind::Comment, .. }) => focus.has_tickets = true,
                Some(Id { kind: Kind::Stash | Kind::Undo | Kind::Path | Kind::Image, .. }) => {}
                _ => focus.is_everything |= !is_known,
            }
        }
        focus.has_tickets |= focus.is_everything;
        focus
    }

    pub fn has(&self, branch: &ForgeBranch) -> bool {
        self.is_everything
            || self.items.contains(&branch.id)
            || branch.names.iter().any(|name| self.names.contains(name))
    }
}
