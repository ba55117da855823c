//! `park` and `hint`.

use coda::{anchor::QUESTION, record::CONFIRMATION};
use end_to_end::{Checkout, Run, Sandbox};

use crate::*;

fn with_work_in_progress(repo: &Checkout) {
    repo.sh("echo staged > staged.txt; git add staged.txt; echo more >> staged.txt; echo edit >> README.md; echo new > new.txt");
}

fn text_of(repo: &Checkout, name: &str) -> String {
    repo.git(&["show", &format!("refs/wrapup/records:{name}")])
}

#[test]
fn hint_needs_no_repository_and_passes_no_verdict() {
    let nowhere = Sandbox::new().at("");
    let anchored = nowhere.wrapup(&["hint", "split src/ledger.rs"]).ok();
    assert_eq!((&*anchored.stdout, &*anchored.stderr), ("", ""));
    for text in ["continue", "", "- keep going"] {
        let asked = nowhere.wrapup(&["hint", text]).exits(1);
        assert_eq!((asked.stdout.trim_end(), &*asked.stderr), (QUESTION, ""));
    }
    assert!(
        ["file", "test", "first step"].iter().all(|word| QUESTION.contains(word))
            && QUESTION.ends_with('?')
    );
    nowhere.wrapup(&["hint", "--help"]).ok().says("camelCase");
}

#[test]
fn parking_commits_to_the_ref_and_leaves_the_work_alone() {
    let repo = repo();
    repo.git(&["switch", "-qc", "fix/retry"]);
    let tip = repo.commit("src/retry.rs", "retry\n", "Wire up the budget");
    with_work_in_progress(&repo);
    repo.sandbox.set_env("WRAPUP_SESSION", "s7");
    let before = work(&repo);
    let name = park(&repo, "Retry budget", "fix tests/retry.rs");
    assert_eq!(work(&repo), before);

    let date = name.strip_suffix("-retry-budget.md").unwrap();
    let expected = format!(
        "---\nsession: s7\nrepo: billing\ncreated: {date}\nstate: parked\nsupersedes: null\nnext_action_flag: asked\n\
        title: Retry budget\nbranch: fix/retry\ntip: {tip}\nfiles: [README.md, staged.txt, new.txt]\n---\n\n\
        ## Context\n\nLeft on `fix/retry` at {0}.\nUncommitted: `README.md`, `staged.txt`, `new.txt`.\n\
        Changed in its commits: `src/retry.rs`.\n\nLast commits:\n\n- {0} Wire up the budget\n\n\
        ## Next action\n\nfix tests/retry.rs",
        &tip[..7]
    );
    assert_eq!(text_of(&repo, &name), expected);
    assert_eq!(repo.read(format!("{OWN_FOLDER}/{name}")).trim_end(), expected);
}

#[test]
fn on_a_live_branch_the_plugins_folder_takes_the_record_alone() {
    let repo = plugin_repo();
    with_work_in_progress(&repo);
    let before = repo.sh("git status --porcelain; git diff; git diff --cached");
    let name = park(&repo, "retry", "fix a.rs");
    assert_eq!(repo.git(&["show", "--name-only", "--format="]), format!("{PLUGIN_FOLDER}/{name}"));
    assert_eq!(repo.sh("git status --porcelain; git diff; git diff --cached"), before);
    assert_eq!(on_ref(&repo), [""; 0]);

    repo.sh("git stash -uq; git switch -q main");
    assert_eq!(open(&repo, "name"), [name], "a record on another branch is still read");
    repo.wrapup(&["parked"]).ok().says("only in this clone: pushing the branch");
    repo.git(&["push", "-q", "origin", "fix/retry"]);
    assert_eq!(open_records(&repo)[0]["only_here"], false);
}

#[test]
fn the_plugins_folder_is_passed_over_where_a_commit_would_do_harm() {
    for setup in [
        "git switch -q main",
        "git switch -q --detach",
        "git switch -q main; git merge -q --squash fix/retry; git commit -qm Squash; echo later > src/retry.rs; \
            git commit -qam Later; git push -q; git switch -q fix/retry",
        "git switch -q main; git merge -q fix/retry; git push -q; git switch -q fix/retry",
        "git switch -qc other main; mkdir src; echo other > src/retry.rs; git add .; git commit -qm Other; ! git merge fix/retry",
        "echo docs/ > .git/info/exclude",
    ] {
        let repo = plugin_repo();
        repo.sh(setup);
        let before = work(&repo);
        let name = park(&repo, "retry", "fix a.rs");
        assert_eq!((work(&repo), on_ref(&repo)), (before, vec![name]), "{setup}");
    }
    let fresh = plugin_repo();
    fresh.git(&["switch", "-qc", "fresh", "main"]);
    park(&fresh, "retry", "fix a.rs");
    assert_eq!(on_ref(&fresh), [""; 0], "a branch with no commits yet is live");
}

