//! A scripted model on loopback. A real agent that talks to it makes the tool calls of the script.

use std::{
    collections::VecDeque,
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

use serde_json::{Value, json};

pub struct Model {
    pub url: String,
    requests: Arc<Mutex<String>>,
}

/// A tool's name and its input. The name may begin with a namespace and a dot.
pub type Call = (&'static str, Value);

/// The prompts by which the model tells a subagent's conversation from its parent's.
pub const TASK: &str = "MAIN-TASK with a private prompt";
pub const SUBTASK: &str = "SUB-TASK";

impl Model {
    pub fn start(calls: Vec<Call>) -> Self {
        Self::with_subagent(calls, Vec::new())
    }

    pub fn with_subagent(calls: Vec<Call>, subagent: Vec<Call>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let model = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            requests: Arc::default(),
        };
        let (requests, mut scripts) =
            (model.requests.clone(), [calls, subagent].map(VecDeque::from));
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let Some((path, body)) = read_request(&stream) else {
                    let _ = stream.write_all(
                        b"HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\nconnection: close\r\n\r\n",
                    );
                    continue;
                };
                let text = body.to_string();
                requests.lock().unwrap().push_str(&text);
                // A request with no tools is for a title or the like.
                let has_tools = body["tools"].as_array().is_some_and(|tools| !tools.is_empty());
                let script =
                    &mut scripts[usize::from(text.contains(SUBTASK) && !text.contains(TASK))];
                let (id, call) =
                    (format!("call_{:x}", fastrand::u64(..)), script.pop_front_if(|_| has_tools));
                let events = match &path {
                    path if path.contains("/responses") => responses(&id, call),
                    path if path.contains("/chat/completions") => chat_completions(&id, call),
                    path if path.contains("enerateContent") => generate_content(call),
                    _ => messages(&id, &body["model"], call),
                };
                let mut reply = "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n".to_owned();
                for event in events {
                    reply.extend(event["type"].as_str().map(|kind| format!("event: {kind}\n")));
                    reply += &format!(
                        "data: {}\n\n",
                        event.as_str().map_or(event.to_string(), str::to_owned)
                    );
                }
                let _ = stream.write_all(reply.as_bytes());
            }
        });
        model
    }

    /// All that the agent has put before the model.
    pub fn heard(&self) -> String {
        self.requests.lock().unwrap().clone()
    }
}

/// A POST to this server. It is the agent's proxy too, and so refuses whatever was meant for elsewhere.
fn read_request(stream: &TcpStream) -> Option<(String, Value)> {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> =
        (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let path = head.first()?.strip_prefix("POST /")?;
    let length = head
        .iter()
        .find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok())?;
    let mut body = vec![0; length];
    reader.read_exact(&mut body).ok()?;
    Some((format!("/{path}"), serde_json::from_slice(&body).ok()?))
}

/// Anthropic's Messages API.
fn messages(id: &str, model: &Value, call: Option<(&str, Value)>) -> Vec<Value> {
    let (block, delta, reason) = match call {
        Some((name, input)) => (
            json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        None => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": "Done."}),
            "end_turn",
        ),
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let message = json!({"id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": model, "content": [], "usage": usage});
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

/// OpenAI's Responses API.
fn responses(id: &str, call: Option<(&str, Value)>) -> Vec<Value> {
    let item = match call {
        Some((name, Value::String(input))) => {
            json!({"type": "custom_tool_call", "call_id": id, "name": name, "input": input})
        }
        Some((name, input)) => {
            let (namespace, name) =
                name.split_once('.').map_or((None, name), |it| (Some(it.0), it.1));
            json!({"type": "function_call", "call_id": id, "namespace": namespace, "name": name, "arguments": input.to_string()})
        }
        None => {
            json!({"type": "message", "id": id, "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]})
        }
    };
    vec![
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": id}}),
    ]
}

/// OpenAI's Chat Completions API.
fn chat_completions(id: &str, call: Option<Call>) -> Vec<Value> {
    let (delta, reason) = match call {
        Some((name, input)) => {
            let function = json!({"name": name, "arguments": input.to_string()});
            let call = json!({"index": 0, "id": id, "type": "function", "function": function});
            (json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
        }
        None => (json!({"role": "assistant", "content": "Done."}), "stop"),
    };
    let choice = json!({"index": 0, "delta": delta, "finish_reason": reason});
    let chunk = json!({"id": id, "object": "chat.completion.chunk", "created": 1, "model": "script", "choices": [choice]});
    vec![chunk, json!("[DONE]")]
}

/// Google's Gemini API.
fn generate_content(call: Option<Call>) -> Vec<Value> {
    let part = call.map_or(
        json!({"text": "Done."}),
        |(name, args)| json!({"functionCall": {"name": name, "args": args}}),
    );
    vec![
        json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}),
    ]
}
