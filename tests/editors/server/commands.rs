use serde_json::json;

use super::{draft, record};
use crate::{
    client::{Client, each, folder, path, uri},
    project::{assert_parked_and_resumed, billing, billing_in, committed, committed_text, park},
};

#[test]
fn a_thread_is_parked_from_an_unsaved_draft_and_resumed_at_its_line() {
    let repo = billing();
    let mut client = Client::start(&repo);
    let draft = draft(&mut client, &repo);
    assert!(committed(&repo).is_empty());
    client.replace(&draft, "\n", "continue at src/retry.rs:6");
    client.choose(&draft, "continue", "Commit this draft");
    client.told("Parked");
    client.choose(&draft, "continue", "Resume this record");
    client.told("continue at src/retry.rs:6");
    assert_eq!(client.shown(), (repo.path.join("src/retry.rs"), 6));
    assert_parked_and_resumed(&repo);
    assert_eq!(each(&client.actions(&draft, "continue"), "/title"), ["Reopen this record"]);
}

#[test]
fn a_next_action_with_no_anchor_is_committed_and_leads_back_to_where_it_was_parked() {
    let repo = billing();
    let mut client = Client::start(&repo);
    let draft = draft(&mut client, &repo);
    client.replace(&draft, "\n", "continue");
    client.expect(&draft, &["next-action"]);
    client.execute("coda.commit", json!([path(&draft)]));
    client.told("Parked");
    client.expect(&draft, &[]);
    client.execute("coda.jump", json!(["retry"]));
    client.told("continue");
    assert_eq!(client.shown(), (repo.path.join("src/retry.rs"), 4));
    assert_eq!(committed(&repo).len(), 1);
}

#[test]
fn a_buffer_that_nobody_edited_does_not_overwrite_a_newer_draft() {
    let repo = billing();
    let mut client = Client::start(&repo);
    let draft = draft(&mut client, &repo);
    client.expect(&draft, &["next-action"]);
    repo.write(path(&draft), format!("{}written elsewhere\n", client.text(&draft)));
    // Two writes in quick succession may get the same time.
    repo.sh("touch -t 209901010000 .git/wrapup/parked/*");
    client.execute("coda.commit", json!([draft]));
    client.told("Parked");
    assert!(committed_text(&repo, &committed(&repo)[0]).ends_with("written elsewhere"));
}

#[test]
fn text_typed_before_the_server_saw_the_buffer_is_committed() {
    let repo = billing();
    let mut client = Client::start(&repo);
    repo.write("src/my notes.rs", "one\ntwo\n");
    client.execute("coda.park", json!([repo.path.join("src/my notes.rs"), 2]));
    let (draft, _) = client.shown();
    client.open(&uri(&draft), "markdown", &format!("{}typed early\n", repo.read(&draft)));
    client.execute("coda.commit", json!([draft]));
    client.told("Parked");
    client.execute("coda.resume", json!([draft]));
    client.told("typed early");
    assert_eq!(client.shown(), (repo.path.join("src/my notes.rs"), 2));
}

#[test]
fn edits_to_a_committed_record_move_to_its_successor() {
    let repo = billing();
    let name = park(&repo, "Retry", "fix a_b");
    let mut client = Client::start(&repo);
    let record = record(&mut client, &name);
    client.replace(&record, "a_b", "c_d\n\n## Tried\n\nA backoff.");
    client.choose(&record, "c_d", "Move these edits");
    let restoring = client.receive("workspace/applyEdit");
    client.edit(&record, &restoring["edit"]["changes"][&record][0]);
    client.expect(&record, &[]);
    let (successor, _) = client.shown();
    client.execute("coda.commit", json!([successor]));
    client.told("Parked");
    assert_eq!(
        each(&repo.wrapup(&["parked", "--json"]).json()["records"], "/next_action"),
        ["fix c_d"]
    );
    assert!(repo.read(successor).contains("A backoff."));
    assert!(committed_text(&repo, &name).ends_with("fix a_b"));
}

#[test]
fn something_shaped_like_a_secret_is_committed_only_on_a_second_word() {
    let repo = billing();
    let mut client = Client::start(&repo);
    let draft = draft(&mut client, &repo);
    let offered = client.actions(&draft, "Context");
    assert_eq!(each(&offered, "/title"), ["Commit this draft", "Discard this draft"]);
    client.replace(&draft, "\n", &format!("rotate ghp_{}", "aB3".repeat(12)));
    client.choose(&draft, "rotate", "Commit this draft");
    client.told("Commit it with the secret");
    assert!(committed(&repo).is_empty());
    client.choose(&draft, "rotate", "Commit it with the secret");
    client.told("Parked");
    assert_eq!(committed(&repo).len(), 1);
}

