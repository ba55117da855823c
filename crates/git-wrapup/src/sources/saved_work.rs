//! The saved work of closed records: on a remote, and here once it has been kept for long enough.

use coda::{
    store::{ClosedWork, Sent, Store},
    text,
};
use itertools::Itertools;

use super::{
    source::{Basis, Facts, Input},
    undo::KEPT_FOR,
};
use crate::model::{
    Evidence, Findings, Item, Kind, Proposal, State, Unchecked,
    action::{DeleteSentWork, FreeWork},
};

#[derive(Default)]
struct SavedFacts {
    /// The work that has been closed for longer than undo is kept.
    expired: Vec<ClosedWork>,
    /// Each with how it is known to be there, and whether this clone has a copy.
    sent: Vec<(Sent, Evidence, bool)>,
    unchecked: Vec<Unchecked>,
}

pub fn observe(Input { repo, basis, offline, .. }: &Input) -> Box<dyn Facts> {
    let mut facts = SavedFacts::default();
    let (Ok(store), Ok(records)) = (Store::open(repo), basis.records) else {
        return Box::new(facts);
    };
    let closed = store.closed_work(records).into_iter();
    facts.expired = closed.filter(|it| basis.local.now - it.since > KEPT_FOR).collect();
    let mut failed = |what: &str, cause| facts.unchecked.push(Unchecked::failed(what, &cause));
    let known = store.sent_and_closed(records).map_err(|cause| failed("saved work", cause));
    let by_remote = known.unwrap_or_default().into_iter().into_group_map_by(|it| it.remote.clone());
    let evidence = if *offline { Evidence::Inferred } else { Evidence::Observed };
    for (remote, known) in by_remote.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)) {
        let sent = if *offline { Ok(known) } else { store.still_there(&remote, known) };
        let sent = sent.map_err(|cause| failed(&format!("saved work on {remote}"), cause));
        for sent in sent.unwrap_or_default() {
            let is_here = repo.objects().is_ok_and(|objects| objects.has(&sent.commit));
            facts.sent.push((sent, evidence, is_here));
        }
    }
    Box::new(facts)
}

impl Facts for SavedFacts {
    fn classify(&self, _: &Basis) -> Findings {
        let mut items = self.sent.iter().map(sent_item).collect_vec();
        if !self.expired.is_empty() {
            let records = text::count(self.expired.len(), "record");
            let names = self.expired.iter().filter_map(|it| it.record.as_ref()).collect_vec();
            let names = text::some_of(&names, 3);
            let reason = format!(
                "the saved work of {records}, closed over 30 days ago, is still kept, and may be the only copy: {names}"
            );
            let action = Proposal::new(
                "free it",
                FreeWork { keys: self.expired.iter().map(|it| it.key.clone()).collect() },
            )
            .for_good();
            items.push(Item {
                action: Some(action),
                ..Item::new(Kind::Undo, "work", State::Debris, reason)
            });
        }
        Findings { items, unchecked: self.unchecked.clone(), ..Findings::default() }
    }
}

fn sent_item((sent, evidence, is_here): &(Sent, Evidence, bool)) -> Item {
    let Sent { remote, record, key, commit } = sent.clone();
    let reason = format!("its record is closed, and its saved work is still on {remote}");
    let mut item = Item::new(Kind::SavedWork, format!("{remote}/{record}"), State::Debris, reason);
    let check = format!("git wrapup show {}", text::shell_word(&record));
    item.prove("another record closes it", Some(check));
    let listing = format!("git ls-remote {} refs/wrapup/work/{key}", text::shell_word(&remote));
    item.prove(format!("{remote} has it as {commit}"), Some(listing));
    let summary = format!("delete it from {remote}");
    let proposal = Proposal::new(summary, DeleteSentWork { remote, key, commit });
    item.action = Some(if *is_here { proposal.by_name() } else { proposal.for_good() });
    Item { evidence: *evidence, ..item }
}
