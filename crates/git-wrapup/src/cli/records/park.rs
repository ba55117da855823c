//! `git wrapup park`

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use coda::{
    Error, Result, anchor,
    git::Repo,
    record::Record,
    store::{self, Outcome, Secrets, Store},
    text, thread,
};
use git_wrapup::{item::Kind, records};
use serde_json::json;

use crate::cli::{
    output,
    ritual::{Stop, next_action},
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
    #[arg(long, value_name = "RECORD", add = super::open_records())]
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
    let (repo, store) = super::open()?;
    let may_ask = output::is_interactive() && !args.json;
    let secrets = if args.allow_secret { Secrets::Allow } else { Secrets::Ask };
    let mut asked = false;
    let mut outcome =
        match args.from.as_deref().filter(|file| store.holds(file) && args.changes_nothing()) {
            Some(draft) => store.commit(draft, secrets)?,
            None => {
                let mut record = args.record(&repo, &store)?;
                if args.draft {
                    let path = store.draft(&record)?;
                    // The path alone, so that `$EDITOR "$(git wrapup park --draft)"` works.
                    args.report(&path, false, None, &path.to_string_lossy());
                    if !args.json {
                        let command = store::finishing(&path);
                        output::aside(format_args!("This is a draft; `{command}` commits it."));
                    }
                    return Ok(ExitCode::SUCCESS);
                }
                if may_ask && !record.confirmed {
                    asked = true;
                    if !next_action::complete(Some(&repo), &mut record).or_else(stopped)? {
                        return Err(Error::new("nothing was parked")
                            .hint("any words will do for a next action"));
                    }
                }
                if record.next_action.trim().is_empty() {
                    return Err(Error::new("a record needs a next action")
                        .hint("give it with --next TEXT; any words will do"));
                }
                store.park(&record, secrets)?
            }
        };
    if let Outcome::Held { path, question } = &outcome
        && may_ask
        && next_action::keeps_secret(question).or_else(stopped)?
    {
        outcome = store.commit(path, Secrets::Allow)?;
    }
    match outcome {
        Outcome::Committed(entry) => {
            let is_settled =
                asked || entry.record.confirmed || anchor::has_anchor(&entry.record.next_action);
            let question = (!is_settled).then_some(anchor::QUESTION);
            let mut said = format!("Parked {}", entry.name);
            if let Some(question) = question {
                let name = text::shell_word(&entry.name);
                said += &format!(
                    "\n{question}\nIf so: git wrapup park --supersedes {name} --next TEXT"
                );
            }
            args.report(&entry.path, true, question, &said);
            Ok(ExitCode::SUCCESS)
        }
        Outcome::Held { path, question } => {
            args.report(&path, false, Some(&question), &question);
            let finishing = store::finishing(&path);
            Err(Error::new(format!("not committed; the draft is {}", path.display())).hint(
                format!("take that out and run `{finishing}`, or add --allow-secret to keep it"),
            ))
        }
    }
}

fn stopped(stop: Stop) -> Result<bool> {
    match stop {
        Stop::Told => Ok(false),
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
        let mut record = self.drafted(repo)?;
        let names_its_work = !self.branch.is_empty() || !self.item.is_empty();
        let corrected = self
            .supersedes
            .as_ref()
            .map(|part| Ok(store.list()?.find(part)?.correction()))
            .transpose()?;
        for given in
            [corrected, self.from.as_deref().map(import).transpose()?].into_iter().flatten()
        {
            record.title = given.title.or(record.title);
            record.confirmed = given.confirmed;
            for (own, given) in
                [(&mut record.context, given.context), (&mut record.next_action, given.next_action)]
            {
                if !given.is_empty() {
                    *own = given;
                }
            }
            if !given.supersedes.is_empty()
                && (self.supersedes.is_none() || record.supersedes.is_empty())
            {
                record.about = if names_its_work { record.about } else { given.about };
                record.supersedes = given.supersedes;
            } else if !names_its_work && given.about != Default::default() {
                record.about = given.about;
            }
        }
        if let Some(next) = &self.next {
            (record.next_action, record.confirmed) = (next.clone(), false);
        }
        Ok(Record {
            title: self.title.clone().or(record.title),
            context: self
                .context
                .clone()
                .filter(|text| !text.trim().is_empty())
                .unwrap_or(record.context),
            confirmed: self.confirmed || record.confirmed,
            session: records::session_id(repo),
            ..record
        })
    }

    fn drafted(&self, repo: &Repo) -> Result<Record> {
        let branches = self.branch.iter().map(|name| Kind::Branch.id(name));
        let ids: Vec<String> = branches.chain(self.item.iter().cloned()).collect();
        match &self.at {
            Some(at) => {
                let numbered = at
                    .rsplit_once(':')
                    .and_then(|(file, line)| Some((file, Some(line.parse().ok()?))));
                let (file, line) = numbered.unwrap_or((at, None));
                thread::record_at(repo, Path::new(file), line)
            }
            None if ids.is_empty() => Ok(thread::here(repo)?.record(repo)),
            None => records::record_of(repo, &ids),
        }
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

fn import(file: &Path) -> Result<Record> {
    if file == Path::new("-") {
        let text = store::read_from(std::io::stdin())
            .map_err(|why| Error::new(format!("standard input {why}")));
        return Ok(Record::import(&text.map_err(|error| error.hint(EXPECTED))?));
    }
    let mut record = Record::import(&store::read(file).map_err(|error| error.hint(EXPECTED))?);
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    if coda::record::state_of(&name).is_some() {
        record.title.get_or_insert_with(|| coda::record::slug_of(&name).to_owned());
    }
    Ok(record)
}

const EXPECTED: &str = "--from takes Markdown with a `## Next action` section";
