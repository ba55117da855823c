use serde_json::{Value, json};

use super::{draft, record};
use crate::{
    client::{Client, each, path, uri},
    project::{billing, park},
};

fn about(client: &mut Client, method: &str, uri: &str) -> Value {
    client.request(&format!("textDocument/{method}"), json!({"textDocument": {"uri": uri}}))
}

#[test]
fn parking_is_offered_in_a_source_file_only_when_asked_for() {
    let repo = billing();
    let mut client = Client::start(&repo);
    let source = client.open_file(&repo.path.join("src/retry.rs"));
    for (context, offered) in [
        (json!({"triggerKind": 2}), 0),
        (json!({}), 0),
        (json!({"triggerKind": 2, "only": ["source"]}), 0),
        (json!({"triggerKind": 1, "only": ["source.fixAll"]}), 0),
        (json!({"only": ["source"]}), 1),
        (json!({"triggerKind": 1}), 1),
    ] {
        let actions = client.actions_with(&source, "spend", context.clone());
        assert_eq!(each(&actions, "/title").len(), offered, "{context}");
    }
    client.choose(&source, "spend", "Park a thread from here");
    assert!(repo.read(client.shown().0).contains("src/retry.rs:4"));
}

#[test]
fn completion_has_changed_files_branches_and_open_records() {
    let repo = billing();
    let other = park(&repo, "Invoices", "fix c_d");
    let mut client = Client::start(&repo);
    let draft = draft(&mut client, &repo);
    client.replace(&draft, "\n", "ü `src/re");
    let items = client.at("completion", &draft, "src/re")["items"].take();
    assert_eq!(each(&items, "/label"), ["src/retry.rs", "fix/retry", "main", &other]);
    client.edit(&draft, &items[0]["textEdit"]);
    assert!(client.text(&draft).ends_with("ü `src/retry.rs"));
    assert_eq!(each(&client.at("completion", &draft, "supersedes: ")["items"], "/label"), [&other]);

    let note = uri(repo.path.join("note.md"));
    client.open(&note, "markdown", "Prose.\n\nNext action: ");
    assert_eq!(client.at("completion", &note, "Prose"), Value::Null);
    assert_eq!(client.at("completion", &note, "")["items"][0]["label"], "src/retry.rs");
}

#[test]
fn files_that_are_unsaved_or_committed_on_the_branch_are_offered_too() {
    let repo = billing();
    repo.sh("echo a > src/done.rs; git add src/done.rs; git commit -qm Done; git rm -q README.md");
    let mut client = Client::start(&repo);
    let told = [repo.path.join("src/new.rs"), repo.sandbox.path("outside.rs")].map(uri);
    client.notify("coda/didChangeUnsaved", json!({"uris": told}));
    client.open(&uri(repo.path.join("typed.rs")), "rust", "");
    client.replace(&uri(repo.path.join("typed.rs")), "", "fn main() {}");
    let draft = draft(&mut client, &repo);
    client.replace(&draft, "\n", "go on");
    let files = ["src/new.rs", "typed.rs", "src/retry.rs", "src/done.rs"];
    assert_eq!(each(&client.at("completion", &draft, "go on")["items"], "/label")[..4], files);
    let fixes = client.actions(&draft, "go on");
    assert_eq!(each(&fixes, "/title")[..4], files.map(|file| format!("Start from {file}")));
    client.execute("coda.commit", json!([draft]));
    client.told("Not saved: the editor's unsaved changes to src/new.rs, typed.rs");
}

#[test]
fn a_records_text_is_no_link_in_a_message_and_leads_to_no_file_outside() {
    let repo = billing();
    let outside = repo.sandbox.path("home/.gitconfig");
    let next = format!("see [notes](command:quit), a[0](b) and {}:1", outside.display());
    let name = park(&repo, "Retry", &next);
    let mut client = Client::start(&repo);
    client.execute("coda.jump", json!([name]));
    client.told("see [notes] (command:quit), a[0](b)");
    client.shown();
    client.refused("coda.resume", json!(["[x](HTTPS://y)"]), "[x] (HTTPS:");
    let record = record(&mut client, &name);
    let links = about(&mut client, "documentLink", &record);
    assert!(each(&links, "/target").iter().all(|it| it.ends_with("src/retry.rs")), "{links}");
}

