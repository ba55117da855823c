//! The writes to a tracker. Each looks before it acts, so that making one again, or reversing one
//! that was never made, changes nothing.

use coda::{Error, Result};
use serde::{Deserialize, Serialize};

use super::{
    api::{Change, Folder, Tracker},
    model::{Key, Place, Text, Ticket},
    prose::links,
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "write", rename_all = "kebab-case")]
pub enum Write {
    /// `status` is what a Markdown ticket had before.
    Close {
        on: Key,
        status: Option<String>,
    },
    Unlabel {
        on: Key,
        label: String,
    },
    Comment {
        on: Key,
        text: String,
    },
    /// Adds a paragraph, and leaves what was said as it stands.
    Append {
        place: Place,
        text: String,
    },
    /// Each link as it is, and as it is to be.
    Relink {
        place: Place,
        links: Vec<(String, String)>,
    },
    File {
        title: String,
        body: String,
        label: Option<String>,
        is_local: bool,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Way {
    Forward,
    Back,
}

impl Write {
    fn on(&self) -> Option<&Key> {
        match self {
            Self::Close { on, .. } | Self::Unlabel { on, .. } | Self::Comment { on, .. } => {
                Some(on)
            }
            Self::Append { place, .. } | Self::Relink { place, .. } => Some(&place.on),
            Self::File { .. } => None,
        }
    }

    pub fn is_local(&self) -> bool {
        matches!(self, Self::File { is_local: true, .. }) || matches!(self.on(), Some(Key::File(_)))
    }

    /// No forge lets whoever filed an issue take it back.
    pub fn is_reversible(&self) -> bool {
        !matches!(self, Self::File { is_local: false, .. })
    }

    /// All that it would write.
    pub fn shown(&self) -> String {
        let indented =
            |text: &str| text.lines().map(|line| format!("\n    {line}")).collect::<String>();
        match self {
            Self::Close { on: on @ Key::File(_), .. } => {
                format!("set the status of {on} to {}", Folder::RESOLVED)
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
                let label = label
                    .as_ref()
                    .map(|label| format!(" with the label {label}"))
                    .unwrap_or_default();
                format!("file an issue{label}:{}", indented(&format!("{title}\n\n{body}")))
            }
        }
    }

    /// Makes or reverses it. A write whose reply was lost may have happened, so after a failure it
    /// looks once more. `announce` is called first, unless there turns out to be nothing to write.
    pub fn go(
        &self,
        way: Way,
        tracker: &dyn Tracker,
        announce: impl Fn() -> Result<()>,
    ) -> Result<()> {
        let attempt = |only_look: bool| -> Result<Option<Result<()>>> {
            let make = |write: &dyn Fn() -> Result<()>| {
                if only_look { Ok(()) } else { announce().and_then(|()| write()) }
            };
            if let Self::File { title, body, label, .. } = self {
                let file = || tracker.file(title, body, label.as_deref());
                return Ok(self.filed(tracker)?.is_none().then(|| make(&file)));
            }
            let Some(on) = self.on() else { return Ok(None) };
            let (ticket, comments) = tracker.read(on)?;
            let mut edited = String::new();
            let change = self.outstanding(way, &ticket, &comments, &mut edited)?;
            Ok(change.map(|change| make(&|| tracker.change(&ticket, change))))
        };
        match attempt(false)? {
            Some(Err(error)) if !matches!(attempt(true), Ok(None)) => Err(error),
            _ => Ok(()),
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

    /// The change that is still needed, if any. The new text of an edit is kept in `edited`.
    fn outstanding<'a>(
        &'a self,
        way: Way,
        ticket: &'a Ticket,
        comments: &'a [Text],
        edited: &'a mut String,
    ) -> Result<Option<Change<'a>>> {
        let is_forward = way == Way::Forward;
        let (place, edit): (_, &dyn Fn(&str) -> String) = match self {
            Self::Close { .. } if is_forward => {
                return Ok(ticket.open.then_some(Change::Open(false)));
            }
            Self::Close { status: Some(name), .. } => {
                return Ok((ticket.labels == [Folder::RESOLVED])
                    .then_some(Change::Label { name, present: true }));
            }
            Self::Close { .. } => return Ok((!ticket.open).then_some(Change::Open(true))),
            Self::Unlabel { label, .. } => {
                let change = Change::Label { name: label, present: !is_forward };
                return Ok((ticket.labels.contains(label) == is_forward).then_some(change));
            }
            Self::Comment { text, .. } => {
                return Ok(
                    match comments.iter().rfind(|it| it.mine && plain(&it.body) == plain(text)) {
                        None => is_forward.then_some(Change::Comment(text)),
                        Some(made) => (!is_forward).then_some(Change::Uncomment(made)),
                    },
                );
            }
            Self::File { .. } => return Ok(None),
            Self::Append { place, text } => (place, &move |body| match body.contains(text) {
                false if is_forward => format!("{body}\n\n{text}"),
                true if !is_forward => body.replacen(&format!("\n\n{text}"), "", 1),
                _ => body.to_owned(),
            }),
            Self::Relink { place, links } => (place, &move |body| {
                let pairs = links
                    .iter()
                    .map(|(old, new)| if is_forward { (&**old, &**new) } else { (&**new, &**old) });
                links::rewrite(body, &pairs.collect::<Vec<_>>())
            }),
        };
        let text = comments
            .iter()
            .chain([&ticket.description])
            .find(|it| it.place.comment == place.comment);
        let Some(text) = text else {
            return if is_forward { Err(Error::new(format!("{place} is gone"))) } else { Ok(None) };
        };
        *edited = edit(&text.body);
        Ok((*edited != text.body).then_some(Change::Edit(text, edited)))
    }
}

/// Forges trim text and change its line endings.
fn plain(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
