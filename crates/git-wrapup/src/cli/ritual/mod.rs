//! The closing ritual: survey, park, summary and reflection, close. Always in that order.

mod clean_up;
mod grouping;
mod line;
pub(super) mod next_action;
mod notes;
mod parking;
pub(super) mod prompt;
mod reflection;
mod sending;
pub(super) mod stop;
mod written;

use std::process::ExitCode;

use coda::{Result, store::Reflection, text};
use git_wrapup::{
    across::All,
    closing,
    model::{Id, Item, Kind, State, Survey},
    next,
};

use self::stop::{Asked, Stop};
use crate::cli::{
    here,
    layout::{self, heading},
    output, report,
    scope::Scope,
    summary::print_next,
};

pub(super) fn run(scope: Scope) -> Result<ExitCode> {
    written::stop_on_signal();
    match steps(scope) {
        Ok(()) => Ok(output::status(!written::fell_short())),
        Err(Stop::Cancelled(_)) => written::stop(),
        Err(Stop::Failed(error)) => {
            let written = written::list();
            if !written.is_empty() {
                written::tell(&written);
            }
            Err(error)
        }
    }
}

fn steps(scope: Scope) -> Asked<()> {
    let mut all = take_survey(scope)?;
    let mut way_out = None;
    if has_questions(&all) {
        heading("1. Survey");
        show(&all, scope);
        if notes::offer(&all.parts[0].repo)? {
            all = take_survey(scope)?;
        }
        way_out = clean_up::run(&mut all, scope)?;
        heading("\n2. Park");
        let parked = all.parts.iter_mut().map(|part| parking::run(part, scope.offline));
        let mut reflections: Vec<Reflection> = parked.collect::<Asked<_>>()?;
        heading("\n3. Summary");
        reflection::run(&all.parts, &mut reflections)?;
        heading("\n4. Close");
        for part in &mut all.parts {
            part.survey.next = next::after_closing(&part.repo, &part.survey.items)?;
        }
        // The way back is to what was parked just now, wherever that was.
        if let Some(at) = reflections.iter().position(|reflection| !reflection.parked.is_empty()) {
            all.parts.swap(0, at);
        }
    } else {
        say_all_is_done(&all, scope);
    }
    let _written = written::list();
    for part in &all.parts {
        closing::end_session(&part.repo)?;
    }
    let next = if scope.all { all.merged().next } else { all.parts[0].survey.next.clone() };
    print_next(&next, way_out);
    Ok(())
}

fn take_survey(scope: Scope) -> Result<All> {
    if !scope.all {
        let repo = here::repo()?;
        return scope.run(|options| All::only(repo, options));
    }
    let repo = here::repo().ok();
    scope.run(|options| All::take(repo.as_ref(), options))
}

fn has_questions(all: &All) -> bool {
    let is_asked_about =
        |item: &Item| item.action.is_some() || matches!(item.kind, Kind::Record | Kind::Event);
    let mut surveys = all.parts.iter().map(|part| &part.survey);
    surveys.any(|survey| !survey.threads.is_empty() || survey.items.iter().any(is_asked_about))
}

/// The survey without what a later step lists, or folds into one line.
fn worth_showing(all: &All) -> Survey {
    let older = all.parts.iter().flat_map(|part| {
        part.survey.live.older.iter().flat_map(|thread| part.ids_of(&thread.items))
    });
    let older: std::collections::HashSet<Id> = older.collect();
    let mut survey = all.merged();
    survey.items.retain(|item| {
        let is_folded =
            older.contains(&item.id) && item.state == State::InFlight && item.waiting_on.is_none();
        item.action.is_some() || !(is_folded || matches!(item.kind, Kind::Record | Kind::Event))
    });
    survey
}

fn show(all: &All, scope: Scope) {
    report::print_items(&worth_showing(all), scope, false);
    if let Some(older) = older_work(all) {
        output::say(layout::fit(&older));
    }
}

fn older_work(all: &All) -> Option<String> {
    let threads = all.parts.iter().flat_map(|part| &part.survey.live.older);
    let names: Vec<_> = threads.map(|it| it.about.branches.first().unwrap_or(&it.title)).collect();
    let older = format!("Older live work: {}", text::some_of(&names, 2));
    (!names.is_empty()).then(|| output::one_line(older))
}

/// One line, unless something is pending or could not be checked.
fn say_all_is_done(all: &All, scope: Scope) {
    let survey = worth_showing(all);
    let is_quiet = survey.items.iter().all(|item| item.state == State::Landed)
        && survey.unchecked.iter().all(|unchecked| unchecked.routine);
    if !is_quiet {
        return show(all, scope);
    }
    let names: Vec<&String> = survey.unchecked.iter().map(|unchecked| &unchecked.what).collect();
    let unchecked =
        (!names.is_empty()).then(|| format!("Not checked: {}.", text::some_of(&names, 3)));
    let rest = older_work(all).or(unchecked).unwrap_or_default();
    output::say(layout::fit(format!("Nothing to clean up or park. {rest}").trim_end()));
}
