//! The first step's one confirmation: every proposal in a list, with the undoable debris ticked.

use std::collections::HashSet;

use coda::{git::Repo, text};
use git_wrapup::{
    actions::Action,
    executor::{self, Chosen, Executor, Intent},
    item::{Item, Kind},
    journal::{Operation, Outcome},
    session::all::{All, Part},
};

use super::{
    Asked,
    prompt::{self, Row},
    wrapped, written,
};
use crate::cli::{Scope, apply, output, survey};

/// Takes what was done out of the surveys. If the working directory went, returns the command that leaves it.
pub fn run(all: &mut All, scope: Scope) -> Asked<Option<String>> {
    let mut chosen = choose(all)?;
    if chosen.iter().flatten().any(needs_a_look) && !is_confirmed(all, &chosen)? {
        chosen.iter_mut().for_each(|chosen| chosen.retain(|one| !needs_a_look(one)));
    }
    let mut way_out = None;
    for (part, chosen) in all.parts.iter_mut().zip(chosen).filter(|(_, chosen)| !chosen.is_empty())
    {
        if let Some(label) = &part.label {
            output::say(wrapped("In ", label));
        }
        let Some(operation) = carry_out(part, &chosen, scope) else { continue };
        apply::print_outcome(&operation);
        let done: HashSet<&String> = done(&operation).collect();
        part.survey.items.retain(|item| !done.contains(&item.id));
        part.survey.live.threads.retain(|thread| !thread.items.iter().all(|id| done.contains(id)));
        if !part.repo.root().exists() {
            let common = &part.repo.common_dir;
            let main = common.parent().filter(|_| common.ends_with(".git")).unwrap_or(common);
            _ = std::env::set_current_dir(main);
            way_out = Some(format!("cd {}", text::shell_word(&main.to_string_lossy())));
            part.repo = Repo::open(main)?;
        }
    }
    Ok(way_out)
}

/// What the person ticks, for each repository.
fn choose(all: &All) -> Asked<Vec<Vec<Chosen>>> {
    let swept = all
        .parts
        .iter()
        .flat_map(|part| executor::swept(&part.survey).into_iter().map(|one| part.id(&one.id)));
    let swept: HashSet<String> = swept.collect();
    let proposed = all.merged().items.into_iter().filter(|item| item.action.is_some());
    // What only a record still keeps has no row of its own: it goes when that record's row is ticked.
    let (followers, mut listed): (Vec<Item>, Vec<Item>) = proposed.partition(|item| {
        item.action.as_ref().is_some_and(|action| action.undoable && !action.by_name)
            && records_needed(item).next().is_some()
    });
    listed.sort_by_key(|item| (!swept.contains(&item.id), item.kind));
    let mut chosen = vec![Vec::new(); all.parts.len()];
    if listed.is_empty() {
        return Ok(chosen);
    }
    let rows: Vec<Row> =
        listed.iter().map(|item| row(item, &followers, swept.contains(&item.id))).collect();
    let enter = |count: usize| {
        if count == 0 { "leaves all".into() } else { format!("does {count} of {}", rows.len()) }
    };
    let ticks = prompt::tick("Clean up? What starts ticked can be undone.", &rows, enter)?;
    let ticked: HashSet<&String> =
        listed.iter().zip(ticks).filter(|(_, tick)| *tick).map(|(item, _)| &item.id).collect();
    let freed = followers.iter().filter(|item| records_needed(item).all(|id| ticked.contains(id)));
    let wanted: HashSet<&String> =
        freed.map(|item| &item.id).chain(ticked.iter().copied()).collect();
    // Something outside git is seen from every repository, and is acted on from the first that proposes it.
    let mut taken = HashSet::new();
    for (part, chosen) in all.parts.iter().zip(&mut chosen) {
        for item in &part.survey.items {
            if let (Some(id), Some(proposal)) = (wanted.get(&part.id(&item.id)), &item.action)
                && taken.insert(id)
            {
                chosen.push(Chosen {
                    id: item.id.clone(),
                    intent: Intent::Apply,
                    proposal: proposal.clone(),
                });
            }
        }
    }
    Ok(chosen)
}

