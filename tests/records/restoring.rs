//! `resume --restore`: where the work goes, what it leaves alone, and undo.

use end_to_end::{
    Checkout,
    random_work::state,
    terminal::{DOWN, ENTER, ESC, Terminal, UP},
};

use crate::{
    ritual::{GROUPING, NEXT, REFLECTION, SEND, line, to_grouping},
    saving::{at_work, parked, restore, whereabouts, wipe},
    sending::desk_and_laptop,
    *,
};

pub fn everything(repo: &Checkout) -> String {
    let refs =
        repo.sh("git for-each-ref refs/heads; git worktree list; git config --local -l; ls ..");
    format!("{}\n{refs}", state(repo))
}

#[test]
fn a_clean_checkout_takes_it_and_undo_takes_it_back_and_reopens_the_record() {
    let (desk, laptop) = desk_and_laptop();
    let before = everything(&laptop);
    laptop
        .wrapup(&["resume", "retry", "--restore"])
        .exits(1)
        .says("check it out here")
        .says("--yes");
    assert_eq!((everything(&laptop), open_records(&laptop).len()), (before.clone(), 1));
    assert_eq!(restore(&laptop, "retry").path, laptop.path);
    assert_eq!((state(&laptop), open_records(&laptop).len()), (state(&desk), 0));
    assert_eq!(laptop.sh("stat -c %a run.sh"), desk.sh("stat -c %a run.sh"));
    laptop.wrapup(&["undo", "--yes"]).ok();
    assert_eq!((everything(&laptop), open(&laptop, "work")), (before, vec!["saved".into()]));
    assert_eq!(state(&restore(&laptop, "retry")), state(&desk));
}

#[test]
fn anything_in_its_way_sends_it_to_a_new_worktree() {
    let scripts = [
        "echo mine >> README.md",
        "echo mine > notes.txt",
        "echo run.sh > .git/info/exclude; echo mine > run.sh",
        "echo src > .git/info/exclude; mkdir src; echo mine > src/retry.rs",
        "git update-index --assume-unchanged README.md; echo mine >> README.md",
        "git switch -q --detach; git commit -q --allow-empty -m Mine",
        "git bisect start",
    ];
    for script in scripts {
        let (desk, laptop) = desk_and_laptop();
        laptop.sh(script);
        let (before, files) = (everything(&laptop), laptop.snapshot());
        let worktree = restore(&laptop, "retry");
        assert_eq!(worktree.path, laptop.sandbox.path("laptop-fix-retry"), "{script}");
        assert_eq!(
            (worktree.git(&["diff", "HEAD"]), laptop.snapshot()),
            (desk.git(&["diff", "HEAD"]), files)
        );
        assert_eq!(whereabouts(&laptop, "retry"), "here");
        laptop.wrapup(&["undo", "--yes"]).ok();
        assert_eq!(everything(&laptop), before, "{script}");
    }
}

#[test]
fn work_that_is_in_a_worktree_is_only_pointed_to_even_if_it_has_gone_on() {
    let repo = repo();
    repo.git(&["branch", "fix"]);
    let worktree = repo.worktree("tree", "fix");
    worktree.write("a.rs", "one\n");
    park(&worktree, "retry", "fix a.rs");
    for script in ["true", "echo two >> a.rs", "git add a.rs; git commit -qm More"] {
        worktree.sh(script);
        let before = everything(&worktree);
        assert_eq!(whereabouts(&repo, "retry"), "here");
        assert_eq!(
            (restore(&repo, "retry").path, everything(&worktree)),
            (worktree.path.clone(), before)
        );
    }
}

