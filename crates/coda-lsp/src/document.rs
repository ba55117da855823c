//! An open buffer, and what it is to this server: a record, other Markdown, or neither.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use coda::record::Outline;
use lsp_types::{
    TextDocumentContentChangeEvent as Change, TextDocumentItem, TextEdit, Uri, WorkspaceEdit,
};

use crate::{
    index::Index,
    repo_view::RepoView,
    text::{Encoding, Text},
};

/// A larger document is left alone.
pub const MAX_BYTES: usize = 20_000_000;

/// Cheap to clone: a request takes a copy, and typing goes on.
#[derive(Debug, Clone)]
pub struct Document {
    pub uri: Uri,
    /// `None` for a buffer that is no file, such as an untitled one.
    pub path: Option<PathBuf>,
    pub version: i32,
    pub text: Arc<Text>,
    pub index: Arc<Index>,
    pub is_markdown: bool,
    /// It has changed since it was opened or saved.
    pub is_edited: bool,
    /// It is a draft that was discarded while it was open, and has not been typed in since.
    pub is_as_discarded: bool,
    /// Its file's modification time when it was opened or saved.
    modified: Option<SystemTime>,
    /// `None` until the repository has been read for it.
    pub repo_view: Option<Arc<RepoView>>,
}

impl Document {
    pub fn new(item: TextDocumentItem, encoding: Encoding) -> Self {
        let path = file_of(&item.uri);
        let extension = Path::new(item.uri.path()).extension().unwrap_or_default();
        Self {
            is_markdown: item.language_id.as_str() == "markdown"
                || ["md", "markdown"].iter().any(|md| extension.eq_ignore_ascii_case(md)),
            modified: modified(path.as_deref()),
            path,
            uri: item.uri,
            version: item.version,
            text: Arc::new(Text::new(item.text, encoding)),
            index: Arc::default(),
            is_edited: false,
            is_as_discarded: false,
            repo_view: None,
        }
    }

    pub fn edit(&mut self, version: i32, changes: Vec<Change>) {
        for change in changes {
            let (range, text) = match change {
                Change::TextDocumentContentChangePartial(part) => (Some(part.range), part.text),
                Change::TextDocumentContentChangeWholeDocument(whole) => (None, whole.text),
            };
            let new = Arc::make_mut(&mut self.text).replace(range, &text);
            Arc::make_mut(&mut self.index).note_edit(&self.text, new);
            self.is_edited = true;
            self.is_as_discarded = false;
        }
        self.version = version;
    }

    /// Reads what the edits so far have changed. Call it before any feature reads the index.
    pub fn update_index(&mut self) {
        if !self.index.is_current && self.is_served() {
            Arc::make_mut(&mut self.index).update(&self.text);
        }
    }

    /// Returns the view that it had.
    pub fn set_repo_view(&mut self, view: Arc<RepoView>) -> Option<Arc<RepoView>> {
        let was_open = self.repo_view.as_ref().is_some_and(|old| !old.is_discarded);
        self.is_as_discarded |= was_open && view.is_discarded;
        self.repo_view.replace(view)
    }

    pub fn mark_saved(&mut self) {
        self.is_edited = false;
        self.modified = modified(self.path.as_deref());
    }

    /// Whether the buffer counts, and not its file. A buffer may be opened with unsaved text, so it
    /// counts unless only the file has changed since.
    pub fn overrides_its_file(&self) -> bool {
        self.is_edited
            || modified(self.path.as_deref()).is_none_or(|now| Some(now) == self.modified)
    }

    pub fn source(&self) -> &str {
        self.text.as_str()
    }

    /// Whether the server has anything to say about it.
    pub fn is_served(&self) -> bool {
        self.is_markdown || self.has_front_matter_of_record()
    }

    /// A record is known by its folder or its front matter. `None` until the repository is read.
    pub fn is_known_record(&self) -> Option<bool> {
        Some(self.repo_view.as_ref()?.name.is_some() || self.has_front_matter_of_record())
    }

    pub fn has_front_matter_of_record(&self) -> bool {
        // Front matter is at the top, and most documents have none.
        let top = &self.source()[..self.source().floor_char_boundary(16_384)];
        top.trim_start_matches('\u{feff}').trim_start().starts_with("---")
            && Outline::of(top).is_record()
    }

    /// The edit that makes it read as it was committed.
    pub fn restoring(&self, committed: &str) -> TextEdit {
        self.text.edit(0..self.source().len(), committed.trim_start_matches('\u{feff}'))
    }

    pub fn changed_by(&self, edit: TextEdit) -> WorkspaceEdit {
        WorkspaceEdit::new(Some(HashMap::from([(self.uri.clone(), vec![edit])])), None, None)
    }
}

fn modified(file: Option<&Path>) -> Option<SystemTime> {
    file?.metadata().ok()?.modified().ok()
}

pub fn file_of(uri: &Uri) -> Option<PathBuf> {
    // `to_file_path` takes any scheme, such as that of an old revision in VS Code.
    uri.to_file_path().ok().filter(|_| uri.scheme() == "file")
}
