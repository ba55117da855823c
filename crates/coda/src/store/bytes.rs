//! From a record's bytes to its text. Most errors here lack a subject, which [`about`] adds.

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

use crate::git::{ObjectId, Objects};
use crate::record::MAX_BYTES;
use crate::{Context, Error, Result};

pub fn of_file(path: &Path) -> Result<Vec<u8>> {
    of_input(std::fs::File::open(path).context("cannot be read")?)
}

fn of_input(input: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(2048);
    input.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).context("cannot be read")?;
    limited(bytes)
}

pub fn of_blob(objects: &Objects, blob: &ObjectId) -> Result<Vec<u8>> {
    limited(objects.blob(blob).context("cannot be read")?)
}

fn limited(bytes: Vec<u8>) -> Result<Vec<u8>> {
    if bytes.len() > MAX_BYTES {
        return Err(Error::new("is over 1 MB, too large for a record"));
    }
    Ok(bytes)
}

/// The text, and what is wrong with it if some of it could not be read.
pub fn decode(bytes: &[u8]) -> (Cow<'_, str>, Option<&'static str>) {
    let (text, _, damaged) = encoding_rs::UTF_8.decode(bytes);
    let flaw = (damaged || text.contains('\0')).then_some("is not UTF-8 text; save it as UTF-8");
    (text, flaw)
}

/// The text, if none of it would be lost.
fn whole_text(bytes: Vec<u8>) -> Result<String> {
    let (text, flaw) = decode(&bytes);
    flaw.map_or(Ok(text.into_owned()), |flaw| Err(Error::new(flaw)))
}

/// Whether `bytes` are the content of `blob`.
pub fn hash_to(bytes: &[u8], blob: ObjectId) -> bool {
    gix_object::compute_hash(blob.kind(), gix_object::Kind::Blob, bytes).is_ok_and(|id| id == blob)
}

/// git may change line endings on the way to and from a working tree.
pub fn is_same_text(one: &[u8], other: &[u8]) -> bool {
    decode(one).0.lines().eq(decode(other).0.lines())
}

/// The text of a file that is, or is to become, a record.
pub fn read(path: &Path) -> Result<String> {
    of_file(path).and_then(whole_text).map_err(about(path.display()))
}

/// As [`read`], from the input called `name`.
pub fn read_from(name: &str, input: impl Read) -> Result<String> {
    of_input(input).and_then(whole_text).map_err(about(name))
}

/// Gives an error of this module its subject.
pub fn about(subject: impl std::fmt::Display) -> impl Fn(Error) -> Error {
    move |why| Error::new(format!("{subject} {why}"))
}
