//! The framing of the Language Server Protocol, from the editor's side.

use std::io::{BufRead, Write};

use serde_json::Value;

pub fn write(server: &mut impl Write, message: &Value) {
    let body = message.to_string();
    server.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes()).unwrap();
}

/// The server's next message, or `None` once it has exited.
pub fn read(server: &mut impl BufRead) -> Option<Value> {
    let mut headers = server.lines().map(Result::unwrap).take_while(|line| !line.is_empty());
    let length = headers.find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok())?;
    headers.for_each(drop);
    let mut body = vec![0; length];
    server.read_exact(&mut body).unwrap();
    Some(serde_json::from_slice(&body).unwrap())
}
