//! `git wrapup show` and `git wrapup resume`

use coda::{
    Result,
    record::Outline,
    store::{Entry, Since},
    text,
};
use git_wrapup::session::lifetime;
use serde_json::json;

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
    /// Print the record with "changes", "command" and "location"
    #[arg(long)]
    json: bool,
}

pub enum Then {
    Leave,
    Close,
}

pub fn run(args: Args, then: Then) -> Result<()> {
    let (repo, store) = here::records()?;
    let all = store.list()?;
    let entry = all.find(&args.record)?;
    if let Some(caveat) = entry.caveat {
        output::warn(format_args!("{} {caveat}", entry.name));
    }
    let since = store.since(entry)?;
    // The words come first: a failure to write the transition must not keep them from the person.
    if !args.json {
        print(entry, &store.text(entry)?, &since);
    }
    output::written()?;
    let closed_by = match then {
        Then::Close => Some(store.resume(entry, lifetime::session_id(&repo))?),
        Then::Leave => entry.closed_by.clone(),
    };
    if args.json {
        let mut shown = json!(Listed::from(entry));
        let path = store.file(entry).unwrap_or_else(|_| entry.path.clone());
        shown["path"] = json!(path.to_string_lossy());
        shown["closed_by"] = json!(closed_by);
        shown["changes"] = json!(since.changes);
        shown["command"] = json!(since.command);
        let located = since.location.map(|(path, line)| (path.display().to_string(), line));
        shown["location"] = json!(located.map(|(path, line)| json!({"path": path, "line": line})));
        output::json(&shown);
        return Ok(());
    }
    if let Some(name) = &closed_by {
        output::say(format_args!("\nClosed by {}", text::line(name)));
    }
    if let Some(command) = &since.command {
        output::say(format_args!("\nTo get back there:\n  {command}"));
    }
    Ok(())
}

fn print(entry: &Entry, saved: &str, since: &Since) {
    let mark = if entry.committed { "" } else { " (draft)" };
    let body = saved[Outline::of(saved).body..].replace("\r\n", "\n").replace('\r', "\n");
    let (name, body) = (text::line(&entry.name), text::lines(&entry.printable(body.trim())));
    output::say(format_args!("{BOLD}{name}{BOLD:#}{mark}\n\n{body}"));
    if !since.changes.is_empty() {
        output::say(format_args!("\n{BOLD}Since then{BOLD:#}"));
    }
    for change in &since.changes {
        output::say(format_args!("  {}", text::line(change)));
    }
}
