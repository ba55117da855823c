//! What to search for, to find the links to a branch.

use itertools::Itertools;

use super::client::escaped;

/// The ways in which a link may spell the name.
pub fn spellings(name: &str) -> Vec<String> {
    let in_path = name.split('/').map(escaped).join("/");
    [name.replace('"', " "), in_path, escaped(name)].into_iter().unique().collect()
}

/// The name after each of `prefixes`, for a name that is too common by itself.
pub fn after(prefixes: impl IntoIterator<Item = String>, name: &str) -> Vec<String> {
    let pairs = prefixes.into_iter().cartesian_product(spellings(name));
    pairs.map(|(prefix, name)| prefix + &name).collect()
}

/// Each view, such as `blob`, as it stands before a name.
pub fn views(views: &[&str]) -> impl Iterator<Item = String> {
    views.iter().map(|view| format!("{view}/"))
}
