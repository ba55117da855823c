//! The options that say where a command looks.

use std::{path::PathBuf, sync::OnceLock};

use coda::{Result, git::Repo};
use git_wrapup::{
    across::{self, All, Covered},
    model::Options,
};

use super::{here, output, when};

/// Which repositories a command covers. By default that is the one that it runs in.
#[derive(clap::Args, Default)]
pub struct Repositories {
    /// Every repository that is listed in wrapup.repo, or was used by a session
    #[arg(long)]
    all: bool,
    /// Every repository below this folder
    #[arg(long, value_name = "FOLDER", conflicts_with = "all", value_hint = clap::ValueHint::DirPath)]
    under: Option<PathBuf>,
    /// That folder in full. It is noted once, since the ritual may change the working directory.
    #[arg(skip)]
    top: OnceLock<PathBuf>,
}

/// Where a survey looks.
#[derive(clap::Args, Default)]
pub struct Scope {
    /// Do not contact the remote, GitHub, GitLab or Gitea
    #[arg(long)]
    pub offline: bool,
    /// Only this session's items
    #[arg(long)]
    mine: bool,
    /// Only what was touched since: yesterday, 3d, or a date
    #[arg(long, value_name = "WHEN", value_parser = when::parse)]
    since: Option<jiff::Timestamp>,
    #[command(flatten)]
    pub repositories: Repositories,
}

impl Repositories {
    pub fn are_many(&self) -> bool {
        self.all || self.is_folder()
    }

    pub fn is_folder(&self) -> bool {
        self.under.is_some()
    }

    pub fn options(&self) -> Options<'_> {
        let real = |folder: &PathBuf| folder.canonicalize().unwrap_or_else(|_| folder.clone());
        let under = self.under.as_ref().map(|it| self.top.get_or_init(|| real(it)).as_path());
        Options { all: self.all, under, ..Options::default() }
    }

    /// The option that makes a suggested command cover the same, after a space.
    pub fn flags(&self) -> String {
        if self.are_many() { format!(" {}", self.options().wide_flag()) } else { String::new() }
    }

    /// For a command that takes no survey. One that cannot be opened gets a warning.
    pub fn open(&self) -> Result<Vec<Covered>> {
        if !self.are_many() {
            return Ok(vec![(here::repo()?, None)]);
        }
        let (covered, broken) = across::repositories(here::repo().ok().as_ref(), &self.options())?;
        broken.iter().for_each(|it| output::warn(format_args!("{}: {}", it.what, it.why)));
        Ok(covered)
    }

    /// What a list calls one of them, if it covers several.
    pub fn name(&self, (repo, label): &(Repo, Option<String>)) -> Option<String> {
        self.are_many().then(|| output::one_line(label.clone().unwrap_or_else(|| repo.name())))
    }
}

impl Scope {
    pub fn offline() -> Self {
        Self { offline: true, ..Self::default() }
    }

    fn options(&self) -> Options<'_> {
        let Self { offline, mine, since, .. } = *self;
        Options { offline, mine, since, ..self.repositories.options() }
    }

    /// Runs `work` with these options, showing its progress.
    pub fn run<T>(&self, work: impl FnOnce(&Options) -> T) -> T {
        output::with_progress(|progress| work(&Options { progress, ..self.options() }))
    }

    /// Surveys each repository that it covers.
    pub fn survey(&self) -> Result<All> {
        let repo = here::repo();
        self.run(|options| match self.repositories.are_many() {
            true => All::take(repo.ok().as_ref(), options),
            false => All::only(repo?, options),
        })
    }

    /// The options that keep a suggested command to what this one covered.
    pub fn flags(&self) -> String {
        self.repositories.flags() + &self.options().flags()
    }
}
