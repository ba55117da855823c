//! Which tracker `issue-tracker.md` names.

use itertools::Itertools;

use super::{
    layout::Layout,
    mentions::{affirmed, sentences, words},
};
use crate::{
    model::tracker::{ForgeKind, Site},
    system::markdown::split_front_matter,
};

const OTHER_TRACKERS: [&str; 9] =
    ["Jira", "Linear", "YouTrack", "Redmine", "Notion", "Beads", "Asana", "Trello", "ClickUp"];

#[derive(Debug, Default, PartialEq, Eq)]
pub enum Tracked {
    /// Nothing says where.
    #[default]
    Anywhere,
    OnForge,
    InFiles,
    /// In a tracker that cannot be read or written from here.
    Elsewhere(String),
    /// What the doc does, in words that follow its name.
    Unclear(String),
}

#[derive(Clone, Copy, PartialEq, derive_more::Display)]
enum Named<'a> {
    Forge(ForgeKind),
    #[display("Markdown files")]
    TicketFiles,
    Other(&'a str),
}

/// The title names the tracker; under a title that does not, the first paragraph does.
pub fn read(doc: &str, site: Option<&Site>) -> (Tracked, Layout) {
    let (_, body) = split_front_matter(doc);
    let is_heading = |line: &&str| line.trim_start().starts_with('#');
    let title = body.lines().find(is_heading).unwrap_or_default();
    let text = body.lines().map(|line| if is_heading(&line) { "" } else { line.trim() }).join("\n");
    let is_prose =
        |it: &&str| it.contains(char::is_alphabetic) && !it.trim_start().starts_with("<!--");
    let opening = text.split("\n\n").find(is_prose).unwrap_or_default();

    let tracked = match (named(title, opening), site) {
        _ if title.is_empty() && opening.is_empty() => Tracked::Anywhere,
        (Err(why), _) => Tracked::Unclear(why),
        (Ok(Named::TicketFiles), _) => match Layout::read(&text) {
            Ok(layout) => return (Tracked::InFiles, layout),
            Err(why) => Tracked::Unclear(why),
        },
        (Ok(Named::Forge(kind)), Some(site)) if site.kind == kind => {
            let other = other_repository(&text, opening, site);
            other.map_or(Tracked::OnForge, |slug| Tracked::Elsewhere(slug.into()))
        }
        (Ok(other), _) => Tracked::Elsewhere(other.to_string()),
    };
    (tracked, Layout::default())
}

fn named<'a>(title: &'a str, opening: &'a str) -> Result<Named<'a>, String> {
    if let Some(first) = affirmed(title, trackers).first() {
        return Ok(*first);
    }
    // This is a tracker that is not known here, or the project's name.
    let name = title.split_once([':', '：', '—', '–']).or(title.split_once(" - "));
    let name = name.map(|(_, name)| name.trim_matches(|c: char| !c.is_alphanumeric()));
    let name = name.filter(|name| !name.is_empty());
    for sentence in sentences(opening) {
        let plain = sentence.to_lowercase().replace('*', "");
        let is_about_issues = name.is_none() || plain.contains("issue") || plain.contains("ticket");
        match affirmed(sentence, trackers).into_iter().dedup().collect_vec()[..] {
            _ if name.is_some_and(|it| plain.contains(&format!(" in {}", it.to_lowercase()))) => {
                break;
            }
            [only] if is_about_issues => return Ok(only),
            [one, other, ..] if is_about_issues => {
                return Err(format!("names both {one} and {other}"));
            }
            _ => {}
        }
    }
    let nothing = "names no tracker in its title or its first paragraph";
    name.map(Named::Other).ok_or_else(|| nothing.into())
}

fn trackers(text: &str) -> Vec<(usize, Named<'static>)> {
    let named = |word: &str| match &*word.to_lowercase() {
        "markdown" | "scratch" => Some(Named::TicketFiles),
        "local" if !text.contains('.') => Some(Named::TicketFiles),
        word => {
            let other = OTHER_TRACKERS.into_iter().find(|it| it.eq_ignore_ascii_case(word));
            ForgeKind::named(word).map(Named::Forge).or(other.map(Named::Other))
        }
    };
    words(text).filter_map(|(at, word)| Some((at, named(word)?))).collect()
}

/// The doc may send issues to another repository, whose numbers mean other things.
fn other_repository<'a>(text: &'a str, opening: &'a str, site: &Site) -> Option<&'a str> {
    let is_for_site = |line: &&str| site.kind == ForgeKind::GitHub || !line.contains("gh ");
    let is_in_slug = |c: char| c.is_ascii_alphanumeric() || "-_./<>$".contains(c);
    let words = text.lines().filter(is_for_site).flat_map(|it| it.split(move |c| !is_in_slug(c)));
    let pairs = words.filter(|word| !word.is_empty()).tuple_windows();
    let in_commands = pairs.filter(|(flag, _)| ["--repo", "-R"].contains(flag)).map(|it| it.1);

    let first = sentences(opening).next().unwrap_or_default();
    let is_slug = |code: &&str| {
        code.chars().all(is_in_slug)
            && !code.starts_with('.')
            && !code.ends_with('/')
            && !code.ends_with(".md")
    };
    let in_opening = first.split('`').skip(1).step_by(2).filter(is_slug).take(1);

    let is_example = |it: &str| it.contains(['<', '$']) || it.eq_ignore_ascii_case("owner/repo");
    let is_this = |it: &str| it.to_lowercase().ends_with(&site.slug.to_lowercase());
    let named = in_opening.chain(in_commands).map(|it| it.trim_end_matches('.'));
    named.filter(|it| it.contains('/')).find(|it| !is_example(it) && !is_this(it))
}

#[cfg(test)]
mod tests {
    use super::{Tracked::*, *};

    #[test]
    fn the_doc_names_the_tracker() {
        let site =
            Site { kind: ForgeKind::GitHub, base: "https://github.com".into(), slug: "o/r".into() };
        let elsewhere = |name: &str| Elsewhere(name.into());
        let check = |doc, expected| assert_eq!(read(doc, Some(&site)).0, expected, "{doc}");
        check("# Issue tracker: GitHub\n\nNot Jira. `gh issue list -R o/r`", OnForge);
        check("# Issue Tracker — github issues\n", OnForge);
        check("---\ntitle: x\n---\n# Issue tracker\n\nWe use GitHub.", OnForge);
        check("# Issue Tracker — garden\n\nWe use GitHub Issues, not Jira.", OnForge);
        check("# 跟踪器\n\n我们使用GitHub，不使用Jira。", OnForge);
        check("# Issue tracker: Local Markdown\n\nUnder `.scratch/`, not on GitHub.", InFiles);
        check("# Issue tracker: Jira\n\nThe code is on GitHub.", elsewhere("Jira"));
        check("# Tracker: Plank\n\nIssues are in Plank, and code on GitHub.", elsewhere("Plank"));
        check("# Issue tracker\n\nLinear has them; GitHub has the code.", elsewhere("Linear"));
        check("# Issue tracker: GitLab", elsewhere("GitLab"));
        check("# Issue tracker: GitHub\n\n`gh issue list --repo o/plans`", elsewhere("o/plans"));
        check("# Issue tracker: GitHub\n\nIssues are in `o/plans`.", elsewhere("o/plans"));
        check("\n", Anywhere);
    }
}
