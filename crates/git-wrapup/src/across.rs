//! Many repositories as one survey.

use std::{
    collections::{HashMap, HashSet},
    iter,
    path::{Path, PathBuf},
    sync::{LazyLock, Mutex},
    thread,
};

use coda::{
    Error, Result,
    git::{Repo, UserConfig},
    text,
};
use itertools::Itertools;

use crate::{
    model::{Holder, Id, Item, Kind, Next, Options, RepoTotals, Suggestion, Survey, Unchecked},
    reach::{self, Reach},
    resolve,
    roster::Machine,
    session::caller,
    sources::source::Cache,
    survey,
    transcripts::Extent,
};

/// Surveys mostly wait for a remote, so more of them run at once than there are cores.
const AT_ONCE: usize = 16;

/// One repository's share.
pub struct RepoSurvey {
    pub repo: Repo,
    /// What its ids end in, after an `@`. The repository that the command runs in has none.
    pub label: Option<String>,
    pub survey: Survey,
}

#[derive(Default)]
pub struct All {
    pub parts: Vec<RepoSurvey>,
    /// The repositories that could not be surveyed.
    pub broken: Vec<Unchecked>,
    /// The option that covers the same repositories again.
    flag: String,
}

/// A repository that a command covers, and its label, as in [`RepoSurvey`].
pub type Covered = (Repo, Option<String>);

/// What `--all` or `--under` covers, for a command that takes no survey. A session that has been
/// closed counts too: its clean-up can still be undone, and its threads are parked.
pub fn repositories(
    here: Option<&Repo>,
    options: &Options,
) -> Result<(Vec<Covered>, Vec<Unchecked>)> {
    let folders = reach::repositories(here, Reach::EverySession, options, &cache_for(here).machine);
    let opened = each(&folders, |folder| {
        let label = own(here, folder).is_none().then(|| label(folder, &folders, &[]));
        Ok((open(here, folder, options).map_err(|error| broken(folder, &error))?, label))
    });
    if folders.is_empty() {
        Err(none_found(options))
    } else {
        Ok(opened.into_iter().partition_result())
    }
}

fn none_found(options: &Options) -> Error {
    match options.under {
        Some(top) if !top.is_dir() => Error::new(format!("{} is not a folder", top.display()))
            .hint("give --under the folder that has your repositories"),
        Some(top) => Error::new(format!("there is no repository below {}", top.display()))
            .hint("hidden folders and links are not searched, so name such a folder itself"),
        None => Error::new("this is not a repository, and no session has touched one").hint(
            "use --under FOLDER, or register a folder with `git config --global --add wrapup.repo PATH`",
        ),
    }
}

fn broken(folder: &Path, error: &Error) -> Unchecked {
    Unchecked::failed(format!("the repository {}", folder.display()), error)
}

/// Runs `work` for each repository, [`AT_ONCE`] at a time. The results keep their order.
pub(crate) fn each<R: Sync, T: Send>(repos: &[R], work: impl Fn(&R) -> T + Sync) -> Vec<T> {
    let queue = Mutex::new(repos.iter().enumerate());
    let next = || queue.lock().expect("taking a repository does not panic").next();
    let worker = || Vec::from_iter(iter::from_fn(next).map(|(at, repo)| (at, work(repo))));
    let done = thread::scope(|scope| {
        let workers = (0..AT_ONCE.min(repos.len())).map(|_| scope.spawn(worker)).collect_vec();
        workers.into_iter().flat_map(|it| it.join().expect("the work does not panic")).collect_vec()
    });
    done.into_iter().sorted_by_key(|(at, _)| *at).map(|(_, result)| result).collect()
}

/// Whether `--all` covers more than this repository.
pub fn has_others(here: Option<&Repo>, options: &Options) -> bool {
    reach::repositories(here, Reach::Usual, options, &cache_for(here).machine).len()
        > usize::from(here.is_some())
}

fn cache_for(here: Option<&Repo>) -> Cache {
    let caller = caller::session(here.map(|repo| repo.common_dir.as_path()));
    Cache { machine: Machine::new(caller, Extent::Newest), ..Cache::default() }
}

impl All {
    pub fn take(here: Option<&Repo>, options: &Options) -> Result<Self> {
        let all = Self::take_with(here, Reach::Usual, options, &cache_for(here));
        if all.parts.is_empty() && all.broken.is_empty() {
            return Err(none_found(options));
        }
        Ok(all)
    }

    pub fn only(repo: Repo, options: &Options) -> Result<Self> {
        let survey = survey::take(&repo, options)?;
        Ok(Self { parts: vec![RepoSurvey { repo, label: None, survey }], ..Self::default() })
    }

    /// This repository, and the others that the caller's session touched.
    pub fn of_session(here: &Repo, options: &Options) -> Result<Self> {
        let all = Self::take_with(Some(here), Reach::OwnSession, options, &cache_for(Some(here)));
        // Taken alone, it fails with its own error.
        if all.own().is_some() { Ok(all) } else { Self::only(here.clone(), options) }
    }

