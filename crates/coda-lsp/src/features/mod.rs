//! The requests that change nothing, one file for each.

pub mod actions;
mod completion;
mod hover;
mod lens;
mod links;
mod symbols;

use std::sync::Arc;

use lsp_types::Url;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    document::Page,
    server::parse,
    standing::Standing,
    wire::{Answer, Code},
    workspace::Workspace,
};

pub fn find(method: &str) -> Option<fn(&Workspace, Value) -> Answer> {
    Some(match method {
        "textDocument/codeAction" => |workspace, params| call(actions::offer, workspace, params),
        "textDocument/codeLens" => |workspace, params| call(lens::offer, workspace, params),
        "textDocument/completion" => |workspace, params| call(completion::offer, workspace, params),
        "textDocument/definition" => |workspace, params| call(links::definition, workspace, params),
        "textDocument/documentLink" => |workspace, params| call(links::all, workspace, params),
        "textDocument/hover" => |workspace, params| call(hover::describe, workspace, params),
        "workspace/symbol" => |workspace, params| call(symbols::search, workspace, params),
        "coda/panic" if cfg!(debug_assertions) => |_, _| panic!("a test asked for this"),
        _ => return None,
    })
}

fn call<P: DeserializeOwned, R: Serialize>(
    feature: fn(&Workspace, P) -> R,
    workspace: &Workspace,
    params: Value,
) -> Answer {
    serde_json::to_value(feature(workspace, parse(params)?))
        .map_err(|cause| Code::Internal.because(cause))
}

/// How recent a feature needs the standing of a record to be.
#[derive(Clone, Copy, PartialEq)]
enum Reading {
    /// For what an editor asks at every move of the cursor.
    Kept,
    Fresh,
}

/// Gives `feature` the document at `uri`, if it is open and of a kind that is served.
fn on_page<T>(
    workspace: &Workspace,
    uri: &Url,
    reading: Reading,
    feature: impl FnOnce(&Page) -> Option<T>,
) -> Option<T> {
    let document = workspace.documents.get(uri).filter(|document| document.is_served())?;
    let kept = document
        .standing
        .clone()
        .filter(|kept| reading == Reading::Kept || !document.is_record(kept));
    let standing = kept.unwrap_or_else(|| Arc::new(Standing::read(workspace, document)));
    feature(&Page::new(document, &standing))
}
