//! How this repository wants its tracker kept: `docs/agents/issue-tracker.md` and `triage-labels.md`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use coda::git::Repo;
use itertools::Itertools;

use crate::model::tracker::{Folder, ForgeKind, Site};

pub const TRACKER_DOC: &str = "docs/agents/issue-tracker.md";
const LABELS_DOC: &str = "docs/agents/triage-labels.md";
/// The triage roles that say that an issue still waits for someone.
const WAITING: [&str; 4] = ["needs-triage", "needs-info", "ready-for-agent", "ready-for-human"];

#[derive(Debug, Default, PartialEq, Eq)]
pub enum Tracked {
    /// Nothing says where.
    #[default]
    Anywhere,
    OnForge,
    InFiles,
    /// In a tracker that cannot be read or written from here.
    Elsewhere(String),
}

#[derive(Debug, Default)]
pub struct Conventions {
    pub tracked: Tracked,
    /// The worktree whose `.scratch` holds the Markdown tickets, or would.
    root: Option<PathBuf>,
    /// Each triage role that the repository has a label for.
    labels: Vec<(String, String)>,
    pub closes_on_merge: bool,
}

impl Conventions {
    pub fn read(repo: &Repo, site: Option<&Site>) -> Self {
        // What git does not track is only in the main worktree, and a linked one may be about to go.
        let main = repo.common_dir.parent().filter(|_| repo.common_dir.ends_with(".git"));
        let holder = |path: &str| {
            repo.work_dir.as_deref().into_iter().chain(main).find(|it| it.join(path).exists())
        };
        let doc = |path| {
            let bytes = fs::read(holder(path)?.join(path)).ok()?;
            Some(String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace('\r', "\n"))
        };
        let root = main.filter(|main| main.join(".scratch").exists()).or(holder(".scratch"));
        Self {
            tracked: doc(TRACKER_DOC).map_or(Tracked::Anywhere, |doc| tracked(&doc, site)),
            root: root.or(repo.work_dir.as_deref()).map(Path::to_owned),
            labels: doc(LABELS_DOC).map(|doc| labels(&doc)).unwrap_or_default(),
            closes_on_merge: repo.config.is_true("wrapup.ticketscloseonmerge"),
        }
    }

    pub fn folder(&self) -> Option<Folder> {
        let declined = self.label("wontfix").map(str::to_owned);
        Some(Folder { root: self.root.clone()?, declined })
    }

    pub fn on_forge(&self) -> bool {
        matches!(self.tracked, Tracked::Anywhere | Tracked::OnForge)
    }

    /// The repository's label for a triage role, if it keeps a list of them.
    pub fn label(&self, role: &str) -> Option<&str> {
        self.labels.iter().find(|(listed, _)| listed == role).map(|(_, label)| &**label)
    }

    pub fn is_waiting(&self, label: &str) -> bool {
        WAITING.iter().any(|role| self.label(role).unwrap_or(role).eq_ignore_ascii_case(label))
    }
}

/// The title names the tracker; under a title that does not, the first paragraph does.
fn tracked(doc: &str, site: Option<&Site>) -> Tracked {
    if doc.contains('\0') {
        return Tracked::Elsewhere("a tracker whose doc is not UTF-8 text".into());
    }
    let doc = doc.trim_start_matches('\u{feff}');
    let front_matter = doc.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---\n"));
    let body = front_matter.map_or(doc, |(_, body)| body);
    let lines = body.lines().map(str::trim).filter(|line| line.contains(char::is_alphabetic));
    let Some(title) = lines.clone().find_or_first(|line| line.starts_with('#')) else {
        return Tracked::Anywhere;
    };
    let named = title.split_once([':', '：', '—', '–']).or(title.split_once(" - "));
    let named = named.map(|(_, name)| name.trim_matches(|c: char| !c.is_alphanumeric()));
    let named = named.filter(|name| !name.is_empty());
    let opening = || lines.skip_while(|line| *line != title).take(2).join(" ");
    let description = named.map_or_else(opening, str::to_owned).to_lowercase();
    let elsewhere = |name: &str| Tracked::Elsewhere(name.to_owned());
    let on_forge = |kind: ForgeKind| match site.filter(|site| site.kind == kind) {
        Some(site) => other_repository(doc, site).map_or(Tracked::OnForge, elsewhere),
        None => elsewhere(&kind.to_string()),
    };
    let known = |word| match word {
        "local" | "markdown" | "scratch" if !doc.contains(".scratch") && doc.contains('/') => {
            Some(elsewhere("files outside .scratch"))
        }
        "local" | "markdown" | "scratch" => Some(Tracked::InFiles),
        "jira" | "linear" | "youtrack" | "redmine" => Some(elsewhere(named.unwrap_or(word))),
        word => ForgeKind::named(word).map(on_forge),
    };
    let first = description.split(|c: char| !c.is_alphanumeric()).find_map(known);
    first.unwrap_or_else(|| elsewhere(named.unwrap_or("another tracker")))
}

/// The doc's commands may send issues to another repository, whose numbers mean other things.
fn other_repository<'a>(doc: &'a str, site: &Site) -> Option<&'a str> {
    let words = doc.split([' ', '`', '=', '\n', '"']).tuple_windows();
    let named = words.filter(|(flag, _)| ["--repo", "-R"].contains(flag)).map(|(_, slug)| slug);
    let is_example = |it: &str| it.contains(['<', '$']) || it.eq_ignore_ascii_case("owner/repo");
    let is_this = |it: &str| it.to_lowercase().ends_with(&site.slug.to_lowercase());
    named.filter(|it| it.contains('/')).find(|it| !is_example(it) && !is_this(it))
}

/// The table's first column is the role, and its second the label.
fn labels(doc: &str) -> Vec<(String, String)> {
    let row = |line: &str| {
        let mut cells = line.trim().trim_start_matches(['\u{feff}', '|']).split('|');
        let mut cell = || Some(cells.next()?.trim().trim_matches(['`', '*']).trim().to_owned());
        Some((cell()?.to_lowercase(), cell().filter(|label| !label.is_empty())?))
    };
    doc.lines().filter_map(row).collect()
}

#[cfg(test)]
mod tests {
    use super::{Tracked::*, *};

    #[test]
    fn the_doc_names_the_tracker() {
        let site =
            Site { kind: ForgeKind::GitHub, base: "https://github.com".into(), slug: "o/r".into() };
        let elsewhere = |name: &str| Tracked::Elsewhere(name.into());
        let check = |doc, expected| assert_eq!(tracked(doc, Some(&site)), expected, "{doc}");
        check("# Issue tracker: GitHub\n\nNot Jira. `gh issue list -R o/r`", OnForge);
        check("\u{feff}# Issue Tracker — github issues\r\n", OnForge);
        check("---\ntitle: x\n---\n# Issue tracker\n\nWe use GitHub.", OnForge);
        check("# Issue tracker: Local Markdown\n\nUnder `.scratch/`, not on GitHub.", InFiles);
        check(
            "# Issue tracker: Local Markdown\n\nUnder `todo/`.",
            elsewhere("files outside .scratch"),
        );
        check("# Issue tracker: Jira\n\nThe code is on GitHub.", elsewhere("Jira"));
        check("# Issue tracker\n\nLinear has them; GitHub has the code.", elsewhere("linear"));
        check("# Issue tracker: GitLab", elsewhere("GitLab"));
        check("# Issue tracker: GitHub\n\n`gh issue list --repo o/plans`", elsewhere("o/plans"));
        check("\n", Anywhere);
    }
}
