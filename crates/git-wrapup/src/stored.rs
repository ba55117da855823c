//! Writes our own files so that a crash leaves the old one or the new one.

use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use coda::{Context, Error, Result, file};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Makes `dir` and its missing parents, readable by the user alone.
pub fn private_dir(dir: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(dir).map_err(|cause| Error::write(dir, cause))
}

/// Replaces `path` with `value` as JSON, readable by the user alone, and waits for the disk.
pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    private_dir(path.parent().expect("a stored file is in a folder"))?;
    let json =
        serde_json::to_vec(value).context(format_args!("cannot write {}", path.display()))?;
    file::replace_privately(path, &json)
}

/// For `#[serde(with = "stored::path")]`: a path as a string, or as its bytes if it is not UTF-8.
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

/// For `#[serde(with = "stored::hex")]`: an object id as git prints it.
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
