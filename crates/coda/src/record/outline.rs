//! Where the fields and sections of a record are, or the next actions of any Markdown, found in one pass.

use std::ops::Range;

use super::front_matter::{self, Field};
use super::line::{self, CONFIRMATION, Fences, Line};
use crate::text::span_in;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outline<'a> {
    pub fields: Vec<Field<'a>>,
    /// Where the text after the front matter begins.
    pub body: usize,
    pub context: Option<Section>,
    /// Every `## Next action` section and `Next action:` line outside code fences.
    pub next_actions: Vec<Section>,
    /// The headings at which parsing can restart: nothing before them affects what follows.
    pub fresh_starts: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    /// The heading, or the line up to the end of `Next action:`.
    pub label: Range<usize>,
    /// The text, trimmed and without a closing confirmation line. Where there is none: empty, at the label's end.
    pub span: Range<usize>,
    /// It holds the confirmation line.
    pub confirmed: bool,
    pub is_heading: bool,
}

impl<'a> Outline<'a> {
    pub fn of(source: &'a str) -> Self {
        let mut lines = line::lines(source);
        let mut parser = Parser {
            source,
            outline: Outline {
                fields: front_matter::read(source, &mut lines),
                ..Outline::default()
            },
            open: None,
        };
        let mut fences = Fences::default();
        let mut lines = lines.peekable();
        parser.outline.body =
            lines.peek().map_or(source.len(), |line| span_in(source, line.text).start);
        let mut after_blank = true;
        // One more line, anywhere, may turn all that precedes it into front matter.
        let can_restart = !source[parser.outline.body..].trim_start().starts_with("---");
        while let Some(line) = lines.next() {
            let starts_block = std::mem::replace(&mut after_blank, line.text.is_empty());
            if line.text.is_empty() {
                continue;
            }
            if fences.cover(line.text) {
                parser.fenced(line.text, starts_block);
            } else if let Some((level, title)) =
                line::heading(line.text).filter(|_| line.indent < 4)
            {
                parser.heading(line.text, level, title);
                let start = span_in(source, line.text).start;
                let is_own = |open: &Open| open.section.label.start == start;
                if can_restart && parser.open.as_ref().is_none_or(is_own) {
                    parser.outline.fresh_starts.push(start);
                }
                after_blank = true;
            } else if let Some(level) = lines.peek().and_then(|next| line::underline(next.text))
                && starts_block
                && (part(line.text).is_some() || !parser.is_empty())
                && next_action_label(line.text).is_none_or(str::is_empty)
            {
                lines.next();
                parser.heading(line.text, level, line.text);
                after_blank = true;
            } else {
                parser.prose(line, starts_block);
            }
        }
        parser.close();
        parser.outline
    }

    pub fn field(&self, key: &str) -> Option<&Field<'a>> {
        self.fields.iter().find(|field| field.key.eq_ignore_ascii_case(key))
    }

    /// Whether the front matter is a record's. A record may also be known by its folder.
    pub fn is_record(&self) -> bool {
        let state = self.field("state").and_then(|field| field.values.first());
        let has_state =
            state.is_some_and(|state| matches!(&*state.text, "parked" | "resumed" | "superseded"));
        self.field("next_action_flag").is_some() || (has_state && self.field("session").is_some())
    }

    /// A record's own next action: its section, or else its first `Next action:` line.
    pub fn next_action(&self) -> Option<&Section> {
        let by_heading = self.next_actions.iter().find(|section| section.is_heading);
        by_heading.or(self.next_actions.first())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Context,
    NextAction,
}

/// The part that a heading opens, and any text that follows on the heading's own line.
fn part(title: &str) -> Option<(Part, &str)> {
    let title = title.trim_start_matches(|c: char| !c.is_alphabetic() && c != '*' && c != '_');
    let labels: [(Part, &[&str]); 3] = [
        (Part::NextAction, &["next", "action"]),
        (Part::NextAction, &["next", "actions"]),
        (Part::Context, &["context"]),
    ];
    labels.into_iter().find_map(|(part, words)| {
        let (rest, has_colon) = line::after_label(title, words)?;
        (has_colon || rest.is_empty()).then_some((part, rest))
    })
}

/// What follows `Next action:` on a line that begins so.
pub(super) fn next_action_label(line: &str) -> Option<&str> {
    let (rest, has_colon) = line::after_label(line::without_markers(line), &["next", "action"])?;
    has_colon.then_some(rest)
}

