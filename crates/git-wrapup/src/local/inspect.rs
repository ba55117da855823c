//! The closer look that a worktree gets before it can be called debris.

use std::{
    fs,
    io::Read,
    path::{Path, PathBuf},
};

use bstr::ByteSlice;
use coda::{
    Result,
    git::{self, Git},
};
use walkdir::WalkDir;

use super::Files;
use crate::keep;

/// How a file that marks its folder as a cache begins: <https://bford.info/cachedir/>.
const CACHE_SIGNATURE: &[u8; 43] = b"Signature: 8a477f597d28d172789f06886806bc55";
const CACHE_TAG: &str = "CACHEDIR.TAG";

pub fn inspect(top: &Path, files: &mut Files) -> Result<()> {
    if !files.unmarked {
        files.hidden = hidden_edits(top)?;
    }
    files.mount = keep::mount_within(top);
    let caches = if files.mount.is_none() { caches(top, &files.ignored) } else { Vec::new() };
    if !caches.is_empty() {
        let tracked = Git::at(top).args(["ls-files", "-z"]).bytes()?;
        let is_tracked =
            |folder: &Path| tracked.split_str("\0").any(|path| git::path(path).starts_with(folder));
        let sized = |cache: PathBuf| (cache.clone(), keep::size(&top.join(cache)));
        files.caches = caches.into_iter().filter(|cache| !is_tracked(cache)).map(sized).collect();
    }
    Ok(())
}

fn hidden_edits(top: &Path) -> Result<Vec<PathBuf>> {
    // Each row is `TAG MODE ID STAGE` and a path. `S` is skip-worktree; lower case, assume-unchanged.
    let index = Git::at(top).args(["ls-files", "-v", "--stage", "-z"]).bytes()?;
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

/// The outermost folders, among or inside the ignored ones, that can be built again.
fn caches(top: &Path, ignored: &[PathBuf]) -> Vec<PathBuf> {
    // A cache that ignores itself from within is listed file by file.
    let tagged =
        ignored.iter().filter(|path| path.ends_with(CACHE_TAG)).filter_map(|tag| tag.parent());
    let mut caches: Vec<PathBuf> = tagged
        .filter(|folder| folder.parent().is_some() && is_cache(&top.join(folder)))
        .map(Path::to_owned)
        .collect();
    for path in ignored {
        let mut walk = WalkDir::new(top.join(path)).follow_root_links(false).into_iter();
        while let Some(entry) = walk.next() {
            if let Ok(entry) = entry
                && entry.file_type().is_dir()
                && is_cache(entry.path())
            {
                caches.extend(entry.path().strip_prefix(top).map(Path::to_owned));
                walk.skip_current_dir();
            }
        }
    }
    caches.sort();
    caches.dedup_by(|inner, outer| inner.starts_with(outer));
    caches
}

fn is_cache(folder: &Path) -> bool {
    let tag = folder.join(CACHE_TAG);
    let mut start = [0; CACHE_SIGNATURE.len()];
    folder.ends_with("node_modules")
        || (tag.is_file()
            && fs::File::open(tag).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && start == *CACHE_SIGNATURE)
}
