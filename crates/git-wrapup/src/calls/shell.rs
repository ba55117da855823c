//! A rough reading of a shell command, for the names in it. It is no proof of anything: whatever
//! it turns up is checked against the file system or the engine before it is claimed.

use std::path::{Path, PathBuf};

use crate::agents::transcript::Needs;

/// Stand for `>` and `>>` where the shell takes them as such.
const OVERWRITE: &str = "\u{1}";
const APPEND: &str = "\u{2}";
/// Programs whose `-o` names a file that they write.
const WITH_OUTPUT: [&str; 10] =
    ["curl", "cc", "c++", "gcc", "g++", "clang", "clang++", "rustc", "go", "pandoc"];
/// Words that can stand before the program.
const PREFIXES: [&str; 8] = ["sudo", "env", "nohup", "time", "exec", "then", "do", "{"];

/// What a step does to a path that is already there.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum IfThere {
    Fails,
    /// It overwrites the file, or uses the folder.
    Takes,
    /// What the file held is still in it.
    Adds,
}

/// One simple command.
#[derive(Debug, PartialEq)]
pub struct Step {
    /// The folder that it ran in, after any `cd` before it and its own `-C`.
    pub folder: PathBuf,
    pub program: String,
    pub arguments: Vec<String>,
    /// The files that its output was sent to.
    pub outputs: Vec<(String, IfThere)>,
}

/// Past 64 kB, the rest of a command is a here-document, and the rest of its output a log.
pub fn head(text: &str) -> &str {
    &text[..text.floor_char_boundary(64 * 1024)]
}

fn without_here_documents(command: &str) -> String {
    let (mut kept, mut lines) = (String::new(), command.lines());
    while let Some(line) = lines.next() {
        kept.extend([line, "\n"]);
        let Some((_, rest)) = line.split_once("<<") else { continue };
        let rest = rest.trim_start_matches(['-', ' ', '\'', '"', '\\']);
        let end = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
        if !end.is_empty() {
            lines.find(|line| line.trim() == end);
        }
    }
    kept
}

/// Splits at the operators that are outside quotes and comments, and marks the redirections.
fn simple_commands(command: &str) -> Vec<String> {
    let (mut all, mut text) = (Vec::new(), String::with_capacity(command.len()));
    let (mut quote, mut outer) = (None, Vec::new());
    let mut chars = command.chars().peekable();
    while let Some(c) = chars.next() {
        match (quote, c) {
            (None | Some('"'), '\\') => text.extend([c].into_iter().chain(chars.next())),
            (None, '(') | (Some('"'), '(') if quote.is_none() || text.ends_with('$') => {
                text.extend(quote);
                outer.push(quote.take());
                all.push(std::mem::take(&mut text));
            }
            (None, ')') => {
                quote = outer.pop().flatten();
                all.push(std::mem::replace(&mut text, String::from_iter(quote)));
            }
            (None, ';' | '&' | '|' | '\n' | '`') => all.push(std::mem::take(&mut text)),
            (None, '#') if text.is_empty() || text.ends_with([' ', '\t']) => {
                while chars.next_if(|c| *c != '\n').is_some() {}
            }
            (None, '>') => {
                text.extend([" ", chars.next_if_eq(&'>').map_or(OVERWRITE, |_| APPEND), " "])
            }
            _ => {
                if quote.map_or(c == '"' || c == '\'', |open| open == c) {
                    quote = quote.xor(Some(c));
                }
                text.push(c);
            }
        }
    }
    all.push(text);
    all
}

pub fn steps(command: &str, cwd: &Path) -> Vec<Step> {
    let mut folder = cwd.to_owned();
    let mut steps = Vec::new();
    let command = head(command).replace("\\\n", " ");
    let texts = simple_commands(&without_here_documents(&command));
    for text in texts.into_iter().filter(|text| !text.trim().is_empty()) {
        let words = shlex::split(&text)
            .unwrap_or_else(|| text.split_whitespace().map(str::to_owned).collect());
        let (mut plain, mut outputs) = (Vec::new(), Vec::new());
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            match word.as_str() {
                OVERWRITE => outputs.extend(words.next().map(|file| (file, IfThere::Takes))),
                APPEND => outputs.extend(words.next().map(|file| (file, IfThere::Adds))),
                _ => plain.push(word),
            }
        }
        let is_prefix = |word: &String| word.contains('=') || PREFIXES.contains(&word.as_str());
        let mut plain = plain.into_iter().skip_while(is_prefix);
        let program =
            plain.next().unwrap_or_default().rsplit('/').next().unwrap_or_default().to_owned();
        let mut step =
            Step { folder: folder.clone(), program, arguments: plain.collect(), outputs };
        match (step.program.as_str(), step.arguments.as_slice()) {
            ("cd" | "pushd", [target, ..]) => {
                folder = Some(step.path(target)).filter(|it| it.is_dir()).unwrap_or(folder)
            }
            ("git", [flag, target, ..]) if flag == "-C" => step.folder = step.path(target),
            _ => {}
        }
        steps.push(step);
    }
    steps
}

