//! Finds the repositories below a folder, from its files alone.

use std::{
    fs,
    path::{Path, PathBuf},
};

use rayon::prelude::*;

use super::checkout::Checkout;

/// How many levels are searched inside a checkout, for a project that keeps clones in itself.
const DEPTH_IN_CHECKOUT: usize = 2;
/// Folders that tools fill. Any clone in them is the tool's.
const SKIPPED: [&str; 6] = ["node_modules", "vendor", "target", "_deps", "deps", "Library"];

/// The main folder of each repository that has a worktree at or below `top`, sorted.
///
/// It follows no link, and enters no hidden folder. Submodules and bare repositories that have no
/// worktree are left out: the first belong to their parent, and the second serve other clones.
pub fn below(top: &Path) -> Vec<PathBuf> {
    let mut found: Vec<_> = own_checkout(top).into_iter().chain(inside(top, None)).collect();
    found.sort();
    found.dedup();
    found
}

fn own_checkout(folder: &Path) -> Option<PathBuf> {
    let is_submodule = |it: &Checkout| {
        let mut above = it.common_dir.ancestors().skip(1).filter(|it| it.ends_with("modules"));
        above.any(|modules| modules.with_file_name("HEAD").exists())
    };
    let main =
        Checkout::at(folder).filter(|it| !is_submodule(it)).map(|it| it.main_folder().to_owned());
    // A checkout whose repository has gone is reported, and not passed over.
    main.or_else(|| {
        (Checkout::at(folder).is_none() && folder.join(".git").exists()).then(|| folder.into())
    })
}

/// `depth` is how many more levels to search, if there is a limit.
fn inside(folder: &Path, depth: Option<usize>) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let folders = entries.filter(|it| it.file_type().is_ok_and(|kind| kind.is_dir()));
    let names: Vec<_> = folders.map(|it| it.file_name()).collect();
    let is_bare = ["objects", "refs"].iter().all(|part| names.iter().any(|name| name == part));
    if is_bare && folder.join("HEAD").is_file() && !folder.join("worktrees").exists() {
        return Vec::new();
    }
    let search = |name: std::ffi::OsString| {
        let (child, name) = (folder.join(&name), name.to_string_lossy().into_owned());
        if name.starts_with('.') {
            return Vec::new();
        }
        let own = own_checkout(&child);
        let depth = match own {
            Some(_) => Some(DEPTH_IN_CHECKOUT),
            None if SKIPPED.contains(&&*name) => Some(0),
            None => depth.map(|depth| depth - 1),
        };
        let deeper = if depth == Some(0) { Vec::new() } else { inside(&child, depth) };
        own.into_iter().chain(deeper).collect()
    };
    names.into_par_iter().flat_map_iter(search).collect()
}
