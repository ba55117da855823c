//! Groups changed files that no branch or worktree ties together.

use std::collections::HashMap;
use std::path::Path;

use itertools::Itertools;

use crate::text;

/// The person is asked about each thread, so past this many the files are grouped by a higher folder.
const MAX_GROUPS: usize = 4;

pub struct Group {
    pub title: String,
    pub reason: String,
    pub files: Vec<String>,
}

pub fn group(files: &[String]) -> Vec<Group> {
    let sources = files.iter().rev().filter(|file| tested(file).is_none());
    let sources: HashMap<_, _> = sources.map(|file| (stem(file).to_lowercase(), &**file)).collect();
    let source_of = |file: &str| sources.get(&tested(file)?.to_lowercase()).copied();
    let by_folder = |depth: usize| {
        let placed =
            files.iter().map(|it| (folder(source_of(it).unwrap_or(it), depth), it.clone()));
        placed.into_group_map()
    };
    let groups = (1..=3).rev().map(by_folder).find(|groups| groups.len() <= MAX_GROUPS);
    let Some(groups) = groups else {
        let reason = format!("{} across many folders", text::count(files.len(), "changed file"));
        return vec![Group { title: title(files), reason, files: files.to_vec() }];
    };
    let described = groups.into_iter().sorted().map(|(folder, files)| {
        let (tests, own): (Vec<_>, Vec<_>) =
            files.iter().cloned().partition(|file| source_of(file).is_some());
        let place = if folder.is_empty() { "the top folder".into() } else { format!("{folder}/") };
        let mut reason = format!("{} in {place}", text::count(own.len(), "changed file"));
        if !tests.is_empty() {
            reason.push_str(&format!(", tested by {}", text::some_of(&tests, 1)));
        }
        Group { title: title(&own), reason, files }
    });
    described.collect()
}

/// The one file's name, or the folder that they share.
pub fn title(files: &[String]) -> String {
    let shared = |depth| {
        let folders = files.iter().map(|file| folder(file, depth));
        folders.dedup().exactly_one().ok().filter(|folder| !folder.is_empty())
    };
    match (files, (1..=4).rev().find_map(shared)) {
        ([only], _) => stem(only).to_owned(),
        (_, Some(folder)) => folder.rsplit('/').next().unwrap_or(folder).to_owned(),
        (_, None) => "uncommitted changes".into(),
    }
}

/// The folder of `file`, cut off `depth` levels down.
fn folder(file: &str, depth: usize) -> &str {
    &file[..file.match_indices('/').take(depth).last().map_or(0, |(at, _)| at)]
}

fn stem(file: &str) -> &str {
    Path::new(file).file_stem().and_then(|stem| stem.to_str()).unwrap_or(file)
}

/// If `file` is a test, the stem of the source file that it would be for.
fn tested(file: &str) -> Option<&str> {
    let stem = stem(file);
    let suffixes = ["_test", "_tests", ".test", "-test", "_spec", ".spec", "Test", "Tests"];
    let suffixed = || suffixes.iter().find_map(|suffix| stem.strip_suffix(suffix));
    let is_among_tests =
        file.split('/').any(|it| ["test", "tests", "spec", "__tests__"].contains(&it));
    stem.strip_prefix("test_").or_else(suffixed).or(is_among_tests.then_some(stem))
}
