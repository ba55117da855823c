//! One note, and the title and name that are made of its words.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::session::entry::NoteKind;

const MAX_TITLE_CHARS: usize = 100;
/// A clause that is shorter than this says too little to be a title.
const MIN_CLAUSE_BYTES: usize = 20;
const CLAUSE_ENDS: [&str; 10] =
    [", ", "; ", ": ", " (", " — ", " because ", " since ", " so that ", "，", "；"];

#[derive(Debug, Serialize, Deserialize)]
pub struct Note {
    pub version: u32,
    pub kind: NoteKind,
    pub text: String,
    pub home: Option<String>,
    /// The one that was given.
    pub title: Option<String>,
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

    /// The one that was given, or else the first sentence. A long one ends with a clause if it can,
    /// and each ends before any secret: names are made of it.
    pub fn title(&self) -> String {
        let line = self.text.split(['\n', '。']).next().unwrap_or_default();
        let end = line.match_indices(". ").map(|(at, _)| at).find(|&at| {
            line[at + 2..].starts_with(char::is_uppercase)
                && !["e.g", "i.e"].iter().any(|word| line[..at].ends_with(word))
        });
        let sentence =
            line[..end.unwrap_or(line.len())].trim_start_matches(['#', ' ']).trim_end_matches('.');
        let cut = sentence.char_indices().nth(MAX_TITLE_CHARS).map(|(cut, _)| &sentence[..cut]);
        let ends = CLAUSE_ENDS.iter().filter_map(|end| cut?.rfind(end));
        let clause = ends.max().filter(|end| *end >= MIN_CLAUSE_BYTES).map(|end| &sentence[..end]);
        let whole = self.title.as_deref().or(clause);
        let cut = cut.map(|cut| cut.rsplit_once(' ').map_or(cut, |it| it.0));
        let (mut title, sentence) = (whole.or(cut).unwrap_or(sentence), whole.unwrap_or(sentence));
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
