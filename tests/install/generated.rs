//! Docs that are made from the program. `WRAPUP_UPDATE=1` writes them anew.

use std::fs;

use end_to_end::{Sandbox, project_root};

#[track_caller]
fn assert_current(file: &str, text: &str) {
    let path = project_root().join(file);
    if std::env::var_os("WRAPUP_UPDATE").is_some() {
        fs::write(&path, text).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == text,
        "{file} is stale: run this test with WRAPUP_UPDATE=1"
    );
}

#[test]
fn the_command_reference() {
    let here = Sandbox::new().at("tmp");
    let help = |words: &[&str]| here.wrapup(&[words, &["--help"]].concat()).ok().stdout;
    let section = |name: &str, help: &str| {
        let lines: Vec<&str> = help.lines().map(str::trim_end).collect();
        format!("\n## {name}\n\n```text\n{}\n```\n", lines.join("\n"))
    };
    let overview = help(&[]);
    let groups = overview.split_once("Every day:\n").unwrap().1.split_once("Options:").unwrap().0;
    let listed: Vec<_> =
        groups.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).collect();
    let all = here.wrapup(&["complete", ""]).ok().stdout;
    for command in all.lines().filter_map(|line| line.split('\t').next()) {
        assert!(
            listed.contains(&command) || command == "help" || command.starts_with('-'),
            "{command} is in no group"
        );
    }
    let mut text = "# Command reference\n\nGenerated from `git-wrapup COMMAND --help`, and checked by a test.\n".to_owned();
    text += &section("git wrapup", &overview);
    text.extend(listed.into_iter().map(|name| section(name, &help(&[name]))));
    assert_current("docs/commands.md", &text);
}

#[test]
fn the_schema_describes_a_real_survey() {
    let repo = Sandbox::new().repo("project");
    let schema = repo.wrapup(&["survey", "--schema"]).ok();
    assert_current("docs/survey.schema.json", &schema.stdout);

    repo.branch("done", "done.txt", "done");
    repo.squash("done");
    repo.worktree("tree", "done");
    repo.branch("live", "live.txt", "live");
    repo.wrapup(&["note", "decision", "Retry three times"]).ok();
    let mut survey = repo.survey().0;
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.add_resource("urn:survey", schema.json()).unwrap();
    let schema = compiler.compile("urn:survey", &mut schemas).unwrap();
    schemas.validate(&survey, schema).unwrap();
    survey["items"][0]["state"] = "finished".into();
    assert!(schemas.validate(&survey, schema).is_err());
}
