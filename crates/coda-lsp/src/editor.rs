//! What the editor can do, and the messages that the server sends it.

use std::path::Path;

use futures_util::FutureExt;
use lsp_types::{
    Diagnostic, InitializeParams, MessageType, PositionEncodingKind, ShowDocumentParams, Uri,
    WorkspaceEdit,
};
use tower_lsp_server::Client;

use crate::text::{self, Encoding};

#[derive(Clone)]
pub struct Editor {
    client: Client,
    pub encoding: Encoding,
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
        // Helix shows documents, and does not say so.
        let is_helix = params.client_info.as_ref().is_some_and(|info| info.name == "helix");
        Self {
            client,
            encoding: if has_utf8 { Encoding::Utf8 } else { Encoding::Utf16 },
            shows_documents: is_helix || show.is_some_and(|show| show.support),
            applies_edits: workspace.and_then(|workspace| workspace.apply_edit) == Some(true),
            refreshes_lenses: refresh == Some(true),
        }
    }

    pub fn publish(&self, uri: Uri, version: Option<i32>, found: Vec<Diagnostic>) {
        self.send(|client| async move { client.publish_diagnostics(uri, found, version).await });
    }

    pub fn say(&self, kind: MessageType, message: &str) {
        let message = coda::text::line(message).into_owned();
        self.send(|client| async move { client.show_message(kind, message).await });
    }

    /// Opens a file at a line counted from 1, or says where it is if the editor cannot be told to.
    pub fn show(&self, path: &Path, line: Option<u32>) {
        let (Ok(uri), true) = (Uri::from_file_path(path), self.shows_documents) else {
            let message = format!("Open {}:{}", path.display(), line.unwrap_or(1));
            return self.say(MessageType::Info, &message);
        };
        let selection = Some(text::start_of(line));
        let params = ShowDocumentParams { uri, external: None, take_focus: Some(true), selection };
        self.send(|client| async move { _ = client.show_document(params).await });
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
