//! Makes items of processes, and holds the paths that they use.

use std::path::Path;

use coda::Error;

use super::{
    facts::{ProcessFacts, Tree},
    starter,
};
use crate::{
    model::{
        Effect, Evidence, Findings, Headline, Hold, Holder, Id, Item, Kind, Owner, Proposal, State,
        Unchecked, action::SessionAction,
    },
    session::participant::{self, Participant, Relation},
    sources::source::{Basis, Facts, on_ports},
    system::process::{Process, Role},
};

impl Facts for ProcessFacts {
    fn classify(&self, basis: &Basis) -> Findings {
        let items: Vec<Item> = self.trees.iter().map(|tree| self.item(tree, basis)).collect();
        let holds = self.users.iter().map(|(id, pid)| (id.clone(), self.hold(id, *pid, &items)));
        let mut findings = Findings { holds: holds.collect(), items, ..Findings::default() };
        if self.is_hidden {
            let release = "run the survey outside the sandbox, or select this item";
            let hold =
                Hold::new(Holder::Unchecked("processes"), "processes were not checked", release);
            findings.hold(basis.path_ids(), hold.with(Effect::NotSwept));
            let hidden = Error::new("a sandbox hides them").hint("run the survey outside it");
            findings.unchecked.push(Unchecked::failed("processes", &hidden));
        }
        findings
    }
}

impl ProcessFacts {
    /// The member that a tree is known by: not the `sh -c` that an agent started it with.
    fn principal(&self, tree: &Tree) -> &Process {
        let mut process = &self.table.0[&tree.members[0]];
        while process.role == Role::Wrapper && !tree.is_tracked() {
            let members = tree.members.iter().map(|pid| &self.table.0[pid]);
            let children: Vec<_> =
                members.filter(|member| member.parent == Some(process.pid())).collect();
            match children[..] {
                // A script that runs one thing after another outlasts each, and is itself the process.
                [only] if only.start_time <= process.start_time + 1 => process = only,
                _ => break,
            }
        }
        process
    }

    /// `items` are those of the trees.
    fn hold(&self, held: &Id, pid: u32, items: &[Item]) -> Hold {
        let listed = self.trees.iter().zip(items).find(|(tree, _)| tree.members.contains(&pid));
        let process = listed.map_or(&self.table.0[&pid], |(tree, _)| self.principal(tree));
        let (id, user) =
            (Kind::Process.id(process.pid()), format!("{} (pid {})", process.name, process.pid()));
        let release = format!("stop {user}, or make it stop using the path");
        let hold = Hold::until_removed(id, format!("in use by {user}"), release).used_by(user);
        match listed {
            // Scratch is the session's own, and can go together with whatever it started there.
            Some(_) if held.kind != Kind::Worktree => hold.with(Effect::Kept),
            // In a worktree only a dev server is sure to be finished when the work is.
            Some((tree, item)) if item.state == State::Debris && !tree.ports.is_empty() => hold,
            _ => Hold { step: None, ..hold },
        }
    }

    fn item(&self, tree: &Tree, basis: &Basis) -> Item {
        let participants = &basis.participants;
        let (top, process) = (&self.table.0[&tree.members[0]], self.principal(tree));
        let pid = process.pid();
        let what = format!("{}{}", process.name, on_ports(&tree.ports, " "));
        let participant = tree.starter.map(|starter| &participants[starter.participant]);
        let predates = |participant: &Participant| {
            starter::was_running(top, participant) && !tree.is_tracked()
        };
        let folder = process.cwd.as_deref().unwrap_or(Path::new("a folder that is gone")).display();
        let mut item =
            Item::new(Kind::Process, pid, State::InFlight, format!("{what}, working in {folder}"));
        match participant {
            Some(participant)
                if participant.relation == Relation::Other || !predates(participant) =>
            {
                item.reason = format!("{what}, started by {}", participant.name());
                participant.own(
                    &mut item,
                    tree.is_tracked() || top.marks.contains(&participant.session.id),
                );
                match participant.relation {
                    Relation::Other => {
                        item.holds.push(participant.hold("that session is still running"))
                    }
                    _ => item.state = State::Debris,
                }
            }
            _ => {
                item.evidence = Evidence::Asked;
                if participant::this(participants).is_some_and(predates) {
                    item.owner = Owner::Earlier;
                }
            }
        }
        let has_children = self.table.0.values().any(|other| other.parent == Some(pid));
        let summary =
            if has_children { "stop the process and its children" } else { "stop the process" };
        item.action =
            Some(Proposal::new(summary, SessionAction::Stop { top: top.identity }).for_good());
        let around = basis.local.worktrees.iter().filter(|it| process.works_in(&it.path));
        let goes_with = around.max_by_key(|it| &it.path).and_then(|it| it.work_id());
        item.headline = Headline { goes_with, ..Headline::new("running", what) };
        item.touched = Some(process.start_time);
        item.prove(item.reason.clone(), Some(format!("ps -o pid,ppid,lstart,command -p {pid}")));
        item
    }
}
