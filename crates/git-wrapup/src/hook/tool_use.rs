//! What one tool call made. This runs after every call, so it starts no process.

use std::{fs, path::Path, time::Duration};

use jiff::Timestamp;
use serde_json::Value;

use super::{
    call::{Call, News},
    shell::{self, Step},
};
use crate::{
    forge::address::Address,
    session::{account::Session, baseline::Baseline, entry::Claim},
    system::{checkout::Checkout, engine::Engine, walk::dated},
};

/// How long an agent may take between the end of a call and the start of its hook.
const LATENCY: Duration = Duration::from_secs(2);
const PULLED: &str = "Status: Downloaded newer image for ";

pub fn read(payload: &Value, session: &Session, cwd: &Path, here: Option<&Checkout>) -> News {
    let took = payload["duration_ms"].as_u64().map(Duration::from_millis);
    let ago = |time: Duration| Timestamp::now().checked_sub(time).ok();
    let since = took.and_then(|took| ago(took + LATENCY)).or(session.active).max(session.began);
    let begun_by = took.and_then(ago);
    let mut call = Call { payload, session, cwd, here, since, begun_by, news: News::default() };
    if payload["tool_target_is_remote"] != true {
        call.read_tool();
    }
    call.news
}

impl Call<'_> {
    fn read_tool(&mut self) {
        let (input, response) = (&self.payload["tool_input"], &self.payload["tool_response"]);
        let command = input["command"].as_str().unwrap_or_default();
        match self.payload["tool_name"].as_str().unwrap_or_default() {
            name @ ("Write" | "Edit" | "MultiEdit" | "NotebookEdit") => {
                let path = input["file_path"].as_str().or(input["notebook_path"].as_str());
                let Some(path) = path.map(|path| self.cwd.join(path)) else { return };
                let created = response["type"].as_str().map(|kind| kind == "create");
                self.wrote(&path, created.unwrap_or_else(|| name == "Write" && self.is_new(&path)));
            }
            "apply_patch" => {
                let headers = command.lines().filter_map(|line| line.strip_prefix("*** "));
                for (verb, path) in headers.filter_map(|header| header.split_once(": ")) {
                    // "Add File" also replaces a file that is there.
                    let path = self.cwd.join(path.trim());
                    self.wrote(&path, verb == "Add File" && self.is_new(&path));
                }
            }
            "Bash" => {
                let output = response.as_str().or(response["stdout"].as_str()).unwrap_or_default();
                let errors = response["stderr"].as_str().unwrap_or_default();
                self.ran(command, shell::head(output), shell::head(errors));
            }
            "EnterWorktree" if let Some(checkout) = self.here => {
                self.used_git(checkout, checkout.position().branch.as_slice());
            }
            name if name.starts_with("mcp__")
                && ["create", "add_", "_write"].iter().any(|verb| name.contains(verb)) =>
            {
                let reads = input["method"].as_str().is_some_and(|method| method != "create");
                if let Some(url) = created_url(response).filter(|_| !reads) {
                    self.published(&url);
                }
            }
            _ => {}
        }
    }

    fn ran(&mut self, command: &str, output: &str, errors: &str) {
        let steps = shell::steps(command, self.cwd);
        self.made_paths(&steps, output, errors);
        for step in &steps {
            // What the wrap-up commits is not new work, which would bring a closed session back to life.
            if ["git", "gh", "glab"].contains(&step.program.as_str())
                && !step.runs(&["git"], &["wrapup"])
                && let Ok(folder) = step.folder.canonicalize()
                && let Some(checkout) = Checkout::holding(&folder)
            {
                // A command that only looks says nothing of who made what it sees.
                if let Some(names) = step.branches(checkout.position().branch) {
                    self.used_git(&checkout, &names);
                    self.added_worktrees(step);
                }
                self.news.touched.push(checkout);
            }
        }
        let verbs = ["create", "new", "comment", "note"];
        if steps.iter().any(|step| step.runs(&["gh", "glab", "tea", "fj"], &verbs)) {
            output.split_whitespace().for_each(|word| self.published(word));
        }
        let verbs = ["run", "create", "build", "pull", "import", "load", "commit"];
        let engine_steps = steps.iter().filter(|step| step.runs(&["docker", "podman"], &verbs));
        let arguments = engine_steps.flat_map(|step| &step.arguments);
        let mut words: Vec<_> = arguments.filter_map(|word| word.rsplit('=').next()).collect();
        if !words.is_empty() {
            words.extend(output.lines().map(str::trim));
            // An image that was pulled is as old as its build, and only Docker's word dates it.
            let lines = output.lines().chain(errors.lines());
            let pulled = lines.filter_map(|line| line.strip_prefix(PULLED)).map(str::trim);
            self.used_engine(&words, &pulled.collect::<Vec<_>>());
        }
    }

    /// Claims the worktree if it is new, and the named branches if they moved.
    fn used_git(&mut self, checkout: &Checkout, names: &[String]) {
        if checkout.is_linked() && self.is_new(&checkout.git_dir) {
            self.news.made.push((Some(checkout.clone()), Claim::Worktree(checkout.root.clone())));
        }
        // Anything else in a command stays out of the ledger, even if it happens to name a file.
        for name in names.iter().filter(|name| !name.starts_with('/') && !name.contains("..")) {
            let file = fs::metadata(checkout.common_dir.join("refs/heads").join(name)).ok();
            let moved = file.filter(fs::Metadata::is_file).and_then(|file| dated(file.modified()));
            if self.is_during(moved) {
                self.news.made.push((Some(checkout.clone()), Claim::Branch(name.clone())));
            }
        }
    }

    fn added_worktrees(&mut self, step: &Step) {
        if step.runs(&["git"], &["worktree"]) {
            let folders = step.arguments.iter().flat_map(|word| step.path(word).canonicalize());
            for checkout in folders.filter_map(|it| Checkout::at(&it)).filter(Checkout::is_linked) {
                self.used_git(&checkout, checkout.position().branch.as_slice());
            }
        }
    }

    fn published(&mut self, word: &str) {
        if let Some(url) = Address::cleaned(word) {
            self.claim(Claim::Url(url));
        }
    }

    /// Asks the engine, which takes far less time than the command that called for it did.
    fn used_engine(&mut self, words: &[&str], pulled: &[&str]) {
        let Some(since) = self.since.map(|since| since.as_second()) else { return };
        let Ok(inventory) = Engine::find().and_then(|it| it.inventory(true)) else { return };
        let before = self.here.and_then(|it| Baseline::read(&it.common_dir, &self.session.id));
        let is_new = |id: &str, created: i64| {
            let was_there = before.as_ref().and_then(|before| before.had(&inventory.host, id));
            created >= since && was_there != Some(true)
        };
        for container in &inventory.containers {
            let is_named = words.iter().any(|word| container.is_called(word));
            if is_named && is_new(&container.id, container.created) {
                self.claim(Claim::Container(container.id.clone()));
            }
        }
        for image in &inventory.images {
            let is_among = |words: &[&str]| words.iter().any(|word| image.is_called(word));
            if is_among(words) && is_new(&image.id, image.created)
                || is_among(pulled) && is_new(&image.id, since)
            {
                self.claim(Claim::Image(image.id.clone()));
            }
        }
    }
}

/// The address of the thing that an MCP tool answered with, which may be JSON inside a text block.
fn created_url(response: &Value) -> Option<String> {
    match response {
        Value::String(text) => created_url(&serde_json::from_str(text).ok()?),
        Value::Array(blocks) => blocks.iter().find_map(created_url),
        Value::Object(fields) => ["html_url", "web_url", "url"]
            .iter()
            .find_map(|key| Some(fields.get(*key)?.as_str()?.to_owned()))
            .or_else(|| ["content", "text"].iter().find_map(|key| created_url(fields.get(*key)?))),
        _ => None,
    }
}
