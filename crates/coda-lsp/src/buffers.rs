//! Keeps the open documents in step with the editor, and their diagnostics in step with both them
//! and the repository.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, mpsc::Sender},
    time::{Duration, Instant},
};

use lsp_types::{self as lsp, MessageType, Url};

use crate::{
    client::Client,
    diagnostics,
    document::{self, Document, Page},
    lanes::{Lane, contained},
    server::Event,
    standing::Standing,
    workspace::Workspace,
};

/// While someone works in a record, the repository is read again this often. Idle, it never is.
const REREAD: Duration = Duration::from_secs(1);

pub struct Buffers {
    client: Client,
    workspace: Arc<Workspace>,
    events: Sender<Event>,
    standings: Lane,
    /// Documents whose diagnostics are out of date.
    unpublished: HashSet<Url>,
    /// Documents whose standing is to be read again, and when.
    due: HashMap<Url, Instant>,
    /// Documents whose standing is being read.
    reading: HashSet<Url>,
}

impl Buffers {
    pub fn new(client: Client, workspace: Workspace, events: Sender<Event>) -> Self {
        Self {
            client,
            workspace: Arc::new(workspace),
            events,
            standings: Lane::start(),
            unpublished: HashSet::new(),
            due: HashMap::new(),
            reading: HashSet::new(),
        }
    }

    /// The folders and documents as they are now. Later edits do not reach this copy.
    pub fn workspace(&mut self) -> Arc<Workspace> {
        self.catch_up();
        self.workspace.clone()
    }

    pub fn open(&mut self, params: lsp::DidOpenTextDocumentParams) {
        let item = params.text_document;
        let uri = item.uri.clone();
        if item.text.len() > document::MAX_BYTES {
            return self.leave_alone(&uri, document::is_markdown(&item));
        }
        let document = Document::new(item, self.client.encoding);
        self.documents().insert(uri.clone(), document);
        self.reread(&uri);
        self.unpublished.insert(uri);
    }

    pub fn change(&mut self, params: lsp::DidChangeTextDocumentParams) {
        let uri = params.text_document.uri;
        let Some(document) = self.documents().get_mut(&uri) else { return };
        document.version = params.text_document.version;
        params.content_changes.iter().for_each(|change| document.edit(change));
        if document.source().len() > document::MAX_BYTES {
            let is_markdown = document.is_markdown;
            return self.leave_alone(&uri, is_markdown);
        }
        self.touch(&uri);
        self.unpublished.insert(uri);
    }

    pub fn save(&mut self, params: lsp::DidSaveTextDocumentParams) {
        if let Some(document) = self.documents().get_mut(&params.text_document.uri) {
            document.mark_saved();
            self.reread(&params.text_document.uri);
        }
    }

    pub fn close(&mut self, params: lsp::DidCloseTextDocumentParams) {
        self.forget(&params.text_document.uri);
    }

    pub fn change_folders(&mut self, params: lsp::DidChangeWorkspaceFoldersParams) {
        Arc::make_mut(&mut self.workspace).change_folders(&params.event);
        self.reread_records();
    }

    /// Notes that someone is working in a document, of which the command line may know more by now.
    pub fn touch(&mut self, uri: &Url) {
        let Some(document) = self.workspace.documents.get(uri) else { return };
        match &document.standing {
            None if !self.reading.contains(uri) => self.reread(uri),
            Some(_) if self.due.contains_key(uri) => {}
            Some(standing) if document.is_record(standing) => {
                self.due.insert(uri.clone(), Instant::now() + REREAD);
            }
            _ => {}
        }
    }

    pub fn reread_records(&mut self) {
        for (uri, document) in &self.workspace().documents {
            if document.standing.as_ref().is_none_or(|standing| document.is_record(standing)) {
                self.reread(uri);
            }
        }
    }

    pub fn learn(&mut self, uri: &Url, standing: Standing) {
        self.reading.remove(uri);
        let Some(document) = self.documents().get_mut(uri) else { return };
        if document.standing.as_deref() != Some(&standing) {
            if document.standing.replace(Arc::new(standing)).is_some() {
                self.client.refresh_lenses();
            }
            self.unpublished.insert(uri.clone());
        }
    }

    /// Does what has been put off, and says when there is more to do.
    pub fn settle(&mut self) -> Option<Instant> {
        self.catch_up();
        for uri in self.unpublished.drain() {
            // Until the standing is known, a hint might land on a committed record.
            if let Some(document) = self.workspace.documents.get(&uri)
                && let Some(standing) = &document.standing
            {
                let page = document.is_served().then(|| Page::new(document, standing));
                let found = page.iter().flat_map(diagnostics::of).collect();
                self.client.publish(uri, Some(document.version), found);
            }
        }
        let now = Instant::now();
        let ready = self.due.extract_if(|uri, due| *due <= now && !self.reading.contains(uri));
        for (uri, _) in ready.collect::<Vec<_>>() {
            self.read_standing(uri);
        }
        self.due.iter().filter(|(uri, _)| !self.reading.contains(uri)).map(|(_, due)| *due).min()
    }

    fn catch_up(&mut self) {
        for uri in &self.unpublished {
            if let Some(document) = Arc::make_mut(&mut self.workspace).documents.get_mut(uri) {
                document.catch_up();
            }
        }
    }

    fn reread(&mut self, uri: &Url) {
        if self.workspace.documents.get(uri).is_some_and(Document::is_served) {
            self.due.insert(uri.clone(), Instant::now());
        }
    }

    fn read_standing(&mut self, uri: Url) {
        let (workspace, events) = (self.workspace(), self.events.clone());
        let Some(document) = workspace.documents.get(&uri).cloned() else { return };
        self.reading.insert(uri.clone());
        self.standings.run(move || {
            let standing = contained(|| Standing::read(&workspace, &document));
            let _ = events.send(Event::Standing(uri, Box::new(standing.unwrap_or_default())));
        });
    }

    fn leave_alone(&mut self, uri: &Url, is_markdown: bool) {
        self.forget(uri);
        if is_markdown {
            let name =
                uri.path_segments().and_then(|mut all| all.next_back()).unwrap_or(uri.path());
            let limit = document::MAX_BYTES / 1_000_000;
            let message = format!("{name} is over {limit} MB, so coda leaves it alone.");
            self.client.say(MessageType::INFO, &message);
        }
    }

    fn forget(&mut self, uri: &Url) {
        if self.documents().remove(uri).is_some_and(|document| document.standing.is_some()) {
            self.client.publish(uri.clone(), None, Vec::new());
        }
    }

    fn documents(&mut self) -> &mut HashMap<Url, Document> {
        &mut Arc::make_mut(&mut self.workspace).documents
    }
}