    pub(crate) fn take_with(
        here: Option<&Repo>,
        reach: Reach,
        options: &Options,
        cache: &Cache,
    ) -> Self {
        let folders = reach::repositories(here, reach, options, &cache.machine);
        let surveyed = each(&folders, |folder| -> Result<RepoSurvey> {
            let repo = open(here, folder, options)?;
            Ok(RepoSurvey { survey: survey::take_with(&repo, options, cache)?, repo, label: None })
        });

        let mut all = Self { flag: options.wide_flag(), ..Self::default() };
        for (folder, part) in folders.iter().zip(surveyed) {
            let items = all.own().map_or(&[][..], |own| &own.items);
            let label = own(here, folder).is_none().then(|| label(folder, &folders, items));
            match part {
                Ok(part) => all.parts.push(RepoSurvey { label, ..part }),
                Err(error) => all.broken.push(broken(folder, &error)),
            }
        }
        all
    }

    /// The survey of the repository that the command runs in.
    pub(crate) fn own(&self) -> Option<&Survey> {
        self.parts.iter().find(|part| part.label.is_none()).map(|part| &part.survey)
    }

    /// Takes the items that have been cleaned up out of the surveys.
    pub fn forget(&mut self, done: &HashSet<Id>) {
        for part in &mut self.parts {
            let ids = part.survey.items.iter().map(|item| &item.id);
            let gone: HashSet<String> =
                ids.filter(|id| done.contains(&part.id(id))).map(Id::to_string).collect();
            part.survey.items.retain(|item| !gone.contains(&item.id.to_string()));
            part.survey.live.threads.retain(|it| !it.items.iter().all(|id| gone.contains(id)));
        }
        // Another repository may have been in a scratch folder.
        self.parts.retain(|part| part.label.is_none() || part.repo.common_dir.exists());
    }

    /// For each id of [`Self::merged`], the part that can act on it, and its item there.
    pub fn places(&self) -> HashMap<Id, (&RepoSurvey, &Item)> {
        self.items().map(|(part, item)| (part.id(&item.id), (part, item))).collect()
    }

    /// Something outside git is seen from every repository of its session, and listed once: where
    /// it is held, if it is held anywhere, or else where a worktree waits for it to go.
    fn items(&self) -> impl Iterator<Item = (&RepoSurvey, &Item)> {
        let all = self.parts.iter().flat_map(|part| iter::repeat(part).zip(&part.survey.items));
        let (mut shared, own): (Vec<_>, Vec<_>) = all.partition(|(_, it)| it.kind.is_outside_git());
        shared.sort_by_cached_key(|(part, item)| {
            let action = item.action.as_ref().filter(|_| item.kind != Kind::Handoff);
            let is_free = action.map(|action| action.needs.is_empty());
            let worktrees = part.survey.items.iter().filter(|other| other.kind == Kind::Worktree);
            let mut needs = worktrees.flat_map(|other| &other.action).flat_map(|it| &it.needs);
            let is_awaited = needs.any(|id| *id == item.id);
            (&item.id, is_free, !is_awaited, item.evidence)
        });
        shared.dedup_by_key(|(_, item)| &item.id);
        own.into_iter().chain(shared)
    }

    pub fn merged(&self) -> Survey {
        let items = self.items().map(|(part, item)| {
            let repo = Some(part.repo.root().display().to_string());
            let mut item = Item { id: part.id(&item.id), repo, ..item.clone() };
            for proposal in item.action.iter_mut().chain(&mut item.discard) {
                proposal.needs = proposal.needs.iter().map(|id| part.id(id)).collect();
            }
            item.headline.goes_with = item.headline.goes_with.as_ref().map(|id| part.id(id));
            for hold in &mut item.holds {
                hold.step = hold.step.as_ref().map(|id| part.id(id));
                if let Holder::Item(id) = &mut hold.by {
                    *id = part.id(id);
                }
            }
            item
        });
        let mut merged = Survey {
            version: Survey::VERSION,
            items: items.collect(),
            unchecked: self.broken.clone(),
            next: Next { command: self.next_command(), ..self.next() },
            is_handed_over: self.parts.iter().any(|part| part.survey.is_handed_over),
            has_session: self.parts.iter().any(|part| part.survey.has_session),
            session_start: self.parts.iter().filter_map(|part| part.survey.session_start).min(),
            kept_bytes: self.parts.iter().map(|part| part.survey.kept_bytes).sum(),
            repositories: self.parts.iter().map(RepoSurvey::no_totals).collect(),
            ..Survey::default()
        };
        merged.swept = resolve::swept(&merged.items).iter().map(|item| item.id.clone()).collect();
        for part in &self.parts {
            for mut thread in part.survey.threads.iter().cloned() {
                thread.items = part.ids_of(&thread.items).map(|id| id.to_string()).collect();
                thread.park.folder = part.label.as_ref().map(|_| part.repo.root().to_owned());
                thread.title = part.mentioning(&thread.title);
                merged.threads.push(thread);
            }
            let located =
                |it: &Unchecked| Unchecked { what: part.mentioning(&it.what), ..it.clone() };
            merged.failed_fetches.extend(part.survey.failed_fetches.iter().map(located));
            for unchecked in &part.survey.unchecked {
                let is_alike =
                    |other: &Unchecked| other.what == unchecked.what && other.why == unchecked.why;
                if !self.parts.iter().all(|part| part.survey.unchecked.iter().any(is_alike)) {
                    merged.unchecked.push(located(unchecked));
                } else if !merged.unchecked.iter().any(is_alike) {
                    merged.unchecked.push(unchecked.clone());
                }
            }
        }
        merged
    }

