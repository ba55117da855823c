//! Leads back to a thread's work. Its record is closed only once the person is there, or stays on purpose.

use std::path::Path;

use coda::{Error, Result, git::Status, store::Whereabouts, text};
use serde_json::{Value, json};

use super::{
    call::Call,
    drafts,
    names::STAY,
    restoring,
    way::{Way, name_of},
};

/// The third argument of `coda.resume` from a plugin that offers the choices itself.
const ASK: &str = "ask";
const GO: &str = "go";
const SWITCH: &str = "switch";
const RESTORE: &str = "restore";
const PUT_ASIDE: &str = "put-aside";

/// `coda.jump RECORD [FILE]`
pub fn jump(call: &Call) -> Result<Value> {
    let way = Way::find(call)?;
    match way.entry.committed {
        true => way.show(way.location(), "Next", false),
        // A draft has yet to be finished, so that is where its work is.
        false => drafts::show_draft(call, &way.entry.path),
    }
}

/// `coda.resume RECORD [FILE [CHOICE]]`
pub fn resume(call: &Call) -> Result<Value> {
    let way = Way::find(call)?;
    let (Way { store, entry, since, .. }, choice) = (&way, call.argument(2));
    if !entry.committed {
        call.say("This is a draft, so it stays open. Commit it, or discard it.");
        return drafts::show_draft(call, &entry.path);
    }
    match choice.as_deref() {
        Some(other) if ![ASK, GO, SWITCH, RESTORE, PUT_ASIDE, STAY].contains(&other) => {
            Err(Error::new(format!("{other} is not a way to resume"))
                .hint(format!("give `{ASK}`, which lists them")))
        }
        // Closing a closed record fails, and says so.
        _ if way.is_there() || !entry.is_open() => {
            store.resume(entry, None)?;
            way.show(way.location(), "Resumed. Next", true)
        }
        Some(STAY) => {
            store.resume(entry, None)?;
            way.show(store.location(entry, store.repo().root()), "Resumed here. Next", true)
        }
        // The record has the code actions that resume it.
        None => way.show(None, "The record stays open. Next", false),
        Some(GO) => {
            Ok(since.worktree.as_ref().map_or_else(|| question(&way), |it| go_to(&way, it)))
        }
        Some(SWITCH) => {
            let Some(branch) = &since.branch else { return Ok(question(&way)) };
            store
                .repo()
                .git()
                .args(["switch", "--quiet", "--no-overwrite-ignore", "--", branch])
                .run()?;
            Ok(go_to(&way, store.repo().root()))
        }
        Some(choice @ (RESTORE | PUT_ASIDE)) => {
            let worktree = restoring::carry_out(call, store.repo(), entry, choice == PUT_ASIDE)?;
            Ok(go_to(&way, worktree.as_deref().unwrap_or(store.repo().root())))
        }
        Some(_) => Ok(question(&way)),
    }
}

fn question(way: &Way) -> Value {
    let mut said = way.distance();
    let mut choices = ways_there(way).unwrap_or_else(|error| {
        said.push(format!("It cannot be restored: {}.", error.with_hint()));
        Vec::new()
    });
    choices.push(choice(STAY, "Stay here", "close the record, and leave its work where it is"));
    let question = text::line(&said.join(" ")).into_owned();
    json!({"record": way.entry.name, "closed": false, "question": question, "choices": choices})
}

fn ways_there(Way { call, store, entry, since, .. }: &Way) -> Result<Vec<Value>> {
    if let Some(top) = &since.worktree {
        return Ok(vec![choice(GO, &format!("Go to {}", name_of(top)), &top.to_string_lossy())]);
    } else if since.work.whereabouts == Some(Whereabouts::Elsewhere) {
        return Ok(Vec::new());
    }
    // A buffer would keep its old text, and write that over the work.
    let check_saved = |top: Option<&Path>| match &top.map(|top| call.unsaved_in(store, top)) {
        Some(files) if !files.is_empty() => {
            Err(Error::new(format!("there are unsaved changes to {}", text::some_of(files, 3)))
                .hint("save or revert them, and resume again"))
        }
        _ => Ok(()),
    };
    let repo = store.repo();
    if let Some(plan) = restoring::plan(call, repo, entry, false)? {
        check_saved(plan.worktree.as_deref())?;
        let mut choices = vec![choice(RESTORE, "Restore the work", &plan.steps)];
        let other = restoring::plan(call, repo, entry, true).ok().flatten();
        if let Some(other) =
            other.filter(|it| *it != plan && check_saved(it.worktree.as_deref()).is_ok())
        {
            let title = "Set another thread's changes aside, and restore this work";
            choices.push(choice(PUT_ASIDE, title, &other.steps));
        }
        return Ok(choices);
    }
    // It has no work of its own, as on a trunk with nothing changed.
    let command = since.command.as_deref().unwrap_or_default();
    let is_clean =
        || Status::read(repo.git()).is_ok_and(|it| it.changed.iter().all(|it| it.untracked));
    match &since.branch {
        Some(branch) if is_clean() => {
            check_saved(Some(repo.root()))?;
            Ok(vec![choice(SWITCH, &format!("Switch to {branch}"), &format!("run `{command}`"))])
        }
        Some(_) => {
            Err(Error::new("this checkout has changes")
                .hint(format!("`{command}` takes them along")))
        }
        None => Err(Error::new("it is on no local branch").hint(format!("`{command}` gets there"))),
    }
}

fn choice(choice: &str, title: &str, detail: &str) -> Value {
    json!({"choice": choice, "title": text::line(title), "detail": text::line(detail)})
}

/// Has the plugin go to `top`, and resume again from there.
fn go_to(way: &Way, top: &Path) -> Value {
    let (worktree, here) = (top.to_string_lossy(), way.places.iter().any(|it| it == top));
    json!({"record": way.entry.name, "closed": false, "worktree": worktree, "here": here})
}
