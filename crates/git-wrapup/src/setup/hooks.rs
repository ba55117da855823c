//! Merges the hooks into an agent's settings. Every agent writes hooks in the same form.

use coda::{Context, Error, Result};
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::plan::{Direction, Edited};
use crate::agents::Hooks;

const HOOKS: &str = include_str!("../../hooks/hooks.json");
const NOT_JSON: &str = "this is not JSON";

/// `text` with the hooks in or out, and otherwise as it was.
pub(super) fn merged(text: &str, hooks: &Hooks, direction: Direction) -> Result<Edited> {
    let hint = "nothing was changed; correct that file, then run this again";
    let json = text.trim_start_matches('\u{feff}');
    let json = if json.trim().is_empty() { "{}\n" } else { json };
    // The parser that edits would take comments and the like, which most agents do not.
    let strict = serde_json::from_str::<serde::de::IgnoredAny>(json).map(drop).context(NOT_JSON);
    let root = if hooks.has_comments { Ok(()) } else { strict };
    let root = root.and_then(|()| CstRootNode::parse(json, &Default::default()).context(NOT_JSON));
    let root = root.map_err(|error| error.hint(hint))?;
    let Some(entries) = root.object_value().and_then(|settings| merge(&settings, hooks, direction))
    else {
        return Err(Error::new("its hooks are not in the form that agents read").hint(hint));
    };
    let text = if entries.is_empty() { text.to_owned() } else { root.to_string() };
    Ok(Edited { text, entries })
}

/// Returns the hooks that went in or out.
fn merge(settings: &CstObject, hooks: &Hooks, direction: Direction) -> Option<Vec<String>> {
    let mut ours: Value = serde_json::from_str(HOOKS).expect("the hooks are JSON");
    let events = settings.object_value_or_create("hooks")?;
    let mut entries = Vec::new();
    for &event in hooks.events {
        let groups = &mut ours["hooks"][event];
        if let Some(timeout) = groups[0]["hooks"][0].get_mut("timeout") {
            *timeout = (timeout.as_u64()? * hooks.second).into();
        }
        let command = groups[0]["hooks"][0]["command"].as_str()?;
        if direction == Direction::Remove && events.get(event).is_none() {
            continue;
        }
        let present = events.array_value_or_create(event)?;
        // A command that the person has reworded counts too, so that the hook does not run twice.
        let is_there = hooks_in(&present).any(|(_, _, other)| other.contains("wrapup hook "));
        let ours: Vec<_> = hooks_in(&present).filter(|(_, _, other)| other == command).collect();
        match direction {
            Direction::Install if !is_there => drop(present.append(input(&groups[0]))),
            Direction::Remove if !ours.is_empty() => {
                for (group, hook, _) in ours {
                    let is_alone = hook.parent()?.as_array()?.elements().len() == 1;
                    if is_alone { group } else { hook }.remove();
                }
                if present.elements().is_empty() {
                    events.get(event)?.remove();
                }
            }
            _ => continue,
        }
        entries.push(format!("{event}: {command}"));
    }
    if events.properties().is_empty() {
        settings.get("hooks")?.remove();
    }
    Some(entries)
}

/// Each hook of one event: its group, itself and its command.
fn hooks_in(groups: &CstArray) -> impl Iterator<Item = (CstNode, CstNode, String)> {
    groups.elements().into_iter().flat_map(|group| {
        let hooks = group.as_object().and_then(|group| group.array_value("hooks"));
        hooks.into_iter().flat_map(|hooks| hooks.elements()).filter_map(move |hook| {
            let command = hook.as_object()?.get("command")?.value()?.as_string_lit()?;
            Some((group.clone(), hook, command.decoded_value().ok()?))
        })
    })
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(values) => CstInputValue::Array(values.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, it)| (key.clone(), input(it))).collect())
        }
    }
}
