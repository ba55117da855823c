//! Brings the remote-tracking branches up to date, and learns what each remote has just now.

use std::collections::{HashMap, HashSet};

use coda::{
    Error, Result,
    git::{ObjectId, Refs, Repo, Trunk, network},
};

use crate::model::Unchecked;

/// What one remote said.
pub struct Listing {
    pub default_branch: Option<String>,
    pub branches: HashMap<String, ObjectId>,
}

/// The remotes that answered.
#[derive(Default)]
pub struct Live(pub HashMap<String, Listing>);

impl Live {
    /// Whether `remote` has `branch` at `tip` just now.
    pub fn confirms(&self, remote: &str, branch: &str, tip: ObjectId) -> bool {
        self.0.get(remote).is_some_and(|listing| listing.branches.get(branch) == Some(&tip))
    }

    pub fn lacks(&self, remote: &str, branch: &str) -> bool {
        self.0.get(remote).is_some_and(|listing| !listing.branches.contains_key(branch))
    }
}

/// Fetches, and returns the refs as they then are.
pub fn fetch(repo: &Repo, unchecked: &mut Vec<Unchecked>) -> Result<(Live, Refs)> {
    let mut live = Live::default();
    std::thread::scope(|scope| {
        let start = |remote| {
            (
                remote,
                scope.spawn(move || list(repo, remote)),
                scope.spawn(move || download(repo, remote)),
            )
        };
        for (remote, listing, download) in
            Trunk::remotes(&repo.config).into_iter().map(start).collect::<Vec<_>>()
        {
            let listing = listing.join().expect("listing does not panic");
            let listed = listing.map(|listing| drop(live.0.insert(remote.to_owned(), listing)));
            if let Err(cause) = listed.and(download.join().expect("fetching does not panic")) {
                let failed = Error::new(format!("the fetch failed: {}", cause.with_hint())).hint(
                    "nothing is selected for removal until it works; add --offline to trust the last fetch",
                );
                unchecked.push(Unchecked::failed(format!("remote {remote}"), &failed));
            }
        }
    });
    let refs = repo.refs()?;
    Ok(if prune(repo, &live, &refs) { (live, repo.refs()?) } else { (live, refs) })
}

fn list(repo: &Repo, remote: &str) -> Result<Listing> {
    let git = repo.git().args(["ls-remote", "--symref", "--", remote, "HEAD", "refs/heads/*"]);
    let mut listing = Listing { default_branch: None, branches: HashMap::new() };
    for (value, name) in network::run(repo, git)?.lines().filter_map(|row| row.split_once('\t')) {
        match (
            value.strip_prefix("ref: refs/heads/"),
            name.strip_prefix("refs/heads/"),
            value.parse(),
        ) {
            (Some(branch), ..) if name == "HEAD" => {
                listing.default_branch = Some(branch.to_owned())
            }
            (None, Some(branch), Ok(tip)) => drop(listing.branches.insert(branch.to_owned(), tip)),
            _ => {}
        }
    }
    Ok(listing)
}

/// Only ever into `refs/remotes/`: the settings of a mirror would have a fetch overwrite branches.
fn download(repo: &Repo, remote: &str) -> Result<()> {
    let mut refspecs = repo.config.all(&format!("remote.{remote}.fetch")).to_vec();
    refspecs.retain(|refspec| refspec.contains(":refs/remotes/") || refspec.starts_with('^'));
    if refspecs.iter().all(|refspec| refspec.starts_with('^')) {
        refspecs.push(format!("+refs/heads/*:refs/remotes/{remote}/*"));
    }
    let git = network::fetch(repo).args(["--no-prune", "--", remote]).args(refspecs);
    network::run(repo, git).map(drop)
}

/// Forgets remote-tracking branches that are gone from their remote, but only where a local branch
/// has the same tip. Any other may be the last copy of its commits.
fn prune(repo: &Repo, live: &Live, refs: &Refs) -> bool {
    let tips: HashSet<ObjectId> = refs.branches().map(|(_, tip)| tip).collect();
    let mut deletions = String::new();
    for remote in live.0.keys() {
        let prefix = format!("refs/remotes/{remote}/");
        let mirrored = repo.config.all(&format!("remote.{remote}.fetch"))
            == [format!("+refs/heads/*:{prefix}*")];
        for (name, tip) in refs.under(&prefix) {
            if mirrored && live.lacks(remote, name) && tips.contains(&tip) {
                deletions += &format!("delete {prefix}{name} {tip}\n");
            }
        }
    }
    let git = repo.git().detached().args(["update-ref", "--no-deref", "--stdin"]);
    !deletions.is_empty() && git.input(deletions).run().is_ok()
}
