//! The first step: the survey as a list with the undoable debris ticked, and the clean-up of what stays ticked.

use std::collections::HashSet;

use coda::{git::Repo, text};
use git_wrapup::{
    across::{All, RepoSurvey},
    execute::{self, Chosen, cautions},
    journal::Outcome,
    model::{Id, Kind, Survey},
    session::entry::NoteKind,
};
use itertools::Itertools;

use super::{next_action, stop::Asked, written};
use crate::cli::{
    board::{self, Answer, Layout},
    free,
    layout::wrapped,
    output, report, results,
    scope::Scope,
    screen::prompt,
    steps,
};

/// Takes what was done out of the surveys. If the working directory went, returns the command that leaves it.
pub fn run(all: &mut All, scope: &Scope) -> Asked<Option<String>> {
    let mut chosen = choose(all, scope)?;
    if chosen.iter().any(Chosen::needs_a_look) && !is_confirmed(all, &chosen)? {
        chosen.retain(|one| !one.needs_a_look());
    }
    if chosen.is_empty() {
        return Ok(None);
    }
    let own = &mut all.parts[0];
    let folder = own.repo.root().to_owned();
    let worktree = Kind::Worktree.id(folder.display());
    let way_out = chosen.iter().any(|one| one.id == worktree).then(|| leave(own)).transpose()?;
    let done = carry_out(all, &chosen, scope);
    all.forget(&done);
    Ok(way_out.filter(|_| !folder.exists()))
}

/// The survey without the records and events that a later step lists.
pub fn worth_showing(all: &All) -> Survey {
    let mut survey = all.merged();
    let is_for_later = |kind| matches!(kind, Kind::Record | Kind::Event);
    survey.items.retain(|item| item.action.is_some() || !is_for_later(item.kind));
    survey
}

fn choose(all: &mut All, scope: &Scope) -> Asked<Vec<Chosen>> {
    let mut changed = board::Changed::new();
    loop {
        let whole = all.merged();
        // A repository's row counts its records, and names none until it is opened.
        let (survey, layout) = match report::is_by_repository(&whole, scope) {
            true => (whole, Layout::ByRepository),
            false => (worth_showing(all), Layout::ByState),
        };
        let has_changed = match board::ask(&survey, layout, &mut changed)? {
            Answer::Go(chosen) => return Ok(chosen),
            Answer::Note(kind) => note(&all.parts[0].repo, kind)?,
            Answer::Free => free_kept(all)?,
        };
        if has_changed {
            *all = scope.survey()?;
        }
    }
}

/// Takes what no source can see. Returns whether it did, so that there is one more item.
fn note(repo: &Repo, kind: NoteKind) -> Asked<bool> {
    let question = match kind {
        NoteKind::Decision => "What was decided?",
        _ => "What did you find that belongs to other work?",
    };
    let Some(words) = next_action::own_words(question)? else { return Ok(false) };
    let added = written::noting(|list| {
        git_wrapup::notes::add(repo, kind, &words, None, None)
            .inspect(|id| list.push(id.to_string()))
    });
    Ok(added.inspect(|id| output::say(wrapped("Noted as ", &id.to_string()))).is_some())
}

/// Returns whether the person agreed. The saved work of closed records stays.
fn free_kept(all: &All) -> Asked<bool> {
    let kept = free::Kept::operations(all.parts.iter().map(|part| &part.repo));
    let question = format!("Free {}? This cannot be undone.", kept.what());
    let help = "Enter keeps it · y frees it · Esc stops";
    if prompt::key(&[question, help.into()], "yn")? != Some('y') {
        return Ok(false);
    }
    written::noting(|list| {
        kept.free().map(|()| list.push(format!("the freeing of {}", kept.what())))
    });
    Ok(true)
}

/// Goes on from the main worktree, since this one is to be removed.
fn leave(part: &mut RepoSurvey) -> coda::Result<String> {
    let common = part.repo.common_dir.clone();
    let main = common.parent().filter(|_| common.ends_with(".git")).unwrap_or(&common);
    _ = std::env::set_current_dir(main);
    part.repo = Repo::open(main)?;
    Ok(format!("cd {}", text::shell_word(&main.to_string_lossy())))
}

fn is_confirmed(all: &All, chosen: &[Chosen]) -> Asked<bool> {
    for one in chosen.iter().filter(|one| one.needs_a_look()) {
        steps::print_plan(std::slice::from_ref(one), |_| String::new());
        let said = cautions(one, || all.places().get(&one.id).map(|(part, _)| &part.repo));
        said.iter().for_each(|caution| output::say(wrapped("    ", caution)));
    }
    let help = "Enter leaves these out · y goes ahead · Esc stops";
    Ok(prompt::key(&[help.into()], "yn")? == Some('y'))
}

/// Returns the ids of what was done. Ctrl-C does not wait for this, as it does for a record: the
/// journal makes it safe to cut short.
fn carry_out(all: &All, chosen: &[Chosen], scope: &Scope) -> HashSet<Id> {
    written::list()
        .push("perhaps part of a clean-up: `git wrapup log` shows how far it got".into());
    let operations = scope.run(|options| execute::carry_out(all, chosen, options));
    let mut written = written::list();
    written.pop();
    let steps = operations.iter().flat_map(|operation| operation.steps.clone()).collect_vec();
    results::print(&operations, scope);

    let done = steps.into_iter().filter(|step| step.outcome == Outcome::Done).map(|it| it.item);
    let names = done.clone().map(String::from).collect_vec();
    if !names.is_empty() {
        let undo = results::commands(&operations, "undo", scope).into_iter();
        let undo: String = undo.map(|command| format!(" (`{command}`)")).collect();
        written.push(format!("the clean-up of {}{undo}", text::some_of(&names, 3)));
    }
    if names.len() < chosen.len() {
        written::fall_short();
    }
    done.collect()
}
