//! A branch as the forge knows it.

use coda::{git::ObjectId, target::Landed};

use super::answers::Answers;
use crate::{
    forge::model::{Hosted, Pull, Stage},
    local::Tip,
    model::Id,
};

/// A local branch, a remote one, or a detached worktree.
#[derive(Debug)]
pub struct ForgeBranch {
    /// The id of its item.
    pub id: Id,
    pub tip: Tip,
    /// The names that a pull request from it could carry.
    pub names: Vec<String>,
    /// Where it is, or was, under its own name, if that is on the forge that is asked.
    pub hosted: Option<Hosted>,
    /// The tip that it has there now.
    pub hosted_tip: Option<ObjectId>,
    /// The tip of its copy on a remote.
    pub pushed: Option<ObjectId>,
    /// Deleting it would delete it on a forge.
    pub is_on_forge: bool,
    pub is_long_lived: bool,
    /// It was made from its target, and has no commit of its own.
    pub is_unused: bool,
    pub pull: Option<(u64, Fit)>,
}

/// How a tip relates to a pull request's commits. A matching name is not enough.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// The branch has commits that the pull request lacks.
    Beyond,
    /// The pull request has grown since the tip.
    Within,
    Head,
}

impl ForgeBranch {
    pub fn landed(&self) -> Option<Landed> {
        self.tip.landed().filter(|_| !self.is_unused)
    }

    /// It has work of its own, and no pull request is known for that.
    pub fn lacks_pull(&self) -> bool {
        self.pull.is_none() && !self.is_unused
    }

    /// The pull request that holds all of it.
    pub fn contained_in(&self) -> Option<u64> {
        self.pull.filter(|(_, fit)| *fit != Fit::Beyond).map(|(number, _)| number)
    }

    pub fn fit(&self, pull: &Pull, answers: &Answers) -> Option<Fit> {
        let has = |commit| answers.has_commit(pull, commit);
        if pull.head == self.tip.id {
            Some(Fit::Head)
        } else if has(self.tip.id) {
            Some(Fit::Within)
        } else {
            let was_rewritten = pull.stage == Stage::Open && self.pushed.is_some_and(has);
            (was_rewritten || self.tip.landing.own.contains(&pull.head)).then_some(Fit::Beyond)
        }
    }
}
