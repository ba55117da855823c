//! A rough reading of a shell command, for the names in it. It is no proof of anything: whatever
//! it turns up is checked against the file system or the engine before it is claimed.

use std::{
    borrow::Cow,
    env,
    mem::take,
    path::{Path, PathBuf},
};

use super::step::{IfThere, Step};

/// Stand for `>` and `>>` where the shell takes them as such.
const OVERWRITE: &str = "\u{1}";
const APPEND: &str = "\u{2}";
/// Words that can stand before the program.
const PREFIXES: [&str; 18] = [
    "sudo", "env", "nohup", "setsid", "nice", "time", "timeout", "exec", "command", "export", "if",
    "then", "else", "while", "until", "do", "!", "{",
];
/// A shell may be given a command that starts another shell, this many times over.
const MAX_NESTING: usize = 2;
/// Variables can double a word again and again.
const MAX_WORD: usize = 4_096;

/// Past 64 kB, the rest of a command is a here-document, and the rest of its output a log.
pub fn head(text: &str) -> &str {
    &text[..text.floor_char_boundary(64 * 1024)]
}

pub fn without_here_documents(command: &str) -> Cow<'_, str> {
    if !command.contains('<') {
        return command.into();
    }
    let (mut kept, mut lines) = (String::new(), command.lines());
    while let Some(line) = lines.next() {
        kept.extend([line, "\n"]);
        let Some((_, rest)) = line.split_once("<<") else { continue };
        let rest = rest.trim_start_matches(['-', ' ', '\'', '"', '\\']);
        let end = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
        if !end.is_empty() {
            lines.find(|line| line.trim_ascii() == end);
        }
    }
    kept.into()
}

enum Part {
    Command(String),
    /// A subshell begins or ends. What it changes lasts only that long.
    Open,
    Close,
}

/// Splits at the operators that are outside quotes and comments, and marks the redirections.
fn parts(command: &str) -> Vec<Part> {
    let (mut all, mut text) = (Vec::new(), String::with_capacity(command.len()));
    let (mut quote, mut outer) = (None, Vec::new());
    let mut chars = command.chars().peekable();
    let mut end = |text: &mut String, bracket: Option<Part>| {
        all.extend((!text.trim().is_empty()).then(|| Part::Command(text.clone())));
        all.extend(bracket);
        text.clear();
    };
    while let Some(c) = chars.next() {
        match (quote, c) {
            (None | Some('"'), '\\') => match chars.next() {
                Some('\n') | None => text.push(' '),
                Some(escaped) => text.extend([c, escaped]),
            },
            (None, '(') | (Some('"'), '(') if quote.is_none() || text.ends_with('$') => {
                text.extend(quote);
                outer.push(quote.take());
                end(&mut text, Some(Part::Open));
            }
            (None, ')') => {
                quote = outer.pop().flatten();
                end(&mut text, Some(Part::Close));
                text.extend(quote);
            }
            (None, ';' | '&' | '|' | '\n' | '`') => end(&mut text, None),
            (None, '#') if text.is_empty() || text.ends_with([' ', '\t']) => {
                while chars.next_if(|c| *c != '\n').is_some() {}
            }
            (None, '>') => {
                // The number of a stream is no argument, and `>&2` names no file.
                if text == "2" || text.ends_with(" 2") || text.ends_with(" 1") {
                    text.pop();
                }
                match chars.next_if(|c| ['>', '&'].contains(c)) {
                    Some('&') if chars.next_if(|c| c.is_ascii_digit() || *c == '-').is_some() => {}
                    Some('>') => text.extend([" ", APPEND, " "]),
                    _ => text.extend([" ", OVERWRITE, " "]),
                }
            }
            _ => {
                if quote.map_or(c == '"' || c == '\'', |open| open == c) {
                    quote = quote.xor(Some(c));
                }
                text.push(c);
            }
        }
    }
    end(&mut text, None);
    all
}

/// What the steps so far have set.
#[derive(Clone)]
struct Scope {
    folder: PathBuf,
    variables: Vec<(String, String)>,
}

impl Scope {
    fn variable(&self, name: &str) -> Option<String> {
        match self.variables.iter().rfind(|(known, _)| known == name) {
            Some((_, value)) => Some(value.clone()),
            None if name == "TMPDIR" => env::temp_dir().into_os_string().into_string().ok(),
            None if name == "HOME" => env::home_dir()?.into_os_string().into_string().ok(),
            None if name == "PWD" => self.folder.to_str().map(str::to_owned),
            None => None,
        }
    }

    /// Fills in the variables that are known. Any other stays as it is, and so names nothing.
    fn expand(&self, mut word: String) -> String {
        if word.starts_with("~/") {
            word.replace_range(..1, "$HOME");
        }
        let mut done = 0;
        while let Some(at) =
            word[done..].find('$').map(|at| done + at).filter(|_| word.len() < MAX_WORD)
        {
            let rest = &word[at + 1..];
            let plain = || {
                rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
                    .next()
                    .map(|it| (it, it.len()))
            };
            let braced = rest.strip_prefix('{').and_then(|rest| rest.split_once('}'));
            let braced =
                braced.and_then(|(inner, _)| Some((inner.split(":-").next()?, inner.len() + 2)));
            let known = braced
                .or_else(plain)
                .and_then(|(name, length)| Some((self.variable(name)?, length)));
            done = at + known.as_ref().map_or(1, |(value, _)| value.len());
            known
                .into_iter()
                .for_each(|(value, length)| word.replace_range(at..=at + length, &value));
        }
        word
    }

