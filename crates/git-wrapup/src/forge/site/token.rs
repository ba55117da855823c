//! Finds the token that is meant for a host, and none that is meant for another.

use std::{
    io::Write,
    process::{Command, Stdio},
    sync::mpsc,
    time::Duration,
};

use coda::{Error, ErrorKind, Result, git::Repo};

use super::kind::{Variables, server_in, variable};
use crate::model::tracker::{ForgeKind, Site};

/// It has no `Debug`, `Display` or `Serialize`, so that it cannot be printed or stored by mistake.
pub struct Token {
    secret: String,
    /// The variable or command that gave it.
    pub source: &'static str,
}

const GITHUB_COM: [&str; 2] = ["GH_TOKEN", "GITHUB_TOKEN"];

impl Token {
    #[cfg(test)]
    pub fn new(secret: &str) -> Self {
        Self { secret: secret.into(), source: "a test" }
    }

    pub fn secret(&self) -> &str {
        &self.secret
    }

    pub fn find(repo: &Repo, site: &Site, timeout: Duration) -> Result<Self> {
        let found = in_variables(site, &variable, || is_set_locally(repo, site));
        let found = found.map_or_else(|| logged_in(site, timeout), Ok);
        let (source, secret) = found.map_err(|kind| missing(site).of_kind(kind))?;
        let secret = secret.trim().to_owned();
        if !secret.chars().all(|c| c.is_ascii_graphic()) {
            let message = format!("the token from {source} has characters that no token has");
            return Err(Error::new(message).hint("copy it again, with nothing around it"));
        }
        Ok(Self { secret, source })
    }
}

