//! Edits the `[branch "NAME"]` sections of the repository's settings.
//!
//! `git config` rewrites the file once for each section, which for a few hundred branches takes
//! longer than everything else together. This rewrites it once, under git's own lock.

use std::{collections::HashSet, fs};

use bstr::ByteSlice;
use coda::{
    Context, Result,
    git::{Config, Repo},
};
use gix_config::File;

pub fn of(config: &Config, branch: &str) -> Vec<(String, String)> {
    let prefix = format!("branch.{branch}.");
    // A key with a dot belongs to a branch with a longer name.
    let keys = config.under(&prefix).filter(|key| !key.contains('.'));
    keys.flat_map(|key| {
        config.all(&format!("{prefix}{key}")).iter().map(|value| (key.to_owned(), value.clone()))
    })
    .collect()
}

pub fn remove<'a>(repo: &Repo, branches: impl Iterator<Item = &'a str>) -> Result<()> {
    let branches: HashSet<&[u8]> = branches.map(str::as_bytes).collect();
    edit(repo, |file| {
        let sections = file.sections_and_ids_by_name("branch").into_iter().flatten();
        let named = sections.filter(|(section, _)| {
            section
                .header()
                .subsection_name()
                .is_some_and(|name| branches.contains(name.as_bytes()))
        });
        for id in named.map(|(_, id)| id).collect::<Vec<_>>() {
            file.remove_section_by_id(id);
        }
        Ok(())
    })
}

/// A branch that has a section again keeps that one.
pub fn restore<'a>(
    repo: &Repo,
    branches: impl Iterator<Item = (&'a str, &'a [(String, String)])>,
) -> Result<()> {
    edit(repo, |file| {
        let attempt = "cannot restore the branch's settings";
        for (branch, settings) in branches.filter(|(_, settings)| !settings.is_empty()) {
            if file.section("branch", Some(branch.into())).is_err() {
                let mut section = file.new_section("branch", branch).context(attempt)?;
                for (key, value) in settings {
                    section.push(key, Some(value.as_bytes().as_bstr())).context(attempt)?;
                }
            }
        }
        Ok(())
    })
}

fn edit(repo: &Repo, change: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let path = repo
        .common_dir
        .join("config")
        .canonicalize()
        .context("cannot find the repository's settings")?;
    let before = fs::read(&path).context("cannot read the repository's settings")?;
    let mut file = File::from_bytes_no_includes(
        &before,
        gix_config::file::Metadata::api(),
        Default::default(),
    )
    .context("cannot read the repository's settings")?;
    let unchanged = file.to_bstring();
    change(&mut file)?;
    let after = file.to_bstring();
    if after == unchanged { Ok(()) } else { coda::file::swap(&path, &before, &after) }
}
