//! `git wrapup park`

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use coda::{
    Error, Result, anchor,
    git::Repo,
    record::{About, Record, slug_of, state_of},
    store::{
        Outcome, Secrets, Store, {self},
    },
    text, thread,
};
use git_wrapup::{model::Kind, parking, session::lifetime};
use serde_json::json;

use super::open::open;
use crate::cli::{
    candidates, output,
    ritual::{next_action, stop::Stop},
};

#[derive(clap::Args)]
pub struct Args {
    /// What the thread is called; it becomes the file name
    #[arg(required_unless_present_any = ["from", "draft", "supersedes"])]
    title: Option<String>,
    /// The next action, in the person's own words
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    next: Option<String>,
    /// Use this in place of the context drafted from the branch, its files and its last commits
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    context: Option<String>,
    /// The person was asked again, and kept their answer
    #[arg(long)]
    confirmed: bool,
    /// Write the file, and do not commit it
    #[arg(long)]
    draft: bool,
    /// Commit a draft, or take the record from a Markdown file (- is standard input)
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// Correct an earlier record, which this closes
    #[arg(long, value_name = "RECORD", add = candidates::open_records())]
    supersedes: Option<String>,
    /// The thread is about this branch, not the current checkout
    #[arg(long, value_name = "NAME")]
    branch: Vec<String>,
    /// The thread is about this item of the survey, not the current checkout
    #[arg(long, value_name = "ID")]
    item: Vec<String>,
    /// The place that the thread is parked from
    #[arg(long, value_name = "FILE[:LINE]", conflicts_with_all = ["branch", "item"])]
    at: Option<String>,
    /// Commit it even though it holds something shaped like a token or a key
    #[arg(long)]
    allow_secret: bool,
    /// Print {"record", "path", "committed", "question"}
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (repo, store) = open()?;
    let may_ask = output::is_interactive() && !args.json;
    let secrets = if args.allow_secret { Secrets::Allow } else { Secrets::Ask };
    let saved = args.from.as_deref().filter(|file| store.holds(file) && args.changes_nothing());
    let mut outcome = match saved {
        Some(draft) => store.commit(draft, secrets)?,
        None if args.draft => return draft(&args, &store.draft(&args.record(&repo, &store)?)?),
        None => store.park(&answered(args.record(&repo, &store)?, &repo, may_ask)?, secrets)?,
    };
    if let Outcome::Held { path, question } = &outcome
        && may_ask
        && next_action::keeps_secret(question).or_else(stopped)?
    {
        outcome = store.commit(path, Secrets::Allow)?;
    }
    match outcome {
        Outcome::Committed { name, path, record } => {
            let was_asked = record.confirmed || (may_ask && saved.is_none());
            let question = (!was_asked && !anchor::has_anchor(&record.next_action))
                .then_some(anchor::QUESTION);
            let correcting = format!("git wrapup park --supersedes {}", text::shell_word(&name));
            let asked = question.map(|asked| format!("\n{asked}\nIf so: {correcting} --next TEXT"));
            let said = format!("Parked {name}{}", asked.unwrap_or_default());
            args.report(&path, true, question, &said);
            Ok(ExitCode::SUCCESS)
        }
        Outcome::Held { path, question } => {
            args.report(&path, false, Some(&question), &question);
            let command = store::finishing(&path);
            Err(Error::new(format!("not committed; the draft is {}", path.display())).hint(
                format!("take that out and run `{command}`, or add --allow-secret to keep it"),
            ))
        }
    }
}

fn draft(args: &Args, path: &Path) -> Result<ExitCode> {
    // The path alone, so that `$EDITOR "$(git wrapup park --draft)"` works.
    args.report(path, false, None, &path.to_string_lossy());
    if !args.json {
        output::aside(format_args!("This is a draft; `{}` commits it.", store::finishing(path)));
    }
    Ok(ExitCode::SUCCESS)
}

fn answered(mut record: Record, repo: &Repo, may_ask: bool) -> Result<Record> {
    if may_ask && !record.confirmed && !next_action::complete(repo, &mut record).or_else(stopped)? {
        return Err(Error::new("nothing was parked").hint("any words will do for a next action"));
    }
    if record.next_action.trim().is_empty() {
        return Err(Error::new("a record needs a next action")
            .hint("give it with --next TEXT; any words will do"));
    }
    Ok(record)
}