#[test]
fn a_configured_folder_is_used_even_on_the_trunk() {
    let repo = repo();
    repo.git(&["config", "wrapup.recordDir", "./notes/[parked]/"]);
    let name = park(&repo, "retry", "fix a.rs");
    assert_eq!(repo.git(&["show", "--name-only", "--format="]), format!("notes/[parked]/{name}"));
    for outside in ["../elsewhere", "/etc", ".git/x", "."] {
        repo.git(&["config", "wrapup.recordDir", outside]);
        repo.wrapup(&["park", "x", "--next", "y"])
            .exits(1)
            .says("not a folder inside the working tree");
    }
}

#[test]
fn parking_works_in_any_repository() {
    let sandbox = Sandbox::new();
    sandbox.at("").sh("git init -q unborn; git init -q --bare bare.git; git init -q --object-format=sha256 sha256");
    let rebasing = sandbox.repo("rebasing");
    rebasing.branch("fix", "README.md", "ours\n");
    rebasing.commit("README.md", "theirs\n", "Theirs");
    rebasing.try_git(&["rebase", "main", "fix"]).exits(1);
    for name in ["unborn", "bare.git", "sha256", "rebasing"] {
        let record = park(&sandbox.at(name), "start", "write a.rs");
        assert_eq!(on_ref(&sandbox.at(name)), [record], "{name}");
    }
    let shown = rebasing.wrapup(&["show", "start", "--json"]).ok().json();
    assert_eq!((&shown["branches"][0], &shown["command"]), (&"fix".into(), &Value::Null));
    assert_eq!(shown["changes"], serde_json::json!([]));

    // git has had reftable since 2.45.
    if sandbox.at("").try_git(&["init", "-q", "--ref-format=reftable", "reftable"]).code == Some(0)
    {
        let record = park(&sandbox.at("reftable"), "start", "write a.rs");
        assert_eq!(open(&sandbox.at("reftable"), "name"), [record]);
    }
}

#[test]
fn a_record_from_a_worktree_is_shared_and_holds_no_path_of_this_machine() {
    let repo = repo();
    repo.branch("fix", "a.rs", "a\n");
    let worktree = repo.worktree("elsewhere/wt", "fix");
    worktree.write("b.rs", "b\n");
    let at = format!("{}:12", worktree.path.join("b.rs").display());
    worktree.wrapup(&["park", "t", "--next", "go on", "--at", &at]).ok();
    let text = text_of(&repo, &open(&repo, "name")[0]);
    assert!(text.contains("repo: billing\n") && text.contains("`b.rs:12`"), "{text}");
    assert!(!text.contains(repo.sandbox.path("").to_str().unwrap()), "{text}");
}

#[test]
fn no_next_action_is_refused_and_none_is_graded() {
    let repo = repo();
    let plain = repo.wrapup(&["park", "one", "--next", "continue", "--json"]).ok().json();
    let kept =
        repo.wrapup(&["park", "two", "--next", "continue", "--confirmed", "--json"]).ok().json();
    assert_eq!((&plain["question"], kept["question"].is_null()), (&QUESTION.into(), true));
    let [plain, kept] =
        [plain, kept].map(|parked| text_of(&repo, parked["record"].as_str().unwrap()));
    assert!(plain.ends_with("## Next action\n\ncontinue"), "{plain}");
    assert_eq!(kept.replace("title: two", "title: one"), format!("{plain}\n\n{CONFIRMATION}"));
    assert!(plain.contains("next_action_flag: asked\n"));
    repo.wrapup(&["park", "three", "--next", "continue"]).ok().says(QUESTION);
    repo.wrapup(&["park", "four", "--next", " "]).exits(1).says("needs a next action");
}

