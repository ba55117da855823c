//! Takes a survey: reads what all sources build on, runs each source, and resolves their findings.

use coda::{
    Error, Result,
    git::Repo,
    parallel::both,
    store::{Records, Store},
    text,
};

use crate::{
    closing,
    local::{self, Local},
    model::{Evidence, Options, Owner, Suggestion, Survey, Thread, Unchecked},
    resolve,
    session::{account::Session, caller, participant, wrap_up},
    sources::{
        self,
        forge::ForgeFacts,
        source::{Basis, Cache, Facts, Input},
    },
    threads,
};

/// What is read before the sources run. It is the slow part, and is the same for every session.
pub(crate) struct Reading {
    pub local: Local,
    records: Result<Records>,
    forge: ForgeFacts,
}

pub fn take(repo: &Repo, options: &Options) -> Result<Survey> {
    take_with(repo, options, &Cache::default())
}

pub(crate) fn take_with(repo: &Repo, options: &Options, cache: &Cache) -> Result<Survey> {
    let (reading, caller) = Reading::take(repo, options, cache)?;
    Ok(reading.survey_as(caller, repo, options, cache))
}

impl Reading {
    /// Also returns the caller's session.
    pub fn take(repo: &Repo, options: &Options, cache: &Cache) -> Result<(Self, Option<Session>)> {
        let here = Some(repo.common_dir.as_path());
        let find_caller = || match &cache.caller {
            Some(session) if session.has_joined(&repo.common_dir) => Some(session.clone()),
            Some(session) => Some(Session::read(&session.id, here)),
            None => caller::session(here),
        };
        let refs = repo.refs()?;
        let asking = sources::forge::begin(repo, &refs, options);
        let list = |refs| Store::open(repo)?.list_at(refs);
        let stored = || (list(&refs), find_caller());
        let (local, (records, caller)) = both(|| local::read(repo, refs.clone(), options), stored);
        let mut local = local?;
        // A fetch may have brought more.
        let records = if local.refs == refs { records } else { list(&local.refs) };
        let forge = sources::forge::finish(asking, repo, &local, caller.as_ref(), options);
        local.accept(&forge.lines, &forge.proved);
        local::inspect(repo, &mut local);
        Ok((Self { local, records, forge }, caller))
    }

    pub fn survey_as(
        &self,
        session: Option<Session>,
        repo: &Repo,
        options: &Options,
        cache: &Cache,
    ) -> Survey {
        let Self { local, records, forge } = self;
        let participants = participant::gather(&repo.common_dir, session);
        let mut basis = Basis { local, records, participants, paths: Vec::new() };
        let mut facts = Vec::new();
        for observe in sources::ALL {
            let observed = observe(&Input { repo, offline: options.offline, cache, basis: &basis });
            basis.paths.extend(observed.paths(local));
            facts.push(observed);
        }
        let mut findings: Vec<_> = facts.iter().map(|facts| facts.classify(&basis)).collect();
        // The items of the forge are listed right after those of git.
        findings.insert(1, forge.classify(&basis));
        let mut survey = resolve::resolve(findings);
        tracing::debug!(items = survey.items.len(), unchecked = survey.unchecked.len(), "resolved");
        if options.mine {
            keep_mine(&mut survey);
        }
        self.conclude(&mut survey, options, wrap_up::last(repo));
        survey.hide_secrets();
        survey
    }

    /// Once the items are final, sets the threads and the closing lines.
    fn conclude(&self, survey: &mut Survey, options: &Options, wrapped_up: Option<i64>) {
        let none = Records::default();
        let records = self.records.as_ref().unwrap_or(&none);
        survey.live = threads::propose(records, &self.local, &survey.items, wrapped_up);
        let threads = survey.live.threads.iter().cloned().map(|thread| Thread {
            title: thread.title,
            items: thread.items,
            files: thread.files,
            reason: thread.reason,
            evidence: Evidence::Asked,
        });
        survey.threads = threads.collect();
        survey.swept = resolve::swept(&survey.items).iter().map(|item| item.id.clone()).collect();
        let is_any_swept = !survey.swept.is_empty();
        let sweep =
            is_any_swept.then(|| Suggestion::new(format!("apply --debris{}", options.flags())));
        survey.next = closing::next(records, &self.local.refs, &survey.items, sweep);
    }
}

fn keep_mine(survey: &mut Survey) {
    let unknown = survey.items.iter().filter(|item| item.owner == Owner::Unknown).count();
    if unknown > 0 {
        let left_out =
            Error::new(format!("{} of unknown owner left out", text::count(unknown, "item")));
        let hint = "drop --mine, or begin sessions with `git wrapup start`";
        survey.unchecked.push(Unchecked::failed("owners", &left_out.hint(hint)));
    }
    survey.items.retain(|item| item.owner == Owner::ThisSession);
}
