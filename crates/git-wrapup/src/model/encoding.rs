//! How paths and object ids are written in our own JSON files.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// For `#[serde(with = "encoding::path")]`: a path as a string, or as its bytes if it is not UTF-8.
pub mod path {
    use super::{Deserialize, Deserializer, OsString, Path, PathBuf, Serialize, Serializer};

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
}

/// For `#[serde(with = "encoding::hex")]`: an object id as git prints it.
pub mod hex {
    use coda::git::ObjectId;

    use super::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(id: &ObjectId, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(id)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<ObjectId, D::Error> {
        String::deserialize(from)?.parse().map_err(serde::de::Error::custom)
    }
}
