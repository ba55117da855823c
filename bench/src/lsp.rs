//! coda-lsp beside marksman, and each of its requests on a small and a large input.

use std::{
    cell::RefCell,
    fs,
    io::BufReader,
    path::Path,
    process::{Child, ChildStdout, Command, Stdio},
    time::{Duration, Instant},
};

use end_to_end::{Checkout, Sandbox, binary, lsp, tool};
use serde_json::{Value, json};

use crate::timing::{medians, row};

/// Each server finds one thing in it: marksman the broken link, and coda-lsp the next action.
const HANDOFF: &str = "# Handoff\n\nSee [[nowhere]].\n\n## Next action\n\ncarry on\n\n## Notes\n\n";
const NOTE: &str = "The retry budget is *half* wired up; `flush_queue` still blocks.\n\
    - Tried a [backoff](https://example.com/backoff), which hid the hang.\n\n";
const DAY: &str = "### Another day\n\nNext action: go on in src/retry.rs:1\n\n";
const DRAFT: &str = "## Context\n\nSee src/retry.rs:1\n\n## Next action\n\ncarry on\n\n## Notes\n";
/// The line of `carry on`.
const ANSWER: u32 = 6;

pub fn run() {
    let sandbox = Sandbox::new();
    let small = project(&sandbox, "small", 3, 1);
    let large = project(&sandbox, "large", 5_000, 1_000);
    let (short, long) = (handoff(2_000), handoff(5_000_000));
    small.write("handoff.md", &short);
    beside_marksman(&small, &short);
    if let Some(baseline) = std::env::var_os("CODA_LSP_BASELINE") {
        beside_baseline(&small, [&binary("coda-lsp"), Path::new(&baseline)], [&short, &long]);
    }

    println!();
    let mut editor = Editor::start(&small, small.command(binary("coda-lsp")));
    editor.open(&small.path.join("handoff.md"), &short);
    let editor = RefCell::new(editor);
    let [keystroke, empty] = medians(
        5_000,
        [&mut || editor.borrow_mut().keystroke(), &mut || {
            editor.borrow_mut().ask("none", json!({})).0
        }],
    );
    row("keystroke to diagnostic", keystroke, "an empty request", empty);

    println!("\nA handoff of 5 MB, beside one of 2 kB:");
    let file = small.path.join("handoff.md");
    compare([(&small, &file, short), (&small, &file, long)], false);

    println!("\nA draft among 5,000 records and 1,000 changed files, beside 3 and 1:");
    let draft = DRAFT.to_owned();
    let [few, many] =
        [&small, &large].map(|repo| repo.path.join(".git/wrapup/parked/2027-01-04-mine.md"));
    compare([(&small, &few, draft.clone()), (&large, &many, draft)], true);
}

fn handoff(bytes: usize) -> String {
    let day = format!("{DAY}{}", NOTE.repeat(10));
    format!("{HANDOFF}{}", day.repeat(bytes / day.len()))
}