#[test]
fn a_branch_that_is_behind_catches_up_and_one_that_has_gone_on_is_never_moved() {
    let cases = [
        ("git reset -q --hard HEAD~", "fix/retry"),
        ("echo b > b.rs; git add b.rs; git commit -qm Elsewhere", "fix/retry"),
        ("echo other > src/retry.rs; git commit -qam Same", "fix/retry-parked"),
        ("git reset -q --hard HEAD~; git commit -q --allow-empty -m Other", "fix/retry-parked"),
        ("echo other > src/retry.rs", "fix/retry-parked"),
    ];
    for (nth, (script, branch)) in cases.into_iter().enumerate() {
        let repo = parked();
        let (parked_at, diff) =
            (repo.rev("HEAD"), repo.sh("git status -s; git diff; git diff --cached"));
        repo.sh(&format!("git reset -q --hard; {script}"));
        let (before, tip) = (everything(&repo), repo.rev("fix/retry"));
        let worktree = restore(&repo, "retry");
        assert_eq!(worktree.git(&["branch", "--show-current"]), branch, "{script}");
        assert_eq!(worktree.sh("git status -s; git diff; git diff --cached"), diff);
        assert_eq!(repo.rev("fix/retry"), if nth == 0 { parked_at } else { tip });
        repo.wrapup(&["undo", "--yes"]).ok();
        assert_eq!(everything(&repo), before, "{script}");
    }
}

#[test]
fn undo_leaves_whatever_was_done_since() {
    let scripts = [
        "echo more >> run.sh",
        "git add src",
        "git commit -qm More",
        "echo '*.log' > $(git rev-parse --git-path info/exclude); echo mine > a.log",
    ];
    for script in scripts {
        let (_desk, laptop) = desk_and_laptop();
        laptop.write("mine.txt", "mine\n");
        let worktree = restore(&laptop, "retry");
        worktree.sh(script);
        let look = || (worktree.snapshot(), worktree.sh("git rev-parse HEAD; git ls-files -s"));
        let before = look();
        laptop.wrapup(&["undo", "--yes"]).exits(1);
        assert_eq!(look(), before, "{script}");
    }
}

#[test]
fn threads_that_shared_the_trunk_have_each_their_own_files_and_can_share_it_again() {
    let repo = repo();
    repo.sh("mkdir api docs; echo a > api/a.rs; echo d > docs/d.md");
    let before = state(&repo);
    let mut terminal = to_grouping(&repo);
    terminal
        .at(GROUPING, ENTER)
        .at(NEXT, &line("fix a.rs"))
        .shows("docs/d.md")
        .at(NEXT, &line("fix d.md"));
    terminal.at(SEND, ENTER).at(REFLECTION, ENTER).ends(0);
    repo.git(&["clean", "-qfd"]);
    let names = open(&repo, "name");
    assert_eq!(restore(&repo, &names[0]).git(&["status", "-s"]), "?? api/");
    assert_eq!(state(&restore(&repo, &names[1])), before);
}

#[test]
fn the_way_back_is_right_in_a_submodule_and_with_a_separate_git_directory() {
    let outer = repo();
    outer.sandbox.repo("lib");
    outer.sh("git submodule -q add ../lib.git lib; git commit -qm Lib; git clone -q --separate-git-dir ../apart.git ../lib.git ../apart");
    for (folder, beside) in [("billing/lib", "lib-fix-retry"), ("apart", "apart-fix-retry")] {
        let repo = outer.sandbox.at(folder);
        repo.sh("git switch -qc fix/retry; echo a > a.rs");
        park(&repo, "retry", "fix a.rs");
        let shown = repo.wrapup(&["show", "retry", "--json"]).ok().json();
        assert_eq!(
            (&shown["command"], &shown["worktree"]),
            (&Value::Null, &repo.path.to_str().into())
        );
        repo.git(&["branch", "other"]);
        let command = repo
            .worktree(&format!("{beside}-other"), "other")
            .wrapup(&["show", "retry", "--json"])
            .ok()
            .json()["command"]
            .clone();
        assert!(
            folder == "apart" && !command.to_string().contains("cd ")
                || command == format!("cd {}", repo.path.display()),
            "{command}"
        );
        repo.sh("git switch -q main; mv a.rs mine.rs");
        let worktree = restore(&repo, "retry");
        assert_eq!(
            (worktree.read("a.rs"), &worktree.path),
            ("a\n".into(), &outer.sandbox.path(beside))
        );
    }
}

