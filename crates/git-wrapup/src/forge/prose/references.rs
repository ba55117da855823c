//! References to tickets and pull requests.

use itertools::Itertools;
use regex::regex;

use super::own_words;
use crate::{
    forge::{
        address::{self, Address},
        ticket_name,
    },
    model::tracker::{ForgeKind, Key, Site},
};

/// Words that may stand between a closing word and what it closes.
const BETWEEN: [&str; 5] = ["", "issue", "issues", "ticket", "and"];
const HEDGING: [&str; 7] = ["not", "doesn't", "don't", "won't", "partially", "partly", "never"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reference<T = Key> {
    pub to: T,
    /// It says "closes", or the like; otherwise it is a mere mention.
    pub closes: bool,
}

fn is_closing(word: &str) -> bool {
    regex!("^((clos|resolv)(e[sd]?|ing)|fix(e[sd]|ing)?)$").is_match(word)
}

/// Every word that `recognise` takes for a reference, given the word before it.
fn scan<T>(words: &str, recognise: impl Fn(&str, &str) -> Option<T>) -> Vec<Reference<T>> {
    let mut found = Vec::new();
    // Every reference has a digit, and text without one compiles no regex.
    for line in words.lines().filter(|line| line.contains(|c: char| c.is_ascii_digit())) {
        let (mut closing, mut before) = (false, String::new());
        for raw in line.split(|c: char| c.is_whitespace() || ",;()[]，、；（）「」。".contains(c))
        {
            let word = raw.trim_start_matches(['"', '\'', '“']);
            let word = word.trim_end_matches(|c: char| !c.is_alphanumeric());
            let lower = word.to_lowercase().replace('’', "'");
            // `Fixes:#12` and `Fixes#12` have no space.
            let is_verb = |verb: &str| is_closing(&verb.trim_end_matches(':').to_lowercase());
            let joined = word.find('#').filter(|at| is_verb(&word[..*at]));
            if let Some(to) = recognise(&word[joined.unwrap_or(0)..], &before) {
                found.push(Reference { to, closes: closing || joined.is_some() });
            } else if !word.is_ascii() {
                found.extend(
                    embedded(word, |it| recognise(it, &before))
                        .map(|to| Reference { to, closes: closing }),
                );
                closing = false;
            } else if !BETWEEN.contains(&&*lower) {
                closing = is_closing(&lower) && !HEDGING.contains(&&*before);
            }
            closing &= !raw.ends_with('.');
            if !lower.is_empty() {
                before = lower;
            }
        }
    }
    found
}

/// The references inside a run of text in a script that has no spaces.
fn embedded<T>(text: &str, recognise: impl Fn(&str) -> Option<T>) -> impl Iterator<Item = T> {
    /// No file has a longer name.
    const MAX_NAME_BYTES: usize = 255;
    let runs = text
        .split(|c: char| !c.is_ascii())
        .filter(|run| run.contains(|c: char| c.is_ascii_digit()));
    runs.filter_map(move |run| {
        // A ticket's name may go on in that script.
        let rest = &text[coda::text::span_in(text, run).start..];
        recognise(run.trim_end_matches(|c: char| !c.is_alphanumeric()))
            .or_else(|| recognise(&rest[..rest.floor_char_boundary(MAX_NAME_BYTES)]))
    })
}

fn on_site(site: &Site, word: &str) -> Option<Key> {
    if let Some(place) = Address::within(site, word).and_then(Address::place) {
        return Some(place.on);
    }
    let at = word.find(['#', '!']).or_else(|| word.starts_with("GH-").then_some(2))?;
    let (repository, digits) = (&word[..at], &word[at + 1..]);
    let prefixes = ["", "GH", "PR", "MR", "issue", &site.slug];
    let is_here = prefixes.iter().any(|it| it.eq_ignore_ascii_case(repository));
    let number = address::number(digits).filter(|_| is_here)?;
    match (&word[at..=at], site.kind) {
        ("!", ForgeKind::GitHub) => None,
        ("!", _) => Some(Key::Pull(number)),
        _ => Some(Key::Issue(number)),
    }
}

/// What `text` refers to in the repository at `site`.
pub fn to_forge(text: &str, site: &Site) -> Vec<Reference> {
    scan(&own_words(text), |word, _| on_site(site, word))
}

/// What `text` speaks of as yet to happen, each with the sentence that says so.
pub fn awaited(text: &str, site: &Site) -> Vec<(Key, String)> {
    let words = own_words(text);
    let sentences = words.lines().flat_map(|it| it.split(". ")).flat_map(|it| it.split("; "));
    let mut awaited = Vec::new();
    for sentence in sentences {
        let plain = sentence.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase);
        let plain = format!(" {} ", plain.format(" "));
        let waits = regex!(
            " (pending|a?wait(ing|s)|blocked (on|by)|(in|under|for|needs) review|in (progress|flight)\
             |still open|unmerged|not (merged|yet)|yet to|merged yet|will land|(will|to) be merged) "
        );
        let is_future = regex!(" (once|until|when|after|as soon as) ").is_match(&plain)
            && regex!(" (merges|lands|ships|(is|gets) merged|(is|goes) in) ").is_match(&plain);
        let is_past = regex!(" (was|were|no longer) ").is_match(&plain);
        if (waits.is_match(&plain) || is_future) && !is_past {
            let quote = sentence.trim().trim_end_matches('.');
            let keys = scan(sentence, |word, _| on_site(site, word));
            awaited.extend(keys.into_iter().map(|it| (it.to, quote.to_owned())));
        }
    }
    awaited
}