fn stopped(stop: Stop) -> Result<bool> {
    match stop {
        Stop::Cancelled => Ok(false),
        Stop::Failed(error) => Err(error),
    }
}

impl Args {
    /// Whether `--from` alone says what the record is.
    fn changes_nothing(&self) -> bool {
        let texts = [&self.title, &self.next, &self.context, &self.supersedes, &self.at];
        texts.iter().all(|text| text.is_none())
            && self.branch.is_empty()
            && self.item.is_empty()
            && !self.confirmed
            && !self.draft
    }

    /// Each part comes from its option, else from `--from`, else from the record that it corrects, else from facts.
    fn record(&self, repo: &Repo, store: &Store) -> Result<Record> {
        let branches = self.branch.iter().map(|name| Kind::Branch.id(name).to_string());
        let ids: Vec<String> = branches.chain(self.item.iter().cloned()).collect();
        let (mut record, about) = match &ids[..] {
            [] => (thread::here(repo)?.record(repo), None),
            ids => parking::record_of(repo, ids)?,
        };
        let named_work = (!ids.is_empty()).then(|| record.about.clone());
        if let Some(part) = &self.supersedes {
            let records = store.list()?;
            let entry = records.find(part)?;
            record = over(entry.correction(&store.text(entry)?), record);
        }
        if let Some(file) = &self.from {
            let mut given = import(file)?;
            given.supersedes.retain(|_| self.supersedes.is_none());
            record = over(given, record);
            if store.holds(file) && self.supersedes.is_none() {
                let records = store.list()?;
                let source = records.find(&file.to_string_lossy()).ok();
                let draft = source.filter(|entry| !entry.committed && entry.is_open());
                record.supersedes =
                    draft.map_or(record.supersedes, |draft| vec![draft.name.clone()]);
            }
        }
        if let Some(next) = &self.next {
            (record.next_action, record.confirmed) = (next.clone(), false);
        }
        if let Some(context) = self.context.as_ref().filter(|text| !text.trim().is_empty()) {
            record.context.clone_from(context);
        }
        // The record keeps those items only for as long as it names them.
        if let Some(about) = about.filter(|about| !record.context.contains(about)) {
            record.context = format!("{about}\n{}", record.context);
        }
        if let Some(at) = &self.at {
            let numbered =
                at.rsplit_once(':').and_then(|(file, line)| Some((file, Some(line.parse().ok()?))));
            let (file, line) = numbered.unwrap_or((at, None));
            thread::note_place(&mut record, repo, Path::new(file), line);
        }
        Ok(Record {
            title: self.title.clone().or(record.title),
            about: named_work.unwrap_or(record.about),
            confirmed: self.confirmed || record.confirmed,
            session: lifetime::session_id(repo),
            ..record
        })
    }

    fn report(&self, path: &Path, committed: bool, question: Option<&str>, said: &str) {
        if self.json {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let path = path.to_string_lossy();
            output::json(
                &json!({"record": name, "path": path, "committed": committed, "question": question}),
            );
        } else {
            output::say(text::lines(said));
        }
    }
}

/// `given`, with what it lacks taken from `under`.
fn over(given: Record, under: Record) -> Record {
    let either = |given: String, under| if given.is_empty() { under } else { given };
    // A correction is about its predecessor's work, wherever it is written.
    let knows_its_work = given.about != About::default() || !given.supersedes.is_empty();
    Record {
        title: given.title.or(under.title),
        about: if knows_its_work { given.about } else { under.about },
        supersedes: if given.supersedes.is_empty() { under.supersedes } else { given.supersedes },
        context: either(given.context, under.context),
        next_action: either(given.next_action, under.next_action),
        ..given
    }
}

fn import(file: &Path) -> Result<Record> {
    let text = match file.to_str() {
        Some("-") => store::read_from("standard input", std::io::stdin()),
        _ => store::read(file),
    };
    let expected = "--from takes Markdown with a `## Next action` section";
    let mut record = Record::import(&text.map_err(|error| error.hint(expected))?);
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    if state_of(&name).is_some() {
        record.title.get_or_insert_with(|| slug_of(&name).to_owned());
    }
    Ok(record)
}
