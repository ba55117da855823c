//! Drafts a record about items of the survey.

use std::path::Path;

use coda::{Error, Result, git::Repo, record::Record, text, thread::Thread};

use crate::{
    model::{Id, Kind, Options},
    sources::source::Cache,
    survey::Reading,
    threads::work,
};

/// An offline survey has no items of these kinds, so their ids are taken on trust.
const ON_THE_FORGE: [Kind; 5] = [Kind::Pr, Kind::Issue, Kind::Ci, Kind::Comment, Kind::Release];

/// A record, still without a next action, about the survey's items with these ids. Also the sentence
/// that names those of them that a record has no key for.
pub fn record_of(repo: &Repo, ids: &[String]) -> Result<(Record, Option<String>)> {
    let options = Options { offline: true, ..Options::default() };
    let cache = Cache::default();
    let (reading, caller) = Reading::take(repo, &options, &cache)?;
    let items = reading.survey_as(caller, repo, &options, &cache).items;
    let (mut works, mut others) = (Vec::new(), Vec::new());
    for typed in ids {
        let listed = |id: &Id| items.iter().find(|item| item.id == *id);
        let id = Id::try_from(typed.clone()).ok();
        let id = id
            .filter(|id| listed(id).is_some() || ON_THE_FORGE.contains(&id.kind))
            .ok_or_else(|| {
                Error::new(format!("there is no item {typed}"))
                    .hint("`git wrapup survey --json` lists their ids")
            })?;
        match listed(&id).and_then(|item| work::of(&reading.local, item)) {
            Some(work) => works.push(work),
            // A record never holds a path of this machine, so a path goes by its last part.
            None if id.kind.is_path() => others.extend(
                Path::new(&id.name).file_name().map(|it| id.kind.id(it.display()).to_string()),
            ),
            None => others.extend(Some(id.to_string()).filter(|_| !id.name.contains("://"))),
        }
    }
    let has_work = !works.is_empty();
    let mut record = Thread::of(works).record(repo);
    let about =
        (!others.is_empty()).then(|| format!("About {}.", text::some_of(&others, usize::MAX)));
    if let Some(about) = &about {
        record.context =
            if has_work { format!("{about}\n{}", record.context) } else { about.clone() };
    }
    Ok((record, about))
}
