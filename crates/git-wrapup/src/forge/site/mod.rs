//! Which forge a remote is on. This reads settings and a few small files, and starts nothing.

mod kind;
mod remote;
mod ssh;
mod token;

use coda::{
    Error, Result,
    git::{Config, Trunk},
};

use self::remote::Remote;
pub use self::{remote::is_plain, token::Token};
use crate::model::tracker::{ForgeKind, Site};

impl Site {
    /// The repository that holds the trunk, if that is on a forge.
    pub fn find(config: &Config) -> Result<Option<Self>> {
        // The survey says itself when it cannot tell which remote that is.
        let Ok(Some(remote)) = Trunk::remote(config) else { return Ok(None) };
        Self::of_remote(config, remote)
    }

    /// The host of the trunk's remote, if no setting says which kind of forge it is.
    pub fn unknown_host(config: &Config) -> Option<String> {
        let remote = Remote::named(config, Trunk::remote(config).ok()??)?;
        config.get("wrapup.forge").is_none().then_some(remote.host)
    }

    pub fn of_remote(config: &Config, name: &str) -> Result<Option<Self>> {
        let set = match config.get("wrapup.forge") {
            Some("none") => return Ok(None),
            Some(set) => Some(ForgeKind::named(set).ok_or_else(|| {
                Error::new(format!("wrapup.forge is {set}"))
                    .hint("set it to github, gitea, gitlab or none")
            })?),
            None => None,
        };
        let main = Trunk::remote(config).ok().flatten().unwrap_or(name);
        let remote = Remote::named(config, name);
        // The settings are about the host of the trunk's remote.
        let is_same_host = remote.as_ref().map(|it| &it.host)
            == Remote::named(config, main).as_ref().map(|it| &it.host);
        let Some(url) = config.get("wrapup.forgeurl") else {
            return Ok(remote.and_then(|remote| Self::at(remote, set.filter(|_| is_same_host))));
        };
        let pages = Remote::parse(url).filter(|it| it.origin.is_some()).ok_or_else(|| {
            Error::new("wrapup.forgeUrl is not the address of a repository's page")
                .hint("it looks like https://git.example.com/owner/name")
        })?;
        let site = Self::at(pages, set);

        Ok(match remote {
            _ if name == main => site,
            // A fork is reached as the trunk's remote is, so its pages are in the same place.
            Some(fork) if is_same_host => site.map(|site| Self { slug: fork.path, ..site }),
            other => other.and_then(|remote| Self::at(remote, None)),
        })
    }

    fn at(Remote { mut host, origin, path }: Remote, set: Option<ForgeKind>) -> Option<Self> {
        // A name with a dot is kept, unless ssh maps it to a known forge.
        if origin.is_none()
            && let Some(real) = etcetera::home_dir().ok().and_then(|it| ssh::host_name(&it, &host))
            && (!host.contains('.') || ForgeKind::of(public(&real)).is_some())
        {
            host = real;
        }
        let origin = origin.filter(|_| public(&host) == host);
        let host = public(&host);
        let is_public = ["github.com", "gitlab.com", "gitea.com", "codeberg.org"].contains(&host);
        let kind = set.filter(|_| !is_public).or_else(|| ForgeKind::of(host))?;
        let over_http = origin.is_some();
        let mut base = origin.filter(|_| !is_public).unwrap_or_else(|| format!("https://{host}"));

        // A forge may live in a folder of its host. GitLab's groups nest, so there it has to be named.
        let folder = match kind {
            ForgeKind::GitLab => {
                kind.server_on(host).and_then(|it| Some(it.split_once('/')?.1.to_owned()))
            }
            _ => path.rsplitn(3, '/').nth(2).map(str::to_owned),
        };
        let mut slug = path.as_str();
        if let Some(folder) = folder {
            base = format!("{base}/{folder}");
            if over_http || kind != ForgeKind::GitLab {
                slug = slug.strip_prefix(&format!("{folder}/"))?;
            }
        }
        Some(Self { kind, base, slug: slug.to_owned() })
    }

    /// `base` without its scheme.
    pub fn server(&self) -> &str {
        self.base.split_once("://").map_or(&*self.base, |(_, server)| server)
    }

    /// With its port, if it has one.
    pub fn host(&self) -> &str {
        self.server().split('/').next().unwrap_or_default()
    }

    /// What comes before `/graphql`, or a REST API's version.
    pub fn api(&self) -> String {
        let host = self.host();
        let is_hosted =
            self.kind == ForgeKind::GitHub && (host == "github.com" || host.ends_with(".ghe.com"));
        if is_hosted { format!("https://api.{host}") } else { format!("{}/api", self.base) }
    }

    /// "pull request #12", or "merge request !12".
    pub fn pull_name(&self, number: u64) -> String {
        let noun = if self.kind == ForgeKind::GitLab { "merge" } else { "pull" };
        format!("{noun} request {}", self.pull(number))
    }

    /// As the forge writes a reference to a pull request.
    pub fn pull(&self, number: u64) -> String {
        format!("{}{number}", if self.kind == ForgeKind::GitLab { '!' } else { '#' })
    }
}

/// The public forges have other names for ssh on port 443.
fn public(host: &str) -> &str {
    match host {
        "ssh.github.com" | "www.github.com" => "github.com",
        "altssh.gitlab.com" | "www.gitlab.com" => "gitlab.com",
        host => host,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_says_where_the_api_is() {
        let check = |url, set, api: &str, slug: &str| {
            let site = Site::at(Remote::parse(url).unwrap(), set).unwrap();
            assert_eq!((&*site.api(), &*site.slug), (api, slug), "{url}");
        };
        let gitea = Some(ForgeKind::Gitea);
        check("http://www.github.com/o/r", None, "https://api.github.com", "o/r");
        check("ssh://git@ssh.github.com:443/o/r.git", gitea, "https://api.github.com", "o/r");
        check("https://acme.ghe.com/o/r", None, "https://api.acme.ghe.com", "o/r");
        check("https://github.corp.test/o/r", None, "https://github.corp.test/api", "o/r");
        check("https://gitlab.com/a/b/c.git", None, "https://gitlab.com/api", "a/b/c");
        check("https://codeberg.org/o/r", None, "https://codeberg.org/api", "o/r");
        check("http://box.test:3000/git/o/r", gitea, "http://box.test:3000/git/api", "o/r");
        assert_eq!(Site::at(Remote::parse("https://box.test/o/r").unwrap(), None), None);
    }
}
