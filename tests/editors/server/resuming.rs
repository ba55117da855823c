//! A record is closed only once the person is at its work, or has chosen to stay.

use end_to_end::Checkout;
use serde_json::{Value, json};

use super::record;
use crate::{
    client::{Client, each, folder, uri},
    project::{billing, open_threads, park, parked_aside},
};

fn resume(client: &mut Client, name: &str, choice: &str) -> Value {
    client.execute("coda.resume", json!([name, null, choice]))
}

/// A thread whose commits are on `fix/retry`, in a clean checkout of `main`.
fn parked_on_another_branch() -> (Checkout, String) {
    let repo = billing();
    repo.git(&["commit", "-qam", "Spend"]);
    let name = park(&repo, "Retry", "fix src/retry.rs:6");
    repo.git(&["switch", "-q", "main"]);
    (repo, name)
}

#[test]
fn an_editor_with_no_plugin_gets_the_command_first_and_the_record_stays_open() {
    let (repo, on_branch) = parked_on_another_branch();
    let (side, aside) = parked_aside(&repo);
    let mut client = Client::start(&repo);
    let cd = format!("cd {}", side.path.display());
    for (name, command) in [(&on_branch, "git switch fix/retry"), (&aside, &cd)] {
        let record = record(&mut client, name);
        client.choose(&record, "Next action", "Resume this record");
        let message = client.receive("window/showMessage")["message"].take();
        assert!(message.as_str().unwrap().starts_with(&format!("{command} · Its work is ")));
        assert!(client.shown().0.ends_with(name), "not this branch's copy of the file");
    }
    assert_eq!(open_threads(&repo).len(), 2);

    client.execute("coda.jump", json!([aside]));
    client.told(&cd);
    assert_eq!(client.shown(), (side.path.join("src/side.rs"), 2));
    client.execute("coda.jump", json!([on_branch]));
    client.told("git switch fix/retry");
    assert!(client.shown().0.ends_with(&on_branch));

    let record = record(&mut client, &on_branch);
    assert_eq!(client.at("definition", &record, "fix src/retry"), Value::Null);
    client.choose(&record, "Next action", "Resume it here");
    client.told("Resumed here");
    assert_eq!(client.shown(), (repo.path.join("src/retry.rs"), 6));
    assert_eq!(open_threads(&repo), ["finish src/side.rs:2"]);
}

#[test]
fn a_plugin_is_sent_to_another_worktree_and_resumes_from_there() {
    let repo = billing();
    let (side, name) = parked_aside(&repo);
    let mut client = Client::start(&repo);
    assert_eq!(each(&resume(&mut client, &name, "ask")["choices"], "/choice"), ["go", "stay"]);
    let answer = resume(&mut client, &name, "go");
    assert_eq!((&answer["worktree"], &answer["here"]), (&json!(side.path), &json!(false)));
    client.refused("coda.resume", json!([name, null, "fly"]), "not a way to resume");
    assert_eq!(open_threads(&repo).len(), 1);
    assert_eq!(client.execute("coda.resume", json!([name, side.path, "ask"]))["closed"], true);
    client.told("Resumed");
    assert_eq!(client.shown(), (side.path.join("src/side.rs"), 2));
    client.refused("coda.resume", json!([name, side.path, "ask"]), "closed already");
}

#[test]
fn a_worktree_that_is_one_of_the_workspaces_folders_needs_no_question() {
    let repo = billing();
    let (side, name) = parked_aside(&repo);
    let folders = json!({"workspaceFolders": [folder(&repo), folder(&side)]});
    let mut client = Client::start_with(&repo, folders);
    assert_eq!(resume(&mut client, &name, "ask")["closed"], true);
    client.told("Resumed");
    assert_eq!(client.shown(), (side.path.join("src/side.rs"), 2));
}

#[test]
fn another_branch_is_checked_out_undoably_before_the_record_is_closed() {
    let (repo, name) = parked_on_another_branch();
    let mut client = Client::start(&repo);
    let asked = resume(&mut client, &name, "ask");
    assert_eq!(asked["choices"][0]["detail"], "branch:fix/retry: check it out here");
    assert_eq!(repo.git(&["branch", "--show-current"]), "main");
    assert_eq!(resume(&mut client, &name, "restore")["here"], true);
    client.told("`git wrapup undo 1` takes it back");
    assert_eq!(repo.git(&["branch", "--show-current"]), "fix/retry");
    assert_eq!(open_threads(&repo).len(), 1);
    repo.wrapup(&["undo", "1", "--yes"]).ok();
    assert_eq!(repo.git(&["branch", "--show-current"]), "main");
}

