//! Leads back to a thread's work. Its record is closed only once the person is there, or stays on purpose.

use std::path::{Path, PathBuf};

use coda::{
    Error, Result,
    store::{Entry, Since, Store, Whereabouts},
    text,
};
use serde_json::{Value, json};

use super::{call::Call, drafts, names::STAY, restoring};
use crate::rows;

/// The third argument of `coda.resume` from a plugin that offers the choices itself.
const ASK: &str = "ask";
const GO: &str = "go";
const SWITCH: &str = "switch";
const RESTORE: &str = "restore";
const PUT_ASIDE: &str = "put-aside";

/// A thread, as seen from where the person is.
struct Way<'a> {
    call: &'a Call,
    store: Store,
    entry: Entry,
    since: Since,
    /// The worktrees of its repository that the person works in.
    places: Vec<PathBuf>,
}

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
            Err(Error::new(format!("{other} is no way to resume"))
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
        Some(GO) => Ok(since.worktree.as_ref().map_or_else(|| way.question(), |it| way.go_to(it))),
        Some(SWITCH) => {
            let Some(branch) = &since.branch else { return Ok(way.question()) };
            store.repo().git().args(["switch", "--quiet", "--", branch]).run()?;
            Ok(way.go_to(store.repo().root()))
        }
        Some(choice @ (RESTORE | PUT_ASIDE)) => {
            let worktree = restoring::carry_out(call, store.repo(), entry, choice == PUT_ASIDE)?;
            Ok(way.go_to(worktree.as_deref().unwrap_or(store.repo().root())))
        }
        Some(_) => Ok(way.question()),
    }
}

impl<'a> Way<'a> {
    fn find(call: &'a Call) -> Result<Self> {
        let (mut store, entry, records) = call.record()?;
        let mut places = call.places(1);
        places.retain(|place| place.common_dir == store.repo().common_dir);
        if let Some(first) = places.first() {
            store = Store::open(first)?;
        }
        let mut since = store.since(&entry, &records)?;
        let mut others = places.iter().skip(1);
        if let Some(own) = others.find(|place| place.work_dir == since.worktree) {
            store = Store::open(own)?;
            since = store.since(&entry, &records)?;
        }
        let places = places.iter().chain([store.repo()]).map(|it| it.root().to_owned()).collect();
        Ok(Self { call, store, entry, since, places })
    }

    /// It also holds where there is nowhere to go, as for a branch that is gone for good.
    fn is_there(&self) -> bool {
        let Since { worktree, command, work, .. } = &self.since;
        match worktree {
            Some(top) => self.places.contains(top),
            None => command.is_none() && work.whereabouts != Some(Whereabouts::Elsewhere),
        }
    }

    /// The file to start in. This checkout's copy would be the wrong one while no worktree has the work.
    fn location(&self) -> Option<(PathBuf, Option<u32>)> {
        self.since.location.clone().filter(|_| self.since.worktree.is_some() || self.is_there())
    }

    /// Why the person is not at the work, if they are not.
    fn distance(&self) -> Vec<String> {
        let Since { worktree, branch, notice, .. } = &self.since;
        let own = match (worktree, branch.as_ref().or(self.entry.record.about.branches.first())) {
            _ if self.is_there() => None,
            (Some(top), _) => Some(format!("Its work is in the worktree {}.", name_of(top))),
            (None, _) if !notice.is_empty() => None,
            (None, Some(branch)) => {
                Some(format!("Its work is on {branch}, which is not checked out."))
            }
            (None, None) => Some("Its work is not checked out.".into()),
        };
        own.into_iter().chain(notice.iter().cloned()).collect()
    }

    /// Shows `location`, or else the record. A narrow editor cuts the message, so the command is first,
    /// unless the person has chosen to stay.
    fn show(
        &self,
        location: Option<(PathBuf, Option<u32>)>,
        opening: &str,
        closed: bool,
    ) -> Result<Value> {
        let own_file = || self.store.file(&self.entry).map(|file| (file, None));
        let (file, line) = location.map_or_else(own_file, Ok)?;
        self.call.editor.show(&file, line);
        let mut said = Vec::from_iter(self.since.command.clone());
        said.extend(self.distance());
        let at = if closed && !self.is_there() { 0 } else { said.len() };
        said.insert(at, format!("{opening}: {}", rows::next_action(&self.entry)));
        said.extend(self.since.changes.iter().cloned());
        self.call.say(&said.join(" · "));
        let (record, path) = (&self.entry.name, file.to_string_lossy());
        Ok(json!({"record": record, "path": path, "line": line, "closed": closed}))
    }

    fn question(&self) -> Value {
        let (mut said, mut choices) = (self.distance(), Vec::new());
        let mut offer = |choice: &str, title: &str, detail: &str| {
            let [title, detail] = [title, detail].map(text::line);
            choices.push(json!({"choice": choice, "title": title, "detail": detail}));
        };
        if let Some(top) = &self.since.worktree {
            offer(GO, &format!("Go to {}", name_of(top)), &top.to_string_lossy());
        } else if self.since.work.whereabouts != Some(Whereabouts::Elsewhere) {
            let plan =
                |puts_aside| restoring::plan(self.call, self.store.repo(), &self.entry, puts_aside);
            match (plan(false), &self.since.branch) {
                (Ok(Some(steps)), _) => {
                    offer(RESTORE, "Put the work in place", &steps);
                    if let Some(other) = plan(true).ok().flatten().filter(|other| *other != steps) {
                        offer(PUT_ASIDE, "Put it in place of another thread's changes", &other);
                    }
                }
                (Ok(None), Some(branch)) => {
                    offer(SWITCH, &format!("Switch to {branch}"), "in this checkout")
                }
                (Ok(None), None) => said.extend(self.since.command.clone()),
                (Err(error), _) => {
                    said.push(format!("It cannot be put in place: {}.", error.with_hint()))
                }
            }
        }
        offer(STAY, "Stay here", "close the record, and leave its work where it is");
        let question = text::line(&said.join(" ")).into_owned();
        json!({"record": self.entry.name, "closed": false, "question": question, "choices": choices})
    }

    /// Has the plugin go to `top`, and resume again from there.
    fn go_to(&self, top: &Path) -> Value {
        let (worktree, here) = (top.to_string_lossy(), self.places.iter().any(|it| it == top));
        json!({"record": self.entry.name, "closed": false, "worktree": worktree, "here": here})
    }
}

fn name_of(worktree: &Path) -> String {
    worktree.file_name().unwrap_or_default().display().to_string()
}
