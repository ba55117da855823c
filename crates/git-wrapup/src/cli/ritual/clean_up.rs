//! The first step's one confirmation: every proposal in a list, with the undoable debris ticked.

use std::collections::HashSet;

use coda::{git::Repo, text};
use git_wrapup::{
    across::{All, Part},
    execute::{self, Chosen, Intent, cautions},
    journal::Outcome,
    model::{Id, Item, Kind, Survey},
    resolve::waiting_for_records,
};
use itertools::Itertools;

use super::{
    prompt::{self, Row},
    stop::Asked,
    written,
};
use crate::cli::{here::suggested, layout::wrapped, output, scope::Scope, steps};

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
    let folder = own.repo.root().to_owned();
    let worktree = Kind::Worktree.id(folder.display());
    let way_out = chosen.iter().any(|one| one.id == worktree).then(|| leave(own)).transpose()?;
    let done = carry_out(all, &chosen, scope);
    all.forget(&done);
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
    let swept: HashSet<&Id> = survey.swept.iter().collect();
    let proposed = survey.items.iter().filter(|item| item.action.is_some());
    // What only a record still keeps has no row of its own: it goes when that record's row is ticked.
    let (followers, mut listed): (Vec<&Item>, Vec<&Item>) =
        proposed.partition(|item| !waiting_for_records(item).is_empty());
    if listed.is_empty() {
        return Ok(Vec::new());
    }
    listed.sort_by_key(|item| (!swept.contains(&item.id), item.kind));
    let rows = listed.iter().map(|it| row(it, &followers, swept.contains(&it.id))).collect_vec();
    let enter = |count: usize| match count {
        0 => "leaves all".into(),
        _ => format!("does {count} of {}", rows.len()),
    };
    let ticks = prompt::tick("Clean up? What starts ticked can be undone.", &rows, enter)?;
    let ticked = listed.into_iter().zip(ticks).filter(|(_, tick)| *tick).map(|(item, _)| item);
    let ids: HashSet<&Id> = ticked.clone().map(|item| &item.id).collect();
    let is_freed = |item: &&Item| waiting_for_records(item).iter().all(|id| ids.contains(id));
    let freed = followers.into_iter().filter(is_freed);
    Ok(ticked.chain(freed).filter_map(|item| Chosen::of(item, Intent::Apply)).collect())
}

fn row(item: &Item, followers: &[&Item], ticked: bool) -> Row {
    let proposal = item.action.as_ref().expect("only proposals are listed");
    let freed = followers.iter().filter(|it| waiting_for_records(it).contains(&&item.id));
    let freed = freed.map(|it| format!("{} {}", it.kind, brief(it))).collect_vec();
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
    let name = &item.id.short();
    let is_long_path = name.starts_with('/') && name.len() > 32;
    match (item.kind, name.rmatch_indices('/').nth(1)) {
        (Kind::Stash, _) => name.chars().take(7).collect(),
        (_, Some((at, _))) if is_long_path => format!("…{}", &name[at..]),
        _ => name.to_owned(),
    }
}

fn is_confirmed(all: &All, chosen: &[Chosen]) -> Asked<bool> {
    for one in chosen.iter().filter(|one| one.needs_a_look()) {
        steps::print_plan(std::slice::from_ref(one));
        let said = cautions(one, || all.places().get(&one.id).map(|(part, _)| &part.repo));
        said.iter().for_each(|caution| output::say(wrapped("    ", caution)));
    }
    let help = "Enter leaves these out · y goes ahead · Esc stops";
    Ok(prompt::key(&[help.into()], "yn")? == Some('y'))
}

/// Returns the ids of what was done. Ctrl-C does not wait for this, as it does for a record: the
/// journal makes it safe to cut short.
fn carry_out(all: &All, chosen: &[Chosen], scope: Scope) -> HashSet<Id> {
    written::list()
        .push("perhaps part of a clean-up: `git wrapup log` shows how far it got".into());
    let operations = scope.run(|options| execute::carry_out(all, chosen, options));
    let mut written = written::list();
    written.pop();
    let steps = operations.iter().flat_map(|operation| operation.steps.clone()).collect_vec();
    steps::print(&steps);
    operations.iter().for_each(steps::print_aftermath);

    let done = steps.into_iter().filter(|step| step.outcome == Outcome::Done).map(|it| it.item);
    let names = done.clone().map(String::from).collect_vec();
    if !names.is_empty() {
        let undo = operations.iter().filter_map(|it| it.command("undo").map(suggested));
        let undo: String = undo.map(|command| format!(" (`{command}`)")).collect();
        written.push(format!("the clean-up of {}{undo}", text::some_of(&names, 3)));
    }
    if names.len() < chosen.len() {
        written::fall_short();
    }
    done.collect()
}
