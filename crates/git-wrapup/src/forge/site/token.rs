//! Finds the token that is meant for a host, and none that is meant for another.

use std::{
    env,
    io::Read,
    process::{Command, Stdio},
    sync::mpsc,
    time::Duration,
};

use coda::{Error, Result, git::Repo};

use super::{Kind, Site, server_in};

/// It has no `Debug`, `Display` or `Serialize`, so that it cannot be printed or stored by mistake.
pub struct Token {
    secret: String,
    /// The variable or command that gave it.
    pub source: &'static str,
}

const GITHUB_COM: [&str; 2] = ["GH_TOKEN", "GITHUB_TOKEN"];

impl Kind {
    /// Variables that hold a token for whichever server the user works with.
    fn token_variables(self) -> &'static [&'static str] {
        match self {
            Self::GitHub => &["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"],
            Self::Gitea => &["GITEA_TOKEN", "FORGEJO_TOKEN"],
            Self::GitLab => &["GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN"],
        }
    }
}

impl Token {
    pub fn secret(&self) -> &str {
        &self.secret
    }

    pub fn find(repo: &Repo, site: &Site, patience: Duration) -> Result<Self> {
        let (kind, host) = (site.kind, site.host());
        let names_host = |server: String| server.split('/').next() == Some(host);
        let set = |names: &[&'static str]| {
            names.iter().find_map(|&name| {
                Some((name, env::var(name).ok().filter(|it| !it.trim().is_empty())?))
            })
        };
        let is_dotcom = host == "github.com"
            || host.ends_with(".ghe.com") && kind.server().is_some_and(names_host);

        // In an Actions job, GITHUB_TOKEN is for the server that runs it, which may be a Gitea.
        let runs_job = server_in("GITHUB_SERVER_URL").map(names_host);
        let mut found = match runs_job {
            Some(false) if is_dotcom => {
                set(&["GH_TOKEN"]).filter(|(_, it)| env::var("GITHUB_TOKEN").as_ref() != Ok(it))
            }
            _ if is_dotcom || runs_job == Some(true) => set(&GITHUB_COM),
            _ => None,
        };
        let general = set(kind.token_variables()).filter(|_| host != "github.com");
        let is_meant = || match kind.server() {
            Some(server) => names_host(server),
            None => ["gitlab.com", "gitea.com"].contains(&host) || vouches(repo, site),
        };
        let withheld = general.as_ref().map(|(name, _)| *name);
        found = general.filter(|_| is_meant()).or(found).or_else(|| logged_in(site, patience));

        let Some((source, secret)) = found else {
            return Err(missing(site, withheld));
        };
        let secret = secret.trim().to_owned();
        if !secret.chars().all(|c| c.is_ascii_graphic()) {
            let error =
                Error::new(format!("the token from {source} has characters that no token has"));
            return Err(error.hint("copy it again, with nothing around it"));
        }
        Ok(Self { secret, source })
    }
}

/// Whether this very repository is set to be on such a forge. A host's name proves nothing, and a
/// global setting would send the token wherever anything is cloned from.
fn vouches(repo: &Repo, site: &Site) -> bool {
    let is_own = |setting: String| !setting.starts_with("global") && !setting.starts_with("system");
    repo.config.get("wrapup.forge").and_then(Kind::named) == Some(site.kind)
        && repo
            .git()
            .args(["config", "--show-scope", "--get", "wrapup.forge"])
            .text()
            .is_ok_and(is_own)
}

/// What the forge's own command line has stored for this host.
fn logged_in(site: &Site, patience: Duration) -> Option<(&'static str, String)> {
    let (source, program, args): (_, _, &[&str]) = match site.kind {
        Kind::GitHub => ("`gh auth token`", "gh", &["auth", "token", "--hostname"]),
        // For a host that it does not know, glab would give its default token.
        Kind::GitLab if site.kind.tool_knows(site.host()) => {
            ("`glab config get token`", "glab", &["config", "get", "token", "--host"])
        }
        _ => return None,
    };
    let mut command = Command::new(program);
    // Either program would answer with one of these, whatever the host.
    for name in site.kind.token_variables().iter().chain(&GITHUB_COM).chain(&["OAUTH_TOKEN"]) {
        command.env_remove(name);
    }
    command
        .args(args)
        .arg(site.host())
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut child = command.spawn().ok()?;
    let mut stdout = child.stdout.take()?;
    let (sender, printed) = mpsc::channel();
    std::thread::spawn(move || {
        let mut text = String::new();
        sender.send(stdout.read_to_string(&mut text).map(|_| text))
    });
    // A locked keyring can keep it waiting for ever.
    let printed = printed.recv_timeout(patience);
    if printed.is_err() {
        let _ = child.kill();
    }
    let succeeded = child.wait().ok()?.success();
    Some((source, printed.ok()?.ok().filter(|text| succeeded && !text.trim().is_empty())?))
}

fn missing(site: &Site, withheld: Option<&str>) -> Error {
    let (host, server) = (site.host(), site.server());
    let (variable, host_variable) = (site.kind.token_variables()[0], site.kind.host_variables()[0]);
    let set = format!("set {variable}, and {host_variable}={server}");
    let hint = match (withheld, site.kind) {
        (Some(name), _) => format!(
            "{name} may be for another host; if it is for this one, set {host_variable}={server}"
        ),
        (_, Kind::GitHub) if host == "github.com" => "run `gh auth login`, or set GH_TOKEN".into(),
        (_, Kind::GitHub) => format!("run `gh auth login --hostname {host}`, or {set}"),
        (_, Kind::GitLab) if host == "gitlab.com" => {
            "run `glab auth login`, or set GITLAB_TOKEN".into()
        }
        (_, Kind::GitLab) => format!("run `glab auth login --hostname {host}`, or {set}"),
        (_, Kind::Gitea) => set,
    };
    Error::new(format!("there is no token for {host}")).hint(hint)
}
