//! Anchors that one word makes by its shape.

use regex::regex;

use super::kind::Kind;
use super::word::{among, without_possessive};

#[rustfmt::skip]
const EXTENSIONS: &[&str] = &[
    "adoc", "asm", "astro", "bash", "bat", "bib", "bzl", "c", "cc", "cfg", "cjs", "clj", "cmake", "conf", "cpp",
    "cs", "csproj", "css", "csv", "dart", "diff", "doc", "docx", "el", "elm", "env", "erb", "erl", "ex", "exs",
    "fig", "fish", "fs", "gif", "go", "gradle", "graphql", "groovy", "gz", "h", "hcl", "hpp", "hs", "htm", "html",
    "ini", "ipynb", "java", "jl", "jpeg", "jpg", "js", "json", "jsonl", "jsx", "kt", "kts", "less", "lock", "log",
    "lua", "m", "md", "mdx", "mjs", "mk", "ml", "mod", "nix", "odt", "org", "parquet", "patch", "pdf", "php", "pl",
    "plist", "png", "po", "pptx", "prisma", "properties", "proto", "ps1", "py", "qmd", "r", "rb", "rmd", "rs",
    "rst", "sass", "scala", "scss", "sh", "snap", "sol", "sql", "svelte", "svg", "swift", "tex", "tf", "toml",
    "ts", "tsv", "tsx", "txt", "typ", "vim", "vue", "wasm", "xls", "xlsx", "xml", "yaml", "yml", "zig", "zip", "zsh",
];

#[rustfmt::skip]
const FILE_NAMES: &[&str] = &[
    "Brewfile", "Caddyfile", "CHANGELOG", "CODEOWNERS", "Containerfile", "Dockerfile", "Gemfile", "Jenkinsfile",
    "Justfile", "Makefile", "Pipfile", "Podfile", "Procfile", "Rakefile", "README", "Taskfile", "Vagrantfile",
];

/// File names that are ordinary words unless written in capitals.
const UPPERCASE_FILE_NAMES: &[&str] = &["AUTHORS", "CONTRIBUTING", "COPYING", "LICENSE", "NOTICE"];

/// Prose that only looks like a path.
#[rustfmt::skip]
const SHORTHAND: &[&str] = &[
    "a.m", "p.m", "and/or", "either/or", "if/when", "b/c", "n/a", "w/", "w/e", "w/o", "yes/no", "today/tomorrow",
];

pub fn of(word: &str) -> Option<Kind> {
    if word.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        let identifier = is_camel_case(word).then_some(Kind::Identifier);
        return if is_file_name(word) { Some(Kind::Path) } else { identifier };
    }
    let word = without_possessive(word);
    match word {
        _ if among(word, SHORTHAND) => None,
        _ if word.contains("://") || word.starts_with("www.") => Some(Kind::Id),
        _ if is_place(word) => Some(Kind::Place),
        _ if is_numbered(word) || is_commit(word) => Some(Kind::Id),
        _ if is_name_after("@", word) => Some(Kind::Decision),
        _ if is_path(word) => Some(Kind::Path),
        _ if is_identifier(word) => Some(Kind::Identifier),
        _ => None,
    }
}

/// Takes `:12`, `:12:5`, `:12-20` or `#L12` off the end of a word.
pub fn split_line(word: &str) -> (&str, Option<u32>) {
    let split = word.split_once("#L").or_else(|| word.split_once(':'));
    let numbered = split.and_then(|(path, place)| {
        let line = place.split([':', '-']).next()?.parse().ok()?;
        path.contains(char::is_alphabetic).then_some((path, Some(line)))
    });
    numbered.unwrap_or((word, None))
}

/// `40`, `3.2` or `40-55`.
pub fn is_number(text: &str) -> bool {
    text.split(['.', '-']).all(is_digits)
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_place(word: &str) -> bool {
    split_line(word).1.is_some() || (word.starts_with('§') && word != "§")
}

/// `#492`, `B12`, `v2.1`, `RFC9110`, `PAY-17` or `K8S-4`. Other words never compile the regex.
fn is_numbered(word: &str) -> bool {
    word.ends_with(|c: char| c.is_ascii_digit())
        && regex!("[#!][0-9]+$|^([a-z]|[A-Z]+|[A-Z][A-Z0-9]*-)[0-9]+([.-][0-9]+)*$").is_match(word)
}

fn is_commit(word: &str) -> bool {
    (7..=64).contains(&word.len())
        && word.bytes().all(|byte| byte.is_ascii_hexdigit())
        && word.contains(|c: char| c.is_ascii_digit())
        && !is_digits(word)
}

fn is_name_after(sigil: &str, word: &str) -> bool {
    word.strip_prefix(sigil).is_some_and(|name| name.starts_with(char::is_alphabetic))
}

fn is_file_name(word: &str) -> bool {
    among(word, FILE_NAMES) || UPPERCASE_FILE_NAMES.contains(&word)
}

fn is_path(word: &str) -> bool {
    // Without a letter it is a date, a fraction or 24/7.
    let has_folder = (word.contains('/') || word.trim_matches('\\').contains('\\'))
        && word.contains(char::is_alphabetic);
    let is_hidden = is_name_after(".", word);
    let (stem, extension) = word.rsplit_once('.').unwrap_or_default();
    let has_extension = !stem.ends_with('.') && among(extension, EXTENSIONS);
    has_folder || is_hidden || has_extension || word.split('.').next().is_some_and(is_file_name)
}

fn is_identifier(word: &str) -> bool {
    let emphasised = word.strip_prefix('_').and_then(|word| word.strip_suffix('_'));
    let is_call = word.ends_with(')') && !word.ends_with("(s)");
    emphasised.unwrap_or(word).contains('_')
        || word.contains("::")
        || is_call
        || is_name_after("--", word)
        || is_name_after("$", word)
        || is_dotted(word)
        || is_camel_case(word)
}

/// `Option.None` or `user.email`, but no abbreviation (`e.g`) and no number.
fn is_dotted(word: &str) -> bool {
    let is_name =
        |part: &str| part.starts_with(char::is_alphabetic) && part.chars().nth(1).is_some();
    word.contains('.') && word.split('.').all(is_name)
}

fn is_camel_case(word: &str) -> bool {
    let mut pairs = word.chars().zip(word.chars().skip(1));
    let has_hump = pairs.any(|(before, after)| before.is_lowercase() && after.is_uppercase());
    // `HTTPClient`: an acronym, then a word. `TODOs` is a plural.
    let tail = word.trim_start_matches(char::is_uppercase);
    let ends_in_word = tail.len() > 3 && tail.bytes().all(|byte| byte.is_ascii_lowercase());
    has_hump || (word.len() - tail.len() > 3 && ends_in_word)
}
