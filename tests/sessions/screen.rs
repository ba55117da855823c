//! The ritual's first screen: what it looks like, and what its keys do.

use end_to_end::{
    Checkout, Sandbox, project_root,
    terminal::{DOWN, ENTER, ESC, LEFT, RIGHT, Terminal, UP},
};

use crate::stage::Running;

const SMALL: (u16, u16) = (80, 24);
const LARGE: (u16, u16) = (120, 40);
const DAY: i64 = 24;

fn branch(repo: &Checkout, name: &str, subject: &str, hours: i64) {
    let file = name.replace('/', "-");
    repo.sh_hours_ago(
        hours,
        &format!("git switch -qc '{name}' main; echo work > '{file}'; git add .; git commit -qm '{subject}'; git switch -q main"),
    );
}

fn merged(repo: &Checkout, name: &str, subject: &str, hours: i64) {
    branch(repo, name, subject, hours);
    repo.sh_hours_ago(
        hours,
        &format!("git merge -q --squash {name}; git commit -qm Squash; git push -q"),
    );
}

fn app() -> Checkout {
    let repo = Sandbox::new().repo("app");
    repo.sh_hours_ago(
        900 * DAY,
        "echo node_modules > .gitignore; git add .; git commit -qm Ignore; git push -q",
    );
    repo
}

fn three() -> Checkout {
    let repo = app();
    merged(&repo, "fix/currency", "Round half to even", 5);
    branch(&repo, "feat/search", "Add fuzzy search to the invoice list", 3);
    repo.git(&["push", "-qu", "origin", "feat/search"]);
    branch(&repo, "fix/retry", "Wire up the retry budget", 30);
    repo
}

/// 140 merged branches and 60 that never landed.
fn two_hundred() -> Checkout {
    let repo = app();
    merged(&repo, "task-0", "Finish the task", 40 * DAY);
    merged(&repo, "fix/currency", "Round half to even", 2);
    branch(&repo, "fix/retry", "Wire up the retry budget", 3);
    repo.sh_hours_ago(40 * DAY, "for n in $(seq 138); do git branch task-$n task-0; done");
    for n in 1..60 {
        branch(&repo, &format!("spike/idea-{n}"), &format!("Try idea {n}"), (10 + n) * DAY);
    }
    repo
}

/// Three worktrees, a server, a stash and one merge.
fn ordinary_day() -> (Checkout, Running) {
    let repo = three();
    for (folder, branch) in
        [("currency", "fix/currency"), ("search", "feat/search"), ("retry", "fix/retry")]
    {
        let tree = repo.worktree(folder, branch);
        tree.write("node_modules/all.js", Vec::from_iter((0..2_000_000).map(|_| fastrand::u8(..))));
    }
    repo.sandbox.at("retry").sh("echo jitter >> README.md; git stash -q; echo test > retry.rs");
    let server = Running::server(repo.sandbox.at("search").command("python3"));
    (repo, server)
}

fn open(repo: &Checkout, size: (u16, u16)) -> Terminal {
    Terminal::sized(&mut repo.wrapup_command(&[]), size)
}

/// The list, once every size has been measured.
fn settled(terminal: &mut Terminal) -> String {
    terminal.drawn(|screen| screen.contains("? evidence") && !screen.contains("  …"))
}

