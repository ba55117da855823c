//! Which paths can be scratch at all.

use std::{
    env,
    path::{Path, PathBuf},
};

use coda::git::Repo;

use super::ledger::LedgerDir;
use crate::{
    agents::{self, variable},
    system::checkout::Checkout,
};

/// Folders in the home folder in which nothing is scratch.
const SETTINGS: [&str; 9] = [
    ".ssh",
    ".gnupg",
    ".aws",
    ".kube",
    ".docker",
    ".config",
    ".local/bin",
    ".local/share",
    "Library",
];
/// The same for the whole machine.
const SYSTEM_SETTINGS: [&str; 3] = ["/etc", "/Library", "/System"];

/// The folders of this machine that decide it, all canonical.
#[derive(Debug, Default)]
pub struct Bounds {
    home: Option<PathBuf>,
    /// The temp folder that the environment chose comes first.
    temps: Vec<PathBuf>,
    /// Keys, settings, the ledgers, and the agents' transcripts.
    settings: Vec<PathBuf>,
}

impl Bounds {
    pub fn read() -> Self {
        let moved = agents::ALL.iter().filter_map(|agent| variable(agent.temp_variable?));
        let chosen = [env::temp_dir()].into_iter().chain(moved.map(PathBuf::from));
        let usual = ["/tmp", "/var/tmp", "/dev/shm"].map(PathBuf::from);
        let home = env::home_dir().and_then(|home| home.canonicalize().ok());
        let settings = (home.iter().flat_map(|home| SETTINGS.map(|name| home.join(name))))
            .chain(LedgerDir::of_user().map(|dir| dir.folder().to_owned()))
            .chain(agents::ALL.iter().flat_map(|agent| agent.transcript_folders()))
            .chain(variable("XDG_CONFIG_HOME").map(PathBuf::from));
        Self {
            settings: settings.map(|dir| dir.canonicalize().unwrap_or(dir)).collect(),
            home,
            temps: chosen.chain(usual).filter_map(|dir| dir.canonicalize().ok()).collect(),
        }
    }

    /// Whether what a session creates at `path` is throwaway by its place alone.
    pub fn is_temporary(&self, path: &Path) -> bool {
        // Where the chosen temp folder or the home folder lies inside /tmp, as in a sandbox, their
        // neighbours and the user's own files are not temporary for being there too.
        let is_outdone = |temp: &PathBuf| self.temps[0] != *temp && self.temps[0].starts_with(temp);
        let is_at_home = |temp: &PathBuf| {
            self.home.as_ref().is_some_and(|home| path.starts_with(home) && home.starts_with(temp))
        };
        let mut around = self.temps.iter().filter(|temp| path.starts_with(temp));
        around.any(|temp| !is_outdone(temp) && !is_at_home(temp))
    }

    /// Why `path` can never be claimed, as the end of a sentence that begins with it.
    pub fn objection(&self, path: &Path, checkout: Option<&Checkout>) -> Option<&'static str> {
        let Some(parent) = path.parent() else { return Some("is the root of the file system") };
        let holds = |inner: &Path| inner.starts_with(path);
        let overlaps = |folder: &PathBuf| holds(folder) || path.starts_with(folder);
        let home = self.home.as_deref();
        // On macOS, /etc, /tmp and /var are links into /private.
        let public = Path::new("/").join(path.strip_prefix("/private").unwrap_or(path));
        let is_system = public.components().count() <= 2
            || SYSTEM_SETTINGS.iter().any(|it| public.starts_with(it));
        let is_hidden = path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
        Some(if let Some(home) = home.filter(|home| holds(home)) {
            if home == path { "is the home folder" } else { "holds the home folder" }
        } else if let Some(temp) = self.temps.iter().find(|temp| holds(temp)) {
            if temp == path { "is a temp folder itself" } else { "holds a temp folder" }
        } else if checkout.is_some_and(|it| holds(&it.root) || holds(&it.common_dir)) {
            "holds the repository"
        } else if path.iter().any(|part| part == ".git")
            || checkout.is_some_and(|it| path.starts_with(&it.common_dir))
        {
            "is part of a git directory"
        } else if is_hidden && Some(parent) == home || self.settings.iter().any(overlaps) {
            "is where settings, keys or a program's state are kept"
        } else if parent == Path::new("/home") || parent == Path::new("/Users") {
            "is a home folder"
        } else {
            return is_system.then_some("belongs to the system");
        })
    }
}

