//! The commands: everything in the server that writes, and the lists that plugins ask for.

mod call;
mod drafts;
pub mod names;
mod restoring;
mod resuming;
mod threads;
mod way;

use lsp_types::MessageType;
use serde_json::Value;
use tower_lsp_server::jsonrpc::{Error, ErrorCode, Result};

use crate::editor::without_links;
pub use call::Call;
pub use drafts::keep_discarded;

const REQUEST_FAILED: ErrorCode = ErrorCode::ServerError(-32803);

type Handler = fn(&Call) -> coda::Result<Value>;

pub const ALL: [(&str, Handler); 11] = [
    (names::PARK, drafts::park),
    (names::COMMIT, drafts::commit),
    (names::DISCARD, drafts::discard),
    (names::SUPERSEDE, drafts::supersede),
    (names::RESUME, resuming::resume),
    (names::JUMP, resuming::jump),
    (names::SHOW, threads::show),
    (names::PARKED, threads::parked),
    (names::RESUMED, threads::resumed),
    (names::REOPEN, threads::reopen),
    (names::REPOSITORIES, threads::repositories),
];

pub fn execute(command: &str, call: &Call) -> Result<Value> {
    let Some((name, handler)) = ALL.iter().find(|(name, _)| *name == command) else {
        return Err(Error::invalid_params(format!("there is no command {command}")));
    };
    tracing::debug!(name, "running a command");
    handler(call).map_err(|error| {
        // Helix writes a failed request to its log, and nowhere else.
        call.editor.say(MessageType::Error, &error.with_hint());
        Error {
            code: REQUEST_FAILED,
            message: without_links(&error.with_hint()).into(),
            data: None,
        }
    })
}
