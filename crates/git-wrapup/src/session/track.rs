//! `track`: claims something for the caller's session.

use std::path::{Path, PathBuf};

use coda::{Context, Error, Result, git::Repo};

use super::{
    container,
    ledger::{Claim, Entry},
    lifetime, process, published,
    scratch::{self, Bounds, Scratch},
    site::{Position, Site},
};
use crate::item::Kind;

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum What {
    /// A scratch file or folder
    Path,
    /// A process, by its pid
    Process,
    /// A container, by its name or id
    Container,
    /// An image, by its tag or id
    Image,
    /// A file that hands work over to another session
    Handoff,
    /// A pull request, issue, comment or release that this session created
    Url,
    /// Another repository that this session worked in, for --all
    Repo,
}

/// Claims `value`, and returns the id of its item, or its name where it has none.
pub fn claim(repo: Option<&Repo>, what: What, value: &str) -> Result<String> {
    let (claim, id) = match what {
        What::Path => {
            let path = claimable_path(value, repo)?;
            (Claim::Scratch(Scratch::tracked(path.clone())), Kind::Path.id(path.display()))
        }
        What::Handoff => {
            let path = claimable_path(value, repo)?;
            if !path.is_file() {
                return Err(Error::new(format!("{} is not a file", path.display()))
                    .hint("claim a folder with `git wrapup track path`"));
            }
            let id = Kind::Handoff.id(path.display());
            (Claim::Handoff(path, repo.map(position).transpose()?), id)
        }
        What::Process => {
            let process = process::claimable(value)?;
            (Claim::Process(process), Kind::Process.id(process.pid))
        }
        What::Container => container::claimable(Kind::Container, value)?,
        What::Image => container::claimable(Kind::Image, value)?,
        What::Url => {
            let refusal =
                "that is not the address of a pull request, an issue, a comment or a release";
            let url = published::address(value)
                .ok_or(Error::new(refusal).hint("give the whole address, as a browser shows it"))?;
            (Claim::Url(url.clone()), url)
        }
        What::Repo => {
            let other = Site::from(&Repo::open(value.as_ref())?);
            lifetime::write(repo, Some(&other), None)?;
            return Ok(other.main_folder().display().to_string());
        }
    };
    lifetime::write(repo, repo.map(Site::from).as_ref(), Some(Entry::Made(claim)))?;
    Ok(id)
}

/// git knows the branch and its tip also where the files do not tell.
fn position(repo: &Repo) -> Result<Position> {
    let refs = repo.refs()?;
    Ok(Position {
        common_dir: repo.common_dir.clone(),
        worktree: repo.root().to_owned(),
        tip: refs.head.as_ref().and_then(|head| refs.branch(head)).map(|tip| tip.to_string()),
        branch: refs.head,
    })
}

/// The path in its canonical form; a link stays the link, since its target is not ours.
fn claimable_path(value: &str, repo: Option<&Repo>) -> Result<PathBuf> {
    let site = repo.map(Site::from);
    let site = site.as_ref();
    let given: PathBuf = Path::new(value).components().collect();
    let missing = |error: Error| error.hint("give a file or folder that exists");
    let real = given.symlink_metadata().and_then(|found| {
        match (found.is_symlink(), given.parent(), given.file_name()) {
            (true, Some(parent), Some(name)) => {
                Ok(Path::new(".").join(parent).canonicalize()?.join(name))
            }
            _ => given.canonicalize(),
        }
    });
    let path = real.context(format_args!("cannot track {value}")).map_err(missing)?;
    let refusal = |why: &str| {
        Error::new(format!("{} {why}", path.display()))
            .hint("track only a file or folder that this session made and can lose")
    };
    let bounds = Bounds::read();
    // On macOS /tmp is itself a link.
    let objection = bounds
        .objection(&path, site)
        .or_else(|| bounds.objection(&path.canonicalize().ok()?, site))
        .or_else(|| scratch::remote_objection(&path, repo?));
    match objection {
        Some(why) => Err(refusal(why)),
        None if Site::at(&path).is_some_and(|worktree| worktree.is_linked()) => {
            Err(refusal("is a worktree, which the survey lists by itself"))
        }
        None if scratch::tracking(&path).is_some() => {
            Err(refusal("is tracked by git, or holds files that are"))
        }
        None => Ok(path),
    }
}
