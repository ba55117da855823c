//! The program by itself. What it does in a repository is tested in the workspace's `tests/editors`.

use std::{
    io::Write,
    process::{Command, Output, Stdio},
};

fn run(arguments: &[&str], messages: &[&str]) -> Output {
    let mut server = Command::new(env!("CARGO_BIN_EXE_coda-lsp"))
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let input = server.stdin.as_mut().unwrap();
    for message in messages {
        write!(input, "Content-Length: {}\r\n\r\n{message}", message.len()).unwrap();
    }
    server.wait_with_output().unwrap()
}

const INITIALIZE: &str =
    r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"capabilities":{}}}"#;
const EXIT: &str = r#"{"jsonrpc":"2.0","method":"exit"}"#;

#[test]
fn it_gives_its_version() {
    let expected = format!("coda-lsp {}\n", env!("CARGO_PKG_VERSION"));
    assert_eq!(String::from_utf8(run(&["--version"], &[]).stdout).unwrap(), expected);
}

#[test]
fn an_unknown_argument_is_wrong_usage() {
    let output = run(&["--port=1"], &[]);
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8(output.stderr).unwrap().contains("unknown argument --port=1"));
}

#[test]
fn the_exit_status_says_whether_shutdown_came_first() {
    // With the empty parameters that Emacs sends.
    let shutdown = r#"{"jsonrpc":"2.0","id":2,"method":"shutdown","params":{}}"#;
    let orderly = run(&["--stdio"], &[INITIALIZE, shutdown, EXIT]);
    assert_eq!(orderly.status.code(), Some(0));
    assert!(orderly.stdout.ends_with(br#""result":null,"id":2}"#));
    assert_eq!(run(&[], &[INITIALIZE, EXIT]).status.code(), Some(1));
}

#[test]
fn a_request_before_initialize_is_refused() {
    let early = r#"{"jsonrpc":"2.0","id":0,"method":"workspace/symbol","params":{"query":""}}"#;
    let said = String::from_utf8(run(&[], &[early, INITIALIZE]).stdout).unwrap();
    assert!(said.contains("-32002") && said.contains("coda.park"), "{said}");
}
