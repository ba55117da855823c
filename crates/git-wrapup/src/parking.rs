//! Puts a record together from what `park` is given, and from the survey's facts.

use std::path::{Path, PathBuf};

use coda::{
    Error, Result,
    git::{Repo, Status, reflog},
    record::{About, Record, slug, slug_of, state_of},
    store::{self, Store},
    thread::{self, Thread},
    written,
};

use crate::{
    model::{Id, Kind, Options},
    roster::Machine,
    session::{entry::Claim, lifetime},
    sources::source::Cache,
    survey::Reading,
    threads::work,
};

/// An offline survey has no items of these kinds, so their ids are taken on trust.
const ON_THE_FORGE: [Kind; 5] = [Kind::Pr, Kind::Issue, Kind::Ci, Kind::Comment, Kind::Release];

const GENERIC_WORDS: [&str; 9] =
    ["handoff", "handover", "hand", "off", "over", "session", "notes", "document", "md"];

#[derive(clap::Args, Default, PartialEq)]
pub struct Request {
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
    pub draft: bool,
    /// Commit a draft, or take the record from a Markdown file (- is standard input)
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// Correct an earlier record, which this closes
    #[arg(long, value_name = "RECORD")]
    supersedes: Option<String>,
    /// The thread is about this branch, not the current checkout
    #[arg(long, value_name = "NAME")]
    branch: Vec<String>,
    /// The thread is about this item of the survey, not the current checkout
    #[arg(long, value_name = "ID")]
    item: Vec<String>,
    /// With --item: park only the changes in this path, given from the top of the worktree
    #[arg(long, value_name = "PATH", requires = "item")]
    file: Vec<PathBuf>,
    /// The thread has no work yet, and is not about the current checkout
    #[arg(long, conflicts_with_all = ["branch", "item", "at"])]
    no_work: bool,
    /// The place that the thread is parked from
    #[arg(long, value_name = "FILE[:LINE]", conflicts_with_all = ["branch", "item"])]
    at: Option<String>,
}

pub struct Drafted {
    pub record: Record,
    /// The checkout's, if that was read.
    pub status: Option<Status>,
    /// The uncommitted files to save, where the thread may share its checkout with others.
    pub files: Option<Vec<String>>,
}

impl Request {
    /// The saved draft that `--from` names, if nothing else is given. A closed one is only text.
    pub fn unchanged_draft(&self, store: &Store) -> Option<&Path> {
        let is_alone = *self == Self { from: self.from.clone(), ..Self::default() };
        let is_open = |file| store.is_closed_draft(file).is_ok_and(|is_closed| !is_closed);
        self.from.as_deref().filter(|file| is_alone && store.holds(file) && is_open(file))
    }

    /// Each part comes from its option, else from `--from`, else from the record that it corrects,
    /// else from facts.
    pub fn record(&self, repo: &Repo, store: &Store) -> Result<Drafted> {
        let branches = self.branch.iter().map(|name| Kind::Branch.id(name).to_string());
        let ids: Vec<String> = branches.chain(self.item.iter().cloned()).collect();
        let is_here = ids.is_empty() && !self.no_work;
        let here = is_here.then(|| thread::here(repo)).transpose()?;
        let (mut record, about, files) = match &here {
            Some(here) => (here.record(repo), None, None),
            None => record_of(repo, &ids, &self.file)?,
        };
        let named_work = (!is_here).then(|| record.about.clone());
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
                if let Some(draft) = source.filter(|entry| !entry.committed && entry.is_open()) {
                    record.supersedes = vec![draft.name.clone()];
                }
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
        let about = named_work.unwrap_or(record.about);
        let record = Record {
            title: self.title.clone().or(record.title),
            session: session_of(repo, &about),
            about,
            confirmed: self.confirmed || record.confirmed,
            ..record
        };
        // Standard input may have taken any time to end.
        let status = here.filter(|_| self.from.is_none()).and_then(|here| here.status);
        Ok(Drafted { record, status, files })
    }
}

