use std::path::PathBuf;

use end_to_end::{Checkout, Run, project_root, tool};

use crate::project::{
    assert_parked_and_resumed, billing, committed, eventually, open_threads, park, parked_aside,
};

/// Helix in a tmux of its own, set up as the manual says.
struct Helix {
    folder: Checkout,
    tmux: PathBuf,
}

impl Helix {
    fn start(folder: Checkout, file: &str) -> Option<Self> {
        let hx = tool("helix", "hx")?;
        let helix = Self { folder, tmux: tool("tmux", "tmux")? };
        install(&helix.folder);
        helix
            .tmux(&["new-session", "-d", "-x", "160", "-y", "50", hx.to_str().unwrap(), "-v", file])
            .ok();
        helix.sees("NOR");
        Some(helix)
    }

    fn tmux(&self, arguments: &[&str]) -> Run {
        let socket = self.folder.sandbox.path("tmux");
        Run::of(self.folder.command(&self.tmux).arg("-S").arg(socket).args(arguments))
    }

    fn types(&self, keys: &str) {
        self.tmux(&["send-keys", "-l", keys]).ok();
    }

    #[track_caller]
    fn shows(&self, what: &str, is_shown: impl Fn(&str) -> bool) {
        eventually(|| {
            let screen = self.tmux(&["capture-pane", "-p"]).stdout;
            is_shown(&screen).then_some(()).ok_or(format!("expected {what} in:\n{screen}"))
        });
    }

    #[track_caller]
    fn sees(&self, words: &str) {
        self.shows(words, |screen| screen.contains(words));
    }

    #[track_caller]
    fn is_at(&self, file: &str, line: u32) {
        let fits = |status: &str| {
            status.contains("NOR")
                && status.contains(file)
                && status.contains(&format!(" {line}:1"))
        };
        self.shows(&format!("{file}:{line}"), |screen| screen.lines().any(fits));
    }

    #[track_caller]
    fn has_one_buffer(&self) {
        self.types(" b");
        self.sees("1/1");
        self.types("\x1b");
        self.shows("no list", |screen| !screen.contains("1/1"));
    }

    /// Of the only thread, whose anchor is listed above it.
    #[track_caller]
    fn opens_record(&self) {
        self.types(" ml");
        self.sees("2/2");
        self.types("\t\r");
        self.shows("the record", |screen| {
            screen.lines().any(|line| line.contains("NOR") && line.contains("parked/"))
        });
    }

    /// Until the server has started, Helix turns its commands down.
    fn await_server(&self) {
        eventually(|| {
            self.types(":lsp-workspace-command coda.parked\r");
            let log =
                std::fs::read_to_string(self.folder.sandbox.path("home/.cache/helix/helix.log"));
            log.ok()
                .filter(|log| log.contains("\"result\":["))
                .ok_or("coda-lsp did not answer".into())
        });
    }
}

impl Drop for Helix {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}

fn install(folder: &Checkout) {
    let ours = project_root().join("editors/helix");
    folder
        .sh(&format!("mkdir -p ~/.config/helix && cp '{}'/*.toml ~/.config/helix", ours.display()));
}

#[test]
fn it_parks_hints_commits_and_resumes() {
    let repo = billing();
    // Started below the top, Helix names files relative to there.
    let Some(helix) = Helix::start(repo.sandbox.at("billing/src"), "retry.rs:4") else { return };
    helix.await_server();
    helix.types(" mp");
    helix.sees("## Next action");
    helix.types("icontinue");
    helix.sees("Where would you start");
    helix.types(" at src/retry.rs:6");
    helix.shows("no hint", |screen| {
        screen.contains("retry.rs:6") && !screen.contains("Where would")
    });
    helix.types("\x1b");
    helix.sees("NOR");
    helix.types(":w\r");
    helix.sees("written");
    helix.types(" mc");
    helix.sees("Parked 20");
    helix.is_at("retry.rs", 4);
    assert_eq!(committed(&repo).len(), 1);
    helix.has_one_buffer();

    helix.types(" ml");
    helix.sees("→ retry.rs:6");
    helix.types("\r");
    helix.is_at("retry.rs", 6);
    helix.types("gg");
    helix.opens_record();
    helix.types(" mr");
    helix.is_at("retry.rs", 6);
    assert_parked_and_resumed(&repo);
}

