//! A file that only saves time: a checksum, a version, and the data.
//!
//! One that is damaged, or from another version, is ignored and replaced.

use std::{fs, path::Path};

use serde::{Serialize, de::DeserializeOwned};

use crate::{Context, Result, file};

pub fn read<T: DeserializeOwned>(path: &Path, version: u32) -> Option<T> {
    let bytes = fs::read(path).ok()?;
    let (sum, rest) = bytes.split_first_chunk()?;
    let is_intact = *sum == crc32fast::hash(rest).to_le_bytes();
    let (written_as, data) = is_intact.then(|| postcard::take_from_bytes::<u32>(rest))?.ok()?;
    (written_as == version).then(|| postcard::from_bytes(data))?.ok()
}

/// The file is private, as it may describe commits that have since been removed.
pub fn write(path: &Path, version: u32, data: &impl Serialize) -> Result<()> {
    let bytes = postcard::to_vec(&(version, data)).context("cannot write a cache")?;
    let sum = crc32fast::hash(&bytes).to_le_bytes();
    file::replace(path, &[&sum, bytes.as_slice()].concat())?;
    file::make_private(path)
}
