//! What the server offers, and one handler for each method of the protocol.

use std::{
    panic,
    sync::{Arc, OnceLock},
};

use futures_util::{FutureExt, stream::AbortHandle};
use lsp_types::*;
use tokio::sync::Mutex;
use tower_lsp_server::{Client, ClientSocket, LanguageServer, LspService, jsonrpc::Result};

use crate::{
    buffers::Buffers,
    commands::{self, Call},
    editor::Editor,
    features::{actions, completion, hover, lens, links, symbols},
    page::{Freshness, Page},
    text::Encoding,
    workspace::Workspace,
};

/// Most requests may be answered with `null`.
type Answer<T> = Result<Option<T>>;

#[derive(serde::Deserialize)]
struct Unsaved {
    uris: Vec<Uri>,
}

pub struct Server {
    client: Client,
    buffers: OnceLock<Buffers>,
    end_input: AbortHandle,
    /// Held by the command that is running. It is fair, so commands run in the order sent.
    pub command_lock: Arc<Mutex<()>>,
}

impl Server {
    pub fn service(end_input: AbortHandle) -> (LspService<Self>, ClientSocket) {
        let mut service = LspService::build(|client| {
            let (buffers, command_lock) = Default::default();
            Self { client, buffers, end_input, command_lock }
        })
        .custom_method("coda/didChangeUnsaved", Self::did_change_unsaved);
        if cfg!(debug_assertions) {
            let fail: fn() = || panic!("a test asked for this");
            service = service
                .custom_method("coda/panic", move |_: &Self| blocking(fail).map(Result::Ok))
                .custom_method("coda/didPanic", move |_: &Self| async move { fail() });
        }
        service.finish()
    }

    fn buffers(&self) -> &Buffers {
        self.buffers.get().expect("the library calls `initialize` first")
    }

    async fn did_change_unsaved(&self, params: Unsaved) {
        if let Some(buffers) = self.buffers.get() {
            buffers.set_unsaved(&params.uris);
        }
    }

    /// Runs `job` once the commands that were sent before it are done.
    async fn in_turn<T: Send + 'static>(&self, job: impl FnOnce() -> T + Send + 'static) -> T {
        // The job shares the lock, because it goes on if this future is dropped.
        let lock = Arc::new(self.command_lock.clone().lock_owned().await);
        let shared = lock.clone();
        blocking(move || (job(), shared)).await.0
    }

    /// Gives `feature` the document at `uri`, if it is open and of a kind that is served.
    async fn on_page<T: Send + 'static>(
        &self,
        uri: Uri,
        freshness: Freshness,
        feature: impl FnOnce(&Page) -> Option<T> + Send + 'static,
    ) -> Answer<T> {
        self.buffers().touch(&uri);
        let workspace = self.buffers().snapshot();
        Ok(blocking(move || feature(&Page::open(&workspace, &uri, freshness)?)).await)
    }
}

