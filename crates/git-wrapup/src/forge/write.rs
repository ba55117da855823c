//! The writes to a tracker. Each looks before it acts, so that making one again, or reversing one
//! that was never made, changes nothing.

use coda::{Error, Result};
use itertools::Itertools;

use super::{
    api::{Change, Tracker},
    model::{Text, Ticket},
    prose::links,
};
use crate::model::{
    Proposal,
    tracker::{Folder, Key, RESOLVED, TextLocation, TrackerAction, Write},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Back,
}

type Request<'a> = Box<dyn FnOnce(&dyn Tracker) -> Result<()> + 'a>;

impl Write {
    /// All that it would write.
    pub fn preview(&self) -> String {
        let indented = |text: &str| text.lines().map(|line| format!("\n    {line}")).join("");
        match self {
            Self::Close { on: Key::File(on), .. } => {
                format!("set the status of {on} to {RESOLVED}")
            }
            Self::Close { on, .. } => format!("close {on}"),
            Self::Unlabel { on, label } => format!("take the label {label} off {on}"),
            Self::Comment { on, text } => format!("comment on {on}:{}", indented(text)),
            Self::Append { place, text } => format!("add to {place}:{}", indented(text)),
            Self::Relink { place, links } => {
                let lines = links.iter().map(|(old, new)| format!("\n  - {old}\n  + {new}"));
                format!("in {place}:{}", lines.collect::<String>())
            }
            Self::File { title, body, label, .. } => {
                let label = label.iter().map(|label| format!(" with the label {label}")).join("");
                format!("file an issue{label}:{}", indented(&format!("{title}\n\n{body}")))
            }
        }
    }

    /// Makes or reverses it. A write whose reply was lost may have happened, so after a failure it
    /// looks once more. `announce` is called first, unless there turns out to be nothing to write.
    pub fn send(
        &self,
        direction: Direction,
        tracker: &dyn Tracker,
        announce: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let Some(request) = self.needed(direction, tracker)? else { return Ok(()) };
        announce()?;
        let outcome = request(tracker);
        // A forge may accept a change of labels or state from someone who has no right to it, and ignore it.
        if outcome.is_ok() && !matches!(self, Self::Close { .. } | Self::Unlabel { .. }) {
            return Ok(());
        }
        let ignored = Error::new("the forge accepted the change, and did not make it");
        match self.needed(direction, tracker) {
            Ok(None) => Ok(()),
            Ok(Some(_)) => {
                outcome.and(Err(ignored.hint("check that your token has permission to make it")))
            }
            Err(_) => outcome,
        }
    }

    /// An open issue that says just what this write would, whichever attempt filed it.
    pub fn filed(&self, tracker: &dyn Tracker) -> Result<Option<Ticket>> {
        let Self::File { title, body, is_local, .. } = self else { return Ok(None) };
        let is_it = |it: &Ticket| {
            let text = if *is_local { Folder::text(it, body) } else { &it.description.body };
            it.open && it.title.trim() == title && plain(text) == plain(body)
        };
        Ok(tracker.filed()?.into_iter().find(is_it))
    }

    /// The request that is still needed, if any.
    fn needed(&self, direction: Direction, tracker: &dyn Tracker) -> Result<Option<Request<'_>>> {
        if let Self::File { title, body, label, .. } = self {
            let file: Request = Box::new(|tracker| tracker.file(title, body, label.as_deref()));
            return Ok(self.filed(tracker)?.is_none().then_some(file));
        }
        let Some(on) = self.on() else { return Ok(None) };
        let (ticket, comments) = tracker.read(on)?;
        let change = match direction {
            Direction::Forward => self.making(&ticket, &comments)?,
            Direction::Back => self.reversing(&ticket, &comments),
        };
        let Some(change) = change else { return Ok(None) };
        Ok(Some(Box::new(move |tracker| tracker.change(&ticket, change))))
    }

    fn making(&self, ticket: &Ticket, comments: &[Text]) -> Result<Option<Change<'_>>> {
        let gone = |place| Error::new(format!("{place} is gone"));
        let at = |place| text_at(place, ticket, comments).ok_or_else(|| gone(place));
        Ok(match self {
            Self::Close { .. } => ticket.open.then_some(Change::Close),
            Self::Unlabel { label, .. } if !ticket.labels.contains(label) => None,
            Self::Unlabel { label, .. } => Some(Change::Unlabel(label)),
            Self::Comment { text, .. } if posted(text, comments).is_some() => None,
            Self::Comment { text, .. } => Some(Change::Comment(text)),
            Self::Append { place, text } => {
                let old = at(place)?;
                edit(old, format!("{}\n\n{text}", old.body)).filter(|_| !old.body.contains(text))
            }
            Self::Relink { place, links } => {
                let old = at(place)?;
                edit(old, links::rewrite(&old.body, links))
            }
            Self::File { .. } => None,
        })
    }

    fn reversing(&self, ticket: &Ticket, comments: &[Text]) -> Option<Change<'_>> {
        match self {
            Self::Close { on: Key::File(_), .. } if ticket.labels != [RESOLVED] => None,
            Self::Close { status: Some(name), .. } => Some(Change::Label(name)),
            Self::Close { .. } => (!ticket.open).then_some(Change::Reopen),
            Self::Unlabel { label, .. } if ticket.labels.contains(label) => None,
            Self::Unlabel { label, .. } => Some(Change::Label(label)),
            Self::Comment { text, .. } => posted(text, comments).cloned().map(Change::Uncomment),
            Self::Append { place, text } => {
                let now = text_at(place, ticket, comments)?;
                let (before, after) = now.body.split_once(text)?;
                // A browser saves the whole comment with its own line endings.
                let before = before.strip_suffix("\n\n").or(before.strip_suffix("\r\n\r\n"))?;
                edit(now, format!("{before}{after}"))
            }
            Self::Relink { place, links } => {
                let now = text_at(place, ticket, comments)?;
                let back: Vec<_> = links.iter().cloned().map(|(old, new)| (new, old)).collect();
                edit(now, links::rewrite(&now.body, &back))
            }
            Self::File { .. } => None,
        }
    }
}

fn text_at<'a>(place: &TextLocation, ticket: &'a Ticket, comments: &'a [Text]) -> Option<&'a Text> {
    comments.iter().chain([&ticket.description]).find(|it| it.place.comment == place.comment)
}

fn posted<'a>(text: &str, comments: &'a [Text]) -> Option<&'a Text> {
    comments.iter().rfind(|it| it.mine && plain(&it.body) == plain(text))
}

fn edit(text: &Text, body: String) -> Option<Change<'static>> {
    (body != text.body).then(|| Change::Edit(text.clone(), body))
}

/// Forges trim text and change its line endings.
fn plain(text: &str) -> String {
    text.split_whitespace().join(" ")
}

impl TrackerAction {
    /// It shows the full text of what it writes, and runs only when the user selects it.
    pub fn proposal(self) -> Proposal {
        let place = |write: &Write| match (&self.folder, &self.site) {
            (Some(folder), _) if write.is_local() => folder.root.display().to_string(),
            (_, site) => site.iter().map(|it| format!("{}/{}", it.server(), it.slug)).join(""),
        };
        let by_place = self.writes.chunk_by(|one, next| one.is_local() == next.is_local());
        let preview = |writes: &[Write]| {
            format!("In {}:\n{}", place(&writes[0]), writes.iter().map(Write::preview).join("\n"))
        };
        Proposal {
            undoable: self.writes.iter().all(Write::is_reversible),
            preview: Some(by_place.map(preview).join("\n")),
            ..Proposal::new(self.summary.clone(), self).by_name()
        }
    }
}
