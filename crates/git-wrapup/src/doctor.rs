//! Checks what works here, and says what to do about the rest.

use std::process::Command;

use bytesize::ByteSize;
use coda::{
    Error, ErrorKind, Result,
    git::{Git, Repo},
    text,
};
use itertools::Itertools;

use crate::{journal, leftovers, local, model::Options, setup, system::engine::Engine};

const OLDEST_GIT: (u32, u32) = (2, 39);

pub fn run(options: &Options) -> Vec<(&'static str, Result<String>)> {
    let mut findings = vec![("git", git())];
    let repo = Repo::discover(".".as_ref());
    match &repo {
        Ok(repo) => {
            findings.extend(in_repository(repo, options));
            findings.extend(crate::forge::doctor::diagnose(repo));
        }
        Err(cause) => findings.push(("repository", Err(cause.clone()))),
    }
    let install_editor = "install coda-lsp to park and resume from an editor";
    let install_pages = "`git wrapup setup man` makes `git wrapup --help` work";
    findings.extend([
        ("agents", setup::diagnose()),
        ("transcripts", leftovers::diagnose(repo.as_ref().ok(), options)),
        ("containers", engine()),
        ("editors", answers("coda-lsp", &["--version"], install_editor)),
        ("man pages", answers("man", &["-w", "git-wrapup"], install_pages)),
    ]);
    findings
}

fn engine() -> Result<String> {
    match Engine::find().and_then(|engine| engine.inventory(true)) {
        Ok(inventory) => Ok(format!("an engine answers at {}", inventory.host)),
        Err(error) if error.kind == ErrorKind::Absent => Ok(error.message),
        Err(error) => Err(error),
    }
}

fn git() -> Result<String> {
    let said = Git::at(".".as_ref()).arg("--version").text()?;
    let mut numbers = said.split([' ', '.']).filter_map(|word| word.parse().ok());
    let (major, minor) = OLDEST_GIT;
    match numbers.next().zip(numbers.next()) >= Some(OLDEST_GIT) {
        true => Ok(said),
        false => Err(Error::new(said).hint(format!("install git {major}.{minor} or later"))),
    }
}

fn answers(program: &str, args: &[&str], otherwise: &str) -> Result<String> {
    let output = Command::new(program).args(args).output().ok().filter(|it| it.status.success());
    let said = output.ok_or_else(|| Error::new("not installed").hint(otherwise))?.stdout;
    Ok(String::from_utf8_lossy(&said).trim().to_owned())
}

fn in_repository(repo: &Repo, options: &Options) -> Vec<(&'static str, Result<String>)> {
    let local = match repo.refs().and_then(|refs| local::read(repo, refs, options)) {
        Ok(looked) => looked,
        Err(cause) => return vec![("repository", Err(cause))],
    };
    let whole = match repo.common_dir.join("shallow").exists() {
        true => Err(Error::new("shallow, so older branches cannot be verified")
            .hint("run `git fetch --unshallow`")),
        false => Ok(repo.root().display().to_string()),
    };
    let remote = match local.failed_fetches.first() {
        Some(failed) => Err(Error::new(&failed.why).hint("make `git fetch` work without a prompt")),
        None if repo.config.remotes().is_empty() => {
            Ok("none, so branches are compared with the local trunk".into())
        }
        None => Ok("answers without a prompt".into()),
    };
    let trunk = local.trunk.map(|trunk| trunk.label());
    let mut rows = vec![("repository", whole), ("remote", remote), ("trunk", trunk)];
    for (what, takes_work) in [("targets", true), ("also kept", false)] {
        let lines = local.targets.iter().filter(|it| !it.is_trunk && it.takes_work() == takes_work);
        let by_evidence = lines.chunk_by(|line| &line.why);
        let mut groups = by_evidence
            .into_iter()
            .map(|(why, lines)| format!("{} ({why})", lines.map(|it| it.label()).join(", ")));
        rows.extend(
            Some(groups.join("; "))
                .filter(|listed| !listed.is_empty())
                .map(|listed| (what, Ok(listed))),
        );
    }
    rows.push(("undo", undo(repo)));
    rows
}

fn undo(repo: &Repo) -> Result<String> {
    tempfile::tempfile_in(&repo.common_dir)
        .map_err(|cause| Error::write(&repo.common_dir, cause))?;
    if let Some(id) = journal::interrupted(repo).first() {
        return Err(Error::new(format!("clean-up {id} is unfinished"))
            .hint(format!("run `git wrapup undo {id}`")));
    }
    let ids = journal::undoable(repo);
    let holds = format!("{} can be undone", text::count(ids.len(), "clean-up"));
    Ok(match ids.iter().map(|id| journal::size(repo, *id)).sum() {
        0 => holds,
        bytes => format!(
            "{holds}, with {} of files; `git wrapup free` deletes them",
            ByteSize(bytes).display().si()
        ),
    })
}
