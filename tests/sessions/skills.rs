//! The skills: their form, and every command that they tell an agent to run.

use std::{collections::HashMap, fs};

use end_to_end::{Run, Sandbox, project_root};

use crate::{brief::old_clone, stage::Agent};

fn read(skill: &str, file: &str) -> String {
    fs::read_to_string(project_root().join("skills/productivity").join(skill).join(file)).unwrap()
}

/// The skill's shell blocks, each of which is one call. No command of it may stand anywhere else.
fn calls(skill: &str) -> Vec<String> {
    let text = read(skill, "SKILL.md");
    assert!(!text.contains("`git wrapup "), "{skill} has a command outside a block");
    text.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap().to_owned()).collect()
}

/// Runs a call with its placeholders, the words in capitals, filled in. Every line has to succeed.
#[track_caller]
fn run(agent: &Agent, call: &str, values: &[(&str, &str)]) -> Run {
    let values: HashMap<_, _> = values.iter().copied().collect();
    let is_placeholder =
        |word: &str| word.len() > 1 && word.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    let fill =
        |word| if is_placeholder(word) { format!("'{}'", values[word]) } else { word.to_owned() };
    let lines = call.lines().map(|line| line.split(' ').map(fill).collect::<Vec<_>>().join(" "));
    Run::of(agent.command("sh").args(["-ec", &lines.collect::<Vec<_>>().join("\n")])).ok()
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
fn wrap_up_takes_two_calls_in_an_old_clone() {
    let repo = old_clone();
    repo.branch("retry", "retry.rs", "x");
    repo.write("../tmp/scratch/log", "x");
    let agent = Agent::new(&repo, "unhooked");
    let [survey, act, correct, evidence] = &calls("wrap-up")[..] else { panic!("not four blocks") };

    let surveyed =
        run(&agent, survey, &[("TEXT", "Retry three times."), ("SCRATCH_PATH", "../tmp/scratch")]);
    let surveyed = surveyed
        .says("| Retry three times.")
        .says("tmp/scratch")
        .says("park --item branch:retry")
        .says("still open");
    assert!(surveyed.stdout.len() < 3_000, "{}", surveyed.stdout);
    run(&agent, evidence, &[("ID", "decision:retry-three-times")]);

    let values = [
        ("ID", "decision:retry-three-times"),
        ("NOTE", "finding:retry-three-times-2"),
        ("ITEM", "branch:retry"),
        ("TITLE", "Retry budget"),
        ("NEXT_ACTION", "go on"),
        ("CONTEXT", "Half done."),
        ("TEXT", "It went well."),
    ];
    let done = run(&agent, &act.replace("discard ID", "discard NOTE"), &values)
        .says("is not committed")
        .says("?\nIf so:");
    assert!(done.stdout.lines().last().unwrap().starts_with("/coda resume "), "{}", done.stdout);

    let corrected =
        run(&agent, correct, &[("RECORD", "retry-budget"), ("NEXT_ACTION", "Finish retry.rs")]);
    let record = corrected.stdout.lines().last().unwrap().strip_prefix("/coda resume ").unwrap();
    repo.wrapup(&["show", record]).ok().says("Finish retry.rs").says("Half done.");
}

#[test]
fn every_command_of_coda_runs() {
    let repo = Sandbox::new().repo("app");
    repo.wrapup(&["park", "Retry budget", "--next", "Read src/retry.rs"]).ok();
    let agent = Agent::start(&repo, "agent");
    for call in calls("coda") {
        run(&agent, &call, &[("RECORD", "retry-budget")]).says("Read src/retry.rs");
    }
    assert_eq!(repo.wrapup(&["parked", "--json"]).ok().json()["records"], serde_json::json!([]));
}
