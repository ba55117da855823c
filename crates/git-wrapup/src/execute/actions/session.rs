//! What the executor can do outside git.

use coda::{Error, Result, fault};

use super::act::{Act, StepContext};
use crate::{
    model::action::SessionAction,
    session::birth::{folder_birth, restore_birth},
    system::{engine::Engine, keep, process},
};

impl Act for SessionAction {
    fn prepare(&mut self, context: &StepContext) -> Result<()> {
        match self {
            Self::Publish { write, .. } => write.prepare(context)?,
            Self::PutAway { path, born } => *born = folder_birth(path),
            _ => {}
        }
        Ok(())
    }

    fn perform(&mut self, context: &StepContext) -> Result<()> {
        match self {
            Self::Stop { top } => process::stop(*top),
            Self::RemoveContainer { host, id } => Engine::at(host.clone())?.remove_container(id),
            Self::RemoveImage { host, id, tags } => {
                Engine::at(host.clone())?.remove_image(id, tags)
            }
            Self::PutAway { path, .. } => keep::put_away(path, &context.kept.join("files")),
            Self::Delete { path } => keep::delete_whole(&[path]),
            Self::Write(writing) => writing.perform(context),
            Self::Publish { note, write, .. } => {
                write.perform(context)?;
                fault::point("note published");
                keep::put_away(note, &context.kept.join("note"))
            }
        }
    }

    fn made(&self) -> Option<&str> {
        if let Self::Publish { write, .. } = self { write.made() } else { None }
    }

    fn reverse(&self, context: &StepContext) -> Result<()> {
        match self {
            Self::Stop { .. }
            | Self::RemoveContainer { .. }
            | Self::RemoveImage { .. }
            | Self::Delete { .. } => Err(Error::new("this cannot be undone")),
            Self::PutAway { path, born } => {
                let was_away = !keep::exists(path);
                keep::bring_back(&context.kept.join("files"), path)?;
                if let Some(born) = born.filter(|_| was_away) {
                    restore_birth(path, born);
                }
                Ok(())
            }
            Self::Write(writing) => writing.reverse(context),
            Self::Publish { note, write, .. } => {
                // The note comes back even if what was written has to stay.
                write.reverse(context).and(keep::bring_back(&context.kept.join("note"), note))
            }
        }
    }
}
