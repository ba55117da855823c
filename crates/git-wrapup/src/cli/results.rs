//! Says what was done, in the past tense, and how to take it back.

use std::path::{Path, PathBuf};

use coda::text;
use git_wrapup::{
    execute::Done,
    journal::{Outcome, Step},
    model::{Action, Kind, Suggestion, action::SessionAction, tracker::Write},
};
use itertools::Itertools;

use super::{
    disk,
    here::{self, suggested},
    layout::wrapped,
    output::{BOLD, DIM, aside, dim, one_line, say},
    rows::words::{noun, short_name},
    scope::Scope,
    steps,
};

/// One sentence names this many items.
const NAMED: usize = 6;

/// All that one command did, in every repository.
pub fn print(done: &[Done], scope: &Scope) {
    let steps = done.iter().flat_map(|done| done.steps.clone()).collect_vec();
    print_steps(&steps, deed);
    let for_good = steps.iter().filter(|step| step.is_done_for_good());
    let for_good = for_good.map(|step| one_line(&step.item)).collect_vec();
    let lost = format!("{} cannot be brought back.", text::some_of(&for_good, 3));
    let quoted =
        |verb| commands(done, verb, scope).iter().map(|it| format!("`{it}`")).join(", then ");
    match (quoted("undo"), for_good.is_empty()) {
        (undo, true) if undo.is_empty() => {}
        (undo, false) if undo.is_empty() => say(dim(lost)),
        (undo, true) => say(dim(format_args!("{undo} brings it back."))),
        (undo, false) => say(dim(format_args!("{lost} {undo} brings back the rest."))),
    }
    let (freed, kept) = done
        .iter()
        .fold((0, 0), |(freed, kept), it| (freed + it.freed_bytes, kept + it.kept_bytes));
    let freed = (freed > 0).then(|| format!("Freed {}.", disk::size(freed)));
    let kept = (kept > 0).then(|| disk::kept_for_undo(kept, quoted("free")));
    freed.into_iter().chain(kept).for_each(|line| say(dim(line)));
    for done in done {
        done.uncommitted.iter().for_each(|file| say(how_to_commit(file)));
        print_locks(&done.locks);
    }
}

/// What does `verb`, "undo" or "free", to these operations.
pub fn commands(done: &[Done], verb: &str, scope: &Scope) -> Vec<Suggestion> {
    let each = done.iter().filter_map(|done| done.command(verb)).map(suggested).collect_vec();
    match each.len() > 1 && scope.repositories.are_many() {
        true => vec![here::command(format!("{verb}{}", scope.repositories.flags()))],
        false => each,
    }
}

/// A sentence for each thing that was done to each kind of item, and a row for each step that was not taken.
/// `deed` gives the words before and after the items.
pub fn print_steps(steps: &[Step], deed: impl Fn(&Step) -> (&'static str, String)) {
    let taken = steps.iter().filter(|step| matches!(step.outcome, Outcome::Done | Outcome::Undone));
    let taken = taken.map(|step| ((deed(step), step.item.kind), step)).collect_vec();
    for key @ ((verb, end), kind) in taken.iter().map(|(key, _)| key).unique() {
        let alike = taken
            .iter()
            .filter(|(other, _)| other == key)
            .map(|(_, step)| name(step))
            .collect_vec();
        let what = match (&alike[..], kind) {
            ([one], Kind::Trunk | Kind::Path) => one.clone(),
            (_, Kind::Changes) => format!("the changes in {}", text::some_of(&alike, NAMED)),
            ([one], _) => format!("{} {one}", noun(*kind)),
            _ => format!(
                "{}: {}",
                text::count(alike.len(), &noun(*kind)),
                text::some_of(&alike, NAMED)
            ),
        };
        say(wrapped(&format!("{BOLD}{verb}{BOLD:#} "), &format!("{what}{end}")));
    }
    let not_taken = |heading: &str, why: fn(&Outcome) -> Option<&String>| {
        let rows =
            steps.iter().filter_map(|step| Some((step.item.clone(), why(&step.outcome)?.clone())));
        let rows = rows.collect_vec();
        if !rows.is_empty() {
            say(format_args!("{BOLD}{heading}{BOLD:#} {DIM}({}){DIM:#}", rows.len()));
            steps::print_rows(&rows, usize::MAX);
        }
    };
    not_taken("Skipped", |it| if let Outcome::Skipped(why) = it { Some(why) } else { None });
    not_taken("Failed", |it| if let Outcome::Failed(why) = it { Some(why) } else { None });
}

fn name(step: &Step) -> String {
    let name = short_name(&step.item);
    step.subject.as_ref().map_or(name.clone(), |subject| format!("{name} ({subject})"))
}

pub fn deed(step: &Step) -> (&'static str, String) {
    let Some(action) = &step.action else { return ("Did", String::new()) };
    let verb = match action {
        Action::LeaveBranch(it) => return ("Deleted", format!(", and switched to {}", it.trunk)),
        Action::Session(SessionAction::Write(it)) => {
            return ("Wrote", format!(" to {}", near(&it.file).display()));
        }
        Action::Session(SessionAction::Publish { write, .. }) => {
            return (
                if write.writes.iter().all(Write::is_local) { "Saved" } else { "Posted" },
                write.filed.iter().map(|address| format!(" as {address}")).collect(),
            );
        }
        Action::Forge(it) if it.writes.iter().any(|it| matches!(it, Write::Close { .. })) => {
            "Closed"
        }
        Action::Forge(_) => "Updated",
        Action::Record(_) => "Closed",
        Action::Session(SessionAction::Stop { .. }) => "Stopped",
        Action::RemoveWorktree(it) if !it.has_files => "Forgot",
        Action::RemoveWorktree(it) if it.for_good => "Deleted",
        Action::Session(SessionAction::Delete { .. }) => "Deleted",
        Action::RemoveWorktree(_) | Action::Session(_) => "Removed",
        Action::DeleteBranch(_) | Action::DeleteRemoteBranch(_) | Action::DeleteSentWork(_) => {
            "Deleted"
        }
        Action::Dismiss(_) => "Dismissed",
        Action::DiscardChanges(_) => "Discarded",
        Action::FastForward(_) => "Fast-forwarded",
        Action::DropStash(_) => "Dropped",
        Action::Free(_) | Action::FreeWork(_) => "Freed",
        Action::PutAside(_) => "Put aside",
        Action::RestoreWork(_) | Action::RestoreStash(_) => "Restored",
    };
    (verb, String::new())
}

/// The path from the person's own folder, if it is in there.
fn near(file: &Path) -> &Path {
    let here =
        std::env::current_dir().ok().filter(|_| suggested(Suggestion::default()).folder.is_none());
    here.and_then(|here| file.strip_prefix(here).ok()).unwrap_or(file)
}

fn how_to_commit(file: &Path) -> String {
    let file = near(file);
    let folder = file.parent().filter(|_| file.is_absolute());
    let git = folder
        .map_or("git".into(), |it| format!("git -C {}", text::shell_word(&it.to_string_lossy())));
    let file = text::shell_word(&file.to_string_lossy());
    one_line(format_args!(
        "{file} is not committed. To commit it alone: {git} add -- {file} && {git} commit -- {file}"
    ))
}

/// After a failure, names every lock. git's own message names only the first.
pub fn print_locks(locks: &[PathBuf]) {
    if !locks.is_empty() {
        let files = locks.iter().map(|lock| text::shell_word(&lock.to_string_lossy())).join(" ");
        aside(
            "hint: git has left lock files. If no git is running here, remove them and try again:",
        );
        aside(format_args!("  rm {files}"));
    }
}
