use std::{fs, os::unix::fs::PermissionsExt, process::Command};

use end_to_end::{Run, Sandbox, project_root};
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
fn malformed_messages_and_a_panic_cost_one_request_each() {
    let mut client = Client::start(&billing());
    client.write(b"Content-Length: 5\r\n\r\n{nopeContent-Length: x\r\n\r\n{}");
    for _ in 0..2 {
        assert_eq!(client.reply(&Value::Null)["error"]["code"], -32700);
    }
    assert_eq!(client.error_code("no/such", json!({})), -32601);
    assert_eq!(client.error_code("textDocument/hover", json!({"position": 1})), -32602);
    assert_eq!(client.error_code("workspace/executeCommand", json!({"command": "other"})), -32602);
    assert_eq!(client.error_code("coda/panic", json!({})), -32603);
    client.notify("textDocument/didChange", json!({"textDocument": 1}));
    let unopened =
        json!({"textDocument": {"uri": "untitled:x"}, "position": {"line": 9, "character": 9}});
    assert_eq!(client.request("textDocument/hover", unopened), Value::Null);
    assert_it_still_hints(&mut client);
}

#[test]
fn with_no_repository_it_hints_and_says_why_it_cannot_park() {
    let folder = Sandbox::new().at("tmp");
    let mut client = Client::start(&folder);
    assert_it_still_hints(&mut client);
    client.refused("coda.park", json!([folder.path.join("a.rs"), 1]), "not in a git repository");
    assert_eq!(client.request("workspace/symbol", json!({"query": ""})), json!([]));
}

#[test]
fn a_slow_commit_hook_holds_up_no_typing_and_what_waits_behind_it_can_be_cancelled() {
    let repo = billing();
    repo.git(&["config", "wrapup.recordDir", "notes"]);
    let hook = repo.path.join(".git/hooks/pre-commit");
    repo.write(
        &hook,
        "#!/bin/sh\ntouch \"$HOME/begun\"\nwhile [ -e \"$HOME/begun\" ]; do sleep 0.05; done\n",
    );
    fs::set_permissions(&hook, fs::Permissions::from_mode(0o755)).unwrap();
    let mut client = Client::start(&repo);
    let draft = draft(&mut client, &repo);
    client.replace(&draft, "\n", "go on");
    let commit = client
        .begin("workspace/executeCommand", json!({"command": "coda.commit", "arguments": [draft]}));
    let begun = repo.sandbox.path("home/begun");
    eventually(|| fs::metadata(&begun).map_err(|_| "the hook did not run".into()));

    let park =
        client.begin("workspace/executeCommand", json!({"command": "coda.park", "arguments": []}));
    client.notify("$/cancelRequest", json!({"id": park}));
    client.notify("$/cancelRequest", json!({"id": commit}));
    assert_eq!(client.reply(&park)["error"]["code"], -32800);
    assert_it_still_hints(&mut client);

    fs::remove_file(begun).unwrap();
    assert!(client.reply(&commit)["result"]["record"].is_string());
    client.told("Parked");
    assert_eq!(each(&client.execute("coda.parked", json!([])), "/name").len(), 1);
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
    assert!(
        eventually(|| client.server.try_wait().unwrap().ok_or("still running".into())).success()
    );
}

#[test]
fn it_exits_when_its_editor_dies_though_the_pipe_stays_open() {
    let repo = billing();
    let mut editor = repo.command("sleep").arg("600").spawn().unwrap();
    let mut client = Client::start_with(&repo, json!({"processId": editor.id()}));
    assert_it_still_hints(&mut client);
    editor.kill().unwrap();
    editor.wait().unwrap();
    eventually(|| client.server.try_wait().unwrap().ok_or("still running".into()));
}

#[test]
fn it_links_no_network_stack() {
    let mut tree = Command::new(env!("CARGO"));
    tree.args(["tree", "--offline", "--package=coda-lsp", "--edges=normal", "--prefix=none"]);
    let linked = Run::of(tree.current_dir(project_root())).ok().says("lsp-types").stdout;
    for network in ["tokio", "mio", "socket2", "hyper", "rustls", "reqwest"] {
        assert!(!linked.lines().any(|line| line.split(' ').next() == Some(network)), "{network}");
    }
}
