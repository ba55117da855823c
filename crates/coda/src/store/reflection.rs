//! The closure summary, with whatever the person chose to write.

use std::path::PathBuf;

use super::place::Place;
use super::record_ref::{self, REFLECTIONS};
use super::{RECORD_REF, Secrets, Store, today};
use crate::record::{MAX_BYTES, name};
use crate::{Error, Result, file, secret, text};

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

    /// The list entry that says what landed and names each record.
    pub fn summary(&self) -> String {
        let parts =
            [("landed", &self.landed), ("parked", &self.parked), ("no longer live", &self.closed)];
        let named = parts.iter().filter(|(_, names)| !names.is_empty());
        let said: Vec<String> =
            named.map(|(verb, names)| format!("{verb} {}", names.join(", "))).collect();
        let said =
            if said.is_empty() { "nothing landed, nothing parked".into() } else { said.join("; ") };
        format!("- **Closed**: {}", text::line(&said))
    }

    fn render(&self, date: &str) -> String {
        let mut text = format!("- **Date**: {date}\n{}\n", self.summary());
        for words in &self.words {
            // Indented, later lines stay inside their entry whatever they begin with.
            let lines: Vec<&str> =
                words.trim().split(['\n', '\r']).filter(|line| !line.is_empty()).collect();
            text.push_str(&format!("- **Reflection**: {}\n", lines.join("\n  ")));
        }
        text
    }
}

impl Store {
    /// Saves and commits a reflection. With [`Secrets::Ask`], text shaped like a secret is an error whose
    /// message is the question, and nothing is written.
    pub fn reflect(&self, reflection: &Reflection, secrets: Secrets) -> Result<Saved> {
        let date = today();
        let text = reflection.render(&date);
        if text.len() > MAX_BYTES {
            return Err(Error::new("the reflection is over 1 MB")
                .hint("keep long text in a file, and name the file"));
        }
        if let Some(question) =
            secret::question(&reflection.words.join("\n")).filter(|_| secrets == Secrets::Ask)
        {
            return Err(
                Error::new(question).hint("nothing was written; to keep it, add --allow-secret")
            );
        }
        let lock = self.lock()?;
        let refs = self.repo.refs()?;
        let plugins = self
            .repo
            .work_dir
            .as_ref()
            .map(|top| top.join(PLUGIN_REFLECTIONS))
            .filter(|folder| folder.is_dir());
        let (place, folder) = match &plugins {
            Some(folder) if self.branch_takes(PLUGIN_REFLECTIONS, &refs) => {
                (Place::Branch, folder.clone())
            }
            Some(folder) => (Place::RecordRef, folder.clone()),
            None => {
                let place = self.place(&refs);
                (place, self.folder(place).join(REFLECTIONS))
            }
        };
        let on_ref = record_ref::files(&self.repo.objects()?, refs.id(RECORD_REF))?;
        // With the time in it, the summaries of different branches do not collide when they merge.
        let wanted = format!("{date}-closed-{}.md", jiff::ZonedDateTime::now().strftime("%H%M%S"));
        let (path, name) = name::alternatives(&wanted)
            .map(|name| (folder.join(&name), format!("{REFLECTIONS}/{name}")))
            .find(|(path, name)| !path.exists() && !on_ref.contains_key(name))
            .expect("there is always another number");
        lock.if_killed(&format!(
            "saving the closure summary in {} was interrupted",
            path.display()
        ))?;
        file::create(&path, text.as_bytes())?;
        self.commit_to(place, &path, &name, text.as_bytes(), "Add a closure summary").map_err(
            |cause| {
                Error::new(format!(
                    "the commit failed ({cause}); the summary stays in {}",
                    path.display()
                ))
            },
        )?;
        Ok(Saved { path, awaits_branch: plugins.is_some() && place == Place::RecordRef })
    }
}
