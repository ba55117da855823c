//! A document's text, and the way between byte offsets and the protocol's positions.

use std::ops::Range;

use lsp_types::{self as lsp, Position, TextEdit};

/// What the `character` of a position counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Text {
    content: String,
    /// Where each line but the first begins.
    breaks: Vec<usize>,
    encoding: Encoding,
}

impl Text {
    pub fn new(content: String, encoding: Encoding) -> Self {
        Self { breaks: breaks_in(&content, 0..content.len()).collect(), content, encoding }
    }

    pub fn as_str(&self) -> &str {
        &self.content
    }

    /// Replaces `range`, or with `None` everything, and says where `new` now is.
    pub fn replace(&mut self, range: Option<lsp::Range>, new: &str) -> Range<usize> {
        let old = range.map_or(0..self.content.len(), |range| self.span(range));
        self.content.replace_range(old.clone(), new);
        // The byte before the edit is read again: it may be a CR that gained or lost its LF.
        let from = old.start.saturating_sub(1);
        let first = self.breaks.partition_point(|at| *at <= from);
        let after = self.breaks.partition_point(|at| *at <= old.end);
        for at in &mut self.breaks[after..] {
            *at = *at - old.len() + new.len();
        }
        self.breaks.splice(first..after, breaks_in(&self.content, from..old.start + new.len()));
        old.start..old.start + new.len()
    }

    /// The line of that number, without its ending. Past the last line it is empty, at the end.
    pub fn line(&self, number: usize) -> Range<usize> {
        let start_after =
            |line: usize| self.breaks.get(line).copied().unwrap_or(self.content.len());
        let start = number.checked_sub(1).map_or(0, start_after);
        start..start + self.content[start..start_after(number)].trim_end_matches(['\r', '\n']).len()
    }

    pub fn line_at(&self, offset: usize) -> Range<usize> {
        self.line(self.line_number(offset))
    }

    /// `span`, cut at its line endings.
    pub fn lines_in(&self, span: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let lines =
            (self.line_number(span.start)..=self.line_number(span.end)).map(|n| self.line(n));
        lines.map(move |line| line.start.max(span.start)..line.end.clamp(span.start, span.end))
    }

    /// A position past the end of its line is that end, as the protocol has it.
    pub fn offset(&self, position: Position) -> usize {
        let line = self.line(position.line as usize);
        let mut counted = 0;
        let found = self.content[line.clone()].char_indices().find(|(_, c)| {
            counted += if self.encoding == Encoding::Utf16 { c.len_utf16() } else { c.len_utf8() };
            counted > position.character as usize
        });
        found.map_or(line.end, |(at, _)| line.start + at)
    }

    pub fn position(&self, offset: usize) -> Position {
        let line = self.line_number(offset);
        let before = &self.content[self.line(line).start..offset];
        let character = match self.encoding {
            Encoding::Utf16 if !before.is_ascii() => before.encode_utf16().count(),
            _ => before.len(),
        };
        Position::new(line as u32, character as u32)
    }

    pub fn span(&self, range: lsp::Range) -> Range<usize> {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        start.min(end)..start.max(end)
    }

    pub fn range(&self, span: &Range<usize>) -> lsp::Range {
        lsp::Range::new(self.position(span.start), self.position(span.end))
    }

    /// An edit that puts `new` in the place of `span`, with this text's own line endings.
    pub fn edit(&self, span: Range<usize>, new: &str) -> TextEdit {
        let is_crlf = self.content[self.line(0).end..].starts_with("\r\n");
        let new = new.replace("\r\n", "\n");
        TextEdit::new(self.range(&span), if is_crlf { new.replace('\n', "\r\n") } else { new })
    }

    fn line_number(&self, offset: usize) -> usize {
        self.breaks.partition_point(|at| *at <= offset)
    }
}

/// The start of a line counted from 1, or of the file.
pub fn start_of(line: Option<u32>) -> lsp::Range {
    let start = Position::new(line.unwrap_or(1).saturating_sub(1), 0);
    lsp::Range::new(start, start)
}

/// The offset after each line ending whose last byte is in `span`.
fn breaks_in(content: &str, span: Range<usize>) -> impl Iterator<Item = usize> {
    let bytes = content.as_bytes();
    memchr::memchr2_iter(b'\n', b'\r', &bytes[span.clone()])
        .map(move |at| span.start + at)
        .filter(|at| !bytes[*at..].starts_with(b"\r\n"))
        .map(|at| at + 1)
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;

    use super::*;

    #[test]
    fn positions_count_the_agreed_units() {
        for (encoding, character) in [(Encoding::Utf16, 3), (Encoding::Utf8, 6)] {
            let text = Text::new("a\r\n😀üx\n".into(), encoding);
            assert_eq!(text.position(9), Position::new(1, character));
            assert_eq!(text.offset(Position::new(1, character)), 9);
            assert_eq!(text.offset(Position::new(1, 1)), 3, "inside a character");
            assert_eq!(text.offset(Position::new(0, 99)), 1, "past the line");
            assert_eq!(text.offset(Position::new(99, 0)), 11, "past the text");
        }
    }

    #[test]
    fn every_small_edit_leaves_the_lines_as_a_fresh_reading_finds_them() {
        let pieces = ["", "é", "\n", "\r", "\r\n"];
        let ends = (0..8).map(|n| Position::new(n / 2, n % 2));
        let ranges = iproduct!(ends.clone(), ends).map(|(from, to)| lsp::Range::new(from, to));
        for (a, b, c, range, d, e) in iproduct!(pieces, pieces, pieces, ranges, pieces, pieces) {
            let mut text = Text::new([a, b, c].concat(), Encoding::Utf16);
            text.replace(Some(range), &[d, e].concat());
            assert_eq!(text, Text::new(text.content.clone(), Encoding::Utf16));
        }
    }
}
