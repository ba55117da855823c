//! The sealed environment.

use std::{
    env,
    ffi::{OsStr, OsString},
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::{Arc, Mutex},
};

use crate::{Checkout, binary};

/// Holds `home/`, `tmp/` and whatever the test makes, and goes when its last clone does.
#[derive(Clone)]
pub struct Sandbox {
    _folder: Arc<Folder>,
    root: PathBuf,
    env: Arc<Mutex<Vec<(OsString, OsString)>>>,
}

struct Folder(#[expect(dead_code, reason = "deleted when dropped")] tempfile::TempDir);

impl Drop for Folder {
    fn drop(&mut self) {
        crate::transcript::check();
    }
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}

impl Sandbox {
    pub fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("wrapup").tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let sandbox = Self { _folder: Arc::new(Folder(folder)), root, env: Arc::default() };
        fs::create_dir(sandbox.path("home")).unwrap();
        fs::create_dir(sandbox.path("tmp")).unwrap();
        let settings = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n\
            [gc]\nauto = 0\n[maintenance]\nauto = false\n[core]\nfsync = none\n\
            [protocol \"file\"]\nallow = always\n[protocol \"ssh\"]\nallow = never\n";
        fs::write(sandbox.path("home/.gitconfig"), settings).unwrap();

        sandbox.set_env("PATH", env::var_os("PATH").unwrap());
        sandbox.prepend_path(binary("git-wrapup").parent().unwrap());
        sandbox.set_env("HOME", sandbox.path("home"));
        sandbox.set_env("TMPDIR", sandbox.path("tmp"));
        sandbox
            .set_env("DOCKER_HOST", format!("unix://{}", sandbox.path("no-engine.sock").display()));
        sandbox.set_env("GIT_CEILING_DIRECTORIES", sandbox.root.parent().unwrap());
        sandbox.set_env("GIT_CONFIG_NOSYSTEM", "1");
        sandbox.set_env("GIT_EDITOR", "true");
        sandbox.set_env("LANG", "C.UTF-8");
        sandbox.set_env("TZ", "UTC");
        sandbox
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.join(name).components().collect()
    }

    /// Sets a variable for every later command.
    pub fn set_env(&self, name: &str, value: impl AsRef<OsStr>) {
        self.unset_env(name);
        self.env.lock().unwrap().push((name.into(), value.as_ref().into()));
    }

    pub fn unset_env(&self, name: &str) {
        self.env.lock().unwrap().retain(|(other, _)| other != name);
    }

    pub fn env(&self) -> Vec<(OsString, OsString)> {
        self.env.lock().unwrap().clone()
    }

    pub fn prepend_path(&self, dir: &Path) {
        let (_, path) = self.env().into_iter().find(|(name, _)| name == "PATH").unwrap();
        let dirs = std::iter::once(dir.to_owned()).chain(env::split_paths(&path));
        self.set_env("PATH", env::join_paths(dirs).unwrap());
    }

    /// A command that sees nothing of the real environment but PATH.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.env()).current_dir(&self.root).stdin(Stdio::null());
        command
    }

    /// A folder of the sandbox to run commands in; it need not be a repository, nor exist yet.
    pub fn at(&self, name: impl AsRef<Path>) -> Checkout {
        Checkout { sandbox: self.clone(), path: self.path(name) }
    }

    /// A repository with one commit on `main`, and no remote.
    pub fn init(&self, name: &str) -> Checkout {
        self.at("").git(&["init", "-q", name]);
        let checkout = self.at(name);
        checkout.commit("README.md", "# Project\n", "Start");
        checkout
    }

    /// As [`Self::init`], pushed to a bare `NAME.git` beside it, which is its `origin`.
    pub fn repo(&self, name: &str) -> Checkout {
        let checkout = self.init(name);
        let origin = self.path(format!("{name}.git"));
        checkout.git(&["init", "-q", "--bare", origin.to_str().unwrap()]);
        checkout.git(&["remote", "add", "origin", origin.to_str().unwrap()]);
        checkout.git(&["push", "-qu", "origin", "main"]);
        checkout
    }
}
