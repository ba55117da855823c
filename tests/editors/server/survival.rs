use std::{
    fs,
    io::Write,
    os::unix::fs::PermissionsExt,
    path::PathBuf,
    process::{Command, Stdio},
};

use end_to_end::{Checkout, Run, Sandbox, binary, lsp, project_root};
use serde_json::{Value, json};

use super::draft;
use crate::{
    client::{Client, each, uri},
    project::{billing, eventually},
};

fn assert_it_still_hints(client: &mut Client) {
    client.open("untitled:alive", "markdown", "Next action: go on");
    client.expect("untitled:alive", &["next-action"]);
    assert_eq!(
        each(&client.actions("untitled:alive", "go"), "/title").last(),
        Some(&"Park a thread from here")
    );
}

#[test]
fn bad_parameters_and_a_panic_cost_one_message_each() {
    let mut client = Client::start(&billing());
    assert_eq!(client.error_code("no/such", json!({})), -32601);
    assert_eq!(client.error_code("textDocument/hover", json!({"position": 1})), -32602);
    assert_eq!(client.error_code("workspace/executeCommand", json!({"command": "other"})), -32602);
    assert_eq!(client.error_code("coda/panic", Value::Null), -32603);
    client.notify("coda/didPanic", Value::Null);
    client.notify("textDocument/didChange", json!({"textDocument": 1}));
    let unopened =
        json!({"textDocument": {"uri": "untitled:x"}, "position": {"line": 9, "character": 9}});
    assert_eq!(client.request("textDocument/hover", unopened), Value::Null);
    assert_it_still_hints(&mut client);
}

#[test]
fn a_frame_that_no_editor_would_send_ends_the_server_with_one_line() {
    for frame in ["Content-Length: 5\r\n\r\n{nope", "Content-Length: x\r\n\r\n{}"] {
        let repo = billing();
        let mut command = repo.command(binary("coda-lsp"));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut server = command.spawn().unwrap();
        let mut input = server.stdin.take().unwrap();
        input.write_all(frame.as_bytes()).unwrap();
        let output = server.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8(output.stdout).unwrap().contains("-32700"));
        assert_eq!(String::from_utf8(output.stderr).unwrap().lines().count(), 1);
    }
}

#[test]
fn bytes_that_are_not_utf8_keep_their_width() {
    let capabilities = json!({"general": {"positionEncodings": ["utf-8"]}});
    let mut client = Client::start_with(&billing(), json!({"capabilities": capabilities}));
    let item = json!({"uri": "untitled:a", "languageId": "markdown", "version": 1, "text": "Next action: caf~ ~~"});
    let opened = json!({"jsonrpc": "2.0", "method": "textDocument/didOpen", "params": {"textDocument": item}});
    let body = opened.to_string();
    let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
    client.write(&frame.bytes().map(|b| if b == b'~' { 0xe9 } else { b }).collect::<Vec<_>>());
    let published = client.receive("textDocument/publishDiagnostics");
    assert_eq!(published["diagnostics"][0]["range"]["end"]["character"], 20);
}

