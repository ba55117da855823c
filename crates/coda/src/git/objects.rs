//! Reads and writes commits, trees and blobs in process.

use std::{collections::BTreeSet, path::PathBuf, sync::Arc};

use bstr::ByteSlice;
use gix_fs::SharedPermissions;
use gix_object::{CommitRef, Exists, Find, FindHeader, Kind, TreeRefIter, Write, WriteTo, tree};
use serde::{Deserialize, Serialize};

use super::{ObjectId, unpacked::Unpacked};
use crate::{Context, Error, Result};

/// An object past this size is reported as unreadable rather than loaded.
const LARGEST_OBJECT_BYTES: u64 = 256 << 20;

/// The first seven digits of an id, as people are shown it.
pub fn short(id: &ObjectId) -> String {
    id.to_hex_with_len(7).to_string()
}

/// The object database. Clone it for each thread.
#[derive(Clone)]
pub struct Objects {
    database: gix_odb::HandleArc,
    pub hash: gix_hash::Kind,
}

/// What a tree holds under one name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Entry {
    pub mode: u16,
    pub id: ObjectId,
}

impl Entry {
    /// What `tree` holds at `path`, given a way to read trees.
    pub(crate) fn at<B: AsRef<[u8]>>(
        tree: ObjectId,
        path: &[u8],
        mut read: impl FnMut(&ObjectId) -> Result<B>,
    ) -> Result<Option<Self>> {
        let mut at = Self { mode: 0o040_000, id: tree };
        for name in path.split_str("/") {
            if !at.is_tree() {
                return Ok(None);
            }
            let listing = read(&at.id)?;
            let mut entries = TreeRefIter::from_bytes(listing.as_ref(), tree.kind());
            let found = entries.find(|it| it.as_ref().map_or(true, |it| it.filename == name));
            let found = found.transpose().context(format_args!("the tree {} is damaged", at.id))?;
            let Some(found) = found else { return Ok(None) };
            at = found.into();
        }
        Ok(Some(at))
    }

    pub fn is_tree(&self) -> bool {
        self.mode & 0o170_000 == 0o040_000
    }

    /// A file with contents: no folder, link or submodule.
    pub fn is_file(&self) -> bool {
        self.mode & 0o170_000 == 0o100_000
    }
}

impl From<gix_object::tree::EntryRef<'_>> for Entry {
    fn from(entry: gix_object::tree::EntryRef<'_>) -> Self {
        Self { mode: entry.mode.kind() as u16, id: entry.oid.to_owned() }
    }
}

#[derive(Debug, Clone)]
pub struct Commit {
    pub tree: ObjectId,
    pub parents: Vec<ObjectId>,
    /// When it was committed, in seconds since 1970.
    pub time: i64,
    pub author_email: String,
    pub message: String,
}

impl Commit {
    pub fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }
}

impl Objects {
    /// `shared` is the setting `core.sharedRepository`.
    pub(super) fn open(dir: PathBuf, hash: gix_hash::Kind, shared: Option<&str>) -> Result<Self> {
        let shared_repository_permissions = match shared.unwrap_or("umask") {
            "group" | "true" | "yes" | "on" | "1" => SharedPermissions::Group,
            "all" | "world" | "everybody" | "2" => SharedPermissions::Everybody,
            mode => match u32::from_str_radix(mode, 8) {
                Ok(mode @ 1..) => SharedPermissions::Explicit(mode),
                _ => SharedPermissions::Umask,
            },
        };
        let options = gix_odb::store::init::Options {
            decode_limits: gix_pack::data::DecodeLimits {
                max_entry_bytes: Some(LARGEST_OBJECT_BYTES),
                max_decode_workspace_bytes: Some(LARGEST_OBJECT_BYTES),
            },
            current_dir: Some(dir.clone()),
            shared_repository_permissions,
            ..Default::default()
        };
        let store = gix_odb::Store::at_opts(dir, hash, &mut std::iter::empty(), options)
            .context("cannot open the object database")?;
        let database = Arc::new(store).to_cache_arc().with_pack_cache(|| Box::new(Unpacked::new()));
        Ok(Self { database, hash })
    }

