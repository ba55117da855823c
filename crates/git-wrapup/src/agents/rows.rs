//! Reads a file of JSON rows that can be gigabytes long, in a bounded amount of memory.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
};

use jiff::Timestamp;
use memchr::memmem::Finder;
use serde::{
    Deserialize, Deserializer,
    de::{IgnoredAny, SeqAccess, Visitor},
};

/// A longer row is skipped. A model can write no call that is a tenth as long.
const MAX_ROW: usize = 7 << 20;
const BUFFER: usize = 128 << 10;

/// Gives `take` each row from `offset` on, with the offset of its start, for as long as that returns
/// true. Returns the offset of the first row that is unread or still being written.
pub fn read(
    mut file: &File,
    mut offset: u64,
    mut take: impl FnMut(&[u8], u64) -> bool,
) -> io::Result<u64> {
    file.seek(SeekFrom::Start(offset))?;
    // It is filled from `offset` on, with a row that is not yet whole or with part of one that is skipped.
    let (mut buffer, mut filled, mut is_skipping) = (vec![0; BUFFER], 0, false);
    loop {
        if buffer.len() - filled < BUFFER / 2 {
            buffer.resize(2 * buffer.len(), 0);
        }
        let (searched, mut start) = (filled, 0);
        filled += file.read(&mut buffer[searched..])?;
        if filled == searched {
            if parse::<IgnoredAny>(&buffer[..filled]).is_none() {
                return Ok(offset);
            }
            take(&buffer[..filled], offset);
            return Ok(offset + filled as u64);
        }
        for end in memchr::memchr_iter(b'\n', &buffer[searched..filled]).map(|at| searched + at) {
            let goes_on = std::mem::take(&mut is_skipping)
                || take(&buffer[start..end], offset + start as u64);
            start = end + 1;
            if !goes_on {
                return Ok(offset + start as u64);
            }
        }
        if is_skipping || filled - start > MAX_ROW {
            (start, is_skipping) = (filled, true);
        }
        buffer.copy_within(start..filled, 0);
        filled -= start;
        offset += start as u64;
    }
}

/// Parses a row. An editor may have put a byte order mark before the first.
pub fn parse<'a, T: Deserialize<'a>>(row: &'a [u8]) -> Option<T> {
    serde_json::from_str(str::from_utf8(row).ok()?.trim_start_matches('\u{feff}')).ok()
}

/// What a tool printed: a string, or a list of parts that have one. An agent that is written in JavaScript
/// may cut it in the middle of a character, which a `String` would refuse.
#[derive(Default)]
pub struct Printed(pub String);

impl<'de> Deserialize<'de> for Printed {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_bytes(Self::default())
    }
}

impl<'de> Visitor<'de> for Printed {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("text")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self, E> {
        Ok(Self(bstr::ByteSlice::to_str_lossy(bytes).into_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut parts: A) -> Result<Self, A::Error> {
        #[derive(Deserialize)]
        struct Part {
            text: Option<Printed>,
        }
        while let Some(Part { text }) = parts.next_element()? {
            self.0.extend(text.map(|text| text.0 + "\n"));
        }
        Ok(self)
    }
}

/// Finds a key of a row without parsing it, which would take many times as long.
pub struct Key(Finder<'static>);

impl Key {
    /// With its quotes, `text` matches only a key or a whole value: inside a string they would be escaped.
    pub fn new(text: &'static str) -> Self {
        Self(Finder::new(text))
    }

    pub fn is_in(&self, row: &[u8]) -> bool {
        self.0.find(row).is_some()
    }

    /// The row from the first match on.
    pub fn rest_of<'a>(&self, row: &'a [u8]) -> Option<&'a [u8]> {
        Some(&row[self.0.find(row)?..])
    }

    /// What follows its first colon.
    pub fn value<'a>(&self, row: &'a [u8]) -> Option<&'a [u8]> {
        self.after(row, self.0.find(row)?)
    }

    fn after<'a>(&self, row: &'a [u8], at: usize) -> Option<&'a [u8]> {
        Some(
            row[at + self.0.needle().len()..]
                .trim_ascii_start()
                .strip_prefix(b":")?
                .trim_ascii_start(),
        )
    }

    /// The strings that it has as values, at any depth. They must have no escapes.
    pub fn values<'a>(&'a self, row: &'a [u8]) -> impl Iterator<Item = &'a str> {
        self.0.find_iter(row).filter_map(|at| {
            let rest = self.after(row, at)?.strip_prefix(b"\"")?;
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
        let (long, too_long) = ("1".repeat(3 * BUFFER), "2".repeat(2 * MAX_ROW));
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
