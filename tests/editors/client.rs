//! An editor of the plainest kind. It fails a test that leaves one of the server's messages unread.

use std::{
    collections::HashMap,
    fs,
    io::{BufReader, Write},
    path::{Path, PathBuf},
    process::{Child, Stdio},
    sync::mpsc::{self, Receiver},
    thread,
};

use end_to_end::{Checkout, binary, lsp};

use serde_json::{Value, json};
use url::Url;

use crate::project::{TIMEOUT, eventually};

pub struct Client {
    pub server: Child,
    incoming: Receiver<Value>,
    unread: Vec<Value>,
    requests: u64,
    buffers: HashMap<String, (i64, String)>,
}

pub fn uri(path: impl AsRef<Path>) -> String {
    Url::from_file_path(path).unwrap().into()
}

pub fn path(uri: &str) -> PathBuf {
    Url::parse(uri).unwrap().to_file_path().unwrap()
}

pub fn folder(checkout: &Checkout) -> Value {
    json!({"uri": uri(&checkout.path), "name": "folder"})
}

/// The value of `key` in each of a list's entries.
pub fn each<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    let entries = list.as_array().unwrap_or_else(|| panic!("not a list: {list}"));
    entries.iter().map(|entry| entry.pointer(key).unwrap().as_str().unwrap()).collect()
}

impl Client {
    pub fn start(checkout: &Checkout) -> Self {
        Self::start_with(checkout, json!({}))
    }

    /// `overrides` replaces parameters of `initialize`.
    pub fn start_with(checkout: &Checkout, overrides: Value) -> Self {
        let mut command = checkout.command(binary("coda-lsp"));
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, incoming) = mpsc::channel();
        thread::spawn(move || {
            while let Some(message) = lsp::read(&mut output) {
                _ = sender.send(message);
            }
        });
        let mut client =
            Self { server, incoming, unread: Vec::new(), requests: 0, buffers: HashMap::new() };
        let mut params = json!({
            "workspaceFolders": [folder(checkout)],
            "capabilities": {"window": {"showDocument": {"support": true}}, "workspace": {"applyEdit": true}},
        });
        params.as_object_mut().unwrap().extend(overrides.as_object().unwrap().clone());
        client.request("initialize", params);
        client.notify("initialized", json!({}));
        client
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.server.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    fn send(&mut self, message: Value) {
        lsp::write(self.server.stdin.as_mut().unwrap(), &message);
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    /// Waits for the server to exit, with its input still open.
    pub fn exit_code(&mut self) -> Option<i32> {
        eventually(|| self.server.try_wait().unwrap().ok_or("still running".into())).code()
    }

    /// Sends a request, and gives its id.
    pub fn begin(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        self.send(
            json!({"jsonrpc": "2.0", "id": self.requests, "method": method, "params": params}),
        );
        self.requests.into()
    }

    #[track_caller]
    pub fn reply(&mut self, id: &Value) -> Value {
        self.take(|message| message.get("method").is_none() && message["id"] == *id)
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        let reply = self.reply(&id);
        reply.get("result").unwrap_or_else(|| panic!("{method} failed: {reply}")).clone()
    }

    #[track_caller]
    pub fn error_code(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        self.reply(&id)["error"]["code"].take()
    }

    #[track_caller]
    pub fn execute(&mut self, command: &str, arguments: Value) -> Value {
        self.request(
            "workspace/executeCommand",
            json!({"command": command, "arguments": arguments}),
        )
    }

    /// Runs a command that is to fail, and to tell the person `words`.
    #[track_caller]
    pub fn refused(&mut self, command: &str, arguments: Value, words: &str) {
        let params = json!({"command": command, "arguments": arguments});
        assert_eq!(self.error_code("workspace/executeCommand", params), -32803);
        self.told(words);
    }

    #[track_caller]
    fn take(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(at) = self.unread.iter().position(&wanted) {
                return self.unread.remove(at);
            }
            let Ok(message) = self.incoming.recv_timeout(TIMEOUT) else {
                panic!("the message did not come; these did: {:#?}", self.unread);
            };
            self.unread.push(message);
        }
    }

    /// The parameters of the server's next `method`.
    #[track_caller]
    pub fn receive(&mut self, method: &str) -> Value {
        self.take(|message| message["method"] == method)["params"].take()
    }

    /// For a message that may or may not have come.
    pub fn ignore(&mut self, method: &str) {
        self.unread.retain(|message| message["method"] != method);
    }

    #[track_caller]
    pub fn told(&mut self, words: &str) {
        let message = self.receive("window/showMessage");
        assert!(message["message"].as_str().unwrap().contains(words), "{message}");
    }

