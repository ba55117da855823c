//! The files whose only uncommitted change is one that `apply` made, such as a decision. They belong to
//! no thread. They are listed in `written.json`, each with a hash of what it held afterwards.

use std::{
    collections::{BTreeMap, HashSet},
    fs,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::{
    file,
    git::{Git, Repo},
    text,
};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    files: BTreeMap<PathBuf, String>,
}

fn path(repo: &Repo) -> PathBuf {
    repo.state_dir().join("written.json")
}

fn digest(file: &Path) -> Option<String> {
    Some(text::digest(&fs::read_to_string(file).ok()?))
}

/// Those that nobody has edited since. Without the list, they are parked like any other change.
pub fn files(repo: &Repo) -> HashSet<PathBuf> {
    let stored =
        fs::read(path(repo)).ok().and_then(|it| serde_json::from_slice::<Stored>(&it).ok());
    let files = stored.filter(|it| it.version == VERSION).into_iter().flat_map(|it| it.files);
    files.filter(|(file, then)| digest(file).as_ref() == Some(then)).map(|(file, _)| file).collect()
}

/// Lists these files as they are now, and no others.
pub fn set(repo: &Repo, files: impl IntoIterator<Item = PathBuf>) {
    let files = files.into_iter().filter_map(|file| Some((file.clone(), digest(&file)?))).collect();
    if let Ok(json) = serde_json::to_vec(&Stored { version: VERSION, files }) {
        let _ = file::replace(&path(repo), &json);
    }
}

pub fn is_uncommitted(file: &Path) -> bool {
    let Some(folder) = file.parent().filter(|_| file.exists()) else { return false };
    let status = Git::at(folder).args([
        "--literal-pathspecs",
        "status",
        "--porcelain",
        "--untracked-files=all",
        "--",
    ]);
    status.arg(file).bytes().is_ok_and(|listed| !listed.is_empty())
}