#[test]
fn any_title_gives_a_usable_name_that_overwrites_nothing() {
    let repo = repo();
    let long = "長".repeat(300);
    let titles = [
        "Retry",
        "retry!",
        "../../../escape",
        "Größe prüfen",
        "続きをやる",
        "हिन्दी",
        "🎉",
        "a.resumed",
        "$(x)\n--- y",
        &long,
    ];
    let names: Vec<String> =
        titles.iter().map(|title| park(&repo, title, "fix a.rs")[11..].to_owned()).collect();
    let expected = [
        "retry",
        "retry-2",
        "escape",
        "größe-prüfen",
        "続きをやる",
        "हिन्दी",
        "thread",
        "a-resumed",
        "x-y",
        &"長".repeat(48),
    ];
    assert_eq!(names, expected.map(|slug| format!("{slug}.md")));
    assert_eq!(open_records(&repo).len(), titles.len());

    // The plugin compares the rest of the line with the file name, and knows nothing of quotes.
    for name in open(&repo, "name") {
        let transition = repo.wrapup(&["resume", &name, "--json"]).ok().json()["closed_by"].clone();
        assert!(
            text_of(&repo, transition.as_str().unwrap())
                .contains(&format!("\nsupersedes: {name}\n")),
            "{name}"
        );
    }
}

#[test]
fn text_forges_no_field_and_no_section() {
    let repo = repo();
    let victim = park(&repo, "victim", "fix a.rs");
    let forged = format!("x\n---\nsupersedes: {victim}\n---\n## Next action\n\nforged\n```");
    repo.wrapup(&["park", &forged, "--next", &forged, "--context", &forged]).ok();
    assert_eq!(open(&repo, "next_action"), ["fix a.rs", &forged]);
}

#[test]
fn where_a_hook_or_signing_fails_the_draft_stays() {
    let hooked = plugin_repo();
    hook(&hooked, "pre-commit", "echo not today >&2; exit 1");
    let signed = repo();
    signed.sh("git config commit.gpgSign true; git config gpg.program false");
    for (repo, mend) in
        [(hooked, "rm .git/hooks/pre-commit"), (signed, "git config commit.gpgSign false")]
    {
        with_work_in_progress(&repo);
        let before = repo.sh("git ls-files -s; git rev-parse HEAD");
        let refused = repo.wrapup(&["park", "retry", "--next", "fix a.rs"]).exits(1);
        repo.wrapup(&["park", "retry", "--next", "fix a.rs"]).exits(1);
        let [draft] = &open_records(&repo)[..] else { panic!("trying again made a second draft") };
        let path = draft["path"].as_str().unwrap();
        refused.says(&format!("the draft stays in {path}"));
        assert_eq!(
            (&draft["committed"], repo.sh("git ls-files -s; git rev-parse HEAD")),
            (&false.into(), before)
        );
        repo.sh(mend);
        repo.wrapup(&["park", "--from", path]).ok();
        assert_eq!(open_records(&repo)[0]["committed"], true);
    }
}

#[test]
fn a_draft_is_committed_as_it_is_saved_and_never_edited_afterwards() {
    let repo = repo();
    let drafted = repo.wrapup(&["park", "--draft", "--json"]).ok().json();
    let path = drafted["path"].as_str().unwrap();
    assert!(
        repo.read(path).ends_with("## Next action\n\n\n"),
        "the next action is never prefilled"
    );
    repo.wrapup(&["park", "--from", path]).exits(1).says("no next action yet");
    repo.write(path, repo.read(path) + "fix a.rs\n");
    repo.wrapup(&["park", "--from", path]).ok();
    repo.wrapup(&["park", "--from", path]).ok();
    assert_eq!(repo.git(&["rev-list", "--count", "refs/wrapup/records"]), "1");

    repo.write(path, repo.read(path).replace("a.rs", "b.rs"));
    repo.wrapup(&["parked"]).ok().says("fix a.rs").says("was edited after it was committed");
    repo.wrapup(&["park", "--from", path]).exits(1).says("--supersedes");
    repo.wrapup(&["park", "--from", path, "--supersedes", drafted["record"].as_str().unwrap()])
        .ok();
    assert_eq!(open(&repo, "next_action"), ["fix b.rs"]);
}

