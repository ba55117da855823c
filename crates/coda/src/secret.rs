//! Finds text that is shaped like a token or a key: to ask before it is committed, and to hide it
//! in what is printed.

use std::{collections::HashSet, path::Path};

use bstr::ByteSlice;
use itertools::{Itertools, chain};
use regex::regex;

use crate::text::span_in;

/// A kind of token, how many characters follow its prefix at least, and its prefixes. This is no
/// regex, because every error passes through it, and compiling one costs a fifth of a hook's time.
const KNOWN: &[(&str, usize, &[&str])] = &[
    ("a GitHub token", 20, &["ghp_", "gho_", "ghr_", "ghs_", "ghu_", "github_pat_"]),
    ("a GitLab token", 20, &["glpat-"]),
    ("an AWS key", 16, &["AKIA", "ASIA"]),
    ("a Google key", 30, &["AIza"]),
    ("a Slack token", 10, &["xoxb-", "xoxp-"]),
    ("a Stripe key", 16, &["sk_live_", "rk_live_"]),
    ("an API key", 20, &["sk-ant-", "sk-proj-"]),
    ("a PyPI token", 30, &["pypi-AgE"]),
    ("a web token", 30, &["eyJ"]),
];

/// In a URL, a value or a user name of this length is taken for a token.
const TOKEN_LENGTH: usize = 20;

const HIDDEN: &str = "[hidden]";

/// What a piece of text is shaped like, and that piece.
type Match<'a> = (&'static str, &'a str);

/// The question to ask before committing `text`, if there is one. It does not repeat the secret.
pub fn question(text: &str) -> Option<String> {
    let (what, found) = text.lines().find_map(|line| all(line).next())?;
    let has_prefix = KNOWN.iter().flat_map(|(.., all)| *all).any(|it| found.starts_with(it));
    let start = if has_prefix { format!("\"{found:.4}…\"") } else { place_of(found, text) };
    Some(format!("{start} looks like {what}, and a commit is permanent. Keep it?"))
}

/// What the first secret in `line` is shaped like.
pub fn shape(line: &str) -> Option<&'static str> {
    Some(all(line).next()?.0)
}

/// The number of the first line of a file that has a secret and that its `old` version lacks, and
/// what the secret is shaped like.
pub fn in_file(path: &Path, new: &[u8], old: &[u8]) -> Option<(usize, &'static str)> {
    let name = path.file_name()?.to_string_lossy();
    let generated = ["lock", "lock.json", "lock.yaml", ".sum", ".svg", ".map", ".min.js", ".ipynb"];
    // Checksums and images look as random as a key does.
    let is_noisy = new.contains(&0) || generated.iter().any(|end| name.ends_with(end));
    let old: HashSet<&[u8]> = old.lines().collect();
    new.lines().zip(1..).filter(|(line, _)| !old.contains(line)).find_map(|(line, number)| {
        // UTF-16 has a NUL beside each letter.
        let line = line.to_str_lossy().replace('\0', "");
        let what = if is_noisy { certain(&line).next().map(|it| it.0) } else { shape(&line) };
        Some((number, what?))
    })
}

/// The kind of secret that a file by this name usually holds, in a form that has no known shape.
pub fn shape_of_path(path: &Path) -> Option<&'static str> {
    let name = path.file_name()?.to_str()?;
    let is_sample =
        [".example", ".sample", ".template", ".dist"].iter().any(|it| name.ends_with(it));
    match (name, path.extension().and_then(|it| it.to_str())) {
        _ if is_sample => None,
        (".env" | ".netrc" | ".pgpass" | ".git-credentials", _) => Some("a file of passwords"),
        _ if name.starts_with(".env.") => Some("a file of passwords"),
        (_, Some("p12" | "pfx" | "jks" | "keystore" | "kdbx")) => Some("a store of keys"),
        _ => certain(name).next().map(|it| it.0),
    }
}

/// Points at `found` by the words before it, since even its start would give part of it away.
fn place_of(found: &str, text: &str) -> String {
    let line = text[..span_in(text, found).start].rsplit('\n').next().unwrap_or_default();
    let before = hide_all(line.trim_end());
    match before.char_indices().nth_back(23).map_or(&*before, |(at, _)| &before[at..]) {
        "" => "The start of a line".into(),
        words => format!("What follows \"{}\"", words.trim_start()),
    }
}

/// `text` without the login and the keys of any URL, known kinds of token, and assigned passwords.
/// A string that only looks random stays, as it is more often a branch's or a folder's name.
pub fn hide(text: impl Into<String>) -> String {
    let text = text.into();
    without(&text, certain(&text).map(|(_, found)| found).chain(url_secrets(&text)))
}

