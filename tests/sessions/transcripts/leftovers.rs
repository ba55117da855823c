//! What a transcript proves about a leftover, and what must not follow from it.

use std::{fs, time::Duration};

use end_to_end::{
    Checkout, Sandbox,
    agent_rows::{Maker, Use},
};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{CACHE, path, sessions};
use crate::stage::{Podman, Recorded, Running};

#[test]
fn each_item_says_its_session_by_title_and_date() {
    let repo = Sandbox::new().repo("app");
    let resume = ["claude --resume ", "codex resume ", "gemini --resume ", "copilot --resume="];
    for (maker, resume) in Maker::ALL.into_iter().zip(resume) {
        let (mut session, title) =
            (Recorded::begin(maker, &repo), format!("It's größer: {maker:?}"));
        session.ran(&format!("git branch {maker:?}"));
        session.rows.set_title(&title);
        let today = Timestamp::now().strftime("%F");
        repo.wrapup(&["survey"]).ok().says(&format!("{today}, \"{title}\""));
        repo.wrapup(&["explain", &format!("{maker:?}")]).ok().says("(inferred)").says(resume);
        let newest = &sessions(&repo, &[])[0];
        assert_eq!(newest["resume"], format!("{resume}{}", session.rows.id));
        assert_eq!(
            (&newest["title"], &newest["items"]),
            (&json!(title), &json!([format!("branch:{maker:?}")]))
        );
    }
    repo.wrapup(&["doctor"]).says("1 session of Claude Code, 1 session of Codex");
    assert_eq!(sessions(&repo, &["--since", "1h"]).len(), 4);
    assert!(sessions(&repo, &["--since", "2999-01-01"]).is_empty());
    repo.sandbox
        .at("home")
        .wrapup(&["sessions", "--all"])
        .ok()
        .says(&format!("cd {} && codex resume", repo.path.display()));
}

#[test]
fn only_a_path_that_was_born_during_its_call_is_debris() {
    let repo = Sandbox::new().repo("app");
    repo.sh("mkdir $TMPDIR/before && echo precious | tee $TMPDIR/overwritten $TMPDIR/moved-from");
    let mut session = Recorded::begin(Maker::Claude, &repo);
    session.ran("mkdir -p $TMPDIR/before $TMPDIR/own $TMPDIR/replaced; echo x | tee $TMPDIR/overwritten $TMPDIR/rewritten");
    session.ran("mv $TMPDIR/moved-from $TMPDIR/moved && mkdir ~/report");
    let failed =
        session.rows_of(&Use::Shell("false && mkdir $TMPDIR/after"), "mkdir $TMPDIR/unnamed");
    session.rows.add(&failed);
    // The person refuses a command, and runs it themselves before they answer.
    let mut refused =
        session.rows_of(&Use::Shell("mkdir $TMPDIR/refused"), "mkdir $TMPDIR/refused");
    refused[1]["message"]["content"][0]["is_error"] = json!(true);
    refused[1]["message"]["content"][0]["content"] =
        json!("The user doesn't want to proceed with this tool use.");
    session.rows.add(&refused);
    repo.survey().expect(&path(&repo, "rewritten"), "debris", "");

    repo.sh("cd $TMPDIR && rm -r replaced rewritten && mkdir after replaced && echo precious > rewritten");
    for _ in ["with the cache", "without"] {
        let survey = repo.survey();
        let proposed = survey.items().iter().filter(|item| !item["action"].is_null());
        assert_eq!(
            proposed.map(|item| &item["id"]).collect::<Vec<_>>(),
            [&json!(path(&repo, "own"))]
        );
        fs::remove_file(repo.sandbox.path(CACHE)).unwrap();
    }
    repo.wrapup(&["apply", "--debris", "--yes"]).ok();
    repo.wrapup(&["undo", "--yes"]).ok();
    repo.survey().expect(&path(&repo, "own"), "debris", "");
    repo.sh("touch -d '1 minute' $TMPDIR/own/mine");
    repo.survey().expect(&path(&repo, "own"), "in-flight", "changed since");
}

