//! What each kind of hold does, alone and with others.

use coda::Error;
use git_wrapup::{
    model::{Effect, Evidence, Findings, Hold, Holder, Item, Owner, Proposal, State, Unchecked},
    resolve::{resolve, swept},
};

use crate::{debris, id, listing};

fn hold(name: &str) -> Hold {
    let plain = |by| Hold::new(by, name, "let go");
    let until = |item| Hold::until_removed(id(item), name, "let go");
    match name {
        "edits" => plain(Holder::Work).with(Effect::InUse),
        "rebase" => plain(Holder::Operation).with(Effect::InUse),
        "lock" => plain(Holder::Lock).used_by("its lock"),
        "mark" => plain(Holder::Mark("wrapup.keep".into())),
        "tool" => plain(Holder::Tool("GitButler")),
        "setting" => plain(Holder::Git("core.hookspath".into())),
        "session" => plain(Holder::Session("s".into())).used_by("a session"),
        "shell" => plain(Holder::Item(id("process:7"))).used_by("zsh"),
        "server" => until("process:8").used_by("vite"),
        "container" => until("container:db").used_by("db"),
        "unlisted container" => until("container:other").used_by("other"),
        "inner" => until("worktree:/inner"),
        "done record" => until("record:done"),
        "live record" => until("record:live"),
        "silent engine" => plain(Holder::Unchecked("containers")).with(Effect::Unverified),
        "silent forge" => plain(Holder::Unchecked("forge")).with(Effect::NotSwept),
        _ => panic!("no hold {name}"),
    }
}

/// A landed worktree, its branch, and what may hold them.
fn scene(holds: &[(&str, &str)]) -> Vec<Findings> {
    let for_good = |text| Item {
        action: debris(text).action.map(Proposal::for_good),
        discard: None,
        ..debris(text)
    };
    let db = Item {
        state: State::InFlight,
        evidence: Evidence::Asked,
        part_of: Some(id("worktree:/w")),
        ..for_good("container:db")
    };
    let items = vec![
        debris("worktree:/w"),
        debris("worktree:/inner"),
        Item {
            holds: vec![Hold::until_removed(id("worktree:/w"), "checked out", "")],
            ..debris("branch:b")
        },
        Item { state: State::Landed, ..debris("record:done") },
        Item { state: State::InFlight, action: None, ..debris("record:live") },
        for_good("process:8"),
        db,
    ];
    let holding = |(on, name): &(&str, &str)| Findings {
        holds: vec![(id(on), hold(name))],
        ..Findings::default()
    };
    holds.iter().map(holding).chain([listing(items)]).collect()
}

/// An item's state, what `apply` can do with it, and whether `discard` can.
fn verdict(findings: Vec<Findings>, of: &str) -> String {
    let survey = resolve(findings);
    let item = survey.find(of).unwrap();
    let action = match &item.action {
        None => "no proposal".to_owned(),
        _ if swept(&survey.items).iter().any(|it| it.id == item.id) => "swept".to_owned(),
        Some(action) => {
            let needs: String = action.needs.iter().map(|need| format!(" after {need}")).collect();
            format!("{}{needs}", if action.by_name { "if selected" } else { "proposed" })
        }
    };
    format!(
        "{}, {action}, {}",
        item.state,
        if item.discard.is_some() { "discard" } else { "no discard" }
    )
}

