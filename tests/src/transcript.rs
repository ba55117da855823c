//! Snapshots of everything that `git wrapup` printed during a test.
//!
//! A test that calls [`snapshot_output`] has a committed snapshot. To check a refactoring against
//! every test, set `WRAPUP_SNAPSHOTS` to a folder, and run the suite with `INSTA_UPDATE=always`
//! before the change and without it afterwards.

use std::{cell::RefCell, env, fmt::Write, path::Path, process::Command, thread};

use crate::{Run, project_root};

/// What differs from one run to the next.
const MASKS: [(&str, &str); 14] = [
    (r"([/-])wrapup[0-9A-Za-z]{6}\b", "${1}SANDBOX"),
    (r"/[^ \n\x22':=]*/SANDBOX", "SANDBOX"),
    (r"\d{4}-\d\d-\d\d(T[\d:.]+Z| \d\d:\d\d)?", "DATE"),
    (r#"("id":"[a-z]+)-[0-9a-f]{10,16}""#, "$1\""),
    (r#""bytes":\d+"#, r#""bytes":BYTES"#),
    (r"unnamed-[0-9a-f]+", "UNNAMED"),
    (r"\b([0-9a-f]{7}|[0-9a-f]{12}|[0-9a-f]{40}|[0-9a-f]{64})\b", "HASH"),
    (r"(pid |process[: ]|-p )\d+ *", "${1}PID "),
    (r"(port |127\.0\.0\.1:|localhost:)\d+", "${1}PORT"),
    (r"\bme\d+\b", "USER"),
    (r"\d+ (second|minute)s? ago", "just now"),
    (r#""time": \d+"#, r#""time": TIME"#),
    (r"[\d.]+ [kMG]?B\b", "SIZE"),
    // Columns are as wide as their longest id, which may hold any of the above.
    (r"(\S)  +", "$1  "),
];

thread_local! {
    static PRINTED: RefCell<String> = RefCell::default();
    static SANDBOXES: RefCell<usize> = RefCell::default();
    static IS_COMMITTED: RefCell<bool> = RefCell::default();
}

/// Compares what the running test has printed with its file in `tests/snapshots`, once it ends.
pub fn snapshot_output() {
    IS_COMMITTED.set(true);
}

pub(crate) fn add(command: &Command, run: &Run) {
    if Path::new(command.get_program()).ends_with("git-wrapup") {
        let args: Vec<_> = command.get_args().map(|arg| arg.to_string_lossy()).collect();
        // One line for each item keeps a snapshot short, and its diff readable.
        let stdout =
            serde_json::from_str(&run.stdout).map_or(run.stdout.clone(), |json| rows(&json));
        let Run { code, stderr, .. } = run;
        PRINTED
            .with_borrow_mut(|all| {
                writeln!(all, "$ git wrapup {} (exit {code:?})\n{stdout}{stderr}", args.join(" "))
            })
            .unwrap();
    }
}

fn rows(json: &serde_json::Value) -> String {
    let Some(fields) = json.as_object() else { return format!("{json}\n") };
    let row = |(key, value): (&String, &serde_json::Value)| match value.as_array() {
        Some(list) if !list.is_empty() => list.iter().map(|it| format!("{key}: {it}\n")).collect(),
        _ => format!("{key}: {value}\n"),
    };
    fields.iter().map(row).collect()
}

/// Called when a sandbox goes.
pub(crate) fn check() {
    let printed = PRINTED.take();
    let committed =
        || IS_COMMITTED.with_borrow(|is| is.then(|| project_root().join("tests/snapshots")));
    let folder = env::var_os("WRAPUP_SNAPSHOTS").map(Into::into).or_else(committed);
    let Some(folder) = folder.filter(|_| !printed.is_empty() && !thread::panicking()) else {
        return;
    };
    let mut settings = insta::Settings::new();
    settings.set_snapshot_path(folder);
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    MASKS.iter().for_each(|(pattern, mask)| settings.add_filter(pattern, *mask));
    let name = thread::current().name().unwrap_or_default().replace("::", "-");
    // A test may have several sandboxes, and each needs a file of its own.
    let name = match SANDBOXES.with(|count| count.replace_with(|count| *count + 1)) {
        0 => name,
        earlier => format!("{name}-{}", earlier + 1),
    };
    settings.bind(|| insta::assert_snapshot!(name, printed));
}
