//! A stand-in for Claude Code: a process, its variables, and the payloads that its hooks get.
//! `agents.rs` runs the real one against the same product.

use std::{
    io::{Seek, Write},
    path::Path,
    process::Command,
    time::{Duration, SystemTime},
};

use end_to_end::{Checkout, Run, Survey, binary};
use serde_json::{Value, json};

use super::Running;

pub struct Agent {
    pub id: String,
    pub process: Running,
    /// The folder that it works in.
    pub cwd: Checkout,
}

impl Agent {
    /// An agent whose hooks have not run.
    pub fn new(cwd: &Checkout, id: &str) -> Self {
        // Tests run side by side and see each other's processes, so no two may share an id.
        let id = format!("{id}-{:x}", fastrand::u64(..));
        Self { id, process: Running::idle(&cwd.sandbox.at("home")), cwd: cwd.clone() }
    }

    pub fn start(cwd: &Checkout, id: &str) -> Self {
        let agent = Self::new(cwd, id);
        agent.start_up("startup");
        agent
    }

    pub fn start_up(&self, source: &str) -> String {
        self.hook("session-start", json!({"hook_event_name": "SessionStart", "source": source}))
    }

    pub fn end(&self) {
        assert_eq!(
            self.hook("session-end", json!({"hook_event_name": "SessionEnd", "reason": "other"})),
            ""
        );
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = self.cwd.command(program);
        command.env("CLAUDE_CODE_SESSION_ID", &self.id).env("CLAUDE_PID", self.process.pid());
        command
    }

    pub fn wrapup(&self, args: &[&str]) -> Run {
        Run::of(self.command(binary("git-wrapup")).args(args))
    }

    #[track_caller]
    pub fn survey(&self, flags: &[&str]) -> Survey {
        Survey(self.wrapup(&[&["survey", "--json"], flags].concat()).ok().json())
    }

    #[track_caller]
    pub fn hook(&self, event: &str, mut payload: Value) -> String {
        payload["session_id"] = json!(self.id);
        payload["cwd"] = json!(self.cwd.path);
        payload["transcript_path"] = json!(self.cwd.sandbox.path("home/transcript.jsonl"));
        let_the_file_clock_catch_up();
        let run = self.raw_hook(event, payload.to_string().as_bytes());
        let_the_file_clock_catch_up();
        assert_eq!(run.stderr, "");
        run.stdout
    }

    #[track_caller]
    pub fn raw_hook(&self, event: &str, input: &[u8]) -> Run {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input).unwrap();
        file.rewind().unwrap();
        Run::of(self.command(binary("git-wrapup")).args(["hook", event]).stdin(file)).ok()
    }

    #[track_caller]
    pub fn used(&self, tool: &str, input: Value, response: Value) {
        let payload = json!({
            "hook_event_name": "PostToolUse", "tool_use_id": "toolu_1",
            "tool_name": tool, "tool_input": input, "tool_response": response,
        });
        assert_eq!(self.hook("post-tool-use", payload), "");
    }

    /// The Bash tool.
    #[track_caller]
    pub fn bash(&self, script: &str) -> String {
        let stdout = Run::of(self.command("sh").args(["-ec", script])).ok().stdout;
        self.used(
            "Bash",
            json!({"command": script}),
            json!({"stdout": stdout, "stderr": "", "interrupted": false}),
        );
        stdout.trim_end().to_owned()
    }

    /// The Bash tool of an agent that announces a call, and says how long it took.
    #[track_caller]
    pub fn timed_bash(&self, script: &str) {
        let mut payload = json!({"tool_name": "Bash", "tool_input": {"command": script}});
        assert_eq!(self.hook("pre-tool-use", payload.clone()), "");
        let began = std::time::Instant::now();
        Run::of(self.command("sh").args(["-ec", script])).ok();
        payload["duration_ms"] = json!(began.elapsed().as_millis() as u64);
        assert_eq!(self.hook("post-tool-use", payload), "");
    }

    /// The Write tool.
    #[track_caller]
    pub fn write(&self, path: &Path, content: &str) {
        let kind = if path.exists() { "update" } else { "create" };
        self.cwd.write(path, content);
        self.used(
            "Write",
            json!({"file_path": path, "content": content}),
            json!({"type": kind, "filePath": path}),
        );
    }
}

/// Files are dated by a clock that runs a few milliseconds behind, and moves in steps. A real agent
/// is never so quick that what it does before or after a hook is dated on the other side of it.
fn let_the_file_clock_catch_up() {
    let now = SystemTime::now();
    while tempfile::tempfile().unwrap().metadata().unwrap().modified().unwrap() <= now {
        std::thread::sleep(Duration::from_millis(1));
    }
}
