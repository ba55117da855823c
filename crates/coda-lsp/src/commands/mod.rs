//! The commands: everything in the server that writes, and the lists that plugins ask for.

mod call;
mod drafts;
pub mod names;
mod threads;

use lsp_types::MessageType;
use serde_json::Value;
use tower_lsp_server::jsonrpc::{Error, ErrorCode, Result};

pub use call::Call;

const REQUEST_FAILED: ErrorCode = ErrorCode::ServerError(-32803);

type Handler = fn(&Call) -> coda::Result<Value>;

pub const ALL: [(&str, Handler); 8] = [
    (names::PARK, drafts::park),
    (names::COMMIT, drafts::commit),
    (names::DISCARD, drafts::discard),
    (names::SUPERSEDE, drafts::supersede),
    (names::RESUME, threads::resume),
    (names::JUMP, threads::jump),
    (names::SHOW, threads::show),
    (names::PARKED, threads::parked),
];

pub fn execute(command: &str, call: &Call) -> Result<Value> {
    let Some((name, handler)) = ALL.iter().find(|(name, _)| *name == command) else {
        return Err(Error::invalid_params(format!("there is no command {command}")));
    };
    tracing::debug!(name, "running a command");
    handler(call).map_err(|error| {
        // Helix writes a failed request to its log, and nowhere else.
        call.editor.say(MessageType::Error, &error.with_hint());
        Error { code: REQUEST_FAILED, message: error.with_hint().into(), data: None }
    })
}
