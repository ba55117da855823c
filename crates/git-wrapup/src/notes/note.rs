//! One note, and the title and name that are made of its words.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::session::entry::NoteKind;

const TITLE_CHARS: usize = 80;

#[derive(Debug, Serialize, Deserialize)]
pub struct Note {
    pub version: u32,
    pub kind: NoteKind,
    pub text: String,
    pub home: Option<String>,
    pub session: String,
    pub at: Timestamp,
}

impl Note {
    /// The first few words of the title, not ending on "the" or "of".
    pub fn name(&self) -> String {
        let title = self.title();
        let words: Vec<&str> = title.split_whitespace().collect();
        let last =
            words.iter().take(5).rposition(|word| word.len() > 3).filter(|_| words.len() > 5);
        coda::record::slug(&words[..last.map_or(words.len().min(5), |last| last + 1)].join(" "))
    }

    /// The first sentence, cut at a word if it is long, and before any secret: names are made of it.
    pub fn title(&self) -> String {
        let line = self.text.lines().next().unwrap_or_default();
        let end = line.match_indices(". ").map(|(at, _)| at).find(|&at| {
            line[at + 2..].starts_with(char::is_uppercase)
                && !["e.g", "i.e"].iter().any(|word| line[..at].ends_with(word))
        });
        let sentence =
            line[..end.unwrap_or(line.len())].trim_start_matches(['#', ' ']).trim_end_matches('.');
        let cut = sentence.char_indices().nth(TITLE_CHARS).map(|(cut, _)| &sentence[..cut]);
        let mut title = cut.map_or(sentence, |cut| cut.rsplit_once(' ').map_or(cut, |it| it.0));
        while coda::secret::question(title).is_some() {
            title = title.rsplit_once(' ').map_or("", |(words, _)| words.trim_end());
        }
        match title {
            "" => "Untitled".into(),
            _ if title == sentence => title.into(),
            _ => format!("{title}…"),
        }
    }
}
