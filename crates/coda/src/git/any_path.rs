//! For `#[serde(with = "any_path")]`: a path as a string, or as its bytes if it is not UTF-8.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub fn serialize<S: Serializer>(path: &Path, to: S) -> Result<S::Ok, S::Error> {
    match path.to_str() {
        Some(text) => text.serialize(to),
        None => path.as_os_str().serialize(to),
    }
}

pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<PathBuf, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Stored {
        Text(PathBuf),
        Bytes(OsString),
    }
    Ok(match Stored::deserialize(from)? {
        Stored::Text(path) => path,
        Stored::Bytes(bytes) => bytes.into(),
    })
}
