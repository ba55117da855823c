//! What one tool call made. This runs after every call, so it starts no process.

use std::{fs, path::Path, time::Duration};

use jiff::Timestamp;
use serde_json::Value;

use super::shell::{self, Step};
use crate::session::{
    account::Session, baseline::Baseline, container::Engine, dated, ledger::Claim, published,
    site::Site,
};

/// How long an agent may take between the end of a call and the start of its hook.
const LATENCY: Duration = Duration::from_secs(2);
const PULLED: &str = "Status: Downloaded newer image for ";

#[derive(Default)]
pub struct News {
    /// Claims, each with the repository whose ledger it belongs in.
    pub made: Vec<(Option<Site>, Claim)>,
    /// The repositories that the call ran git in.
    pub touched: Vec<Site>,
}

pub struct Call<'a> {
    pub payload: &'a Value,
    pub session: &'a Session,
    cwd: &'a Path,
    pub here: Option<&'a Site>,
    /// The earliest time at which the call can have begun, if anything tells.
    since: Option<Timestamp>,
    /// The latest, if the agent says how long it took.
    pub begun_by: Option<Timestamp>,
    pub news: News,
}

pub fn read(payload: &Value, session: &Session, cwd: &Path, here: Option<&Site>) -> News {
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
            "Write" | "Edit" | "MultiEdit" | "NotebookEdit" => {
                if let Some(path) = input["file_path"].as_str().or(input["notebook_path"].as_str())
                {
                    let path = self.cwd.join(path);
                    let is_write = self.payload["tool_name"] == "Write";
                    let created = response["type"]
                        .as_str()
                        .map_or_else(|| is_write && self.is_new(&path), |kind| kind == "create");
                    self.wrote(&path, created);
                }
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
            "EnterWorktree" => {
                if let Some(site) = self.here {
                    self.used_git(site, site.position().branch.as_slice());
                }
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

    pub fn claim(&mut self, claim: Claim) {
        self.news.made.push((self.here.cloned(), claim));
    }

    /// Whether `path` may have been born during the call. Not on a file system that keeps no such time.
    pub fn is_new(&self, path: &Path) -> bool {
        self.is_during(birth(path))
    }

    fn is_during(&self, time: Option<Timestamp>) -> bool {
        self.since.is_some() && time >= self.since
    }

    fn ran(&mut self, command: &str, output: &str, errors: &str) {
        let steps = shell::steps(command, self.cwd);
        self.made_paths(&steps, output, errors);
        for step in &steps {
            // What the wrap-up commits is not new work, which would bring a closed session back to life.
            if ["git", "gh", "glab"].contains(&step.program.as_str())
                && !step.runs(&["git"], &["wrapup"])
                && let Some(site) =
                    step.folder.canonicalize().ok().and_then(|folder| Site::holding(&folder))
            {
                // A command that only looks says nothing of who made what it sees.
                if let Some(names) = step.branches(site.position().branch) {
                    self.used_git(&site, &names);
                    self.added_worktrees(step);
                }
                self.news.touched.push(site);
            }
        }
        if steps.iter().any(|step| {
            step.runs(&["gh", "glab", "tea", "fj"], &["create", "new", "comment", "note"])
        }) {
            output.split_whitespace().for_each(|word| self.published(word));
        }
        let verbs = ["run", "create", "build", "pull", "import", "load", "commit"];
        let engine_steps: Vec<_> =
            steps.iter().filter(|step| step.runs(&["docker", "podman"], &verbs)).collect();
        if !engine_steps.is_empty() {
            let arguments = engine_steps.iter().flat_map(|step| &step.arguments);
            let words = arguments
                .filter_map(|word| word.rsplit('=').next())
                .chain(output.lines().map(str::trim));
            // An image that was pulled is as old as its build, and only Docker's word dates it.
            let lines = output.lines().chain(errors.lines());
            let pulled = lines.filter_map(|line| line.strip_prefix(PULLED)).map(str::trim);
            self.used_engine(&words.collect::<Vec<_>>(), &pulled.collect::<Vec<_>>());
        }
    }

    /// Claims the worktree if it is new, and the named branches if they moved.
    fn used_git(&mut self, site: &Site, names: &[String]) {
        if site.is_linked() && self.is_new(&site.git_dir) {
            self.news.made.push((Some(site.clone()), Claim::Worktree(site.root.clone())));
        }
        // Anything else in a command stays out of the ledger, even if it happens to name a file.
        for name in names.iter().filter(|name| !name.starts_with('/') && !name.contains("..")) {
            let file = fs::metadata(site.common_dir.join("refs/heads").join(name)).ok();
            let moved = file.filter(fs::Metadata::is_file).and_then(|file| dated(file.modified()));
            if self.is_during(moved) {
                self.news.made.push((Some(site.clone()), Claim::Branch(name.clone())));
            }
        }
    }

    fn added_worktrees(&mut self, step: &Step) {
        if step.runs(&["git"], &["worktree"]) {
            let folders =
                step.arguments.iter().filter_map(|word| step.path(word).canonicalize().ok());
            for site in folders.filter_map(|folder| Site::at(&folder)).filter(Site::is_linked) {
                self.used_git(&site, site.position().branch.as_slice());
            }
        }
    }

    fn published(&mut self, word: &str) {
        if let Some(url) = published::address(word) {
            self.claim(Claim::Url(url));
        }
    }

    /// Asks the engine, which takes far less time than the command that called for it did.
    fn used_engine(&mut self, words: &[&str], pulled: &[&str]) {
        let Some(since) = self.since.map(|since| since.as_second()) else { return };
        let Ok(stock) = Engine::find().and_then(|engine| engine.stock()) else { return };
        let before = self.here.and_then(|site| Baseline::read(&site.common_dir, &self.session.id));
        let is_new = |id: &str, created: i64| {
            let was_there = before.as_ref().and_then(|before| before.had(&stock.host, id));
            created >= since && was_there != Some(true)
        };
        for container in &stock.containers {
            let is_named = words.iter().any(|word| container.is_called(word));
            if is_named && is_new(&container.id, container.created) {
                self.claim(Claim::Container(container.id.clone()));
            }
        }
        for image in &stock.images {
            let is_among = |words: &[&str]| words.iter().any(|word| image.is_called(word));
            if is_among(words) && is_new(&image.id, image.created)
                || is_among(pulled) && is_new(&image.id, since)
            {
                self.claim(Claim::Image(image.id.clone()));
            }
        }
    }
}

pub fn birth(path: &Path) -> Option<Timestamp> {
    dated(fs::symlink_metadata(path).ok()?.created())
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
