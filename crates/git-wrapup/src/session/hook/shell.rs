//! A rough reading of a shell command, for the names in it. It is no proof of anything: whatever
//! it turns up is checked against the file system or the engine before it is claimed.

use std::path::{Path, PathBuf};

/// Past this, the rest of a command is a here-document, and the rest of its output a log.
pub const MAX_READ: usize = 64 * 1024;

/// One simple command.
#[derive(Debug, PartialEq)]
pub struct Step {
    /// The folder that it ran in, after any `cd` before it and its own `-C`.
    pub folder: PathBuf,
    pub program: String,
    pub arguments: Vec<String>,
    /// The files that its output was sent to.
    pub outputs: Vec<String>,
}

pub fn steps(command: &str, cwd: &Path) -> Vec<Step> {
    let mut folder = cwd.to_owned();
    let mut steps = Vec::new();
    let command = command[..command.floor_char_boundary(MAX_READ)].replace("\\\n", " ");
    for text in command.split([';', '&', '|', '\n', '(', ')', '`']) {
        let text = text.replace('>', " > ");
        let words = shlex::split(&text)
            .unwrap_or_else(|| text.split_whitespace().map(str::to_owned).collect());
        let (mut plain, mut outputs) = (Vec::new(), Vec::new());
        let mut redirected = false;
        for word in words {
            match (word == ">", redirected) {
                (true, _) => redirected = true,
                (false, true) => {
                    outputs.push(word);
                    redirected = false;
                }
                (false, false) => plain.push(word),
            }
        }
        let is_prefix = |word: &String| {
            word.contains('=')
                || ["sudo", "env", "nohup", "time", "exec", "then", "do", "{"]
                    .contains(&word.as_str())
        };
        let mut plain = plain.into_iter().skip_while(is_prefix);
        let program =
            plain.next().unwrap_or_default().rsplit('/').next().unwrap_or_default().to_owned();
        let mut step =
            Step { folder: folder.clone(), program, arguments: plain.collect(), outputs };
        match (step.program.as_str(), step.arguments.as_slice()) {
            ("cd" | "pushd", [target, ..]) => {
                folder = step.path(target).canonicalize().unwrap_or(folder)
            }
            ("git", [flag, target, ..]) if flag == "-C" => step.folder = step.path(target),
            _ => {}
        }
        steps.push(step);
    }
    steps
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

    /// The paths that it would have created, had they not been there.
    pub fn targets(&self) -> Vec<PathBuf> {
        let mut operands = self.arguments.iter().filter(|word| !word.starts_with('-'));
        let named: Vec<&String> = match self.program.as_str() {
            "mkdir" | "touch" | "tee" => operands.collect(),
            "cp" => operands.next_back().into_iter().collect(),
            _ if self.runs(&["git", "gh"], &["clone", "init"]) => {
                operands.next_back().into_iter().collect()
            }
            _ => {
                let pairs = self.arguments.windows(2);
                pairs
                    .filter(|pair| pair[0] == "-o" || pair[0] == "--output")
                    .map(|pair| &pair[1])
                    .collect()
            }
        };
        named.into_iter().chain(&self.outputs).map(|word| self.path(word)).collect()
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
        ] {
            let found: Vec<_> =
                steps(command, Path::new("/w")).iter().flat_map(Step::targets).collect();
            assert_eq!(found, expected.iter().map(PathBuf::from).collect::<Vec<_>>(), "{command}");
        }
    }
}
