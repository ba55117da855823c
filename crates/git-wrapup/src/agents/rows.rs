//! Reads a file of JSON rows that can be gigabytes long, in a bounded amount of memory.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
};

use jiff::Timestamp;
use memchr::memmem::Finder;

/// A longer row is skipped. A model can write no call that is a tenth as long.
const MAX_ROW: usize = 8 << 20;
const BUFFER: usize = 128 << 10;

/// Gives `take` each row from `offset` on, with the offset of its start, for as long as that returns
/// true. Returns the offset of the first row that is unread or still being written.
pub fn read(
    mut file: &File,
    mut offset: u64,
    mut take: impl FnMut(&[u8], u64) -> bool,
) -> io::Result<u64> {
    file.seek(SeekFrom::Start(offset))?;
    let (mut reader, mut long_row) = (BufReader::with_capacity(BUFFER, file), Vec::new());
    loop {
        let buffer = reader.fill_buf()?;
        let (length, goes_on) = if let Some(end) = memchr::memchr(b'\n', buffer) {
            let goes_on = take(&buffer[..end], offset);
            reader.consume(end + 1);
            (end + 1, goes_on)
        } else {
            long_row.clear();
            let length = (&mut reader).take(MAX_ROW as u64).read_until(b'\n', &mut long_row)?;
            if length == MAX_ROW && !long_row.ends_with(b"\n") {
                (length + reader.skip_until(b'\n')?, true)
            } else if long_row.ends_with(b"\n")
                || serde_json::from_slice::<serde::de::IgnoredAny>(&long_row).is_ok()
            {
                (length, take(&long_row, offset))
            } else {
                return Ok(offset);
            }
        };
        offset += length as u64;
        if !goes_on {
            return Ok(offset);
        }
    }
}

/// Parses a row. An editor may have put a byte order mark before the first.
pub fn parse<'a, T: serde::Deserialize<'a>>(row: &'a [u8]) -> Option<T> {
    serde_json::from_slice(row.strip_prefix("\u{feff}".as_bytes()).unwrap_or(row)).ok()
}

/// Finds a key of a row without parsing it, which would take many times as long.
pub struct Key(Finder<'static>);

impl Key {
    /// `quoted` has its quotes. Inside a string they would be escaped, so only a key or a whole value matches.
    pub fn new(quoted: &'static str) -> Self {
        Self(Finder::new(quoted))
    }

    pub fn is_in(&self, row: &[u8]) -> bool {
        self.0.find(row).is_some()
    }

    /// The strings that it has as values, at any depth. They must have no escapes.
    pub fn values<'a>(&'a self, row: &'a [u8]) -> impl Iterator<Item = &'a str> {
        self.0.find_iter(row).filter_map(|at| {
            let rest = row[at + self.0.needle().len()..].trim_ascii_start().strip_prefix(b":")?;
            let rest = rest.trim_ascii_start().strip_prefix(b"\"")?;
            str::from_utf8(&rest[..memchr::memchr(b'"', rest)?]).ok()
        })
    }
}

/// The times in some rows. Every agent calls them `timestamp`.
pub fn times(rows: &[u8]) -> impl Iterator<Item = Timestamp> {
    static TIMESTAMP: std::sync::LazyLock<Key> =
        std::sync::LazyLock::new(|| Key::new("\"timestamp\""));
    TIMESTAMP.values(rows).filter_map(|time| time.parse().ok())
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_row_that_is_too_long_or_unfinished_costs_only_itself() {
        let (long, too_long) = ("1".repeat(3 * BUFFER), "2".repeat(MAX_ROW + 1));
        let mut file = tempfile::tempfile().unwrap();
        write!(file, "{{}}\n{long}\n{too_long}\n[]\n{{\"half").unwrap();
        let lengths_from = |file: &File, offset| {
            let mut lengths = Vec::new();
            let keep = |row: &[u8], _| {
                lengths.push(row.trim_ascii().len());
                true
            };
            (read(file, offset, keep).unwrap(), lengths)
        };
        let (offset, lengths) = lengths_from(&file, 0);
        assert_eq!(lengths, [2, long.len(), 2]);
        write!(file, "\":1}}").unwrap();
        assert_eq!(lengths_from(&file, offset).1, ["{\"half\":1}".len()]);
    }
}
