//! Notices text that is shaped like a token or a key, before it is committed for good.

use crate::record::Record;

/// A prefix, how many characters follow it at least, and what it marks.
const PREFIXES: &[(&str, usize, &str)] = &[
    ("ghp_", 20, "a GitHub token"),
    ("gho_", 20, "a GitHub token"),
    ("ghr_", 20, "a GitHub token"),
    ("ghs_", 20, "a GitHub token"),
    ("ghu_", 20, "a GitHub token"),
    ("github_pat_", 20, "a GitHub token"),
    ("glpat-", 20, "a GitLab token"),
    ("AKIA", 16, "an AWS key"),
    ("ASIA", 16, "an AWS key"),
    ("AIza", 30, "a Google key"),
    ("xoxb-", 10, "a Slack token"),
    ("xoxp-", 10, "a Slack token"),
    ("sk_live_", 16, "a Stripe key"),
    ("rk_live_", 16, "a Stripe key"),
    ("sk-ant-", 20, "an API key"),
    ("sk-proj-", 20, "an API key"),
    ("pypi-AgE", 30, "a PyPI token"),
    ("eyJ", 30, "a web token"),
];

const LABELS: [&str; 8] =
    ["password", "passwd", "secret", "token", "apikey", "api_key", "api-key", "_key"];

/// The question to ask before committing `text`, if there is one. It does not repeat the secret.
pub fn question(text: &str) -> Option<String> {
    let (what, found) = text.lines().find_map(find)?;
    let start: String = found.chars().take(4).collect();
    Some(format!("\"{start}…\" is shaped like {what}, and a commit is for good. Keep it?"))
}

/// As [`question`], for the text of a record. The names of its own branches and files are no
/// secrets, however random an agent or a build made them.
pub fn question_about_record(text: &str) -> Option<String> {
    question(text)?;
    let about = Record::parse(text).about;
    let names = [about.branches, about.worktrees, about.files].concat();
    let odd = names.iter().filter(|name| name.split(['/', '.']).any(looks_random));
    question(&odd.fold(text.to_owned(), |text, name| text.replace(name, "")))
}

fn find(line: &str) -> Option<(&'static str, &str)> {
    if let Some(at) = line.find("PRIVATE KEY").filter(|_| line.contains("-----BEGIN")) {
        return Some(("a private key", &line[at..]));
    }
    let mut tokens = line.split(|c: char| !c.is_ascii_alphanumeric() && !"_-+".contains(c));
    let by_shape = tokens.find_map(|token| {
        let known = PREFIXES.iter().find(|(prefix, length, _)| {
            token.strip_prefix(prefix).is_some_and(|rest| rest.len() >= *length)
        });
        known
            .map(|(.., what)| *what)
            .or(looks_random(token).then_some("a key"))
            .map(|what| (what, token))
    });
    by_shape
        .or_else(|| line.split_whitespace().find_map(password_in_url))
        .or_else(|| labelled(line))
}

/// Long, and changing between capitals, small letters and digits as no name and no commit id does.
fn looks_random(token: &str) -> bool {
    let class = |byte: u8| (byte.is_ascii_uppercase(), byte.is_ascii_digit());
    let changes =
        token.as_bytes().windows(2).filter(|pair| class(pair[0]) != class(pair[1])).count();
    let has = |is: fn(&u8) -> bool| token.bytes().any(|byte| is(&byte));
    token.len() >= 32
        && changes * 5 >= token.len() * 2
        && has(u8::is_ascii_uppercase)
        && has(u8::is_ascii_lowercase)
        && has(u8::is_ascii_digit)
}

fn password_in_url(word: &str) -> Option<(&'static str, &str)> {
    let authority = word.split_once("://")?.1.split('/').next()?;
    let (login, _) = authority.rsplit_once('@')?;
    let (_, password) = login.split_once(':')?;
    (!password.is_empty() && !password.starts_with(['$', '<', '*', '{']))
        .then_some(("a login with its password", login))
}

/// `DB_PASSWORD=…`, `token: …` or `Bearer …`, where the value is no word, path or variable.
fn labelled(line: &str) -> Option<(&'static str, &str)> {
    let words: Vec<&str> = line
        .split(|c: char| c.is_whitespace() || "=:\"'`,;".contains(c))
        .filter(|word| !word.is_empty())
        .collect();
    words.windows(2).find_map(|pair| {
        let (label, value) = (pair[0].to_ascii_lowercase(), pair[1].trim_end_matches('.'));
        let between = &line[pair[0].as_ptr().addr() - line.as_ptr().addr() + label.len()
            ..value.as_ptr().addr() - line.as_ptr().addr()];
        let is_assigned =
            between.contains(['=', ':']) && LABELS.iter().any(|ending| label.ends_with(ending));
        let is_opaque = value.len() >= 8
            && value.contains(|c: char| c.is_ascii_digit())
            && value.contains(char::is_alphabetic)
            && !value.starts_with(['$', '<', '{'])
            && (value.len() >= 32 || !value.contains(['.', '/', '(']));
        ((is_assigned || label == "bearer") && is_opaque)
            .then_some(("a password or a key", pair[0]))
    })
}