/// As [`hide`], and without random strings too: all that [`question`] would ask about.
pub fn hide_all(text: &str) -> String {
    without(text, within(text))
}

/// Every piece of `text` that [`hide_all`] hides.
pub fn within(text: &str) -> impl Iterator<Item = &str> {
    all(text).map(|(_, found)| found).chain(url_secrets(text))
}

pub(crate) fn has_random_part(name: &str) -> bool {
    name.split(['/', '.']).any(looks_random) && certain(name).next().is_none()
}

/// `parts` are slices of `text`, and may overlap.
fn without<'a>(text: &str, parts: impl Iterator<Item = &'a str>) -> String {
    let (mut clean, mut end) = (String::new(), 0);
    for span in parts.map(|part| span_in(text, part)).sorted_by_key(|span| span.start) {
        if span.start >= end {
            clean.extend([&text[end..span.start], HIDDEN]);
        }
        end = end.max(span.end);
    }
    clean + &text[end..]
}

fn all(text: &str) -> impl Iterator<Item = Match<'_>> {
    let random = tokens(text).filter(|token| looks_random(token));
    certain(text).chain(random.map(|token| ("a key", token)))
}

/// All but the strings that only look random.
fn certain(text: &str) -> impl Iterator<Item = Match<'_>> {
    let logins = urls(text).filter_map(login).filter_map(secret_login);
    let keys = urls(text).flat_map(parameters).filter_map(secret_parameter);
    chain!(private_key(text), tokens(text).filter_map(prefixed), logins, keys, labelled(text))
}

/// From its first header to the end of its last footer, or else of the text.
fn private_key(text: &str) -> Option<Match<'_>> {
    let key = &text[text.find("-----BEGIN").filter(|_| text.contains("PRIVATE KEY"))?..];
    let footer = key.rfind("-----END").and_then(|at| Some(at + key[at..].find('\n')?));
    Some(("a private key", &key[..footer.unwrap_or(key.len())]))
}

fn tokens(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '-' | '+'))
}

fn prefixed(token: &str) -> Option<Match<'_>> {
    let starts = token.match_indices(['-', '_']).map(|(at, _)| at + 1);
    std::iter::once(0).chain(starts).find_map(|start| {
        let rest = &token[start..];
        let mut kinds = KNOWN.iter().filter(|(_, length, _)| rest.len() > *length);
        kinds.find_map(|(what, length, prefixes)| {
            let prefix = prefixes.iter().find(|prefix| rest.starts_with(**prefix))?;
            // Inside a name, a prefix of letters alone is more likely a word.
            let is_word = start > 0 && !prefix.contains(['-', '_']);
            (rest.len() >= prefix.len() + length && !is_word).then_some((*what, rest))
        })
    })
}

/// Long, and switches between capitals, small letters and digits more often than a name or an id.
fn looks_random(token: &str) -> bool {
    let class = |byte: u8| (byte.is_ascii_uppercase(), byte.is_ascii_digit());
    let changes = || token.bytes().map(class).dedup().count() - 1;
    let has = |is: fn(&u8) -> bool| token.bytes().any(|byte| is(&byte));
    token.len() >= 32
        && changes() * 5 >= token.len() * 2
        && has(u8::is_ascii_uppercase)
        && has(u8::is_ascii_lowercase)
        && has(u8::is_ascii_digit)
}

/// Each URL, without its scheme and any punctuation that follows it.
fn urls(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split("://").skip(1).filter_map(|rest| rest.split(char::is_whitespace).next());
    words.map(|url| url.trim_end_matches(['\'', '"', '`', ':', ';', ',', '.', ')']))
}

/// The text before a URL's host. People paste in passwords that hold `/` or `@`, unescaped.
fn login(url: &str) -> Option<&str> {
    let authority = url.split('/').next()?;
    let is_port = |rest: &str| rest.bytes().all(|byte| byte.is_ascii_digit());
    let is_cut_short = !authority.contains(['@', ']'])
        && authority.split_once(':').is_some_and(|(_, rest)| !is_port(rest));
    Some(if is_cut_short { url } else { authority }.rsplit_once('@')?.0)
}

fn secret_login(login: &str) -> Option<Match<'_>> {
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    if !is_placeholder(password) {
        return Some(("a login with its password", login));
    }
    (user.len() >= TOKEN_LENGTH && !is_placeholder(user)).then_some(("a token", login))
}

/// The name and the value of each parameter in a URL's query or fragment.
fn parameters(url: &str) -> impl Iterator<Item = (&str, &str)> {
    let parameters = url.split_once(['?', '#']).map_or("", |(_, rest)| rest).split(['&', '#', '?']);
    parameters.filter_map(|parameter| parameter.split_once('='))
}