/// The remotes of a repository that are folders on this machine.
pub struct LocalRemotes(Vec<PathBuf>);

impl LocalRemotes {
    /// As [`Bounds::objection`].
    pub fn objection(&self, path: &Path) -> Option<&'static str> {
        self.0
            .iter()
            .any(|it| it.starts_with(path) || path.starts_with(it) && it.join("HEAD").exists())
            .then_some("holds a remote of the repository, or is part of one")
    }

    pub fn of(repo: &Repo) -> Self {
        let keys = |name| ["url", "pushurl"].map(|key| format!("remote.{name}.{key}"));
        let keys = repo.config.remotes().into_iter().flat_map(keys);
        let checkout = Checkout::from(repo);
        let bases = [checkout.root.as_path(), checkout.main_folder()];
        let folders = keys
            .flat_map(|key| repo.config.all(&key))
            .map(|url| url.strip_prefix("file://").unwrap_or(url))
            .map(|url| match url.strip_prefix("~/").zip(env::home_dir()) {
                Some((rest, home)) => home.join(rest).display().to_string(),
                None => url.to_owned(),
            })
            .flat_map(|url| [format!("{url}.git"), url])
            .flat_map(|url| bases.map(|base| base.join(&url)))
            .filter_map(|remote| remote.canonicalize().ok());
        Self(folders.collect())
    }
}

/// The repository around `path` that tracks it or anything in it, or that cannot say.
pub fn tracking(path: &Path) -> Option<Checkout> {
    Checkout::holding(path.parent()?).filter(|checkout| checkout.tracks(path).unwrap_or(true))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bounds(home: &str, temp: &str) -> Bounds {
        let temps = [temp, "/tmp", "/var/tmp"].map(PathBuf::from).into();
        Bounds { home: Some(home.into()), temps, settings: Vec::new() }
    }

    #[test]
    fn a_path_is_temporary_by_its_folder() {
        for (home, temp, path, expected) in [
            ("/home/u", "/tmp", "/tmp/a", true),
            ("/home/u", "/tmp", "/tmpfiles/a", false),
            ("/home/u", "/tmp", "/home/u/report.md", false),
            ("/Users/u", "/var/folders/T", "/tmp/a", true),
            ("/home/u", "/home/u/tmp", "/home/u/tmp/a", true),
            ("/tmp/box/home", "/tmp", "/tmp/box/home/report.md", false),
            ("/tmp/box/home", "/tmp/box/tmp", "/tmp/box/report.md", false),
        ] {
            assert_eq!(bounds(home, temp).is_temporary(Path::new(path)), expected, "{path}");
        }
    }

    #[test]
    fn the_folders_that_everything_depends_on_are_refused() {
        let bounds = bounds("/home/u", "/tmp");
        for path in [
            "/",
            "/home",
            "/home/u",
            "/home/other",
            "/tmp",
            "/var",
            "/var/tmp",
            "/etc",
            "/etc/hosts",
            "/private/etc",
            "/private/var",
            "/Library/Keychains",
            "/srv/x/.git/refs",
        ] {
            assert!(bounds.objection(Path::new(path), None).is_some(), "{path}");
        }
        for path in ["/tmp/a", "/private/tmp/a", "/home/u/scratch"] {
            assert_eq!(bounds.objection(Path::new(path), None), None, "{path}");
        }
    }
}
