//! Gemini CLI's transcripts: `tmp/PROJECT/chats/session-*.jsonl`, and its subagents' in `chats/ID/`.
//! A message is written again, whole, each time that one of its calls makes progress.

use std::{
    fs::{self, File, Metadata},
    path::{Path, PathBuf},
    sync::LazyLock,
    time::Duration,
};

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::agents::{
    rows::{self, Key, Printed},
    tool::{self, Tool, ToolCall},
    transcript::{Calls, Format, Header, name_above},
};

pub const FORMAT: Format = Format {
    folders: &["tmp"],
    is_wanted: |depth, name| depth != 2 || name == "chats",
    header,
    read_row,
    title_beside: |_| None,
    titles: |_| Default::default(),
    stays_open: false,
};

/// A call may wait this long for the person's approval.
const LONGEST_WAIT: Duration = Duration::from_secs(coda::time::DAY as u64);
/// The call that is running is among the last so many bytes.
const TAIL: u64 = 512 << 10;
const TOPIC_TOOL: &str = "update_topic";

static ID: LazyLock<Key> = LazyLock::new(|| Key::new("\"id\""));
static STATUS: LazyLock<Key> = LazyLock::new(|| Key::new("\"status\""));
static NAME: LazyLock<Key> = LazyLock::new(|| Key::new("\"name\""));
static CALLS: LazyLock<Key> = LazyLock::new(|| Key::new("\"toolCalls\""));
static SUMMARY: LazyLock<Key> = LazyLock::new(|| Key::new("\"summary\""));

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct About {
    session_id: Option<String>,
    summary: Option<String>,
    #[serde(rename = "$set")]
    update: Option<Box<About>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message<'a> {
    timestamp: Timestamp,
    #[serde(borrow)]
    tool_calls: Vec<Call<'a>>,
}

#[derive(Deserialize)]
struct Call<'a> {
    id: &'a str,
    name: &'a str,
    args: &'a RawValue,
    status: &'a str,
    timestamp: Timestamp,
    result: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Part {
    function_response: Option<Response>,
}

#[derive(Deserialize)]
struct Response {
    response: Output,
}

#[derive(Deserialize)]
struct Output {
    #[serde(alias = "error")]
    output: Printed,
}

#[derive(Deserialize)]
struct Topic {
    title: Option<String>,
}

fn header(path: &Path) -> Header {
    let is_subagent = name_above(path, 1) != "chats";
    let project = path.ancestors().nth(if is_subagent { 3 } else { 2 });
    let folder = project.and_then(|it| fs::read_to_string(it.join(".project_root")).ok());
    Header {
        session: if is_subagent { name_above(path, 1) } else { String::new() },
        is_subagent,
        folder: folder.unwrap_or_default().trim_end_matches(['\n', '\r']).into(),
        ..Header::default()
    }
}

fn read_row(row: &[u8], calls: &mut Calls) {
    if CALLS.is_in(row) {
        if NAME.values(row).any(|name| tool::matters(name) || name == TOPIC_TOOL)
            && !ends_unread(row, calls)
            && let Some(Message { timestamp, tool_calls }) = rows::parse(row)
        {
            tool_calls.iter().for_each(|call| read_call(call, timestamp, calls));
        }
    } else if (!calls.header.is_understood || SUMMARY.is_in(row))
        && let Some(About { session_id, summary, update }) = rows::parse(row)
    {
        calls.header.is_understood |= session_id.is_some();
        if calls.header.session.is_empty() {
            calls.header.session = session_id.unwrap_or_default();
        }
        calls.set_title(2, summary.or(update.and_then(|it| it.summary)));
    }
}

/// Ends the row's only call, if that went well and nothing depends on what it printed.
fn ends_unread(row: &[u8], calls: &mut Calls) -> bool {
    let Some(call) = CALLS.rest_of(row).filter(|_| !calls.open.is_empty()) else { return false };
    let is_unusual = || !STATUS.values(call).eq(["success"]);
    ID.values(call)
        .next()
        .is_some_and(|id| calls.is_open(id) && !calls.needs_answer(id, call, is_unusual))
}

/// A call is dated anew when it ends, so one whose start has no row began with its message.
fn read_call(call: &Call, message: Timestamp, calls: &mut Calls) {
    // The model names each stretch of its work. Until a summary is written, the first name serves.
    if call.name == TOPIC_TOOL && calls.header.title.is_none() {
        calls.set_title(
            1,
            serde_json::from_str(call.args.get()).ok().and_then(|it: Topic| it.title),
        );
    }
    let is_over = ["success", "error", "cancelled"].contains(&call.status);
    if !calls.is_open(call.id) {
        let input = || serde_json::from_str(call.args.get()).ok();
        let tool = ToolCall::of(call.name, input, &calls.header.folder);
        calls.issue(call.id, if is_over { message } else { call.timestamp }, tool);
    }
    let Some(answered) = calls.answered(call.id).filter(|_| is_over) else { return };
    let parts: Option<Vec<Part>> = call.result.and_then(|it| serde_json::from_str(it.get()).ok());
    let printed = parts.into_iter().flatten().find_map(|part| part.function_response);
    read_output(&printed.map(|it| it.response.output.0).unwrap_or_default(), answered);
    match call.status == "success" || answered.has_failed {
        true => calls.returned(call.id, call.timestamp),
        false => calls.cancel(call.id),
    }
}

/// What the command printed stands after `Output: `, with lines of Gemini CLI's own around it.
fn read_output(text: &str, call: &mut ToolCall) {
    let text =
        text.trim_start_matches("<untrusted_context>\n").trim_end_matches("\n</untrusted_context>");
    if !call.is_shell() {
        call.created = Some(!text.starts_with("Successfully overwrote"));
        call.output = text.to_owned();
        return;
    }
    let number = |rest: &str| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    let moved = text.strip_prefix("Command moved to background (PID: ");
    let group = text.rsplit_once("PGID: ").map(|(_, rest)| rest);
    (call.is_background, call.group) = (moved.is_some(), moved.or(group).and_then(number));
    call.has_failed = text
        .lines()
        .rev()
        .take(4)
        .any(|line| line.starts_with("Exit Code: ") && line != "Exit Code: 0");
    call.output = text.split_once("Output: ").map_or(text, |(_, printed)| printed).to_owned();
}

/// The session that is running a command just now: best, one that runs this program from around here.
pub fn calling_session(files: Vec<(PathBuf, Metadata)>) -> Option<String> {
    let here = std::env::current_dir().unwrap_or_default();
    let running = files.into_iter().filter_map(|(path, found)| {
        let modified =
            found.modified().ok().filter(|it| it.elapsed().unwrap_or_default() < LONGEST_WAIT)?;
        let (file, mut calls) =
            (File::open(&path).ok()?, Calls { header: header(&path), ..Calls::default() });
        for (offset, goes_on) in [(0, false), (found.len().saturating_sub(TAIL), true)] {
            let take = |row: &[u8], _| {
                read_row(row, &mut calls);
                goes_on
            };
            rows::read(&file, offset, take).ok()?;
        }
        let commands = calls.open.iter().filter_map(|open| match &open.call.tool {
            Tool::Shell(command) if open.call.group.is_none() => Some(command.contains("wrapup")),
            _ => None,
        });
        Some((
            commands.max()?,
            here.starts_with(&calls.header.folder),
            modified,
            calls.header.session,
        ))
    });
    running.max().map(|(.., session)| session)
}
