//! Which target a tip was meant for.

use std::{fmt, sync::Arc};

use itertools::Itertools;

use super::{
    origin::{self, Origins},
    places::Place,
    verdict::{Caption, Landing, Subject, Verdict},
};
use crate::{
    git::{ObjectId, Objects, Repo, short},
    target::{Role, Target},
};

/// How many branches deep a stack is followed to the target that it began at.
const MAX_STACK: usize = 8;

/// Why a target is the one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Why {
    OnlyTarget,
    OwnCopy,
    /// A long-lived branch that has no copy on a remote.
    OnlyHere,
    /// As the forge names the pull request.
    BaseOf(String),
    Setting(String),
    Reflog,
    StashedOn,
    Fork,
    /// Others were cut from the same line later.
    OldestLine,
    /// It copies this commit of that other target.
    Backport(ObjectId, String),
    /// That other target has it only inside a merge of something larger.
    MergedUpwards(String),
    MergedInto,
}

impl fmt::Display for Why {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OnlyTarget => write!(f, "there is no other long-lived branch to merge into"),
            Self::OwnCopy => write!(f, "it is that branch's local copy"),
            Self::OnlyHere => write!(f, "this long-lived branch is on no remote"),
            Self::BaseOf(pull) => write!(f, "it is the base of {pull}"),
            Self::Setting(key) => write!(f, "{key} names it"),
            Self::Reflog => write!(f, "the branch was made from it"),
            Self::StashedOn => write!(f, "it was stashed there"),
            Self::Fork => write!(f, "the work was branched from it"),
            Self::OldestLine => {
                write!(f, "the work was branched from it, and nothing names a newer release branch")
            }
            Self::Backport(original, other) => {
                write!(f, "the work copies {}, which {other} already had", short(original))
            }
            Self::MergedUpwards(other) => {
                write!(f, "{other} has the work only because it merged another long-lived branch")
            }
            Self::MergedInto => {
                write!(f, "the work was merged into it, and nothing names another target")
            }
        }
    }
}

/// All that is known of one tip. A target is an index into `targets`.
pub struct Case<'a> {
    pub repo: &'a Repo,
    pub objects: &'a Objects,
    pub targets: &'a [Arc<Target>],
    pub origins: &'a Origins,
    pub subject: Subject,
    /// The branch that it is, is a copy of, or was stashed on.
    pub branch: Option<&'a str>,
    pub place: Place,
}

/// What the landing in the first choice of target calls for.
pub enum Next {
    Keep,
    /// It was meant for one of these, and has landed only if all have it.
    Instead(Vec<usize>, Why),
    /// It has landed if one of these has it.
    Try(Vec<usize>),
    /// It copies this commit, and it is not clear which branch it was meant for.
    Unsettled(ObjectId),
}

