//! Looks through the trunk for a commit that holds all of one tip's changes, then for one that
//! takes them all back.

use bstr::ByteSlice;

use super::{
    How, Verdict,
    diff::Change,
    fit::{Fit, Goal},
    history::{History, Rank},
    index::{Index, Version},
    patch::Patch,
    reader::Reader,
    witness::Witness,
    work::Work,
};
use crate::Result;

/// How many lacking files a verdict names.
const MOST_NAMED: usize = 4;

enum Found {
    At(Rank),
    /// These files never meet the goal, under any of these names.
    Never(Vec<(usize, Vec<Vec<u8>>)>),
    /// Each file does at some time, but not all at once. This one failed last.
    Apart(usize),
    /// The trunk outgrew the work, so that there is nothing left to take back.
    Outgrown,
}

/// A verdict, and its witnesses unless any new commit might change it.
type Judged = (Verdict, Option<Vec<Witness>>);

pub struct Search<'a> {
    fit: Fit<'a>,
    history: &'a History,
    work: &'a Work,
}

impl<'a> Search<'a> {
    pub fn new(
        reader: &'a mut Reader,
        history: &'a History,
        index: &'a Index<'a>,
        work: &'a Work,
    ) -> Self {
        Self { fit: Fit::new(reader, history, index, work), history, work }
    }

    pub fn verdict(mut self) -> Result<Judged> {
        let (history, work) = (self.history, self.work);
        let Some(&base) = work.bases.first().filter(|_| !work.changes.is_empty()) else {
            return Ok((work.landing.verdict.clone(), Some(Vec::new())));
        };
        if let Verdict::Landed { .. } = work.landing.verdict {
            // An ancestor has landed, unless a revert of it can be shown.
            let found = match self.fit.failing(Goal::Undone, base, 0) {
                Ok(Some(_)) => self.unless_reverted(base).ok(),
                Ok(None) => Some((work.landing.verdict.clone(), Some(Vec::new()))),
                Err(_) => None,
            };
            return Ok(found.unwrap_or((work.landing.verdict.clone(), None)));
        }
        let lacking = match self.find(Goal::Held, base)? {
            Found::At(landed) => return self.unless_reverted(landed),
            lacking => lacking,
        };
        // Squashed onto a copy of the trunk that had yet to merge the base.
        let joined = history.joined(base);
        if joined != base && self.fit.failing(Goal::Held, joined, 0)?.is_none() {
            return self.unless_reverted(joined);
        }
        if let Some(doubt) =
            self.fit.doubt.take().or((history.last_cut() > Some(base)).then(super::shallow))
        {
            return Err(doubt);
        }
        let files = match &lacking {
            Found::Never(files) => files.iter().map(|(file, _)| *file).collect(),
            Found::At(_) | Found::Outgrown => Vec::new(),
            Found::Apart(file) => vec![*file],
        };
        let mut paths: Vec<String> =
            files.iter().map(|file| work.changes[*file].path.to_str_lossy().into()).collect();
        paths.dedup();
        Ok((Verdict::Missing { paths }, self.witnesses(Goal::Held, lacking)))
    }

    fn unless_reverted(&mut self, mut landed: Rank) -> Result<Judged> {
        let history = self.history;
        loop {
            self.fit.doubt = None;
            let joined = history.joined(landed);
            let reverted =
                match joined != landed && self.fit.failing(Goal::Undone, joined, 0)?.is_none() {
                    true => Found::At(joined),
                    false => match self.find(Goal::Undone, joined)? {
                        Found::At(rank) if !self.is_revert(rank)? => Found::Outgrown,
                        found => found,
                    },
                };
            let again = match reverted {
                Found::At(reverted) => self.find(Goal::Held, reverted)?,
                _ => Found::Apart(0),
            };
            let id = |rank| history.id(rank);
            match (reverted, again, self.fit.doubt.take()) {
                (_, Found::At(again), _) => landed = again,
                (_, _, Some(doubt)) => return Err(doubt),
                (Found::At(reverted), lacking, None) => {
                    let verdict = Verdict::Reverted { landed: id(landed), reverted: id(reverted) };
                    return Ok((verdict, self.witnesses(Goal::Held, lacking)));
                }
                (standing, _, None) => {
                    let verdict = match &self.work.landing.verdict {
                        // An ancestor stays one, however often its changes were taken back and made again.
                        ancestor @ Verdict::Landed { .. } => ancestor.clone(),
                        _ => Verdict::Landed { commit: id(landed), how: How::Content },
                    };
                    let standing = self.still_standing(standing);
                    return Ok((verdict, self.witnesses(Goal::Undone, standing)));
                }
            }
        }
    }

    /// A revert is a commit on the line, so any file that is not undone at its end is a witness.
    fn still_standing(&mut self, found: Found) -> Found {
        let last = self.history.last();
        if let Found::Apart(first) = found
            && let Ok(Some(file)) = self.fit.failing(Goal::Undone, last, first)
            && let Ok((name, _)) = self.fit.locate(file, last)
            && self.fit.doubt.is_none()
        {
            return Found::Never(vec![(file, vec![name])]);
        }
        found
    }

