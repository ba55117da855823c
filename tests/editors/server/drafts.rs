//! A draft is open, and then committed or discarded. Nothing that an editor does afterwards changes that.

use serde_json::json;

use super::draft;
use crate::{
    client::{Client, each, path, uri},
    project::{billing, committed, committed_text, eventually, open_threads},
};

fn save(client: &mut Client, draft: &str) {
    std::fs::write(path(draft), client.text(draft)).unwrap();
    client.notify("textDocument/didSave", json!({"textDocument": {"uri": draft}}));
}

#[test]
fn a_discarded_draft_is_not_brought_back_by_a_save_a_commit_or_the_next_draft() {
    for record_folder in ["", "notes"] {
        let repo = billing();
        repo.git(&["config", "wrapup.recordDir", record_folder]);
        let mut client = Client::start(&repo);
        let old = draft(&mut client, &repo);
        client.replace(&old, "\n", "discarded_words");
        client.expect(&old, &[]);
        for _ in 0..2 {
            client.execute("coda.discard", json!([old]));
            client.told("Discarded");
        }
        client.expect(&old, &["closed-draft"]);
        client.refused("coda.commit", json!([old]), "was discarded");
        assert!(!path(&old).exists());

        save(&mut client, &old);
        assert_eq!(open_threads(&repo), [""; 0]);
        eventually(|| (!path(&old).exists()).then_some(()).ok_or("it was written back".into()));

        let new = draft(&mut client, &repo);
        assert_ne!(new, old);
        client.replace(&new, "\n", "kept_words");
        client.execute("coda.commit", json!([new]));
        client.told("Parked");
        assert_eq!(open_threads(&repo), ["kept_words"]);
        assert_eq!(repo.git(&["status", "--porcelain"]), " M src/retry.rs");
    }
}

#[test]
fn words_that_are_typed_into_a_discarded_draft_are_kept_and_can_move_to_a_new_one() {
    let repo = billing();
    let mut client = Client::start(&repo);
    let old = draft(&mut client, &repo);
    client.expect(&old, &["next-action"]);
    client.execute("coda.discard", json!([old]));
    client.told("Discarded");
    client.expect(&old, &["closed-draft"]);
    client.replace(&old, "\n", "second_thoughts");
    save(&mut client, &old);
    // Nor does a save delete them once the file has been opened again.
    client.notify("textDocument/didClose", json!({"textDocument": {"uri": old}}));
    client.execute("coda.parked", json!([]));
    client.ignore("textDocument/publishDiagnostics");
    client.open_file(&path(&old));
    client.expect(&old, &["closed-draft"]);
    save(&mut client, &old);
    client.choose(&old, "second", "Move this text");
    assert_ne!(client.shown().0, path(&old));
    assert!(path(&old).exists());
    assert_eq!(open_threads(&repo), ["second_thoughts"]);
}

#[test]
fn a_new_draft_does_not_take_the_name_of_a_buffer_whose_file_has_gone() {
    let repo = billing();
    let mut client = Client::start(&repo);
    let old = draft(&mut client, &repo);
    client.replace(&old, "\n", "stale");
    std::fs::remove_file(path(&old)).unwrap();
    assert_ne!(draft(&mut client, &repo), old);
}

#[test]
fn parking_or_resuming_in_a_draft_leaves_it_the_one_open_draft() {
    let repo = billing();
    let mut client = Client::start(&repo);
    let draft = draft(&mut client, &repo);
    client.replace(&draft, "\n", "fix a_b");
    for command in ["coda.park", "coda.resume"] {
        client.execute(command, json!([draft]));
        client.told("This is a draft");
        assert_eq!(client.shown().0, path(&draft));
    }
    client.execute("coda.commit", json!([draft]));
    client.told("Parked");
    assert_eq!(open_threads(&repo), ["fix a_b"]);
}

#[test]
fn a_draft_that_the_command_line_has_resumed_is_never_parked_into_no_list() {
    let repo = billing();
    let mut client = Client::start(&repo);
    let draft = draft(&mut client, &repo);
    client.replace(&draft, "\n", "fix a_b");
    save(&mut client, &draft);
    repo.wrapup(&["resume", "retry"]).ok();
    client.refused("coda.commit", json!([draft]), "was closed by");
    assert!(committed(&repo).is_empty());
    repo.wrapup(&["park", "--from", path(&draft).to_str().unwrap()]).ok();
    assert_eq!(open_threads(&repo), ["fix a_b"]);
}

#[test]
fn a_next_action_in_any_markdown_is_parked_with_its_words() {
    let confirmed =
        "Next action: rest\n(Asked again for a starting point; confirmed this is enough to go on.)";
    let cases = [
        ("## Next action\n\ngo on\n\n## Later\n\nmore\n", "go", "go on", "quickfix"),
        (
            "# Plan\r\n\r\n## Next action\r\n\r\nfix a_b\r\nthen c\r\n",
            "action",
            "fix a_b\nthen c",
            "refactor.park",
        ),
        ("- Next action: fix a_b\n- Next action: fix c_d\n", "c_d", "fix c_d", "refactor.park"),
        ("## Next steps\n\n  - one_1\n  - two\n", "two", "- one_1\n- two", "refactor.park"),
        (confirmed, "rest", "rest", "refactor.park"),
    ];
    for (text, cursor, words, kind) in cases {
        let repo = billing();
        let mut client = Client::start(&repo);
        let plan = uri(repo.path.join("PLAN.md"));
        client.open(&plan, "markdown", text);
        let offered = client.actions_with(&plan, cursor, json!({"triggerKind": 2}));
        assert_eq!(each(&offered, "/kind").last(), Some(&kind), "{text}");
        client.choose(&plan, cursor, "Park this next action");
        let (draft, _) = client.shown();
        client.execute("coda.commit", json!([draft]));
        client.told("Parked");
        assert_eq!(open_threads(&repo), [words]);
        let record = committed_text(&repo, &committed(&repo)[0]);
        assert!(record.contains("Parked from `PLAN.md:"), "{record}");
        assert_eq!(record.contains("confirmed"), text == confirmed);
    }
}

#[test]
fn parking_elsewhere_in_a_plan_takes_no_words() {
    let repo = billing();
    let mut client = Client::start(&repo);
    let plan = uri(repo.path.join("PLAN.md"));
    client.open(&plan, "markdown", "## Next action\n\ngo on\n\n## Later\n\nmore\n");
    assert_eq!(each(&client.actions(&plan, "more"), "/title"), ["Park a thread from here"]);
    client.choose(&plan, "more", "Park a thread");
    client.shown();
    assert_eq!(open_threads(&repo), [""]);
}
