//! One session from its first hook to its last, beside another that stays live.

use end_to_end::Sandbox;

use crate::stage::{Agent, Podman, Running};

#[test]
fn after_the_wrap_up_exactly_the_confirmed_things_are_gone() {
    let Some(_) = end_to_end::tool("python", "python3") else { return };
    let sandbox = Sandbox::new();
    let Some(podman) = Podman::start(&sandbox) else { return };
    let [app, api, docs] = ["app", "api", "docs"].map(|name| sandbox.repo(name));
    app.commit("docs/adr/0001-start.md", "# Start\n", "Record the first decision");
    app.git(&["push", "-q"]);
    app.sh(&podman.import("base:1"));

    let (mut agent, neighbour) = (Agent::start(&app, "agent"), Agent::start(&app, "neighbour"));
    let mut servers = Vec::new();
    for (who, name) in [(&agent, "retry"), (&neighbour, "theirs")] {
        who.bash(&format!("git worktree add -q -b {name} ../{name}"));
        who.write(&sandbox.path(format!("{name}/{name}.rs")), "code");
        who.bash(&format!("cd ../{name} && git add . && git commit -qm Work"));
        app.squash(name);
        who.bash(&format!("mkdir $TMPDIR/{name} && echo data > $TMPDIR/{name}/data"));
        who.bash(&Podman::create(name, "base:1", ""));
        servers.push(Running::server(who.command("python3")));
    }
    for repo in [&api, &docs] {
        agent.cwd = repo.clone();
        agent.bash("git switch -qc fix && echo fix > fix.txt && git add . && git commit -qm Fix && git switch -q main");
        repo.squash("fix");
    }
    agent.cwd = app.clone();
    agent.write(&sandbox.path("tmp/unconfirmed.log"), "debris that the person keeps");
    agent.write(&sandbox.path("home/report.md"), "the deliverable");
    agent.bash("git wrapup note decision 'Retry three times.'");
    agent.bash("git wrapup note finding 'The cache never expires.'");

    let at = |path: &str, kind: &str| sandbox.at(path).id(kind);
    let confirmed = [
        (at("retry", "worktree"), "debris"),
        ("branch:retry".into(), "debris"),
        ("branch:fix@api".into(), "debris"),
        (servers[0].id(), "debris"),
        ("container:retry".into(), "debris"),
        (at("tmp/retry", "path"), "debris"),
        ("decision:retry-three-times".into(), "unrecorded"),
        ("finding:the-cache-never-expires".into(), "out-of-scope"),
    ];
    let declined = [
        ("branch:fix@docs".into(), "debris"),
        (at("tmp/unconfirmed.log", "path"), "debris"),
        (at("home/report.md", "path"), "in-flight"),
    ];
    let theirs = [
        at("theirs", "worktree"),
        "branch:theirs".into(),
        servers[1].id(),
        "container:theirs".into(),
        at("tmp/theirs", "path"),
    ];

    let survey = agent.survey(&["--all"]);
    for (id, state) in confirmed.iter().chain(&declined) {
        assert_eq!(survey.expect(id, state, "")["owner"], "this-session", "{id}");
    }
    for id in &theirs {
        let item = survey.expect(id, "in-flight", "");
        assert!(item["owner"] == "other-session" && item["action"].is_null(), "{item}");
    }
    assert_eq!(
        survey.items().len(),
        confirmed.len() + declined.len() + theirs.len(),
        "{:#}",
        survey.0
    );
    survey.expect(&servers[0].id(), "debris", &format!("port {}", servers[0].said));

    let ids: Vec<_> = confirmed.iter().map(|(id, _)| id.as_str()).collect();
    agent.wrapup(&[&["apply", "--yes"], &ids[..]].concat()).ok();
    assert!(agent.bash("git wrapup close").lines().last().unwrap().starts_with("/wrap-up"));
    agent.end();

    assert_eq!(app.git(&["branch", "--format=%(refname:short)"]), "main\ntheirs");
    assert_eq!([&api, &docs].map(|repo| repo.has_branch("fix")), [false, true]);
    assert_eq!(
        ["retry", "theirs", "home/report.md"].map(|path| sandbox.path(path).exists()),
        [false, true, true]
    );
    assert_eq!(
        ["retry", "theirs", "unconfirmed.log"].map(|name| sandbox.path("tmp").join(name).exists()),
        [false, true, true]
    );
    assert_eq!([servers[0].is_running(), servers[1].is_running()], [false, true]);
    assert_eq!(
        (podman.containers(), podman.images()),
        (vec!["theirs".to_owned()], vec!["base:1".to_owned()])
    );
    assert!(app.read("docs/adr/0002-retry-three-times.md").contains("Retry three times."));
    assert_eq!(app.sh("grep -rl 'The cache never expires' .scratch | wc -l").trim(), "1");
    assert_eq!(
        neighbour.survey(&[]).expect(&at("theirs", "worktree"), "debris", "")["owner"],
        "this-session"
    );
}
