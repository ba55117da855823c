//! Finds the skills that others have installed.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use walkdir::WalkDir;

use super::agent::Agent;

/// The folders that skills can be in: the project's, the user's, and a plugin's.
pub fn folders(agents: &[&Agent], here: &Path) -> BTreeSet<PathBuf> {
    let mut folders = BTreeSet::new();
    for (agent, settings) in agents.iter().filter_map(|it| Some((it, it.settings_folder().ok()?))) {
        // A plugin is cached as MARKETPLACE/PLUGIN/VERSION.
        let plugins = WalkDir::new(settings.join("plugins/cache")).min_depth(3).max_depth(3);
        folders
            .extend(plugins.into_iter().flatten().map(|it| it.path().join("skills/engineering")));
        folders.extend([settings.join("skills")].into_iter().chain(agent.skills_folder()));
    }
    let project = here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(here);
    folders.extend([".claude/skills", ".agents/skills"].map(|folder| project.join(folder)));
    folders
}
