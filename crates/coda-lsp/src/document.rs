//! An open buffer, and what it is to this server: a record, other Markdown, or neither.

use std::{
    collections::HashMap,
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use coda::{
    git::Repo,
    record::{Outline, Section},
    thread,
};
use lsp_types::{TextDocumentContentChangeEvent, TextDocumentItem, TextEdit, Url, WorkspaceEdit};

use crate::{
    index::Index,
    standing::Standing,
    text::{Encoding, Text},
};

/// A larger document is left alone.
pub const MAX_BYTES: usize = 20_000_000;

/// Cheap to clone: a request takes a copy, and typing goes on.
#[derive(Debug, Clone)]
pub struct Document {
    pub uri: Url,
    /// `None` for a buffer that is no file, such as an untitled one.
    pub path: Option<PathBuf>,
    pub version: i32,
    pub text: Arc<Text>,
    index: Arc<Index>,
    pub is_markdown: bool,
    /// It has changed since it was opened or saved.
    is_edited: bool,
    /// When its file had last been written, as of then.
    written: Option<SystemTime>,
    /// The last reading of what the repository says of it.
    pub standing: Option<Arc<Standing>>,
}

impl Document {
    pub fn new(item: TextDocumentItem, encoding: Encoding) -> Self {
        let path = file_of(&item.uri);
        Self {
            is_markdown: is_markdown(&item),
            written: written(path.as_deref()),
            path,
            uri: item.uri,
            version: item.version,
            text: Arc::new(Text::new(item.text, encoding)),
            index: Arc::new(Index::unread()),
            is_edited: false,
            standing: None,
        }
    }

    pub fn edit(&mut self, change: &TextDocumentContentChangeEvent) {
        let new = Arc::make_mut(&mut self.text).replace(change.range, &change.text);
        Arc::make_mut(&mut self.index).note_edit(&self.text, new);
        self.is_edited = true;
    }

    /// Reads what the edits so far have changed. A [`Page`] is made only after this.
    pub fn catch_up(&mut self) {
        if !self.index.is_current() && self.is_served() {
            Arc::make_mut(&mut self.index).catch_up(&self.text);
        }
    }

    pub fn mark_saved(&mut self) {
        self.is_edited = false;
        self.written = written(self.path.as_deref());
    }

    /// Whether the buffer has the last word. It may have come with unsaved text, so it does unless
    /// its file alone has changed since.
    pub fn outranks_its_file(&self) -> bool {
        self.is_edited || written(self.path.as_deref()).is_none_or(|now| Some(now) == self.written)
    }

    pub fn source(&self) -> &str {
        self.text.as_str()
    }

    /// Whether the server has anything to say about it.
    pub fn is_served(&self) -> bool {
        self.is_markdown || self.has_front_matter_of_record()
    }

    /// A record is known by its place or by its front matter.
    pub fn is_record(&self, standing: &Standing) -> bool {
        standing.name.is_some() || self.has_front_matter_of_record()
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
        WorkspaceEdit::new(HashMap::from([(self.uri.clone(), vec![edit])]))
    }
}

fn written(file: Option<&Path>) -> Option<SystemTime> {
    file?.metadata().ok()?.modified().ok()
}

pub fn is_markdown(item: &TextDocumentItem) -> bool {
    let extension = Path::new(item.uri.path()).extension().unwrap_or_default();
    item.language_id == "markdown"
        || ["md", "markdown"].iter().any(|md| extension.eq_ignore_ascii_case(md))
}

pub fn file_of(uri: &Url) -> Option<PathBuf> {
    // `to_file_path` takes any scheme, such as that of an old revision in VS Code.
    uri.to_file_path().ok().filter(|_| uri.scheme() == "file")
}

/// A document with its outline and its standing: all that a feature reads.
pub struct Page<'a> {
    pub document: &'a Document,
    pub text: &'a Text,
    pub standing: &'a Standing,
    /// Empty unless it is a record: of other Markdown only the next actions are read.
    pub outline: Outline<'a>,
    pub is_record: bool,
}

impl<'a> Page<'a> {
    pub fn new(document: &'a Document, standing: &'a Standing) -> Self {
        let is_record = document.is_record(standing);
        let outline = if is_record { Outline::of(document.source()) } else { Outline::default() };
        Self { document, text: &document.text, standing, outline, is_record }
    }

    /// A record has one next action. Other Markdown has any number.
    pub fn next_actions(&self) -> &[Section] {
        self.outline.next_action().map_or(self.document.index.sections(), std::slice::from_ref)
    }

    /// The next actions that get the question.
    pub fn questions(&self) -> impl Iterator<Item = &Section> {
        let all = self.document.index.questions(self.document.source());
        all.filter(|section| self.outline.next_action().is_none_or(|own| own == *section))
    }

    /// The next action that the cursor is in, counting the blank space after it.
    pub fn next_action_at(&self, offset: usize) -> Option<&Section> {
        let sections = self.next_actions();
        let begun = sections.partition_point(|section| section.label.start <= offset);
        let last = sections[..begun].last()?;
        let gap = self.document.source().get(last.span.end..offset).unwrap_or_default();
        gap.trim_start().is_empty().then_some(last)
    }

    /// The files that the work around this document has changed. It runs git.
    pub fn changed_files(&self) -> Vec<String> {
        let Some(root) = &self.standing.root else { return Vec::new() };
        let here = Repo::open(root).and_then(|repo| thread::here(&repo));
        let mut files = here.map(|thread| thread.files).unwrap_or_default();
        files.retain(|file| self.document.path != Some(root.join(file)));
        files
    }

    pub fn slice(&self, span: &Range<usize>) -> &'a str {
        &self.text.as_str()[span.clone()]
    }
}
