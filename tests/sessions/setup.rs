//! `setup`, in a home of the test's own.

use std::os::unix::fs::PermissionsExt;

use end_to_end::{Checkout, Sandbox, project_root};
use serde_json::{Value, json};

fn files(home: &Checkout) -> String {
    home.sh("find . -type f ! -name .gitconfig | sort")
}

#[test]
fn hooks_are_merged_into_settings_and_taken_out_without_a_trace() {
    let theirs = json!({
        "model": "opus", "env": {"KEY": "hunter2"},
        "hooks": {"Stop": [], "PostToolUse": [{"matcher": "Edit", "hooks": [{"type": "command", "command": "fmt"}]}]},
        "alwaysLast": 1.5,
    });
    let clean = serde_json::to_string_pretty(&theirs).unwrap() + "\n";
    for (target, file, skills, hooks) in [
        ("claude", ".claude/settings.json", ".claude/skills", 5),
        ("codex", ".codex/hooks.json", ".agents/skills", 4),
        ("gemini", ".gemini/settings.json", ".agents/skills", 2),
        ("copilot", ".copilot/hooks/git-wrapup.json", ".agents/skills", 1),
    ] {
        for before in [clean.clone(), clean.replace("  ", "\t").replace('\n', "\r\n")] {
            let home = Sandbox::new().at("home");
            home.write(file, &before);
            home.wrapup(&["setup", target, "--dry-run"]).ok().says("git-wrapup hook session-start");
            assert_eq!((files(&home), home.read(file)), (format!("./{file}"), before.clone()));

            let shown = home
                .wrapup(&["setup", target])
                .ok()
                .says("git-wrapup hook session-start")
                .says("wrap-up/SKILL.md");
            assert!(!shown.stdout.contains("hunter2"));
            let merged: Value = serde_json::from_str(&home.read(file)).unwrap();
            assert_eq!(
                (&merged["env"], &merged["hooks"]["PostToolUse"][0]),
                (&theirs["env"], &theirs["hooks"]["PostToolUse"][0])
            );
            assert_eq!(home.read(file).matches("git-wrapup hook").count(), hooks);
            let shipped =
                std::fs::read_to_string(project_root().join("skills/productivity/coda/SKILL.md"))
                    .unwrap();
            assert_eq!(home.read(format!("{skills}/coda/SKILL.md")), shipped);

            home.wrapup(&["setup", target]).ok().says("already set up");
            home.wrapup(&["setup", target, "--remove"]).ok();
            assert_eq!((files(&home), home.read(file)), (format!("./{file}"), before));
            home.wrapup(&["setup", target, "--remove"]).ok().says("nothing to remove");
        }
    }
}

#[test]
fn settings_keep_their_link_their_mode_and_a_reworded_hook() {
    let home = Sandbox::new().at("home");
    let own = json!({"hooks": {"SessionEnd": [{"hooks": [{"type": "command", "command": "git wrapup hook session-end; notify"}]}]}});
    home.write("dotfiles/settings.json", format!("\u{feff}{own}"));
    home.sh("chmod 600 dotfiles/settings.json && mkdir config && ln -s ../dotfiles/settings.json config/");
    home.sandbox.set_env("CLAUDE_CONFIG_DIR", home.path.join("config"));
    home.wrapup(&["setup", "claude"]).ok();
    assert_eq!(home.read("dotfiles/settings.json").matches("wrapup hook").count(), 5);
    home.wrapup(&["setup", "claude", "--remove"]).ok();

    let settings = home.path.join("config/settings.json");
    assert!(
        settings.is_symlink() && settings.metadata().unwrap().permissions().mode() & 0o777 == 0o600
    );
    assert_eq!(serde_json::from_str::<Value>(&home.read(settings)).unwrap(), own);
}

#[test]
fn settings_that_cannot_be_read_are_left_alone_and_nothing_is_installed() {
    for broken in
        ["{\"model\": \"opus\",\n// mine\n}", "[]", "{\"hooks\": {\"SessionEnd\": \"x\"}}"]
    {
        let home = Sandbox::new().at("home");
        home.write(".claude/settings.json", broken);
        home.wrapup(&["setup", "claude"])
            .exits(1)
            .says(".claude/settings.json")
            .says("nothing was changed");
        assert_eq!(
            (files(&home).as_str(), home.read(".claude/settings.json").as_str()),
            ("./.claude/settings.json", broken)
        );
    }
}