#[test]
fn holds_on_a_landed_worktree() {
    for (holds, expected) in [
        (&[][..], "debris, swept, discard"),
        (&["edits"], "in-flight, no proposal, discard"),
        (&["rebase"], "in-flight, no proposal, no discard"),
        (&["lock"], "in-flight, no proposal, no discard"),
        (&["mark"], "landed, no proposal, discard"),
        (&["tool"], "landed, no proposal, no discard"),
        (&["setting"], "landed, no proposal, no discard"),
        (&["session"], "in-flight, no proposal, no discard"),
        (&["shell"], "in-flight, no proposal, no discard"),
        (&["server"], "in-flight, if selected after process:8, no discard"),
        (&["container"], "in-flight, if selected after container:db, no discard"),
        (&["unlisted container"], "in-flight, no proposal, no discard"),
        (&["inner"], "debris, swept, discard"),
        (&["done record"], "landed, proposed after record:done, discard"),
        (&["live record"], "landed, no proposal, discard"),
        (&["silent engine"], "unverified, no proposal, discard"),
        (&["silent forge"], "debris, if selected, discard"),
        (&["done record", "live record"], "landed, no proposal, discard"),
        (&["done record", "unlisted container"], "in-flight, no proposal, no discard"),
        (&["done record", "silent engine"], "unverified, no proposal, discard"),
        (&["mark", "silent engine"], "landed, no proposal, discard"),
        (&["server", "shell"], "in-flight, no proposal, no discard"),
        (&["edits", "server"], "in-flight, no proposal, no discard"),
        (
            &["container", "server", "done record"],
            "in-flight, if selected after record:done after process:8 after container:db, no discard",
        ),
    ] {
        let on: Vec<_> = holds.iter().map(|name| ("worktree:/w", *name)).collect();
        assert_eq!(verdict(scene(&on), "worktree:/w"), expected, "{holds:?}");
        assert_eq!(resolve(scene(&on)).find("worktree:/w").unwrap().holds.len(), holds.len());
    }
}

#[test]
fn a_hold_reaches_whatever_waits_for_the_held_item() {
    let (tree, inner) = ("worktree:/w", "worktree:/inner");
    for (holds, of, expected) in [
        (&[][..], "branch:b", "debris, swept, discard"),
        (&[(tree, "edits")], "branch:b", "landed, no proposal, discard"),
        (&[(tree, "lock")], "branch:b", "landed, no proposal, no discard"),
        (&[(tree, "inner"), (inner, "shell")], "branch:b", "landed, no proposal, no discard"),
        (&[(tree, "silent forge")], "branch:b", "debris, proposed after worktree:/w, discard"),
        (&[(tree, "server")], "branch:b", "landed, proposed after worktree:/w, no discard"),
        (&[(tree, "container")], "container:db", "debris, if selected, no discard"),
        (
            &[(tree, "container"), (tree, "live record")],
            "container:db",
            "in-flight, if selected, no discard",
        ),
        (&[(tree, "session")], "container:db", "in-flight, no proposal, no discard"),
    ] {
        assert_eq!(verdict(scene(holds), of), expected, "{of} with {holds:?}");
    }
}

#[test]
fn items_that_hold_each_other_both_stay() {
    let held = |one, other| Item {
        holds: vec![Hold::until_removed(id(other), "stacked", "")],
        ..debris(one)
    };
    let pair = || vec![listing(vec![held("branch:a", "branch:b"), held("branch:b", "branch:a")])];
    for branch in ["branch:a", "branch:b"] {
        assert_eq!(verdict(pair(), branch), "landed, no proposal, discard");
    }
}

#[test]
fn after_a_failed_fetch_nothing_is_swept() {
    let mut findings = scene(&[]);
    findings[0].failed_fetches.push(Unchecked::failed("remote origin", &Error::new("no answer")));
    assert_eq!(verdict(findings.clone(), "worktree:/w"), "debris, if selected, discard");
    assert!(swept(&resolve(findings).items).is_empty());
}

#[test]
fn a_reason_tells_what_is_inside_first_and_folds_a_long_list() {
    let mut findings =
        scene(&[("worktree:/w", "mark"), ("worktree:/w", "edits"), ("worktree:/w", "inner")]);
    let by_record = |n| {
        (id("worktree:/w"), Hold::until_removed(id(&format!("record:{n}")), format!("r{n}"), ""))
    };
    findings[0].holds.extend((1..=5).map(by_record));
    let survey = resolve(findings);
    assert_eq!(
        survey.find("worktree:/w").unwrap().reason,
        "edits; merged; mark; r1, r2 and 3 more"
    );
}

#[test]
fn an_item_of_unknown_owner_takes_that_of_its_branch() {
    let about =
        |owner| Item { about: vec![id("branch:gone"), id("branch:b")], owner, ..debris("pr:1") };
    for (own, expected) in
        [(Owner::Unknown, Owner::Earlier), (Owner::ThisSession, Owner::ThisSession)]
    {
        let owners =
            Findings { owners: vec![(id("branch:b"), Owner::Earlier)], ..Findings::default() };
        let survey = resolve(vec![listing(vec![about(own), debris("branch:b")]), owners]);
        assert_eq!(survey.find("pr:1").unwrap().owner, expected);
    }
}
