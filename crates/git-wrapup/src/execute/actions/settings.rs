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
use gix_config::{File, file::Metadata};

use crate::model::action::DeleteBranch;

pub fn of(config: &Config, branch: &str) -> Vec<(String, String)> {
    let prefix = format!("branch.{branch}.");
    // A key with a dot belongs to a branch with a longer name.
    let keys = config.under(&prefix).filter(|key| !key.contains('.'));
    let values = |key| config.all(&format!("{prefix}{key}"));
    keys.flat_map(|key| values(key).iter().map(|value| (key.to_owned(), value.clone()))).collect()
}

pub fn remove(repo: &Repo, branches: &[&DeleteBranch]) -> Result<()> {
    let branches = branches.iter().filter(|branch| !branch.settings.is_empty());
    let names: HashSet<&[u8]> = branches.map(|branch| branch.name.as_bytes()).collect();
    edit(repo, |file| {
        let sections = file.sections_and_ids_by_name("branch").into_iter().flatten();
        let named = sections.filter_map(|(section, id)| {
            names.contains(section.header().subsection_name()?.as_bytes()).then_some(id)
        });
        for id in named.collect::<Vec<_>>() {
            file.remove_section_by_id(id);
        }
        Ok(())
    })
}

/// A branch that has a section again keeps that one.
pub fn restore(repo: &Repo, branches: &[&DeleteBranch]) -> Result<()> {
    edit(repo, |file| {
        let attempt = "cannot restore the branch's settings";
        for DeleteBranch { name, settings, .. } in branches {
            if !settings.is_empty() && file.section("branch", Some(name.as_str().into())).is_err() {
                let mut section = file.new_section("branch", name.as_str()).context(attempt)?;
                for (key, value) in settings {
                    section.push(key, Some(value.as_bytes().as_bstr())).context(attempt)?;
                }
            }
        }
        Ok(())
    })
}

fn edit(repo: &Repo, change: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let path = repo.common_dir.join("config").canonicalize();
    let path = path.context("cannot find the repository's settings")?;
    let attempt = "cannot read the repository's settings";
    let before = fs::read(&path).context(attempt)?;
    let file = File::from_bytes_no_includes(&before, Metadata::api(), Default::default());
    let mut file = file.context(attempt)?;
    let unchanged = file.to_bstring();
    change(&mut file)?;
    let after = file.to_bstring();
    if after == unchanged { Ok(()) } else { coda::file::swap(&path, &before, &after) }
}
