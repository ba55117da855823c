//! Tells the user's shell, editor and agent from the programs that they run.

use std::{ffi::OsString, path::Path};

use serde::{Deserialize, Serialize};

use crate::agents::{self, Agent};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// A shell that a person types into.
    Shell,
    Editor,
    Agent,
    /// A terminal, or a daemon that other work shares, whoever happened to start it.
    Fixture,
    /// It only runs something else: `sh -c`, `git`, `timeout`.
    Wrapper,
    Program,
}

const SHELLS: &str = "sh bash zsh fish dash ash ksh mksh csh tcsh nu pwsh elvish xonsh";
const EDITORS: &str = "vi vim nvim gvim view neovide emacs emacsclient nano micro hx helix kak \
    code codium cursor windsurf electron zed subl sublime_text kate gedit xcode \
    idea pycharm goland clion rustrover webstorm phpstorm rubymine rider";
/// Agents that are known by name alone.
const OTHER_AGENTS: &str = "aider opencode goose amp crush droid qwen";
const FIXTURES: &str = "tmux screen zellij mosh ssh sshd gpg dbus login systemd launchd less more man \
    alacritty kitty wezterm ghostty konsole xterm gnome foot terminal iterm2 gitstatusd \
    dockerd containerd conmon rootlessport slirp4netns pasta catatonit";
const WRAPPERS: &str = "git env timeout nice nohup time sudo doas xargs script bwrap";
const INTERPRETERS: &str = "node bun deno python python3";

impl Role {
    /// From a process's name and arguments. Also returns the agent that it is, if that is a described one.
    pub fn of(name: &str, arguments: &[OsString]) -> (Self, Option<&'static Agent>) {
        let arguments: Vec<_> = arguments.iter().map(|word| word.to_string_lossy()).collect();
        let program = arguments.first().map(|word| stem(word));
        let is_interpreter = program.as_ref().is_some_and(|name| lists(INTERPRETERS, name));
        // Gemini CLI starts itself again, with an option for Node.js.
        let script = arguments.iter().skip(1).find(|word| !word.starts_with("--"));
        let script = script.filter(|_| is_interpreter);
        let names = [Some(stem(name)), program.clone(), script.map(|word| stem(word))];
        let is = |list| names.iter().flatten().any(|name| lists(list, name));
        let runs_from =
            |folder| arguments.iter().take(2).chain(script).any(|word| word.contains(folder));

        let agent = agents::ALL.into_iter().find(|agent| {
            is(agent.program) || agent.install_folders.iter().any(|it| runs_from(*it))
        });
        let role = if is(OTHER_AGENTS) || agent.is_some() {
            Self::Agent
        } else if is(EDITORS) || runs_from("/.vscode-server/") || runs_from("/.cursor-server/") {
            Self::Editor
        } else if is(SHELLS) && is_interactive(arguments.get(1..).unwrap_or_default()) {
            Self::Shell
        } else if is(SHELLS) || is(WRAPPERS) {
            Self::Wrapper
        } else if is(FIXTURES) {
            Self::Fixture
        } else {
            Self::Program
        };
        (role, agent)
    }

    /// Whether it is never to be stopped.
    pub fn is_spared(self) -> bool {
        !matches!(self, Self::Wrapper | Self::Program)
    }
}

fn lists(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == name)
}

/// "-zsh", "/usr/bin/vim.basic", "tmux: server" and "Code Helper" by the name that people know.
fn stem(program: &str) -> String {
    let file = Path::new(program).file_name().unwrap_or_default().to_string_lossy();
    let mut words = file.split(['-', '.', ':', ' ']).filter(|word| !word.is_empty());
    words.next().unwrap_or_default().to_lowercase()
}

/// A shell reads from the person unless it was given a script, or a command with `-c`.
fn is_interactive(arguments: &[std::borrow::Cow<'_, str>]) -> bool {
    let mut arguments = arguments.iter().map(AsRef::as_ref);
    while let Some(argument) = arguments.next() {
        match argument {
            "--init-file" | "--rcfile" | "--init-command" | "--execute" | "-C" | "-o" | "-O" => {
                arguments.next();
            }
            "--command" => return false,
            long if long.starts_with("--") => {}
            short if short.starts_with('-') && !short.contains('c') => {}
            _ => return false,
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::{Role::*, *};

    #[test]
    fn processes_are_known_by_what_they_are_called() {
        for (name, command, role) in [
            ("zsh", "-zsh", Shell),
            ("bash", "/bin/bash --init-file /x/shellIntegration-bash.sh", Shell),
            ("bash", "bash --norc -i", Shell),
            ("bash", "/bin/bash -lc ls", Wrapper),
            ("serve.sh", "/bin/sh ./serve.sh", Wrapper),
            ("git-wrapup", "git-wrapup survey", Wrapper),
            ("vim.basic", "vi notes.txt", Editor),
            ("Code Helper (Plugin)", "", Editor),
            ("node", "/home/u/.vscode-server/bin/1/node out/main.js", Editor),
            ("node", "node /usr/local/bin/gemini", Agent),
            ("node", "node --max-old-space-size=9 /usr/local/bin/gemini", Agent),
            ("2.1.358", "/home/u/.local/share/claude/versions/2.1.358", Agent),
            ("tmux: server", "tmux", Fixture),
            ("ssh-agent", "ssh-agent -s", Fixture),
            ("node", "node node_modules/.bin/vite", Program),
            ("python3", "python3 -m http.server", Program),
            ("tail", "tail claude.log", Program),
        ] {
            let arguments: Vec<_> = command.split_whitespace().map(OsString::from).collect();
            assert_eq!(Role::of(name, &arguments).0, role, "{command}");
        }
    }
}
