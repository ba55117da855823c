//! Takes a survey: reads what all sources build on, runs each source, and resolves their findings.

use std::{collections::HashMap, sync::Arc};

use coda::{
    Error, Result,
    git::{
        Refs, Repo,
        reflog::{self, Move},
    },
    parallel::both,
    store::{Records, Store},
    text,
};

use crate::{
    local::{self, Local},
    model::{Evidence, Options, Owner, Suggestion, Survey, Thread, Unchecked},
    next, resolve,
    roster::Roster,
    session::{account::Session, entry::NoteKind, participant},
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
    pub roster: Roster,
    records: Result<Records>,
    reflogs: HashMap<String, (Move, Move)>,
    forge: ForgeFacts,
}

pub fn take(repo: &Repo, options: &Options) -> Result<Survey> {
    take_with(repo, options, &Cache::default())
}

pub(crate) fn take_with(repo: &Repo, options: &Options, cache: &Cache) -> Result<Survey> {
    let reading = Reading::take(repo, options, cache)?;
    Ok(reading.survey_as(reading.roster.caller.as_ref(), repo, options, cache))
}

impl Reading {
    pub fn take(repo: &Repo, options: &Options, cache: &Cache) -> Result<Self> {
        let read_git = || -> Result<_> {
            let refs = repo.refs()?;
            let asking = sources::forge::begin(repo, &refs, options);
            let list = |refs: &Refs| Store::open(repo)?.list_at(refs);
            let stored = || (list(&refs), reflog::ends(repo, &refs));
            let (local, (records, reflogs)) =
                both(|| local::read(repo, refs.clone(), options), stored);
            let local = local?;
            // A fetch may have brought more.
            let records = if local.refs == refs { records } else { list(&local.refs) };
            Ok((asking, local, records, reflogs))
        };
        let (git, roster) = both(read_git, || Roster::read(repo, options, &cache.machine));
        let (asking, mut local, records, reflogs) = git?;
        let published = roster.published(&repo.common_dir);
        let forge = sources::forge::finish(asking, repo, &local, &published, options);
        local.accept(&forge.lines, &forge.proved);
        local::inspect(repo, &mut local);
        Ok(Self { local, roster, records, reflogs, forge })
    }

    pub fn survey_as(
        &self,
        session: Option<&Arc<Session>>,
        repo: &Repo,
        options: &Options,
        cache: &Cache,
    ) -> Survey {
        let Self { local, roster, records, reflogs, forge } = self;
        let participants = participant::gather(&repo.common_dir, session, roster.sessions());
        let mut basis = Basis { local, records, reflogs, participants, paths: Vec::new() };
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
        if let Some(since) = options.since {
            survey
                .items
                .retain(|item| item.touched.is_none_or(|touched| touched >= since.as_second()));
        }
        survey.unchecked.extend_from_slice(&roster.unchecked);
        let asked = [NoteKind::Decision, NoteKind::Finding];
        survey.is_handed_over =
            session.is_some_and(|it| asked.iter().all(|kind| it.asked.contains(kind)));
        survey.has_session = session.is_some();
        survey.session_start =
            session.and_then(|it| it.began.or(it.started())).map(|it| it.as_second());
        self.conclude(&mut survey, repo, options);
        survey.hide_secrets();
        survey
    }

    /// Once the items are final, sets the threads and the closing lines.
    fn conclude(&self, survey: &mut Survey, repo: &Repo, options: &Options) {
        let none = Records::default();
        let records = self.records.as_ref().unwrap_or(&none);
        survey.live = threads::propose(repo, records, &self.local, survey);
        let threads = survey.live.threads.iter().cloned().map(|thread| Thread {
            park: threads::parking(&thread, &survey.live),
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
        survey.next = next::after_survey(repo, records, &self.local.refs, survey, sweep);
    }
}

fn keep_mine(survey: &mut Survey) {
    let unknown = survey.items.iter().filter(|item| item.owner == Owner::Unknown).count();
    if unknown > 0 {
        let left_out =
            Error::new(format!("{} of unknown owner left out", text::count(unknown, "item")));
        let hint = "use --since in place of --mine, or begin sessions with `git wrapup start`";
        survey.unchecked.push(Unchecked::failed("owners", &left_out.hint(hint)));
    }
    survey.items.retain(|item| item.owner == Owner::ThisSession);
}
