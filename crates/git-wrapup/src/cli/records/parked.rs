//! `git wrapup parked`

use std::{borrow::Cow, fmt::Write, process::ExitCode};

use coda::{
    Result,
    store::{self, Entry, Source},
    text,
};
use serde::Serialize;

use crate::cli::output::{self, BOLD, DIM};

#[derive(clap::Args)]
pub struct Args {
    /// Print {"records": [{"name", "path", "next_action", …}], "skipped": […]}
    #[arg(long)]
    json: bool,
}

/// A record as JSON.
#[derive(Serialize)]
pub struct Listed<'a> {
    name: &'a str,
    path: Cow<'a, str>,
    title: String,
    next_action: &'a str,
    context: &'a str,
    confirmed: bool,
    created: Option<&'a str>,
    branches: &'a [String],
    committed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    only_here: Option<bool>,
}

impl<'a> From<&'a Entry> for Listed<'a> {
    fn from(entry: &'a Entry) -> Self {
        let record = &entry.record;
        Self {
            name: &entry.name,
            path: entry.path.to_string_lossy(),
            title: entry.title(),
            next_action: &record.next_action,
            context: &record.context,
            confirmed: record.confirmed,
            created: record.created.as_deref(),
            branches: &record.about.branches,
            committed: entry.committed,
            only_here: None,
        }
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (repo, store) = super::open()?;
    let refs = repo.refs()?;
    // Freeing thousands of records one by one would take a tenth of the run.
    let records = &*Box::leak(Box::new(store.list_at(&refs)?));
    let shared = store.shared(records, &refs)?;
    let is_only_here = |entry: &Entry| !shared.holds(entry);

    let caveats =
        records.open().filter_map(|entry| Some(format!("{} {}", entry.name, entry.caveat?)));
    let skipped = records.skipped.iter().map(|why| format!("skipped: {why}"));
    skipped.chain(caveats).for_each(|sentence| super::warn(&sentence));
    if args.json {
        #[derive(Serialize)]
        struct All<'a> {
            records: Vec<Listed<'a>>,
            skipped: &'a [String],
        }
        let listed = records
            .open()
            .map(|entry| Listed { only_here: Some(is_only_here(entry)), ..entry.into() });
        output::json(&All { records: listed.collect(), skipped: &records.skipped });
        return Ok(ExitCode::SUCCESS);
    }

    let styled = console::colors_enabled();
    let [bold, dim] = [BOLD, DIM].map(|style| if styled { style } else { anstyle::Style::new() });
    let mut said = String::new();
    for entry in records.open() {
        let mark = if entry.committed { "" } else { " (draft)" };
        _ = writeln!(said, "{bold}{}{bold:#}{dim}{mark}{dim:#}", text::line(&entry.name));
        let next = Some(entry.record.next_action.as_str()).filter(|next| !next.is_empty());
        for line in next.unwrap_or("(no next action is written yet)").lines() {
            said.extend(["  ", &text::line(line), "\n"]);
        }
    }
    if said.is_empty() {
        said.push_str("Nothing is parked.\n");
    }
    let only_here = |on_ref: bool| {
        let is_counted =
            |entry: &&Entry| entry.committed && (entry.source == Source::RecordRef) == on_ref;
        records.open().filter(is_counted).filter(|entry| is_only_here(entry)).count()
    };
    let to_share = match store.remote() {
        Ok(_) => "`git wrapup sync` shares",
        Err(_) => "with a remote, `git wrapup sync` shares",
    };
    for (count, way) in
        [(only_here(true), to_share), (only_here(false), "pushing the branch shares")]
    {
        let (are, them) = if count == 1 { ("is", "it") } else { ("are", "them") };
        if count > 0 {
            _ = writeln!(
                said,
                "\n{} {are} only in this clone: {way} {them}.",
                text::count(count, "record")
            );
        }
    }
    if let Some(draft) = records.open().find(|entry| !entry.committed) {
        _ = writeln!(
            said,
            "\nA draft is only in this clone. To commit one:\n  {}",
            store::finishing(&draft.path)
        );
    }
    output::say(said.trim_end());
    Ok(ExitCode::SUCCESS)
}
