//! Merges the hooks into an agent's settings. Claude Code and Codex write hooks in the same form.

use coda::{Error, Result};
use serde::Serialize;
use serde_json::{Map, Value, json, ser::PrettyFormatter};

use super::{Direction, Edited, line_ending};

const HOOKS: &str = include_str!("../../../hooks/hooks.json");
/// Begins a string that stands for a number, as JSON writes it.
const NUMBER: &str = r#""\u0000number "#;

/// `text` with the hooks in or out, and otherwise as it was: same order, indentation and line ends.
pub(super) fn merged(text: &str, direction: Direction) -> Result<Edited> {
    let refusal = |why: String| {
        Error::new(why).hint("nothing was changed; correct that file, then run this again")
    };
    let found = text.trim_start_matches('\u{feff}');
    let mut settings: Value = match found.trim() {
        "" => json!({}),
        _ => serde_json::from_str::<serde::de::IgnoredAny>(found)
            .and_then(|_| serde_json::from_str(&quote_numbers(found)))
            .map_err(|cause| refusal(format!("this is not JSON: {cause}")))?,
    };
    let entries = merge(&mut settings, direction)
        .ok_or_else(|| refusal("its hooks are not in the form that agents read".into()))?;
    if entries.is_empty() {
        return Ok(Edited { text: text.to_owned(), entries });
    }

    let indent = found
        .lines()
        .map(|line| &line[..line.len() - line.trim_start().len()])
        .find(|indent| !indent.is_empty());
    let mut bytes = Vec::new();
    let formatter = PrettyFormatter::with_indent(indent.unwrap_or("  ").as_bytes());
    settings
        .serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, formatter))
        .expect("JSON can be written");
    let text = unquote_numbers(&String::from_utf8_lossy(&bytes)) + "\n";
    Ok(Edited { text: text.replace('\n', line_ending(found)), entries })
}

/// Valid JSON with its numbers as strings, since parsing one loses its spelling and may round it.
fn quote_numbers(json: &str) -> String {
    let mut quoted = String::new();
    let (mut in_string, mut is_escaped, mut in_number) = (false, false, false);
    for c in json.chars() {
        let is_number =
            !in_string && (c.is_ascii_digit() || c == '-' || in_number && "+.eE".contains(c));
        match (in_number, is_number) {
            (false, true) => quoted.push_str(NUMBER),
            (true, false) => quoted.push('"'),
            _ => {}
        }
        quoted.push(c);
        in_number = is_number;
        in_string ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
    }
    quoted
}

fn unquote_numbers(json: &str) -> String {
    let mut parts = json.split(NUMBER);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| text + &part.replacen('"', "", 1))
}

/// Returns the hooks that went in or out.
fn merge(settings: &mut Value, direction: Direction) -> Option<Vec<String>> {
    let ours: Value = serde_json::from_str(HOOKS).expect("the hooks are JSON");
    let settings = settings.as_object_mut()?;
    let mut entries = Vec::new();
    edit_member(settings, "hooks", json!({}), |events| {
        for (event, groups) in ours["hooks"].as_object()? {
            let command = groups[0]["hooks"][0]["command"].as_str()?;
            edit_member(events.as_object_mut()?, event, json!([]), |present| {
                let present = present.as_array_mut()?;
                let before = present.clone();
                match direction {
                    Direction::Install if !present.iter().any(runs_wrapup) => {
                        present.push(groups[0].clone())
                    }
                    Direction::Install => {}
                    Direction::Remove => present.retain_mut(|group| keeps_a_hook(group, command)),
                }
                entries.extend((*present != before).then(|| format!("{event}: {command}")));
                Some(())
            })?;
        }
        Some(())
    })?;
    Some(entries)
}

/// Edits a member that may be missing. One that the edit leaves `empty` goes, unless it was so before.
fn edit_member(
    object: &mut Map<String, Value>,
    key: &str,
    empty: Value,
    edit: impl FnOnce(&mut Value) -> Option<()>,
) -> Option<()> {
    let was_empty = object.get(key) == Some(&empty);
    let member = object.entry(key).or_insert_with(|| empty.clone());
    edit(member)?;
    if *member == empty && !was_empty {
        object.shift_remove(key);
    }
    Some(())
}

/// A command that the person has reworded counts too, so that the hook does not run twice.
fn runs_wrapup(group: &Value) -> bool {
    let mut hooks = group["hooks"].as_array().into_iter().flatten();
    hooks.any(|hook| {
        hook["command"].as_str().is_some_and(|command| command.contains("wrapup hook "))
    })
}

/// Takes `command` out of a group. False if that was all that the group held.
fn keeps_a_hook(group: &mut Value, command: &str) -> bool {
    let Some(hooks) =
        group.get_mut("hooks").and_then(Value::as_array_mut).filter(|hooks| !hooks.is_empty())
    else {
        return true;
    };
    hooks.retain(|hook| hook["command"] != command);
    !hooks.is_empty()
}
