//! Reads what a tool call names.

use std::{collections::HashSet, path::PathBuf};

use itertools::Itertools;
use serde_json::Value;

use super::{
    engine, glance, shell,
    step::{IfThere, Step},
};
use crate::{
    agents::{
        SESSION_VARIABLE,
        tool::{Tool, ToolCall},
        transcript::Needs,
    },
    forge::address::Address,
    session::trace::{Fingerprint, Trace, Written},
};

pub fn traces(call: &ToolCall) -> Vec<Trace> {
    match &call.tool {
        Tool::Shell(command) => of_command(shell::head(command), call),
        Tool::Write(files) => {
            let trace = |(path, may_create): &(String, bool)| {
                let written = match call.created {
                    Some(true) if *may_create => Written::Created,
                    None if *may_create => Written::Saved,
                    _ => Written::Edited,
                };
                Trace::Path(call.folder.join(path), written)
            };
            files.iter().map(trace).collect()
        }
        Tool::EnterWorktree => vec![current_branch(call.folder.clone())],
        Tool::Publish => {
            let url = created_url(&Value::from(shell::head(&call.output)));
            Vec::from_iter(url.and_then(|url| Address::cleaned(&url)).map(Trace::Url))
        }
    }
}

/// What has to be read of the answer to a call that is long over. Whether a command complained does not
/// count then: a path has to be born after the command was issued in any case.
pub fn needs(call: &ToolCall) -> Needs {
    match &call.tool {
        Tool::Shell(command) if !call.is_background => {
            glance::needs(&shell::without_here_documents(shell::head(command)))
        }
        Tool::Write(files) if files.iter().all(|(_, may_create)| !may_create) => Needs::Times,
        _ => Needs::Output,
    }
}

fn current_branch(folder: PathBuf) -> Trace {
    Trace::Branches { folder, names: Vec::new(), current: true }
}

fn of_command(command: &str, call: &ToolCall) -> Vec<Trace> {
    let (steps, output) = (shell::steps(command, &call.folder), shell::head(&call.output));
    let mut traces = paths(&steps, output, call.has_failed || call.is_background);
    for step in
        steps.iter().filter(|step| ["git", "gh", "glab", "git-wrapup"].contains(&&*step.program))
    {
        // What the wrap-up commits is not new work, which would bring a closed session back to life.
        if step.program != "git-wrapup" && !step.runs(&["git"], &["wrapup"]) {
            of_git(step, output, &mut traces);
        } else if step.arguments.iter().any(|word| word == "close")
            && !step.arguments.iter().any(|word| ["-h", "--help", "help"].contains(&&**word))
            && !call.has_failed
            && !command.contains(SESSION_VARIABLE)
        {
            traces.push(Trace::Close);
        }
    }
    traces.extend(published(&steps, output).into_iter().map(Trace::Url));
    traces.extend(engine::trace(&steps, output).map(Trace::Engine));
    if call.is_background || glance::may_detach(&shell::without_here_documents(command)) {
        let programs = steps.iter().map(|step| step.program.as_str()).unique().take(16);
        traces.push(Trace::Process {
            group: call.group,
            programs: programs.map(Fingerprint::of).collect(),
        });
    }
    traces
}

fn of_git(step: &Step, output: &str, traces: &mut Vec<Trace>) {
    traces.push(Trace::Visit(step.folder.clone()));
    let operands = step.operands();
    if matches!(operands[..], ["stash"] | ["stash", "push" | "save", ..]) {
        traces.push(Trace::Stash(step.folder.clone()));
    }
    // A command that only looks says nothing of who made what it sees.
    let Some((mut names, current)) = step.branches() else { return };
    if operands.first() == Some(&"commit") {
        // `[BRANCH COMMIT] SUBJECT` names the branch even once its worktree is gone.
        let reported = output
            .lines()
            .filter_map(|line| line.strip_prefix('[')?.split_once("] ")?.0.split_once(' '));
        names.extend(reported.map(|(name, _)| name.to_owned()).unique().take(8));
    }
    names.retain(|name| !name.starts_with('/') && !name.contains(".."));
    traces.push(Trace::Branches { folder: step.folder.clone(), names, current });
    if let ["worktree", "add", given @ ..] = &operands[..] {
        traces.extend(given.iter().map(|word| Trace::Worktree(step.path(word))));
    }
}

