//! Names and lays out a decision record like the latest one in its folder.

use std::{fs, path::Path};

use jiff::{civil::Date, tz::TimeZone};

use super::note::Note;

/// A record's file name: `ADR-007_a.md` is `ADR-`, 7 in three digits, and `_a.md`.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Name {
    number: u64,
    prefix: String,
    width: usize,
    rest: String,
}

impl Name {
    fn parse(name: &str) -> Option<Self> {
        let (prefix, rest) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
        let (digits, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        let (number, width) = (digits.parse().ok()?, digits.len());
        let name = Self { number, prefix: prefix.into(), width, rest: rest.into() };
        (prefix.len() <= 4).then_some(name)
    }
}

/// The records of one folder.
pub struct Series {
    latest: Name,
    /// The text of the latest.
    example: String,
    /// How many are to follow it so far.
    added: u64,
}

impl Series {
    pub fn read(folder: &Path) -> Self {
        let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|file| file.path());
        let named = files.filter(|file| file.is_file());
        let named =
            named.filter_map(|file| Some((Name::parse(file.file_name()?.to_str()?)?, file)));
        let (latest, example) = match named.max() {
            Some((name, file)) => (name, fs::read_to_string(file).unwrap_or_default()),
            None => (Name { width: 4, ..Name::default() }, String::new()),
        };
        Self { latest, example, added: 0 }
    }

    /// The file name and the text of the next record.
    pub fn add(&mut self, note: &Note) -> (String, String) {
        self.added += 1;
        let Name { number: last, prefix, width, rest } = &self.latest;
        let number = last.saturating_add(self.added);
        let (title, text) = (note.title(), &note.text);
        let date = TimeZone::system().to_datetime(note.at).date();
        let key = if *width == 8 && *last > 19_000_000 {
            date.strftime("%Y%m%d").to_string()
        } else if format!("{last}{rest}").get(..10).is_some_and(|it| it.parse::<Date>().is_ok()) {
            date.to_string()
        } else {
            format!("{number:0width$}")
        };
        let separator = if rest.starts_with('_') { '_' } else { '-' };
        let name = format!("{prefix}{key}{separator}{}.md", coda::record::slug(&title));

        let mut lines = self.example.trim_start_matches('\u{feff}').lines();
        let heading = lines.find_map(|line| line.strip_prefix("# ")).unwrap_or_default();
        let is_numbered = heading.starts_with(&format!("{last}. "));
        let label = if is_numbered { format!("{number}. ") } else { String::new() };
        let mut page = format!("# {label}{title}\n\n");
        if self.example.contains("## Status") {
            page += &format!("Date: {date}\n\n## Status\n\nAccepted\n\n## Decision\n\n");
        }
        (name, format!("{page}{text}\n"))
    }
}
