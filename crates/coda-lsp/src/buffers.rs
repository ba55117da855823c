//! Keeps the open documents in step with the editor, and their diagnostics in step with both them
//! and the repository.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use lsp_types::{self as lsp, MessageType, Uri};
use tokio::{
    sync::mpsc::{self, UnboundedReceiver, UnboundedSender},
    time::{Instant, timeout_at},
};

use crate::{
    diagnostics,
    document::{self, Document},
    editor::Editor,
    page::{Freshness, Page},
    workspace::Workspace,
};

/// While someone works in a record, the repository is read again this often. Idle, it never is.
const REREAD_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Buffers {
    pub editor: Editor,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    workspace: Arc<Workspace>,
    /// For each document, tells its [`Buffers::read_repo`] task when the next reading is due.
    readers: HashMap<Uri, UnboundedSender<Instant>>,
}

impl State {
    fn documents(&mut self) -> &mut HashMap<Uri, Document> {
        &mut Arc::make_mut(&mut self.workspace).documents
    }
}

impl Buffers {
    pub fn new(editor: Editor, workspace: Workspace) -> Self {
        let state = State { workspace: Arc::new(workspace), ..State::default() };
        Self { editor, state: Arc::new(Mutex::new(state)) }
    }

    /// The folders and documents as they are now. Later edits do not reach this copy.
    pub fn snapshot(&self) -> Arc<Workspace> {
        let mut state = self.state();
        state.documents().values_mut().for_each(Document::update_index);
        state.workspace.clone()
    }

    pub fn open(&self, item: lsp::TextDocumentItem) {
        let (uri, version) = (item.uri.clone(), item.version);
        self.state().readers.remove(&uri);
        self.state().documents().insert(uri.clone(), Document::new(item, self.editor.encoding));
        self.text_changed(uri, version);
    }

    pub fn change(&self, params: lsp::DidChangeTextDocumentParams) {
        let uri = params.text_document.text_document_identifier.uri;
        if let Some(document) = self.state().documents().get_mut(&uri) {
            document.edit(params.text_document.version, params.content_changes);
        }
        self.text_changed(uri, params.text_document.version);
    }

    pub fn save(&self, uri: &Uri) {
        self.state().documents().get_mut(uri).map(Document::mark_saved);
        self.reread(uri, |_| Some(Duration::ZERO));
    }

    pub fn close(&self, uri: &Uri) {
        self.state().readers.remove(uri);
        if self.state().documents().remove(uri).is_some_and(|closed| closed.repo_view.is_some()) {
            self.editor.publish(uri.clone(), None, Vec::new());
        }
    }

    pub fn change_folders(&self, change: &lsp::WorkspaceFoldersChangeEvent) {
        Arc::make_mut(&mut self.state().workspace).change_folders(change);
        self.reread_records();
    }

    pub fn set_unsaved(&self, files: &[Uri]) {
        let files = files.iter().filter_map(document::file_of).collect();
        Arc::make_mut(&mut self.state().workspace).unsaved = files;
    }

    /// Notes that someone is working in a document, which the command line may have committed.
    pub fn touch(&self, uri: &Uri) {
        self.reread(uri, |document| document.is_known_record()?.then_some(REREAD_INTERVAL));
    }

    pub fn reread_records(&self) {
        for uri in self.snapshot().documents.keys() {
            self.reread(uri, |it| it.is_known_record().unwrap_or(true).then_some(Duration::ZERO));
        }
    }

    fn text_changed(&self, uri: Uri, version: i32) {
        let workspace = self.state().workspace.clone();
        let Some(document) = workspace.documents.get(&uri) else { return };
        if document.source().len() > document::MAX_BYTES {
            if document.is_markdown {
                let name = uri.path().rsplit('/').next().unwrap_or_default();
                let limit = document::MAX_BYTES / 1_000_000;
                let message = format!("{name} is over {limit} MB, so coda-lsp does not check it.");
                self.editor.say(MessageType::Info, &message);
            }
            return self.close(&uri);
        }
        self.touch(&uri);
        // The task runs once the waiting input is read, so a burst of keystrokes is parsed once.
        let buffers = self.clone();
        tokio::spawn(async move { buffers.publish(uri, Some(version)) });
    }

    /// Publishes a document's diagnostics, unless an edit has come since the version `only`.
    fn publish(&self, uri: Uri, only: Option<i32>) {
        let workspace = self.snapshot();
        // Until the repository has been read, a hint might land on a committed record.
        let document = workspace.documents.get(&uri).filter(|open| open.repo_view.is_some());
        if let Some(document) = document.filter(|open| only.is_none_or(|it| it == open.version)) {
            let page = Page::open(&workspace, &uri, Freshness::Cached);
            let found = page.iter().flat_map(diagnostics::of).collect();
            self.editor.publish(uri, Some(document.version), found);
        }
    }

    /// Has the repository read for a document: at once the first time, and later after `delay`.
    fn reread(&self, uri: &Uri, delay: impl FnOnce(&Document) -> Option<Duration>) {
        let State { workspace, readers, .. } = &mut *self.state();
        let Some(document) = workspace.documents.get(uri).filter(|open| open.is_served()) else {
            return;
        };
        if let Some(reader) = readers.get(uri) {
            _ = delay(document).map(|delay| reader.send(Instant::now() + delay));
        } else {
            let (reader, deadlines) = mpsc::unbounded_channel();
            readers.insert(uri.clone(), reader);
            tokio::spawn(self.clone().read_repo(uri.clone(), deadlines));
        }
    }

    /// Reads the repository for one document, now and at each deadline, until the document closes.
    async fn read_repo(self, uri: Uri, mut deadlines: UnboundedReceiver<Instant>) -> Option<()> {
        loop {
            while deadlines.try_recv().is_ok() {}
            let workspace = self.snapshot();
            let document = workspace.documents.get(&uri)?.clone();
            let reading = tokio::task::spawn_blocking(move || workspace.read_repo_view(&document));
            let view = reading.await.unwrap_or_default();
            if deadlines.is_closed() {
                return None;
            }
            let old = self.state().documents().get_mut(&uri)?.set_repo_view(view.clone());
            if old.as_ref() != Some(&view) {
                old.inspect(|_| self.editor.refresh_lenses());
                self.publish(uri.clone(), None);
            }
            let mut due = deadlines.recv().await?;
            while due > Instant::now()
                && let Ok(next) = timeout_at(due, deadlines.recv()).await
            {
                due = due.min(next?);
            }
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        // A panic costs one message, and not the documents.
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