/// The addresses that the forges' programs printed for what they created.
fn published(steps: &[Step], output: &str) -> Vec<String> {
    let on_forge =
        steps.iter().filter(|step| ["gh", "glab", "tea", "fj"].contains(&&*step.program));
    let creates = |step: &&Step| {
        step.operands()
            .iter()
            .take(2)
            .any(|verb| ["create", "new", "comment", "note"].contains(verb))
    };
    let (creating, reading): (Vec<_>, Vec<_>) = on_forge.partition(creates);
    // A command that is refused as a duplicate prints the address of what somebody else made.
    if creating.is_empty() || output.contains("already exists") {
        return Vec::new();
    }
    let lines = output.lines().filter(|line| !line.starts_with("remote:"));
    if reading.is_empty() {
        return lines.flat_map(str::split_whitespace).filter_map(Address::cleaned).collect();
    }
    // Another step may have listed addresses too, and then nothing tells them apart.
    let alone = lines
        .map(str::trim)
        .filter(|line| !line.contains(' '))
        .filter_map(Address::cleaned)
        .unique()
        .collect_vec();
    if alone.len() <= creating.len() { alone } else { Vec::new() }
}

/// A recent birth alone proves little: a rewrite gives an old file one, and the person may have
/// made the file just before.
fn paths(steps: &[Step], output: &str, may_not_have_run: bool) -> Vec<Trace> {
    let mut targets: Vec<_> = steps.iter().map(Step::targets).collect();
    let mktemps = steps.iter().filter(|it| it.program == "mktemp").count();
    if mktemps > 0 {
        let printed =
            output.lines().map(str::trim).filter(|it| it.starts_with('/')).take(8).collect_vec();
        let if_there = if printed.len() <= mktemps { IfThere::Fails } else { IfThere::Adds };
        for (_, targets) in
            steps.iter().zip(&mut targets).filter(|(step, _)| step.program == "mktemp")
        {
            targets.extend(printed.iter().map(|path| (PathBuf::from(path), if_there)));
        }
    }
    if targets.iter().all(Vec::is_empty) {
        return Vec::new();
    }
    let may_have_failed = may_not_have_run
        || steps.iter().any(Step::redirects_others)
        || ["mkdir:", "fatal:"].iter().any(|complaint| output.contains(complaint));
    let moves_files = steps.iter().any(Step::moves_files);
    let (mut traces, mut seen, mut named) = (Vec::new(), HashSet::new(), HashSet::new());
    for (step, targets) in steps.iter().zip(targets) {
        for (path, if_there) in targets.into_iter().filter(|(path, _)| seen.insert(path.clone())) {
            let written = match if_there {
                _ if moves_files || named.contains(&path) => Written::Unproven,
                IfThere::Fails if !may_have_failed => Written::IfNew,
                IfThere::Fails | IfThere::Takes => Written::IfAfterIssue,
                IfThere::Adds => Written::Unproven,
            };
            traces.push(Trace::Path(path, written));
        }
        if step.program != "rm" {
            named.extend(step.arguments.iter().map(|word| step.path(word)));
        }
    }
    traces
}

/// The address of the thing that an MCP tool answered with, which may be JSON inside a text block.
fn created_url(response: &Value) -> Option<String> {
    match response {
        Value::String(text) => created_url(&serde_json::from_str(text).ok()?),
        Value::Array(blocks) => blocks.iter().find_map(created_url),
        Value::Object(fields) => ["html_url", "web_url", "url"]
            .iter()
            .find_map(|key| Some(fields.get(*key)?.as_str()?.to_owned()))
            .or_else(|| ["content", "text"].iter().find_map(|key| created_url(fields.get(*key)?))),
        _ => None,
    }
}
