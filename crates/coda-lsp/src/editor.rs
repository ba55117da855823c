//! What the editor can do, what the server offers it, and the things that the server tells it.

use std::{
    path::Path,
    sync::atomic::{AtomicU64, Ordering},
};

use lsp_types::{
    self as lsp, MessageType, Position, Url,
    notification::{Notification, PublishDiagnostics, ShowMessage},
    request::{ApplyWorkspaceEdit, CodeLensRefresh, Request, ShowDocument},
};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{commands, features, text::Encoding, wire};

#[derive(Debug, Clone, Copy)]
pub struct Client {
    pub encoding: Encoding,
    shows_documents: bool,
    applies_edits: bool,
    refreshes_lenses: bool,
}

impl Client {
    /// Reads only what it needs, so that an odd value elsewhere does not fail the start.
    pub fn new(params: &Value) -> Self {
        let capabilities = &params["capabilities"];
        let has = |pointer| capabilities.pointer(pointer) == Some(&Value::Bool(true));
        let encodings =
            capabilities.pointer("/general/positionEncodings").and_then(Value::as_array);
        let has_utf8 = encodings.is_some_and(|all| all.iter().any(|one| one == "utf-8"));
        Self {
            encoding: if has_utf8 { Encoding::Utf8 } else { Encoding::Utf16 },
            // Helix does, and does not say so.
            shows_documents: has("/window/showDocument/support")
                || params["clientInfo"]["name"] == "helix",
            applies_edits: has("/workspace/applyEdit"),
            refreshes_lenses: has("/workspace/codeLens/refreshSupport"),
        }
    }

    /// The answer to `initialize`.
    pub fn offer(&self) -> Value {
        json!({
            "serverInfo": {"name": "coda-lsp", "version": env!("CARGO_PKG_VERSION")},
            "capabilities": {
                "positionEncoding": if self.encoding == Encoding::Utf8 { "utf-8" } else { "utf-16" },
                "textDocumentSync": {
                    "openClose": true,
                    "change": lsp::TextDocumentSyncKind::INCREMENTAL,
                    "save": {"includeText": false},
                },
                "codeActionProvider": {"codeActionKinds": features::actions::KINDS},
                "codeLensProvider": {"resolveProvider": false},
                "completionProvider": {"triggerCharacters": ["/", "`"]},
                "definitionProvider": true,
                "documentLinkProvider": {"resolveProvider": false},
                "executeCommandProvider": {"commands": commands::ALL.map(|(name, _)| name)},
                "hoverProvider": true,
                "workspaceSymbolProvider": true,
                "workspace": {"workspaceFolders": {"supported": true, "changeNotifications": true}},
            },
        })
    }

    pub fn publish(&self, uri: Url, version: Option<i32>, diagnostics: Vec<lsp::Diagnostic>) {
        let params = lsp::PublishDiagnosticsParams { uri, diagnostics, version };
        wire::send(None, PublishDiagnostics::METHOD, Some(params));
    }

    pub fn say(&self, typ: MessageType, message: &str) {
        let params =
            lsp::ShowMessageParams { typ, message: coda::text::line(message).into_owned() };
        wire::send(None, ShowMessage::METHOD, Some(params));
    }

    /// Opens a file at a line counted from 0, or says where it is if the editor cannot be told to.
    pub fn show(&self, path: &Path, line: u32) {
        match Url::from_file_path(path) {
            Ok(uri) if self.shows_documents => {
                let at = Position::new(line, 0);
                let selection = Some(lsp::Range::new(at, at));
                let params = lsp::ShowDocumentParams {
                    uri,
                    external: None,
                    take_focus: Some(true),
                    selection,
                };
                ask(ShowDocument::METHOD, Some(params));
            }
            _ => self.say(MessageType::INFO, &format!("Open {}:{}", path.display(), line + 1)),
        }
    }

    pub fn apply(&self, edit: lsp::WorkspaceEdit) {
        if self.applies_edits {
            ask(
                ApplyWorkspaceEdit::METHOD,
                Some(lsp::ApplyWorkspaceEditParams { label: None, edit }),
            );
        }
    }

    pub fn refresh_lenses(&self) {
        if self.refreshes_lenses {
            ask(CodeLensRefresh::METHOD, None::<()>);
        }
    }
}

/// Sends a request and waits for no reply: eglot may not give one until its own request is answered.
fn ask(method: &str, params: Option<impl Serialize>) {
    static SENT: AtomicU64 = AtomicU64::new(1);
    wire::send(Some(SENT.fetch_add(1, Ordering::Relaxed)), method, params);
}