    /// The way back to a parked thread, in whichever repository has one.
    pub fn next(&self) -> Next {
        match self.parts.iter().find(|part| part.survey.next.resumes) {
            Some(RepoSurvey { label: None, survey, .. }) => survey.next.clone(),
            Some(RepoSurvey { repo, survey, .. }) => {
                let folder = text::shell_word(&repo.root().to_string_lossy());
                let mut next = survey.next.clone();
                next.command.folder = Some(repo.root().to_owned());
                Next { prompt: format!("{} in {folder}", next.prompt), ..next }
            }
            None => {
                let prompts = || self.parts.iter().map(|part| &part.survey.next.prompt);
                let prompt = prompts().find(|it| it.starts_with("/wrap-up")).or(prompts().next());
                Next { prompt: prompt.cloned().unwrap_or("/wrap-up".into()), ..Next::default() }
            }
        }
    }

    fn next_command(&self) -> Suggestion {
        Some(self.next())
            .filter(|next| next.resumes)
            .map_or(Suggestion::new(&self.flag), |it| it.command)
    }
}

impl RepoSurvey {
    /// Its row in a survey of several, with nothing counted yet.
    fn no_totals(&self) -> RepoTotals {
        RepoTotals {
            path: self.repo.root().display().to_string(),
            name: self.label.clone().unwrap_or_else(|| self.repo.name()),
            kept_bytes: self.survey.kept_bytes,
            ..RepoTotals::default()
        }
    }

    /// An id of this part, as the merged survey has it.
    pub fn id(&self, id: &Id) -> Id {
        labelled(id, &self.label)
    }

    /// The same for the items of one of its threads.
    pub fn ids_of(&self, thread: &[String]) -> impl Iterator<Item = Id> {
        thread.iter().filter_map(|id| Some(self.id(&Id::try_from(id.clone()).ok()?)))
    }

    pub fn mentioning(&self, what: &str) -> String {
        self.label.as_ref().map_or(what.to_owned(), |label| format!("{what} in {label}"))
    }
}

/// An item's id, as a command that covers several repositories has it.
pub fn labelled(id: &Id, label: &Option<String>) -> Id {
    let is_unique = id.kind.is_path() || id.kind.is_outside_git();
    Id { repo: label.clone().filter(|_| !is_unique), ..id.clone() }
}

fn own<'a>(here: Option<&'a Repo>, folder: &Path) -> Option<&'a Repo> {
    here.filter(|repo| repo.root() == folder)
}

/// A folder that has lost its `.git` must not pass for the repository around it.
fn open(here: Option<&Repo>, folder: &Path, options: &Options) -> Result<Repo> {
    if let Some(repo) = own(here, folder) {
        return Ok(repo.clone());
    }
    let way_out =
        if options.under.is_some() { "move it away" } else { "take it out of wrapup.repo" };
    let stale = &format!("repair it, or {way_out}");
    static USER: LazyLock<UserConfig> = LazyLock::new(UserConfig::read);
    let repo = Repo::open_with(folder, &USER).map_err(|error| error.hint(stale))?;
    match repo.root() == folder || repo.common_dir == folder {
        true => Ok(repo),
        false => Err(Error::new("it is not the top of a repository").hint(stale)),
    }
}

/// The shortest end of its path that no other repository shares, and none of `own` items ends in.
fn label(folder: &Path, all: &[PathBuf], own: &[Item]) -> String {
    // A bare repository is often a hidden folder of the project that it is named for.
    let is_hidden =
        folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let mut ends = folder
        .ancestors()
        .skip(usize::from(is_hidden))
        .skip(1)
        .filter_map(|above| folder.strip_prefix(above).ok());
    let unique = ends.find(|end| {
        let suffix = format!("@{}", end.display());
        all.iter().filter(|other| other.ends_with(end)).count() == 1
            && !own.iter().any(|item| item.id.name.ends_with(&suffix))
    });
    unique.unwrap_or(folder).display().to_string()
}
