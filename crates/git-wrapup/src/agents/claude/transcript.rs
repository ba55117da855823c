//! Claude Code's transcripts: `projects/FOLDER/ID.jsonl`, and its subagents' in `ID/subagents/`.

use std::{borrow::Cow, path::Path, sync::LazyLock};

use bstr::ByteSlice;
use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::value::RawValue;

use crate::agents::{
    rows::{self, Key, Printed},
    tool::{self, Input, Tool, ToolCall},
    transcript::{Calls, Format, Header, name_above},
};

pub const FORMAT: Format = Format {
    folders: &["projects"],
    is_wanted: |depth, name| match depth {
        1 | 2 => true,
        3 => name == "subagents",
        _ => name.starts_with("agent-") || !name.contains('.'),
    },
    header,
    read_row,
    title_beside: |_| None,
    titles: |_| Default::default(),
    stays_open: false,
};

/// Every transcript has a row of one of these kinds, even if nothing was said in it.
const KINDS: [&str; 10] = [
    "call-started",
    "user",
    "assistant",
    "system",
    "summary",
    "file-history-snapshot",
    "queue-operation",
    "last-prompt",
    "custom-title",
    "permission-mode",
];
/// The rows that name a session are short, and no longer row is searched for their keys.
const MAX_TITLE_ROW: usize = 2_000;

static TOOL: LazyLock<Key> = LazyLock::new(|| Key::new("\"tool_use"));
static ANSWERED: LazyLock<Key> = LazyLock::new(|| Key::new("\"tool_use_id\""));
static ANNOUNCED: LazyLock<Key> = LazyLock::new(|| Key::new("\"toolUseId\""));
static NAME: LazyLock<Key> = LazyLock::new(|| Key::new("\"name\""));
static IS_ERROR: LazyLock<Key> = LazyLock::new(|| Key::new("\"is_error\""));
static BACKGROUND: LazyLock<Key> = LazyLock::new(|| Key::new("background"));
static TYPE: LazyLock<Key> = LazyLock::new(|| Key::new("\"type\""));
static NOTIFIED: LazyLock<Key> = LazyLock::new(|| Key::new("<tool-use-id>"));

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    r#type: &'a str,
    timestamp: Timestamp,
    #[serde(borrow)]
    cwd: Option<Cow<'a, str>>,
    session_id: Option<&'a str>,
    /// A fork copies its parent's rows, and marks them in one of these two ways.
    request_session_id: Option<&'a str>,
    forked_from: Option<IgnoredAny>,
    #[serde(borrow)]
    message: Message<'a>,
    tool_use_result: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    content: Vec<Block<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block<'a> {
    r#type: &'a str,
    #[serde(alias = "tool_use_id")]
    id: &'a str,
    name: &'a str,
    input: Option<Input>,
    content: Option<Printed>,
    is_error: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Details {
    r#type: Option<String>,
    worktree_path: Option<String>,
}

#[derive(Deserialize)]
struct Title {
    #[serde(alias = "customTitle", alias = "aiTitle")]
    text: Option<String>,
}

fn header(path: &Path) -> Header {
    let subagents = path.ancestors().take(4).position(|folder| folder.ends_with("subagents"));
    let session = name_above(path, subagents.map_or(0, |levels| levels + 1));
    Header { session, is_subagent: subagents.is_some(), ..Header::default() }
}

fn read_row(row: &[u8], calls: &mut Calls) {
    if !calls.header.is_understood {
        calls.header.is_understood = TYPE.values(row).any(|kind| KINDS.contains(&kind));
    }
    if row.starts_with(br#"{"type":"call-started""#) {
        calls.announced.extend(ANNOUNCED.values(row).next().map(str::to_owned));
    } else if let Some(from_tool) = TOOL.rest_of(row) {
        let is_unusual = || {
            IS_ERROR.value(row).is_some_and(|value| value.starts_with(b"true"))
                || BACKGROUND.is_in(row)
        };
        let is_wanted = match from_tool
            .starts_with(b"\"tool_use_id")
            .then(|| ANSWERED.values(from_tool).next())
            .flatten()
        {
            // It writes one answer to a row, but may not always.
            Some(id) => {
                calls.announced.retain(|other| other != id);
                calls.needs_answer(id, row, is_unusual)
                    || !calls.open.is_empty()
                        && ANSWERED.values(from_tool).any(|id| calls.is_open(id))
            }
            None => {
                calls.header.folder.as_os_str().is_empty() || NAME.values(row).any(tool::matters)
            }
        };
        if is_wanted {
            rows::parse(row).into_iter().for_each(|row| read_message(row, calls));
        }
    } else if calls.open.iter().any(|open| open.call.is_background) && NOTIFIED.is_in(row) {
        let ids = row.split_str("<tool-use-id>").skip(1);
        let ids = ids.filter_map(|rest| rest.split_once_str("<")?.0.to_str().ok());
        ids.cartesian_product(rows::times(row).last()).for_each(|(id, time)| calls.end(id, time));
    } else if row.len() < MAX_TITLE_ROW {
        read_title(row, calls);
    }
}

/// The rows `pr-link` are of no use here: they also name any pull request that a session only commented on.
fn read_title(row: &[u8], calls: &mut Calls) -> Option<()> {
    let kind = TYPE.values(row).next()?;
    let rank = ["ai-title", "custom-title"].iter().position(|it| *it == kind)?;
    calls.set_title(rank as u8, rows::parse::<Title>(row)?.text);
    Some(())
}

fn read_message(row: Row, calls: &mut Calls) {
    let is_copy = row.request_session_id.is_some_and(|it| Some(it) != row.session_id);
    if is_copy || row.forked_from.is_some() || !["assistant", "user"].contains(&row.r#type) {
        return;
    }
    calls.header.is_understood = true;
    if let Some(cwd) = row.cwd {
        calls.header.folder = cwd.into_owned().into();
    }
    for block in row.message.content {
        match block.r#type {
            "tool_use" => {
                let call = ToolCall::of(block.name, || block.input, &calls.header.folder);
                calls.issue(block.id, row.timestamp, call);
            }
            "tool_result" => read_result(block, row.tool_use_result, row.timestamp, calls),
            _ => {}
        }
    }
}

fn read_result(block: Block, details: Option<&RawValue>, time: Timestamp, calls: &mut Calls) {
    let folder = calls.header.folder.clone();
    let Some(call) = calls.answered(block.id) else { return };
    call.output = block.content.unwrap_or_default().0;
    call.has_failed = block.is_error == Some(true);
    let details = || -> Details {
        details.and_then(|it| serde_json::from_str(it.get()).ok()).unwrap_or_default()
    };
    let first_line = call.output.lines().next().unwrap_or_default();
    match &call.tool {
        // Any other error is a refusal, and the person may then have run the command themselves.
        Tool::Shell(_) if call.has_failed && first_line.contains("Exit code") => {
            call.is_background = false
        }
        _ if call.has_failed => return calls.cancel(block.id),
        Tool::Shell(_) => {
            call.is_background |=
                first_line.starts_with("Command ") && first_line.contains("background");
        }
        Tool::Write(files) if files.iter().any(|(_, creates)| *creates) => {
            let is_update = first_line.contains("has been updated")
                || details().r#type.is_some_and(|it| it == "update");
            call.created = Some(!is_update);
        }
        Tool::EnterWorktree => call.folder = details().worktree_path.map_or(folder, Into::into),
        Tool::Write(_) | Tool::Publish => {}
    }
    calls.returned(block.id, time);
}