/// A quick look at a command. Most only search, print or run tests, and need not be read.
pub fn needs(command: &str) -> Needs {
    let (mut needs, mut has_git, mut has_verb) = (Needs::Nothing, false, false);
    for word in command.as_bytes().split(|byte| !byte.is_ascii_alphanumeric()) {
        match word {
            b"gh" | b"glab" | b"tea" | b"fj" | b"docker" | b"podman" | b"mktemp" | b"commit"
            | b"wrapup" => return Needs::Output,
            b"mkdir" | b"touch" | b"tee" | b"cp" | b"o" | b"output" => needs = Needs::Times,
            b"git" => has_git = true,
            b"branch" | b"switch" | b"checkout" | b"worktree" | b"merge" | b"rebase" | b"reset"
            | b"pull" | b"cherry" | b"revert" | b"am" | b"stash" | b"clone" | b"init" | b"cd"
            | b"pushd" | b"C" => has_verb = true,
            _ => {}
        }
    }
    let redirects = |at: usize| {
        let target = command[at + 1..].trim_start();
        !["&1", "&2", "/dev/null"].iter().any(|harmless| target.starts_with(harmless))
    };
    match needs {
        _ if may_detach(command) => Needs::Output,
        _ if has_git && has_verb
            || memchr::memchr_iter(b'>', command.as_bytes()).any(redirects) =>
        {
            Needs::Times
        }
        needs => needs,
    }
}

/// Whether a command may leave a process running when it returns.
pub fn may_detach(command: &str) -> bool {
    let ends_in_background = |(at, _): (usize, &str)| {
        !command[..at].ends_with(['&', '>', '|']) && !command[at + 1..].starts_with(['&', '>'])
    };
    command.match_indices('&').any(ends_in_background)
        || ["setsid", "daemon", "detach", " start"].iter().any(|word| command.contains(word))
}

impl Step {
    pub fn path(&self, word: &str) -> PathBuf {
        let under =
            |prefixes: &[&str]| prefixes.iter().find_map(|prefix| word.strip_prefix(prefix));
        if let Some(rest) = under(&["$TMPDIR/", "${TMPDIR}/", "${TMPDIR:-/tmp}/"]) {
            std::env::temp_dir().join(rest)
        } else if let Some((rest, home)) = under(&["~/", "$HOME/"]).zip(std::env::home_dir()) {
            home.join(rest)
        } else {
            self.folder.join(word)
        }
    }

    /// Whether it is one of `programs`, told to do one of `verbs`.
    pub fn runs(&self, programs: &[&str], verbs: &[&str]) -> bool {
        programs.contains(&self.program.as_str())
            && self.arguments.iter().any(|word| verbs.contains(&word.as_str()))
    }

    fn has_flag(&self, short: char, long: &str) -> bool {
        self.arguments.iter().filter_map(|word| word.strip_prefix('-')).any(|flags| {
            flags.strip_prefix('-').map_or(flags.contains(short), |name| name.starts_with(long))
        })
    }

    /// The paths that it would have created, had they not been there.
    pub fn targets(&self) -> Vec<(PathBuf, IfThere)> {
        let operands = || self.arguments.iter().filter(|word| !word.starts_with('-'));
        let last = || Vec::from_iter(operands().next_back());
        // A failure whose message goes to a file cannot be seen.
        let fails = if self.outputs.is_empty() { IfThere::Fails } else { IfThere::Takes };
        let (named, if_there) = match self.program.as_str() {
            "mkdir" if self.has_flag('p', "parents") => (operands().collect(), IfThere::Takes),
            "mkdir" => (operands().collect(), fails),
            "touch" => (operands().collect(), IfThere::Adds),
            "tee" if self.has_flag('a', "append") => (operands().collect(), IfThere::Adds),
            "tee" => (operands().collect(), IfThere::Takes),
            "cp" => (last(), IfThere::Takes),
            _ if self.runs(&["git", "gh"], &["clone"]) => (last(), fails),
            _ if self.runs(&["git"], &["init"]) => (last(), IfThere::Takes),
            program if WITH_OUTPUT.contains(&program) => {
                (self.values(|flag| flag == "-o" || flag == "--output").collect(), IfThere::Takes)
            }
            _ => (Vec::new(), IfThere::Adds),
        };
        let outputs = self.outputs.iter().map(|(word, if_there)| (self.path(word), *if_there));
        named.into_iter().map(|word| (self.path(word), if_there)).chain(outputs).collect()
    }

