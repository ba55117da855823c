//! The main loop: the protocol's life cycle, the open documents, and who answers what.

use std::{
    io,
    process::ExitCode,
    sync::mpsc::{self, Receiver, Sender},
    thread,
    time::{Duration, Instant},
};

use lsp_types::Url;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{
    buffers::Buffers,
    client::Client,
    commands, features,
    lanes::{Lane, Waiting, contained},
    standing::Standing,
    wire::{self, Answer, Code, Failure, Message},
    workspace::Workspace,
};

/// How long a commit that is under way may go on after the editor has left.
const LAST_COMMAND: Duration = Duration::from_secs(10);

pub enum Event {
    Message(Result<Message, Failure>),
    Standing(Url, Box<Standing>),
    /// A command may have changed the records.
    Acted,
    EditorGone,
}

pub fn run() -> ExitCode {
    let (events, inbox) = mpsc::channel();
    let reader = events.clone();
    thread::spawn(move || {
        let mut input = io::BufReader::with_capacity(1 << 16, io::stdin());
        while let Some(message) = wire::read(&mut input) {
            let _ = reader.send(Event::Message(message));
        }
        let _ = reader.send(Event::EditorGone);
    });
    loop {
        let Ok(Event::Message(message)) = inbox.recv() else { return ExitCode::SUCCESS };
        match message.map(|message| (message.id, message.method, message.params)) {
            Ok((Some(id), Some(method), params)) if method == "initialize" => {
                let server = Server::new(&params, events);
                wire::reply(&id, Ok(server.client.offer()));
                return server.serve(&inbox);
            }
            Ok((_, Some(method), _)) if method == "exit" => return ExitCode::FAILURE,
            Ok((Some(id), Some(_), _)) => {
                wire::reply(&id, Err(Code::NotInitialized.because("send `initialize` first")));
            }
            Ok(_) => {}
            Err(failure) => wire::reply(&Value::Null, Err(failure)),
        }
    }
}

struct Server {
    client: Client,
    buffers: Buffers,
    events: Sender<Event>,
    waiting: Waiting,
    queries: Lane,
    /// Apart from the queries, since a commit hook may take minutes.
    commands: Lane,
    is_shut_down: bool,
}

impl Server {
    fn new(params: &Value, events: Sender<Event>) -> Self {
        #[cfg(unix)]
        watch_editor(&params["processId"], events.clone());
        let client = Client::new(params);
        Self {
            client,
            buffers: Buffers::new(client, Workspace::new(params), events.clone()),
            events,
            waiting: Waiting::default(),
            queries: Lane::start(),
            commands: Lane::start(),
            is_shut_down: false,
        }
    }

    fn serve(mut self, inbox: &Receiver<Event>) -> ExitCode {
        let status = loop {
            // Diagnostics wait until the inbox is empty, so a burst of keystrokes is read once.
            let event = inbox.try_recv().ok().or_else(|| {
                match contained(|| self.buffers.settle()).flatten() {
                    Some(due) => {
                        inbox.recv_timeout(due.saturating_duration_since(Instant::now())).ok()
                    }
                    None => inbox.recv().ok(),
                }
            });
            match event {
                Some(Event::EditorGone) => break ExitCode::SUCCESS,
                Some(Event::Message(Ok(message))) if message.method.as_deref() == Some("exit") => {
                    break ExitCode::from(u8::from(!self.is_shut_down));
                }
                Some(Event::Message(Ok(message))) => _ = contained(|| self.receive(message)),
                Some(Event::Message(Err(failure))) => wire::reply(&Value::Null, Err(failure)),
                Some(Event::Standing(uri, standing)) => self.buffers.learn(&uri, *standing),
                Some(Event::Acted) => self.buffers.reread_records(),
                None => {}
            }
        };
        self.commands.drain(LAST_COMMAND);
        status
    }

    fn receive(&mut self, Message { id, method, params }: Message) {
        let Some(method) = method else { return };
        match id {
            Some(id) => {
                if let Some(answer) = self.request(&id, &method, params) {
                    wire::reply(&id, answer);
                }
            }
            None => {
                if let Err(failure) = self.notification(&method, params) {
                    eprintln!("coda-lsp: ignored {method}: {}", failure.message);
                }
            }
        }
    }

    /// The answer, unless a lane is to give it.
    fn request(&mut self, id: &Value, method: &str, params: Value) -> Option<Answer> {
        let id = id.clone();
        match method {
            _ if self.is_shut_down => return Some(Err(Code::InvalidRequest.because("shut down"))),
            "initialize" => return Some(Err(Code::InvalidRequest.because("already initialized"))),
            "shutdown" => {
                self.is_shut_down = true;
                return Some(Ok(Value::Null));
            }
            "workspace/executeCommand" => {
                let (client, workspace) = (self.client, self.buffers.workspace());
                let events = self.events.clone();
                self.waiting.answer(&self.commands, id, move || {
                    let answer = commands::execute(client, &workspace, parse(params)?);
                    let _ = events.send(Event::Acted);
                    answer
                });
            }
            _ => {
                let Some(feature) = features::find(method) else {
                    return Some(Err(Code::MethodNotFound.because(method)));
                };
                if let Some(uri) =
                    params["textDocument"]["uri"].as_str().and_then(|uri| uri.parse().ok())
                {
                    self.buffers.touch(&uri);
                }
                let workspace = self.buffers.workspace();
                self.waiting.answer(&self.queries, id, move || feature(&workspace, params));
            }
        }
        None
    }

    fn notification(&mut self, method: &str, params: Value) -> Result<(), Failure> {
        match method {
            "textDocument/didOpen" => self.buffers.open(parse(params)?),
            "textDocument/didChange" => self.buffers.change(parse(params)?),
            "textDocument/didSave" => self.buffers.save(parse(params)?),
            "textDocument/didClose" => self.buffers.close(parse(params)?),
            "workspace/didChangeWorkspaceFolders" => self.buffers.change_folders(parse(params)?),
            "workspace/didChangeWatchedFiles" => self.buffers.reread_records(),
            "$/cancelRequest" => self.waiting.cancel(&params["id"]),
            _ => {}
        }
        Ok(())
    }
}

pub fn parse<T: DeserializeOwned>(params: Value) -> Result<T, Failure> {
    serde_json::from_value(params).map_err(|cause| Code::InvalidParams.because(cause))
}

/// The end of the input is not enough: another child of a dead editor may hold the pipe open.
#[cfg(unix)]
fn watch_editor(pid: &Value, events: Sender<Event>) {
    use rustix::process::{Pid, test_kill_process};
    let pid = pid.as_u64().and_then(|pid| Pid::from_raw(pid.try_into().ok()?));
    // An editor outside this container has a process id that means nothing here.
    if let Some(pid) = pid.filter(|pid| test_kill_process(*pid).is_ok()) {
        thread::spawn(move || {
            while test_kill_process(pid).is_ok() {
                thread::sleep(Duration::from_secs(2));
            }
            let _ = events.send(Event::EditorGone);
        });
    }
}
