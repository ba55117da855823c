//! `git wrapup parked`

use std::{borrow::Cow, fmt::Write};

use coda::{
    Result,
    store::{
        Entry, Records, Shared, Source, Store, Whereabouts, {self},
    },
    text,
};
use git_wrapup::{across::Covered, model::Suggestion};
use serde::Serialize;

use crate::cli::{
    here,
    output::{self, BOLD, DIM},
    scope::Repositories,
};

#[derive(clap::Args)]
pub struct Args {
    /// Print {"records": [{"name", "path", "next_action", "work", …}], "skipped": […]}
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    repositories: Repositories,
}

/// A record as JSON.
#[derive(Serialize)]
pub struct Listed<'a> {
    name: &'a str,
    path: Cow<'a, str>,
    title: String,
    next_action: Cow<'a, str>,
    context: Cow<'a, str>,
    confirmed: bool,
    created: Option<&'a str>,
    branches: &'a [String],
    committed: bool,
    work: Option<Whereabouts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    only_here: Option<bool>,
    /// Its repository, where several are listed.
    #[serde(skip_serializing_if = "Option::is_none")]
    repo: Option<String>,
}

impl<'a> Listed<'a> {
    pub fn new(entry: &'a Entry, work: Option<Whereabouts>) -> Self {
        let record = &entry.record;
        Self {
            name: &entry.name,
            path: entry.path.to_string_lossy(),
            title: entry.printable(&entry.title()).into_owned(),
            next_action: entry.printable(&record.next_action),
            context: entry.printable(&record.context),
            confirmed: record.confirmed,
            created: record.created.as_deref(),
            branches: &record.about.branches,
            committed: entry.committed,
            work,
            only_here: None,
            repo: None,
        }
    }
}

#[derive(Default, Serialize)]
struct Json<'a> {
    records: Vec<Listed<'a>>,
    skipped: Vec<&'a String>,
}

pub fn run(args: Args) -> Result<()> {
    let (mut json, mut said) = (args.json.then(Json::default), Vec::new());
    for covered in args.repositories.open()? {
        let name = args.repositories.name(&covered);
        match list(&covered, name.as_deref(), json.as_mut()) {
            Ok(text) => said.extend(text),
            Err(error) if let Some(name) = name => output::warn(format_args!("{name}: {error}")),
            Err(error) => return Err(error),
        }
    }
    match json {
        Some(json) => output::json(&json),
        None if said.is_empty() => output::say("Nothing is parked."),
        None => output::say(said.join("\n\n")),
    }
    Ok(())
}

/// Adds one repository's records to `json`, or else returns them as text. It has a `name` if it is one of several.
fn list(
    (repo, label): &Covered,
    name: Option<&str>,
    json: Option<&mut Json>,
) -> Result<Option<String>> {
    let (store, refs) = (here::store(repo)?, repo.refs()?);
    // Freeing thousands of records one by one would take a tenth of the run.
    let records = &*Box::leak(Box::new(store.list_at(&refs)?));
    let shared = store.shared(&records.entries, &refs)?;

    let caveats =
        records.open().filter_map(|entry| Some(format!("{} {}", entry.name, entry.caveat?)));
    let skipped = records.skipped.iter().map(|why| format!("skipped: {why}"));
    skipped.chain(caveats).for_each(output::warn);
    if let Some(json) = json {
        let locator = store.locator(records, &refs)?;
        let listed = |entry| {
            let work = locator.locate(entry).inspect_err(|cause| output::warn(cause));
            let listed = Listed::new(entry, work.ok().and_then(|work| work.whereabouts));
            let repo = name.map(|_| repo.root().display().to_string());
            Listed { only_here: Some(!shared.holds(entry)), repo, ..listed }
        };
        json.records.extend(records.open().map(listed));
        json.skipped.extend(&records.skipped);
        return Ok(None);
    }
    let Some(name) = name else {
        let hint = may_be_on_remote(&store, records).map(|hint| format!("\n{hint}."));
        let text = listing(records) + &unshared(&store, records, &shared);
        return Ok(Some(text.trim_end().to_owned() + &hint.unwrap_or_default()));
    };
    let folder = label.as_ref().map(|_| repo.root().to_owned());
    let resume = output::dim(here::suggested(Suggestion { folder, arguments: "resume".into() }));
    Ok(records
        .open()
        .next()
        .map(|_| format!("In {name}:  {resume}\n{}", listing(records).trim_end())))
}

/// A clone starts with no records, whatever its remote has.
pub fn may_be_on_remote(store: &Store, records: &Records) -> Option<String> {
    let remote = store.remote().ok().filter(|_| records.entries.is_empty())?;
    let sync = here::command("sync".into());
    Some(output::one_line(format_args!("`{sync}` gets any records that are on {remote}")))
}

fn listing(records: &Records) -> String {
    // Stripping the styles from thousands of lines again would cost more than writing them.
    let styled = console::colors_enabled();
    let [bold, dim] = [BOLD, DIM].map(|style| if styled { style } else { anstyle::Style::new() });
    let mut said = String::new();
    for entry in records.open() {
        let mark = if entry.committed { "" } else { " (draft)" };
        _ = writeln!(said, "{bold}{}{bold:#}{dim}{mark}{dim:#}", text::line(&entry.name));
        let next = entry.printable(&entry.record.next_action);
        let next = Some(&*next).filter(|next| !next.is_empty());
        for line in next.unwrap_or("(no next action is written yet)").lines() {
            said.extend(["  ", &text::line(line), "\n"]);
        }
    }
    if said.is_empty() { "Nothing is parked.\n".into() } else { said }
}

/// What is only in this clone, and how to share it.
fn unshared(store: &Store, records: &Records, shared: &Shared) -> String {
    let only_here = records.open().filter(|entry| entry.committed && !shared.holds(entry));
    let (on_ref, on_branches): (Vec<_>, Vec<_>) =
        only_here.partition(|entry| entry.source == Source::RecordRef);
    let condition = if store.remote().is_ok() { "" } else { "with a remote, " };
    let syncing = &*format!("{condition}`git wrapup sync`");
    let mut said = String::new();
    for (count, way) in [(on_ref.len(), syncing), (on_branches.len(), "pushing the branch")] {
        said += &match count {
            0 => continue,
            1 => format!("\n1 record is only in this clone: {way} shares it.\n"),
            _ => format!("\n{count} records are only in this clone: {way} shares them.\n"),
        };
    }
    if let Some(draft) = records.open().find(|entry| !entry.committed) {
        let command = store::finishing(&draft.path);
        said += &format!("\nA draft is only in this clone. To commit one:\n  {command}\n");
    }
    said
}
