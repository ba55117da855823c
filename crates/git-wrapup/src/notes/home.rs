//! Where in a repository a decision belongs.

use std::{
    cell::OnceCell,
    collections::HashMap,
    path::{Component, Path, PathBuf},
};

use coda::{Error, Result};

use super::{adr::Series, folders, note::Note};

pub const FIRST_CHOICE: &str = folders::USUAL[0];
const GLOSSARIES: [&str; 2] = ["CONTEXT.md", "GLOSSARY.md"];
const INSTRUCTIONS: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];
/// A decision with one of these in it defines a term.
const DEFINING: [&str; 5] = [" means ", "we call ", " is called ", "the term ", "the word "];
/// A decision that begins with one of these is an instruction.
const INSTRUCTING: [&str; 6] = ["always ", "never ", "do not ", "don't ", "run ", "agents "];

#[derive(Debug, Clone, PartialEq)]
pub enum Home {
    /// A file of its own, relative to the top of the worktree, and all that it is to hold.
    Record(PathBuf, String),
    /// A file whose list of decisions it joins.
    List(PathBuf),
    Ticket(String),
}

/// Finds homes in one worktree, and gives no two decisions the same number.
pub struct Homes<'a> {
    root: &'a Path,
    series: HashMap<PathBuf, Series>,
    folders: OnceCell<Vec<String>>,
}

impl<'a> Homes<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self { root, series: HashMap::new(), folders: OnceCell::new() }
    }

    /// `has_tracker` says whether a ticket can be commented on.
    pub fn find(&mut self, note: &Note, has_tracker: impl Fn(&str) -> bool) -> Result<Home> {
        let wanted =
            note.home.clone().map_or_else(|| self.propose(&note.text, &has_tracker), Ok)?;
        if is_ticket(&wanted) || wanted.ends_with(".md") && has_tracker(&wanted) {
            return Ok(Home::Ticket(wanted));
        }
        let path = checked(self.root, &wanted)?;
        if is_folder(self.root, &wanted) {
            let series = self.series.entry(path.clone());
            let series = series.or_insert_with(|| Series::read(&self.root.join(&path)));
            let (name, contents) = series.add(note);
            return Ok(Home::Record(path.join(name), contents));
        }
        let is_shared = GLOSSARIES.iter().chain(&INSTRUCTIONS).any(|name| path.ends_with(name));
        Ok(match is_shared || self.root.join(&path).exists() {
            true => Home::List(path),
            false => Home::Record(path, format!("# {}\n\n{}\n", note.title(), note.text)),
        })
    }

    fn propose(&self, text: &str, has_tracker: impl Fn(&str) -> bool) -> Result<String> {
        let present = |names: &[&str]| {
            names.iter().find(|name| self.root.join(name).exists()).map(|name| name.to_string())
        };
        let lower = text.to_lowercase();
        let defines = DEFINING.iter().any(|words| lower.contains(words));
        let instructs = INSTRUCTING.iter().any(|word| lower.starts_with(word));
        let words = text.split(|c: char| c != '#' && !c.is_alphanumeric());
        let mut tickets = words.filter(|word| word.starts_with('#') && is_ticket(word));
        let glossary = present(&GLOSSARIES).filter(|_| defines);
        if let Some(file) = glossary.or(present(&INSTRUCTIONS).filter(|_| instructs)) {
            return Ok(file);
        }
        match &self.folders.get_or_init(|| folders::find(self.root))[..] {
            [] => Ok((tickets.find(|word| has_tracker(word)).map(str::to_owned))
                .or(present(&GLOSSARIES[..1]))
                .or(present(&INSTRUCTIONS))
                .unwrap_or(FIRST_CHOICE.to_owned())),
            [only] => Ok(format!("{only}/")),
            several => {
                let several = coda::text::some_of(several, 4);
                Err(Error::new(format!("decision records are in several folders: {several}"))
                    .hint("run `git wrapup note` again with --home FOLDER"))
            }
        }
    }
}

pub fn is_ticket(home: &str) -> bool {
    let number =
        ["#", "issue:", "pr:"].iter().find_map(|prefix| home.strip_prefix(prefix)).unwrap_or(home);
    number.parse::<u64>().is_ok()
        || home.contains("://")
        || home.starts_with(".scratch/") && home.contains("/issues/")
}

fn is_folder(root: &Path, home: &str) -> bool {
    root.join(home).is_dir() || home.ends_with('/') || folders::USUAL.contains(&home)
}

/// `home` relative to `root`, provided that Markdown can be written there.
pub fn checked(root: &Path, home: &str) -> Result<PathBuf> {
    let path = inside(root, home)?;
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    if is_folder(root, home) || ["md", "markdown", "mdx", "mdc"].iter().any(|it| extension == *it) {
        return Ok(path);
    }
    Err(Error::new(format!("{home} is not a Markdown file"))
        .hint("give a .md file, a folder with a / at its end, or a ticket such as '#12'"))
}

/// `home` relative to `root`, provided that neither `..` nor a link leads out of the worktree.
fn inside(root: &Path, home: &str) -> Result<PathBuf> {
    let full = root.join(home);
    let existing = full.ancestors().find(|path| path.symlink_metadata().is_ok());
    let real = existing.and_then(|path| path.canonicalize().ok());
    let is_plain = |path: &Path| {
        path.components().all(|part| matches!(part, Component::Normal(name) if name != ".git"))
    };
    match (full.strip_prefix(root), real.as_ref().map(|real| real.strip_prefix(root))) {
        (Ok(relative), Some(Ok(real))) if is_plain(relative) && is_plain(real) => {
            Ok(relative.components().collect())
        }
        _ => Err(Error::new(format!("{home} is not among this repository's files"))
            .hint("give a path from the top of the repository, or a ticket such as '#12'")),
    }
}
