//! Tickets in `.scratch/`, which need no forge and no network.

use end_to_end::{Checkout, Sandbox};

const PATH: &str = ".scratch/billing/issues/01-retry.md";
const TICKET: &str =
    "# 01 — Retry\n\n**Blocked by:** None\n\n**Status:** ready-for-agent\n\n- [ ] It retries\n";

fn with_landed(message: &str) -> Checkout {
    let repo = Sandbox::new().repo("project");
    repo.write(PATH, TICKET);
    repo.write(".scratch/billing/issues/02-log.md", TICKET);
    repo.git(&["switch", "-qc", "work"]);
    repo.commit("retry.rs", "retry\n", message);
    repo.git(&["switch", "-q", "main"]);
    repo.squash("work");
    repo
}

fn id() -> String {
    format!("issue:{PATH}")
}

#[test]
fn a_stale_ticket_is_resolved_and_restored_byte_for_byte() {
    let repo = with_landed(&format!("Retry\n\nCloses {PATH}"));
    let windows = format!("\u{feff}{}", TICKET.replace('\n', "\r\n"));
    for ticket in [
        TICKET,
        &windows,
        "---\nstatus: claimed\n---\n# Retry",
        "# Retry\nStatus: `ready-for-agent` \n",
    ] {
        repo.write(PATH, ticket);
        let survey = repo.survey_with(&["--offline"]);
        survey.expect(&id(), "debris", "closes");
        assert_eq!(survey.items().iter().filter(|item| item["kind"] == "issue").count(), 1);

        repo.wrapup(&["apply", &id(), "--yes"]).ok().says("resolved");
        assert_eq!(
            repo.read(PATH),
            ticket.replace("ready-for-agent", "resolved").replace("claimed", "resolved")
        );
        assert_eq!(repo.survey().find(&id()), None);
        repo.wrapup(&["undo", "--yes"]).ok();
        assert_eq!(repo.read(PATH), ticket);
    }
}

#[test]
fn debris_leaves_tickets_alone_and_they_outlast_the_branch() {
    let repo = with_landed("Retry");
    repo.commit("retry.rs", "again\n", "Retry again, for billing ticket 01");
    assert_eq!(repo.survey().find(&id()), None, "it is not pushed yet");
    repo.git(&["push", "-q"]);
    repo.wrapup(&["apply", "--debris", "--yes"]).ok();
    assert!(!repo.has_branch("work") && repo.read(PATH) == TICKET);
    assert_eq!(repo.survey().expect(&id(), "in-flight", "only mentions")["evidence"], "inferred");
}

#[test]
fn neither_a_pull_request_s_number_nor_writing_the_ticket_is_work_on_it() {
    let repo = with_landed("Something else (#1)");
    repo.commit(PATH, TICKET, &format!("Add {PATH}"));
    repo.git(&["push", "-q"]);
    assert_eq!(repo.survey().find(&id()), None);
}

#[test]
fn the_main_worktree_s_tickets_are_seen_from_a_linked_one() {
    let repo = with_landed("Fixes billing/01");
    repo.worktree("linked", "work").wrapup(&["apply", &id(), "--yes"]).ok();
    assert!(repo.read(PATH).contains("**Status:** resolved"));
}

#[test]
fn undo_keeps_what_was_written_since() {
    let repo = with_landed("Fixes billing/01");
    repo.wrapup(&["apply", &id(), "--yes"]).ok();
    repo.write(PATH, repo.read(PATH) + "- [x] And more\n");
    repo.wrapup(&["undo", "--yes"]).ok();
    assert_eq!(repo.read(PATH), format!("{TICKET}- [x] And more\n"));

    repo.wrapup(&["apply", &id(), "--yes"]).ok();
    repo.write(PATH, TICKET.replace("ready-for-agent", "needs-info"));
    repo.wrapup(&["undo", "--yes"]);
    assert!(repo.read(PATH).contains("needs-info"));
}

#[test]
fn undo_gives_no_status_to_a_ticket_that_had_none() {
    let repo = with_landed("Fixes billing/01");
    for ticket in ["# Retry\n\nIt retries.\n", "# Retry\r\n", "Retry", "# Retry\nStatus:\n"] {
        repo.write(PATH, ticket);
        repo.wrapup(&["apply", &id(), "--yes"]).ok();
        assert_eq!(repo.survey().find(&id()), None);
        repo.wrapup(&["undo", "--yes"]).ok();
        assert_eq!(repo.read(PATH), ticket);
    }
    repo.wrapup(&["apply", &id(), "--yes"]).ok();
    repo.write(PATH, "# Retry\nStatus: wontfix\n");
    repo.wrapup(&["undo", "--yes"]);
    assert_eq!(repo.read(PATH), "# Retry\nStatus: wontfix\n");
}

#[test]
fn undo_in_a_copy_of_the_clone_leaves_the_original_s_ticket_alone() {
    let repo = with_landed("Fixes billing/01");
    repo.wrapup(&["apply", &id(), "--yes"]).ok();
    repo.sh("cp -a . ../copy");
    repo.sandbox.at("copy").wrapup(&["undo", "--yes"]).exits(1).says("this clone was at");
    assert!(repo.read(PATH).contains("resolved"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_ticket_is_resolved_under_a_folder_whose_name_is_not_utf8() {
    use std::{ffi::OsStr, os::unix::ffi::OsStrExt};
    let repo = with_landed("Fixes billing/01");
    let moved = repo.sandbox.at(OsStr::from_bytes(b"caf\xe9"));
    std::fs::rename(&repo.path, &moved.path).unwrap();
    moved.wrapup(&["apply", &id(), "--yes"]).ok();
    assert!(moved.read(PATH).contains("resolved"));
    moved.wrapup(&["undo", "--yes"]).ok();
    assert_eq!(moved.read(PATH), TICKET);
}

#[test]
fn dismissals_that_cannot_be_read_are_named_and_not_overwritten() {
    let repo = with_landed("For billing/01");
    let (file, later) = (".git/wrapup/dismissed.json", r#"{"version": 2, "grounds": []}"#);
    repo.write(file, later);
    assert!(repo.survey().unchecked("dismissed").unwrap().contains("later release"));
    repo.wrapup(&["discard", &id(), "--yes"]).exits(1);
    assert_eq!(repo.read(file), later);
}

#[test]
fn a_ticket_that_cannot_be_read_is_named_and_hides_no_other() {
    let repo = with_landed("Fixes billing/01, billing/02 and billing/03");
    repo.write(".scratch/billing/issues/02-log.md", b"# Caf\xe9\n\nStatus: claimed\n");
    repo.write("../outside.md", TICKET);
    repo.sh("ln -s ../../../../outside.md .scratch/billing/issues/03-link.md");
    let survey = repo.survey();
    survey.expect(&id(), "debris", "");
    assert!(survey.unchecked("02-log.md").unwrap().contains("UTF-8"));
    assert!(survey.unchecked("03-link.md").unwrap().contains("inside .scratch"));
}

#[test]
fn a_link_in_a_ticket_holds_a_branch_offline() {
    let repo = with_landed("Retry");
    let ticket =
        |at: &str| format!("{TICKET}\nSee https://github.corp.test/o/r/blob/{at}/retry.rs\n");
    repo.write(PATH, ticket("work"));
    repo.git(&["push", "-q", "origin", "work"]);
    repo.git(&["config", "remote.origin.url", "https://github.corp.test/o/r"]);
    let survey = repo.survey_with(&["--offline"]);
    survey.expect("branch:work", "landed", PATH);
    survey.expect("links:work", "debris", "1 link");
}