/// Keys such as `PAY-17`, as trackers other than forges have them.
pub fn to_elsewhere(text: &str) -> Vec<Reference<String>> {
    const STANDARDS: [&str; 9] = ["UTF", "SHA", "ISO", "RFC", "CVE", "AES", "ADR", "GPL", "PEP"];
    scan(&own_words(text), |word, _| {
        // In a branch's name, more words follow.
        let name = word.rsplit('/').next().filter(|name| name.contains('-'))?;
        let (_, [project, number]) =
            regex!("^([A-Z][A-Z0-9]+)-([0-9]+)(?:[-_]|$)").captures(name)?.extract();
        let is_key = number.parse::<u32>().is_ok() && !STANDARDS.contains(&project);
        is_key.then(|| format!("{project}-{number}"))
    })
}

/// The Markdown tickets, which are numbered within each feature.
pub struct TicketFiles(Vec<File>);

struct File {
    key: Key,
    feature: String,
    stem: String,
    /// The stem up to the end of its number: `01`, or `issue-0002`.
    label: String,
    number: Option<u32>,
}

impl TicketFiles {
    pub fn new<'a>(keys: impl Iterator<Item = &'a Key>) -> Self {
        let file = |key: &Key| {
            let Key::File(path) = key else { return None };
            let path = path.to_lowercase();
            let (folder, name) = path.rsplit_once('/')?;
            let (feature, stem) =
                (ticket_name::feature(folder).into(), name.trim_end_matches(".md").into());
            let (prefix, digits) = ticket_name::number(name)?;
            let label = format!("{prefix}{digits}");
            Some(File { key: key.clone(), feature, number: digits.parse().ok(), stem, label })
        };
        Self(keys.filter_map(file).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A path, a file name or `feature/01` names a ticket. `#1` and `ticket 01` do where `numbers`
    /// cannot be a forge's, and the feature is the only one, or is named in the text.
    pub fn referred_to(&self, text: &str, numbers: bool) -> Vec<Reference> {
        // Paths are often in backticks.
        let text = own_words(&text.replace('`', "")).to_lowercase();
        scan(&text, |word, before| {
            let word = word.trim_end_matches(".md");
            let (folder, name) = word.rsplit_once(['/', '#']).unwrap_or(("", word));
            let number = ticket_name::number(name)?.1.parse().ok();
            let feature = ticket_name::feature(folder);
            let is_number = name.parse::<u32>().is_ok();
            let is_bare =
                numbers && (word.starts_with('#') || ["ticket", "issue"].contains(&before));
            let has_folder = folder.rsplit_once('/').is_some_and(|it| ticket_name::is_holder(it.1));
            let any_feature = if is_number { feature.is_empty() && is_bare } else { !has_folder };
            let fits = |it: &&File| {
                // In a script without spaces, the sentence goes on right after the name.
                let after = name.strip_prefix(&it.stem).map(|rest| rest.trim_start_matches(".md"));
                let has_stem =
                    after.is_some_and(|rest| !rest.starts_with(|c: char| c < '\u{1100}'));
                let is_named =
                    if is_number { it.number == number } else { has_stem || it.label == name };
                is_named && (any_feature || it.feature == feature)
            };
            let mut fitting: Vec<_> = self.0.iter().filter(fits).collect();
            let is_vague = is_number && self.0.iter().any(|file| file.feature != self.0[0].feature);
            if fitting.len() > 1 || is_vague {
                fitting.retain(|file| text.contains(&file.feature));
            }
            if let [only] = fitting[..] { Some(only.key.clone()) } else { None }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn site(kind: ForgeKind) -> Site {
        Site { kind, base: "https://forge.test".into(), slug: "o/r".into() }
    }

    fn shown<T: std::fmt::Display>(references: Vec<Reference<T>>) -> String {
        let show =
            |it: &Reference<T>| format!("{}{}", if it.closes { "closes " } else { "" }, it.to);
        references.iter().map(show).join(", ")
    }

    #[test]
    fn tells_closing_from_mentioning() {
        for (text, expected) in [
            ("Closes #1, #2 and #3. See #4", "closes #1, closes #2, closes #3, #4"),
            ("**Fixes:** o/r#1 (other/r#2)\r\n\r\nfixes:#3", "closes #1, closes #3"),
            ("Does not fix #1; partially fixes GH-2", "#1, #2"),
            ("Fix the retry (#7)", "#7"),
            ("见#7和#8。Doesn’t fix #9", "#7, #8, #9"),
            ("- Closes #1\n  - 2 new tests\n- Fixes #3<br>4 more", "closes #1, closes #3"),
            (
                "Resolves [#9](https://forge.test/o/r/issues/5), [#6](https://forge.test/x/y/issues/6)",
                "closes #5",
            ),
            (
                "<!-- Fixes #1 -->\n\n> closes #2\n\n`#3`\n```\n#4\n```\n#000 #1a #99999999999 wow!5",
                "",
            ),
        ] {
            assert_eq!(shown(to_forge(text, &site(ForgeKind::GitHub))), expected, "{text}");
        }
        let on_gitlab = to_forge("See !5 and #5", &site(ForgeKind::GitLab));
        assert_eq!(shown(on_gitlab), "pull request 5, #5");
        assert_eq!(shown(to_elsewhere("PAY-17: read UTF-8. Fixes OPS-2")), "PAY-17, closes OPS-2");
        assert_eq!(shown(to_elsewhere("fix/PAY-17-retry OPS-2_log PAY-3a")), "PAY-17, OPS-2");
    }

    #[test]
    fn finds_what_a_comment_waits_for() {
        for (text, expected) in [
            ("The fix is pending in #7. It follows #3.", vec![7]),
            ("I will close this once #7 is merged", vec![7]),
            ("- blocked by #4\n- done in #5", vec![4]),
            ("This was blocked by #4, depending on #5", vec![]),
            ("> waiting for #4\n\nNot any more", vec![]),
        ] {
            let found: Vec<_> =
                awaited(text, &site(ForgeKind::GitHub)).iter().map(|it| it.0.number()).collect();
            assert_eq!(found, expected, "{text}");
        }
    }

    #[test]
    fn a_number_names_a_file_only_where_it_can_mean_no_other() {
        let keys = ["pay/issues/01-retry.md", "pay/issues/02-log.md", "auth/issues/01-login.md"];
        let keys = keys.map(|path| Key::File(format!(".scratch/{path}")));
        for (text, expected) in [
            ("Closes `.scratch/pay/issues/01-retry.md`.", "closes .scratch/pay/issues/01-retry.md"),
            ("feat/02-log", ".scratch/pay/issues/02-log.md"),
            ("fixes auth/01", "closes .scratch/auth/issues/01-login.md"),
            ("pay: resolve ticket 1", "closes .scratch/pay/issues/01-retry.md"),
            ("Closes #1, closes #2, 2 of 01", ""),
            (".scratch/old/issues/01-retry.md", ""),
        ] {
            assert_eq!(
                shown(TicketFiles::new(keys.iter()).referred_to(text, true)),
                expected,
                "{text}"
            );
        }
        let one_feature = TicketFiles::new(keys[..2].iter());
        let second = |numbers| shown(one_feature.referred_to("Closes #2", numbers));
        assert_eq!(second(true), "closes .scratch/pay/issues/02-log.md");
        assert_eq!(second(false), "");
    }
}