#[test]
fn only_a_draft_is_discarded_and_only_a_record_is_committed() {
    let repo = billing();
    let name = park(&repo, "Invoices", "fix a_b");
    let mut client = Client::start(&repo);
    let draft = draft(&mut client, &repo);
    client.execute("coda.discard", json!([draft]));
    client.told("Discarded");
    assert!(!path(&draft).exists());

    let record = record(&mut client, &name);
    client.refused("coda.discard", json!([record]), "committed");
    let readme = client.open_file(&repo.path.join("README.md"));
    client.replace(&readme, "", "unsaved");
    client.refused("coda.discard", json!([readme]), "not a draft");
    client.refused("coda.commit", json!([readme]), "not a draft");
    assert!(path(&record).exists());
    assert_eq!(repo.read("README.md"), "# Project\n");
    client.refused("coda.resume", json!(["no-such-thing"]), "no-such-thing");
    client.refused("coda.park", json!([readme, "soon"]), "line");
}

#[test]
fn an_untitled_buffer_that_is_a_record_can_be_committed() {
    let repo = billing();
    let mut client = Client::start(&repo);
    client.open("untitled:Untitled-1", "plaintext", "");
    let text = "---\nnext_action_flag: asked\n---\n## Context\nMine.\n## Next action\ngo on\n## Tried\nMore.";
    client.replace("untitled:Untitled-1", "", text);
    client.expect("untitled:Untitled-1", &["next-action"]);
    client.choose("untitled:Untitled-1", "go on", "Commit this draft");
    client.told("Parked");
    assert!(
        committed_text(&repo, &committed(&repo)[0])
            .ends_with("Tried\nMore.\n\n## Next action\n\ngo on")
    );
}

#[test]
fn with_a_record_folder_the_draft_is_committed_to_the_branch_alone() {
    let repo = billing();
    repo.git(&["config", "wrapup.recordDir", "notes"]);
    let mut client = Client::start(&repo);
    let draft = draft(&mut client, &repo);
    client.replace(&draft, "\n", "go on");
    let name = client.execute("coda.commit", json!([draft]))["record"].take();
    client.told("Parked");
    assert_eq!(
        repo.git(&["show", "--format=", "--name-only"]),
        format!("notes/{}", name.as_str().unwrap())
    );
    assert_eq!(repo.git(&["status", "--porcelain"]), " M src/retry.rs");
}

#[test]
fn each_folder_of_a_workspace_keeps_its_own_records() {
    let first = billing();
    let second = billing_in(&first.sandbox, "größe #2 [x]");
    let plain = first.sandbox.at("tmp");
    park(&first, "Invoices", "fix a_b");
    let name = park(&second, "Ledger", "fix src/retry.rs:6");
    let mut client =
        Client::start_with(&plain, json!({"workspaceFolders": [folder(&plain), folder(&first)]}));
    assert_eq!(each(&client.execute("coda.parked", json!([])), "/title"), ["Invoices"]);
    let event = json!({"event": {"added": [folder(&second)], "removed": []}});
    client.notify("workspace/didChangeWorkspaceFolders", event);
    assert_eq!(each(&client.execute("coda.parked", json!([])), "/title"), ["Invoices", "Ledger"]);
    assert_eq!(
        each(&client.execute("coda.parked", json!([uri(&second.path)])), "/title"),
        ["Ledger"]
    );
    client.execute("coda.resume", json!([name]));
    client.told("Resumed");
    assert_eq!(client.shown(), (second.path.join("src/retry.rs"), 6));
    assert_eq!((committed(&first).len(), committed(&second).len()), (1, 2));

    let twin = park(&second, "Invoices", "fix a_b");
    client.refused("coda.resume", json!([twin]), "more than one repository");
}

#[test]
fn an_editor_that_cannot_be_shown_the_draft_is_told_where_it_is() {
    let repo = billing();
    let mut client = Client::start_with(&repo, json!({"capabilities": {}}));
    let parked = client.execute("coda.park", json!(["src/retry.rs", "4"]));
    let path = parked["path"].as_str().unwrap();
    client.told(path);
    assert!(repo.read(path).contains("src/retry.rs:4"));
}

#[test]
fn committing_a_draft_saves_the_work_and_another_clone_is_told_that_it_lacks_it() {
    let repo = billing();
    let mut client = Client::start(&repo);
    let draft = draft(&mut client, &repo);
    repo.write("later.rs", "later\n");
    client.replace(&draft, "\n", "continue at src/retry.rs:6");
    client.execute("coda.commit", json!([draft]));
    client.told("Parked");

    repo.sh("git init -q --bare ../hub.git; git remote add hub ../hub.git; git wrapup sync hub
        git clone -q ../hub.git ../laptop; git -C ../laptop wrapup sync");
    let laptop = repo.sandbox.at("laptop");
    let mut client = Client::start(&laptop);
    client.execute("coda.resume", json!(["retry"]));
    client.told("Its work is not in this clone");
    client.shown();
    assert_eq!(laptop.wrapup(&["parked", "--json"]).ok().json()["records"][0]["work"], "elsewhere");

    repo.sh("git reset -q --hard; git clean -qfd; git wrapup resume retry --restore --yes");
    assert_eq!(repo.read("later.rs"), "later\n");
}
