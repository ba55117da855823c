//! Copies the skills into an agent's folder, and never over a file that is somebody's own work.

use std::{collections::BTreeMap, path::Path};

use coda::{Error, Result};
use serde::{Deserialize, Serialize};

use super::plan::{Direction, Plan};
use crate::system::user_file;

macro_rules! skill {
    ($name:literal) => {
        ($name, [skill!($name, "SKILL.md"), skill!($name, "agents/openai.yaml")])
    };
    ($name:literal, $file:literal) => {
        ($file, include_str!(concat!("../../skills/productivity/", $name, "/", $file)))
    };
}

const SKILLS: [(&str, [(&str, &str); 2]); 2] = [skill!("wrap-up"), skill!("coda")];

/// What was installed, by which an older version is told from an edited one.
#[derive(Default, Serialize, Deserialize)]
struct Stamp {
    version: u32,
    files: BTreeMap<String, String>,
}

pub fn plan(plan: &mut Plan, folder: &Path, direction: Direction) -> Result<()> {
    for (name, files) in SKILLS {
        let folder = folder.join(name);
        let stamp_path = folder.join(".git-wrapup.json");
        let stamped = user_file::read(&stamp_path)?;
        let old: Stamp =
            stamped.as_deref().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
        let mut new = Stamp { version: 1, ..Stamp::default() };
        // A link leads to a checkout of these skills, or to somebody else's: either way not to a copy.
        if direction == Direction::Remove && stamped.is_none() && folder.is_symlink() {
            continue;
        }
        for (file, text) in files {
            let path = folder.join(file);
            let before = user_file::read(&path)?;
            let is_ours = before
                .as_deref()
                .is_none_or(|found| found == text || old.files.get(file) == Some(&digest(found)));
            match (direction, is_ours) {
                (Direction::Install, true) => plan.set(before, path, Some(text.to_owned())),
                (Direction::Remove, true) => plan.set(before, path, None),
                (Direction::Remove, false) => plan.kept.push(path),
                (Direction::Install, false) => {
                    let why = format!("{} is another skill, or has been edited", path.display());
                    let hint = "nothing was changed; move that folder away, then run this again";
                    return Err(Error::new(why).hint(hint));
                }
            }
            new.files.insert(file.to_owned(), digest(text));
        }
        let stamp = (direction == Direction::Install).then(|| serde_json::json!(new).to_string());
        plan.set(stamped, stamp_path, stamp);
        plan.folders.extend([folder.join("agents"), folder]);
    }
    Ok(())
}

fn digest(text: &str) -> String {
    let mut hasher = gix_hash::hasher(gix_hash::Kind::Sha256);
    hasher.update(text.as_bytes());
    hasher.try_finalize().expect("only SHA-1 can fail to hash").to_string()
}
