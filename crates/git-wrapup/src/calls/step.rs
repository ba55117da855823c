//! One simple command, and what the programs that are known do with their arguments.

use std::path::PathBuf;

/// Programs whose `-o` names a file that they write.
const WITH_OUTPUT: [&str; 10] =
    ["curl", "cc", "c++", "gcc", "g++", "clang", "clang++", "rustc", "go", "pandoc"];
/// The flags of git and of the forges' programs whose value is the next word, as far as it could be taken for an operand.
const WITH_VALUE: [&str; 10] =
    ["-C", "-c", "-b", "-m", "-o", "-R", "--repo", "--branch", "--depth", "--origin"];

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

impl Step {
    pub fn path(&self, word: &str) -> PathBuf {
        self.folder.join(word)
    }

    /// Whether it is one of `programs`, with one of `verbs` among its arguments.
    pub fn runs(&self, programs: &[&str], verbs: &[&str]) -> bool {
        programs.contains(&self.program.as_str())
            && self.arguments.iter().any(|word| verbs.contains(&word.as_str()))
    }

    fn has_flag(&self, short: char, long: &str) -> bool {
        self.arguments.iter().filter_map(|word| word.strip_prefix('-')).any(|flags| {
            flags.strip_prefix('-').map_or(flags.contains(short), |name| name.starts_with(long))
        })
    }

    /// For git or a forge's program: its command, and what that is given besides flags.
    pub fn operands(&self) -> Vec<&str> {
        let (mut words, mut operands) = (self.arguments.iter().map(String::as_str), Vec::new());
        while let Some(word) = words.next() {
            if WITH_VALUE.contains(&word) {
                words.next();
            } else if !word.starts_with('-') {
                operands.push(word);
            }
        }
        operands
    }

    /// The paths that it would have created, had they not been there.
    pub fn targets(&self) -> Vec<(PathBuf, IfThere)> {
        let operands =
            || self.arguments.iter().map(String::as_str).filter(|word| !word.starts_with('-'));
        let paths = || operands().map(|word| self.path(word)).collect();
        // A failure whose message goes to a file cannot be seen.
        let fails = if self.outputs.is_empty() { IfThere::Fails } else { IfThere::Takes };
        let (named, if_there): (Vec<_>, _) = match self.program.as_str() {
            "mkdir" if self.has_flag('p', "parents") => (paths(), IfThere::Takes),
            "mkdir" => (paths(), fails),
            "touch" => (paths(), IfThere::Adds),
            "tee" if self.has_flag('a', "append") => (paths(), IfThere::Adds),
            "tee" => (paths(), IfThere::Takes),
            "cp" if let [sources @ .., last] = &operands().collect::<Vec<_>>()[..] => {
                let inside = sources.iter().map(|source| self.path(last).join(last_name(source)));
                ([self.path(last)].into_iter().chain(inside).collect(), IfThere::Takes)
            }
            "git" | "gh" => match self.operands()[..] {
                ["clone", from] | ["repo", "clone", from] => {
                    (vec![self.path(last_name(from).trim_end_matches(".git"))], fails)
                }
                ["clone", _, to] | ["repo", "clone", _, to] => (vec![self.path(to)], fails),
                ["init", folder] => (vec![self.path(folder)], IfThere::Takes),
                _ => (Vec::new(), fails),
            },
            program if WITH_OUTPUT.contains(&program) => {
                let named = self.values(|flag| flag == "-o" || flag == "--output");
                (named.map(|word| self.path(word)).collect(), IfThere::Takes)
            }
            _ => (Vec::new(), IfThere::Adds),
        };
        let outputs = self.outputs.iter().map(|(word, if_there)| (self.path(word), *if_there));
        named.into_iter().map(|path| (path, if_there)).chain(outputs).collect()
    }

    /// Whether it sends the messages of other steps to a file, as `&>` and `{ …; } 2>` do.
    pub fn redirects_others(&self) -> bool {
        !self.outputs.is_empty() && ["", "}", "done", "fi"].contains(&self.program.as_str())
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

fn last_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or(path)
}
