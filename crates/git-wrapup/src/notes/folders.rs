//! Finds the folders in which a repository keeps its decision records.

use std::{fs, path::Path};

use coda::{git::Git, store::decode};
use itertools::Itertools;

use super::adr;

/// Where adr-tools, MADR, log4brains and mattpocock/skills keep them.
pub const USUAL: [&str; 9] = [
    "docs/adr",
    "doc/adr",
    "docs/adrs",
    "docs/decisions",
    "doc/decisions",
    "docs/architecture/decisions",
    "doc/architecture/decisions",
    "adr",
    "decisions",
];
/// The records below one of these are not the project's own.
const FOREIGN: &str = "test tests testdata fixtures example examples templates vendor node_modules third_party .scratch";

/// The one that a tool's settings name, or a usual one, or else all that git tracks.
pub fn find(root: &Path) -> Vec<String> {
    let read = |name| Some(decode(&fs::read(root.join(name)).ok()?).0.into_owned());
    let of_log4brains = || {
        let settings = read(".log4brains.yml")?;
        Some(settings.lines().find_map(|it| it.trim().strip_prefix("adrFolder:"))?.to_owned())
    };
    let plain = |it: String| {
        it.trim()
            .trim_matches(['"', '\''])
            .trim_start_matches("./")
            .trim_end_matches('/')
            .to_owned()
    };
    let named = read(".adr-dir").or_else(of_log4brains).map(plain).filter(|it| !it.is_empty());
    let usual = || USUAL.into_iter().find(|it| root.join(it).is_dir()).map(str::to_owned);
    named.or_else(usual).map_or_else(|| tracked(root), |only| vec![only])
}

fn tracked(root: &Path) -> Vec<String> {
    let patterns = ["adr", "adrs", "*decision*"].map(|it| format!(":(glob,icase)**/{it}/*.md"));
    let files =
        Git::at(root).args(["ls-files", "-z", "--"]).args(patterns).text().unwrap_or_default();
    let records =
        files.split('\0').filter_map(|it| it.rsplit_once('/')).filter(|it| adr::is_record(it.1));
    let is_own = |folder: &&str| !folder.split('/').any(|it| FOREIGN.split(' ').contains(&it));
    records.map(|(folder, _)| folder).filter(is_own).unique().map(str::to_owned).collect()
}
