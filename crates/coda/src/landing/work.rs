//! What a tip changed, and since where.

use std::collections::HashSet;

use itertools::Itertools;

use super::{
    diff::{self, FileChange},
    history::{History, Rank, shallow},
    reader::Reader,
    verdict::{How, Landing, Subject, Verdict},
};
use crate::{Error, Result, git::ObjectId};

/// How many of a tip's own commits a [`Landing`] lists.
const MAX_OWN: usize = 200;

pub struct Work {
    pub tip: ObjectId,
    /// Its verdict is final only if there are no `changes` to look for.
    pub landing: Landing,
    pub roots: Vec<ObjectId>,
    /// A commit can hold the work only if it descends from all of these.
    pub bases: Vec<Rank>,
    pub changes: Vec<FileChange>,
}

impl Work {
    pub fn of(reader: &mut Reader, history: &History, subject: Subject) -> Result<Self> {
        let tip = subject.id();
        let lacking = |id| Error::new(format!("this clone lacks the commit {id}"));
        let tree = |id| history.tree(&id).ok_or_else(|| lacking(id));
        let mut between = |before: Option<ObjectId>, after: ObjectId| {
            diff::changes(reader, (before.map(tree).transpose()?, tree(after)?), &|_| true)
        };
        if let Some(rank) = history.rank(&tip) {
            let joined = history.joined(rank);
            let how = if joined == rank { How::FastForward } else { How::Merge };
            let base = history.start_of(rank).map(|start| history.id(start));
            let verdict = Verdict::Landed { commit: history.id(joined), how };
            // The commits are in the trunk for good. The changes are read only to notice a revert.
            let changes = base.and_then(|base| between(Some(base), tip).ok()).unwrap_or_default();
            let landing = Landing { base, ..Landing::of(verdict) };
            return Ok(Self { tip, landing, roots: Vec::new(), bases: vec![joined], changes });
        }

        let mut fork = history.fork(&tip);
        if fork.cut || (fork.bases.is_empty() && history.last_cut.is_some()) {
            return Err(shallow());
        }
        let verdict = if fork.bases.is_empty() { Verdict::Unrelated } else { Verdict::Empty };
        let base = fork.bases.first().map(|base| history.id(*base));
        let ahead = fork.own.len();
        fork.own.truncate(MAX_OWN);
        let landing = Landing { base, ahead, own: fork.own, ..Landing::of(verdict) };
        let mut work =
            Self { tip, landing, roots: fork.roots, bases: fork.bases, changes: Vec::new() };

        let mut tip = tip;
        loop {
            for base in &work.bases {
                work.changes.extend(between(Some(history.id(*base)), tip)?);
            }
            // Merging the trunk into a branch that was already squashed leaves it with no change
            // of its own. What it had before that merge is what has to be found.
            let parents = history.parents(&tip);
            let own = parents.iter().filter(|parent| history.rank(parent).is_none()).exactly_one();
            let is_empty_merge = work.changes.is_empty() && parents.len() > 1;
            let (Subject::Commit(_), Ok(parent), true) = (subject, own, is_empty_merge) else {
                break;
            };
            tip = *parent;
            work.bases = history.fork(&tip).bases;
        }

        if let (Subject::Stash(_), Some(base), [head, index, untracked @ ..]) =
            (subject, base, &history.parents(&tip)[..])
        {
            // A file that was staged and then changed again is in the stash twice.
            let staged: HashSet<_> =
                between(Some(*head), *index)?.into_iter().map(|change| change.path).collect();
            let mut twice = between(Some(tip), *index)?;
            twice.retain(|change| staged.contains(&change.path));

            let new = untracked.first().map(|files| between(None, *files)).transpose()?;
            for change in twice.into_iter().chain(new.into_iter().flatten()) {
                let before = reader.file(tree(base)?, &change.path)?;
                work.changes.push(FileChange { before, ..change });
            }
        }
        Ok(work)
    }
}