#[test]
fn a_branch_that_is_only_on_remotes_is_tracked() {
    let desk = repo();
    desk.branch("fix/retry", "a.rs", "a\n");
    desk.sh("git push -q origin fix/retry; git wrapup park retry --next a.rs --branch fix/retry");
    desk.wrapup(&["sync"]).ok().never_says("stays here");
    let laptop = clone_of(&desk, "laptop");
    laptop.sh("git remote add -f fork ../billing.git; git wrapup sync");
    let shown = laptop.wrapup(&["show", "retry", "--json"]).ok().says("is on origin").json();
    laptop.sh(shown["command"].as_str().unwrap());
    let tracking = laptop.git(&["status", "-sb"]);
    assert_eq!(tracking, "## fix/retry...origin/fix/retry");
    laptop.sh("git switch -q main; git branch -qD fix/retry");
    assert_eq!(restore(&laptop, "retry").git(&["status", "-sb"]), tracking);
}

#[test]
fn on_a_terminal_a_bare_resume_is_a_picker_and_offers_to_restore() {
    let repo = parked();
    let before = state(&repo);
    wipe(&repo);
    park(&repo, "zebra", "feed zebra.rs");
    repo.wrapup(&["resume"]).exits(1).says("name a record");
    Terminal::run(&repo, &["resume"]).at("feed zebra.rs", ESC).ends(130);
    Terminal::run(&repo, &["resume", "retry"]).at("Restore the work? [Y/n]", ESC).ends(130);
    assert_eq!(open_records(&repo).len(), 2);
    let mut terminal = Terminal::run(&repo, &["resume"]);
    terminal.at("Which thread", DOWN).at("finish src/retry.rs", ENTER).at("[Y/n]", ENTER).ends(0);
    assert_eq!((state(&repo), open(&repo, "title")), (before, vec!["zebra".into()]));
}

#[test]
fn a_record_that_was_closed_without_its_work_can_still_be_restored() {
    let repo = parked();
    let before = state(&repo);
    wipe(&repo);
    let said = Terminal::run(&repo, &["resume", "retry"]).at("[Y/n]", &line("n")).ends(0);
    assert!(open_records(&repo).is_empty() && !repo.has_branch("fix/retry"));
    repo.sh(&format!("{} --yes", said.lines().last().unwrap()));
    assert_eq!(state(&repo), before);
}

#[test]
fn parking_a_resumed_thread_again_shows_the_last_next_action_and_up_recalls_it() {
    let repo = parked();
    repo.wrapup(&["resume", "retry"]).ok();
    let mut terminal = to_grouping(&repo);
    terminal.at(GROUPING, ENTER).shows("Last time: finish src/retry.rs").at("Up recalls", "");
    assert!(!terminal.screen().contains("> finish"));
    terminal.press("draft").press(UP).at("> finish src/retry.rs", DOWN).at("> draft", UP);
    terminal.at("> finish", &line(" today")).at(SEND, ENTER).at(REFLECTION, ENTER).ends(0);
    assert_eq!(open(&repo, "next_action"), ["finish src/retry.rs today"]);
}

