//! Finds the checkouts whose changes are exactly another record's saved work, and so can be put aside.

use coda::{
    Result,
    checkout::Checkout,
    saved::OnDisk,
    store::{Entry, Locator, Records},
};

use crate::model::action::{Head, PutAside, RestoreLocation, RestoreWork};

/// The newest records about a checkout's branch are tried, up to this many.
const MAX_TRIED: usize = 10;

/// The action, and the name of the record that has those changes. `own` is the one being restored.
pub fn find<'a>(
    locator: &Locator,
    records: &'a Records,
    own: &Entry,
    checkout: &Checkout,
) -> Result<Option<(PutAside, &'a str)>> {
    let (top, workspace) = (&checkout.path, &locator.workspace);
    let status = workspace.status(top)?;
    let head = Head::of(&status);
    let is_about = |entry: &&Entry| {
        let about = &entry.record.about;
        head.branch.as_ref().is_some_and(|name| about.branches.contains(name))
            || head.commit.is_some_and(|commit| about.tips.contains(&commit.to_string()))
    };
    let others =
        records.entries.iter().filter(|it| it.name != own.name && !status.changed.is_empty());
    let mut newest: Vec<&Entry> = others.filter(is_about).collect();
    newest.sort_by_cached_key(|entry| std::cmp::Reverse(entry.recency()));
    for entry in newest.into_iter().take(MAX_TRIED) {
        let Ok(Some((saved, snapshot))) = locator.saved(entry) else { continue };
        for (nth, part) in snapshot.parts.iter().enumerate() {
            let is_plain =
                part.merging.is_none() && part.changes.iter().all(|it| it.file != OnDisk::Unread);
            if is_plain && part.head == head.commit && workspace.has_only(top, part)? {
                let back = RestoreWork {
                    saved: Some(saved.commit),
                    part: nth,
                    branch_was: head.commit,
                    place: RestoreLocation::Checkout { path: top.clone(), was: head.clone() },
                    head,
                    ..RestoreWork::default()
                };
                return Ok(Some((PutAside(back), &entry.name)));
            }
        }
    }
    Ok(None)
}
