//! Names a decision record like the others in its folder.

use std::{fs, path::Path};

use coda::store::decode;
use itertools::Itertools;
use jiff::{civil::Date, tz::TimeZone};

use super::{note::Note, skeleton::Skeleton};
use crate::system::markdown;

/// How many of the latest records show which headings are usual.
const MAX_EXAMPLES: usize = 6;

/// What a record's name begins with.
#[derive(Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Scheme {
    /// `2024-05-31`
    DashedDate,
    /// `20240531`
    Date,
    #[default]
    Number,
}

/// A record's file name: `ADR-007_a.md` is `ADR-`, 7 in three digits, and `_a.md`.
#[derive(Default, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Name {
    number: u64,
    rest: String,
    prefix: String,
    width: usize,
    scheme: Scheme,
}

impl Name {
    fn parse(name: &str) -> Option<Self> {
        let (prefix, key) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
        let (digits, rest) = key.split_at(key.find(|c: char| !c.is_ascii_digit())?);
        let (number, width) = (digits.parse().ok()?, digits.len());
        let scheme = match key.get(..10).map(str::parse::<Date>) {
            _ if width == 8 && number > 19_000_000 => Scheme::Date,
            Some(Ok(_)) => Scheme::DashedDate,
            _ => Scheme::Number,
        };
        let is_record = prefix.len() <= 4 && !rest.to_lowercase().starts_with("-template.");
        is_record.then(|| Self { number, prefix: prefix.into(), width, rest: rest.into(), scheme })
    }
}

pub fn is_record(name: &str) -> bool {
    Name::parse(name).is_some()
}

/// The records of one folder.
pub struct Series {
    latest: Name,
    /// The texts of the latest records, newest first.
    examples: Vec<String>,
    /// How many are to follow so far.
    added: u64,
}

impl Series {
    pub fn read(folder: &Path) -> Self {
        let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|file| file.path());
        let named = files.filter(|file| file.is_file());
        let named =
            named.filter_map(|file| Some((Name::parse(file.file_name()?.to_str()?)?, file)));
        // A folder may have a stray file that is named in another way.
        let ways = named.into_group_map_by(|(name, _)| (name.scheme, name.prefix.clone()));
        let records = ways.into_iter().max_by_key(|(way, all)| (all.len(), way.clone()));
        let records = records.into_iter().flat_map(|(_, all)| all).sorted().rev().collect_vec();
        let pages = records.iter().filter(|(name, _)| name.rest.to_lowercase().contains(".md"));
        let text = |file| markdown::tidied(&decode(&fs::read(file).unwrap_or_default()).0);
        Self {
            examples: pages.take(MAX_EXAMPLES).map(|(_, file)| text(file)).collect(),
            latest: records.first().map_or(Name { width: 4, ..Name::default() }, |it| it.0.clone()),
            added: 0,
        }
    }

    /// The file name and the text of the next record.
    pub fn add(&mut self, note: &Note) -> (String, String) {
        self.added += 1;
        let Name { number: last, prefix, width, rest, scheme } = &self.latest;
        let (number, title) = (last.saturating_add(self.added), note.title());
        let date = TimeZone::system().to_datetime(note.at).date();
        let key = match scheme {
            Scheme::Date => date.strftime("%Y%m%d").to_string(),
            Scheme::DashedDate => date.to_string(),
            Scheme::Number => format!("{number:0width$}"),
        };
        let separator = if rest.starts_with('_') { '_' } else { '-' };
        let name = format!("{prefix}{key}{separator}{}.md", coda::record::slug(&title));
        let numbers = (*scheme == Scheme::Number).then_some((*last, number));
        (name, Skeleton { title: &title, text: &note.text, date, numbers }.like(&self.examples))
    }
}
