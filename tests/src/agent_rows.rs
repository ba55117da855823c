//! Writes transcripts in the agents' formats, for the cases that a real agent cannot be made to produce and
//! for the benchmark. The rows follow those that the versions in `scripts/install-tool` wrote.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde_json::{Value, json};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Maker {
    Claude,
    Codex,
    Gemini,
    Copilot,
}

impl Maker {
    pub const ALL: [Self; 4] = [Self::Claude, Self::Codex, Self::Gemini, Self::Copilot];

    pub fn program(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

pub enum Use<'a> {
    Shell(&'a str),
    Read(&'a Path),
    /// The file, and what it held.
    Edit(&'a Path, &'a str),
}

pub struct AgentRows {
    pub maker: Maker,
    pub id: String,
    pub path: PathBuf,
    pub cwd: PathBuf,
    calls: usize,
}

fn dated(time: Timestamp) -> String {
    format!("{time:.3}")
}

pub fn uuid() -> String {
    let hex = format!("{:032x}", fastrand::u128(..));
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
}

impl AgentRows {
    pub fn begin(maker: Maker, home: &Path, cwd: &Path, time: Timestamp) -> Self {
        let (id, slug) =
            (uuid(), cwd.to_string_lossy().replace(|c: char| !c.is_alphanumeric(), "-"));
        let path = home.join(match maker {
            Maker::Claude => format!(".claude/projects/{slug}/{id}.jsonl"),
            Maker::Codex => format!(
                ".codex/sessions/{}-{id}.jsonl",
                time.strftime("%Y/%m/%d/rollout-%FT%H-%M-%S")
            ),
            Maker::Gemini => format!(
                ".gemini/tmp/{slug}/chats/session-{}-{id:.8}.jsonl",
                time.strftime("%FT%H-%M")
            ),
            Maker::Copilot => format!(".copilot/session-state/{id}/events.jsonl"),
        });
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        if maker == Maker::Gemini {
            fs::write(
                path.parent().unwrap().with_file_name(".project_root"),
                cwd.to_str().unwrap(),
            )
            .unwrap();
        }
        let (at, rows) = (dated(time), Self { maker, id, path, cwd: cwd.to_owned(), calls: 0 });
        let id = &rows.id;
        rows.add(&[match maker {
            Maker::Claude => json!({"type": "queue-operation", "operation": "dequeue", "timestamp": at, "sessionId": id}),
            Maker::Codex => codex("session_meta", time, json!({"session_id": id, "id": id, "timestamp": at, "cwd": cwd, "source": "cli"})),
            Maker::Gemini => json!({"sessionId": id, "projectHash": uuid(), "startTime": at, "lastUpdated": at, "kind": "main"}),
            Maker::Copilot => copilot("session.start", time, json!({"sessionId": id, "startTime": at, "context": {"cwd": cwd}})),
        }]);
        rows
    }

    pub fn add(&self, rows: &[Value]) {
        self.add_text(&rows.iter().map(|row| format!("{row}\n")).collect::<String>());
    }

    pub fn add_text(&self, text: &str) {
        File::options()
            .create(true)
            .append(true)
            .open(&self.path)
            .unwrap()
            .write_all(text.as_bytes())
            .unwrap();
    }

    pub fn set_title(&self, title: &str) {
        match self.maker {
            Maker::Claude => {
                self.add(&[json!({"type": "ai-title", "aiTitle": title, "sessionId": self.id})])
            }
            Maker::Gemini => self.add(&[json!({"$set": {"summary": title}})]),
            Maker::Codex => {
                let index = self.path.ancestors().nth(5).unwrap().join("session_index.jsonl");
                let mut index = File::options().create(true).append(true).open(index).unwrap();
                writeln!(index, "{}", json!({"id": self.id, "thread_name": title})).unwrap();
            }
            Maker::Copilot => {
                let yaml = format!(
                    "id: {}\nname: '{}'\nuser_named: true\n",
                    self.id,
                    title.replace('\'', "''")
                );
                fs::write(self.path.with_file_name("workspace.yaml"), yaml).unwrap();
            }
        }
    }

    /// What the model said or thought, with the tokens that it cost.
    pub fn said(&self, text: &str, time: Timestamp) -> Vec<Value> {
        let tokens = json!({"input_tokens": fastrand::u32(1..9_000), "cached_input_tokens": 0, "output_tokens": fastrand::u32(1..900), "total_tokens": 9_900});
        match self.maker {
            Maker::Claude => {
                vec![self.claude("assistant", time, json!([{"type": "text", "text": text}]))]
            }
            Maker::Codex => vec![
                codex(
                    "response_item",
                    time,
                    json!({"type": "reasoning", "summary": [], "encrypted_content": text}),
                ),
                codex(
                    "event_msg",
                    time,
                    json!({"type": "token_count", "info": {"total_token_usage": tokens, "last_token_usage": tokens}}),
                ),
            ],
            Maker::Gemini => vec![
                json!({"id": uuid(), "timestamp": dated(time), "type": "gemini", "content": text, "tokens": {"input": 900, "output": 90, "total": 990}, "model": "gemini-2.5-pro"}),
                json!({"$set": {"lastUpdated": dated(time)}}),
            ],
            Maker::Copilot => vec![copilot(
                "assistant.message",
                time,
                json!({"messageId": uuid(), "content": text, "toolRequests": []}),
            )],
        }
    }

    /// The row that issues a call, and those that answer it.
    pub fn call(
        &mut self,
        what: &Use,
        output: &str,
        began: Timestamp,
        ended: Timestamp,
    ) -> Vec<Value> {
        self.calls += 1;
        let id = format!("call_{:020}", self.calls);
        let (names, input) = match *what {
            Use::Shell(command) if self.maker == Maker::Codex => {
                (["", "exec_command", "", ""], json!({"cmd": command}))
            }
            Use::Shell(command) => {
                (["Bash", "", "run_shell_command", "bash"], json!({"command": command}))
            }
            Use::Read(file) => (
                ["Read", "exec_command", "read_file", "view"],
                json!({"file_path": file, "cmd": format!("sed -n 1,200p {}", file.display())}),
            ),
            Use::Edit(file, _) if self.maker == Maker::Codex => (
                ["", "apply_patch", "", ""],
                json!({"input": format!("*** Begin Patch\n*** Update File: {}\n@@\n-a\n+b\n*** End Patch\n", file.display())}),
            ),
            Use::Edit(file, _) => (
                ["Edit", "", "replace", "edit"],
                json!({"file_path": file, "old_string": "a".repeat(300), "new_string": "b".repeat(400)}),
            ),
        };
        let name = names[self.maker as usize];
        let details = match *what {
            Use::Shell(_) => json!({"stdout": output, "stderr": "", "interrupted": false}),
            Use::Read(file) => {
                json!({"type": "text", "file": {"filePath": file, "content": output}})
            }
            Use::Edit(file, held) => json!({"filePath": file, "originalFile": held}),
        };
        match self.maker {
            Maker::Claude => {
                let mut result = self.claude("user", ended, json!([{"tool_use_id": id, "type": "tool_result", "content": output, "is_error": false}]));
                result["toolUseResult"] = details;
                vec![
                    self.claude(
                        "assistant",
                        began,
                        json!([{"type": "tool_use", "id": id, "name": name, "input": input}]),
                    ),
                    result,
                ]
            }
            Maker::Codex => {
                let item = match *what {
                    Use::Edit(file, _) => {
                        json!({"type": "FileChange", "id": id, "changes": {file.to_str().unwrap(): {"type": "update"}}, "status": "completed"})
                    }
                    _ => {
                        json!({"type": "CommandExecution", "id": id, "command": ["/bin/bash", "-c", input["cmd"]], "cwd": format!("file://{}", self.cwd.display()), "status": "completed", "aggregated_output": output, "exit_code": 0})
                    }
                };
                let printed = format!(
                    "Wall time: 0.1 seconds\nProcess exited with code 0\nOutput:\n{output}"
                );
                vec![
                    codex(
                        "response_item",
                        began,
                        json!({"type": "function_call", "name": name, "arguments": input.to_string(), "call_id": id}),
                    ),
                    codex(
                        "event_msg",
                        ended,
                        json!({"type": "item_completed", "item": item, "started_at_ms": began.as_millisecond()}),
                    ),
                    codex(
                        "response_item",
                        ended,
                        json!({"type": "function_call_output", "call_id": id, "output": printed}),
                    ),
                ]
            }
            Maker::Gemini => {
                let response = json!({"functionResponse": {"id": id, "name": name, "response": {"output": format!("<untrusted_context>\nOutput: {output}\n</untrusted_context>")}}});
                let message = |status, time, result| {
                    let call = json!({"id": id, "name": name, "args": input, "status": status, "timestamp": dated(time), "result": result});
                    json!({"id": id, "timestamp": dated(began), "type": "gemini", "content": "", "toolCalls": [call]})
                };
                let answer = json!({"id": uuid(), "timestamp": dated(ended), "type": "user", "content": [response]});
                vec![
                    message("scheduled", began, Value::Null),
                    message("success", ended, json!([response])),
                    answer,
                ]
            }
            Maker::Copilot => {
                let content = format!("{output}\n<shellId: 0 completed with exit code 0>");
                vec![
                    copilot(
                        "tool.execution_start",
                        began,
                        json!({"toolCallId": id, "toolName": name, "arguments": input}),
                    ),
                    copilot(
                        "tool.execution_complete",
                        ended,
                        json!({"toolCallId": id, "success": true, "result": {"content": content}}),
                    ),
                ]
            }
        }
    }

    fn claude(&self, role: &str, time: Timestamp, content: Value) -> Value {
        let mut message = json!({"role": role, "content": content});
        if role == "assistant" {
            let usage = json!({"input_tokens": 3, "cache_creation_input_tokens": 812, "cache_read_input_tokens": 40_117, "output_tokens": 164, "service_tier": "standard"});
            message = json!({"id": format!("msg_{}", uuid()), "type": "message", "role": role, "model": "claude-sonnet-4-5", "content": content, "usage": usage});
        }
        json!({
            "parentUuid": uuid(), "isSidechain": false, "message": message, "requestId": format!("req_{}", uuid()), "type": role, "uuid": uuid(),
            "timestamp": dated(time), "userType": "external", "cwd": self.cwd, "sessionId": self.id, "version": "2.1.358", "gitBranch": "main",
        })
    }
}

fn codex(kind: &str, time: Timestamp, payload: Value) -> Value {
    json!({"timestamp": dated(time), "type": kind, "payload": payload})
}

fn copilot(kind: &str, time: Timestamp, data: Value) -> Value {
    json!({"type": kind, "data": data, "id": uuid(), "timestamp": dated(time), "parentId": uuid()})
}