    /// The bytes of an object of the given kind, unpacked into `buffer`.
    pub fn read<'a>(&self, id: &ObjectId, kind: Kind, buffer: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        let short = id.to_hex_with_len(7);
        let found = self.database.try_find(id, buffer);
        match found.context(format_args!("cannot read the {kind} {short}"))? {
            Some(found) if found.kind == kind => Ok(found.data),
            Some(found) => Err(Error::new(format!("{short} is a {}, not a {kind}", found.kind))),
            None if id.is_empty_tree() => Ok(&[]),
            None => Err(Error::new(format!("this clone lacks the {kind} {short}"))),
        }
    }

    pub fn has(&self, id: &ObjectId) -> bool {
        self.database.exists(id).unwrap_or(false)
    }

    /// As [`Self::has`], but it may miss a pack that git has written since this was first asked. A
    /// miss costs far less.
    pub fn had(&self, id: &ObjectId) -> bool {
        self.database.contains_for_write(id)
    }

    /// An object's kind, and its size in bytes.
    pub fn header(&self, id: &ObjectId) -> Option<(Kind, u64)> {
        self.database.try_header(id).ok()?.map(|header| (header.kind, header.size))
    }

    /// The id that a blob with these bytes has.
    pub fn id_of(&self, bytes: &[u8]) -> Result<ObjectId> {
        gix_object::compute_hash(self.hash, Kind::Blob, bytes).context("cannot hash a file")
    }

    pub fn write_blob(&self, bytes: &[u8]) -> Result<ObjectId> {
        self.write(Kind::Blob, bytes)
    }

    pub fn write_tree<N: AsRef<str>>(
        &self,
        files: impl IntoIterator<Item = (N, Entry)>,
    ) -> Result<ObjectId> {
        let mut entries = Vec::new();
        for (name, file) in files {
            let (name, mode) = (name.as_ref(), u32::from(file.mode).try_into());
            let mode = mode.map_err(|mode| Error::new(format!("{name} has the mode {mode:o}")))?;
            entries.push(tree::Entry { mode, filename: name.into(), oid: file.id });
        }
        entries.sort();
        let mut content = Vec::new();
        gix_object::Tree { entries }.write_to(&mut content).context("cannot write a tree")?;
        self.write(Kind::Tree, &content)
    }

    /// Writes a commit that exists only to keep its tree and its parents from `git gc`.
    pub fn write_holder(
        &self,
        tree: ObjectId,
        parents: &BTreeSet<ObjectId>,
        message: &str,
    ) -> Result<ObjectId> {
        if tree.is_empty_tree() {
            self.write(Kind::Tree, b"")?;
        }
        let parents: String = parents.iter().map(|parent| format!("parent {parent}\n")).collect();
        let who = format!("git wrapup <> {} +0000", jiff::Timestamp::now().as_second());
        let text = format!("tree {tree}\n{parents}author {who}\ncommitter {who}\n\n{message}\n");
        self.write(Kind::Commit, text.as_bytes())
    }

    fn write(&self, kind: Kind, bytes: &[u8]) -> Result<ObjectId> {
        let attempt = "cannot write to the object database";
        let id = gix_object::compute_hash(self.hash, kind, bytes).context(attempt)?;
        // Replacing a file makes some file systems wait for the disk.
        match self.had(&id) {
            true => Ok(id),
            false => self.database.write_buf_with_known_id(kind, bytes, id).context(attempt),
        }
    }

    pub fn blob(&self, id: &ObjectId) -> Result<Vec<u8>> {
        Ok(self.read(id, Kind::Blob, &mut Vec::new())?.to_vec())
    }

    pub fn commit(&self, id: &ObjectId) -> Result<Commit> {
        let mut buffer = Vec::new();
        let commit = CommitRef::from_bytes(self.read(id, Kind::Commit, &mut buffer)?, self.hash)
            .context(format_args!("the commit {id} is damaged"))?;
        Ok(Commit {
            tree: commit.tree(),
            parents: commit.parents().collect(),
            time: commit.committer().map_or(0, |who| who.seconds()),
            author_email: commit.author().map(|who| who.email.to_string()).unwrap_or_default(),
            message: commit.message.to_str_lossy().into_owned(),
        })
    }

    /// The names and entries of one tree.
    pub fn tree(&self, id: &ObjectId) -> Result<Vec<(bstr::BString, Entry)>> {
        TreeRefIter::from_bytes(self.read(id, Kind::Tree, &mut Vec::new())?, self.hash)
            .map(|entry| entry.map(|entry| (entry.filename.into(), entry.into())))
            .collect::<Result<_, _>>()
            .context(format_args!("the tree {id} is damaged"))
    }

    /// What `tree` holds at `path`, whose parts are separated by `/`.
    pub fn entry(&self, tree: &ObjectId, path: &[u8]) -> Result<Option<Entry>> {
        Entry::at(*tree, path, |id| Ok(self.read(id, Kind::Tree, &mut Vec::new())?.to_vec()))
    }
}
