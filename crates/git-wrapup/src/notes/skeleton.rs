//! Lays out a decision record like the latest one: its front matter, title, fields and headings.
//! What the latest says about its own decision is left out.

use itertools::Itertools;
use jiff::civil::Date;
use pulldown_cmark::{Event, HeadingLevel, Parser, Tag};

use crate::system::markdown::{is_status_name, split_front_matter};

/// These lists are in lower case, with `|` between their entries.
const ACCEPTED: &str = "accept|aceit|acept|angenommen|принят|已接受|已采纳|采用|承認|採用|승인";
const DECISION: &str =
    "decision outcome|decision|decisão|decisión|décision|entscheidung|решение|决策|决定|決定|결정";
/// A heading with one of these in it belongs to every record.
const GENERAL: &str =
    "context|decision|consequence|option|alternative|links|more information|confirmation|背景|后果";
/// Front matter that places a record in a site, and is the same for all.
const SHARED: &str = "parent|grand_parent|layout|type|kind|category|section";

fn is_in(list: &str, word: &str) -> bool {
    list.split('|').contains(&&*word.to_lowercase())
}

fn has_any(text: &str, list: &str) -> bool {
    list.split('|').any(|word| text.to_lowercase().contains(word))
}

pub struct Skeleton<'a> {
    pub title: &'a str,
    pub text: &'a str,
    pub date: Date,
    /// The latest record's number and this one's, unless records are named by date.
    pub numbers: Option<(u64, u64)>,
}

impl Skeleton<'_> {
    /// `examples` are the latest records, newest first.
    pub fn like(&self, examples: &[String]) -> String {
        let example = examples.first().map_or("", String::as_str);
        let (front_matter, body) = split_front_matter(example);
        let sections = sections(body);
        let top = &body[..sections.first().map_or(body.len(), |it| it.start)];
        let mut lines = top.lines().skip_while(|line| !line.starts_with("# "));
        let label = lines.next().and_then(|heading| self.label(&heading[2..])).unwrap_or_default();

        let mut blocks = vec![format!("# {label}{}", self.title)];
        let field = |line: &str| {
            if line.trim().is_empty() { Some(String::new()) } else { self.field(line) }
        };
        let fields = lines.map_while(field).join("\n");
        blocks.extend(Some(fields.trim().to_owned()).filter(|it| !it.is_empty()));

        let others = examples.iter().skip(1).flat_map(|it| self::sections(it)).collect_vec();
        let is_usual = |name: &str| {
            examples.len() == 1 || has_any(name, GENERAL) || others.iter().any(|it| it.name == name)
        };
        let decision = DECISION
            .split('|')
            .find_map(|it| sections.iter().position(|section| section.name.to_lowercase() == it));
        // Without a heading for it, the text comes first, unless the status does.
        let has_status = sections.iter().any(|it| is_status_name(it.name));
        blocks.extend((decision.is_none() && !has_status).then(|| self.text.to_owned()));
        for (nth, Section { heading, name, text, .. }) in sections.into_iter().enumerate() {
            match name {
                _ if decision == Some(nth) => blocks.extend([heading.into(), self.text.into()]),
                _ if is_status_name(name) => blocks.extend([heading.into(), accepted(text)]),
                _ if is_usual(name) => blocks.push(heading.into()),
                _ => {}
            }
        }
        blocks.extend(
            (decision.is_none() && has_status).then(|| format!("## Decision\n\n{}", self.text)),
        );
        let front_matter = front_matter.map(|it| format!("---\n{}\n---\n", self.front_matter(it)));
        format!("{}{}\n", front_matter.unwrap_or_default(), blocks.join("\n\n"))
    }

    /// `text` up to the end of the latest record's number, with this one's in its place; and the rest.
    fn renumbered<'t>(&self, text: &'t str) -> Option<(String, &'t str)> {
        let (last, next) = self.numbers?;
        let (before, rest) = text.split_at(text.find(|c: char| c.is_ascii_digit())?);
        let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let width = rest.len() - after.len();
        let is_label =
            before.trim_matches(|c: char| !c.is_alphanumeric()).chars().all(char::is_alphabetic);
        (is_label && rest[..width].parse() == Ok(last))
            .then(|| (format!("{before}{next:0width$}"), after))
    }

    /// What stands before the words of a title: `12. ` or `ADR-012: `.
    fn label(&self, heading: &str) -> Option<String> {
        let (number, rest) = self.renumbered(heading)?;
        let words = rest.trim_start_matches(|c| " .:：·—–-])".contains(c));
        Some(number + &rest[..rest.len() - words.len()])
    }

    /// This record's value for a field, if that can be known.
    fn value(&self, key: &str, old: &str) -> String {
        let bare = old.trim_matches(['"', '\'']);
        let new = match self.renumbered(bare) {
            _ if is_status_name(key) => accepted(bare),
            _ if bare.get(..10).is_some_and(|it| it.parse::<Date>().is_ok())
                || is_in("date", key) =>
            {
                self.date.to_string()
            }
            Some((number, "")) => number,
            _ => return String::new(),
        };
        if bare.is_empty() { new } else { old.replacen(bare, &new, 1) }
    }

    fn front_matter(&self, yaml: &str) -> String {
        let fields = yaml
            .lines()
            .filter(|it| it.starts_with(char::is_alphabetic))
            .filter_map(|it| it.split_once(':'));
        let line = |(key, old): (&str, &str)| {
            let value = match old.trim() {
                old if is_in(SHARED, key) => old.to_owned(),
                // A JSON string is a YAML string too.
                old if is_in("title", key) => {
                    let label = self.label(old.trim_matches(['"', '\''])).unwrap_or_default();
                    serde_json::Value::from(label + self.title).to_string()
                }
                old => self.value(key, old),
            };
            format!("{key}: {value}").trim_end().to_owned()
        };
        fields.map(line).join("\n")
    }

    /// A line such as `- **Status:** accepted`, for this record. `None` if it is prose.
    fn field(&self, line: &str) -> Option<String> {
        let (key, rest) = line.split_once([':', '：'])?;
        let key = key.trim_matches([' ', '-', '*', '>', '_']);
        let old = rest.trim_start_matches([' ', '*', '_']);
        let is_field = key.chars().count() <= 24
            && key.split(' ').count() <= 3
            && !key.contains(['[', '<', '。', '`']);
        let start = &line[..line.len() - old.len()];
        is_field
            .then(|| format!("{start}{}", self.value(key, old.trim_end())).trim_end().to_owned())
    }
}

