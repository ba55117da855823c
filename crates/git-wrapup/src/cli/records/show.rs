//! `git wrapup show`

use coda::{
    Result,
    record::{self, Outline},
    store::{Entry, Since, Store},
    text,
};
use git_wrapup::leftovers;
use serde_json::{Value, json};

use super::parked::Listed;
use crate::cli::{
    candidates, here,
    output::{self, BOLD},
};

#[derive(clap::Args)]
pub struct Args {
    /// Any unique part of its name
    #[arg(add = candidates::open_records())]
    record: String,
    /// Print the record with "work", "changes", "command", "worktree" and "location"
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let (_, store) = here::records()?;
    let all = store.list()?;
    let entry = all.find(&args.record)?;
    let since = store.since(entry, &all)?;
    begin(&store, entry, &since, args.json)?;
    end(&store, entry, &since, args.json);
    Ok(())
}

/// What is said before anything is written: a failure must not keep the words from the person.
pub fn begin(store: &Store, entry: &Entry, since: &Since, is_json: bool) -> Result<()> {
    if let Some(caveat) = entry.caveat {
        output::warn(format_args!("{} {caveat}", entry.name));
    }
    if !is_json {
        print(entry, &store.text(entry)?, since);
    }
    output::written()
}

pub fn end(store: &Store, entry: &Entry, since: &Since, is_json: bool) {
    if is_json {
        return output::json(&json(store, entry, since));
    }
    if let Some(name) = &entry.closed_by {
        output::say(format_args!("\nClosed by {}", text::line(name)));
    }
    if let Some(command) = session_command(store, entry) {
        output::say(format_args!(
            "\nIts agent's session can be resumed:\n  {}",
            text::line(&command)
        ));
    }
    if let Some(command) = &since.command {
        output::say(format_args!("\nTo get back there:\n  {command}"));
    }
}

fn session_command(store: &Store, entry: &Entry) -> Option<String> {
    let (command, folder) = leftovers::way_back(store.repo(), entry.record.session.as_ref()?)?;
    Some(here::run_in(Some(&folder), &command))
}

pub fn json(store: &Store, entry: &Entry, since: &Since) -> Value {
    let mut shown = json!(Listed::new(entry, since.work.whereabouts));
    let path = store.file(entry).unwrap_or_else(|_| entry.path.clone());
    shown["path"] = json!(path.to_string_lossy());
    shown["closed_by"] = json!(entry.closed_by);
    shown["notice"] = json!(since.notice);
    shown["changes"] = json!(since.changes);
    shown["command"] = json!(since.command);
    shown["resume_session"] = json!(session_command(store, entry));
    shown["worktree"] = json!(since.worktree.as_ref().map(|top| top.to_string_lossy()));
    let located = since.location.as_ref().map(|(path, line)| (path.display().to_string(), line));
    shown["location"] = json!(located.map(|(path, line)| json!({"path": path, "line": line})));
    shown
}

fn print(entry: &Entry, saved: &str, since: &Since) {
    if !since.notice.is_empty() {
        since.notice.iter().for_each(|line| output::say(text::line(line)));
        output::say("");
    }
    let mark = if entry.committed { "" } else { " (draft)" };
    let body = record::unescaped(&saved[Outline::of(saved).body..]);
    let (name, body) = (text::line(&entry.name), text::lines(&entry.printable(body.trim())));
    output::say(format_args!("{BOLD}{name}{BOLD:#}{mark}\n\n{body}"));
    if !since.changes.is_empty() {
        output::say(format_args!("\n{BOLD}Since then{BOLD:#}"));
    }
    for change in &since.changes {
        output::say(format_args!("  {}", text::line(change)));
    }
}
