//! `track`: claims something for the caller's session.

use std::path::{Path, PathBuf};

use coda::{Context, Error, Result, git::Repo};

use crate::{
    forge::address::Address,
    model::{Id, Kind, action::Identity},
    session::{
        bounds::{Bounds, LocalRemotes, tracking},
        entry::{Claim, Entry, Origin, Scratch},
        lifetime,
    },
    system::{
        checkout::{Checkout, Position},
        engine::Engine,
        process::{Table, callers},
    },
};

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
    let here = repo.map(Checkout::from);
    let write = |claim| lifetime::write(repo, here.as_ref(), Some(Entry::Made(claim)));
    let (claim, id) = match what {
        What::Path => {
            let path = claimable_path(value, repo)?;
            let id = Kind::Path.id(path.display());
            (Claim::Scratch(Scratch::new(path, Origin::Tracked)), id)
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
            let process = claimable_process(value)?;
            (Claim::Process(process), Kind::Process.id(process.pid))
        }
        What::Container => claimable_in_engine(Kind::Container, value)?,
        What::Image => claimable_in_engine(Kind::Image, value)?,
        What::Url => {
            let refusal =
                "that is not the address of a pull request, an issue, a comment or a release";
            let url = Address::cleaned(value)
                .ok_or(Error::new(refusal).hint("give the whole address, as a browser shows it"))?;
            return write(Claim::Url(url.clone())).and(Ok(url));
        }
        What::Repo => {
            let other = Checkout::from(&Repo::open(value.as_ref())?);
            lifetime::write(repo, Some(&other), None)?;
            return Ok(other.main_folder().display().to_string());
        }
    };
    write(claim).and(Ok(id.to_string()))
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
    let checkout = repo.map(Checkout::from);
    let given: PathBuf = Path::new(value).components().collect();
    let real = match given.parent().zip(given.file_name()).filter(|_| given.is_symlink()) {
        Some((parent, name)) => Path::new(".").join(parent).canonicalize().map(|it| it.join(name)),
        None => given.canonicalize(),
    };
    let path = real.context(format_args!("cannot track {value}"));
    let path = path.map_err(|error| error.hint("give a file or folder that exists"))?;
    let bounds = Bounds::read();
    // On macOS /tmp is itself a link.
    let objection = bounds
        .objection(&path, checkout.as_ref())
        .or_else(|| bounds.objection(&path.canonicalize().ok()?, checkout.as_ref()))
        .or_else(|| LocalRemotes::of(repo?).objection(&path));
    let why = match objection {
        Some(why) => why,
        None if Checkout::at(&path).is_some_and(|worktree| worktree.is_linked()) => {
            "is a worktree, which the survey lists by itself"
        }
        None if tracking(&path).is_some() => "is tracked by git, or holds files that are",
        None => return Ok(path),
    };
    Err(Error::new(format!("{} {why}", path.display()))
        .hint("track only a file or folder that this session made and can lose"))
}

/// The process that `track` may claim under this pid.
fn claimable_process(pid: &str) -> Result<Identity> {
    let missing = Error::new(format!("no process has the pid {pid}"));
    let missing = missing.hint("give the pid of a running process");
    let Ok(pid) = pid.trim().parse() else { return Err(missing) };
    let table = Table::of([pid, std::process::id()]);
    let process = table.0.get(&pid).ok_or(missing)?;
    if pid == 1 || process.role.is_spared() || callers(&table).contains(&pid) {
        let what = "a shell, an editor, an agent or part of the system";
        return Err(Error::new(format!("{} (pid {pid}) is {what}", process.name))
            .hint("those are never stopped; track the program that was started from it"));
    }
    Ok(process.identity)
}

/// The claim on the container or image that `track` was given by name or id.
fn claimable_in_engine(kind: Kind, name: &str) -> Result<(Claim, Id)> {
    let inventory = Engine::find()
        .and_then(|engine| engine.inventory(true))
        .map_err(|error| error.or_hint("start Docker or Podman, or set DOCKER_HOST"))?;
    let found = if kind == Kind::Container {
        let found = inventory.containers.iter().find(|one| one.is_called(name));
        found.map(|one| (Claim::Container(one.id.clone()), kind.id(&one.name)))
    } else {
        let found = inventory.images.iter().find(|one| one.is_called(name));
        found.map(|one| (Claim::Image(one.id.clone()), kind.id(one.name())))
    };
    found.ok_or_else(|| {
        Error::new(format!("the engine has no {kind} {name}"))
            .hint("give its name, or at least 12 digits of its id")
    })
}