/// The session to go back to: the one that parks the work, or with none, the agent's that last moved its branch.
pub fn session_of(repo: &Repo, about: &About) -> Option<String> {
    lifetime::session_id(repo).or_else(|| {
        let branch = about.branches.first()?;
        let log = reflog::of_ref(&repo.common_dir, &format!("refs/heads/{branch}"));
        let machine = Machine::default();
        let sessions = &machine.transcripts_for(Some(repo), &Options::default()).sessions;
        let claims = sessions
            .iter()
            .flat_map(|(id, it)| it.transcript.claims.iter().map(move |made| (made, id)));
        let own = claims.filter(|(made, _)| {
            matches!(&made.claim, Claim::Branch(name) if name == branch)
                && made.repo.as_ref() == Some(&repo.common_dir)
                && log.iter().any(|step| step.time == made.at.as_second())
        });
        own.max_by_key(|(made, _)| made.at).map(|(_, id)| id.clone())
    })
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
    let expected = "--from takes Markdown with a `## Next action` or `## Next steps` section";
    let mut record = Record::import(&text.map_err(|error| error.hint(expected))?);
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    if state_of(&name).is_some() {
        record.title.get_or_insert_with(|| slug_of(&name).to_owned());
    }
    // Every hand-off is called so, and the branch says more.
    let is_generic = |word: &str| GENERIC_WORDS.contains(&word);
    record.title.take_if(|title| {
        record.about == About::default() && slug(title).split('-').all(is_generic)
    });
    Ok(record)
}

/// A record, still without a next action, about the survey's items with these ids. Also the sentence
/// that names those of them that a record has no key for, and its share of a checkout's changes.
fn record_of(
    repo: &Repo,
    ids: &[String],
    paths: &[PathBuf],
) -> Result<(Record, Option<String>, Option<Vec<String>>)> {
    let options = Options { offline: true, ..Options::default() };
    let cache = Cache::default();
    let reading = Reading::take(repo, &options, &cache)?;
    let written = written::files(repo);
    let is_named = |file: &str, path: &Path| {
        Path::new(file).starts_with(path.strip_prefix(".").unwrap_or(path))
    };
    let items = reading.survey_as(reading.roster.caller.as_ref(), repo, &options, &cache).items;
    let listed = |id: &Id| items.iter().find(|item| item.id == *id);
    let is_known = |id: &Id| listed(id).is_some() || ON_THE_FORGE.contains(&id.kind);
    let (mut works, mut others) = (Vec::new(), Vec::new());
    for typed in ids {
        let Some(id) = Id::try_from(typed.clone()).ok().filter(is_known) else {
            return Err(Error::new(format!("there is no item {typed}"))
                .hint("`git wrapup survey --json` lists their ids"));
        };
        match listed(&id).and_then(|item| work::of(&reading.local, item)) {
            Some(mut work) => {
                work.changed.retain(|file| {
                    let is_own = written.contains(&Path::new(&id.name).join(file));
                    if paths.is_empty() {
                        !is_own
                    } else {
                        paths.iter().any(|it| is_named(file, it))
                    }
                });
                works.push(work);
            }
            // A record never holds a path of this machine, so a path goes by its last part.
            None if id.kind.is_path() => others.extend(
                Path::new(&id.name).file_name().map(|it| id.kind.id(it.display()).to_string()),
            ),
            None => others.extend((!id.name.contains("://")).then(|| id.to_string())),
        }
    }
    let has_work = !works.is_empty();
    let thread = Thread::of(works);
    let (mut record, files) = (thread.record(repo), thread.uncommitted());
    if let Some(path) = paths.iter().find(|path| !files.iter().any(|file| is_named(file, path))) {
        return Err(Error::new(format!(
            "those items have no uncommitted change in {}",
            path.display()
        ))
        .hint("give the path from the top of the worktree, as the survey does"));
    }
    let is_share =
        !paths.is_empty() || ids.is_empty() || ids.iter().any(|id| id.starts_with("changes:"));
    let about = (!others.is_empty()).then(|| format!("About {}.", others.join(", ")));
    record.context = about.clone().filter(|_| !has_work).unwrap_or(record.context);
    Ok((record, about, is_share.then_some(files)))
}
