//! Links that reach a file by the name of a branch, and so die with it.

use std::ops::Range;

use coda::git::ObjectId;
use itertools::Itertools;
use percent_encoding::percent_decode_str;
use regex::regex;

use crate::{
    forge::site::is_plain,
    model::tracker::{ForgeKind, Site},
};

#[derive(Debug)]
pub struct Link {
    pub url: String,
    pub branch: String,
    /// The file or folder that it shows; empty for the whole branch.
    pub path: String,
    /// It shows the branch's own commits, so it cannot be pinned to another commit.
    pub is_history: bool,
    /// The part of `url` that names the branch, and what has to precede a commit in its place.
    name: (Range<usize>, &'static str),
}

impl Link {
    /// It points at certain lines, which are elsewhere in another version of the file.
    pub fn has_lines(&self) -> bool {
        let fragment = self.url.split_once("#L").map(|(_, fragment)| fragment);
        fragment.is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit()))
    }

    pub fn pinned(&self, commit: &ObjectId) -> String {
        let (span, prefix) = &self.name;
        format!("{}{prefix}{commit}{}", &self.url[..span.start], &self.url[span.end..])
    }
}

/// The links in `text` to those branches of `site` that `is_wanted`. Code counts too: a `curl`
/// line breaks like any link.
pub fn to_branches(text: &str, site: &Site, is_wanted: impl Fn(&str) -> bool) -> Vec<Link> {
    let links = urls(text).filter_map(|span| link(&text[span], site, &is_wanted));
    links.unique_by(|link| link.url.clone()).collect()
}

/// The repositories on the server of `site` that `text` links into.
pub fn repositories<'a>(text: &'a str, site: &Site) -> impl Iterator<Item = &'a str> {
    urls(text).filter_map(move |span| {
        let path =
            text[span].split_once("://")?.1.strip_prefix(site.server())?.strip_prefix('/')?;
        let end = match site.kind {
            ForgeKind::GitLab => path.find("/-/")?,
            _ => path.match_indices('/').nth(1)?.0,
        };
        Some(&path[..end]).filter(|slug| slug.split('/').all(is_plain))
    })
}

/// `text` with each URL that is the first of a pair changed for the second.
pub fn rewrite(text: &str, pairs: &[(String, String)]) -> String {
    let (mut rewritten, mut done) = (String::new(), 0);
    for span in urls(text) {
        if let Some((_, new)) = pairs.iter().find(|(old, _)| *old == text[span.clone()]) {
            rewritten += &text[done..span.start];
            rewritten += new;
            done = span.end;
        }
    }
    rewritten + &text[done..]
}

/// Whole URLs, and the relative ones of Markdown links and HTML.
fn urls(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0_usize;
    std::iter::from_fn(move || {
        // The `=` of `="` may be the last character of the URL before.
        let opening = regex!(r#"(https?://)|(?:\]\(|="|\]: )(/|\.\./)"#);
        let found = opening.captures_at(text, at.saturating_sub(1))?;
        let start = found.get(1).or(found.get(2))?.start();
        let mut depth = 0;
        let length = text[start..].find(|c: char| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth < 0 || c.is_whitespace() || "<>\"`[]|，。".contains(c)
        });
        at = length.map_or(text.len(), |length| start + length);
        let url = text[start..at].trim_end_matches(['.', ',', ';', ':', '!', '?', '*', '\'']);
        Some(start..start + url.len())
    })
}

