//! JSON-RPC on standard input and output.
//!
//! The LSP libraries give up at the first malformed message. This finds the next header and goes on.

use std::io::{self, BufRead, Read, Write};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// A length beyond this is taken for a broken header.
const MAX_MESSAGE_BYTES: u64 = 1 << 30;

/// A request, a notification (no `id`) or a reply (no `method`).
#[derive(Debug, Deserialize)]
pub struct Message {
    pub id: Option<Value>,
    pub method: Option<String>,
    #[serde(default)]
    pub params: Value,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Code {
    Parse = -32700,
    InvalidRequest = -32600,
    MethodNotFound = -32601,
    InvalidParams = -32602,
    Internal = -32603,
    NotInitialized = -32002,
    Cancelled = -32800,
    RequestFailed = -32803,
}

#[derive(Debug)]
pub struct Failure {
    pub code: Code,
    pub message: String,
}

impl Code {
    pub fn because(self, message: impl ToString) -> Failure {
        Failure { code: self, message: message.to_string() }
    }
}

impl From<coda::Error> for Failure {
    fn from(error: coda::Error) -> Self {
        Code::RequestFailed.because(error.with_hint())
    }
}

pub type Answer = Result<Value, Failure>;

/// The next message, or `None` once the input has ended.
pub fn read(input: &mut impl BufRead) -> Option<Result<Message, Failure>> {
    let (mut line, mut length) = (Vec::new(), None);
    while line.trim_ascii() != b"" || line.is_empty() {
        line.clear();
        input.read_until(b'\n', &mut line).ok().filter(|read| *read > 0)?;
        length = content_length(&line).or(length);
    }
    let Some(length) = length else {
        return Some(Err(Code::Parse.because("a message has no usable Content-Length")));
    };
    let mut body = Vec::with_capacity(length.min(1 << 24) as usize);
    input.take(length).read_to_end(&mut body).ok()?;
    // Neovim sends the bytes of a buffer as they are, UTF-8 or not.
    let body = String::from_utf8_lossy(&body);
    Some(serde_json::from_str(&body).map_err(|cause| match cause.is_data() {
        true => Code::InvalidRequest.because(cause),
        false => Code::Parse.because(cause),
    }))
}

/// The header may follow, on the same line, what is left of a broken message.
fn content_length(line: &[u8]) -> Option<u64> {
    const NAME: &[u8] = b"content-length";
    let (name, value) = line.split_at(memchr::memrchr(b':', line)?);
    name[name.len().checked_sub(NAME.len())?..].eq_ignore_ascii_case(NAME).then_some(())?;
    let length = str::from_utf8(&value[1..]).ok()?.trim().parse().ok()?;
    (length <= MAX_MESSAGE_BYTES).then_some(length)
}

pub fn reply(id: &Value, answer: Answer) {
    #[derive(Serialize)]
    struct Success<'a> {
        jsonrpc: &'a str,
        id: &'a Value,
        result: Value,
    }
    match answer {
        Ok(result) => write(&Success { jsonrpc: "2.0", id, result }),
        Err(Failure { code, message }) => write(
            &json!({"jsonrpc": "2.0", "id": id, "error": {"code": code as i32, "message": message}}),
        ),
    }
}

/// Sends a request, or with no `id` a notification.
pub fn send(id: Option<u64>, method: &str, params: Option<impl Serialize>) {
    #[derive(Serialize)]
    struct Call<'a, P> {
        jsonrpc: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<u64>,
        method: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        params: Option<P>,
    }
    write(&Call { jsonrpc: "2.0", id, method, params });
}

fn write(message: &impl Serialize) {
    let body = serde_json::to_string(message).expect("protocol types are JSON");
    let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
    let mut output = io::stdout().lock();
    // A failure means that the editor is gone, which the reading side notices.
    let _ = output.write_all(frame.as_bytes()).and_then(|()| output.flush());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_message_after_a_broken_one_is_read() {
        let good = "Content-Length: 14\r\n\r\n{\"method\":\"m\"}";
        for broken in [
            "Content-Length: 5\r\n\r\n{nope",
            "Content-Length: 2\r\n\r\n{\"method\":\"longer than it says\"}",
            "Content-Length: many\r\n\r\n{}",
            "Content-Length: 99999999999999\r\n\r\n{}",
            "Content-Type: text/plain\r\n\r\n{}",
            "Content-Length: 12\r\n\r\n{\"method\":7}",
            "Content-Length: 0\r\n\r\n",
        ] {
            let input = format!("{broken}{good}");
            let mut input = input.as_bytes();
            assert!(read(&mut input).unwrap().is_err(), "{broken}");
            assert_eq!(read(&mut input).unwrap().unwrap().method.unwrap(), "m", "{broken}");
            assert!(read(&mut input).is_none());
        }
    }
}
