//! A document as the features read it.

use std::{ops::Range, sync::Arc};

use coda::{
    git::Repo,
    record::{Outline, Section},
    store::Store,
    thread,
};
use itertools::Itertools;
use lsp_types::Uri;

use crate::{document::Document, index, repo_view::RepoView, text::Text, workspace::Workspace};

/// How recent a feature needs the [`RepoView`] of a record to be.
#[derive(Clone, Copy, PartialEq)]
pub enum Freshness {
    /// For what an editor asks at every move of the cursor.
    Cached,
    Current,
}

pub struct Page<'a> {
    workspace: &'a Workspace,
    pub document: &'a Document,
    pub text: &'a Text,
    pub repo: Arc<RepoView>,
    /// Empty unless it is a record: of other Markdown only the next actions are read.
    pub outline: Outline<'a>,
    pub is_record: bool,
}

impl<'a> Page<'a> {
    /// The document at `uri`, if it is open and of a kind that is served.
    pub fn open(workspace: &'a Workspace, uri: &Uri, freshness: Freshness) -> Option<Self> {
        let document = workspace.documents.get(uri).filter(|document| document.is_served())?;
        let is_stale = freshness == Freshness::Current && document.is_known_record() == Some(true);
        let cached = document.repo_view.clone().filter(|_| !is_stale);
        let repo = cached.unwrap_or_else(|| workspace.read_repo_view(document));
        let is_record = repo.name.is_some() || document.has_front_matter_of_record();
        let outline = if is_record { Outline::of(document.source()) } else { Outline::default() };
        Some(Self { workspace, document, text: &document.text, repo, outline, is_record })
    }

    /// A record has one next action. Other Markdown has any number.
    pub fn next_actions(&self) -> &[Section] {
        match self.is_record {
            true => self.outline.next_action().map_or(&[], std::slice::from_ref),
            false => &self.document.index.sections,
        }
    }

    /// The next actions that get the question.
    pub fn questions(&self) -> impl Iterator<Item = &Section> {
        let source = self.document.source();
        let own = self.outline.next_action().filter(|own| index::wants_question(own, source));
        // The index reads every document as a hand-off.
        let others = (!self.is_record).then(|| self.document.index.questions(source));
        own.into_iter().chain(others.into_iter().flatten())
    }

    /// The next action that the cursor is in, counting the blank space after it.
    pub fn next_action_at(&self, offset: usize) -> Option<&Section> {
        let sections = self.next_actions();
        let begun = sections.partition_point(|section| section.label.start <= offset);
        let last = sections[..begun].last()?;
        let gap = self.document.source().get(last.span.end..offset).unwrap_or_default();
        gap.trim_start().is_empty().then_some(last)
    }

    /// The next action at `offset` that is written and is in no record yet.
    pub fn unparked_at(&self, offset: usize) -> Option<&Section> {
        self.next_action_at(offset).filter(|section| !self.is_record && !section.span.is_empty())
    }

    /// The files that the work around this document has changed: unsaved, uncommitted, and then
    /// committed on its branch. This runs git.
    pub fn changed_files(&self) -> Vec<String> {
        let Some(root) = &self.repo.root else { return Vec::new() };
        let read = || -> coda::Result<_> {
            let repo = Repo::open(root)?;
            let mut changed = thread::here(&repo)?.files(&repo);
            changed.retain(|file| root.join(file).exists());
            Ok((Store::open(&repo)?, changed))
        };
        let Ok((store, changed)) = read() else { return Vec::new() };
        let own = self.document.path.as_ref().and_then(|own| thread::in_checkout(root, own));
        let files = self.workspace.unsaved_in(root).into_iter().chain(changed).unique();
        files.filter(|file| Some(file) != own.as_ref() && !store.holds(&root.join(file))).collect()
    }

    pub fn slice(&self, span: &Range<usize>) -> &'a str {
        &self.text.as_str()[span.clone()]
    }
}
