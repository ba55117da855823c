//! A session that is known only by its transcript. Its commands are really run.

use std::{thread, time::Duration};

use end_to_end::{
    Checkout, Run,
    agent_rows::{AgentRows, Maker, Use},
    binary,
};
use jiff::Timestamp;
use serde_json::Value;

pub struct Recorded {
    pub rows: AgentRows,
    cwd: Checkout,
}

/// Nobody acts within a few milliseconds of an agent's call, which is all that a file's time can tell.
fn pause() {
    thread::sleep(Duration::from_millis(30));
}

impl Recorded {
    pub fn begin(maker: Maker, cwd: &Checkout) -> Self {
        pause();
        Self {
            rows: AgentRows::begin(maker, &cwd.sandbox.path("home"), &cwd.path, Timestamp::now()),
            cwd: cwd.clone(),
        }
    }

    /// The rows of a call during which `happens` runs. They are not yet written.
    pub fn rows_of(&mut self, what: &Use, happens: &str) -> Vec<Value> {
        pause();
        let began = Timestamp::now();
        let output = self.cwd.sh(happens);
        let rows = self.rows.call(what, &output, began, Timestamp::now());
        pause();
        rows
    }

    pub fn ran(&mut self, command: &str) {
        let rows = self.rows_of(&Use::Shell(command), command);
        self.rows.add(&rows);
    }

    pub fn edited(&mut self, file: &str) {
        let rows = self
            .rows_of(&Use::Edit(&self.cwd.path.join(file), ""), &format!("echo more >> {file}"));
        self.rows.add(&rows);
    }

    /// As Claude Code would run it.
    pub fn wrapup(&self, args: &[&str]) -> Run {
        Run::of(
            self.cwd
                .command(binary("git-wrapup"))
                .args(args)
                .env("CLAUDE_CODE_SESSION_ID", &self.rows.id),
        )
    }
}
