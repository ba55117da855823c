//! Where the fields and sections of a record are, or the next actions of any Markdown, found in one pass.

use std::ops::Range;

use super::front_matter::{self, Field, Value};
use super::label::{self, Label, Rank};
use super::line::{self, CONFIRMATION, Fences, Line};
use crate::text::span_in;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outline<'a> {
    pub fields: Vec<Field<'a>>,
    /// Where the text after the front matter begins.
    pub body: usize,
    pub context: Option<Section>,
    /// Every `## Next action` section and `Next action:` line outside code fences. Of a hand-off, their variants too.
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
    pub(super) rank: Rank,
    /// Its label says more than its name.
    pub(super) is_qualified: bool,
}

impl<'a> Outline<'a> {
    /// Reads a record. `Next steps` is ordinary text there, and is stored without an escape.
    pub fn of(source: &'a str) -> Self {
        Self::read(source, false)
    }

    /// Reads any other Markdown, where `Next steps` and its variants are next actions too.
    pub fn of_handoff(source: &'a str) -> Self {
        Self::read(source, true)
    }

    fn read(source: &'a str, takes_variants: bool) -> Self {
        let mut lines = line::lines(source);
        let fields = front_matter::read(source, &mut lines);
        let mut lines = lines.peekable();
        let body = lines.peek().map_or(source.len(), |line| span_in(source, line.text).start);
        let outline = Outline { fields, body, ..Outline::default() };
        let mut parser = Parser { source, takes_variants, outline, open: None };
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
                let in_paragraph = parser
                    .open
                    .as_ref()
                    .is_some_and(|open| open.level.is_none() && !open.is_variant());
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
                && (parser.opening(level, line.text).is_some() || !parser.is_empty())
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

    /// The first next action of the best rank. Within a rank, a section comes before a line.
    pub fn next_action(&self) -> Option<&Section> {
        self.next_actions.iter().min_by_key(|section| (section.rank, !section.is_heading))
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

fn exact(rest: &str) -> Label<'_> {
    Label { rank: Rank::Exact, rest, is_qualified: false }
}

fn is_item(text: &str) -> bool {
    line::without_markers(text).len() < text.trim_start_matches(['>', ' ']).len()
}

/// As in `Owner: ...`, the next entry in a run of labelled lines.
fn is_labelled(text: &str) -> bool {
    text.split_once(':').is_some_and(|(label, rest)| {
        let label = label.trim_matches('*');
        label.starts_with(char::is_uppercase)
            && label.split(' ').count() <= 2
            && rest.starts_with([' ', '*'])
    })
}

struct Open {
    part: Part,
    /// Of its heading. A `Next action:` line has none, and ends with its paragraph.
    level: Option<usize>,
    indent: usize,
    /// Its label has a line to itself.
    is_bare: bool,
    section: Section,
}

impl Open {
    fn is_variant(&self) -> bool {
        self.section.rank != Rank::Exact
    }
}

struct Parser<'a> {
    source: &'a str,
    takes_variants: bool,
    outline: Outline<'a>,
    open: Option<Open>,
}

impl Parser<'_> {
    /// The part that a heading opens, and its label.
    fn opening<'t>(&self, level: usize, title: &'t str) -> Option<(Part, Label<'t>)> {
        match part(title) {
            Some((part, rest)) => Some((part, exact(rest))),
            None if self.takes_variants => {
                Some((Part::NextAction, label::of_heading(level, title)?))
            }
            None => None,
        }
    }

    fn heading(&mut self, line: Line, level: usize, title: &str) {
        let outer = self.open.as_ref().filter(|open| open.level.is_some_and(|outer| level > outer));
        let opening = self.opening(level, title).filter(|(part, label)| match outer {
            // Only a better label interrupts a variant, and no variant interrupts a next action.
            Some(outer) if outer.is_variant() => {
                *part == Part::NextAction && label.rank < outer.section.rank
            }
            Some(outer) => outer.part == Part::Context || label.rank == Rank::Exact,
            None => true,
        });
        match opening {
            Some((part, label)) => {
                if outer.is_some_and(Open::is_variant) {
                    self.open = None;
                }
                self.begin(part, Some(level), line, label);
            }
            None if outer.is_some() => self.extend(line.text),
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
            has_heading = section.is_heading && section.rank == Rank::Exact;
        }
        let is_code = starts_block && line.indent >= 4 && unmarked == line.text;
        if let Some(rest) = next_action_label(line.text).filter(|_| !is_code && !has_heading) {
            // It says which part of the variant around it is the next action.
            self.open.take_if(|open| open.is_variant() && open.level.is_some());
            return self.begin(Part::NextAction, None, line, exact(rest));
        }
        if self.leaves_paragraph(line, starts_block) {
            self.close();
        }
        if self.takes_variants
            && !is_code
            && self.open.as_ref().is_none_or(|open| open.part == Part::Context)
            && let Some(label) = label::of_line(line.text, starts_block)
        {
            return self.begin(Part::NextAction, None, line, label);
        }
        // A rule is no part of the text that it follows.
        if line::underline(line.text).is_none() {
            self.extend(line.text);
        }
    }

    fn leaves_paragraph(&self, line: Line, starts_block: bool) -> bool {
        let Some(open @ Open { level: None, .. }) = &self.open else { return false };
        let is_sibling = is_item(line.text) && line.indent <= open.indent;
        if self.is_empty() {
            // What a bare label introduces may be a list, or a paragraph of its own.
            return is_sibling && is_item(&self.source[open.section.label.clone()]);
        }
        if open.is_variant() {
            return self.leaves_steps(open, line, starts_block);
        }
        let continues_list = is_item(line.text) && is_item(&self.source[open.section.span.clone()]);
        starts_block || is_labelled(line.text) || (is_sibling && !continues_list)
    }

    /// A `Next steps:` line keeps the whole list or table below it, blank lines included.
    fn leaves_steps(&self, open: &Open, line: Line, starts_block: bool) -> bool {
        if line.indent > open.indent {
            false
        } else if is_item(&self.source[open.section.label.clone()]) {
            starts_block || is_item(line.text)
        } else if is_item(line.text) || line.text.starts_with('|') {
            starts_block && !open.is_bare
        } else {
            starts_block || is_labelled(line.text) || line::underline(line.text).is_some()
        }
    }

    fn is_empty(&self) -> bool {
        self.open.as_ref().is_some_and(|open| open.section.span.is_empty())
    }

    fn begin(&mut self, part: Part, level: Option<usize>, line: Line, label: Label) {
        let Label { rank, rest, is_qualified } = label;
        self.close();
        let start = span_in(self.source, line.text).start;
        let label = match rest {
            "" => line.text,
            _ => self.source[start..span_in(self.source, rest).start].trim_end(),
        };
        let label = span_in(self.source, label);
        let span = label.end..label.end;
        let is_heading = level.is_some();
        let section = Section { label, span, confirmed: false, is_heading, rank, is_qualified };
        self.open =
            Some(Open { part, level, indent: line.indent, is_bare: rest.is_empty(), section });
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
            // An empty variant must not win over one that has text.
            Part::NextAction if section.rank != Rank::Exact && section.span.is_empty() => {}
            Part::NextAction => self.outline.next_actions.push(section),
            Part::Context => _ = self.outline.context.get_or_insert(section),
        }
    }
}
