//! Says what git cannot see of a Jujutsu repository that shares its folder.

use std::path::Path;

use crate::model::Unchecked;

/// Jujutsu keeps both in a format of its own, and its commands snapshot the working copy.
pub fn unchecked(top: &Path) -> Option<Unchecked> {
    let why = "git sees only those with a bookmark; `jj log` and `jj workspace list` show the rest";
    let what = "Jujutsu's changes and workspaces".into();
    top.join(".jj").is_dir().then(|| Unchecked { what, why: why.into(), routine: false })
}
