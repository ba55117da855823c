//! What the editor can do, and the messages that the server sends it.

use std::path::Path;

use futures_util::FutureExt;
use lsp_types::{
    Diagnostic, InitializeParams, MessageType, PositionEncodingKind, Range, ShowDocumentParams,
    Uri, WorkspaceEdit,
};
use tower_lsp_server::Client;

use crate::text::{self, Encoding};

#[derive(Clone)]
pub struct Editor {
    client: Client,
    pub encoding: Encoding,
    /// Helix has no plugins, so the server does some of their work for it.
    pub is_helix: bool,
    shows_documents: bool,
    applies_edits: bool,
    refreshes_lenses: bool,
}

impl Editor {
    pub fn new(client: Client, params: &InitializeParams) -> Self {
        let can = &params.capabilities;
        let encodings = can.general.iter().flat_map(|general| &general.position_encodings);
        let has_utf8 = encodings.flatten().any(|kind| *kind == PositionEncodingKind::UTF8);
        let show = can.window.as_ref().and_then(|window| window.show_document.as_ref());
        let workspace = can.workspace.as_ref();
        let refresh = workspace.and_then(|workspace| workspace.code_lens.as_ref()?.refresh_support);
        let is_helix = params.client_info.as_ref().is_some_and(|info| info.name == "helix");
        Self {
            client,
            encoding: if has_utf8 { Encoding::Utf8 } else { Encoding::Utf16 },
            is_helix,
            // Helix shows documents, and does not say so.
            shows_documents: is_helix || show.is_some_and(|show| show.support),
            applies_edits: workspace.and_then(|workspace| workspace.apply_edit) == Some(true),
            refreshes_lenses: refresh == Some(true),
        }
    }

    pub fn publish(&self, uri: Uri, version: Option<i32>, found: Vec<Diagnostic>) {
        self.send(|client| async move { client.publish_diagnostics(uri, found, version).await });
    }

    pub fn say(&self, kind: MessageType, message: &str) {
        let message = without_links(message);
        self.send(|client| async move { client.show_message(kind, message).await });
    }

    /// Opens a file at a line counted from 1, or says where it is if the editor cannot be told to.
    pub fn show(&self, path: &Path, line: Option<u32>) {
        if !self.open(path, Some(text::start_of(line))) {
            self.say(MessageType::Info, &format!("Open {}:{}", path.display(), line.unwrap_or(1)));
        }
    }

    /// With no `selection`, the cursor stays where the editor last had it in that file.
    pub fn open(&self, path: &Path, selection: Option<Range>) -> bool {
        let (Ok(uri), true) = (Uri::from_file_path(path), self.shows_documents) else {
            return false;
        };
        let params = ShowDocumentParams { uri, external: None, take_focus: Some(true), selection };
        self.send(|client| async move { _ = client.show_document(params).await });
        true
    }

    pub fn apply(&self, edit: WorkspaceEdit) {
        if self.applies_edits {
            self.send(|client| async move { _ = client.apply_edit(edit).await });
        }
    }

    pub fn refresh_lenses(&self) {
        if self.refreshes_lenses {
            self.send(|client| async move { _ = client.code_lens_refresh().await });
        }
    }

    /// Queues a message at once, so that messages keep their order. It waits for no reply, because
    /// eglot may not give one until its own request is answered.
    fn send<F: Future<Output = ()> + Send + 'static>(&self, message: impl FnOnce(Client) -> F) {
        let mut sending = Box::pin(message(self.client.clone()));
        if (&mut sending).now_or_never().is_none() {
            tokio::spawn(sending);
        }
    }
}

/// One line in which nothing is a link. In a message, VS Code makes one of `[words](scheme:…)`, and a
/// click on that can run any command. A path such as `[id](old).tsx` stays as it is.
pub fn without_links(message: &str) -> String {
    let message = coda::text::line(message);
    let mut pieces = message.split("](");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |said, piece| {
        let is_address = piece.trim_start_matches(char::is_alphabetic).starts_with(':');
        said + if is_address { "] (" } else { "](" } + piece
    })
}
