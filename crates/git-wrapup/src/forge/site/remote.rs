//! Reads a remote's URL, in any of the forms that git takes.

use coda::git::Config;
use url::Url;

/// A remote on another machine, less any user name or password.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Remote {
    /// In lower case. Over ssh it may be an alias.
    pub host: String,
    /// Scheme, host and port, if the remote is reached over HTTP.
    pub origin: Option<String>,
    /// Two or more plain segments, without `.git`.
    pub path: String,
}

impl Remote {
    /// The remote `name`, after `url.*.insteadOf`; or before it, where that leads to a local mirror.
    pub fn named(config: &Config, name: &str) -> Option<Self> {
        let url = config.all(&format!("remote.{name}.url")).first()?;
        let rules = config.under("url.").filter_map(|key| key.strip_suffix(".insteadof"));
        let rewrites = rules.flat_map(|base| {
            let prefixes = config.all(&format!("url.{base}.insteadof")).iter();
            prefixes.filter_map(move |prefix| Some((base, url.strip_prefix(prefix)?)))
        });
        let longest = rewrites.min_by_key(|(_, rest)| rest.len());
        let rewritten = longest.and_then(|(base, rest)| Self::parse(&format!("{base}{rest}")));
        rewritten.or(Self::parse(url))
    }

    pub fn parse(url: &str) -> Option<Self> {
        let url = url.trim();
        let url = match url.split_once(':')? {
            (_, rest) if rest.starts_with("//") => Url::parse(url).ok()?,
            // To git, a slash before the colon or a drive letter makes a path, and `::` a helper.
            (host, path) if host.contains('/') || host.len() < 2 || path.starts_with(':') => {
                return None;
            }
            (host, path) => Url::parse(&format!("ssh://{host}/{path}")).ok()?,
        };
        let origin = match url.scheme() {
            "http" | "https" => Some(url.origin().ascii_serialization()),
            "ssh" | "git" | "git+ssh" | "ssh+git" => None,
            _ => return None,
        };
        let path = url.path().trim_matches('/');
        let path = path.strip_suffix(".git").unwrap_or(path);
        let host = url.host_str()?.to_ascii_lowercase();
        let is_host = is_plain(&host) || host.starts_with('[');
        let is_path = path.contains('/') && path.split('/').all(is_plain);
        (is_host && is_path).then(|| Self { host, origin, path: path.to_owned() })
    }
}

/// Whether a host's name or a segment of a path means the same wherever it is put in a URL or a query.
pub fn is_plain(segment: &str) -> bool {
    segment.contains(|c| c != '.')
        && segment.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_forms_that_git_takes() {
        let https = Some("https://github.com");
        for (url, host, origin, path) in [
            ("https://github.com/o/r", "github.com", https, "o/r"),
            (" https://me:pw@GitHub.com:443/o/r.git/\n", "github.com", https, "o/r"),
            ("git@github.com:o/r.git", "github.com", None, "o/r"),
            ("work:/o/r.js", "work", None, "o/r.js"),
            ("ssh://git@gitlab.com:2222/a/b/c.git", "gitlab.com", None, "a/b/c"),
            ("http://[::1]:3000/git/o/r", "[::1]", Some("http://[::1]:3000"), "git/o/r"),
            ("https://github.com@other.test/o/r", "other.test", Some("https://other.test"), "o/r"),
        ] {
            let expected =
                Remote { host: host.into(), origin: origin.map(Into::into), path: path.into() };
            assert_eq!(Remote::parse(url), Some(expected), "{url}");
        }
    }

    #[test]
    fn what_is_no_repository_on_a_host_is_none() {
        let local = ["", "/srv/o/r", "./a:b/c", "C:/o/r", "file:///o/r"];
        let unusable = ["ext::ssh o/r", "host:r", "h:o/r\"x", "host:~/r"];
        for url in local.into_iter().chain(unusable) {
            assert_eq!(Remote::parse(url), None, "{url}");
        }
    }

    /// Whatever is accepted is put into URLs and queries as it is, and has to mean the same there.
    #[test]
    fn no_url_smuggles_anything_past_the_parser() {
        let starts = ["https://", "http://", "ssh://", "git@", ""];
        let names = ["github.com", "github.com/", "other.test:", "o/r", "/o/r", "secret@"];
        let separators = [":", "/", "//", "..", ".git", "%2f", "%2e", "\\", "?", "#"];
        let oddities = ["\"", " ", "\n", "\0", "ü", "[::1]", ":22", "-"];
        let pieces = [&names[..], &separators, &oddities].concat();
        let mut random = fastrand::Rng::with_seed(5);
        let mut accepted = 0;
        for _ in 0..100_000 {
            let mut url = random.choice(starts).unwrap().to_owned();
            url.extend((0..random.usize(1..7)).map(|_| *random.choice(&pieces).unwrap()));
            let Some(remote) = Remote::parse(&url) else { continue };
            accepted += 1;
            let origin = remote.origin.clone().unwrap_or(format!("ssh://{}", remote.host));
            let again = Url::parse(&format!("{origin}/{}", remote.path)).expect(&url);
            assert_eq!(again.host_str(), Some(&*remote.host), "{url:?}");
            assert_eq!(again.path(), format!("/{}", remote.path), "{url:?}");
            assert_eq!((again.username(), again.query(), again.fragment()), ("", None, None));
        }
        assert!(accepted > 1_000, "only {accepted} were URLs at all");
    }
}