#[test]
fn only_a_container_or_image_that_was_created_during_its_call_is_debris() {
    let sandbox = Sandbox::new();
    let Some(podman) = Podman::start(&sandbox) else { return };
    let repo = sandbox.repo("app");
    repo.sh(&format!(
        "{} && {} && sleep 1",
        podman.import("base:1"),
        Podman::create("older", "base:1", "")
    ));
    let mut session = Recorded::begin(Maker::Codex, &repo);
    session.ran(&format!("{} || true", Podman::create("older", "base:1", "")));
    session.ran(&format!(
        "{}; {}",
        Podman::create("own", "base:1", ""),
        Podman::create("again", "base:1", "")
    ));
    repo.sh(&format!("sleep 1 && podman rm again && {}", Podman::create("again", "base:1", "")));
    // The engine is off when the transcript is first read.
    end_to_end::Run::of(repo.wrapup_command(&["survey"]).env("DOCKER_HOST", "unix:///nowhere"))
        .ok();
    assert_eq!(sessions(&repo, &[])[0]["items"], json!(["container:own"]));

    let label = format!("--label com.docker.compose.project.working_dir={}", repo.path.display());
    let up = session.rows_of(
        &Use::Shell("docker compose up -d"),
        &Podman::create("app-db-1", "base:1", &label),
    );
    let pull = session.rows_of(
        &Use::Shell("docker pull base:1"),
        "echo Status: Downloaded newer image for base:1",
    );
    session.rows.add(&[up, pull].concat());
    for id in ["container:app-db-1", "image:base:1"] {
        let named = repo.survey().expect(id, "in-flight", "")["session"].clone();
        assert_eq!(
            (&named["id"], &named["evidence"]),
            (&json!(session.rows.id), &json!("inferred"))
        );
    }
}

