//! What the items of the forge have in common: their words, their proposals, and dismissing them.

use coda::text::shell_word;

use crate::{
    model::{
        Item, Proposal,
        action::Dismiss,
        tracker::{Key, TrackerAction, Write},
    },
    sources::forge::facts::ForgeFacts,
};

impl ForgeFacts {
    /// As a comment on the forge would write it.
    pub fn reference(&self, key: &Key) -> String {
        match (key, &self.site) {
            (Key::Pull(number), Some(site)) => site.pull(*number),
            _ => key.to_string(),
        }
    }

    pub fn proposal(&self, summary: impl Into<String>, writes: Vec<Write>) -> Proposal {
        let folder = self.conventions.folder().filter(|_| writes.iter().any(Write::is_local));
        let (summary, site) = (summary.into(), self.site.clone());
        TrackerAction { summary, site, folder, writes, filed: None }.proposal()
    }
}

/// Someone's words inside a reason, on one line and not too long for it.
pub fn quoted(text: &str) -> String {
    const MOST: usize = 60;
    let text = coda::text::line(text.trim());
    let more = if text.chars().count() > MOST { "…" } else { "" };
    format!("“{}{more}”", text.chars().take(MOST).collect::<String>())
}

/// Lets `discard` dismiss `item`, which rests on `grounds`.
pub fn offer_dismissal(item: &mut Item, grounds: impl Iterator<Item = impl ToString>) {
    let grounds = grounds.map(|ground| (item.id.to_string(), ground.to_string())).collect();
    item.discard =
        Some(Proposal::new("dismiss it, and leave the tracker as it is", Dismiss { grounds }));
    let command = format!("git wrapup discard {}", shell_word(&item.id.to_string()));
    item.prove("if it is right as it stands, dismiss this", Some(command));
}
