//! Looks through the trunk for a commit that holds all of one tip's changes, then for one that
//! takes them all back.

use std::collections::{HashMap, HashSet};

use bstr::ByteSlice;

use super::{
    How, Verdict,
    diff::Change,
    history::{History, Rank},
    index::{Index, Version},
    patch::Patch,
    reader::Reader,
    rename,
    witness::Witness,
    work::Work,
};
use crate::{
    Error, Result,
    git::{Entry, ObjectId},
};

/// How many lacking files a verdict names.
const MOST_NAMED: usize = 4;
/// How many versions of a file are tried in order of age.
const SOON: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Goal {
    Held,
    Undone,
}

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
    reader: &'a mut Reader,
    history: &'a History,
    index: &'a Index<'a>,
    work: &'a Work,
    paths: HashSet<&'a [u8]>,
    patches: HashMap<(usize, Goal), Patch>,
    /// For a file that the tip added: the one that it deleted and that this is a rename of.
    origins: HashMap<usize, Option<(Entry, Patch)>>,
    /// A version that could not be read. Finding nothing then proves nothing.
    doubt: Option<Error>,
    met_rename: bool,
}

impl<'a> Search<'a> {
    pub fn new(
        reader: &'a mut Reader,
        history: &'a History,
        index: &'a Index<'a>,
        work: &'a Work,
    ) -> Self {
        let paths = work.changes.iter().map(|change| change.path.as_slice()).collect();
        Self {
            reader,
            history,
            index,
            work,
            paths,
            patches: HashMap::new(),
            origins: HashMap::new(),
            doubt: None,
            met_rename: false,
        }
    }