impl LanguageServer for Server {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        #[cfg(unix)]
        tokio::spawn(watch_editor(params.process_id, self.end_input.clone()));
        let editor = Editor::new(self.client.clone(), &params);
        let capabilities = capabilities(editor.encoding);
        self.buffers.get_or_init(|| Buffers::new(editor, Workspace::new(params)));
        let info = ServerInfo::new("coda-lsp".into(), Some(env!("CARGO_PKG_VERSION").into()));
        Ok(InitializeResult { capabilities, server_info: Some(info) })
    }

    async fn shutdown(&self) -> Result<()> {
        Ok(())
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        self.buffers().open(params.text_document);
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.buffers().change(params);
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        let uri = params.text_document.uri;
        self.buffers().save(&uri);
        let workspace = self.buffers().snapshot();
        if workspace.documents.get(&uri).is_some_and(|it| it.is_as_discarded) {
            self.in_turn(move || commands::keep_discarded(&workspace, &uri)).await;
        }
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.buffers().close(&params.text_document.uri);
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        self.buffers().change_folders(&params.event);
    }

    async fn did_change_watched_files(&self, _: DidChangeWatchedFilesParams) {
        self.buffers().reread_records();
    }

    async fn code_action(&self, params: CodeActionParams) -> Answer<Vec<CodeActionResponse>> {
        self.buffers().touch(&params.text_document.uri);
        let workspace = self.buffers().snapshot();
        let actions = blocking(move || actions::offer(&workspace, params)).await;
        Ok(Some(actions.into_iter().map(Into::into).collect()))
    }

    async fn code_lens(&self, params: CodeLensParams) -> Answer<Vec<CodeLens>> {
        self.on_page(params.text_document.uri, Freshness::Current, lens::offer).await
    }

    async fn completion(&self, params: CompletionParams) -> Answer<CompletionResponse> {
        let at = params.text_document_position_params;
        let feature = move |page: &Page| completion::offer(page, at.position).map(Into::into);
        self.on_page(at.text_document.uri, Freshness::Cached, feature).await
    }

    async fn goto_definition(&self, params: DefinitionParams) -> Answer<DefinitionResponse> {
        let at = params.text_document_position_params;
        let feature = move |page: &Page| links::definition(page, at.position).map(Into::into);
        self.on_page(at.text_document.uri, Freshness::Cached, feature).await
    }

    async fn document_link(&self, params: DocumentLinkParams) -> Answer<Vec<DocumentLink>> {
        self.on_page(params.text_document.uri, Freshness::Cached, links::all).await
    }

    async fn hover(&self, params: HoverParams) -> Answer<Hover> {
        let at = params.text_document_position_params;
        let feature = move |page: &Page| hover::describe(page, at.position);
        self.on_page(at.text_document.uri, Freshness::Cached, feature).await
    }

    async fn symbol(&self, params: WorkspaceSymbolParams) -> Answer<WorkspaceSymbolResponse> {
        let workspace = self.buffers().snapshot();
        Ok(Some(blocking(move || symbols::search(&workspace, &params.query)).await.into()))
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Answer<LspAny> {
        let (editor, workspace) = (self.buffers().editor.clone(), self.buffers().snapshot());
        let call = Call { editor, workspace, arguments: params.arguments.unwrap_or_default() };
        let result = self.in_turn(move || commands::execute(&params.command, &call)).await;
        self.buffers().reread_records();
        result.map(Some)
    }
}

fn capabilities(encoding: Encoding) -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::Incremental),
        save: Some(SaveOptions::new(Some(false)).into()),
        ..Default::default()
    };
    let kinds = Some(actions::KINDS.into());
    let actions = CodeActionOptions { code_action_kinds: kinds, ..Default::default() };
    let trigger_characters = Some(vec!["/".into(), "`".into()]);
    let commands = commands::ALL.map(|(name, _)| name.into()).into();
    let folders = WorkspaceFoldersServerCapabilities::new(Some(true), Some(true.into()));
    ServerCapabilities {
        position_encoding: Some(match encoding {
            Encoding::Utf8 => PositionEncodingKind::UTF8,
            Encoding::Utf16 => PositionEncodingKind::UTF16,
        }),
        text_document_sync: Some(sync.into()),
        code_action_provider: Some(actions.into()),
        code_lens_provider: Some(CodeLensOptions::default()),
        completion_provider: Some(CompletionOptions { trigger_characters, ..Default::default() }),
        definition_provider: Some(true.into()),
        document_link_provider: Some(DocumentLinkOptions::default()),
        execute_command_provider: Some(ExecuteCommandOptions { commands, ..Default::default() }),
        hover_provider: Some(true.into()),
        workspace_symbol_provider: Some(true.into()),
        workspace: Some(WorkspaceOptions::new(Some(folders), None, None)),
        ..Default::default()
    }
}

/// Runs what may call git off the main thread, so that typing never waits for it.
async fn blocking<T: Send + 'static>(job: impl FnOnce() -> T + Send + 'static) -> T {
    let result = tokio::task::spawn_blocking(job).await;
    result.unwrap_or_else(|error| panic::resume_unwind(error.into_panic()))
}

/// Ends the input when the editor dies, since another child of it may hold the pipe open.
#[cfg(unix)]
async fn watch_editor(pid: Option<i32>, end_input: AbortHandle) {
    use rustix::process::{Pid, test_kill_process};
    let is_alive = |pid: &Pid| test_kill_process(*pid).is_ok();
    // An editor outside this container has a process id that means nothing here.
    if let Some(pid) = pid.filter(|pid| *pid > 0).and_then(Pid::from_raw).filter(is_alive) {
        while is_alive(&pid) {
            tokio::time::sleep(std::time::Duration::from_secs(2)).await;
        }
        end_input.abort();
    }
}
