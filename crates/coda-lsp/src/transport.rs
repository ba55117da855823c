//! Runs the server on standard input and output, with the guarantees that tower-lsp-server lacks.

use std::{
    panic::AssertUnwindSafe,
    process::ExitCode,
    sync::{Arc, Mutex, OnceLock},
    time::Instant,
};

use futures_util::{FutureExt, StreamExt, future, stream};
use serde_json::json;
use tokio_util::{codec::FramedRead, io::StreamReader};
use tower::Service;
use tower_lsp_server::{
    ExitedError, LspService,
    jsonrpc::{Error, Id, Request, Response},
};

use crate::{server::Server, stdio};

type Reply = Result<Option<Response>, ExitedError>;

pub async fn serve() -> ExitCode {
    let (input, output) = stdio::open();
    let (input, end_input) =
        stream::abortable(FramedRead::with_capacity(input, stdio::ValidUnicode, 1 << 16));
    let mut input = input.fuse();
    let (service, socket) = Server::service(end_input);
    let command_lock = service.inner().command_lock.clone();
    let exit_code = Arc::new(OnceLock::new());
    let (commands, is_shut_down) = Default::default();
    let mut guard = Guard { service, commands, is_shut_down, exit_code: exit_code.clone() };
    tower_lsp_server::Server::new(StreamReader::new(&mut input), output, socket)
        // With a limit, the commands that wait behind a commit hook would hold up other replies.
        .concurrency_level(usize::MAX)
        .serve(tower::service_fn(move |request| guard.call(request)))
        .await;
    // If the output has closed, nothing above has waited for a commit that is under way.
    drop(command_lock.lock().await);
    match exit_code.get() {
        Some(code) => *code,
        None if input.is_done() => ExitCode::SUCCESS,
        None => {
            eprintln!("coda-lsp: stopped, because the editor sent a message that is not JSON-RPC");
            ExitCode::FAILURE
        }
    }
}

/// Middleware that keeps messages in order, contains panics, and lets commands finish.
struct Guard {
    service: LspService<Server>,
    /// The unanswered commands. They run in this order, so only the first can have begun.
    commands: Arc<Mutex<Vec<Id>>>,
    is_shut_down: bool,
    exit_code: Arc<OnceLock<ExitCode>>,
}

impl Guard {
    fn call(&mut self, request: Request) -> impl Future<Output = Reply> + use<> {
        let (method, id, start) =
            (request.method().to_owned(), request.id().cloned(), Instant::now());
        let reply = self.admit(request).map(|request| self.service.call(request));
        let commands = self.commands.clone();
        let mut reply = Box::pin(future::maybe_done(async move {
            let reply = AssertUnwindSafe(reply?).catch_unwind().await;
            commands.lock().unwrap().retain(|command| Some(command) != id.as_ref());
            tracing::debug!(method, ?id, elapsed = ?start.elapsed(), "handled a message");
            let message = "coda-lsp hit a bug: see its log".into();
            let bug = Error { message, ..Error::internal_error() };
            Some(reply.unwrap_or_else(|_| Ok(id.map(|id| Response::from_error(id, bug)))))
        }));
        // The library promises no order. Each handler applies its edit, or copies the workspace,
        // before its first `await`, and this runs that part before the next message is read.
        (&mut reply).now_or_never();
        async move {
            (&mut reply).await;
            reply.as_mut().take_output().flatten().unwrap_or(Ok(None))
        }
    }

    /// The request to pass on, if any.
    fn admit(&mut self, request: Request) -> Option<Request> {
        let mut commands = self.commands.lock().unwrap();
        match request.method() {
            "workspace/executeCommand" => commands.extend(request.id().cloned()),
            // A command that has begun goes on, so "cancelled" means that nothing was written.
            "$/cancelRequest" if request.params()?["id"] == json!(commands.first()) => return None,
            "shutdown" => {
                self.is_shut_down = true;
                // Some versions of eglot send `{}` as parameters, which the library refuses.
                return Some(Request::build("shutdown").id(request.id()?.clone()).finish());
            }
            "exit" => {
                _ = self.exit_code.set(ExitCode::from(u8::from(!self.is_shut_down)));
                // The library stops reading either way. Given `exit`, it also cancels everything.
                return commands.is_empty().then_some(request);
            }
            _ => {}
        }
        Some(request)
    }
}