    pub fn verdict(mut self) -> Result<Judged> {
        let (history, work) = (self.history, self.work);
        let Some(&base) = work.bases.first().filter(|_| !work.changes.is_empty()) else {
            return Ok((work.landing.verdict.clone(), Some(Vec::new())));
        };
        if let Verdict::Landed { how, .. } = work.landing.verdict {
            // An ancestor has landed, unless a revert of it can be shown.
            let found = match self.failing(Goal::Undone, base, 0) {
                Ok(Some(_)) => self.unless_reverted(base, how).ok(),
                Ok(None) => Some((work.landing.verdict.clone(), Some(Vec::new()))),
                Err(_) => None,
            };
            return Ok(found.unwrap_or((work.landing.verdict.clone(), None)));
        }
        let lacking = match self.find(Goal::Held, base)? {
            Found::At(landed) => return self.unless_reverted(landed, How::Content),
            lacking => lacking,
        };
        // Squashed onto a copy of the trunk that had yet to merge the base.
        let joined = history.joined(base);
        if joined != base && self.failing(Goal::Held, joined, 0)?.is_none() {
            return self.unless_reverted(joined, How::Content);
        }
        if let Some(doubt) =
            self.doubt.take().or((history.last_cut() > Some(base)).then(super::shallow))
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

    fn unless_reverted(&mut self, mut landed: Rank, mut how: How) -> Result<Judged> {
        let history = self.history;
        loop {
            self.doubt = None;
            let joined = history.joined(landed);
            let reverted =
                match joined != landed && self.failing(Goal::Undone, joined, 0)?.is_none() {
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
            match (reverted, again, self.doubt.take()) {
                (_, Found::At(again), _) => (landed, how) = (again, How::Content),
                (_, _, Some(doubt)) => return Err(doubt),
                (Found::At(reverted), lacking, None) => {
                    let verdict = Verdict::Reverted { landed: id(landed), reverted: id(reverted) };
                    return Ok((verdict, self.witnesses(Goal::Held, lacking)));
                }
                (standing, _, None) => {
                    let verdict = Verdict::Landed { commit: id(landed), how };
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
            && let Ok(Some(file)) = self.failing(Goal::Undone, last, first)
            && let Ok((name, _)) = self.locate(file, last)
            && self.doubt.is_none()
        {
            return Found::Never(vec![(file, vec![name])]);
        }
        found
    }

    /// Whether the commit after which nothing of the work is left took it back. Removing what the
    /// trunk had already made its own, by editing every file further, is just more work.
    fn is_revert(&mut self, rank: Rank) -> Result<bool> {
        let message = self.reader.objects.commit(&self.history.id(rank))?.message;
        if message.to_lowercase().contains("revert") {
            return Ok(true);
        }
        let Some(parent) = self.history.start_of(rank) else { return Ok(true) };
        for file in 0..self.work.changes.len() {
            if self.meets_at(Goal::Held, file, parent)? {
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
                return (!self.met_rename).then(|| changes.iter().map(any).collect());
            }
        };
        let may_rename = goal == Goal::Held && changes.iter().any(|change| change.after.is_none());
        let mut witnesses = Vec::new();
        for (file, names) in files {
            // A patch alone cannot tell whether an added file landed as half of a rename.
            let tells = !(may_rename && changes[file].before.is_none());
            let patch = self.patches.remove(&(file, goal)).filter(|_| tells).map(Patch::lightened);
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
        let (index, changes) = (self.index, &self.work.changes);
        let name = |file: usize| match after == self.work.bases[0] {
            true => Ok(changes[file].path.clone()),
            false => self.locate(file, after).map(|(name, _)| name),
        };
        let names: Vec<Vec<u8>> = (0..changes.len()).map(name).collect::<Result<_>>()?;
        let versions: Vec<_> = names
            .iter()
            .map(|name| index.versions(self.reader, name, after))
            .collect::<Result<_>>()?;
        let as_it_is = |file: usize| (file, vec![names[file].clone()]);
        let most = if goal == Goal::Held { MOST_NAMED } else { 1 };
        // A file can be in its final state already: one that only a stash's index changed, or one
        // that a merge undid.
        let mut untouched = Vec::new();
        for file in (0..changes.len()).filter(|file| versions[*file].is_empty()) {
            if untouched.len() < most && !self.meets_at(goal, file, after)? {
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
            let now = self.reader.file(self.tree(self.history.last())?, &names[file])?;
            if now.is_some() && self.meets(Goal::Held, file, now) && !self.meets(goal, file, now) {
                return Ok(Found::Never(vec![as_it_is(file)]));
            }
        }

        let mut jumped = vec![false; changes.len()];
        let mut from = after + 1;
        loop {
            let mut jump = None;
            if !std::mem::replace(&mut jumped[file], true) && !self.meets_at(goal, file, after)? {
                match self.first_fit(goal, file, &names[file], after)? {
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
                match self.failing(goal, candidate, file)? {
                    Some(other) => file = other,
                    None => return Ok(Found::At(candidate)),
                }
            }
        }
    }

    /// The first version of a file that meets the goal, and the names under which it was sought.
    fn first_fit(
        &mut self,
        goal: Goal,
        file: usize,
        name: &[u8],
        after: Rank,
    ) -> Result<(Option<Rank>, Vec<Vec<u8>>)> {
        let mut names = vec![(name.to_vec(), after)];
        let (mut first, mut nth) = (None, 0);
        while let Some((name, after)) = names.get(nth).cloned() {
            nth += 1;
            let index = self.index;
            let versions = index.versions(self.reader, &name, after)?;
            // Work lands soon or never. The rest is read newest first, since a pack stores an older
            // version as a delta on a newer one.
            let (soon, rest) = versions.split_at(versions.len().min(SOON));
            for version in soon.iter().chain(rest.iter().rev()) {
                if first.is_some_and(|first| version.rank >= first) {
                    continue;
                }
                if version.entry.is_none()
                    && let Some(new) = self.renamed(version.rank, &name)?
                {
                    match names.iter_mut().find(|(known, _)| *known == new) {
                        Some((_, since)) => *since = (*since).min(version.rank - 1),
                        None => names.push((new, version.rank - 1)),
                    }
                } else if self.meets(goal, file, version.entry) {
                    first = Some(version.rank);
                }
            }
        }
        Ok((first, names.into_iter().map(|(name, _)| name).collect()))
    }

    /// A file that does not meet the goal at a commit, trying `first` first.
    fn failing(&mut self, goal: Goal, rank: Rank, first: usize) -> Result<Option<usize>> {
        for file in (first..self.work.changes.len()).chain(0..first) {
            if !self.meets_at(goal, file, rank)? {
                return Ok(Some(file));
            }
        }
        Ok(None)
    }

    fn meets_at(&mut self, goal: Goal, file: usize, rank: Rank) -> Result<bool> {
        let (_, entry) = self.locate(file, rank)?;
        Ok(self.meets(goal, file, entry))
    }

    /// What a file is called at a commit, after the trunk's renames since the base, and what it is.
    fn locate(&mut self, file: usize, rank: Rank) -> Result<(Vec<u8>, Option<Entry>)> {
        let (index, history, tree) = (self.index, self.history, self.tree(rank)?);
        let (mut path, mut since) = (self.work.changes[file].path.clone(), self.work.bases[0]);
        loop {
            let entry = self.reader.file(tree, &path)?;
            if entry.is_none() {
                let versions = index.versions(self.reader, &path, since)?;
                let mut deletions =
                    versions.iter().rev().filter(|one| one.entry.is_none() && one.rank <= rank);
                if let Some(deleted) = deletions.find(|one| history.contains(rank, one.rank))
                    && let Some(new) = self.renamed(deleted.rank, &path)?
                {
                    (path, since) = (new, deleted.rank);
                    continue;
                }
            }
            return Ok((path, entry));
        }
    }

    fn meets(&mut self, goal: Goal, file: usize, version: Option<Entry>) -> bool {
        let Change { before, after, .. } = self.work.changes[file];
        let patch = self.patches.entry((file, goal)).or_insert_with(|| match goal {
            Goal::Held => Patch::new(before, after),
            Goal::Undone => Patch::new(after, before),
        });
        let met = match (patch.is_in(self.reader, version), goal, before, version) {
            (Ok(false), Goal::Held, None, Some(version)) => self.holds_as_rename(file, version),
            (met, ..) => met,
        };
        met.unwrap_or_else(|cause| {
            self.doubt = Some(cause);
            false
        })
    }

    /// The tip renamed a file that the trunk went on editing under its old name.
    fn holds_as_rename(&mut self, file: usize, version: Entry) -> Result<bool> {
        let Change { ref path, after: Some(added), .. } = self.work.changes[file] else {
            return Ok(false);
        };
        if !self.origins.contains_key(&file) {
            let deleted = self.work.changes.iter().filter(|change| change.after.is_none());
            let deleted: Vec<_> = deleted
                .filter_map(|change| Some((change.path.as_slice(), change.before?)))
                .collect();
            let origin = rename::closest(self.reader, path, added, &deleted)?;
            self.origins
                .insert(file, origin.map(|(_, old)| (old, Patch::new(Some(old), Some(added)))));
        }
        let Some(Some((old, patch))) = self.origins.get_mut(&file) else { return Ok(false) };
        Ok(patch.is_in(self.reader, Some(version))?
            && rename::closest(self.reader, path, *old, &[(path, version)])?.is_some())
    }

    /// A move to a name that the tip changes too is the tip's own rename, and is not followed.
    fn renamed(&mut self, rank: Rank, path: &[u8]) -> Result<Option<Vec<u8>>> {
        let new = self.index.renamed(self.reader, rank, path, |new| !self.paths.contains(new))?;
        self.met_rename |= new.is_some();
        Ok(new)
    }

    fn tree(&self, rank: Rank) -> Result<ObjectId> {
        self.history.tree(&self.history.id(rank)).ok_or_else(super::shallow)
    }
}
