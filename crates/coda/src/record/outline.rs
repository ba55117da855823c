//! Where the fields and sections of a record are, or the next actions of any Markdown, found in one pass.

use std::ops::Range;

use super::front_matter::{self, Field, Value};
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
        let fields = front_matter::read(source, &mut lines);
        let mut lines = lines.peekable();
        let body = lines.peek().map_or(source.len(), |line| span_in(source, line.text).start);
        let outline = Outline { fields, body, ..Outline::default() };
        let mut parser = Parser { source, outline, open: None };
        let mut fences = Fences::default();
        let mut after_blank = true;
        // One more line, anywhere, may turn all that precedes it into front matter.
        let can_restart = !source[body..].trim_start().starts_with("---");
        while let Some(line) = lines.next() {
            let starts_block = std::mem::replace(&mut after_blank, line.text.is_empty());
            if line.text.is_empty() {
                continue;
            }
            if fences.cover(line.text) {
                let in_paragraph = matches!(parser.open, Some(Open { level: None, .. }));
                if starts_block && in_paragraph && !parser.is_empty() {
                    parser.close();
                }
                parser.extend(line.text);
            } else if let (..4, Some((level, title))) = (line.indent, line::heading(line.text)) {
                parser.heading(line, level, title);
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
                parser.heading(line, level, line.text);
                after_blank = true;
            } else {
                parser.prose(line, starts_block);
            }
        }
        parser.close();
        parser.outline
    }

    pub fn values(&self, key: &str) -> &[Value<'a>] {
        self.field(key).map_or(&[], |field| &field.values)
    }

    pub fn field(&self, key: &str) -> Option<&Field<'a>> {
        self.fields.iter().find(|field| field.key.eq_ignore_ascii_case(key))
    }

    /// Whether the front matter is a record's. A record may also be known by its folder.
    pub fn is_record(&self) -> bool {
        let state = self.values("state").first().map(|state| &*state.text);
        let has_state = matches!(state, Some("parked" | "resumed" | "superseded"));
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
    fn heading(&mut self, line: Line, level: usize, title: &str) {
        let is_nested = |open: &Open| open.level.is_some_and(|outer| level > outer);
        match part(title) {
            Some((part, rest)) => self.begin(part, Some(level), line, rest),
            None if self.open.as_ref().is_some_and(is_nested) => self.extend(line.text),
            None => self.close(),
        }
    }

    fn prose(&mut self, line: Line, starts_block: bool) {
        let mut has_heading = false;
        let unmarked = line::without_markers(line.text);
        if let Some(Open { part: Part::NextAction, section, .. }) = &mut self.open {
            if unmarked == CONFIRMATION {
                section.confirmed = true;
                return;
            }
            has_heading = section.is_heading;
        }
        let is_code = starts_block && line.indent >= 4 && unmarked == line.text;
        if let Some(rest) = next_action_label(line.text).filter(|_| !is_code && !has_heading) {
            return self.begin(Part::NextAction, None, line, rest);
        }
        if self.leaves_paragraph(line, starts_block) {
            self.close();
        }
        // A rule is no part of the text that it follows.
        if line::underline(line.text).is_none() {
            self.extend(line.text);
        }
    }

    fn leaves_paragraph(&self, line: Line, starts_block: bool) -> bool {
        let Some(open @ Open { level: None, .. }) = &self.open else { return false };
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
        let span = label.end..label.end;
        let section = Section { label, span, confirmed: false, is_heading: level.is_some() };
        self.open = Some(Open { part, level, indent: line.indent, section });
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
        let Some(Open { part, section, .. }) = self.open.take() else { return };
        match part {
            Part::NextAction => self.outline.next_actions.push(section),
            Part::Context => _ = self.outline.context.get_or_insert(section),
        }
    }
}
