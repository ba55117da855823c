//! `--under`: every repository below a folder.

use end_to_end::{
    Checkout, Sandbox,
    terminal::{DOWN, ENTER, RIGHT, Terminal},
};
use serde_json::{Value, json};

/// A repository in `home/src`, with the merged branch `done`.
fn project(sandbox: &Sandbox, name: &str) -> Checkout {
    let folder = name.replace('/', "-");
    let repo = sandbox.repo(&folder);
    repo.commit(".gitignore", "build\n", "Ignore");
    repo.branch("done", "done.txt", "done");
    repo.squash("done");
    repo.sh(&format!("mkdir -p $(dirname ~/src/{name}); mv ../{folder} ~/src/{name}"));
    sandbox.at(format!("home/src/{name}"))
}

/// `api`, with a merged worktree of 2 MB whose folder sorts before it; and `team/web`, with live work.
fn machine() -> (Checkout, Checkout, Checkout) {
    let sandbox = Sandbox::new();
    let (api, web) = (project(&sandbox, "api"), project(&sandbox, "team/web"));
    let tree = api.worktree("home/src/a-tree", "done");
    tree.write("build/out", Vec::from_iter((0..2_000_000).map(|_| fastrand::u8(..))));
    web.branch("live", "live.txt", "live");
    web.sh("echo idea >> README.md; git stash -q");
    (sandbox.at("home"), api, web)
}

fn under(home: &Checkout, args: &[&str]) -> end_to_end::Run {
    home.wrapup(&[args, &["--under", "src"]].concat())
}

fn names(survey: &Value) -> Vec<&str> {
    survey["repositories"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["name"].as_str().unwrap())
        .collect()
}