fn link<'a>(url: &'a str, site: &Site, is_wanted: impl Fn(&str) -> bool) -> Option<Link> {
    let path = url.split(['?', '#']).next()?;
    let bare = path.split_once("://").map_or(path, |(_, rest)| rest.trim_start_matches("www."));
    let (server, slug) = (site.server(), &site.slug);
    let below = |host: &str| {
        let prefix = format!("{host}/{slug}/");
        let (start, rest) = bare.split_at_checked(prefix.len())?;
        start.eq_ignore_ascii_case(&prefix).then_some(rest)
    };
    let (view, rest) = match below("raw.githubusercontent.com").filter(|_| server == "github.com") {
        Some(rest) => ("raw", rest),
        None => {
            let relative = bare.starts_with("../").then(|| bare.trim_start_matches("../"));
            let page = below(server).or(below(&server[site.host().len()..])).or(relative)?;
            page.trim_start_matches("-/").split_once('/')?
        }
    };
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    // `at` is where `rest` begins in `url`, and the name `skipped` bytes later.
    let named = |at: usize, skipped: usize, rest: &'a str, prefix| {
        let rest = &rest[skipped..];
        let ends = rest.match_indices('/').map(|(end, _)| end).take(32).chain([rest.len()]);
        let (end, branch) =
            ends.map(|end| (end, decoded(&rest[..end]))).find(|(_, name)| is_wanted(name))?;
        let is_history = view == "compare" || view == "commits";
        // What follows the name of GitLab's archive is the file to save it as.
        let path =
            if view == "archive" { String::new() } else { decoded(rest[end..].trim_matches('/')) };
        Some(Link {
            url: url.to_owned(),
            branch,
            path,
            is_history,
            name: (at..at + skipped + end, prefix),
        })
    };
    let at = path.len() - rest.len();
    let skipping = |start: &str| if rest.starts_with(start) { start.len() } else { 0 };
    match (site.kind, view) {
        (_, "compare") => {
            let (base, head) = rest.rsplit_once("..").unwrap_or(("", rest));
            let head = named(path.len() - head.len(), 0, head, "");
            head.or_else(|| named(at, 0, base.trim_end_matches('.'), ""))
        }
        (_, "archive") => {
            let name = [".zip", ".tar.gz"].iter().find_map(|ending| rest.strip_suffix(ending))?;
            named(at, skipping("refs/heads/").min(name.len()), name, "")
        }
        (ForgeKind::Gitea, "src" | "raw" | "media" | "blame" | "commits") => {
            named(at, skipping("branch/"), rest, "commit/")
        }
        (_, "tree" | "blob" | "raw" | "blame" | "edit" | "commits") => {
            named(at, skipping("refs/heads/"), rest, "")
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ID: &str = "1111111111111111111111111111111111111111";

    fn pinned(kind: ForgeKind, text: &str) -> String {
        let site = Site { kind, base: "https://github.com".into(), slug: "o/r".into() };
        let links = to_branches(text, &site, |name| ["fix/a", "größe#1"].contains(&name));
        let id = ID.parse().unwrap();
        let pairs: Vec<_> = links.iter().map(|link| (link.url.clone(), link.pinned(&id))).collect();
        rewrite(text, &pairs).replace(ID, "ID").replace("https://github.com", "")
    }

    #[test]
    fn only_the_name_of_the_branch_changes() {
        use ForgeKind::*;
        let check = |kind, text: &str, name: &str, commit: &str| {
            let expected = text.replacen(name, commit, 1).replace("https://github.com", "");
            assert_eq!(pinned(kind, text), expected);
        };
        check(GitHub, "See https://github.com/O/r/tree/fix/a.", "fix/a", "ID");
        check(GitHub, "([x](https://github.com/o/r/blob/fix/a/f(1).md#L2))", "fix/a", "ID");
        let escaped = "gr%C3%B6%C3%9Fe%231";
        check(GitHub, &format!("![x](../blob/{escaped}/x.png?raw=true)"), escaped, "ID");
        check(GitHub, "https://github.com/o/r/compare/main...fix/a", "fix/a", "ID");
        let raw = "`https://raw.githubusercontent.com/o/r/refs/heads/fix/a/x`";
        check(GitHub, raw, "refs/heads/fix/a", "ID");
        check(Gitea, "<a href=\"/o/r/src/branch/fix/a/x\">", "branch/fix/a", "commit/ID");
        check(GitLab, "https://github.com/o/r/-/blob/fix%2Fa/x?ref_type=heads", "fix%2Fa", "ID");
        let alike = ["o/r/tree/fix/a", "o/r/tree/fix/ab", "o/r2/tree/fix/a"];
        check(GitHub, &alike.map(|it| format!("https://github.com/{it}")).join(" "), "fix/a", "ID");
    }

    #[test]
    fn no_text_upsets_the_scanner() {
        let words = ["https://github.com/o/r/", "tree/", "compare/", "fix/a"];
        let marks = ["](", "../", "/", "..", ")", "(", "ü", "%", "#", " "];
        let pieces = [&words[..], &marks].concat();
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..50_000 {
            let text: String =
                (0..random.usize(1..9)).map(|_| *random.choice(&pieces).unwrap()).collect();
            let undone = pinned(ForgeKind::GitHub, &text).replace("ID", "fix/a");
            assert_eq!(undone, text.replace("https://github.com", ""));
        }
    }
}
