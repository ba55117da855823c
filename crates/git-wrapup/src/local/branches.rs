//! Gathers what is known of local branches, and of the user's own on remotes.

use std::{collections::HashMap, sync::Arc};

use coda::{
    Result,
    git::{
        ObjectId, Objects, Refs, Repo, Trunk,
        reflog::{self, Move},
    },
    landing::{self, Question, Subject},
    target::{Target, Targets},
};

use super::{
    facts::{Branch, LocalCopy, Pushed, RemoteBranch, Tip},
    fetch::Live,
    marks::Marks,
    tips::Tips,
};

pub struct Branches<'a> {
    pub repo: &'a Repo,
    pub objects: &'a Objects,
    pub refs: &'a Refs,
    pub live: &'a Live,
    pub targets: &'a Targets,
}

/// A remote, a branch's name there, and its tip.
pub type OnRemote<'a> = (&'a str, &'a str, ObjectId);

/// The branches on remotes whose last commit the user wrote, other than long-lived ones.
pub fn own_on_remotes<'a>(
    repo: &'a Repo,
    objects: &Objects,
    refs: &'a Refs,
    targets: &Targets,
) -> Vec<OnRemote<'a>> {
    let set = ["author.email", "user.email"].map(|key| repo.config.get(key).map(str::to_owned));
    let emails: Vec<String> =
        set.into_iter().flatten().chain(std::env::var("GIT_AUTHOR_EMAIL")).collect();
    let is_own = |tip| {
        objects.commit(&tip).is_ok_and(|commit| {
            emails.iter().any(|email| email.eq_ignore_ascii_case(&commit.author_email))
        })
    };
    let mut own = Vec::new();
    for remote in Trunk::remotes(&repo.config) {
        for (name, tip) in refs.under(&format!("refs/remotes/{remote}/")) {
            if targets.get(name).is_none() && is_own(tip) {
                own.push((remote, name, tip));
            }
        }
    }
    own
}

pub fn question(name: &str, tip: ObjectId) -> Question<'_> {
    (Subject::Commit(tip), Some(name))
}

impl Branches<'_> {
    fn is_trunk(&self, name: &str) -> bool {
        self.targets.get(name).is_some_and(|target| target.is_trunk)
    }

    pub fn copies(&self, tips: &Tips) -> Vec<LocalCopy> {
        let copy = |line: &Arc<Target>| {
            let tip = self.refs.branch(&line.name).filter(|tip| *tip != line.tip)?;
            let behind = landing::ahead(self.repo, self.objects, line.tip, tip);
            Some(LocalCopy { of: line.clone(), tip: tips.get(question(&line.name, tip)), behind })
        };
        // Fast-forwarding an old name for the trunk, such as a symbolic `master`, would move the trunk.
        let is_alias = |name: &str| {
            self.refs.symbolic().any(|(it, _)| it.strip_prefix("refs/heads/") == Some(name))
        };
        self.targets
            .iter()
            .filter(|line| line.is_trunk || !is_alias(&line.name))
            .filter_map(copy)
            .collect()
    }

    pub fn describe(
        &self,
        tips: &Tips,
        on_remotes: &[OnRemote],
    ) -> Result<(Vec<Branch>, Vec<RemoteBranch>)> {
        let marks = Marks::read(self.repo, self.targets)?;
        let local = self.refs.branches().filter(|(name, _)| !self.is_trunk(name));
        let local: Vec<(&str, Tip)> =
            local.map(|(name, tip)| (name, tips.get(question(name, tip)))).collect();

        // An ancestor of its target may have landed, or may never have had a commit of its own.
        let tracking = |remote: &str, name: &str| format!("refs/remotes/{remote}/{name}");
        let ancestors = local.iter().filter(|(name, tip)| {
            tip.is_ancestor() && !tip.is_of_line() && !name.contains(char::REPLACEMENT_CHARACTER)
        });
        let level =
            on_remotes.iter().filter(|(_, name, tip)| tips.get(question(name, *tip)).is_on_line());
        let names = ancestors
            .map(|(name, _)| format!("refs/heads/{name}"))
            .chain(level.map(|(remote, name, _)| tracking(remote, name)));
        let logs = reflog::of_refs(self.repo, &names.collect::<Vec<_>>())?;

        let remotes = Trunk::remotes(&self.repo.config);
        let branch = |(name, tip): (&str, Tip)| Branch {
            name: name.to_owned(),
            pushed: self.pushed(name, &tip, remotes.iter().copied()),
            unused_since: logs.get(name).and_then(|log| self.unused_since(name, &tip, log)),
            has_reflog: logs.contains_key(name),
            marks: marks.on(name),
            is_long_lived: marks.is_long_lived(name),
            tip,
        };
        let remote_branch = |&(remote, name, tip): &OnRemote| {
            let tip = tips.get(question(name, tip));
            // Someone else's new branch, made from a commit that the user wrote.
            if tip.is_on_line() && !was_pushed_from_here(&logs, &tracking(remote, name)) {
                return None;
            }
            Some(RemoteBranch {
                remote: remote.to_owned(),
                name: name.to_owned(),
                observed: self.live.confirms(remote, name, tip.id),
                gone: self.live.lacks(remote, name),
                marks: marks.on(name),
                is_long_lived: marks.is_long_lived(name),
                tip,
            })
        };
        Ok((
            local.into_iter().map(branch).collect(),
            on_remotes.iter().filter_map(remote_branch).collect(),
        ))
    }

    fn pushed<'r>(&self, name: &str, tip: &Tip, remotes: impl Iterator<Item = &'r str>) -> Pushed {
        // A branch made from origin/main tracks it, which says nothing of where it is pushed.
        let upstream = self
            .repo
            .config
            .upstream(name)
            .filter(|(_, there)| *there == name || self.targets.get(there).is_none());
        let found = |(remote, there): (&str, &str)| {
            let id = self
                .refs
                .remote_branch(remote, there)
                .filter(|_| !self.live.lacks(remote, there))?;
            Some((format!("{remote}/{there}"), id))
        };
        let copy = upstream
            .and_then(found)
            .or_else(|| remotes.filter_map(|remote| found((remote, name))).next());
        match (copy, upstream) {
            (Some((copy, id)), _) => {
                let differs = id != tip.id && tip.landed_as().is_none();
                let unpushed =
                    if differs { landing::ahead(self.repo, self.objects, tip.id, id) } else { 0 };
                Pushed::To { copy, tip: id, unpushed: unpushed.min(tip.landing.ahead) }
            }
            (None, Some((remote, there))) => Pushed::Gone { copy: format!("{remote}/{there}") },
            (None, None) => Pushed::Never,
        }
    }

    /// When the reflog last mentions a branch that it shows made from its target and never moved.
    fn unused_since(&self, name: &str, tip: &Tip, log: &[Move]) -> Option<i64> {
        let source = log.last()?.made_from()?;
        let names = |branch: &str| source == branch || source.ends_with(&format!("/{branch}"));
        let from_target = tip.target().is_some_and(|target| names(&target.name))
            || (tip.is_on_line() && !names(name));
        let never_moved = log.iter().all(|step| step.id == tip.id);
        (from_target && never_moved).then_some(log[0].time)
    }
}

fn was_pushed_from_here(logs: &HashMap<String, Vec<Move>>, name: &str) -> bool {
    logs.get(name).is_some_and(|log| log.iter().any(|step| step.message == "update by push"))
}