struct Open {
    part: Part,
    /// Of its heading. A `Next action:` line has none, and ends with its paragraph.
    level: Option<usize>,
    indent: usize,
    section: Section,
}

struct Parser<'a> {
    source: &'a str,
    outline: Outline<'a>,
    open: Option<Open>,
}

impl Parser<'_> {
    fn heading(&mut self, line: &str, level: usize, title: &str) {
        let part = part(title);
        let is_nested = |open: &Open| open.level.is_some_and(|outer| level > outer);
        match part {
            Some((part, rest)) => {
                self.begin(part, Some(level), Line { text: line, indent: 0 }, rest)
            }
            None if self.open.as_ref().is_some_and(is_nested) => self.extend(line),
            None => self.close(),
        }
    }

    fn fenced(&mut self, line: &str, starts_block: bool) {
        if starts_block && self.in_paragraph() && !self.is_empty() {
            self.close();
        }
        self.extend(line);
    }

    fn prose(&mut self, line: Line, starts_block: bool) {
        if let Some(open) = self.open.as_mut().filter(|open| open.part == Part::NextAction) {
            if line::without_markers(line.text) == CONFIRMATION {
                open.section.confirmed = true;
                return;
            }
            if open.level.is_some() {
                // A rule is no part of the text that it follows.
                return if line::underline(line.text).is_none() {
                    self.extend(line.text)
                };
            }
        }
        let is_code =
            starts_block && line.indent >= 4 && line::without_markers(line.text) == line.text;
        if let Some(rest) = next_action_label(line.text).filter(|_| !is_code) {
            return self.begin(Part::NextAction, None, line, rest);
        }
        if self.in_paragraph() && self.leaves_paragraph(line, starts_block) {
            self.close();
        }
        if line::underline(line.text).is_none() {
            self.extend(line.text);
        }
    }

    fn leaves_paragraph(&self, line: Line, starts_block: bool) -> bool {
        let Some(open) = &self.open else { return false };
        let is_item = |text: &str| {
            line::without_markers(text).len() < text.trim_start_matches(['>', ' ']).len()
        };
        let is_sibling = is_item(line.text) && line.indent <= open.indent;
        if self.is_empty() {
            // What a bare label introduces may be a list, or a paragraph of its own.
            return is_sibling && is_item(&self.source[open.section.label.clone()]);
        }
        let continues_list = is_item(line.text) && is_item(&self.source[open.section.span.clone()]);
        // As in `Owner: ...`, the next entry in a run of labelled lines.
        let is_labelled = line.text.split_once(':').is_some_and(|(label, rest)| {
            let label = label.trim_matches('*');
            label.starts_with(char::is_uppercase)
                && label.split(' ').count() <= 2
                && rest.starts_with([' ', '*'])
        });
        starts_block || is_labelled || (is_sibling && !continues_list)
    }

    fn in_paragraph(&self) -> bool {
        self.open.as_ref().is_some_and(|open| open.level.is_none())
    }

    fn is_empty(&self) -> bool {
        self.open.as_ref().is_some_and(|open| open.section.span.is_empty())
    }

    fn begin(&mut self, part: Part, level: Option<usize>, line: Line, rest: &str) {
        self.close();
        let start = span_in(self.source, line.text).start;
        let label = match rest {
            "" => line.text,
            _ => self.source[start..span_in(self.source, rest).start].trim_end(),
        };
        let label = span_in(self.source, label);
        self.open = Some(Open {
            part,
            level,
            indent: line.indent,
            section: Section {
                span: label.end..label.end,
                label,
                confirmed: false,
                is_heading: level.is_some(),
            },
        });
        if !rest.is_empty() {
            self.extend(rest);
        }
    }

    fn extend(&mut self, text: &str) {
        if let Some(Open { section, .. }) = &mut self.open {
            let added = span_in(self.source, text);
            let start = if section.span.is_empty() { added.start } else { section.span.start };
            section.span = start..added.end;
        }
    }

    fn close(&mut self) {
        match self.open.take() {
            Some(open) if open.part == Part::NextAction => {
                self.outline.next_actions.push(open.section)
            }
            Some(open) => _ = self.outline.context.get_or_insert(open.section),
            None => {}
        }
    }
}
