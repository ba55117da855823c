//! A proposal to write to the tracker, as the executor runs and journals it.

use coda::{Error, Result, git::Repo};
use serde::{Deserialize, Serialize};

use super::{
    api::{Folder, Tracker},
    connect,
    site::Site,
    write::{Way, Write},
};
use crate::{
    actions::{self, Act, Place},
    item::Proposal,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Action {
    pub(super) summary: String,
    pub(super) site: Option<Site>,
    /// Where the Markdown tickets are.
    pub(super) folder: Option<Folder>,
    pub(super) writes: Vec<Write>,
}

impl Action {
    /// With the full text of what it writes, and to be confirmed by name.
    pub fn proposal(self) -> Proposal {
        let preview = self.writes.iter().map(Write::shown).collect::<Vec<_>>().join("\n");
        Proposal {
            undoable: self.writes.iter().all(Write::is_reversible),
            preview: Some(preview),
            ..Proposal::new(self.summary.clone(), actions::Action::Forge(self)).by_name()
        }
    }

    /// The forge, if any write is for it. A number means nothing in another repository, and a
    /// journal does not get to say where a token goes.
    fn forge(&self, repo: &Repo) -> Result<Option<Box<dyn Tracker>>> {
        let Some(site) = self.site.as_ref().filter(|_| !self.writes.iter().all(Write::is_local))
        else {
            return Ok(None);
        };
        if Site::find(&repo.config)?.as_ref() != Some(site) {
            let error = Error::new(format!("this was for {}/{}", site.base, site.slug));
            return Err(error.hint("point the remote there again, or make the change by hand"));
        }
        Ok(Some(connect(repo, site)?))
    }

    fn go<'a>(&self, way: Way, repo: &Repo, writes: impl Iterator<Item = &'a Write>) -> Result<()> {
        let forge = self.forge(repo)?;
        for write in writes {
            match (&self.folder, forge.as_deref()) {
                (Some(folder), _) if write.is_local() => match (write, way) {
                    (Write::File { body, .. }, Way::Back) => {
                        write
                            .filed(folder)?
                            .map(|ticket| folder.unfile(&ticket, body))
                            .transpose()?;
                    }
                    _ => write.go(way, folder)?,
                },
                (_, Some(forge)) => write.go(way, forge)?,
                _ => return Err(Error::new("there is no tracker to write to")),
            }
            coda::fault::point("wrote to the tracker");
        }
        Ok(())
    }
}

impl Act for Action {
    fn perform(&mut self, place: &Place) -> Result<()> {
        self.go(Way::Forward, place.repo, self.writes.iter())
    }

    fn reverse(&self, place: &Place) -> Result<()> {
        self.go(
            Way::Back,
            place.repo,
            self.writes.iter().rev().filter(|write| write.is_reversible()),
        )
    }
}