impl Case<'_> {
    pub fn first_choice(&self) -> (usize, Why) {
        match (self.named(), &self.place.candidates[..]) {
            _ if self.targets.len() == 1 => (0, Why::OnlyTarget),
            (Some(named), _) => named,
            (None, []) => (0, Why::OldestLine),
            (None, [only]) => (only.target, Why::Fork),
            (None, [oldest, ..]) => (oldest.target, Why::OldestLine),
        }
    }

    /// The target that a setting or a reflog names, for the branch or one that it is stacked on.
    fn named(&self) -> Option<(usize, Why)> {
        let index = |name: &str| self.targets.iter().position(|it| it.name == name);
        let is_candidate =
            |target: &usize| self.place.candidates.iter().any(|it| it.target == *target);
        let (mut branch, mut was_moved) = (self.branch?, false);
        if let Some(target) = index(branch) {
            return Some((target, Why::StashedOn));
        }
        for _ in 0..MAX_STACK {
            let set = |setting: &str| {
                let key = format!("branch.{branch}.{setting}");
                let target = index(origin::branch_in(self.repo, self.repo.config.get(&key)?));
                Some((target.filter(is_candidate)?, Why::Setting(key)))
            };
            let origin = self.origins.get(branch);
            was_moved |= origin.is_some_and(|it| it.was_moved);
            let parent = origin.and_then(|it| it.made_from.as_deref());
            let made_from = parent.and_then(index).filter(|it| !was_moved || is_candidate(it));
            let named = set("gh-merge-base").or_else(|| set("merge"));
            if let Some(named) = named.or(made_from.map(|target| (target, Why::Reflog))) {
                return Some(named);
            }
            branch = parent?;
        }
        None
    }

    pub fn next(&self, (first, why): &(usize, Why), landing: &Landing, caption: &Caption) -> Next {
        let is_guess = matches!(why, Why::OnlyTarget | Why::Fork | Why::OldestLine);
        let is_oldest = self.place.candidates.first().is_some_and(|it| it.target == *first);
        let others = self.place.candidates.iter().filter(|it| is_oldest && it.target != *first);
        let nearest = others.clone().min_set_by_key(|it| it.parts_after);
        let parts_here = nearest.first().is_some_and(|it| it.parts_after == 0);
        let nearest = nearest.iter().map(|it| it.target).collect_vec();
        let label = || self.targets[*first].label();
        match landing.verdict {
            Verdict::Landed { commit, .. } | Verdict::Reverted { landed: commit, .. }
                if matches!(self.subject, Subject::Commit(_)) =>
            {
                let other_line =
                    self.place.caught_up_with.first().filter(|_| is_guess && landing.is_indirect);
                if let Some(line) = other_line {
                    return Next::Instead(vec![*line], Why::MergedUpwards(label()));
                }
                match self.copy(landing, caption) {
                    Copy::Plain if nearest.is_empty() && self.targets[*first].is_trunk => {
                        Next::Unsettled(commit)
                    }
                    _ if nearest.is_empty() => Next::Keep,
                    Copy::Plain => Next::Instead(nearest, Why::Backport(commit, label())),
                    Copy::Later if is_guess => {
                        Next::Instead(nearest, Why::Backport(commit, label()))
                    }
                    Copy::EitherWay if is_guess && parts_here => {
                        Next::Instead(nearest, Why::Backport(commit, label()))
                    }
                    _ if is_guess && parts_here && landing.is_indirect => {
                        Next::Instead(nearest, Why::MergedUpwards(label()))
                    }
                    _ => Next::Keep,
                }
            }
            Verdict::Missing { .. } if is_guess && self.targets[*first].is_trunk => {
                let cut_from =
                    others.map(|it| it.target).filter(|it| self.targets[*it].role != Role::Release);
                Next::Try(self.place.merged_by.iter().copied().chain(cut_from).unique().collect())
            }
            _ => Next::Keep,
        }
    }

    /// Whether the tip was made after the commit that holds its content.
    fn copy(&self, landing: &Landing, caption: &Caption) -> Copy {
        let (Some(landed), Some((_, made))) = (caption.landed, self.place.root) else {
            return Copy::No;
        };
        let was_picked = || {
            let origin = self.branch.and_then(|branch| self.origins.get(branch));
            let says_so = |id| {
                self.objects
                    .commit(id)
                    .is_ok_and(|it| it.message.contains("(cherry picked from commit "))
            };
            origin.is_some_and(|it| it.has_picked) || landing.own.iter().any(says_so)
        };
        match made.cmp(&landed) {
            std::cmp::Ordering::Less => Copy::No,
            std::cmp::Ordering::Greater if caption.rebased || was_picked() => Copy::Plain,
            std::cmp::Ordering::Greater => Copy::Later,
            std::cmp::Ordering::Equal if !caption.rebased => Copy::No,
            std::cmp::Ordering::Equal if was_picked() => Copy::Plain,
            std::cmp::Ordering::Equal => Copy::EitherWay,
        }
    }
}

enum Copy {
    No,
    /// One copies the other, and both were made in the same second.
    EitherWay,
    /// It makes the same change, later.
    Later,
    /// It was made later, and has the same subject or was cherry-picked.
    Plain,
}