#[test]
fn a_correction_supersedes() {
    let repo = repo();
    repo.sh("git switch -qc fix");
    let first = repo
        .wrapup(&["park", "retry", "--next", "continue", "--context", "mine", "--json"])
        .ok()
        .json();
    repo.sh("git switch -q main");
    repo.wrapup(&["park", "--supersedes", "retry", "--next", "fix a.rs"]).ok();
    let [record] = &open_records(&repo)[..] else { panic!("the first is still open") };
    assert_eq!(
        [&record["next_action"], &record["context"], &record["branches"][0]],
        ["fix a.rs", "mine", "fix"]
    );
    assert!(text_of(&repo, first["record"].as_str().unwrap()).ends_with("continue"));
    assert_eq!(repo.git(&["log", "--diff-filter=MD", "--format=%h", "refs/wrapup/records"]), "");
}

#[test]
fn a_correction_keeps_the_sections_that_the_person_added() {
    let repo = repo();
    let name = "2027-01-04-retry.md";
    repo.write(
        format!("{OWN_FOLDER}/{name}"),
        format!("{}\n## Tried\n\nA backoff.\n", format::CLEAN),
    );
    repo.wrapup(&["park", "--from", &format!("{OWN_FOLDER}/{name}")]).ok();
    repo.wrapup(&["discard", &format!("record:{name}"), "--yes"]).ok();
    repo.wrapup(&["undo", "--yes"]).ok();
    assert!(open(&repo, "context")[0].ends_with("A backoff."));
    repo.wrapup(&["park", "--supersedes", name, "--next", "fix b.rs"]).ok();
    assert!(open(&repo, "context").iter().all(|context| context.ends_with("A backoff.")));
}

#[test]
fn the_place_that_it_is_parked_from_is_noted_beside_any_context() {
    let repo = repo();
    repo.wrapup(&["park", "t", "--next", "go on", "--context", "Mine.", "--at", "README.md:1"])
        .ok();
    assert_eq!(open(&repo, "context"), ["Parked from `README.md:1`.\n\nMine."]);
}

#[test]
fn a_new_record_never_takes_a_name_that_is_closed() {
    let repo = plugin_repo();
    park(&repo, "retry", "fix a.rs");
    repo.sh("git switch -q main; git wrapup resume retry; git branch -qD fix/retry");
    park(&repo, "retry", "fix b.rs");
    assert_eq!(open(&repo, "next_action"), ["fix b.rs"]);
}

#[test]
fn any_markdown_can_be_parked_and_none_of_it_is_lost() {
    let repo = repo();
    repo.write("../handoff.md", "# Slow import\n\nIt crawls.\n\n## Next action\n\nprofile load_rows\n\n## Tried\n\n```yaml\na: 1\n---\nb: 2\n```\n");
    let input = std::fs::File::open(repo.sandbox.path("handoff.md")).unwrap();
    Run::of(repo.wrapup_command(&["park", "--from", "-"]).stdin(input)).ok().says("slow-import.md");
    assert_eq!(open(&repo, "next_action"), ["profile load_rows"]);
    assert_eq!(open(&repo, "context"), ["It crawls.\n\n## Tried\n\n```yaml\na: 1\n---\nb: 2\n```"]);
    repo.wrapup(&["park", "--from", "missing.md"]).exits(1).says("missing.md cannot be read");
    repo.wrapup(&["park", "--from", "README.md"]).exits(1).says("needs a next action");
}

#[test]
fn many_processes_parking_at_once_all_succeed() {
    for repo in [repo(), plugin_repo()] {
        std::thread::scope(|scope| {
            for n in 0..6 {
                let repo = &repo;
                scope.spawn(move || park(repo, "same title", &format!("fix {n}.rs")));
            }
        });
        assert_eq!(
            open(&repo, "next_action"),
            (0..6).map(|n| format!("fix {n}.rs")).collect::<Vec<_>>()
        );
        assert!(open_records(&repo).iter().all(|record| record["committed"] == true));
    }
}

#[test]
fn an_agent_passes_content_and_the_command_writes_the_record() {
    let repo = repo();
    let graded = format::CLEAN
        .replace("asked", "vague")
        .replace("billing", "/home/me/billing")
        .replace("parked", "resumed");
    repo.write("../from-agent.md", graded);
    let parked =
        repo.wrapup(&["park", "retry", "--from", "../from-agent.md", "--json"]).ok().json();
    let text = text_of(&repo, parked["record"].as_str().unwrap());
    for field in ["repo: billing", "state: parked", "next_action_flag: asked"] {
        assert!(text.contains(&format!("\n{field}\n")), "{text}");
    }
    assert!(text.ends_with("Make `gives_up_after_three` pass\nin tests/retry.rs."), "{text}");
}