    fn step(&mut self, text: &str) -> Step {
        let words = shlex::split(text)
            .unwrap_or_else(|| text.split_whitespace().map(str::to_owned).collect());
        let (mut arguments, mut outputs) = (Vec::with_capacity(words.len()), Vec::new());
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            let mut target = |if_there| words.next().map(|file| (self.expand(file), if_there));
            match word.as_str() {
                OVERWRITE => outputs.extend(target(IfThere::Takes)),
                APPEND => outputs.extend(target(IfThere::Adds)),
                _ => with_braces_expanded(self.expand(word), &mut arguments),
            }
        }
        // `timeout` is followed by a number, and some of the others by flags.
        let is_prefix = |word: &&String| {
            word.contains('=')
                || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
                || PREFIXES.contains(&word.as_str())
        };
        let prefixes = arguments.iter().take_while(is_prefix).count();
        let assigned = arguments.drain(..prefixes).filter_map(|word| {
            word.split_once('=').map(|(name, value)| (name.into(), value.into()))
        });
        self.variables.extend(assigned);
        let program = if arguments.is_empty() { String::new() } else { arguments.remove(0) };
        let program = program.rsplit_once('/').map_or(program.clone(), |(_, name)| name.to_owned());
        let mut step = Step { folder: self.folder.clone(), program, arguments, outputs };
        match (step.program.as_str(), step.arguments.as_slice()) {
            ("cd" | "pushd", [target, ..]) if step.path(target).is_dir() => {
                self.folder = step.path(target)
            }
            ("git", [flag, target, ..]) if flag == "-C" => step.folder = step.path(target),
            _ => {}
        }
        step
    }
}

/// `a/{b,c}` is two words.
fn with_braces_expanded(word: String, words: &mut Vec<String>) {
    let list =
        word.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?)));
    match list.filter(|(_, (inner, _))| {
        inner.contains(',') && word.len() < MAX_WORD && !word.contains(' ')
    }) {
        Some((before, (inner, after))) => {
            words.extend(inner.split(',').map(|one| format!("{before}{one}{after}")))
        }
        None => words.push(word),
    }
}

pub fn steps(command: &str, cwd: &Path) -> Vec<Step> {
    let mut steps = Vec::new();
    read(
        head(command),
        Scope { folder: cwd.to_owned(), variables: Vec::new() },
        MAX_NESTING,
        &mut steps,
    );
    steps
}

fn read(command: &str, mut scope: Scope, nesting: usize, steps: &mut Vec<Step>) {
    let mut outer = Vec::new();
    for part in parts(&without_here_documents(command)) {
        match part {
            Part::Open => outer.push((scope.folder.clone(), scope.variables.len())),
            Part::Close => {
                if let Some((folder, known)) = outer.pop() {
                    scope.folder = folder;
                    scope.variables.truncate(known);
                }
            }
            Part::Command(text) => {
                let mut step = scope.step(&text);
                if let ("sh" | "bash" | "zsh", [flag, inner, ..]) =
                    (&*step.program, &mut step.arguments[..])
                    && ["-c", "-lc", "-ec"].contains(&flag.as_str())
                    && nesting > 0
                {
                    read(&take(inner), scope.clone(), nesting - 1, steps);
                }
                steps.push(step);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{agents::transcript::Needs, calls::glance};

    #[test]
    fn only_what_a_command_writes_is_a_target() {
        for (command, expected) in [
            ("mkdir -p /t/a '/t/b c' && ls /t/d", &["/t/a", "/t/b c"][..]),
            ("cargo test 2>&1 | tee /t/log", &["/t/log"]),
            ("FOO=1 ./run >/t/out 2>>/t/err </t/in", &["/t/out", "/t/err"]),
            ("cp -r /t/from to 2>/t/err", &["/w/to", "/w/to/from", "/t/err"]),
            ("git -C /r clone https://example.com/x.git \\\n copy 2>&1", &["/r/copy"]),
            (
                "git clone --depth 1 https://example.com/x.git; git init new -b main",
                &["/w/x", "/w/new"],
            ),
            ("curl -s -o /t/page https://example.com", &["/t/page"]),
            ("cat /t/theirs; mv /t/a /t/b; echo it's >&2", &[]),
            ("echo 'a > /t/a' \"b; > /t/b\" \\> /t/c # > /t/d", &[]),
            ("grep -o /t/theirs log; git log --grep init clone", &[]),
            ("cat >/t/a <<'END'\nit's > /t/b\nEND\nx=\"$(mkdir /t/c)\"", &["/t/a", "/t/c"]),
            (
                "D=/t/x; E=${D}y; mkdir \"$D\" $E/{a,b} $UNKNOWN",
                &["/t/x", "/t/xy/a", "/t/xy/b", "/w/$UNKNOWN"],
            ),
            (
                "(cd / && mkdir a); if mkdir b; then timeout 9 bash -c 'touch c'; fi",
                &["/a", "/w/b", "/w/c"],
            ),
        ] {
            let steps = steps(command, Path::new("/w"));
            let found: Vec<_> =
                steps.iter().flat_map(Step::targets).map(|(path, _)| path).collect();
            assert!(found.is_empty() || glance::needs(command) != Needs::Nothing, "{command}");
            assert_eq!(found, expected.iter().map(PathBuf::from).collect::<Vec<_>>(), "{command}");
        }
    }
}