fn project(sandbox: &Sandbox, name: &str, records: usize, changed: usize) -> Checkout {
    let repo = sandbox.init(name);
    repo.commit("src/retry.rs", "fn retry() {}\n", "Retry");
    for n in 0..changed {
        repo.write(format!("src/new_{n}.rs"), "");
    }
    for n in 0..records {
        let text = format!(
            "---\nsession: s\nstate: parked\n---\n\n## Context\n\n{NOTE}## Next action\n\nfix src/retry.rs:{n}\n"
        );
        repo.write(format!(".git/wrapup/parked/2026-01-01-thread-{n}.md"), text);
    }
    repo.sh("export GIT_INDEX_FILE=$PWD/.git/records; git --work-tree=.git/wrapup/parked add -A
        git update-ref refs/wrapup/records $(git commit-tree -m Records $(git write-tree))");
    repo
}

fn beside_marksman(repo: &Checkout, text: &str) {
    let Some(marksman) = tool("marksman", "marksman") else { return };
    let peer = || {
        let mut command = repo.command(&marksman);
        // What activating conda's environment would set.
        let prefix = marksman.ancestors().nth(2).unwrap();
        command.env("CONDA_PREFIX", prefix).env("DOTNET_ROOT", prefix.join("lib/dotnet"));
        command.arg("server");
        command
    };
    let first_diagnostic = |command: Command, peak: &mut f64| {
        let start = Instant::now();
        let mut editor = Editor::start(repo, command);
        editor.open(&repo.path.join("handoff.md"), text);
        let took = start.elapsed();
        *peak = editor.peak_megabytes();
        took
    };
    let (mut our_peak, mut their_peak) = (0.0, 0.0);
    let [ours, theirs] = medians(
        9,
        [&mut || first_diagnostic(repo.command(binary("coda-lsp")), &mut our_peak), &mut || {
            first_diagnostic(peer(), &mut their_peak)
        }],
    );
    row("start to first diagnostic", ours, "marksman", theirs);
    let share = their_peak / our_peak;
    println!(
        "{:<44} {our_peak:>7.1}MB   1/{share:.0} of marksman's ({their_peak:.1}MB)",
        "peak memory"
    );
}

/// Times this build beside another build of coda-lsp, by turns.
fn beside_baseline(repo: &Checkout, builds: [&Path; 2], [short, long]: [&str; 2]) {
    let file = repo.path.join("handoff.md");
    let opened = |build: &Path, file: &Path, text: &str| {
        let start = Instant::now();
        let mut editor = Editor::start(repo, repo.command(build));
        editor.open(file, text);
        (start.elapsed(), editor)
    };
    let start = |which: usize| opened(builds[which], &file, short).0;
    let [ours, theirs] = medians(301, [&mut || start(0), &mut || start(1)]);
    row("start to first diagnostic", ours, "the baseline", theirs);
    let draft = repo.path.join(".git/wrapup/parked/2027-01-04-mine.md");
    for (name, file, text) in
        [("2 kB", &file, short), ("5 MB", &file, long), ("a draft", &draft, DRAFT)]
    {
        let [mut ours, mut theirs] = builds.map(|build| opened(build, file, text).1);
        let [ours, theirs] = medians(5_000, [&mut || ours.keystroke(), &mut || theirs.keystroke()]);
        row(&format!("keystroke to diagnostic, in {name}"), ours, "the baseline", theirs);
    }
}

/// Times everything on a small and on a large input, each a repository, a file and its text.
fn compare(inputs: [(&Checkout, &std::path::PathBuf, String); 2], has_records: bool) {
    let mut editors =
        inputs.each_ref().map(|(repo, ..)| Editor::start(repo, repo.command(binary("coda-lsp"))));
    let mut time = |name: &str, step: &dyn Fn(&mut Editor, usize) -> Duration| {
        let [small, large] = &mut editors;
        let [small, large] = medians(15, [&mut || step(small, 0), &mut || step(large, 1)]);
        row(name, large, "the small one", small);
    };
    time("open to diagnostic", &|editor, which| editor.open(inputs[which].1, &inputs[which].2));
    time("keystroke to diagnostic", &|editor, _| editor.keystroke());

    let at = |line, character| json!({"line": line, "character": character});
    let path = if has_records { at(2, 8) } else { at(12, 25) };
    let actions = |trigger, at: Value| json!({"range": {"start": at, "end": at}, "context": {"diagnostics": [], "triggerKind": trigger}});
    for (name, method, params) in [
        ("code action, as the cursor moves", "codeAction", actions(2, at(0, 0))),
        ("code action, on the hint", "codeAction", actions(1, at(ANSWER, 0))),
        ("code lens", "codeLens", json!({})),
        ("completion", "completion", json!({"position": at(ANSWER, 0)})),
        ("definition", "definition", json!({"position": path})),
        ("document links", "documentLink", json!({})),
        ("hover", "hover", json!({"position": path})),
    ] {
        time(name, &|editor, _| {
            let mut params = params.clone();
            params["textDocument"] = json!({"uri": editor.uri});
            let (took, reply) = editor.ask(&format!("textDocument/{method}"), params);
            assert!(reply.get("result").is_some(), "{reply}");
            took
        });
    }
    if !has_records {
        return;
    }
    time("workspace symbols", &|editor, _| editor.ask("workspace/symbol", json!({"query": ""})).0);
    time("coda.parked", &|editor, _| editor.execute("coda.parked", json!([])).0);
    time("coda.jump", &|editor, _| editor.execute("coda.jump", json!(["thread-1.md"])).0);
    time("coda.park, coda.commit and coda.resume", &|editor, which| {
        let (parking, draft) =
            editor.execute("coda.park", json!([inputs[which].0.path.join("src/retry.rs"), 1]));
        let path = draft["path"].as_str().unwrap();
        fs::write(path, fs::read_to_string(path).unwrap() + "carry on\n").unwrap();
        parking
            + editor.execute("coda.commit", json!([path])).0
            + editor.execute("coda.resume", json!([path])).0
    });
}

/// Reads on the thread that times, so that a figure holds no switch of threads on this side.
struct Editor {
    server: Child,
    output: BufReader<ChildStdout>,
    uri: String,
    /// The last request's id, or the last version of the document.
    count: u64,
}

impl Editor {
    fn start(repo: &Checkout, mut command: Command) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut server = command.spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let mut editor = Self { server, output, uri: String::new(), count: 0 };
        let root = format!("file://{}", repo.path.display());
        let folders = json!([{"uri": root, "name": "project"}]);
        editor.ask(
            "initialize",
            json!({"rootUri": root, "workspaceFolders": folders, "capabilities": {}}),
        );
        editor.send(json!({"method": "initialized", "params": {}}));
        editor
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        lsp::write(self.server.stdin.as_mut().unwrap(), &message);
    }

    fn exchange(
        &mut self,
        message: Value,
        is_answer: impl Fn(&Value) -> bool,
    ) -> (Duration, Value) {
        let start = Instant::now();
        self.send(message);
        let answer = std::iter::from_fn(|| lsp::read(&mut self.output)).find(is_answer);
        (start.elapsed(), answer.expect("the server answers"))
    }

    fn ask(&mut self, method: &str, params: Value) -> (Duration, Value) {
        self.count += 1;
        let id = self.count;
        self.exchange(json!({"id": id, "method": method, "params": params}), |reply| {
            reply["id"] == id && reply.get("method").is_none()
        })
    }

    fn execute(&mut self, command: &str, arguments: Value) -> (Duration, Value) {
        let (took, reply) = self
            .ask("workspace/executeCommand", json!({"command": command, "arguments": arguments}));
        (took, reply.get("result").unwrap_or_else(|| panic!("{reply}")).clone())
    }

    fn open(&mut self, file: &Path, text: &str) -> Duration {
        if !self.uri.is_empty() {
            self.send(json!({"method": "textDocument/didClose", "params": {"textDocument": {"uri": self.uri}}}));
        }
        self.uri = format!("file://{}", file.display());
        let item =
            json!({"uri": self.uri, "languageId": "markdown", "version": self.count, "text": text});
        let opened = json!({"method": "textDocument/didOpen", "params": {"textDocument": item}});
        self.exchange(opened, |message| message["params"]["diagnostics"][0].is_object()).0
    }

    /// Types over one letter of the next action, which stays without an anchor.
    fn keystroke(&mut self) -> Duration {
        self.count += 1;
        let version = self.count;
        let range = json!({"start": {"line": ANSWER, "character": 0}, "end": {"line": ANSWER, "character": 1}});
        let change =
            json!({"range": range, "text": if version.is_multiple_of(3) { "c" } else { "m" }});
        let params = json!({"textDocument": {"uri": self.uri, "version": version}, "contentChanges": [change]});
        let typed = json!({"method": "textDocument/didChange", "params": params});
        let (took, published) =
            self.exchange(typed, |message| message["params"]["version"] == version);
        assert_eq!(published["params"]["diagnostics"][0]["code"], "next-action");
        took
    }

    fn peak_megabytes(&self) -> f64 {
        crate::timing::high_water_mark(self.server.id()).unwrap() as f64 / 1e6
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
