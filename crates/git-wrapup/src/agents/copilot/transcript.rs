//! Copilot CLI's transcripts: `session-state/ID/events.jsonl`, which has its subagents' calls too.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    sync::LazyLock,
};

use coda::record::Outline;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::agents::{
    rows::{self, Key, Printed},
    tool::{Input, ToolCall},
    transcript::{Calls, Format, Header, name_above},
};

pub const FORMAT: Format = Format {
    folders: &["session-state"],
    is_wanted: |depth, name| {
        depth == 1 && !name.contains('.') || depth == 2 && name == "events.jsonl"
    },
    header: |path| Header { session: name_above(path, 1), ..Header::default() },
    read_row,
    title_beside,
    titles: |_| Default::default(),
    stays_open: false,
};

static TYPE: LazyLock<Key> = LazyLock::new(|| Key::new("\"type\""));
static SHELL: LazyLock<Key> = LazyLock::new(|| Key::new("shellId: "));
static EXITED: LazyLock<Key> = LazyLock::new(|| Key::new("with exit code "));
static SUCCESS: LazyLock<Key> = LazyLock::new(|| Key::new("\"success\""));
static CALL_ID: LazyLock<Key> = LazyLock::new(|| Key::new("\"toolCallId\""));

#[derive(Deserialize)]
struct Row<T> {
    timestamp: Timestamp,
    data: T,
}

#[derive(Deserialize)]
struct Place {
    cwd: Option<PathBuf>,
    context: Option<Box<Place>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Started<'a> {
    tool_call_id: &'a str,
    tool_name: &'a str,
    mcp_server_name: Option<&'a str>,
    arguments: &'a RawValue,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Completed<'a> {
    tool_call_id: &'a str,
    success: bool,
    result: Option<Text>,
}

#[derive(Deserialize)]
struct Text {
    content: Printed,
}

#[derive(Deserialize)]
struct Notification {
    kind: Shell,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Shell {
    shell_id: String,
}

/// Only the kinds of whole rows have a dot in them.
fn kind(row: &[u8]) -> &str {
    TYPE.values(row).find(|kind| kind.contains('.')).unwrap_or_default()
}

fn read_row(row: &[u8], calls: &mut Calls) {
    match kind(row) {
        "session.start" | "session.resume" | "session.context_changed" => {
            read_place(row, &mut calls.header)
        }
        "session.shutdown" => {
            calls.header.has_exited = true;
            None
        }
        "tool.execution_start" => read_start(row, calls),
        "tool.execution_complete" => read_result(row, calls),
        "system.notification" => read_notification(row, calls),
        _ => None,
    };
}

fn read_place(row: &[u8], header: &mut Header) -> Option<()> {
    let Row::<Place> { data, .. } = rows::parse(row)?;
    (header.is_understood, header.has_exited) = (true, false);
    header.folder = data.cwd.or_else(|| data.context?.cwd)?;
    Some(())
}

fn read_start(row: &[u8], calls: &mut Calls) -> Option<()> {
    let Row::<Started> { timestamp, data } = rows::parse(row)?;
    let name = format!("{}{}", data.mcp_server_name.map_or("", |_| "mcp-"), data.tool_name);
    // A patch is given as a bare string.
    let arguments = data.arguments.get();
    let input = || {
        serde_json::from_str(arguments)
            .or_else(|_| serde_json::from_str(arguments).map(Input::of_command))
            .ok()
    };
    calls.issue(data.tool_call_id, timestamp, ToolCall::of(&name, input, &calls.header.folder));
    Some(())
}

/// Copilot CLI adds a last line in angle brackets to what a command printed.
fn read_result(row: &[u8], calls: &mut Calls) -> Option<()> {
    let is_unusual = || {
        let is_success = SUCCESS.value(row).is_some_and(|value| value.starts_with(b"true"));
        !is_success || SHELL.is_in(row) && !EXITED.is_in(row)
    };
    CALL_ID.values(row).next().filter(|id| calls.needs_answer(id, row, is_unusual))?;
    let Row::<Completed> { timestamp, data } = rows::parse(row)?;
    let call = calls.answered(data.tool_call_id)?;
    call.output = data.result.map(|it| it.content.0).unwrap_or_default();
    let status =
        call.output.lines().next_back().filter(|it| call.is_shell() && it.starts_with('<'));
    let status = status.unwrap_or_default();
    call.is_background = status.contains("in background") || status.contains("still running");
    call.has_failed = status.contains("exit code") && !status.ends_with("exit code 0>");
    match data.success {
        true => calls.returned(data.tool_call_id, timestamp),
        false => calls.cancel(data.tool_call_id),
    }
    Some(())
}

/// The end of a background command, which is known by the name of its shell.
fn read_notification(row: &[u8], calls: &mut Calls) -> Option<()> {
    let Row::<Notification> { timestamp, data } = rows::parse(row)?;
    let names_it = |output: &str| {
        output.rsplit_once("shellId: ").and_then(|(_, rest)| rest.split([' ', '>']).next())
            == Some(&data.kind.shell_id)
    };
    let id = calls.open.iter().rfind(|open| names_it(&open.call.output))?.id.clone();
    calls.end(&id, timestamp);
    Some(())
}

/// Until it is given a name, a session is called by its first prompt, which is never to be shown.
fn title_beside(transcript: &Path) -> Option<String> {
    let yaml = fs::read_to_string(transcript.with_file_name("workspace.yaml")).ok()?;
    let page = format!("---\n{}\n---\n", yaml.trim_end());
    let outline = Outline::of(&page);
    let value = |key| outline.values(key).first().map(|value| value.text.to_string());
    let name = value("name")?;
    if value("user_named").is_some_and(|it| it == "true") {
        return Some(name);
    }
    let mut prompt = None;
    let take = |row: &[u8], _| {
        let is_prompt = kind(row) == "user.message";
        if is_prompt {
            prompt = rows::parse(row).map(|it: Row<Text>| it.data.content.0);
        }
        !is_prompt
    };
    rows::read(&File::open(transcript).ok()?, 0, take).ok()?;
    // The prompt may have been cut short, or put on one line.
    let letters = |text: &str| String::from_iter(text.chars().filter(|c| c.is_alphanumeric()));
    let start: String = letters(&name).chars().take(24).collect();
    (!letters(&prompt?).contains(&start)).then_some(name)
}