#[test]
fn any_folder_takes_the_skills_and_nobodys_own_work_is_overwritten() {
    let home = Sandbox::new().at("home");
    home.wrapup(&["setup", "claud"]).exits(2).says("./claud");
    home.write("taken/coda/SKILL.md", "somebody else's");
    home.wrapup(&["setup", "taken"]).exits(1).says("another skill");
    home.wrapup(&["setup", "taken", "--remove"]).ok();
    assert_eq!(files(&home), "./taken/coda/SKILL.md");

    home.wrapup(&["setup", "agent/skills"]).ok();
    assert!(home.read("agent/skills/wrap-up/agents/openai.yaml").contains("short_description"));
    home.write("agent/skills/coda/SKILL.md", "my edit");
    home.wrapup(&["setup", "agent/skills"]).exits(1).says("has been edited");
    home.wrapup(&["setup", "agent/skills", "--remove"]).ok().says("keep");
    assert_eq!(files(&home), "./agent/skills/coda/SKILL.md\n./taken/coda/SKILL.md");
}

#[test]
fn an_older_version_of_a_skill_is_replaced() {
    let Some(_) = end_to_end::tool("python", "python3") else { return };
    let home = Sandbox::new().at("home");
    home.write("skills/coda/SKILL.md", "older");
    let digest =
        home.sh("python3 -c 'import hashlib; print(hashlib.sha256(b\"older\").hexdigest())'");
    home.write(
        "skills/coda/.git-wrapup.json",
        json!({"version": 1, "files": {"SKILL.md": digest}}).to_string(),
    );
    home.wrapup(&["setup", "skills"]).ok();
    assert!(home.read("skills/coda/SKILL.md").starts_with("---\nname: coda"));
}

#[test]
fn ask_matt_learns_of_a_boundary_with_no_next_phase() {
    let home = Sandbox::new().at("home");
    home.wrapup(&["setup", "ask-matt"]).exits(1).says("no ask-matt skill");
    let skill = ".agents/skills/ask-matt/SKILL.md";
    home.write(skill, "# Router\n\n## Flows\n\n- one\n");
    home.wrapup(&["setup", "ask-matt"]).exits(1).says("no section on phase boundaries");

    let before =
        "# Router\n\n## Phase boundaries\n\n- Continue\n- `/compact`\n\n## Standalone\n\n- other\n";
    let cached = ".claude/plugins/cache/market/plugin/1.0.0/skills/engineering/ask-matt/SKILL.md";
    home.write(skill, before);
    home.write(cached, before);
    home.sh("mkdir .claude/skills && ln -s ~/.agents/skills/ask-matt .claude/skills/");
    home.wrapup(&["setup", "ask-matt"]).ok().says("no next phase");
    home.wrapup(&["setup", "ask-matt"]).ok().says("already set up");
    for copy in [skill, cached] {
        assert!(home.read(copy).contains("- `/compact`\n- **`/wrap-up`**"), "{}", home.read(copy));
    }
    home.wrapup(&["setup", "ask-matt", "--remove"]).ok();
    assert_eq!([home.read(skill), home.read(cached)], [before, before]);
}

#[test]
fn numbers_in_settings_stay_as_they_were_written() {
    let home = Sandbox::new().at("home");
    let before = "{\n  \"a\\\"1\": 1e3,\n  \"b\": 12345678901234567890123,\n  \"c\": -0.10,\n  \"d\": true\n}\n";
    home.write(".claude/settings.json", before);
    home.wrapup(&["setup", "claude"]).ok();
    home.wrapup(&["setup", "claude", "--remove"]).ok();
    assert_eq!(home.read(".claude/settings.json"), before);
}

#[test]
fn the_change_that_is_shown_holds_none_of_the_persons_settings() {
    for before in [r#"{"env": {"KEY": "hunter2"}}"#, "{\n  \"apiKeyHelper\": \"echo hunter2\"\n}\n"]
    {
        let home = Sandbox::new().at("home");
        home.write(".claude/settings.json", before);
        for args in [&["setup", "claude"][..], &["setup", "claude", "--remove"]] {
            let shown = home.wrapup(args).ok().says("git-wrapup hook session-start").stdout;
            assert!(!shown.contains("hunter2"), "{shown}");
        }
    }
}

#[test]
fn skills_that_agents_share_stay_until_the_last_is_removed() {
    let home = Sandbox::new().at("home");
    home.write("elsewhere/.gemini/settings.json", "{\n  // mine\n  \"theme\": \"dark\"\n}\n");
    home.sandbox.set_env("GEMINI_CLI_HOME", home.path.join("elsewhere"));
    for agent in ["codex", "gemini"] {
        home.wrapup(&["setup", agent]).ok();
    }
    let settings = home.read("elsewhere/.gemini/settings.json");
    assert!(settings.contains("// mine") && settings.contains("\"timeout\": 15000"), "{settings}");
    let skill = home.path.join(".agents/skills/wrap-up/SKILL.md");
    home.wrapup(&["setup", "codex", "--remove"]).ok();
    assert!(skill.exists());
    home.wrapup(&["setup", "gemini", "--remove"]).ok();
    assert!(!skill.exists());
}
