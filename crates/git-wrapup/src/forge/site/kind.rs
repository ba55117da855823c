//! The kinds of forge, and how a host is known to be one.

use std::{env, fs, path::PathBuf};

use crate::model::tracker::ForgeKind;

impl ForgeKind {
    pub fn named(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().as_str() {
            "github" => Some(Self::GitHub),
            "gitea" | "forgejo" | "codeberg" => Some(Self::Gitea),
            "gitlab" => Some(Self::GitLab),
            _ => None,
        }
    }

    /// The variables in which this forge's own tools and CI name their server.
    pub(super) fn host_variables(self) -> &'static [&'static str] {
        match self {
            Self::GitHub => &["GH_HOST"],
            Self::Gitea => &["GITEA_HOST", "GITEA_SERVER_URL", "FORGEJO_HOST"],
            Self::GitLab => &["GITLAB_HOST", "GITLAB_URI", "GL_HOST"],
        }
    }

    /// Variables that hold a token for whichever server the user works with.
    pub(super) fn token_variables(self) -> &'static [&'static str] {
        match self {
            Self::GitHub => &["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"],
            Self::Gitea => &["GITEA_TOKEN", "FORGEJO_TOKEN"],
            Self::GitLab => &["GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN"],
        }
    }

    /// The server that the environment names, as `host[:port][/path]`.
    pub(super) fn server(self, variable: Variables) -> Option<String> {
        self.host_variables().iter().find_map(|name| server_in(variable, name))
    }

    /// The same, if it is on `host`.
    pub(super) fn server_on(self, host: &str) -> Option<String> {
        self.server(&variable).filter(|server| server.split([':', '/']).next() == Some(host))
    }

    /// What the host's name, the environment, `gh` or `glab` says that it is.
    pub(super) fn of(host: &str) -> Option<Self> {
        let all = || [Self::GitHub, Self::Gitea, Self::GitLab].into_iter();
        let named = || Self::named(host.split_once('.')?.0);
        let found = all().find(|kind| kind.server_on(host).is_some()).or_else(named);
        let found = found.or(host.ends_with(".ghe.com").then_some(Self::GitHub));
        found.or_else(|| all().find(|kind| kind.tool_knows(host)))
    }

    /// Whether `gh` or `glab` has logged in to `host`, which is then a key in its settings.
    pub(super) fn tool_knows(self, host: &str) -> bool {
        let (own, folder, file) = match self {
            Self::GitHub => ("GH_CONFIG_DIR", "gh", "hosts.yml"),
            Self::GitLab => ("GLAB_CONFIG_DIR", "glab-cli", "config.yml"),
            Self::Gitea => return false,
        };
        let set = |name| variable(name).map(PathBuf::from);
        let in_home = |path| Some(etcetera::home_dir().ok()?.join(path));
        let usual =
            [set("XDG_CONFIG_HOME"), in_home(".config"), in_home("Library/Application Support")];
        let folders = set(own).into_iter().chain(usual.iter().flatten().map(|it| it.join(folder)));
        let settings = folders.flat_map(|it| fs::read_to_string(it.join(file))).next();
        settings.unwrap_or_default().lines().any(|line| line.trim().strip_suffix(':') == Some(host))
    }
}

/// Reads the environment, or what a test has in its place.
pub type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.trim().is_empty())
}

pub fn server_in(variable: Variables, name: &str) -> Option<String> {
    let value = variable(name)?.trim().to_ascii_lowercase();
    let server = value.split_once("://").map_or(&*value, |it| it.1).trim_end_matches('/');
    (!server.is_empty()).then(|| server.to_owned())
}