#[test]
fn each_repository_has_one_row_and_a_linked_worktree_counts_as_its_own() {
    let (home, api, web) = machine();
    web.wrapup(&["park", "Idea", "--next", "fix a.rs", "--item", "issue:3"]).ok();
    let survey = under(&home, &["survey", "--json"]).ok().json();
    assert_eq!(names(&survey), ["api", "web"]);
    let counts = |at: usize| {
        json!(["debris", "live", "only_here", "parked"].map(|it| &survey["repositories"][at][it]))
    };
    assert_eq!((counts(0), counts(1)), (json!([1, 0, 0, 0]), json!([1, 2, 2, 1])));
    assert_eq!(survey["repositories"][0]["bytes"].as_u64().unwrap() / 100_000, 20);

    let text = under(&home, &["survey"]).ok().says("apply --debris --under ~/src").stdout;
    let rows: Vec<String> = text
        .lines()
        .take(3)
        .map(|it| it.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    assert_eq!(
        rows,
        ["Repositories (2)", "api 1 debris (2.0 MB)", "web 2 only here 2 live 1 debris 1 parked"]
    );
    let stash = &web.rev("refs/stash")[..7];
    under(&home, &["survey", "--full"])
        .ok()
        .says("branch:done@api")
        .says(&format!("stash:{stash}@web"));
    under(&home, &["explain", &format!("stash:{stash}@web")]).ok().says("is in-flight");
    // From inside one of them, its ids have no label.
    assert!(api.survey_with(&["--under", ".."]).find("branch:done").is_some());
}

#[test]
fn what_is_no_project_of_the_persons_is_passed_over_and_a_broken_one_costs_only_itself() {
    let (home, api, _) = machine();
    api.sh("git init -q plugins/inner; git -C plugins/inner commit -q --allow-empty -m Begin; git submodule -q add ../api.git module");
    home.sh("cd src; git init -q .hidden/one; git init -q node_modules/two; git init -q --bare three.git; ln -s . loop");
    home.sh("mkdir src/broken; echo 'gitdir: /nowhere' > src/broken/.git");
    let survey = home.survey_with(&["--under", "src", "--offline"]).0;
    assert_eq!(names(&survey), ["api", "inner", "web"]);
    assert!(survey["unchecked"].to_string().contains("src/broken"));
    home.wrapup(&["survey", "--under", "nowhere"]).exits(1).says("nowhere is not a folder");
    home.wrapup(&["survey", "--under", "../tmp"]).exits(1).says("there is no repository below");
    home.wrapup(&["--under", "src", "apply", "--debris", "--yes"])
        .exits(2)
        .says("after the command");
}

#[test]
fn apply_log_undo_and_free_work_across_them() {
    let (home, api, web) = machine();
    web.wrapup(&["discard", "live", "--yes"]).ok();
    let sweep = || under(&home, &["apply", "--debris", "--yes"]).ok();
    sweep().says("Deleted 2 branches: done@api, done@web").says("`git wrapup undo --under ~/src`");
    let log = under(&home, &["log", "--json"]).ok().json();
    let operations = log["operations"].as_array().unwrap();
    let of_api = operations.iter().find(|it| it["repo"] == json!(api.path)).unwrap();
    assert!(operations.len() == 3 && of_api["kept_bytes"].as_u64() > Some(2_000_000), "{log:#}");
    under(&home, &["log"]).ok().says("keeps 2.0 MB").says("web    2");

    // The earlier clean-up in one of them is not part of it.
    under(&home, &["undo", "--yes"]).ok().says("Restored branch done@web");
    assert_eq!(
        [api.has_branch("done"), web.has_branch("done"), web.has_branch("live")],
        [true, true, false]
    );
    sweep();
    under(&home, &["undo", "--yes", "--item", "live@web"]).ok();
    assert!(web.has_branch("live") && !web.has_branch("done"));

    under(&home, &["free"]).exits(1).says("add --yes");
    under(&home, &["free", "--yes"]).ok().says("Freed 2 operations (2.0 MB");
    under(&home, &["undo", "--yes"]).exits(1).says("nothing to undo");
}

#[test]
fn parked_lists_the_records_of_all_and_a_registered_folder_stands_for_its_repositories() {
    let (home, api, web) = machine();
    under(&home, &["parked"]).ok().says("Nothing is parked.");
    api.wrapup(&["park", "Schema", "--next", "fix schema.rs"]).ok();
    web.wrapup(&["park", "Menu", "--next", "fix menu.ts"]).ok();
    under(&home, &["parked"])
        .ok()
        .says("In api:")
        .says("fix schema.rs")
        .says("In web:")
        .says("fix menu.ts");
    home.sh("git config --global wrapup.repo '~/src'");
    let records = home.wrapup(&["parked", "--all", "--json"]).ok().json()["records"].clone();
    assert_eq!(json!([records[0]["repo"], records[1]["repo"]]), json!([api.path, web.path]));
}

#[test]
fn the_ritual_has_a_row_for_each_that_opens() {
    let (home, api, web) = machine();
    let mut terminal = Terminal::run(&home, &["--under", "src"]);
    terminal.at("> [x] ▸ api", &format!("{DOWN}{RIGHT}")).at("[ ]   live@web", " ");
    terminal.at("Enter cleans up 1 ", ENTER).at("Enter accepts", "x").at("leave unparked", "a\r");
    let said = terminal.at("write down", ENTER).ends(0);
    assert!(!api.has_branch("done") && web.has_branch("done") && web.has_branch("live"), "{said}");
    assert!(said.ends_with("Next time: git wrapup --under ~/src"), "{said}");
}

#[test]
fn the_command_for_what_was_not_selected_covers_the_same_folder() {
    let repo = end_to_end::Sandbox::new().repo("api");
    repo.branch("done", "done.txt", "done");
    repo.git(&["push", "-qu", "origin", "done"]);
    repo.squash("done");
    repo.sh("mkdir ~/src; mv ../api ~/src");
    let home = repo.sandbox.at("home");
    home.wrapup(&["apply", "--debris", "--yes", "--under", "src"])
        .ok()
        .says("run `git wrapup apply ID --under ~/src`");
}
