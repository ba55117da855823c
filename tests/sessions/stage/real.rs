//! A real agent, and the calls that make it do things.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use end_to_end::{Checkout, agent_rows::Maker, tool};
use serde_json::json;

use super::model::{Call, Model, SUBTASK, TASK};

pub struct RealAgent {
    maker: Maker,
    program: PathBuf,
}

impl RealAgent {
    pub fn find(maker: Maker) -> Option<Self> {
        Some(Self { maker, program: tool("agents", &maker.program())? })
    }

    /// Its every request goes to the model, which refuses those meant for other hosts.
    pub fn command(&self, repo: &Checkout, model: &Model) -> Command {
        let mut command = repo.command(&self.program);
        let to_model = [
            "HTTP_PROXY",
            "HTTPS_PROXY",
            "ALL_PROXY",
            "ANTHROPIC_BASE_URL",
            "GOOGLE_GEMINI_BASE_URL",
        ];
        command.envs(to_model.map(|name| (name, &model.url)));
        command.env("COPILOT_PROVIDER_BASE_URL", format!("{}/v1", model.url)).envs([
            ("NO_PROXY", "127.0.0.1"),
            ("ANTHROPIC_API_KEY", "none"),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            ("GEMINI_API_KEY", "none"),
            ("COPILOT_OFFLINE", "true"),
            ("COPILOT_MODEL", "gpt-4.1"),
        ]);
        command
    }

    /// Writes the settings that it needs, and returns the command for one session that asks no permission.
    pub fn session(&self, repo: &Checkout, model: &Model) -> Command {
        let (home, mut command) = (repo.sandbox.at("home"), self.command(repo, model));
        match self.maker {
            Maker::Claude => {
                command.args(["-p", TASK, "--permission-mode", "acceptEdits"]);
                command.args(["--allowedTools", "Bash", "Write", "EnterWorktree", "Agent"])
            }
            Maker::Codex => {
                let settings = format!(
                    "model = 'gpt-5.5'\nmodel_provider = 'script'\ncheck_for_update_on_startup = false\n[analytics]\nenabled = false\n\
                     [features]\nplugins = false\n[model_providers.script]\nname = 'script'\nbase_url = '{}/v1'\nwire_api = 'responses'\n",
                    model.url
                );
                home.write(".codex/config.toml", settings);
                command.args(["exec", "-s", "danger-full-access", TASK])
            }
            Maker::Gemini => {
                let security = json!({"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": false}});
                let settings =
                    json!({"security": security, "privacy": {"usageStatisticsEnabled": false}});
                home.write(".gemini/settings.json", settings.to_string());
                command.args([
                    "-m",
                    "gemini-2.5-pro",
                    "--yolo",
                    "-p",
                    TASK,
                    "--include-directories",
                ]);
                command.arg(repo.sandbox.path("tmp"))
            }
            Maker::Copilot => command.args(["--allow-all", "-p", TASK]),
        };
        command
    }

    pub fn shell(&self, command: &str) -> Call {
        match self.maker {
            Maker::Claude => ("Bash", json!({"command": command})),
            Maker::Codex => {
                ("exec_command", json!({"cmd": command, "login": false, "yield_time_ms": 30_000}))
            }
            Maker::Gemini => ("run_shell_command", json!({"command": command})),
            Maker::Copilot => {
                ("bash", json!({"command": command, "description": "Work", "initial_wait": 120}))
            }
        }
    }

    pub fn background(&self, command: &str) -> Call {
        let (name, mut input) = self.shell(command);
        let (key, value) = match self.maker {
            Maker::Claude => ("run_in_background", json!(true)),
            Maker::Codex => ("yield_time_ms", json!(250)),
            Maker::Gemini => ("is_background", json!(true)),
            Maker::Copilot => ("mode", json!("async")),
        };
        input[key] = value;
        (name, input)
    }

    pub fn write(&self, file: &Path) -> Call {
        match self.maker {
            Maker::Claude => ("Write", json!({"file_path": file, "content": "x"})),
            Maker::Codex => (
                "apply_patch",
                json!(format!(
                    "*** Begin Patch\n*** Add File: {}\n+x\n*** End Patch\n",
                    file.display()
                )),
            ),
            Maker::Gemini => ("write_file", json!({"file_path": file, "content": "x"})),
            Maker::Copilot => ("create", json!({"path": file, "file_text": "x"})),
        }
    }

    pub fn subagent(&self) -> Call {
        match self.maker {
            Maker::Claude => (
                "Agent",
                json!({"description": "Help", "prompt": SUBTASK, "run_in_background": false}),
            ),
            Maker::Codex => ("multi_agent_v1.spawn_agent", json!({"message": SUBTASK})),
            Maker::Gemini => {
                ("invoke_agent", json!({"agent_name": "generalist", "prompt": SUBTASK}))
            }
            Maker::Copilot => (
                "task",
                json!({"name": "help", "description": "Help", "prompt": SUBTASK, "agent_type": "general-purpose", "mode": "sync"}),
            ),
        }
    }
}
