//! The next actions of a document. After an edit only the part between two headings is read again,
//! so a keystroke costs about the same in a long document as in a short one.

use std::{ops::Range, sync::OnceLock};

use coda::{
    anchor,
    record::{Outline, Section},
};

use crate::text::Text;

/// Of a next action that runs on for pages, this much at each end is searched for anchors.
const SEARCHED_BYTES: usize = 20_000;

#[derive(Debug, Clone, Default)]
pub struct Index {
    pub sections: Vec<Section>,
    /// For each section, whether it gets the question. It is computed on first use.
    unanchored: Vec<OnceLock<bool>>,
    /// The offsets of the headings at which parsing can begin again.
    fresh_starts: Vec<usize>,
    /// The length of the text that was read.
    length: usize,
    /// How many bytes at the start and at the end no edit has touched since the last update.
    untouched: (usize, usize),
    pub is_current: bool,
}

impl Index {
    /// The sections that get the question.
    pub fn questions<'a>(&'a self, source: &'a str) -> impl Iterator<Item = &'a Section> {
        self.sections.iter().zip(&self.unanchored).filter_map(|(section, unanchored)| {
            unanchored.get_or_init(|| wants_question(section, source)).then_some(section)
        })
    }

    /// Notes that `new` is where `text` was just edited.
    pub fn note_edit(&mut self, text: &Text, new: Range<usize>) {
        let (head, tail) = self.untouched;
        self.untouched = (head.min(new.start), tail.min(text.as_str().len() - new.end));
        self.is_current = false;
    }

    /// Call it only while the index is not current.
    pub fn update(&mut self, text: &Text) {
        let (head, tail) = std::mem::replace(&mut self.untouched, (usize::MAX, usize::MAX));
        self.is_current = true;
        let source = text.as_str();
        let old_length = std::mem::replace(&mut self.length, source.len());
        let moved = |at: usize| at + source.len() - old_length;

        let edited_line = text.line_at(head).start;
        let before = self.fresh_starts.partition_point(|at| *at < edited_line);
        let first = before.saturating_sub(1);
        let from = if before == 0 { 0 } else { self.fresh_starts[first] };
        let mut last = self.fresh_starts.partition_point(|at| *at < old_length - tail);
        let next = self.fresh_starts.get(last).map(|at| moved(*at));
        let mut outline = Outline::of_handoff(
            &source[from..next.map_or(source.len(), |at| text.line_at(at).end)],
        );
        if next.is_some_and(|at| outline.fresh_starts.last() != Some(&(at - from))) {
            // The edit reaches past that heading, as the opening of a code fence does.
            (outline, last) = (Outline::of_handoff(&source[from..]), self.fresh_starts.len());
        }
        let old_end = self.fresh_starts.get(last).copied().unwrap_or(old_length);
        let is_inside = |at: usize| from + at < moved(old_end);

        let begun_before = |at| self.sections.partition_point(|section| section.label.start < at);
        let stale = begun_before(from)..begun_before(old_end);
        self.sections[stale.end..].iter_mut().for_each(|section| shift(section, moved));
        let mut found = outline.next_actions;
        found.retain(|section| is_inside(section.label.start));
        found.iter_mut().for_each(|section| shift(section, |at| from + at));
        self.unanchored.splice(stale.clone(), vec![OnceLock::new(); found.len()]);
        self.sections.splice(stale, found);

        self.fresh_starts[last..].iter_mut().for_each(|at| *at = moved(*at));
        let found = outline.fresh_starts.into_iter().filter(|at| is_inside(*at));
        self.fresh_starts.splice(first..last, found.map(|at| from + at));
    }
}

/// The parts of a next action that are searched for anchors: all of it, unless it is huge.
pub fn searched(section: &Section, source: &str) -> Vec<Range<usize>> {
    let Range { start, end } = section.span;
    if section.span.len() <= 2 * SEARCHED_BYTES {
        return vec![section.span.clone()];
    }
    let cut = |at| source.floor_char_boundary(at);
    vec![start..cut(start + SEARCHED_BYTES), cut(end - SEARCHED_BYTES)..end]
}

pub fn wants_question(section: &Section, source: &str) -> bool {
    let mut parts = searched(section, source).into_iter();
    !section.confirmed && !parts.any(|part| anchor::has_anchor(&source[part]))
}

fn shift(section: &mut Section, to: impl Fn(usize) -> usize) {
    for span in [&mut section.label, &mut section.span] {
        *span = to(span.start)..to(span.end);
    }
}

#[cfg(test)]
mod tests {
    use lsp_types::Position;

    use super::*;
    use crate::text::Encoding;

    #[test]
    fn after_any_edits_it_agrees_with_a_reading_of_the_whole() {
        let pieces: Vec<_> =
            "\n|\n|\n\n|\r\n|\r|\n# A\n|\n## B\n|\n ### C\n|## Next action\n|## Context\n|#|\
            Next action: |Next action\n|```|\n---\n|---\n|k: v\n|- |    |go on|a_b|\
            \n## Next steps\n|\n### Up next\n|\n# Next steps\n|\n## Remaining work\n|\n**Next steps**\n|\
            Next steps: |Next steps\n|Next| (in order)|.js|é|\u{feff}"
                .split('|')
                .collect();
        for seed in 0..1_000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut text = Text::new(String::new(), Encoding::Utf16);
            let mut index = Index::default();
            for _ in 0..60 {
                let start = Position::new(random.u32(..24), random.u32(..3) * random.u32(..9));
                let (lines, characters) = (random.u32(..6) / 5, random.u32(..2));
                let end = Position::new(start.line + lines, start.character + characters);
                let piece = pieces[random.usize(..pieces.len())];
                let new = text.replace(Some(lsp_types::Range::new(start, end)), piece);
                index.note_edit(&text, new);
                if random.bool() {
                    index.update(&text);
                    let (source, whole) = (text.as_str(), Outline::of_handoff(text.as_str()));
                    assert_eq!(index.sections, whole.next_actions, "{seed}: {source:?}");
                    let asked = whole.next_actions.iter().filter(|one| wants_question(one, source));
                    assert!(index.questions(source).eq(asked), "{seed}: {source:?}");
                }
            }
        }
    }
}