fn records_needed(item: &Item) -> impl Iterator<Item = &String> {
    let prefix = Kind::Record.id("");
    item.action.iter().flat_map(|action| &action.needs).filter(move |id| id.starts_with(&prefix))
}

fn row(item: &Item, followers: &[Item], ticked: bool) -> Row {
    let proposal = item.action.as_ref().expect("only proposals are listed");
    let freed =
        followers.iter().filter(|follower| records_needed(follower).any(|id| *id == item.id));
    let freed: Vec<String> =
        freed.map(|follower| format!("{} {}", follower.kind, brief(follower))).collect();
    let mut summary = proposal.summary.clone();
    if !freed.is_empty() {
        summary = format!("{summary}, and remove {}", text::some_of(&freed, 4));
    }
    if !proposal.undoable && !summary.contains("cannot be undone") {
        summary = format!("(cannot be undone) {summary}");
    }
    Row {
        label: text::line(&format!("{} {}  → {summary}", item.kind, brief(item))).into_owned(),
        detail: text::line(&match freed.is_empty() && item.kind == Kind::Branch {
            true => item.reason.clone(),
            false => format!("{summary}: {}", item.reason),
        })
        .into_owned(),
        ticked,
    }
}

/// An item's name, short enough to leave room for its proposal.
fn brief(item: &Item) -> String {
    let name = item.name();
    match (item.kind, name.rmatch_indices('/').nth(1)) {
        (Kind::Stash, _) => name.chars().take(7).collect(),
        (_, Some((at, _))) if name.starts_with('/') && name.len() > 32 => {
            format!("…{}", &name[at..])
        }
        _ => name.to_owned(),
    }
}

/// A tick is not enough for what cannot be undone, or for text that has not been shown.
fn needs_a_look(one: &Chosen) -> bool {
    !one.proposal.undoable || one.proposal.preview.is_some()
}

fn is_confirmed(all: &All, chosen: &[Vec<Chosen>]) -> Asked<bool> {
    for (part, chosen) in all.parts.iter().zip(chosen) {
        for one in chosen.iter().filter(|one| needs_a_look(one)) {
            apply::print_plan(std::slice::from_ref(one));
            if let Action::Session(action) = &one.proposal.action {
                action
                    .cautions(&part.repo)
                    .iter()
                    .for_each(|caution| output::say(wrapped("    ", caution)));
            }
        }
    }
    Ok(prompt::key(&["Enter leaves these out · y goes ahead · Esc stops".into()], "yn")?
        == Some('y'))
}

/// Unlike a record, this is not waited for when Ctrl-C comes: the journal makes it safe to cut short.
fn carry_out(part: &Part, chosen: &[Chosen], scope: Scope) -> Option<Operation> {
    let git = match part.label {
        Some(_) => format!("git -C {}", text::shell_word(&part.repo.root().to_string_lossy())),
        None => "git".into(),
    };
    let executor = survey::with_options(scope, |options| Executor::begin(&part.repo, options));
    let executor = written::noting(|_| executor)?;
    written::list()
        .push(format!("perhaps part of a clean-up: `{git} wrapup log` shows how far it got"));
    let operation = output::with_progress(|progress| {
        progress("cleaning up");
        executor.carry_out(chosen)
    });
    let operation = written::noting(|_| operation)?;
    let mut written = written::list();
    written.pop();
    let done: Vec<&String> = done(&operation).collect();
    if !done.is_empty() {
        written.push(format!(
            "the clean-up of {} (`{git} wrapup undo {}`)",
            text::some_of(&done, 3),
            operation.id
        ));
    }
    if !operation.is_whole() {
        written::fall_short();
    }
    Some(operation)
}

fn done(operation: &Operation) -> impl Iterator<Item = &String> {
    operation.steps.iter().filter(|step| step.outcome == Outcome::Done).map(|step| &step.item)
}