#[test]
fn what_was_touched_since_the_last_wrap_up_is_asked_about() {
    let repo = repo();
    let now: i64 = repo.sh("date +%s").parse().unwrap();
    for (name, days) in [("friday", 3), ("holiday", 12), ("old", 40)] {
        repo.sandbox.set_env("GIT_COMMITTER_DATE", format!("{} +0000", now - days * 86_400));
        repo.branch(name, name, "x\n");
    }
    let asked = || {
        let threads = repo.survey().0["threads"].as_array().unwrap().clone();
        threads
            .iter()
            .map(|it| it["title"].as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(asked(), "friday");
    repo.write(
        ".git/wrapup/last-wrap-up.json",
        format!(r#"{{"version":1,"time":{}}}"#, now - 20 * 86_400),
    );
    assert_eq!(asked(), "friday holiday");
    repo.wrapup(&["close"]).ok();
    assert_eq!(asked(), "");
}

#[test]
fn work_that_goes_back_and_forth_stays_on_its_branch_if_the_old_changes_are_put_aside() {
    let (desk, laptop) = desk_and_laptop();
    restore(&laptop, "retry");
    let edits =
        ["sed -i /unstaged/d src/retry.rs", "rm run.sh", "git commit -qam More; echo b > b.rs"];
    for (day, script) in edits.into_iter().enumerate() {
        let (from, to) = if day % 2 == 0 { (&laptop, &desk) } else { (&desk, &laptop) };
        let title = format!("day{day}");
        from.sh(&format!(
            "{script}; git wrapup park {title} --next a.rs; git wrapup sync --work --yes"
        ));
        to.wrapup(&["sync"]).ok();
        assert_eq!(whereabouts(to, &title), "saved");
        let before = everything(to);
        to.wrapup(&["resume", &title, "--restore", "--yes"])
            .ok()
            .says("fix/retry-parked")
            .says("--put-aside");
        to.wrapup(&["undo", "--yes"]).ok().says("Took back");
        to.wrapup(&["resume", &title, "--restore", "--put-aside", "--yes"]).ok();
        to.wrapup(&["undo", "--yes"]).ok();
        assert_eq!(everything(to), before);
        Terminal::run(to, &["resume", &title]).shows("put them aside").at("[Y/n]", ENTER).ends(0);
        assert_eq!((state(to), to.git(&["worktree", "list"]).lines().count()), (state(from), 1));
    }
}

#[test]
fn changes_that_were_not_saved_are_never_put_aside() {
    for script in ["echo more >> run.sh", "echo new > new.rs", "git add -A"] {
        let repo = repo();
        repo.sh("git switch -qc other; echo o > o.rs; git wrapup park other --next o.rs; rm o.rs; git switch -q main");
        at_work(&repo);
        park(&repo, "retry", "fix a.rs");
        repo.sh(script);
        let before = state(&repo);
        repo.wrapup(&["resume", "other", "--restore", "--put-aside", "--yes"])
            .ok()
            .says("new worktree");
        assert_eq!(state(&repo), before);
    }
}

#[test]
fn rewriting_amending_and_landing_the_work_leave_nothing_to_restore() {
    let repo = repo();
    repo.sh("git switch -qc fix; git commit -q --allow-empty -m Begin; echo 'retries = 3' > a.rs");
    park(&repo, "retry", "fix a.rs");
    for script in ["sed -i s/3/4/ a.rs", "git add a.rs; git commit -q --amend -m Retry"] {
        repo.sh(script);
        assert_eq!(whereabouts(&repo, "retry"), "here", "{script}");
    }
    repo.sh("echo b > b.rs; git wrapup park --supersedes retry --next b.rs; git add b.rs; git commit -qm More; git switch -q main");
    repo.squash("fix");
    repo.git(&["branch", "-qD", "fix"]);
    assert_eq!(whereabouts(&repo, "retry"), Value::Null);
}

#[test]
fn a_bare_repository_restores_to_a_worktree_and_takes_that_back() {
    let (desk, _) = desk_and_laptop();
    desk.sh("git clone -q --bare ../billing.git ../bare.git; git -C ../bare.git wrapup sync");
    let bare = desk.sandbox.at("bare.git");
    let worktree = restore(&bare, "retry");
    assert_eq!(state(&worktree), state(&desk));
    bare.wrapup(&["undo", "--yes"]).ok();
    assert!(!worktree.path.exists());
}

#[test]
fn a_program_can_read_the_plan_and_then_restore_without_closing() {
    let (_, laptop) = desk_and_laptop();
    let before = everything(&laptop);
    let restore = ["resume", "retry", "--restore", "--keep-open", "--json"];
    let plan = laptop.wrapup(&restore).exits(1).json();
    assert_eq!(plan["steps"][0]["outcome"], "planned");
    assert_eq!(everything(&laptop), before);
    let done = laptop.wrapup(&[&restore[..], &["--yes"]].concat()).ok().json();
    assert_eq!(done["steps"][0]["summary"], plan["steps"][0]["summary"]);
    assert!(done["work"] == "here" && done["closed_by"].is_null(), "{done}");
    laptop.wrapup(&["undo", "--yes"]).ok();
    assert_eq!(everything(&laptop), before);
}
