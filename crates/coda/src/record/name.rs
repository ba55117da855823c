//! A record's file name, which holds its date and its state.

/// Leaves room for a date, a number and a suffix in the 255 bytes that file systems allow.
const SLUG_CHARS: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, derive_more::Display)]
#[display(rename_all = "lowercase")]
pub enum State {
    Parked,
    Resumed,
    Superseded,
}

const SUFFIXES: [(&str, State); 4] = [
    // The plugin closes another kind of record with this suffix, and never counts one as open.
    (".resolved.md", State::Resumed),
    (".resumed.md", State::Resumed),
    (".superseded.md", State::Superseded),
    (".md", State::Parked),
];

/// The state that a file name gives, or `None` where the file is no record.
pub fn state_of(name: &str) -> Option<State> {
    split(name).map(|(_, state)| state)
}

fn split(name: &str) -> Option<(&str, State)> {
    // A leading dot marks an editor's lock or swap file, or one of our own half-written ones.
    let is_hidden = name.starts_with('.');
    if is_hidden || name.contains(['/', '\\']) || name.eq_ignore_ascii_case("README.md") {
        return None;
    }
    SUFFIXES.into_iter().find_map(|(suffix, state)| Some((name.strip_suffix(suffix)?, state)))
}

/// The name without its date and suffix.
pub fn slug_of(name: &str) -> &str {
    let stem = split(name).map_or(name, |(stem, _)| stem);
    date_of(stem).and_then(|date| stem[date.len()..].strip_prefix('-')).unwrap_or(stem)
}

pub fn date_of(name: &str) -> Option<&str> {
    let date = name.get(..10)?;
    let shape = date.bytes().map(|byte| if byte.is_ascii_digit() { b'0' } else { byte });
    shape.eq(*b"0000-00-00").then_some(date)
}

/// Keeps the letters and digits of any script, so the result never holds a dot or a slash.
pub fn slug(title: &str) -> String {
    let lower = title.to_lowercase().replace(['\'', '’'], "");
    let mut slug = String::new();
    for word in lower.split(|c: char| !is_part_of_word(c)).filter(|word| !word.is_empty()) {
        if slug.is_empty() {
            slug.extend(word.chars().take(SLUG_CHARS));
        } else if slug.chars().count() + word.chars().count() < SLUG_CHARS {
            slug.extend(["-", word]);
        } else {
            break;
        }
    }
    if slug.is_empty() { "thread".into() } else { slug }
}

fn is_part_of_word(c: char) -> bool {
    // Accents, and the marks of Indic scripts and Thai, are no letters to Unicode but belong to their words.
    c.is_alphanumeric()
        || matches!(c, '\u{300}'..='\u{36f}' | '\u{900}'..='\u{e7f}' | '\u{3099}' | '\u{309a}')
}

pub fn file_name(date: &str, slug: &str, state: State) -> String {
    match state {
        State::Parked => format!("{date}-{slug}.md"),
        closed => format!("{date}-{slug}.{closed}.md"),
    }
}

/// The first that `fits` of `name`, and of `name` with `-2`, `-3` and so on before its suffix.
pub fn first_free(name: &str, fits: impl FnMut(&String) -> bool) -> String {
    let stem = split(name).map(|(stem, _)| stem).or(name.strip_suffix(".md")).unwrap_or(name);
    let numbered = (2..).map(|n| format!("{stem}-{n}{}", &name[stem.len()..]));
    [name.to_owned()]
        .into_iter()
        .chain(numbered)
        .find(fits)
        .expect("there is always another number")
}

/// The file name that a `supersedes:` value means, however it was written. `None` for null.
pub fn predecessor(value: &str) -> Option<String> {
    let name = value.rsplit(['/', '\\']).next()?.trim();
    match name {
        _ if ["", "~", "null", "none"].iter().any(|null| null.eq_ignore_ascii_case(name)) => None,
        _ if name.ends_with(".md") => Some(name.to_owned()),
        _ => Some(format!("{name}.md")),
    }
}
