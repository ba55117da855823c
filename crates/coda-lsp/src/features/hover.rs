//! Says which anchors a next action was seen to have.

use coda::anchor::{self, Anchor};
use lsp_types::{Hover, MarkupContent, MarkupKind, Position};

use crate::{index, page::Page};

const MAX_NAMED: usize = 5;

pub fn describe(page: &Page, position: Position) -> Option<Hover> {
    let offset = page.text.offset(position);
    let section = page.next_action_at(offset)?;
    let parts = index::searched(section, page.text.as_str());
    let read = parts.iter().find(|part| offset <= part.end).or(parts.last())?;
    let (words, start) = (page.slice(read), read.start);
    let name = |anchor: &Anchor| {
        let seen = coda::text::line(&words[anchor.span.clone()]).replace('`', "");
        format!("`{seen}` ({})", anchor.kind)
    };
    let anchors = anchor::find(words);
    let under_cursor = anchors.iter().find(|one| one.span.contains(&offset.wrapping_sub(start)));
    let value = match (under_cursor, &anchors[..]) {
        (Some(one), _) | (None, [one]) => format!("Anchor: {}", name(one)),
        (None, []) if section.confirmed => "Confirmed as enough to go on.".into(),
        // The hint says it already.
        (None, []) => return None,
        (None, several) => {
            let names: Vec<_> = several.iter().map(name).collect();
            format!("Anchors: {}", coda::text::some_of(&names, MAX_NAMED))
        }
    };
    let span = under_cursor.map(|one| start + one.span.start..start + one.span.end);
    let span = span.unwrap_or(section.span.clone());
    let contents = MarkupContent { kind: MarkupKind::Markdown, value }.into();
    Some(Hover { contents, range: Some(page.text.range(&span)) })
}
