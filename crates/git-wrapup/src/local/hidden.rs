//! Edits that `skip-worktree` and `assume-unchanged` hide from `git status`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use bstr::ByteSlice;
use coda::{
    Result,
    git::{
        Git, {self},
    },
};

pub fn edits(top: &Path) -> Result<Vec<PathBuf>> {
    // Each row is `TAG MODE ID STAGE` and a path. `S` is skip-worktree; lower case, assume-unchanged.
    let index = Git::at(top)
        .args(["-c", "core.fsmonitor=false", "ls-files", "-v", "--stage", "-z"])
        .bytes()?;
    let rows = index.split_str("\0").filter_map(|row| row.split_once_str("\t"));
    let mut edited = Vec::new();
    let mut files = Vec::new();
    for (about, path) in rows.filter(|(about, _)| about[0] == b'S' || about[0].is_ascii_lowercase())
    {
        let path = git::path(path);
        match top.join(&path).symlink_metadata() {
            // A sparse checkout leaves such files out.
            Err(_) if about[0].eq_ignore_ascii_case(&b'S') => {}
            Ok(found) if found.is_file() => {
                files.push((path, about.split_str(" ").nth(2).unwrap_or_default()))
            }
            Ok(found) if found.is_symlink() && about[2..].starts_with(b"120000") => {
                let target = fs::read_link(top.join(&path)).unwrap_or_default();
                let id = Git::at(top)
                    .args(["hash-object", "--stdin"])
                    .input(target.as_os_str().as_encoded_bytes())
                    .text()?;
                edited.extend((!about.contains_str(id)).then_some(path));
            }
            _ => edited.push(path),
        }
    }
    for batch in files.chunks(500) {
        let ids = Git::at(top)
            .args(["hash-object", "--"])
            .args(batch.iter().map(|(path, _)| path))
            .bytes()?;
        edited.extend(
            batch
                .iter()
                .zip(ids.lines())
                .filter(|((_, id), now)| id != now)
                .map(|((path, _), _)| path.clone()),
        );
    }
    Ok(edited)
}
