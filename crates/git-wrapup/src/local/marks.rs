//! Branches that are meant to stay: by their names, by `wrapup.keep`, or because another tool has
//! marked them or keeps its own data on them.

use coda::{
    Result,
    git::{Config, Globs, Repo},
    target::Targets,
};

use super::facts::long_lived;
use crate::{
    model::{Hold, Holder},
    system::checkout::Checkout,
};

/// These stay even where no remote has them.
const LONG_LIVED: &str =
    "main master trunk develop gh-pages release stable staging production release/* releases/*";

/// Each tool, and globs of the branches that it keeps its own data on.
const DATA_BRANCHES: [(&str, &str); 10] = [
    ("GitButler", "gitbutler/*"),
    ("git-annex", "git-annex synced/git-annex synced/main synced/master adjusted/*) views/*)"),
    ("Entire", "entire/checkpoints/* entire/sessions"),
    ("beads", "beads-sync beads-metadata"),
    ("StGit", "*.stgit"),
    ("TopGit", "{top-bases}/*"),
    ("git-buildpackage", "pristine-tar patch-queue/*"),
    ("GitHub", "gh-readonly-queue/*"),
    ("Mergify", "mergify/merge-queue/*"),
    ("Graphite", "graphite-base/* gtmq_*"),
];

/// Settings that list names or globs of branches to keep.
const LISTS: [&str; 14] = [
    "git-town.main-branch",
    "git-town.perennial-branches",
    "git-town.perennial-branch-names",
    "git-town.observed-branches",
    "git-town.contribution-branches",
    "git-town.parked-branches",
    "gitflow.branch.master",
    "gitflow.branch.develop",
    "trim.bases",
    "trim.protected",
    "barber.protect",
    "stack.protected-branch",
    "branchless.core.mainbranch",
    "git-extras.default-branch",
];
/// The settings that are for long-lived branches. The others may also keep somebody's work.
const FOR_LONG_LIVED: &str =
    "wrapup.keep git-town.perennial-* trim.* barber.protect stack.protected-branch";
/// git-town's settings that are regular expressions. They match anywhere in a name.
const REGEXES: [&str; 3] = ["perennial-regex", "observed-regex", "contribution-regex"];
const TOWN_FILES: [&str; 3] = ["git-town.toml", ".git-town.toml", ".git-branches.toml"];

/// Settings of one branch: what stands before and after its name, and the values that keep it.
const FLAGS: [(&str, &str, &str); 8] = [
    ("branch.", ".deletemerged", "false no off 0"),
    ("branch.", ".dmb-excluded", YES),
    ("branch.", ".dmb-required", YES),
    ("branch.", ".gh-poi-locked", YES),
    ("branch.", ".gh-poi-protected", YES),
    ("branch.", ".stgit.protect", YES),
    ("git-town-branch.", ".branchtype", "main perennial observed contribution parked"),
    ("gitflow.branch.", ".type", "base"),
];
const YES: &str = "true yes on 1";

/// Says whether a branch's name is meant.
type Matcher = Box<dyn Fn(&str) -> bool>;

pub struct Marks<'a> {
    /// Each setting that keeps some branches.
    /// One that cannot be read has no matcher, and keeps them all.
    settings: Vec<(String, Option<Matcher>)>,
    targets: &'a Targets,
}

impl<'a> Marks<'a> {
    pub fn read(repo: &Repo, targets: &'a Targets) -> Result<Self> {
        let config = &repo.config;
        let keep = matcher(Globs::read(config, "wrapup.keep")?);
        let mut marks = vec![("wrapup.keep".into(), Some(keep))];
        marks.extend(LISTS.map(|key| (key.into(), globs(config.all(key)))));
        for key in REGEXES.map(|name| format!("git-town.{name}")) {
            marks.push((key.clone(), regex(config.get(&key))));
        }
        let key = "gitflow.prefix.support";
        let prefix = config.get(key).filter(|prefix| !prefix.is_empty());
        marks.extend(prefix.map(|prefix| (key.into(), globs(&[format!("{prefix}*")]))));
        let synced = || ("annex.uuid".into(), globs(&["synced/*".into()]));
        marks.extend(config.get("annex.uuid").map(|_| synced()));
        marks.extend(flags(config).chain(town_file(repo)));
        Ok(Self { settings: marks, targets })
    }