/// The name and value of the variable that is meant for `site`.
fn in_variables(
    site: &Site,
    variable: Variables,
    is_configured: impl Fn() -> bool,
) -> Option<(&'static str, String)> {
    let (kind, host) = (site.kind, site.host());
    let is_host = |server: String| server.split('/').next() == Some(host);
    let first =
        |names: &[&'static str]| names.iter().find_map(|&name| Some((name, variable(name)?)));
    let named = kind.server(variable).map(is_host);
    let is_meant =
        || named.unwrap_or_else(|| ["gitlab.com", "gitea.com"].contains(&host) || is_configured());
    let general = first(kind.token_variables()).filter(|_| host != "github.com" && is_meant());

    let is_github_com = host == "github.com" || host.ends_with(".ghe.com") && named == Some(true);
    // In an Actions job these are for the server that runs it, which may be another, or a Gitea.
    let runs_job = server_in(variable, "GITHUB_SERVER_URL").map(is_host);
    general.or_else(|| first(&GITHUB_COM).filter(|_| runs_job.unwrap_or(is_github_com)))
}

/// Whether this very repository is set to be on such a forge. A host's name proves nothing, and a
/// global setting would send the token wherever anything is cloned from.
fn is_set_locally(repo: &Repo, site: &Site) -> bool {
    let is_own = |setting: String| !setting.starts_with("global") && !setting.starts_with("system");
    let setting = || repo.git().args(["config", "--show-scope", "--get", "wrapup.forge"]).text();
    let kind = repo.config.get("wrapup.forge").and_then(ForgeKind::named);
    kind == Some(site.kind) && setting().is_ok_and(is_own)
}

/// The token that `gh` or `glab` has stored for this host, or why there is none.
fn logged_in(site: &Site, timeout: Duration) -> Result<(&'static str, String), ErrorKind> {
    let host = site.host();
    let (source, program, args): (_, _, &[&str]) = match site.kind {
        ForgeKind::GitHub => ("`gh auth token`", "gh", &["auth", "token", "--hostname", host]),
        // Only as git's helper does glab renew a browser login. For a host that it does not know,
        // it would give its default token.
        ForgeKind::GitLab if site.kind.tool_knows(host) => {
            ("glab's login", "glab", &["auth", "git-credential", "get"])
        }
        _ => return Err(ErrorKind::Absent),
    };
    let mut command = Command::new(program);
    // Either program would answer with one of these, whatever the host.
    for name in site.kind.token_variables().iter().chain(&GITHUB_COM).chain(&["OAUTH_TOKEN"]) {
        command.env_remove(name);
    }
    command.args(args).stdin(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.stdout(Stdio::piped()).spawn().map_err(|_| ErrorKind::Absent)?;
    _ = write!(child.stdin.take().expect("it is piped"), "protocol=https\nhost={host}\n\n");
    let (sender, finished) = mpsc::channel();
    std::thread::spawn(move || sender.send(child.wait_with_output()));
    // A locked keyring can keep it waiting for ever. There may then be a token, so it is not absent.
    // The program is not killed: one that is renewing a login could lose it.
    let output = finished.recv_timeout(timeout).map_err(|_| ErrorKind::Timeout)?;
    let output = output.ok().filter(|it| it.status.success()).ok_or(ErrorKind::Absent)?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let token = match site.kind {
        ForgeKind::GitLab => printed.lines().find_map(|line| line.strip_prefix("password=")),
        _ => Some(&*printed),
    };
    token.filter(|it| !it.trim().is_empty()).map(|it| (source, it.into())).ok_or(ErrorKind::Absent)
}

fn missing(site: &Site) -> Error {
    let (host, server, variables) = (site.host(), site.server(), site.kind.token_variables());
    let withheld = variables.iter().find(|name| host != "github.com" && variable(name).is_some());
    let (token_variable, host_variable) = (variables[0], site.kind.host_variables()[0]);
    let its_host = format!("{host_variable}={server}");
    let set = format!("set {token_variable}, and {its_host}");
    let hint = match (withheld, site.kind, host) {
        (Some(name), ..) => {
            format!("{name} may be for another host; if it is for this one, set {its_host}")
        }
        (_, ForgeKind::GitHub, "github.com") => "run `gh auth login`, or set GH_TOKEN".into(),
        (_, ForgeKind::GitHub, _) => format!("run `gh auth login --hostname {host}`, or {set}"),
        (_, ForgeKind::GitLab, "gitlab.com") => "run `glab auth login`, or set GITLAB_TOKEN".into(),
        (_, ForgeKind::GitLab, _) => format!("run `glab auth login --hostname {host}`, or {set}"),
        (_, ForgeKind::Gitea, _) => set,
    };
    Error::new(format!("there is no token for {host}")).hint(hint)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_variable_is_for_its_own_host() {
        use ForgeKind::*;
        let tokens = "GH_TOKEN=t GITHUB_TOKEN=t GH_ENTERPRISE_TOKEN=t GITLAB_TOKEN=t GITEA_TOKEN=t";
        let in_job = "GITHUB_TOKEN=t GITHUB_SERVER_URL=https://corp.test";
        let enterprise = "GH_ENTERPRISE_TOKEN=t GH_HOST=Corp.test";
        for (kind, host, set, expected) in [
            (GitHub, "github.com", tokens, Some("GH_TOKEN")),
            (GitHub, "github.com", "GITHUB_TOKEN=t", Some("GITHUB_TOKEN")),
            (GitHub, "github.com", "GH_ENTERPRISE_TOKEN=t GH_HOST=github.com", None),
            (GitHub, "github.com", in_job, None),
            (Gitea, "corp.test", in_job, Some("GITHUB_TOKEN")),
            (GitHub, "github.com.other.test", tokens, None),
            (GitHub, "corp.test", "GH_TOKEN=t GH_HOST=corp.test", None),
            (GitHub, "corp.test", enterprise, Some("GH_ENTERPRISE_TOKEN")),
            (GitHub, "acme.ghe.com", tokens, None),
            (GitHub, "acme.ghe.com", "GH_TOKEN=t GH_HOST=acme.ghe.com", Some("GH_TOKEN")),
            (GitLab, "gitlab.com", tokens, Some("GITLAB_TOKEN")),
            (GitLab, "gitlab.com", "GITLAB_TOKEN=t GITLAB_HOST=https://corp.test/", None),
            (GitLab, "gitlab.other.test", tokens, None),
            (Gitea, "codeberg.org", tokens, None),
        ] {
            let site = Site { kind, base: format!("https://{host}"), slug: "o/r".into() };
            let pairs = || set.split(' ').filter_map(|pair| pair.split_once('='));
            let variable = |name: &str| pairs().find(|it| it.0 == name).map(|it| it.1.to_owned());
            let found = in_variables(&site, &variable, || false);
            assert_eq!(found.map(|(name, _)| name), expected, "{host} with {set}");
        }
    }
}
