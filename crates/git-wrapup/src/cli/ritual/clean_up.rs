//! The first step's one confirmation: every proposal in a list, with the undoable debris ticked.

use std::collections::HashSet;

use coda::{git::Repo, text};
use git_wrapup::{
    across::{All, Part},
    execute,
    execute::{Chosen, Intent, cautions},
    journal::{Outcome, Step},
    model::{Id, Item, Kind, Survey},
    resolve,
    resolve::waiting_for_records,
};

use super::{prompt, prompt::Row, stop::Asked, written};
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
    let (folder, worktree) =
        (own.repo.root().to_owned(), Kind::Worktree.id(own.repo.root().display()));
    let way_out = chosen.iter().any(|one| one.id == worktree).then(|| leave(own)).transpose()?;
    let done = carry_out(all, &chosen, scope);
    for part in &mut all.parts {
        let ids = part.survey.items.iter().map(|item| &item.id);
        let gone: HashSet<String> =
            ids.filter(|id| done.contains(&part.id(id))).map(Id::to_string).collect();
        part.survey.items.retain(|item| !gone.contains(&item.id.to_string()));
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
    let swept: HashSet<&Id> =
        resolve::swept(&survey.items).into_iter().map(|item| &item.id).collect();
    let proposed = survey.items.iter().filter(|item| item.action.is_some());
    // What only a record still keeps has no row of its own: it goes when that record's row is ticked.
    let (followers, mut listed): (Vec<&Item>, Vec<&Item>) =
        proposed.partition(|item| !waiting_for_records(item).is_empty());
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
    let ids: HashSet<&Id> = ticked.clone().map(|item| &item.id).collect();
    let freed = followers
        .into_iter()
        .filter(|item| waiting_for_records(item).iter().all(|id| ids.contains(id)));
    Ok(ticked.chain(freed).filter_map(|item| Chosen::of(item, Intent::Apply)).collect())
}

fn row(item: &Item, followers: &[&Item], ticked: bool) -> Row {
    let proposal = item.action.as_ref().expect("only proposals are listed");
    let freed =
        followers.iter().filter(|follower| waiting_for_records(follower).contains(&&item.id));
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
    let name = &item.id.short();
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
        let said = cautions(one, || all.places().get(&one.id).map(|(part, _)| &part.repo));
        said.iter().for_each(|caution| output::say(wrapped("    ", caution)));
    }
    Ok(prompt::key(&["Enter leaves these out · y goes ahead · Esc stops".into()], "yn")?
        == Some('y'))
}

/// Returns the ids of what was done. Ctrl-C does not wait for this, as it does for a record: the
/// journal makes it safe to cut short.
fn carry_out(all: &All, chosen: &[Chosen], scope: Scope) -> HashSet<Id> {
    written::list()
        .push("perhaps part of a clean-up: `git wrapup log` shows how far it got".into());
    let operations = scope.run(|options| execute::carry_out(all, chosen, options));
    let mut written = written::list();
    written.pop();
    let steps: Vec<Step> =
        operations.iter().flat_map(|operation| operation.steps.clone()).collect();
    let undo: Vec<_> =
        operations.iter().filter_map(|it| it.command("undo").map(suggested)).collect();
    steps::print(&steps);
    operations.iter().for_each(steps::print_aftermath);

    let done: Vec<&Id> =
        steps.iter().filter(|step| step.outcome == Outcome::Done).map(|step| &step.item).collect();
    if !done.is_empty() {
        let undo: String = undo.iter().map(|command| format!(" (`{command}`)")).collect();
        written.push(format!(
            "the clean-up of {}{undo}",
            text::some_of(&Vec::from_iter(done.iter().map(|id| id.to_string())), 3)
        ));
    }
    if done.len() < chosen.len() {
        written::fall_short();
    }
    done.into_iter().cloned().collect()
}
