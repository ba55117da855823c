//! What one tool call made. This runs after every call, so it starts no process.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use serde_json::Value;

use super::shell::{self, IfThere, Step};
use crate::session::{
    baseline::Baseline,
    container::Engine,
    ledger::Claim,
    published,
    record::Session,
    scratch::{Bounds, Scratch},
    site::Site,
};

/// How long an agent may take between the end of a call and the start of its hook.
const LATENCY: Duration = Duration::from_secs(2);

pub struct Call<'a> {
    payload: &'a Value,
    session: &'a Session,
    cwd: &'a Path,
    here: Option<&'a Site>,
    /// The earliest time at which the call can have begun, if anything tells.
    since: Option<SystemTime>,
    /// Claims, each with the repository whose ledger it belongs in.
    made: Vec<(Option<Site>, Claim)>,
    touched: Vec<Site>,
}

/// What the call made, and the repositories that it ran git in.
pub fn read(
    payload: &Value,
    session: &Session,
    cwd: &Path,
    here: Option<&Site>,
) -> (Vec<(Option<Site>, Claim)>, Vec<Site>) {
    let by_duration = payload["duration_ms"]
        .as_u64()
        .and_then(|ms| SystemTime::now().checked_sub(Duration::from_millis(ms) + LATENCY));
    let since =
        by_duration.or(session.active).max(session.began.and_then(|began| began.try_into().ok()));
    let mut call =
        Call { payload, session, cwd, here, since, made: Vec::new(), touched: Vec::new() };
    if payload["tool_target_is_remote"] != true {
        call.read_tool();
    }
    (call.made, call.touched)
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
                for line in command.lines() {
                    let Some((verb, path)) =
                        line.strip_prefix("*** ").and_then(|rest| rest.split_once(": "))
                    else {
                        continue;
                    };
                    // "Add File" also replaces a file that is there.
                    let path = self.cwd.join(path.trim());
                    self.wrote(&path, verb == "Add File" && self.is_new(&path));
                }
            }
            "Bash" => {
                let output = response.as_str().or(response["stdout"].as_str()).unwrap_or_default();
                self.ran(command, &output[..output.floor_char_boundary(shell::MAX_READ)]);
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

    fn claim(&mut self, claim: Claim) {
        self.made.push((self.here.cloned(), claim));
    }

    /// Whether `path` was born during the call. A file system that keeps no time of birth proves nothing.
    fn is_new(&self, path: &Path) -> bool {
        self.is_during(birth(path))
    }

    fn is_during(&self, time: Option<SystemTime>) -> bool {
        self.since.is_some() && time >= self.since
    }

    fn wrote(&mut self, path: &Path, created: bool) {
        // Through a link, the file that was written is one that the call did not create.
        let created = created && !path.is_symlink();
        let Some(path) = path.canonicalize().ok().filter(|path| path.is_file() || path.is_dir())
        else {
            return;
        };
        let around = path.parent().and_then(Site::holding);
        if let Some(site) = around {
            return self.made.push((Some(site.clone()), Claim::Changes(site.root)));
        }
        let bounds = Bounds::read();
        let is_scratch = created
            && (bounds.is_temporary(&path)
                || super::scratchpad(self.payload).is_some_and(|pad| path.starts_with(pad)))
            && bounds.objection(&path, self.here).is_none();
        if is_scratch && is_handoff(&path) {
            self.claim(Claim::Handoff(path, self.here.map(Site::position)));
        } else if is_scratch {
            self.claim(Claim::Scratch(Scratch::created(path)));
        } else {
            self.claim(Claim::Wrote(path));
        }
    }

    fn ran(&mut self, command: &str, output: &str) {
        let steps = shell::steps(command, self.cwd);
        self.made_paths(&steps, output);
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
                self.touched.push(site);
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
            self.used_engine(&words.collect::<Vec<_>>());
        }
    }

    /// A recent birth alone proves little: a rewrite gives an old file one, and the person may have
    /// made the file just before. What is not proven is listed as written, with no action.
    fn made_paths(&mut self, steps: &[Step], output: &str) {
        let errors = self.payload["tool_response"]["stderr"].as_str().unwrap_or_default();
        let has_failed =
            [output, errors].iter().any(|it| it.contains("mkdir:") || it.contains("fatal:"));
        let is_timed = self.payload["duration_ms"].is_u64();
        let moves_files = steps.iter().any(Step::moves_files);
        let printed: Vec<_> =
            output.lines().map(str::trim).filter(|it| it.starts_with('/')).take(8).collect();
        let only_mktemp_printed =
            printed.len() <= steps.iter().filter(|it| it.program == "mktemp").count();
        let (mut seen, mut named) = (HashSet::new(), HashSet::new());
        for step in steps {
            let mut targets = step.targets();
            if step.program == "mktemp" {
                let if_there = if only_mktemp_printed { IfThere::Fails } else { IfThere::Adds };
                targets.extend(printed.iter().map(|path| (PathBuf::from(path), if_there)));
            }
            for (path, if_there) in targets {
                if !seen.insert(path.clone()) || !self.is_new(&path) {
                    continue;
                }
                let is_proven = match if_there {
                    IfThere::Fails => !has_failed,
                    IfThere::Takes => is_timed && birth(&path) >= self.session.active,
                    IfThere::Adds => false,
                };
                let is_proven = is_proven && !moves_files && !named.contains(&path);
                if is_proven || path.is_file() || Site::holding(&path).is_some() {
                    self.wrote(&path, is_proven);
                }
            }
            if step.program != "rm" {
                named.extend(step.arguments.iter().map(|word| step.path(word)));
            }
        }
    }

    /// Claims the worktree if it is new, and the named branches if they moved.
    fn used_git(&mut self, site: &Site, names: &[String]) {
        if site.is_linked() && self.is_new(&site.git_dir) {
            self.made.push((Some(site.clone()), Claim::Worktree(site.root.clone())));
        }
        for name in names.iter().cloned() {
            // Anything else in a command stays out of the ledger, even if it happens to name a file.
            let is_plain = !name.starts_with('/') && !name.contains("..");
            let found = fs::metadata(site.common_dir.join("refs/heads").join(&name)).ok();
            if is_plain
                && self.is_during(
                    found.filter(fs::Metadata::is_file).and_then(|file| file.modified().ok()),
                )
            {
                self.made.push((Some(site.clone()), Claim::Branch(name)));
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
    fn used_engine(&mut self, words: &[&str]) {
        let Some((Ok(stock), since)) =
            Engine::find().ok().map(|engine| engine.stock()).zip(self.since)
        else {
            return;
        };
        let before = self.here.and_then(|site| Baseline::read(&site.common_dir, &self.session.id));
        let before =
            before.and_then(|baseline| baseline.engine).filter(|before| before.host == stock.host);
        let since =
            since.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs() as i64;
        let was_there = |id: &String| before.as_ref().map(|before| before.ids.contains(id));
        for container in stock.containers {
            let is_new = container.created >= since && was_there(&container.id) != Some(true);
            if is_new && words.iter().any(|word| container.is_called(word)) {
                self.claim(Claim::Container(container.id));
            }
        }
        for image in stock.images {
            // An image that was pulled is as old as its build.
            let is_new = was_there(&image.id).map_or(image.created >= since, |there| !there);
            if is_new && words.iter().any(|word| image.is_called(word)) {
                self.claim(Claim::Image(image.id));
            }
        }
    }
}

fn birth(path: &Path) -> Option<SystemTime> {
    fs::symlink_metadata(path).and_then(|found| found.created()).ok()
}

fn is_handoff(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.ends_with(".md")
        && ["handoff", "hand-off", "handover"].iter().any(|word| name.contains(word))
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
