//! From `path:line` to the code, and from a record's name to the record.

use std::{iter, ops::Range, path::PathBuf};

use coda::anchor;
use lsp_types::{
    self as lsp, DocumentLink, DocumentLinkParams, GotoDefinitionParams, Location, Position, Url,
};

use super::{Reading, on_page};
use crate::{document::Page, index, workspace::Workspace};

/// Each costs a look at the disk. Go-to-definition works on the rest too.
const MOST: usize = 500;

struct Link {
    span: Range<usize>,
    target: Url,
    /// Counted from 1.
    line: Option<u32>,
}

pub fn all(workspace: &Workspace, params: DocumentLinkParams) -> Vec<DocumentLink> {
    on_page(workspace, &params.text_document.uri, Reading::Kept, |page| {
        let source = page.text.as_str();
        let spans: Vec<_> = match page.is_record {
            true => iter::once(0..source.len()).collect(),
            false => {
                page.next_actions().iter().flat_map(|one| index::searched(one, source)).collect()
            }
        };
        // By line, so that the reading ends with the last link.
        let lines = spans.into_iter().flat_map(|span| page.text.lines_in(span));
        let named = lines.flat_map(|line| named_in(page, line)).take(MOST);
        let mut links: Vec<_> = named.filter_map(|location| resolve(page, location)).collect();
        links.dedup_by(|next, kept| next.span.start < kept.span.end);
        let links = links.into_iter().map(|mut link| {
            link.target.set_fragment(link.line.map(|line| format!("L{line}")).as_deref());
            DocumentLink {
                range: page.text.range(&link.span),
                target: Some(link.target),
                tooltip: None,
                data: None,
            }
        });
        Some(links.collect())
    })
    .unwrap_or_default()
}

pub fn definition(workspace: &Workspace, params: GotoDefinitionParams) -> Option<Location> {
    let at = params.text_document_position_params;
    on_page(workspace, &at.text_document.uri, Reading::Kept, |page| {
        let offset = page.text.offset(at.position);
        let section = page.next_action_at(offset);
        if section.is_none() && !page.is_record {
            return None;
        }
        let mut candidates = named_in(page, page.text.line_at(offset));
        candidates.retain(|named| named.span.start <= offset && offset <= named.span.end);
        // Anywhere else in a next action leads to the first file that it names.
        let elsewhere = section.filter(|_| candidates.is_empty()).into_iter();
        let lines = elsewhere.flat_map(|section| page.text.lines_in(section.span.clone()));
        let candidates = candidates.into_iter().chain(lines.flat_map(|line| named_in(page, line)));
        let link = candidates.take(MOST).find_map(|named| resolve(page, named))?;
        Some(location(link.target, link.line))
    })
}

/// The start of a line counted from 1, or of the file.
pub fn location(uri: Url, line: Option<u32>) -> Location {
    let start = Position::new(line.unwrap_or(1).saturating_sub(1), 0);
    Location::new(uri, lsp::Range::new(start, start))
}

fn named_in<'a>(page: &Page<'a>, span: Range<usize>) -> Vec<anchor::Location<'a>> {
    let mut named = anchor::locations(page.slice(&span));
    for location in &mut named {
        location.span = span.start + location.span.start..span.start + location.span.end;
    }
    named
}

fn resolve(page: &Page, named: anchor::Location) -> Option<Link> {
    let own_folder = page.document.path.as_deref().and_then(|path| path.parent());
    let relative = PathBuf::from(named.path.replace('\\', "/"));
    let bases = page.standing.root.as_deref().into_iter().chain(own_folder);
    let file = bases.map(|base| base.join(&relative)).find(|file| file.is_file())?;
    // Parsing resolves `..`, which some editors would take for another file.
    let target = Url::from_file_path(file).ok()?.as_str().parse().ok()?;
    Some(Link { span: named.span, target, line: named.line })
}
