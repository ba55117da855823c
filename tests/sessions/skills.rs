//! The skills: their form, and every command that they tell an agent to run.

use std::{collections::HashMap, fs};

use end_to_end::{Run, Sandbox, project_root};

use crate::stage::{Agent, Podman, Running};

fn read(skill: &str, file: &str) -> String {
    fs::read_to_string(project_root().join("skills/productivity").join(skill).join(file)).unwrap()
}

/// The lines of the skill's shell blocks. No command of it may stand anywhere else.
fn commands(skill: &str) -> Vec<String> {
    let text = read(skill, "SKILL.md");
    assert!(!text.contains("`git wrapup "), "{skill} has a command outside a block");
    let blocks = text.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    blocks.flat_map(str::lines).map(str::to_owned).collect()
}

/// Runs a command with its placeholders, the words in capitals, filled in.
#[track_caller]
fn run(agent: &Agent, command: &str, values: &HashMap<&str, String>) -> Run {
    let mut script = command.to_owned();
    for word in command
        .split(' ')
        .filter(|word| word.len() > 1 && word.chars().all(|c| c.is_ascii_uppercase() || c == '_'))
    {
        script = script.replace(word, &format!("'{}'", values[word]));
    }
    let run = Run::of(agent.command("sh").args(["-c", &script]));
    assert_eq!(run.code, Some(0), "{script}\n{}{}", run.stdout, run.stderr);
    run
}

#[test]
fn each_skill_has_the_form_that_agents_ask_for() {
    for skill in ["wrap-up", "coda"] {
        let (text, interface) = (read(skill, "SKILL.md"), read(skill, "agents/openai.yaml"));
        let front = text.strip_prefix("---\n").unwrap().split("\n---\n").next().unwrap();
        let field = |text: &str, key: &str| {
            text.lines()
                .find_map(|line| {
                    Some(line.trim().strip_prefix(key)?.trim_matches([' ', '"']).to_owned())
                })
                .unwrap()
        };
        assert_eq!(field(front, "name:"), skill);
        assert!((1..=1024).contains(&field(front, "description:").chars().count()));
        assert!((25..=64).contains(&field(&interface, "short_description:").chars().count()));
        assert!(
            !front.contains("disable-model-invocation")
                && !interface.contains("allow_implicit_invocation")
        );
    }
}

#[test]
fn every_command_of_wrap_up_runs() {
    let sandbox = Sandbox::new();
    let Some(podman) = Podman::start(&sandbox) else { return };
    let (repo, other) = (sandbox.repo("app"), sandbox.repo("api"));
    other.branch("work", "work.txt", "x");
    repo.sh(&format!("{} && {}", podman.import("trial:1"), Podman::create("trial", "trial:1", "")));
    repo.sh("mkdir ../tmp/scratch && echo next > ../tmp/next.md");
    let (agent, process) = (Agent::new(&repo, "unhooked"), Running::idle(&repo));
    let mut values = HashMap::from(
        [
            ("SCRATCH_PATH", "../tmp/scratch"),
            ("PID", &process.pid()),
            ("CONTAINER", "trial"),
            ("IMAGE", "trial:1"),
            ("HANDOFF_FILE", "../tmp/next.md"),
            ("URL", "https://forge.invalid/acme/app/pull/3"),
            ("REPOSITORY", "../api"),
            ("TEXT", "Retry three times."),
            ("WHERE", "AGENTS.md"),
            ("ID", "decision:retry-three-times"),
        ]
        .map(|(name, value)| (name, value.to_owned())),
    );
    let mut last = String::new();
    for command in commands("wrap-up") {
        if command.contains("discard") {
            values.insert("ID", "finding:retry-three-times-2".into());
        } else if command.contains("undo") {
            let (_, operation) = last.split_once("git wrapup undo ").unwrap();
            let operation = operation.chars().take_while(char::is_ascii_digit).collect();
            values.extend([("REPOSITORY", ".".into()), ("OPERATION", operation)]);
        }
        let run = run(&agent, &command, &values);
        if command.contains("survey") {
            let survey = run.json();
            let kinds: Vec<_> =
                survey["items"].as_array().unwrap().iter().map(|item| &item["kind"]).collect();
            for kind in [
                "path",
                "process",
                "container",
                "image",
                "handoff",
                "pr",
                "branch",
                "decision",
                "finding",
            ] {
                assert!(kinds.iter().any(|found| *found == kind), "no {kind} in {survey:#}");
            }
        }
        last = run.stdout;
    }
    assert!(repo.read("AGENTS.md").contains("Retry three times."));
    assert!(last.lines().last().unwrap().starts_with("/wrap-up"), "{last}");
}

#[test]
fn every_command_of_coda_runs() {
    let repo = Sandbox::new().repo("app");
    let stale = repo.wrapup(&["park", "Stale", "--next", "Read src/old.rs", "--json"]).ok().json();
    let agent = Agent::start(&repo, "agent");
    repo.branch("retry", "retry.rs", "x");
    let mut values = HashMap::from(
        [
            ("NEXT_ACTION", "Finish retry.rs"),
            ("CONTEXT", "Half done."),
            ("ITEM", "branch:retry"),
            ("TEXT", "It went well."),
            ("NAME", stale["record"].as_str().unwrap()),
            ("RECORD", "retry-budget"),
        ]
        .map(|(name, value)| (name, value.to_owned())),
    );
    let mut said = HashMap::new();
    for command in commands("coda") {
        let verb = command.split(' ').nth(2).unwrap().to_owned();
        values.insert(
            "TITLE",
            if command.contains("--confirmed") { "Other" } else { "Retry budget" }.into(),
        );
        said.entry(verb).or_insert(run(&agent, &command, &values).stdout);
    }
    assert!(said["survey"].contains("branch:retry") && said["parked"].contains("stale"));
    assert!(
        said["close"].lines().last().unwrap().starts_with("/coda resume "),
        "{}",
        said["close"]
    );
    let open = repo.wrapup(&["parked", "--json"]).ok().json();
    assert_eq!(open["records"].as_array().unwrap().len(), 1, "{open:#}");
}