#[track_caller]
fn assert_looks_as_before(name: &str, screen: &str) {
    let mut settings = insta::Settings::new();
    settings.set_snapshot_path(project_root().join("tests/snapshots/screen"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.add_filter(r"port \d{5}", "port PORT.");
    let rows: Vec<&str> = screen.lines().map(str::trim_end).collect();
    settings.bind(|| insta::assert_snapshot!(name, rows.join("\n")));
}

fn at_both_sizes(name: &str, repo: &Checkout) {
    for size @ (columns, rows) in [SMALL, LARGE] {
        let screen = settled(&mut open(repo, size));
        assert!(screen.starts_with("1. Survey"), "{screen}");
        assert_looks_as_before(&format!("{name}-{columns}x{rows}"), &screen);
    }
}

#[test]
fn no_items() {
    for size @ (columns, rows) in [SMALL, LARGE] {
        assert_looks_as_before(&format!("none-{columns}x{rows}"), &open(&app(), size).ends(0));
    }
}

#[test]
fn three_items() {
    at_both_sizes("three", &three());
}

#[test]
fn two_hundred_items_fold_and_a_fold_opens_oldest_first() {
    let repo = two_hundred();
    at_both_sizes("two-hundred", &repo);
    for size @ (columns, rows) in [SMALL, LARGE] {
        let mut terminal = open(&repo, size);
        terminal.at("Enter cleans up 140", &format!("{UP}{RIGHT}"));
        let screen = terminal.drawn(|screen| screen.contains("Left closes"));
        assert_looks_as_before(&format!("two-hundred-open-{columns}x{rows}"), &screen);
        terminal.press(&format!("{DOWN} {LEFT}")).shows("> [-] ▸ 59 older branches");
        terminal.shows("Enter cleans up 140 and drops 1 unlanded");
    }
    let mut terminal = open(&repo, SMALL);
    let said = terminal
        .at("Enter cleans up", ENTER)
        .shows("Enter accepts")
        .at("Enter accepts", ESC)
        .ends(130);
    assert!(said.contains("Deleted 140 branches: fix/currency, "), "{said}");
    assert_eq!(repo.git(&["branch"]).lines().count(), 61);
}

#[test]
fn wide_characters_and_long_names_never_push_the_risk_off_the_screen() {
    let repo = app();
    branch(
        &repo,
        "修正/ログイン",
        "ログイン画面の不具合を修正する 🐦 とても長い件名がここに続きます。さらに続きます。まだ続きます",
        2,
    );
    branch(&repo, "größe", "Ändere die Größe", 3);
    branch(&repo, &format!("feature/{}end", "a-very-long-name-".repeat(5)), "Name it well", 4);
    at_both_sizes("wide", &repo);
    assert_eq!(settled(&mut open(&repo, (30, 20))).matches("not pushed").count(), 3);
}

#[test]
fn a_resize_draws_the_list_anew_and_keeps_the_ticks() {
    let repo = three();
    let mut terminal = open(&repo, LARGE);
    terminal.at("Enter cleans up 1", " ").drawn(|screen| screen.contains("Enter leaves all"));
    let narrow = settled(terminal.resize((50, 12)));
    assert_looks_as_before("resized-50x12", &narrow);
    assert_looks_as_before("resized-80x24", &settled(terminal.resize(SMALL)));
    terminal.press(ESC).ends(130);
}

#[test]
fn no_color_changes_nothing_but_the_styles() {
    let repo = three();
    let mut styled = open(&repo, SMALL);
    let screen = settled(&mut styled);
    repo.sandbox.set_env("NO_COLOR", "1");
    let mut plain = open(&repo, SMALL);
    assert_looks_as_before("no-color-80x24", &settled(&mut plain));
    assert_eq!((styled.is_styled(), plain.is_styled(), plain.screen()), (true, false, screen));
}

#[test]
fn an_ordinary_day_fits_on_one_screen_and_takes_four_enters() {
    let Some(_) = end_to_end::tool("python", "python3") else { return };
    let (repo, mut server) = ordinary_day();
    let mut terminal = open(&repo, SMALL);
    let screen = settled(&mut terminal);
    assert!(screen.starts_with("1. Survey") && !screen.contains("more below"), "{screen}");
    let names = ["fix/retry", "feat/search", "fix/currency"];
    assert_eq!(names.map(|name| screen.matches(name).count()), [1; 3], "{screen}");
    for words in
        ["uncommitted, not pushed, stashed", &format!("on port {}", server.said), "2.0 MB goes"]
    {
        assert!(screen.contains(words), "{screen}");
    }
    terminal.press(ENTER).at("Enter accepts", ENTER);
    terminal
        .at("Stashed as", "fix retry.rs\r")
        .at("Add fuzzy search to the invoice list\nWhat is", "fix search.rs\r");
    let said = terminal.at("Send any", ENTER).at("write down", ENTER).ends(0);
    assert!(
        said.contains("Deleted branch fix/currency") && said.contains("Undo keeps 2.0 MB"),
        "{said}"
    );
    assert!(server.is_running() && !repo.sandbox.path("currency").exists());
}

#[test]
fn a_merged_branch_with_a_shell_in_its_worktree_is_not_live_work() {
    let repo = app();
    merged(&repo, "done", "Finish it", 2);
    let _shell = Running::idle(&repo.worktree("tree", "done"));
    let mut terminal = open(&repo, SMALL);
    assert!(!settled(&mut terminal).contains("In flight"));
    assert!(terminal.press(ENTER).at("write down", ENTER).ends(0).contains("Nothing to park."));
}

#[test]
fn the_filter_takes_words_globs_and_ages_and_ticks_only_what_it_shows() {
    let repo = three();
    branch(&repo, "spike/old", "Try a cache", 100 * DAY);
    branch(&repo, "spike/new", "Try a queue", 9);
    let mut terminal = open(&repo, SMALL);
    terminal
        .at("Enter cleans up 1", " ")
        .at("Enter leaves all", "a")
        .at("Enter cleans up 1 ·", "/");
    terminal.shows("Enter keeps it");
    let mut shown = |typed: &str| {
        terminal.press(&format!("\x15{typed}"));
        let screen = terminal.drawn(|screen| screen.contains(&format!("\n/ {typed}\n")));
        let names = ["fix/currency", "feat/search", "fix/retry", "spike/old", "spike/new"];
        names.into_iter().filter(|name| screen.contains(&format!("] {name}"))).collect::<Vec<_>>()
    };
    assert_eq!(shown("FUZZY"), ["feat/search"]);
    assert_eq!(shown("fix/*"), ["fix/currency", "fix/retry"]);
    assert_eq!(shown(">3m"), [""; 0]);
    assert_eq!(shown("spike/* >30d"), ["spike/old"]);
    terminal
        .press(ENTER)
        .at("/ filter: spike", "a")
        .at("drops 1 unlanded", "/")
        .at("Esc clears", ESC);
    terminal.at("[ ] spike/new", ENTER).at("Enter accepts", ESC).ends(130);
    let left = repo.git(&["branch", "--format=%(refname:short)"]);
    assert_eq!(left, "feat/search\nfix/retry\nmain\nspike/new");
    repo.wrapup(&["undo", "--yes"]).ok().says("Restored 2 branches");
}

#[test]
fn a_question_mark_shows_the_evidence_of_the_row_under_the_cursor() {
    let repo = three();
    let mut terminal = open(&repo, SMALL);
    terminal.at("? evidence", "?").at("squash-merged into origin/main as", UP);
    let screen = terminal.drawn(|screen| screen.contains("explain branch:feat/search"));
    assert!(screen.contains("origin/main lacks") && !screen.contains("squash-merged"), "{screen}");
}

#[test]
fn a_note_keeps_the_ticks_and_one_confirmed_key_frees_what_undo_keeps() {
    let Some(_) = end_to_end::tool("python", "python3") else { return };
    let (repo, _server) = ordinary_day();
    repo.wrapup(&["apply", "--debris", "--yes"]).ok();
    merged(&repo, "later", "Finish it", 1);
    let kept =
        || repo.wrapup(&["log", "--json"]).ok().json()["operations"][0]["kept_bytes"].clone();
    let mut terminal = open(&repo, SMALL);
    terminal
        .at("> [x] later", " ")
        .at("Enter leaves all", "d")
        .at("What was decided?", "Retry thrice\r");
    terminal.at("[ ] later", "F").at("y frees it", ENTER).at("F frees it", "");
    assert!(kept().as_u64() > Some(2_000_000));
    terminal
        .press("F")
        .at("y frees it", "y")
        .shows("Freed 1 operation (2.0 MB")
        .at("[ ] later", ESC)
        .ends(130);
    assert_eq!(kept(), 0);
}

#[test]
fn a_long_unmarked_paste_is_drawn_a_few_times_and_not_for_each_letter() {
    let repo = three();
    let mut terminal = open(&repo, SMALL);
    let words = format!("{}end", "fix a.rs ".repeat(1_200));
    terminal.at("d decision", "d").at("What was decided?", "");
    let before = terminal.bytes_read();
    terminal.press(&words).shows("end\n").press(ESC).ends(130);
    assert!(terminal.bytes_read() - before < 100 * words.len());
}