    /// Whether it sends the messages of other steps to a file, as `&>` and `{ …; } 2>` do.
    pub fn redirects_others(&self) -> bool {
        !self.outputs.is_empty() && ["", "2", "}", "done", "fi"].contains(&self.program.as_str())
    }

    /// The words that follow these flags.
    fn values(&self, is_flag: impl Fn(&str) -> bool) -> impl Iterator<Item = &String> {
        self.arguments.windows(2).filter(move |pair| is_flag(&pair[0])).map(|pair| &pair[1])
    }

    /// Whether it can put somebody's old content in a file or folder that is newly born.
    pub fn moves_files(&self) -> bool {
        let words = || std::iter::once(&self.program).chain(&self.arguments);
        let has = |programs: &[&str]| words().any(|word| programs.contains(&word.as_str()));
        has(&["mv", "rename", "rsync", "sponge", "patch"])
            || has(&["sed", "perl", "ruby", "awk"]) && self.has_flag('i', "in-place")
    }

    /// The branches that it may have made or moved, and whether the one that is checked out is among
    /// them. `None` if it is not that kind of command.
    pub fn branches(&self) -> Option<(Vec<String>, bool)> {
        let moves = ["commit", "merge", "rebase", "reset", "pull", "cherry-pick", "revert", "am"];
        let mut words = self.arguments.iter().map(String::as_str);
        let verb = loop {
            match words.next()? {
                "-C" | "-c" => drop(words.next()),
                word if !word.starts_with('-') => break word,
                _ => {}
            }
        };
        let (flags, operands): (Vec<_>, Vec<_>) = words.partition(|word| word.starts_with('-'));
        let all_among =
            |known: &str| flags.iter().all(|flag| known.split(' ').any(|it| it == *flag));
        let named = match (verb, operands.as_slice()) {
            ("branch", [name, ..]) if all_among("-f --force -t --track --no-track -q --quiet") => {
                name
            }
            ("branch", [.., name]) if all_among("-m -M --move -c -C --copy -f --force") => name,
            ("switch" | "checkout", _) | ("worktree", ["add", ..]) | ("pr", ["checkout", ..]) => {
                let creates = |flag: &str| {
                    let is_short = flag.starts_with('-') && !flag.starts_with("--");
                    flag == "--create" || is_short && flag.ends_with(['b', 'B', 'c', 'C'])
                };
                return Some((self.values(creates).cloned().collect(), verb != "worktree"));
            }
            _ => return moves.contains(&verb).then_some((Vec::new(), true)),
        };
        Some((vec![named.to_string()], false))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_command_writes_is_a_target() {
        for (command, expected) in [
            ("mkdir -p /t/a '/t/b c' && ls /t/d", &["/t/a", "/t/b c"][..]),
            ("cargo test 2>&1 | tee /t/log", &["/t/log"]),
            ("FOO=1 ./run >/t/out 2>>/t/err </t/in", &["/t/out", "/t/err"]),
            ("cp -r /t/from to", &["/w/to"]),
            ("git -C /r clone https://example.com/x.git \\\n copy", &["/r/copy"]),
            ("curl -s -o /t/page https://example.com", &["/t/page"]),
            ("cat /t/theirs; mv /t/a /t/b; echo it's", &[]),
            ("echo 'a > /t/a' \"b; > /t/b\" \\> /t/c # > /t/d", &[]),
            ("grep -o /t/theirs log", &[]),
            ("cat >/t/a <<'END'\nit's > /t/b\nEND\nx=\"$(mkdir /t/c)\"", &["/t/a", "/t/c"]),
        ] {
            let steps = steps(command, Path::new("/w"));
            let found: Vec<_> =
                steps.iter().flat_map(Step::targets).map(|(path, _)| path).collect();
            assert!(found.is_empty() || needs(command) != Needs::Nothing, "{command}");
            assert_eq!(found, expected.iter().map(PathBuf::from).collect::<Vec<_>>(), "{command}");
        }
    }
}
