//! Codex's transcripts: `sessions/YEAR/MONTH/DAY/rollout-*.jsonl`, and those in `archived_sessions/`.

use std::{
    borrow::Cow,
    collections::HashMap,
    fs::File,
    path::{Path, PathBuf},
    sync::LazyLock,
    time::Duration,
};

use jiff::Timestamp;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;

use crate::agents::{
    rows::{self, Key, Printed},
    tool::{Input, Tool, ToolCall},
    transcript::{Calls, Format, Header},
};

pub const FORMAT: Format = Format {
    folders: &["sessions", "archived_sessions"],
    is_wanted: |_, name| name.starts_with("rollout-") || !name.contains('.'),
    header: |_| Header::default(),
    read_row,
    title_beside: |_| None,
    titles,
    stays_open: true,
};

/// Codex dates the start of a command only once it has waited a moment for its end.
const LATE_START: Duration = Duration::from_millis(500);
/// An answer says within so many bytes that its command has exited.
const MAX_HEAD: usize = 500;

static TYPE: LazyLock<Key> = LazyLock::new(|| Key::new("\"type\""));
static EXITED: LazyLock<Key> = LazyLock::new(|| Key::new("Process exited"));
static ID: LazyLock<Key> = LazyLock::new(|| Key::new("\"id\""));
static STATUS: LazyLock<Key> = LazyLock::new(|| Key::new("\"status\""));
static CALL_ID: LazyLock<Key> = LazyLock::new(|| Key::new("\"call_id\""));

#[derive(Deserialize)]
struct Row<T> {
    timestamp: Timestamp,
    payload: T,
}

#[derive(Deserialize)]
struct Meta {
    id: Option<String>,
    session_id: Option<String>,
    parent_thread_id: Option<String>,
    forked_from_id: Option<IgnoredAny>,
    timestamp: Option<Timestamp>,
    cwd: Option<PathBuf>,
    #[serde(default)]
    source: Value,
}

#[derive(Deserialize)]
struct Call<'a> {
    call_id: &'a str,
    name: &'a str,
    namespace: Option<&'a str>,
    /// JSON in a string.
    #[serde(borrow)]
    arguments: Option<Cow<'a, str>>,
    input: Option<String>,
}

#[derive(Deserialize)]
struct Output<'a> {
    call_id: &'a str,
    output: Printed,
}

#[derive(Deserialize)]
struct Completed {
    item: Item,
    started_at_ms: Option<i64>,
}

#[derive(Deserialize)]
struct Item {
    id: String,
    status: Option<String>,
    #[serde(default)]
    command: Value,
    cwd: Option<String>,
    aggregated_output: Option<String>,
    #[serde(default)]
    changes: HashMap<String, Change>,
}

#[derive(Deserialize)]
struct Change {
    r#type: String,
}

fn read_row(row: &[u8], calls: &mut Calls) {
    for kind in TYPE.values(row) {
        match kind {
            "session_meta" if !calls.header.is_understood => read_meta(row, &mut calls.header),
            "turn_context" => read_folder(row, &mut calls.header),
            "function_call" | "custom_tool_call" => read_call(row, calls),
            "function_call_output" | "custom_tool_call_output" => read_output(row, calls),
            "CommandExecution" | "FileChange" => read_item(row, calls),
            "compacted" | "message" | "reasoning" | "token_count" => None,
            _ => continue,
        };
        return;
    }
}

fn read_folder(row: &[u8], header: &mut Header) -> Option<()> {
    header.folder = rows::parse::<Row<Meta>>(row)?.payload.cwd?;
    Some(())
}

/// Only the first is read. A fork copies its parent's after it.
fn read_meta(row: &[u8], header: &mut Header) -> Option<()> {
    let Row::<Meta> { payload: meta, .. } = rows::parse(row)?;
    let spawner = meta.source["subagent"]["thread_spawn"]["parent_thread_id"].as_str();
    let parent = meta.parent_thread_id.or(spawner.map(str::to_owned));
    *header = Header {
        is_subagent: parent.is_some(),
        session: meta.session_id.or(parent).or(meta.id)?,
        folder: meta.cwd?,
        forked: meta.forked_from_id.and(meta.timestamp),
        is_understood: true,
        ..Header::default()
    };
    Some(())
}