    /// Whether the commit after which nothing of the work is left took it back. Removing what the
    /// trunk had already made its own, by editing every file further, is just more work.
    fn is_revert(&mut self, rank: Rank) -> Result<bool> {
        let message = self.fit.reader.objects.commit(&self.history.id(rank))?.message;
        if message.to_lowercase().contains("revert") {
            return Ok(true);
        }
        let Some(parent) = self.history.start_of(rank) else { return Ok(true) };
        for file in 0..self.work.changes.len() {
            if self.fit.meets_at(Goal::Held, file, parent)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn witnesses(&mut self, goal: Goal, found: Found) -> Option<Vec<Witness>> {
        let changes = &self.work.changes;
        let files = match found {
            Found::Outgrown => return Some(Vec::new()),
            Found::Never(files) => files,
            // No one file tells, so any new version of any of them calls for a new look.
            _ => {
                let any =
                    |change: &Change| Witness { path: change.path.clone().into(), patch: None };
                return (!self.fit.met_rename).then(|| changes.iter().map(any).collect());
            }
        };
        let may_rename = goal == Goal::Held && changes.iter().any(|change| change.after.is_none());
        let mut witnesses = Vec::new();
        for (file, names) in files {
            // A patch alone cannot tell whether an added file landed as half of a rename.
            let tells = !(may_rename && changes[file].before.is_none());
            let patch = self.fit.take_patch(goal, file).filter(|_| tells).map(Patch::lightened);
            let witness = |name: Vec<u8>| Witness { path: name.into(), patch: patch.clone() };
            witnesses.extend(names.into_iter().map(witness));
        }
        Some(witnesses)
    }

    /// The first commit after a rank at which every file meets the goal.
    ///
    /// No commit before a file's first fitting version can be the one, so the search jumps there,
    /// tries the other files, and lets the one that fails choose the next jump. The file with the
    /// fewest versions goes first; for most tips it settles the matter.
    fn find(&mut self, goal: Goal, after: Rank) -> Result<Found> {
        let changes = &self.work.changes;
        let name = |file: usize| match after == self.work.bases[0] {
            true => Ok(changes[file].path.clone()),
            false => self.fit.locate(file, after).map(|(name, _)| name),
        };
        let names: Vec<Vec<u8>> = (0..changes.len()).map(name).collect::<Result<_>>()?;
        let versions: Vec<_> =
            names.iter().map(|name| self.fit.versions(name, after)).collect::<Result<_>>()?;
        let as_it_is = |file: usize| (file, vec![names[file].clone()]);
        let most = if goal == Goal::Held { MOST_NAMED } else { 1 };
        // A file can be in its final state already: one that only a stash's index changed, or one
        // that a merge undid.
        let mut untouched = Vec::new();
        for file in (0..changes.len()).filter(|file| versions[*file].is_empty()) {
            if untouched.len() < most && !self.fit.meets_at(goal, file, after)? {
                untouched.push(as_it_is(file));
            }
        }
        if !untouched.is_empty() {
            return Ok(Found::Never(untouched));
        }
        let mut file =
            (0..changes.len()).min_by_key(|file| versions[*file].len()).expect("there are changes");
        if goal == Goal::Undone {
            // What the trunk still has was not reverted, whatever came between.
            let now = self.fit.entry(&names[file], self.history.last())?;
            if now.is_some()
                && self.fit.meets(Goal::Held, file, now)
                && !self.fit.meets(goal, file, now)
            {
                return Ok(Found::Never(vec![as_it_is(file)]));
            }
        }

        let mut jumped = vec![false; changes.len()];
        let mut from = after + 1;
        loop {
            let mut jump = None;
            if !std::mem::replace(&mut jumped[file], true)
                && !self.fit.meets_at(goal, file, after)?
            {
                match self.fit.first_fit(goal, file, &names[file], after)? {
                    (Some(rank), _) => jump = Some(rank).filter(|rank| *rank >= from),
                    (None, names) => return Ok(Found::Never(vec![(file, names)])),
                }
            }
            let next = |all: &[Version]| {
                all.get(all.partition_point(|one| one.rank < from)).map(|one| one.rank)
            };
            let Some(candidate) =
                jump.or_else(|| versions.iter().filter_map(|all| next(all)).min())
            else {
                return Ok(Found::Apart(file));
            };
            from = candidate + 1;
            let eligible = match goal {
                Goal::Held => self
                    .work
                    .bases
                    .iter()
                    .chain([&after])
                    .all(|base| self.history.contains(candidate, *base)),
                Goal::Undone => self.history.is_on_line(candidate),
            };
            if eligible {
                match self.fit.failing(goal, candidate, file)? {
                    Some(other) => file = other,
                    None => return Ok(Found::At(candidate)),
                }
            }
        }
    }
}