#[test]
fn what_the_person_did_later_under_the_same_name_is_not_the_sessions() {
    let repo = Sandbox::new().repo("app");
    let mut session = Recorded::begin(Maker::Claude, &repo);
    session.ran("git branch fix && git worktree add -q --detach ../tree && git commit -qm Own --allow-empty");
    session.ran("echo x > put-away.txt && git stash -qu");
    session.edited("README.md");
    let owned = || {
        let survey = repo.survey();
        let owned = survey.items().iter().filter(|item| !item["session"].is_null());
        owned.map(|item| item["kind"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(owned(), ["trunk", "changes", "worktree", "branch", "stash"]);
    repo.sh("sleep 2 && git commit -qam Mine && echo mine >> README.md && git stash drop -q");
    repo.sh("git branch -qD fix && git branch fix && git worktree remove ../tree && git worktree add -q --detach ../tree");
    assert_eq!(owned(), [""; 0]);
}

#[test]
fn a_branch_is_known_by_its_reflog_after_its_worktree_has_gone_and_refs_are_packed() {
    let repo = Sandbox::new().repo("app");
    repo.branch("theirs", "theirs.txt", "x");
    repo.branch("continued", "continued.txt", "x");
    let tree = repo.worktree("tree", "continued");
    repo.sh("sleep 1");
    let mut session = Recorded::begin(Maker::Codex, &repo);
    session.ran("git switch -q theirs && git log -1 && git switch -q main");
    session.ran(&format!("cd {} && git commit --allow-empty -m More", tree.path.display()));
    repo.sh("git worktree remove ../tree && git switch -qc after && git commit -q --allow-empty -m Mine && git pack-refs --all");
    assert_eq!(sessions(&repo, &[])[0]["items"], json!(["branch:continued"]));
}

#[test]
fn a_session_holds_its_things_while_its_agent_may_be_running_it() {
    let repo = Sandbox::new().repo("app");
    repo.sh("mkdir ../bin ../elsewhere && ln -s $(command -v sleep) ../bin/claude");
    let agent = |folder: &Checkout| {
        Running::start(folder.command(repo.sandbox.path("bin/claude")).arg("300"))
    };
    let (mut here, _elsewhere) = (agent(&repo), agent(&repo.sandbox.at("elsewhere")));
    let mut session = Recorded::begin(Maker::Claude, &repo);
    session.ran("mkdir $TMPDIR/made");
    let (id, holder) = (path(&repo, "made"), format!("session:{}", session.rows.id));
    repo.survey().held(&id, &holder);
    assert_eq!(sessions(&repo, &[])[0]["ended"], Value::Null);
    here.end();
    repo.sh("sleep 2");
    let _later = agent(&repo);
    repo.survey().expect(&id, "debris", "an earlier session");

    let waiting = session.rows_of(&Use::Shell("make"), "true");
    session.rows.add(&waiting[..1]);
    repo.survey().held(&id, &holder);
    end_to_end::Run::of(repo.wrapup_command(&["close"]).env("WRAPUP_SESSION", &session.rows.id))
        .ok();
    repo.survey().expect(&id, "debris", "an earlier session");
    assert!(sessions(&repo, &[]).is_empty());
    assert_eq!(sessions(&repo, &["--wrapped-up"])[0]["wrapped_up"], true);
}

#[test]
fn a_dead_sessions_scratch_and_task_output_are_listed_with_their_size() {
    let repo = Sandbox::new().repo("app");
    let mut session = Recorded::begin(Maker::Claude, &repo);
    let folder = format!("claude-{}/-app/{}", rustix::process::getuid().as_raw(), session.rows.id);
    repo.write(format!("../tmp/{folder}/tasks/b1.output"), "x".repeat(2_000_000));
    repo.write(format!("../tmp/{folder}/scratchpad/try.py"), "x");
    repo.sh(&format!("ln -s {} ../tmp/{folder}/tasks/a1.output", session.rows.path.display()));
    session.ran("true");
    let tasks = path(&repo, &format!("{folder}/tasks"));
    session.wrapup(&["survey"]).ok().says("scratchpad").never_says("tasks");
    assert_eq!(repo.survey().expect(&tasks, "debris", "2.0 MB")["bytes"], 2_000_000);
    repo.wrapup(&["apply", "--debris", "--yes"]).ok().says("scratchpad");
    repo.wrapup(&["free", "1", "--yes"]).ok();
    assert!(session.rows.path.exists());
}

#[test]
fn task_output_that_has_outlasted_its_transcript_is_debris_once_nothing_may_run_its_session() {
    let sandbox = Sandbox::new();
    let (repo, other) = (sandbox.repo("größe"), sandbox.repo("other"));
    let name = repo.path.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let folder = format!("claude-{}/{name}/pruned/tasks", rustix::process::getuid().as_raw());
    repo.write(format!("../tmp/{folder}/b1.output"), "x".repeat(2_000_000));
    let is_listed = |repo: &Checkout| repo.wrapup(&["survey"]).ok().stdout.contains("pruned");
    assert!(!is_listed(&repo));

    repo.sh(&format!("find ../tmp/{folder} -exec touch -t 202001010000 {{}} +"));
    repo.sh("mkdir ../bin && ln -s $(command -v sleep) ../bin/claude");
    let mut agent = Running::start(repo.command(sandbox.path("bin/claude")).arg("300"));
    assert!(!is_listed(&repo));
    agent.end();

    let tasks = path(&repo, &folder);
    assert_eq!(repo.survey().expect(&tasks, "debris", "2.0 MB")["session"], Value::Null);
    assert!(!is_listed(&other));
    assert!(sessions(&repo, &[]).is_empty());
    repo.git(&["config", "wrapup.transcripts", "false"]);
    assert!(!is_listed(&repo));
    repo.git(&["config", "wrapup.transcripts", "true"]);
    repo.wrapup(&["apply", "--debris", "--yes"]).ok();
    assert!(!sandbox.path(format!("tmp/{folder}")).exists());
    repo.wrapup(&["undo", "--yes"]).ok();
    assert_eq!(repo.read(format!("../tmp/{folder}/b1.output")).len(), 2_000_000);
}

#[test]
fn a_record_notes_the_session_to_go_back_to_and_nothing_else_of_it() {
    let repo = Sandbox::new().repo("app");
    let mut session = Recorded::begin(Maker::Codex, &repo);
    session.ran("git switch -qc retry && git commit -q --allow-empty -m Start");
    session.rows.set_title("A private title");
    let parked =
        repo.wrapup(&["park", "Retry", "--next", "Finish src/retry.rs", "--json"]).ok().json();
    let record = repo.read(parked["path"].as_str().unwrap());
    assert!(
        record.contains(&format!("session: {}", session.rows.id)) && !record.contains("private"),
        "{record}"
    );
    repo.wrapup(&["show", "retry"]).ok().says(&format!("codex resume {}", session.rows.id));
    fs::remove_file(&session.rows.path).unwrap();
    repo.wrapup(&["show", "retry"]).ok().never_says("codex");
}

#[test]
fn with_no_session_at_all_since_goes_by_the_reflog() {
    let repo = Sandbox::new().repo("app");
    let old = "export GIT_AUTHOR_DATE='2020-01-01 00:00' GIT_COMMITTER_DATE='2020-01-01 00:00'";
    repo.sh(&format!("{old}; git switch -qc old && echo x > old.txt && git add . && git commit -qm Old && git switch -q main"));
    repo.sh(&format!("{old}; git switch -qc done && echo x > done.txt && git add . && git commit -qm Done && git switch -q main"));
    repo.squash("done");
    repo.git(&["branch", "cut-today", "old"]);
    let survey = repo.survey_with(&["--since", "yesterday"]);
    assert_eq!(
        survey.items().iter().map(|item| &item["id"]).collect::<Vec<_>>(),
        ["branch:cut-today"]
    );
    assert_eq!(repo.survey().item("branch:old")["touched"], "2020-01-01T00:00:00Z");
    repo.wrapup(&["apply", "--debris", "--since", "3d", "--yes"]).ok().says("Nothing to clean up");
    repo.wrapup(&["survey", "--since", "2019-12-31"])
        .ok()
        .says("apply --debris --since 2019-12-31T00:00:00Z");
    repo.wrapup(&["survey", "--since", "soon"]).exits(2).says("`yesterday`");
}

#[test]
fn a_folder_that_the_person_has_put_something_in_is_not_debris() {
    let repo = Sandbox::new().repo("app");
    repo.write("notes.txt", "precious");
    let mut session = Recorded::begin(Maker::Claude, &repo);
    session.ran("mkdir -p $TMPDIR/aside $TMPDIR/used $TMPDIR/top/below && git clone -q . $TMPDIR/clone 2>&1 && echo start");
    session.ran("mv notes.txt $TMPDIR/aside/");
    repo.sh("sleep 1 && echo mine > $TMPDIR/used/mine");
    // It is resumed an hour later.
    let later = Timestamp::now() + Duration::from_secs(3_600);
    let rows = session.rows.call(&Use::Shell("ls"), "", later, later);
    session.rows.add(&rows);
    let survey = repo.survey();
    survey.expect(&path(&repo, "aside"), "in-flight", "something older");
    survey.expect(&path(&repo, "used"), "in-flight", "changed since");
    for name in ["top", "clone"] {
        survey.expect(&path(&repo, name), "debris", "an earlier session");
    }
}

#[test]
fn a_session_is_wrapped_up_only_by_a_close_that_ran_and_only_until_it_goes_on() {
    let repo = Sandbox::new().repo("app");
    let mut session = Recorded::begin(Maker::Claude, &repo);
    session.ran("mkdir $TMPDIR/made");
    session.ran("false && git wrapup close; true");
    assert_eq!(sessions(&repo, &[]).len(), 1);
    session.wrapup(&["close"]).ok();
    assert!(sessions(&repo, &[]).is_empty());
    let running = session.rows_of(&Use::Shell("make"), "true");
    session.rows.add(&running[..1]);
    repo.survey().held(&path(&repo, "made"), &format!("session:{}", session.rows.id));
}

#[test]
fn a_branch_names_its_maker_and_is_also_left_by_whoever_moved_it_last() {
    let repo = Sandbox::new().repo("app");
    let mut first = Recorded::begin(Maker::Claude, &repo);
    first.ran("git switch -qc feature");
    Recorded::begin(Maker::Codex, &repo).ran("git commit -q --allow-empty -m More");
    assert_eq!(repo.survey().item("branch:feature")["session"]["id"], first.rows.id);
    assert_eq!(sessions(&repo, &[]).len(), 2);
}

#[test]
fn a_session_whose_folder_is_in_no_repository_is_still_found() {
    let repo = Sandbox::new().repo("app");
    repo.git(&["worktree", "add", "-q", "--detach", "../tree"]);
    Recorded::begin(Maker::Claude, &repo.sandbox.at("tree"))
        .ran("git switch -qc feature && mkdir $TMPDIR/from-tree");
    repo.git(&["worktree", "remove", "../tree"]);
    Recorded::begin(Maker::Codex, &repo.sandbox.at("home")).ran("mkdir $TMPDIR/from-home");
    let listed = sessions(&repo, &[]);
    assert_eq!(
        (listed.len(), &listed[0]["items"]),
        (1, &json!(["branch:feature", path(&repo, "from-tree")]))
    );
    assert_eq!(sessions(&repo, &["--all"])[0]["items"], json!([path(&repo, "from-home")]));
    repo.wrapup(&["apply", "--all", &path(&repo, "from-home"), "--yes"]).ok();
    assert!(!repo.sandbox.path("tmp/from-home").exists());
}

#[test]
fn only_the_address_that_a_command_created_is_claimed() {
    let repo = Sandbox::new().repo("app");
    let mut session = Recorded::begin(Maker::Claude, &repo);
    let url = |number| format!("https://forge.invalid/acme/app/pull/{number}");
    for (command, output) in [
        (
            "gh pr create --fill; gh pr list --json url -q .[].url",
            format!("{}\n{}", url(1), url(2)),
        ),
        ("gh issue list --label new", url(3)),
        (
            "gh pr create --fill",
            format!("a pull request for branch \"x\" already exists:\n{}", url(4)),
        ),
        ("gh pr view 5 && gh -R acme/app pr create", format!("See {} CUT\n{}", url(5), url(6))),
    ] {
        let rows =
            session.rows.call(&Use::Shell(command), &output, Timestamp::now(), Timestamp::now());
        // JavaScript can cut an output in the middle of a character.
        rows.iter()
            .for_each(|row| session.rows.add_text(&format!("{row}\n").replace("CUT", "\\ud83d")));
    }
    assert_eq!(sessions(&repo, &[])[0]["items"], json!([format!("pr:{}", url(6))]));
}