#[test]
fn it_parks_from_files_with_awkward_names_with_or_without_a_server() {
    for (file, keys) in [("[id] ü|$(x).rs", " mp"), ("it's $(touch x) `y`.txt", " mP")] {
        let repo = billing();
        repo.write(file, "one\ntwo\n");
        let Some(helix) = Helix::start(repo.clone(), &format!("{file}:2")) else { return };
        if keys == " mp" {
            helix.await_server();
        }
        helix.types(keys);
        helix.sees(&format!("{file}:2"));
        helix.types("iflush_queue");
        helix.shows("the answer in its section", |screen| {
            screen
                .split_once("## Next action")
                .is_some_and(|(_, rest)| rest.contains("flush_queue"))
        });
        assert!(!repo.path.join("x").exists());
    }
}

#[test]
fn a_draft_is_closed_when_it_is_discarded_and_stays_when_its_commit_fails() {
    let repo = billing();
    let Some(helix) = Helix::start(repo.clone(), "src/retry.rs:4") else { return };
    helix.await_server();
    helix.types(" mp");
    helix.sees("## Next action");
    helix.types(" mc");
    helix.sees("has no next action yet");
    helix.sees("## Next action");
    helix.types("inever mind\x1b");
    helix.shows("normal mode", |screen| screen.contains("NOR") && screen.contains("never mind"));
    helix.types(" md");
    helix.sees("Discarded the draft");
    helix.is_at("retry.rs", 4);
    helix.has_one_buffer();
    assert_eq!(open_threads(&repo), [""; 0]);

    // In any other buffer, the key closes nothing.
    helix.types("Ounsaved\x1b");
    helix.shows("normal mode", |screen| screen.contains("NOR") && screen.contains("unsaved"));
    helix.types(" md");
    helix.sees("is not a draft");
    helix.sees("unsaved");
}

#[test]
fn a_thread_of_another_worktree_is_resumed_only_from_there() {
    let repo = billing();
    let (side, _) = parked_aside(&repo);
    let Some(helix) = Helix::start(repo.clone(), "src/retry.rs") else { return };
    helix.await_server();
    helix.types(" ml");
    helix.sees("side · in");
    helix.types("\x1b");
    helix.shows("no list", |screen| !screen.contains("side · in"));
    helix.opens_record();
    helix.types(" mr");
    let command = format!("cd {}", side.path.display());
    helix.shows("the command first", |screen| screen.lines().any(|it| it.starts_with(&command)));
    assert_eq!(open_threads(&repo).len(), 1);
    helix.types(&format!(":{command}\r"));
    helix.sees("Current working directory is now");
    helix.types(" mr");
    helix.is_at(" src/side.rs", 2);
    assert_eq!(open_threads(&repo), [""; 0]);
}

#[test]
fn the_next_action_of_a_plan_is_parked_with_its_words() {
    let repo = billing();
    repo.write("PLAN.md", "# Plan\n\n## Next action\n\nwire up flush_queue\n");
    let Some(helix) = Helix::start(repo.clone(), "PLAN.md:5") else { return };
    helix.await_server();
    helix.types(" a");
    helix.sees("Park this next action");
    helix.types("\r");
    helix.sees("## Context");
    helix.types(" mc");
    helix.sees("Parked 20");
    helix.is_at("PLAN.md", 5);
    assert_eq!(
        (open_threads(&repo), committed(&repo).len()),
        (vec!["wire up flush_queue".into()], 1)
    );
}

#[test]
fn the_key_that_discards_keeps_the_edits_to_a_committed_record() {
    let repo = billing();
    park(&repo, "Retry", "fix src/retry.rs:6");
    let Some(helix) = Helix::start(repo, "src/retry.rs") else { return };
    helix.await_server();
    helix.opens_record();
    helix.types("Ocorrection\x1b");
    helix.shows("normal mode", |screen| screen.contains("NOR") && screen.contains("correction"));
    helix.types(" md");
    helix.sees("is committed already");
    helix.sees("correction");
}
