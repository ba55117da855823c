//! Looks through the trunk for a commit that holds all of one tip's changes, then for one that
//! takes them all back.

use bstr::ByteSlice;
use itertools::Itertools;

use super::{
    condition::Condition,
    fit::{Fit, Goal},
    history::{Rank, shallow},
    patch::Patch,
    verdict::{How, Verdict},
};
use crate::Result;

/// How many lacking files a verdict names.
const MAX_NAMED: usize = 4;

/// The result of a search for a commit that meets a goal.
enum SearchResult {
    At(Rank),
    /// These files never meet the goal, under any of these names.
    Never(Vec<(usize, Vec<Vec<u8>>)>),
    /// Each file does at some time, but not all at once. This one failed last.
    Apart(usize),
    /// Later edits replaced the work, so that there is nothing left to revert.
    Replaced,
}

/// A verdict, and its conditions unless any new commit might change it.
type Proof = (Verdict, Option<Vec<Condition>>);

impl Fit<'_> {
    pub fn verdict(mut self) -> Result<Proof> {
        let (history, work) = (self.history, self.work);
        let known = work.landing.verdict.clone();
        let Some(&base) = work.bases.first().filter(|_| !work.changes.is_empty()) else {
            return Ok((known, Some(Vec::new())));
        };
        if let Verdict::Landed { .. } = known {
            // An ancestor has landed, unless a revert of it can be shown.
            return Ok(match self.failing(Goal::Undone, base, 0) {
                Ok(Some(_)) => self.unless_reverted(base).unwrap_or((known, None)),
                Ok(None) => (known, Some(Vec::new())),
                Err(_) => (known, None),
            });
        }
        let lacking = match self.find(Goal::Held, base)? {
            SearchResult::At(landed) => return self.unless_reverted(landed),
            lacking => lacking,
        };
        // Squashed onto a copy of the trunk that had yet to merge the base.
        let joined = history.joined(base);
        if joined != base && self.failing(Goal::Held, joined, 0)?.is_none() {
            return self.unless_reverted(joined);
        }
        if let Some(doubt) = self.doubt.take().or((history.last_cut > Some(base)).then(shallow)) {
            return Err(doubt);
        }
        let files = match &lacking {
            SearchResult::Never(files) => files.iter().map(|(file, _)| *file).collect(),
            SearchResult::At(_) | SearchResult::Replaced => Vec::new(),
            SearchResult::Apart(file) => vec![*file],
        };
        let path = |file: usize| work.changes[file].path.to_str_lossy().into_owned();
        let paths = files.into_iter().map(path).dedup().collect();
        Ok((Verdict::Missing { paths }, self.conditions(Goal::Held, lacking)))
    }

    fn unless_reverted(&mut self, mut landed: Rank) -> Result<Proof> {
        let history = self.history;
        loop {
            self.doubt = None;
            let joined = history.joined(landed);
            let is_undone = joined != landed && self.failing(Goal::Undone, joined, 0)?.is_none();
            let reverted = match is_undone {
                true => SearchResult::At(joined),
                false => match self.find(Goal::Undone, joined)? {
                    SearchResult::At(rank) if !self.is_revert(rank)? => SearchResult::Replaced,
                    found => found,
                },
            };
            let reverted = match reverted {
                SearchResult::At(_) => reverted,
                kept => self.said_to_revert(landed)?.map_or(kept, SearchResult::At),
            };
            let again = match reverted {
                SearchResult::At(reverted) => self.find(Goal::Held, reverted)?,
                _ => SearchResult::Apart(0),
            };
            let id = |rank| history.id(rank);
            match (reverted, again, self.doubt.take()) {
                (_, SearchResult::At(again), _) => landed = again,
                (_, _, Some(doubt)) => return Err(doubt),
                (SearchResult::At(reverted), lacking, None) => {
                    let verdict = Verdict::Reverted { landed: id(landed), reverted: id(reverted) };
                    return Ok((verdict, self.conditions(Goal::Held, lacking)));
                }
                (kept, _, None) => {
                    let verdict = match &self.work.landing.verdict {
                        // An ancestor stays one, however often its changes were taken back and made again.
                        ancestor @ Verdict::Landed { .. } => ancestor.clone(),
                        _ => Verdict::Landed { commit: id(landed), how: How::Content },
                    };
                    let kept = self.not_undone_at_tip(kept);
                    return Ok((verdict, self.conditions(Goal::Undone, kept)));
                }
            }
        }
    }

    /// Where a commit that says that it reverts the landing took at least some of the work back.
    fn said_to_revert(&mut self, landed: Rank) -> Result<Option<Rank>> {
        let (history, joined) = (self.history, self.history.joined(landed));
        let named = [history.id(landed), history.id(joined), self.work.tip].into_iter().unique();
        let reverts = named.flat_map(|id| self.reverts.naming(&self.reader.objects, &id, None));
        let ranks = reverts.filter_map(|revert| Some(history.joined(history.rank(&revert)?)));
        for rank in ranks.filter(|rank| *rank > joined).sorted() {
            let Some(parent) = history.start_of(rank) else { continue };
            for file in 0..self.work.changes.len() {
                let is_changed = self.locate(file, rank)?.1 != self.locate(file, parent)?.1;
                if is_changed && !self.meets_at(Goal::Held, file, rank)? {
                    return Ok(Some(rank));
                }
            }
        }
        Ok(None)
    }

    /// A revert must be on the first-parent line, so a file that is not undone at the trunk's tip
    /// rules one out.
    fn not_undone_at_tip(&mut self, found: SearchResult) -> SearchResult {
        let last = self.history.last();
        if let SearchResult::Apart(first) = found
            && let Ok(Some(file)) = self.failing(Goal::Undone, last, first)
            && let Ok((name, _)) = self.locate(file, last)
            && self.doubt.is_none()
        {
            return SearchResult::Never(vec![(file, vec![name])]);
        }
        found
    }

    /// Whether the commit that removed the last of the work is a revert. It is not if the trunk had
    /// already rewritten every file of the work, unless its message says so.
    fn is_revert(&mut self, rank: Rank) -> Result<bool> {
        let message = self.reader.objects.commit(&self.history.id(rank))?.message;
        if message.to_lowercase().contains("revert") {
            return Ok(true);
        }
        let Some(parent) = self.history.start_of(rank) else { return Ok(true) };
        let held = (0..self.work.changes.len()).map(|file| self.meets_at(Goal::Held, file, parent));
        held.process_results(|mut held| held.contains(&true))
    }

    fn conditions(&mut self, goal: Goal, found: SearchResult) -> Option<Vec<Condition>> {
        let changes = &self.work.changes;
        let files = match found {
            SearchResult::Replaced => return Some(Vec::new()),
            SearchResult::Never(files) => files,
            // No single file decides it, so a new version of any of them calls for a new proof.
            _ => {
                let paths = changes.iter().map(|change| change.path.clone().into());
                let conditions = paths.map(|path| Condition { path, patch: None });
                return (!self.met_rename).then(|| conditions.collect());
            }
        };
        let may_rename = goal == Goal::Held && changes.iter().any(|change| change.after.is_none());
        let mut conditions = Vec::new();
        for (file, names) in files {
            // A patch alone cannot tell whether an added file landed as half of a rename.
            let tells = !(may_rename && changes[file].before.is_none());
            let patch = self.patches.remove(&(file, goal)).filter(|_| tells).map(Patch::compacted);
            let condition = |name: Vec<u8>| Condition { path: name.into(), patch: patch.clone() };
            conditions.extend(names.into_iter().map(condition));
        }
        Some(conditions)
    }

    /// The first commit after a rank at which every file meets the goal.
    ///
    /// No commit before a file's first fitting version can be the one, so the search jumps there,
    /// tries the other files, and lets the one that fails choose the next jump. The file with the
    /// fewest versions goes first; for most tips it settles the matter.
    fn find(&mut self, goal: Goal, after: Rank) -> Result<SearchResult> {
        let changes = &self.work.changes;
        let name = |file: usize| match after == self.work.bases[0] {
            true => Ok(changes[file].path.clone()),
            false => self.locate(file, after).map(|(name, _)| name),
        };
        let names: Vec<Vec<u8>> = (0..changes.len()).map(name).try_collect()?;
        let versions: Vec<_> = names.iter().map(|name| self.versions(name, after)).try_collect()?;
        let as_it_is = |file: usize| (file, vec![names[file].clone()]);
        let most = if goal == Goal::Held { MAX_NAMED } else { 1 };
        // A file can be in its final state already: one that only a stash's index changed, or one
        // that a merge undid.
        let mut untouched = Vec::new();
        for file in (0..changes.len()).filter(|file| versions[*file].is_empty()) {
            if untouched.len() < most && !self.meets_at(goal, file, after)? {
                untouched.push(as_it_is(file));
            }
        }
        if !untouched.is_empty() {
            return Ok(SearchResult::Never(untouched));
        }
        let mut file =
            versions.iter().position_min_by_key(|all| all.len()).expect("a file changed");
        if goal == Goal::Undone {
            // What the trunk still has was not reverted, whatever came between.
            let now = self.entry(&names[file], self.history.last())?;
            if now.is_some() && self.meets(Goal::Held, file, now) && !self.meets(goal, file, now) {
                return Ok(SearchResult::Never(vec![as_it_is(file)]));
            }
        }

        let mut jumped = vec![false; changes.len()];
        let mut from = after + 1;
        loop {
            let mut jump = None;
            if !std::mem::replace(&mut jumped[file], true) && !self.meets_at(goal, file, after)? {
                match self.first_fit(goal, file, &names[file], after)? {
                    (Some(rank), _) => jump = Some(rank).filter(|rank| *rank >= from),
                    (None, names) => return Ok(SearchResult::Never(vec![(file, names)])),
                }
            }
            let next =
                versions.iter().filter_map(|all| all.get(all.partition_point(|it| it.rank < from)));
            let candidate = jump.or_else(|| next.map(|version| version.rank).min());
            let Some(candidate) = candidate else { return Ok(SearchResult::Apart(file)) };
            from = candidate + 1;
            let mut bases = self.work.bases.iter().chain([&after]);
            let eligible = match goal {
                Goal::Held => bases.all(|base| self.history.contains(candidate, *base)),
                Goal::Undone => self.history.is_on_line(candidate),
            };
            if eligible {
                match self.failing(goal, candidate, file)? {
                    Some(other) => file = other,
                    None => return Ok(SearchResult::At(candidate)),
                }
            }
        }
    }
}