fn secret_parameter<'a>((name, value): (&str, &'a str)) -> Option<Match<'a>> {
    let named = regex!("(?i-u)(token|key|secret|pass(word)?|auth|sig(nature)?|credential)$");
    (named.is_match(name) && !is_placeholder(value)).then_some(("a key", value))
}

fn is_placeholder(value: &str) -> bool {
    value.is_empty() || value.starts_with(['$', '<', '*', '{']) || value.starts_with(HIDDEN)
}

/// What may be a secret in a URL, though nothing says so: a long value, and any user name but ssh's.
fn url_secrets(text: &str) -> impl Iterator<Item = &str> {
    let is_opaque = |value: &&str| value.len() >= TOKEN_LENGTH && !value.contains(['%', '+', ',']);
    urls(text).flat_map(move |url| {
        let is_ssh = text[..span_in(text, url).start].ends_with("ssh://");
        let values = parameters(url).map(|(_, value)| value).filter(is_opaque);
        login(url).filter(|_| !is_ssh).into_iter().chain(values)
    })
}

/// `DB_PASSWORD=…`, `token: …` or `Bearer …`, where the value is no word, path or variable.
fn labelled(text: &str) -> impl Iterator<Item = Match<'_>> {
    let separates =
        |c: char| c.is_whitespace() || matches!(c, '=' | ':' | '"' | '\'' | '`' | ',' | ';');
    let words = text.split(separates).filter(|word| !word.is_empty());
    words.tuple_windows().filter_map(|(label, value)| {
        let value = value.trim_end_matches('.');
        let is_opaque = value.len() >= 8
            && value.contains(|c: char| c.is_ascii_digit())
            && value.contains(char::is_alphabetic)
            && !value.starts_with(['$', '<', '{'])
            && (value.len() >= 32 || !value.contains(['.', '/', '(']));
        let between = &text[span_in(text, label).end..span_in(text, value).start];
        // The regex comes last, so that ordinary text never compiles it.
        let is_labelled = || {
            label.eq_ignore_ascii_case("bearer")
                || between.contains(['=', ':'])
                    && regex!("(?i-u)(passw(or)?d|secret|token|api-?key|_key)$").is_match(label)
        };
        (is_opaque && !between.contains('\n') && is_labelled())
            .then_some(("a password or a key", value))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_keeps_its_place_and_loses_its_secrets() {
        for (text, clean) in [
            ("read 'https://me:pw@host/a.git': 401", "read 'https://[hidden]@host/a.git': 401"),
            ("for 'http://abc123@host:80': no", "for 'http://[hidden]@host:80': no"),
            ("https://me:p/w@rd@host/a", "https://[hidden]@host/a"),
            ("https://me:p@ss@host/a", "https://[hidden]@host/a"),
            (
                "'http://host/a?private_token=abc/' not",
                "'http://host/a?private_token=[hidden]' not",
            ),
            ("http://h/a?p=1&t=abcdefghijklmnopqrst.", "http://h/a?p=1&t=[hidden]."),
            ("http://h/a.git#token=abc", "http://h/a.git#token=[hidden]"),
            ("ssh://me:pw@h/a", "ssh://[hidden]@h/a"),
            (concat!("old-glpat", "-abcdefghij0123456789.txt"), "old-[hidden].txt"),
            ("a://u:p@h and b://v:q@h", "a://[hidden]@h and b://[hidden]@h"),
            ("set DB_PASSWORD=c0rrecthorse, größe", "set DB_PASSWORD=[hidden], größe"),
        ] {
            assert_eq!(hide(text), clean);
            assert_eq!(hide(clean), clean);
        }
        for text in [
            "ssh://deploy@host:2222/a",
            "https://h/issues?assignee=bob&author=ann&q=is%3Aopen+label%3Abug#a-long-heading-of-a-page",
            "https://host:8443/@scope/name?tab=files#L3",
            "http://[::1]:80/a@b",
            "branch:fix@api agent/add-retry-011CUTxvPBq8oY3mKzN5Wd7e",
        ] {
            assert_eq!(hide(text), text);
        }
    }

    #[test]
    fn a_private_key_is_hidden_to_its_last_line() {
        let key = ["-----BEGIN", "PRIVATE KEY-----\nab/cd\n-----END", "PRIVATE KEY-----"].join(" ");
        assert_eq!(hide_all(&format!("use\n{key}\nthere")), "use\n[hidden]\nthere");
    }

    #[test]
    fn the_question_gives_no_part_of_a_password_away() {
        let asked = question("one\nexport DB_PASSWORD=c0rrecthorse").unwrap();
        assert!(asked.starts_with("What follows \"export DB_PASSWORD=\" looks like"), "{asked}");
    }
}
