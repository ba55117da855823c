//! The closure summary, with whatever the person chose to write.

use std::path::PathBuf;

use itertools::Itertools;

use super::destination::Destination;
use super::folders::{Store, today};
use super::record_ref::{self, RECORD_REF, REFLECTIONS};
use crate::record::{MAX_BYTES, name};
use crate::{Error, Result, file, text};

const PLUGIN_REFLECTIONS: &str = "reflections/active";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reflection {
    pub landed: Vec<String>,
    /// File names.
    pub parked: Vec<String>,
    pub closed: Vec<String>,
    /// The person's own words. Nothing is ever put here for them.
    pub words: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Saved {
    pub path: PathBuf,
    /// It is in the working tree but committed only to the record ref, because the branch is not one to commit to.
    pub awaits_branch: bool,
}

impl Reflection {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    fn render(&self, date: &str) -> String {
        let parts =
            [("landed", &self.landed), ("parked", &self.parked), ("no longer live", &self.closed)];
        let named = parts.iter().filter(|(_, names)| !names.is_empty());
        let closed = named.map(|(verb, names)| format!("{verb} {}", names.join(", "))).join("; ");
        let closed = if closed.is_empty() { "nothing landed, nothing parked" } else { &closed };
        let mut text = format!("- **Date**: {date}\n- **Closed**: {}\n", text::line(closed));
        for words in &self.words {
            // Indented, later lines stay inside their entry whatever they begin with.
            let mut lines = words.trim().split(['\n', '\r']).filter(|line| !line.is_empty());
            text += &format!("- **Reflection**: {}\n", lines.join("\n  "));
        }
        text
    }
}

impl Store {
    /// Saves and commits a reflection.
    pub fn reflect(&self, reflection: &Reflection) -> Result<Saved> {
        let date = today();
        let text = reflection.render(&date);
        if text.len() > MAX_BYTES {
            return Err(Error::new("the reflection is over 1 MB")
                .hint("keep long text in a file, and name the file"));
        }
        let lock = self.lock()?;
        let refs = self.repo.refs()?;
        let plugins = self.repo.work_dir.as_ref().map(|top| top.join(PLUGIN_REFLECTIONS));
        let plugins = plugins.filter(|folder| folder.is_dir());
        let place = match plugins {
            Some(_) if self.branch_takes(PLUGIN_REFLECTIONS, &refs) => Destination::Branch,
            Some(_) => Destination::RecordRef,
            None => self.place(&refs),
        };
        let awaits_branch = plugins.is_some() && place == Destination::RecordRef;
        let folder = plugins.unwrap_or_else(|| self.folder(place).join(REFLECTIONS));
        let on_ref = record_ref::files(&self.repo.objects()?, refs.id(RECORD_REF))?;
        // With the time in it, the summaries of different branches do not collide when they merge.
        let wanted = format!("{date}-closed-{}.md", jiff::ZonedDateTime::now().strftime("%H%M%S"));
        let nested = |name: &str| format!("{REFLECTIONS}/{name}");
        let name = name::first_free(&wanted, |name| {
            !folder.join(name).exists() && !on_ref.contains_key(&nested(name))
        });
        let path = folder.join(&name);
        let shown = path.display();
        lock.if_killed(&format!("saving the closure summary in {shown} was interrupted"))?;
        file::create(&path, text.as_bytes())?;
        let subject = "Add a closure summary";
        let committed = match place {
            Destination::Branch => self.commit_to_branch(&path, subject),
            Destination::RecordRef => {
                record_ref::add(&self.repo, &refs, &nested(&name), &text, subject)
            }
        };
        committed.map_err(|cause| {
            Error::new(format!("the commit failed ({cause}); the summary stays in {shown}"))
        })?;
        Ok(Saved { path, awaits_branch })
    }
}