/// The word for an accepted decision: the one that `status` begins with, if it is such a word.
fn accepted(status: &str) -> String {
    let word =
        status.split(|c: char| !c.is_alphabetic()).find(|it| !it.is_empty()).unwrap_or_default();
    let usual = if word.starts_with(char::is_lowercase) { "accepted" } else { "Accepted" };
    if has_any(word, ACCEPTED) { word } else { usual }.into()
}

struct Section<'a> {
    start: usize,
    /// The whole line.
    heading: &'a str,
    /// Its words, without any number or comment.
    name: &'a str,
    /// All that follows it.
    text: &'a str,
}

fn sections(page: &str) -> Vec<Section<'_>> {
    let is_second_level =
        |event: &Event| matches!(event, Event::Start(Tag::Heading { level: HeadingLevel::H2, .. }));
    let spans =
        Parser::new(page).into_offset_iter().filter(|it| is_second_level(&it.0)).map(|it| it.1);
    let section = |span: std::ops::Range<usize>| {
        let heading = page[span.clone()].split("<!--").next().unwrap_or_default().trim_end();
        let name = heading.trim_matches(|c: char| !c.is_alphabetic());
        Section { start: span.start, heading, name, text: &page[span.end..] }
    };
    spans.map(section).filter(|it| it.heading.starts_with('#')).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_has_the_form_of_the_latest_and_none_of_its_content() {
        let date = Date::constant(2030, 1, 2);
        let skeleton = Skeleton { title: "New", text: "Text.", date, numbers: Some((9, 10)) };
        for (latest, new) in [
            (
                "# 9. Old\n\nDate: 2020-06-09\n\n## Status\n\nSuperseded\n\n## Decision\n\nX\n",
                "# 10. New\n\nDate: 2030-01-02\n\n## Status\n\nAccepted\n\n## Decision\n\nText.\n",
            ),
            (
                "# Old\n\n- **Status:** Aceito\n- Tags: a, b\n\nProse.\n\n## Contexto\n\n```\n## No\n```\n## Só aqui\n",
                "# New\n\n- **Status:** Aceito\n- Tags:\n\nText.\n\n## Contexto\n",
            ),
        ] {
            assert_eq!(skeleton.like(&[latest.into(), "## Contexto\n".into()]), new);
        }
    }
}