fn read_call(row: &[u8], calls: &mut Calls) -> Option<()> {
    let Row::<Call> { timestamp, payload: call } = rows::parse(row)?;
    let on_server =
        call.namespace.filter(|it| it.starts_with("mcp")).map(|it| format!("{it}{}", call.name));
    let input = || match call.arguments {
        Some(arguments) => serde_json::from_str(&arguments).ok(),
        None => Some(Input::of_command(call.input?.into())),
    };
    let tool = ToolCall::of(on_server.as_deref().unwrap_or(call.name), input, &calls.header.folder);
    calls.issue(call.call_id, timestamp, tool);
    Some(())
}

fn read_output(row: &[u8], calls: &mut Calls) -> Option<()> {
    let is_unusual = || !EXITED.is_in(&row[..row.len().min(MAX_HEAD)]);
    calls
        .open
        .first()
        .and_then(|_| CALL_ID.values(row).next())
        .filter(|id| calls.needs_answer(id, row, is_unusual))?;
    let Row::<Output> { timestamp, payload: Output { call_id, output: Printed(text) } } =
        rows::parse(row)?;
    let (head, printed) = text.split_once("Output:\n").unwrap_or(("", &text));
    if head.is_empty()
        && ["rejected", "aborted by user"]
            .iter()
            .any(|it| printed.lines().take(1).any(|line| line.contains(it)))
    {
        calls.cancel(call_id);
        return None;
    }
    let call = calls.answered(call_id)?;
    call.is_background = head.contains("Process running");
    call.has_failed =
        head.contains(" code") && !head.contains(" 0\nWall") && !head.contains("code 0\n");
    call.output = printed.to_owned();
    calls.returned(call_id, timestamp);
    Some(())
}

/// The end of a command or a patch. One that a script of the model's ran has no other row.
fn read_item(row: &[u8], calls: &mut Calls) -> Option<()> {
    let (id, is_refusal) =
        (ID.values(row).next()?, || STATUS.values(row).next() == Some("declined"));
    if calls.is_open(id) && !calls.needs_answer(id, row, is_refusal) {
        return None;
    }
    let Row::<Completed> { timestamp, payload: Completed { item, started_at_ms } } =
        rows::parse(row)?;
    if item.status.as_deref() == Some("declined") {
        calls.cancel(&item.id);
        return None;
    }
    if !calls.is_open(&item.id) {
        let started = Timestamp::from_millisecond(started_at_ms?).ok()?;
        let earliest = started.checked_sub(LATE_START).ok()?;
        let script = calls.last_issued;
        let folder = item.cwd.map(|it| {
            url::Url::parse(&it).ok().and_then(|url| url.to_file_path().ok()).unwrap_or(it.into())
        });
        let folder = folder.unwrap_or_else(|| calls.header.folder.clone());
        let files = item.changes.into_iter().map(|(path, change)| (path, change.r#type == "add"));
        let call = ToolCall::of("shell", || Some(Input::of_command(item.command)), &folder)
            .unwrap_or_else(|| ToolCall::new(Tool::Write(files.collect()), folder));
        calls.issue(&item.id, script.map_or(started, |it| it.clamp(earliest, started)), Some(call));
        calls.last_issued = script;
    }
    let call = calls.answered(&item.id)?;
    call.output = item.aggregated_output.unwrap_or_default();
    call.has_failed = item.status.as_deref() == Some("failed");
    calls.end(&item.id, timestamp);
    Some(())
}

/// Only the names that were given to sessions are in this list. The last row for each stands.
fn titles(settings: &Path) -> HashMap<String, String> {
    #[derive(Deserialize)]
    struct Named {
        id: String,
        thread_name: String,
    }
    let mut titles = HashMap::new();
    let take = |row: &[u8], _| {
        titles.extend(rows::parse(row).map(|it: Named| (it.id, it.thread_name)));
        true
    };
    let _ =
        File::open(settings.join("session_index.jsonl")).and_then(|it| rows::read(&it, 0, take));
    titles
}
