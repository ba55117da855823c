//! Writes a decision into the worktree. It is neither staged nor committed.

use std::{fs, io, path::PathBuf};

use coda::{Context, Error, Result, fault};
use serde::{Deserialize, Serialize};

use super::home;
use crate::{
    actions::{Act, Place},
    keep, stored, user_file,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Writing {
    #[serde(with = "stored::path")]
    pub note: PathBuf,
    #[serde(with = "stored::path")]
    pub file: PathBuf,
    pub text: String,
    /// Otherwise the text joins the file's list of decisions.
    pub is_whole_file: bool,
}

/// Kept for undo, before the file is touched.
#[derive(Serialize, Deserialize)]
struct Edit {
    before: Option<String>,
    after: String,
    /// How many of the folders above the file are made for it.
    new_folders: usize,
}

impl Act for Writing {
    fn perform(&mut self, place: &Place) -> Result<()> {
        let before = user_file::read(&self.file)?;
        let after = match (&before, self.is_whole_file) {
            (None, true) => self.text.clone(),
            (Some(_), true) => {
                return Err(Error::new(format!("{} has appeared since", self.file.display())));
            }
            (_, false) => home::with_entry(before.as_deref().unwrap_or_default(), &self.text),
        };
        let new_folders = self.file.ancestors().skip(1).take_while(|it| !it.exists()).count();
        let edit = Edit { before, after, new_folders };
        stored::write_json(&place.kept.join("edit.json"), &edit)?;
        user_file::replace(&self.file, &edit.after)?;
        fault::point("decision written");
        keep::put_away(&self.note, &place.kept.join("note"))
    }

    fn reverse(&self, place: &Place) -> Result<()> {
        let edit: Edit = match fs::read(place.kept.join("edit.json")) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(()),
            kept => serde_json::from_slice(&kept.context("cannot read what undo kept")?)
                .context("cannot read what undo kept")?,
        };
        let now = user_file::read(&self.file)?;
        if now.as_ref() == Some(&edit.after) {
            match &edit.before {
                Some(before) => user_file::replace(&self.file, before)?,
                None => {
                    fs::remove_file(&self.file).map_err(|cause| Error::write(&self.file, cause))?
                }
            }
        } else if now != edit.before {
            return Err(Error::new(format!("{} has been edited since", self.file.display()))
                .hint("take the decision out by hand"));
        }
        // One that has been put to other use is not empty, and stays.
        let _ = self.file.ancestors().skip(1).take(edit.new_folders).try_for_each(fs::remove_dir);
        keep::bring_back(&place.kept.join("note"), &self.note)
    }
}
