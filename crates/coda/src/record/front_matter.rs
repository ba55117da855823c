//! The flat YAML at the top of a record.
//!
//! The plugin writes it unquoted and reads it line by line, so real records are not always valid YAML
//! (`repo: C:\work: old`). Reading each key by itself also means that one bad value costs no other.

use std::borrow::Cow;
use std::ops::Range;

use super::line::Line;
use crate::text::span_in;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field<'a> {
    pub key: &'a str,
    /// One for a scalar, any number for a list.
    pub values: Vec<Value<'a>>,
    /// From the key to the end of the last value.
    pub span: Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value<'a> {
    /// Without quotes or escapes.
    pub text: Cow<'a, str>,
    /// As written, with its quotes.
    pub span: Range<usize>,
}

/// Takes the front matter off `lines`, or leaves them alone where there is none.
pub(super) fn read<'a>(
    source: &'a str,
    lines: &mut (impl Iterator<Item = Line<'a>> + Clone),
) -> Vec<Field<'a>> {
    let mut ahead = lines.clone();
    if ahead.find(|line| !line.text.is_empty()).is_none_or(|line| line.text != "---") {
        return Vec::new();
    }
    let mut fields: Vec<Field> = Vec::new();
    loop {
        let before = ahead.clone();
        let Some(line) = ahead.next() else { return Vec::new() };
        // If the closing line was forgotten, the first heading begins the body.
        let is_heading = line.text.starts_with("## ");
        if is_heading || matches!(line.text, "---" | "...") {
            *lines = if is_heading { before } else { ahead };
            return fields;
        }
        let span = span_in(source, line.text);
        match (key_and_value(&line), fields.last_mut()) {
            (Some((key, text)), _) => {
                fields.push(Field { key, values: values(source, text), span })
            }
            (None, Some(field)) if line.indent > 0 || line.text.starts_with('-') => {
                let item = line.text.strip_prefix("- ");
                if item.is_some() || field.values.is_empty() {
                    field.values.extend(values(source, item.unwrap_or(line.text).trim_start()));
                    field.span.end = span.end;
                }
            }
            _ => {}
        }
    }
}

fn key_and_value<'a>(line: &Line<'a>) -> Option<(&'a str, &'a str)> {
    let (key, value) = line.text.split_once(':')?;
    let is_key = line.indent == 0 && !key.starts_with(['#', '-']);
    is_key.then(|| (key.trim_end().trim_matches(['"', '\'']), value.trim_start()))
}

fn values<'a>(source: &'a str, written: &'a str) -> Vec<Value<'a>> {
    let mut values = Vec::new();
    let list = written.strip_prefix('[').filter(|list| list.contains(']'));
    let mut rest = list.unwrap_or(written);
    // After a block scalar's marker the value is on the next line.
    while !matches!(rest, "" | ">" | ">-" | "|" | "|-") && !rest.starts_with('#') {
        let (text, raw) = scalar(rest, list.is_some());
        if !raw.is_empty() {
            values.push(Value { text, span: span_in(source, raw) });
        }
        match rest[raw.len()..].trim_start().strip_prefix(',') {
            Some(more) if list.is_some() => rest = more.trim_start(),
            _ => break,
        }
    }
    values
}

/// The scalar that `text` begins with: its value, and how it is written.
fn scalar(text: &str, in_list: bool) -> (Cow<'_, str>, &str) {
    if text.starts_with('"') {
        let mut json = serde_json::Deserializer::from_str(text).into_iter::<String>();
        if let Some(Ok(value)) = json.next() {
            return (value.into(), &text[..json.byte_offset()]);
        }
    }
    for (open, close) in [('\'', '\''), ('"', '"'), ('“', '”'), ('‘', '’'), ('`', '`')] {
        let Some(inner) = text.strip_prefix(open) else { continue };
        let mut closers = inner.match_indices(close).map(|(at, _)| at);
        while let Some(at) = closers.next() {
            if inner[at..].starts_with("''") {
                closers.next();
            } else {
                let end = open.len_utf8() + at + close.len_utf8();
                return (inner[..at].replace("''", "'").into(), &text[..end]);
            }
        }
    }
    let end = if in_list { text.find([',', ']']) } else { text.find(" #") };
    let plain = text[..end.unwrap_or(text.len())].trim_end();
    (plain.into(), plain)
}

/// `text` as a YAML scalar: plain where that reads back as the same string, else quoted. The plugin
/// does not unquote a `supersedes:`, so every name that a title can give has to be plain.
pub(super) fn write(text: &str) -> Cow<'_, str> {
    const KEYWORDS: [&str; 9] = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"];
    let is_number = text.starts_with(|c: char| c.is_ascii_digit())
        && (text.parse::<f64>().is_ok()
            || text.bytes().all(|byte| byte.is_ascii_digit() || b"-_.".contains(&byte))
            || ["0x", "0o", "0b"].iter().any(|radix| text.starts_with(radix)));
    let is_plain_char = |c: char| match c.is_ascii() {
        true => c.is_ascii_alphanumeric() || " -_./()+'!@".contains(c),
        false => !needs_escape(c) && !c.is_whitespace(),
    };
    let is_plain = text.starts_with(char::is_alphanumeric)
        && !text.ends_with(' ')
        && text.chars().all(is_plain_char)
        && !KEYWORDS.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_plain && !is_number {
        return text.into();
    }
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => quoted.extend(['\\', c]),
            _ if needs_escape(c) => quoted.push_str(&format!("\\u{:04x}", u32::from(c))),
            _ => quoted.push(c),
        }
    }
    (quoted + "\"").into()
}

fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}