    /// Whether it is no work of anybody's that could end.
    pub fn is_long_lived(&self, branch: &str) -> bool {
        let is_meant = |(key, matcher): &(String, Option<Matcher>)| {
            is_among(FOR_LONG_LIVED, key) && matcher.as_ref().is_some_and(|matches| matches(branch))
        };
        let mut names = DATA_BRANCHES.iter().map(|(_, names)| *names).chain([LONG_LIVED]);
        names.any(|it| is_among(it, branch))
            || self.targets.get(branch).is_some()
            || self.settings.iter().any(is_meant)
    }

    pub fn on(&self, branch: &str) -> Vec<Hold> {
        let mut holds = Vec::new();
        let mut mark = |setting: &str, why: String, release: String| {
            holds.push(Hold::new(Holder::Mark(setting.into()), why, release))
        };
        if is_among(LONG_LIVED, branch) {
            mark("name", "kept as a long-lived branch".into(), "rename or discard it".into());
        }
        for (key, matcher) in &self.settings {
            match matcher.as_ref().map(|matches| matches(branch)) {
                Some(true) => {
                    mark(key, format!("kept by {key}"), format!("change or remove {key}"))
                }
                Some(false) => {}
                None => mark(key, format!("{key} cannot be read"), format!("correct {key}")),
            }
        }
        if holds.is_empty() {
            holds.extend(self.targets.get(branch).map(|line| long_lived(line)));
        }
        for (tool, _) in DATA_BRANCHES.iter().filter(|(_, names)| is_among(names, branch)) {
            let why = format!("{tool} keeps its own data on it");
            holds.push(Hold::new(
                Holder::Tool(tool),
                why,
                format!("stop using {tool} here, and delete it with `git branch -D`"),
            ));
        }
        holds
    }
}

fn flags(config: &Config) -> impl Iterator<Item = (String, Option<Matcher>)> {
    let mut marks = Vec::new();
    for (before, after, values) in FLAGS {
        for branch in config.under(before).filter_map(|key| key.strip_suffix(after)) {
            let (key, branch) = (format!("{before}{branch}{after}"), branch.to_owned());
            if config.get(&key).is_some_and(|value| is_among(values, &value.to_lowercase())) {
                marks.push((key, Some(Box::new(move |name: &str| name == branch) as Matcher)));
            }
        }
    }
    marks.into_iter()
}

fn town_file(repo: &Repo) -> Vec<(String, Option<Matcher>)> {
    // This worktree may be older than the file.
    let checkout = Checkout::from(repo);
    let read = |name| {
        let mut tops = [checkout.main_folder(), &checkout.root].into_iter();
        Some((name, tops.find_map(|top| std::fs::read_to_string(top.join(name)).ok())?))
    };
    let Some((file, text)) = TOWN_FILES.into_iter().find_map(read) else { return Vec::new() };
    let Ok(settings) = text.parse::<toml::Table>() else { return vec![(file.into(), None)] };
    let setting = |key: &str| settings.get("branches")?.get(key);
    let names = setting("perennials").and_then(|it| it.as_array()).into_iter().flatten();
    let names = names.chain(setting("main")).filter_map(|it| Some(it.as_str()?.to_owned()));
    let regexes = REGEXES.map(|key| regex(setting(key).and_then(|it| it.as_str())));
    let matchers = regexes.into_iter().chain([globs(&Vec::from_iter(names))]);
    matchers.map(|matcher| (file.into(), matcher)).collect()
}

/// For our own lists, where a glob has one `*` at most. Compiling them would slow every survey.
fn is_among(list: &str, name: &str) -> bool {
    list.split_ascii_whitespace().any(|glob| match glob.bytes().position(|it| it == b'*') {
        Some(star) => name.starts_with(&glob[..star]) && name.ends_with(&glob[star + 1..]),
        None => name == glob,
    })
}

fn globs(values: &[String]) -> Option<Matcher> {
    Globs::new(values).ok().map(matcher)
}

fn matcher(globs: Globs) -> Matcher {
    Box::new(move |name| globs.matches(name))
}

fn regex(pattern: Option<&str>) -> Option<Matcher> {
    let Some(pattern) = pattern.filter(|it| !it.is_empty()) else {
        return Some(Box::new(|_| false));
    };
    let regex = regex::bytes::RegexBuilder::new(pattern).unicode(false).build().ok()?;
    Some(Box::new(move |name| regex.is_match(name.as_bytes())))
}
