//! A tool call, in one form for every agent's hooks and transcripts.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

/// The tools that can leave something behind.
#[derive(Debug, Clone)]
pub enum Tool {
    Shell(String),
    /// Each file, and whether the tool is one that creates it.
    Write(Vec<(String, bool)>),
    /// It moves the session into the worktree that is the call's folder.
    EnterWorktree,
    /// It creates something on a forge, and answers with JSON that has the address.
    Publish,
}

#[derive(Debug, Clone)]
pub struct ToolCall {
    pub tool: Tool,
    pub folder: PathBuf,
    /// What it printed, errors included.
    pub output: String,
    /// It is a command that ran, and whose status was not 0.
    pub has_failed: bool,
    /// It is a command that went on after the call had returned.
    pub is_background: bool,
    /// Whether the file that it wrote was new, if the agent says.
    pub created: Option<bool>,
    /// The process group that it ran in, if the agent says.
    pub group: Option<u32>,
}

/// What any of those tools is given. No two agents mean different things by one name.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Input {
    #[serde(alias = "cmd", alias = "input")]
    pub command: Value,
    #[serde(alias = "notebook_path", alias = "path")]
    file_path: Option<String>,
    #[serde(alias = "dir_path")]
    workdir: Option<String>,
    #[serde(alias = "is_background")]
    run_in_background: Option<bool>,
    method: Option<String>,
}

impl Input {
    pub fn of_command(command: Value) -> Self {
        Self { command, ..Self::default() }
    }

    /// Codex may give the words of `sh -c COMMAND`, or those of the command itself.
    fn command(&mut self) -> Option<String> {
        let words = match self.command.take() {
            Value::String(command) => return Some(command),
            Value::Array(words) => words,
            _ => return None,
        };
        match words.iter().filter_map(Value::as_str).collect::<Vec<_>>()[..] {
            [_, "-c" | "-lc", command] => Some(command.to_owned()),
            ref words => shlex::try_join(words.iter().copied()).ok(),
        }
    }
}

impl ToolCall {
    pub fn new(tool: Tool, folder: PathBuf) -> Self {
        let (has_failed, is_background) = (false, false);
        Self {
            tool,
            folder,
            output: String::new(),
            has_failed,
            is_background,
            created: None,
            group: None,
        }
    }

    /// `None` for a tool that leaves nothing. The input of such a tool is not asked for.
    pub fn of(name: &str, input: impl FnOnce() -> Option<Input>, folder: &Path) -> Option<Self> {
        let (tool, mut input) = (reader(name)?, input()?);
        let folder = input.workdir.as_ref().map_or_else(|| folder.to_owned(), |it| folder.join(it));
        let is_background = input.run_in_background == Some(true);
        Some(Self { is_background, ..Self::new(tool(&mut input)?, folder) })
    }

    pub fn is_shell(&self) -> bool {
        matches!(self.tool, Tool::Shell(_))
    }
}

/// Whether the tool of this name can leave something behind.
pub fn matters(name: &str) -> bool {
    reader(name).is_some()
}

fn reader(name: &str) -> Option<fn(&mut Input) -> Option<Tool>> {
    let publishes = || ["create", "add_", "_write"].iter().any(|verb| name.contains(verb));
    Some(match name {
        "Bash" | "bash" | "run_shell_command" | "exec_command" | "shell" | "shell_command" => {
            |input| input.command().map(Tool::Shell)
        }
        "Write" | "write_file" | "create" => {
            |input| Some(Tool::Write(vec![(input.file_path.take()?, true)]))
        }
        "Edit" | "MultiEdit" | "NotebookEdit" | "replace" | "edit" => {
            |input| Some(Tool::Write(vec![(input.file_path.take()?, false)]))
        }
        "apply_patch" => |input| Some(Tool::Write(patched_files(&input.command()?))),
        "EnterWorktree" => |_| Some(Tool::EnterWorktree),
        _ if name.starts_with("mcp") && publishes() => {
            |input| input.method.as_ref().is_none_or(|it| it == "create").then_some(Tool::Publish)
        }
        _ => return None,
    })
}

fn patched_files(patch: &str) -> Vec<(String, bool)> {
    let headers = patch.lines().filter_map(|line| line.strip_prefix("*** ")?.split_once(": "));
    headers.map(|(verb, path)| (path.trim().to_owned(), verb == "Add File")).collect()
}
