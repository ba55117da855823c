//! The closing ritual: survey, park, summary and reflection, close. Always in that order.

mod clean_up;
mod grouping;
pub(super) mod next_action;
mod parking;
mod reflection;
mod sending;
pub(super) mod stop;
mod written;

use std::{collections::HashSet, process::ExitCode};

use coda::{Result, store::Reflection, text};
use git_wrapup::{
    across::All,
    closing,
    model::{Id, Item, Kind, State},
    next, pieces,
};

use self::stop::{Asked, Stop};
use crate::cli::{
    layout::{self, heading},
    output, report,
    rows::words,
    scope::Scope,
    summary::print_next,
};

pub(super) fn run(scope: &Scope) -> Result<ExitCode> {
    written::stop_on_signal();
    match steps(scope) {
        Ok(()) => Ok(output::status(!written::fell_short())),
        Err(Stop::Cancelled) => written::stop(),
        Err(Stop::Failed(error)) => {
            let written = written::list();
            if !written.is_empty() {
                written::tell(&written);
            }
            Err(error)
        }
    }
}

fn steps(scope: &Scope) -> Asked<()> {
    let mut all = scope.survey()?;
    let mut way_out = None;
    if has_questions(&all) {
        heading("1. Survey");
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
    let next = match &all.parts[..] {
        [only] if !scope.repositories.are_many() => only.survey.next.clone(),
        _ => all.merged().next,
    };
    print_next("Next time:", &next, way_out);
    Ok(())
}

fn has_questions(all: &All) -> bool {
    let is_asked_about =
        |item: &Item| item.action.is_some() || matches!(item.kind, Kind::Record | Kind::Event);
    let mut surveys = all.parts.iter().map(|part| &part.survey);
    surveys.any(|survey| !survey.threads.is_empty() || survey.items.iter().any(is_asked_about))
}

/// One line, unless something is pending or could not be checked.
fn say_all_is_done(all: &All, scope: &Scope) {
    let older = all.parts.iter().flat_map(|part| {
        part.survey.live.older.iter().flat_map(|thread| part.ids_of(&thread.items))
    });
    let older: HashSet<Id> = older.collect();
    let survey = clean_up::worth_showing(all);
    let is_older = |item: &Item| {
        older.contains(&item.id) && item.state == State::InFlight && item.waiting_on.is_none()
    };
    let is_quiet = survey.items.iter().all(|item| item.state == State::Landed || is_older(item))
        && survey.unchecked.iter().all(|unchecked| unchecked.routine);
    if !is_quiet {
        return report::print_items(&survey, scope, false);
    }
    let pieces = pieces::of(&survey).into_iter().filter(|piece| piece.items().any(is_older));
    let names: Vec<_> = pieces.map(|piece| words::name(piece.lead)).collect();
    let older =
        (!names.is_empty()).then(|| format!(" Older live work: {}", text::some_of(&names, 2)));
    output::say(layout::fit(&format!("Nothing to clean up or park.{}", older.unwrap_or_default())));
    report::print_kept(&survey, scope);
}
