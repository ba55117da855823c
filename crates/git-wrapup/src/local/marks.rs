//! Branches that are meant to stay: by their names, by `wrapup.keep`, or because another tool has
//! marked them or keeps its own data on them.

use std::fs;

use coda::{
    Context, Result,
    git::{Config, Repo},
};
use globset::{Glob, GlobSet};

use crate::model::{Hold, Holder};

const LONG_LIVED: &str =
    "main master trunk develop gh-pages release stable staging production release/* releases/*";

/// Each tool, and globs of the branches that it keeps its own data on.
const DATA_BRANCHES: [(&str, &str); 10] = [
    ("GitButler", "gitbutler/*"),
    ("git-annex", "git-annex synced/* adjusted/* views/*"),
    ("Entire", "entire/*"),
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
/// git-town's settings that are regular expressions. They match anywhere in a name.
const REGEXES: [&str; 3] = ["perennial-regex", "observed-regex", "contribution-regex"];
const TOWN_FILES: [&str; 3] = ["git-town.toml", ".git-town.toml", ".git-branches.toml"];

/// Settings of one branch: what stands before and after its name, and the values that keep it.
const FLAGS: [(&str, &str, &str); 8] = [
    ("branch", "deletemerged", "false no off 0"),
    ("branch", "dmb-excluded", YES),
    ("branch", "dmb-required", YES),
    ("branch", "gh-poi-locked", YES),
    ("branch", "gh-poi-protected", YES),
    ("branch", "stgit.protect", YES),
    ("git-town-branch", "branchtype", "main perennial observed contribution parked"),
    ("gitflow.branch", "type", "base"),
];
const YES: &str = "true yes on 1";

type Matcher = Box<dyn Fn(&str) -> bool>;

#[derive(Default)]
pub struct Marks(Vec<(Matcher, Hold)>);

impl Marks {
    pub fn read(repo: &Repo) -> Result<Self> {
        let (mut marks, config) = (Self::default(), &repo.config);
        let by = Holder::Mark("name".into());
        marks.0.push((
            simple_globs(LONG_LIVED),
            Hold::new(by, "kept as a long-lived branch", "rename it, or discard it"),
        ));
        for (tool, names) in DATA_BRANCHES {
            let why = format!("{tool} keeps its own data on it");
            let hold =
                Hold::new(Holder::Tool(tool), why, format!("remove it with {tool}, or with git"));
            marks.0.push((simple_globs(names), hold));
        }
        if let Some(keep) = globs(config.all("wrapup.keep")) {
            let keep = keep.context("wrapup.keep holds no valid glob");
            marks.add(
                "wrapup.keep",
                Ok(keep.map_err(|error| error.hint("correct it with `git config --edit`"))?),
            );
        }
        for key in LISTS {
            globs(config.all(key)).into_iter().for_each(|matcher| marks.add(key, matcher));
        }
        for key in REGEXES.map(|name| format!("git-town.{name}")) {
            config
                .get(&key)
                .and_then(regex)
                .into_iter()
                .for_each(|matcher| marks.add(&key, matcher));
        }
        if let Some(prefix) = config.get("gitflow.prefix.support").filter(|it| !it.is_empty()) {
            marks.add("gitflow.prefix.support", Ok(simple_globs(&format!("{prefix}*"))));
        }
        marks.add_flags(config);
        marks.add_town_file(repo);
        Ok(marks)
    }

    pub fn on(&self, branch: &str) -> Vec<Hold> {
        self.0.iter().filter(|(matches, _)| matches(branch)).map(|(_, hold)| hold.clone()).collect()
    }

    /// A setting that cannot be read may name any branch.
    fn add(&mut self, setting: &str, matcher: Result<Matcher>) {
        let (matcher, why, release) = match matcher {
            Ok(matcher) => {
                (matcher, format!("kept by {setting}"), format!("take it out of {setting}"))
            }
            Err(_) => (
                Box::new(|_: &str| true) as Matcher,
                format!("kept, since {setting} cannot be read"),
                format!("correct {setting}"),
            ),
        };
        self.0.push((matcher, Hold::new(Holder::Mark(setting.to_owned()), why, release)));
    }

    fn add_flags(&mut self, config: &Config) {
        for (section, name, values) in FLAGS {
            let (before, after) = (format!("{section}."), format!(".{name}"));
            for branch in config.under(&before).filter_map(|key| key.strip_suffix(&after)) {
                let (key, branch) = (format!("{before}{branch}{after}"), branch.to_owned());
                let value = config.get(&key).unwrap_or_default();
                if values.split(' ').any(|keeps| keeps.eq_ignore_ascii_case(value)) {
                    self.add(&key, Ok(Box::new(move |other| other == branch)));
                }
            }
        }
    }

    fn add_town_file(&mut self, repo: &Repo) {
        let read =
            |name: &&'static str| Some((*name, fs::read_to_string(repo.root().join(name)).ok()?));
        let Some((file, text)) = TOWN_FILES.iter().find_map(read) else { return };
        let settings: toml::Table = match toml::from_str(&text).context(file) {
            Ok(settings) => settings,
            Err(cause) => return self.add(file, Err(cause)),
        };
        let setting = |key: &str| settings.get("branches")?.get(key);
        let names = setting("perennials").and_then(|it| it.as_array()).into_iter().flatten();
        let names: Vec<String> =
            names.chain(setting("main")).filter_map(|it| it.as_str()).map(str::to_owned).collect();
        let regexes = REGEXES.iter().filter_map(|key| regex(setting(key)?.as_str()?));
        regexes.chain(globs(&names)).for_each(|matcher| self.add(file, matcher));
    }
}

/// For our own lists, where `*` stands only at one end. Compiling globs would slow every survey.
fn simple_globs(list: &str) -> Matcher {
    let list = list.to_owned();
    Box::new(move |name| {
        list.split(' ').any(|glob| match glob.split_once('*') {
            Some((start, end)) => name.starts_with(start) && name.ends_with(end),
            None => name == glob,
        })
    })
}

/// People put several globs in one value, with spaces or commas. No branch name holds a space.
fn globs(values: &[String]) -> Option<Result<Matcher>> {
    let words = values.iter().flat_map(|value| value.split_whitespace());
    let globs =
        words.flat_map(|word| word.split(',').filter(|_| !word.contains('{')).chain([word]));
    let compile = || {
        let globs = globs.map(Glob::new).collect::<Result<Vec<_>, _>>();
        let set =
            globs.and_then(GlobSet::new).map_err(|cause| coda::Error::new(cause.to_string()))?;
        Ok(Box::new(move |name: &str| set.is_match(name)) as Matcher)
    };
    (!values.is_empty()).then(compile)
}

fn regex(pattern: &str) -> Option<Result<Matcher>> {
    let built = regex::bytes::RegexBuilder::new(Some(pattern).filter(|it| !it.is_empty())?)
        .unicode(false)
        .build();
    Some(
        built
            .context(pattern)
            .map(|regex| Box::new(move |name: &str| regex.is_match(name.as_bytes())) as Matcher),
    )
}
