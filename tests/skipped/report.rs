//! Lists the tests that this run of cargo skipped, by reason.

use std::{collections::BTreeMap, fs};

fn main() {
    let list = end_to_end::skip_list();
    let rows = fs::read_to_string(&list).unwrap_or_default();
    _ = fs::remove_file(list);
    let mut by_reason: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (why, test) in rows.lines().filter_map(|row| row.split_once('\t')) {
        by_reason.entry(why).or_default().push(test);
    }
    if by_reason.is_empty() {
        return eprintln!("No test was skipped.");
    }
    eprintln!("These tests were skipped, though they count as passed above:");
    for (why, tests) in by_reason {
        let more = (tests.len() > 1).then(|| format!(" and {} more", tests.len() - 1));
        eprintln!("  {why}: {}{}", tests[0], more.unwrap_or_default());
    }
    eprintln!("`scripts/test` installs the tools that they need.");
}
