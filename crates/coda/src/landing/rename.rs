//! Finds which file is a rename of another, by content.

use bstr::ByteSlice;
use itertools::Itertools;

use super::reader::Reader;
use crate::{Result, git::Entry};

/// Among more candidates than this, only one that kept its file name is compared by content.
const MAX_CANDIDATES: usize = 100;

/// A path, and what is there.
type File<'a> = (&'a [u8], Entry);

/// The file that is most like `to`, if any shares half of its content, as git's rule is.
pub fn closest<'a>(reader: &mut Reader, to: File, among: &[File<'a>]) -> Result<Option<File<'a>>> {
    let (path, file) = to;
    if among.is_empty() || !file.is_file() || file.id.is_empty_blob() {
        return Ok(None);
    }
    let same_name = |other: &[u8]| other.rsplit_str("/").next() == path.rsplit_str("/").next();
    let identical = among.iter().filter(|(_, entry)| entry.id == file.id);
    if let Some(found) = identical.max_by_key(|(other, _)| same_name(other)) {
        return Ok(Some(*found));
    }
    let text = reader.blob(&file.id)?;
    let lines = text.lines_with_terminator().counts();
    let mut best = None;
    for &(other, entry) in among {
        if !entry.is_file() || (among.len() > MAX_CANDIDATES && !same_name(other)) {
            continue;
        }
        let candidate = reader.blob(&entry.id)?;
        let longer = text.len().max(candidate.len());
        if text.len().min(candidate.len()) * 2 < longer {
            continue;
        }
        let mut left = lines.clone();
        let mut take =
            |line: &[u8]| left.get_mut(line).filter(|n| **n > 0).map(|n| *n -= 1).is_some();
        let shared: usize =
            candidate.lines_with_terminator().filter(|line| take(line)).map(<[u8]>::len).sum();
        let percent = shared * 100 / longer;
        if percent >= 50 && best.is_none_or(|(most, _)| percent > most) {
            best = Some((percent, (other, entry)));
        }
    }
    Ok(best.map(|(_, found)| found))
}