#[test]
fn saved_work_goes_to_a_new_worktree_or_in_place_of_another_threads() {
    for choice in ["restore", "put-aside"] {
        let repo = billing();
        let (name, work) = (park(&repo, "Retry", "fix src/retry.rs:6"), repo.read("src/retry.rs"));
        repo.sh("git checkout -q .; git switch -qc other main; echo other >> README.md");
        park(&repo, "Other", "fix README.md");
        let mut client = Client::start(&repo);
        let asked = resume(&mut client, &name, "ask");
        assert_eq!(each(&asked["choices"], "/choice"), ["restore", "put-aside", "stay"]);
        let answer = resume(&mut client, &name, choice);
        client.told("Restored");
        assert_eq!(answer["here"], choice == "put-aside");
        client.execute("coda.resume", json!([name, answer["worktree"], "ask"]));
        client.told("Resumed");
        let (file, _) = client.shown();
        assert!(file.starts_with(answer["worktree"].as_str().unwrap()));
        assert_eq!((repo.read(file), open_threads(&repo).len()), (work, 1));
    }
}

#[test]
fn a_thread_of_the_trunk_offers_to_switch_to_it() {
    let repo = billing();
    repo.sh("git commit -qam Spend; git switch -q main");
    let name = park(&repo, "Docs", "write README.md");
    repo.git(&["switch", "-q", "fix/retry"]);
    let mut client = Client::start(&repo);
    let listed = client.execute("coda.parked", json!([]));
    assert!(listed[0]["details"].as_str().unwrap().starts_with("main · not checked out"));
    repo.write("src/retry.rs", "changed\n");
    assert_eq!(each(&resume(&mut client, &name, "ask")["choices"], "/choice"), ["stay"]);
    repo.git(&["checkout", "-q", "."]);
    assert_eq!(each(&resume(&mut client, &name, "ask")["choices"], "/choice"), ["switch", "stay"]);
    resume(&mut client, &name, "switch");
    assert_eq!(repo.git(&["branch", "--show-current"]), "main");
}

#[test]
fn a_trunk_in_a_linked_worktree_is_where_its_drafts_lead() {
    let repo = billing();
    let trunk = repo.worktree("trunk", "main");
    let mut client = Client::start(&repo);
    let draft = super::draft(&mut client, &trunk);
    let found = client.at("definition", &draft, "src/retry");
    assert_eq!(found["uri"], uri(trunk.path.join("src/retry.rs")));
}

#[test]
fn nothing_is_put_in_place_under_unsaved_changes() {
    let (repo, name) = parked_on_another_branch();
    let mut client = Client::start(&repo);
    let source = client.open_file(&repo.path.join("src/retry.rs"));
    client.replace(&source, "", "typed");
    let asked = resume(&mut client, &name, "ask");
    assert!(asked["question"].as_str().unwrap().contains("unsaved changes to src/retry.rs"));
    assert_eq!(each(&asked["choices"], "/choice"), ["stay"]);
}

#[test]
fn helix_is_told_when_its_buffer_has_another_branchs_text() {
    let (repo, name) = parked_on_another_branch();
    let mut client = Client::start_with(&repo, json!({"clientInfo": {"name": "helix"}}));
    client.open_file(&repo.path.join("src/retry.rs"));
    client.execute("coda.parked", json!([]));
    repo.git(&["switch", "-q", "fix/retry"]);
    client.execute("coda.resume", json!([name]));
    client.told(":reload-all");
    client.shown();
}

#[test]
fn without_git_wrapup_the_question_says_why_nothing_can_be_restored() {
    let (repo, name) = parked_on_another_branch();
    let options = json!({"initializationOptions": {"wrapupPath": "nowhere"}});
    let asked = resume(&mut Client::start_with(&repo, options), &name, "ask");
    assert!(asked["question"].as_str().unwrap().contains("cannot run nowhere"), "{asked}");
    assert_eq!(each(&asked["choices"], "/choice"), ["stay"]);
}

#[test]
fn a_resumed_thread_is_reopened_once_with_its_work() {
    let repo = billing();
    let (name, work) = (park(&repo, "Retry", "fix src/retry.rs:6"), repo.read("src/retry.rs"));
    let mut client = Client::start(&repo);
    client.refused("coda.reopen", json!([name]), "is open");
    repo.sh("git wrapup resume retry; git checkout -q .");
    assert_eq!(each(&client.execute("coda.resumed", json!([])), "/name"), [&name]);
    let record = record(&mut client, &name);
    client.choose(&record, "Next action", "Reopen this record");
    client.told("Reopened");
    client.refused("coda.reopen", json!([name]), "goes on as");
    assert_eq!(client.execute("coda.resumed", json!([])), json!([]));
    assert_eq!(open_threads(&repo), ["fix src/retry.rs:6"]);
    repo.wrapup(&["resume", "retry", "--restore", "--yes"]).ok();
    assert_eq!(repo.read("src/retry.rs"), work);
}

#[test]
fn an_absolute_path_inside_the_repository_is_followed_into_the_threads_worktree() {
    let repo = billing();
    let (side, _) = parked_aside(&repo);
    repo.sh("ln -s \"$PWD\" ~/link");
    let mut client = Client::start(&side);
    let tops = [&side.path, &repo.path].map(|top| top.display().to_string());
    for (nth, top) in tops.iter().map(String::as_str).chain(["~/link"]).enumerate() {
        let name = park(&side, &format!("path {nth}"), &format!("see {top}/src/side.rs:3"));
        client.execute("coda.jump", json!([name]));
        client.told("Next");
        assert_eq!(client.shown(), (side.path.join("src/side.rs"), 3), "{top}");
    }
}