#[test]
fn hover_names_the_anchor_that_was_seen() {
    let repo = billing();
    let mut client = Client::start(&repo);
    client.open("untitled:1", "markdown", "See a_b.\n\nNext action: make flush_queue pass #492\n");
    let mut hover = |words| client.at("hover", "untitled:1", words)["contents"]["value"].take();
    assert_eq!(hover("flush"), "Anchor: `flush_queue` (an identifier)");
    assert_eq!(hover("mak"), "Anchors: `flush_queue` (an identifier), `#492` (an id)");
    assert_eq!(hover("See a"), Value::Null);
}

#[test]
fn a_path_leads_to_its_line_in_the_worktree_that_the_record_is_about() {
    let repo = billing();
    repo.git(&["branch", "side"]);
    let side = repo.worktree("side", "side");
    // The editor's folder is the main worktree, and the draft lies in its `.git`.
    let mut client = Client::start(&repo);
    let draft = draft(&mut client, &side);
    client.replace(&draft, "\n", "see gone.rs:1, then `src/retry.rs:6`");
    let target = uri(side.path.join("src/retry.rs"));
    for words in ["then `src", "the"] {
        let found = client.at("definition", &draft, words);
        assert_eq!((&found["uri"], &found["range"]["start"]["line"]), (&json!(target), &json!(5)));
    }
    assert_eq!(client.at("definition", &draft, "gone"), Value::Null);
    let links = about(&mut client, "documentLink", &draft);
    assert_eq!(each(&links, "/target"), [format!("{target}#L4"), format!("{target}#L6")]);
    assert_eq!(links[1]["range"], client.range_of(&draft, "src/retry.rs:6"));
}

#[test]
fn the_lens_follows_a_record_through_its_states() {
    let repo = billing();
    let mut client = Client::start(&repo);
    let draft = draft(&mut client, &repo);
    let lens = |client: &mut Client| {
        each(&about(client, "codeLens", &draft), "/command/title").join(" | ")
    };
    assert_eq!(lens(&mut client), "Draft | Commit this draft | Discard this draft");
    client.replace(&draft, "\n", "fix a_b");
    let name = client.execute("coda.commit", json!([draft]))["record"].as_str().unwrap().to_owned();
    client.told("Parked");
    assert_eq!(lens(&mut client), "Parked | Resume this record | Supersede this record");
    repo.wrapup(&["resume", &name]).ok();
    assert_eq!(
        lens(&mut client),
        format!("Resumed: {} | Reopen this record", name.replace(".md", ".resumed.md"))
    );
}

#[test]
fn open_records_and_their_anchors_are_workspace_symbols() {
    let repo = billing();
    let name = park(&repo, "Retry budget", "fix src/retry.rs:6");
    let closed = park(&repo, "Invoices", "fix c_d");
    repo.wrapup(&["resume", &closed]).ok();
    // As in a clone that has only fetched them.
    std::fs::remove_dir_all(repo.path.join(".git/wrapup/parked")).unwrap();
    let mut client = Client::start(&repo);
    let symbols = client.request("workspace/symbol", json!({"query": "BUDGET"}));
    assert_eq!(each(&symbols, "/name"), ["Retry budget → retry.rs:6", "Retry budget"]);
    let [anchor, own] = each(&symbols, "/location/uri")[..] else { unreachable!() };
    assert_eq!(path(anchor), repo.path.join("src/retry.rs"));
    assert_eq!(symbols[0]["location"]["range"]["start"]["line"], 5);
    assert_eq!(own, record(&mut client, &name));
    assert_eq!(client.request("workspace/symbol", json!({"query": "invoices"})), json!([]));
}