#[test]
fn half_of_a_surrogate_pair_keeps_its_width() {
    let mut client = Client::start(&billing());
    let item = json!({"uri": "untitled:a", "languageId": "markdown", "version": 1, "text": "Next action: go <> on > <"});
    let opened = json!({"jsonrpc": "2.0", "method": "textDocument/didOpen", "params": {"textDocument": item}});
    let body = opened.to_string().replace('<', r"\ud83d").replace('>', r"\ude00");
    client.write(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    let published = client.receive("textDocument/publishDiagnostics");
    assert_eq!(published["diagnostics"][0]["range"]["end"]["character"], 25);
    assert_it_still_hints(&mut client);
}

#[test]
fn each_request_in_a_burst_sees_exactly_the_edits_before_it() {
    let mut client = Client::start(&billing());
    let uri = "untitled:burst";
    client.open(uri, "markdown", "Next action: fix a_b");
    let hover = json!({"textDocument": {"uri": uri}, "position": {"line": 0, "character": 18}});
    let mut requests = Vec::new();
    for n in 0..300 {
        client.replace(uri, "", &(n % 10).to_string());
        let digits = client.text(uri)[20..].to_owned();
        client.replace(uri, &digits, &n.to_string());
        requests.push(client.begin("textDocument/hover", hover.clone()));
    }
    for (n, id) in requests.iter().enumerate() {
        let said = client.reply(id)["result"]["contents"]["value"].take();
        assert!(said.as_str().unwrap().contains(&format!("`a_b{n}`")), "{n}: {said}");
    }
}

#[test]
fn with_no_repository_it_hints_and_says_why_it_cannot_park() {
    let folder = Sandbox::new().at("tmp");
    let mut client = Client::start(&folder);
    assert_it_still_hints(&mut client);
    client.refused("coda.park", json!([folder.path.join("a.rs"), 1]), "not in a git repository");
    assert_eq!(client.request("workspace/symbol", json!({"query": ""})), json!([]));
}

/// Starts a commit whose hook waits until the returned file is removed. Also returns the request.
fn begin_slow_commit(repo: &Checkout) -> (Client, Value, PathBuf) {
    repo.git(&["config", "wrapup.recordDir", "notes"]);
    let hook = repo.path.join(".git/hooks/pre-commit");
    repo.write(
        &hook,
        "#!/bin/sh\ntouch \"$HOME/begun\"\nwhile [ -e \"$HOME/begun\" ]; do sleep 0.05; done\n",
    );
    fs::set_permissions(&hook, fs::Permissions::from_mode(0o755)).unwrap();
    let mut client = Client::start(repo);
    let draft = draft(&mut client, repo);
    client.replace(&draft, "\n", "go on");
    let commit = client
        .begin("workspace/executeCommand", json!({"command": "coda.commit", "arguments": [draft]}));
    let begun = repo.sandbox.path("home/begun");
    eventually(|| fs::metadata(&begun).map_err(|_| "the hook did not run".into()));
    (client, commit, begun)
}

#[test]
fn a_slow_commit_hook_holds_up_no_typing_and_what_waits_behind_it_can_be_cancelled() {
    let repo = billing();
    let (mut client, commit, begun) = begin_slow_commit(&repo);
    let list = json!({"command": "coda.parked"});
    let waiting = [(); 20].map(|()| client.begin("workspace/executeCommand", list.clone()));
    let park =
        client.begin("workspace/executeCommand", json!({"command": "coda.park", "arguments": []}));
    client.notify("$/cancelRequest", json!({"id": park}));
    client.notify("$/cancelRequest", json!({"id": commit}));
    assert_eq!(client.reply(&park)["error"]["code"], -32800);
    assert_it_still_hints(&mut client);

    fs::remove_file(begun).unwrap();
    assert!(client.reply(&commit)["result"]["record"].is_string());
    client.told("Parked");
    for id in waiting {
        assert_eq!(each(&client.reply(&id)["result"], "/name").len(), 1);
    }
    assert_eq!(each(&client.execute("coda.parked", json!([])), "/name").len(), 1);
}

#[test]
fn exit_lets_a_commit_finish() {
    let repo = billing();
    let (mut client, commit, begun) = begin_slow_commit(&repo);
    client.request("shutdown", Value::Null);
    client.notify("exit", Value::Null);
    fs::remove_file(begun).unwrap();
    let record = client.reply(&commit)["result"]["record"].take();
    assert_eq!(client.exit_code(), Some(0));
    let files = repo.git(&["show", "--name-only", "--format=", "HEAD"]);
    assert_eq!(files, format!("notes/{}", record.as_str().unwrap()));
    client.ignore("window/showMessage");
}

#[test]
fn exit_ends_the_server_though_its_input_stays_open() {
    for (shuts_down, code) in [(true, 0), (false, 1)] {
        let mut client = Client::start(&billing());
        if shuts_down {
            client.request("shutdown", Value::Null);
        }
        client.notify("exit", Value::Null);
        assert_eq!(client.exit_code(), Some(code));
    }
}

#[test]
fn five_megabytes_are_served_and_past_the_limit_there_is_one_message() {
    let repo = billing();
    let mut client = Client::start(&repo);
    let prose = "Some prose about nothing much, to fill a line up.\n".repeat(100_000);
    let large = uri(repo.path.join("large.md"));
    client.open(&large, "markdown", &format!("{prose}\nNext action: go on"));
    client.expect(&large, &["next-action"]);
    client.replace(&large, "", " in a_b");
    client.expect(&large, &[]);

    let endless = uri(repo.path.join("endless.md"));
    client.open(&endless, "markdown", &format!("## Next action\n\n{prose}in a_b\n{prose}"));
    client.expect(&endless, &["next-action"]);
    client.replace(&endless, "", "in c_d");
    client.expect(&endless, &[]);

    let huge = uri(repo.path.join("huge.md"));
    client.open(&huge, "markdown", &format!("Next action: fix a_b\n\n{}", prose.repeat(4)));
    client.told("huge.md is over 20 MB");
    client.replace(&huge, "fix", "mend");
    assert_eq!(client.at("hover", &huge, "mend"), Value::Null);
}

#[test]
fn it_exits_when_its_input_ends() {
    let mut client = Client::start(&billing());
    drop(client.server.stdin.take());
    assert_eq!(client.exit_code(), Some(0));
}

#[test]
fn it_reads_a_file_as_it_reads_a_pipe() {
    let repo = billing();
    let path = repo.sandbox.path("messages");
    let params = json!({"capabilities": {}});
    let initialize = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params});
    lsp::write(&mut fs::File::create(&path).unwrap(), &initialize);
    let mut server = repo.command(binary("coda-lsp"));
    let output = server.stdin(fs::File::open(path).unwrap()).output().unwrap();
    let reply = lsp::read(&mut &output.stdout[..]).unwrap();
    assert_eq!(reply["result"]["serverInfo"]["name"], "coda-lsp");
}

#[test]
fn it_exits_when_its_editor_dies_though_the_pipe_stays_open() {
    let repo = billing();
    let mut editor = repo.command("cat").stdin(Stdio::piped()).spawn().unwrap();
    let mut client = Client::start_with(&repo, json!({"processId": editor.id()}));
    assert_it_still_hints(&mut client);
    editor.kill().unwrap();
    editor.wait().unwrap();
    assert_eq!(client.exit_code(), Some(0));
}

#[test]
fn it_links_no_http_stack() {
    let mut tree = Command::new(env!("CARGO"));
    tree.args(["tree", "--offline", "--package=coda-lsp", "--edges=normal", "--prefix=none"]);
    let linked = Run::of(tree.current_dir(project_root())).ok().says("tower-lsp-server").stdout;
    for network in ["http", "hyper", "rustls", "reqwest"] {
        assert!(!linked.lines().any(|line| line.split(' ').next() == Some(network)), "{network}");
    }
}
