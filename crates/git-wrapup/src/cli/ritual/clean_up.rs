//! The first step's one confirmation: every proposal in a list, with the undoable debris ticked.

use std::collections::HashSet;

use coda::{git::Repo, text};
use git_wrapup::{
    actions::Action,
    executor::{Chosen, Intent},
    item::{Item, Kind},
    journal::{Outcome, Step},
    session::all::{All, Part},
    survey::Survey,
};

use super::{
    Asked,
    layout::wrapped,
    prompt::{self, Row},
    written,
};
use crate::cli::{
    Scope, output,
    sessions::across::{self, Done},
    steps, survey,
};

/// Takes what was done out of the surveys. If the working directory went, returns the command that leaves it.
pub fn run(all: &mut All, scope: Scope) -> Asked<Option<String>> {
    let mut chosen = choose(&all.merged())?;
    if chosen.iter().any(Chosen::needs_a_look) && !is_confirmed(all, &chosen)? {
        chosen.retain(|one| !one.needs_a_look());
    }
    if chosen.is_empty() {
        return Ok(None);
    }
    let own = &mut all.parts[0];
    let (folder, worktree) =
        (own.repo.root().to_owned(), Kind::Worktree.id(own.repo.root().display()));
    let way_out = chosen.iter().any(|one| one.id == worktree).then(|| leave(own)).transpose()?;
    let done = carry_out(all, &chosen, scope);
    for part in &mut all.parts {
        let ids = part.survey.items.iter().map(|item| &item.id);
        let gone: HashSet<String> = ids.filter(|id| done.contains(&part.id(id))).cloned().collect();
        part.survey.items.retain(|item| !gone.contains(&item.id));
        part.survey.live.threads.retain(|thread| !thread.items.iter().all(|id| gone.contains(id)));
    }
    // Another repository may have been in a scratch folder.
    all.parts.retain(|part| part.label.is_none() || part.repo.common_dir.exists());
    Ok(way_out.filter(|_| !folder.exists()))
}

/// Goes on from the main worktree, since this one is to be removed.
fn leave(part: &mut Part) -> coda::Result<String> {
    let common = part.repo.common_dir.clone();
    let main = common.parent().filter(|_| common.ends_with(".git")).unwrap_or(&common);
    _ = std::env::set_current_dir(main);
    part.repo = Repo::open(main)?;
    Ok(format!("cd {}", text::shell_word(&main.to_string_lossy())))
}

fn choose(survey: &Survey) -> Asked<Vec<Chosen>> {
    let swept: HashSet<&String> = survey.swept().into_iter().map(|item| &item.id).collect();
    let proposed = survey.items.iter().filter(|item| item.action.is_some());
    // What only a record still keeps has no row of its own: it goes when that record's row is ticked.
    let (followers, mut listed): (Vec<&Item>, Vec<&Item>) = proposed.partition(|item| {
        item.action.as_ref().is_some_and(|action| action.undoable && !action.by_name)
            && records_needed(item).next().is_some()
    });
    if listed.is_empty() {
        return Ok(Vec::new());
    }
    listed.sort_by_key(|item| (!swept.contains(&item.id), item.kind));
    let rows: Vec<Row> =
        listed.iter().map(|item| row(item, &followers, swept.contains(&item.id))).collect();
    let enter = |count: usize| match count {
        0 => "leaves all".into(),
        _ => format!("does {count} of {}", rows.len()),
    };
    let ticks = prompt::tick("Clean up? What starts ticked can be undone.", &rows, enter)?;
    let ticked = listed.into_iter().zip(ticks).filter(|(_, tick)| *tick).map(|(item, _)| item);
    let ids: HashSet<&String> = ticked.clone().map(|item| &item.id).collect();
    let freed =
        followers.into_iter().filter(|item| records_needed(item).all(|id| ids.contains(id)));
    let chosen = |item: &Item| {
        Some(Chosen { id: item.id.clone(), intent: Intent::Apply, proposal: item.action.clone()? })
    };
    Ok(ticked.chain(freed).filter_map(chosen).collect())
}

fn records_needed(item: &Item) -> impl Iterator<Item = &String> {
    let prefix = Kind::Record.id("");
    item.action.iter().flat_map(|action| &action.needs).filter(move |id| id.starts_with(&prefix))
}

fn row(item: &Item, followers: &[&Item], ticked: bool) -> Row {
    let proposal = item.action.as_ref().expect("only proposals are listed");
    let freed =
        followers.iter().filter(|follower| records_needed(follower).any(|id| *id == item.id));
    let freed: Vec<String> =
        freed.map(|follower| format!("{} {}", follower.kind, brief(follower))).collect();
    let mut summary = proposal.summary.clone();
    if !freed.is_empty() {
        summary = format!("{summary}, and remove {}", text::some_of(&freed, 4));
    }
    if !proposal.undoable {
        summary = format!("(cannot be undone) {summary}");
    }
    let detail = match freed.is_empty() && item.kind == Kind::Branch {
        true => item.reason.clone(),
        false => format!("{summary}: {}", item.reason),
    };
    Row::new(&format!("{} {}  → {summary}", item.kind, brief(item)), &detail, ticked)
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

fn is_confirmed(all: &All, chosen: &[Chosen]) -> Asked<bool> {
    for one in chosen.iter().filter(|one| one.needs_a_look()) {
        steps::print_plan(std::slice::from_ref(one));
        if let (Action::Session(action), Some((part, _))) =
            (&one.proposal.action, all.find(&one.id))
        {
            action
                .cautions(&part.repo)
                .iter()
                .for_each(|caution| output::say(wrapped("    ", caution)));
        }
    }
    Ok(prompt::key(&["Enter leaves these out · y goes ahead · Esc stops".into()], "yn")?
        == Some('y'))
}

/// Returns the ids of what was done. Ctrl-C does not wait for this, as it does for a record: the
/// journal makes it safe to cut short.
fn carry_out(all: &All, chosen: &[Chosen], scope: Scope) -> HashSet<String> {
    written::list()
        .push("perhaps part of a clean-up: `git wrapup log` shows how far it got".into());
    let operations = survey::with_options(scope, |options| across::carry_out(all, chosen, options));
    let mut written = written::list();
    written.pop();
    let steps: Vec<Step> =
        operations.iter().flat_map(|operation| operation.steps.clone()).collect();
    let undo: Vec<String> = operations.iter().filter_map(Done::undo_command).collect();
    steps::print(&steps);
    operations.iter().for_each(steps::print_aftermath);

    let done: Vec<&String> =
        steps.iter().filter(|step| step.outcome == Outcome::Done).map(|step| &step.item).collect();
    if !done.is_empty() {
        let undo: String = undo.iter().map(|command| format!(" (`{command}`)")).collect();
        written.push(format!("the clean-up of {}{undo}", text::some_of(&done, 3)));
    }
    if done.len() < chosen.len() {
        written::fall_short();
    }
    done.into_iter().cloned().collect()
}