    /// The file that the server has the editor show, and the line counted from 1.
    #[track_caller]
    pub fn shown(&mut self) -> (PathBuf, u64) {
        let shown = self.receive("window/showDocument");
        (
            path(shown["uri"].as_str().unwrap()),
            shown["selection"]["start"]["line"].as_u64().unwrap() + 1,
        )
    }

    pub fn open(&mut self, uri: &str, language: &str, text: &str) {
        self.buffers.insert(uri.into(), (1, text.into()));
        let item = json!({"uri": uri, "languageId": language, "version": 1, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": item}));
    }

    pub fn open_file(&mut self, path: &Path) -> String {
        self.open(&uri(path), "text", &fs::read_to_string(path).unwrap());
        uri(path)
    }

    pub fn text(&self, uri: &str) -> &str {
        &self.buffers[uri].1
    }

    /// The UTF-16 range of the last `words` in a buffer.
    pub fn range_of(&self, uri: &str, words: &str) -> Value {
        let text = self.text(uri);
        let start = text.rfind(words).unwrap_or_else(|| panic!("no {words:?} in {text}"));
        let position = |offset: usize| {
            let line = text[..offset].rsplit('\n').next().unwrap();
            json!({"line": text[..offset].matches('\n').count(), "character": line.encode_utf16().count()})
        };
        json!({"start": position(start), "end": position(start + words.len())})
    }

    /// Types `new` over the last `old`; an empty `old` is the end of the buffer.
    pub fn replace(&mut self, uri: &str, old: &str, new: &str) {
        self.edit(uri, &json!({"range": self.range_of(uri, old), "newText": new}));
    }

    pub fn edit(&mut self, uri: &str, edit: &Value) {
        let (version, text) = self.buffers.get_mut(uri).unwrap();
        let [start, end] = ["start", "end"].map(|side| {
            let [line, character] = ["line", "character"]
                .map(|key| edit["range"][side][key].as_u64().unwrap() as usize);
            let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
            let before: Vec<u16> = text[start..].encode_utf16().take(character).collect();
            start + String::from_utf16(&before).unwrap().len()
        });
        text.replace_range(start..end, edit["newText"].as_str().unwrap());
        *version += 1;
        let params = json!({
            "textDocument": {"uri": uri, "version": version},
            "contentChanges": [{"range": edit["range"], "text": edit["newText"]}],
        });
        self.notify("textDocument/didChange", params);
    }

    /// The next diagnostics for the buffer as it now is.
    #[track_caller]
    pub fn diagnostics(&mut self, uri: &str) -> Value {
        let version = self.buffers[uri].0;
        let is_current = |message: &Value| {
            message["params"]["uri"] == uri && message["params"]["version"] == version
        };
        self.take(is_current)["params"]["diagnostics"].take()
    }

    #[track_caller]
    pub fn expect(&mut self, uri: &str, codes: &[&str]) {
        assert_eq!(each(&self.diagnostics(uri), "/code"), codes, "{}", self.text(uri));
    }

    /// A request about the place where the last `words` of a buffer end.
    #[track_caller]
    pub fn at(&mut self, method: &str, uri: &str, words: &str) -> Value {
        let position = self.range_of(uri, words)["end"].take();
        self.request(
            &format!("textDocument/{method}"),
            json!({"textDocument": {"uri": uri}, "position": position}),
        )
    }

    #[track_caller]
    pub fn actions_with(&mut self, uri: &str, words: &str, mut context: Value) -> Value {
        context["diagnostics"] = json!([]);
        let params = json!({"textDocument": {"uri": uri}, "range": self.range_of(uri, words), "context": context});
        self.request("textDocument/codeAction", params)
    }

    #[track_caller]
    pub fn actions(&mut self, uri: &str, words: &str) -> Value {
        self.actions_with(uri, words, json!({"triggerKind": 1}))
    }

    /// Chooses the code action at `words` whose title begins with `title`.
    #[track_caller]
    pub fn choose(&mut self, uri: &str, words: &str, title: &str) {
        let actions = self.actions(uri, words);
        let chosen = each(&actions, "/title").iter().position(|one| one.starts_with(title));
        let action = &actions[chosen.unwrap_or_else(|| panic!("no {title:?} in {actions:#}"))];
        match action["command"]["command"].as_str() {
            Some(command) => _ = self.execute(command, action["command"]["arguments"].clone()),
            None => self.edit(uri, &action["edit"]["changes"][uri][0]),
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
        self.ignore("textDocument/publishDiagnostics");
        assert!(thread::panicking() || self.unread.is_empty(), "unexpected: {:#?}", self.unread);
    }
}
