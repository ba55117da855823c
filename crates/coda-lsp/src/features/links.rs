//! From `path:line` to the code, and from a record's name to the record.

use std::{
    iter,
    ops::Range,
    path::{Path, PathBuf},
};

use coda::anchor;
use lsp_types::{Definition, DocumentLink, Location, Position, Uri};

use crate::{index, page::Page, text};

/// Each costs a look at the disk. Go-to-definition works on the rest too.
const MAX_LINKS: usize = 500;

pub fn all(page: &Page) -> Option<Vec<DocumentLink>> {
    let source = page.text.as_str();
    let spans: Vec<_> = match page.is_record {
        true => iter::once(0..source.len()).collect(),
        false => page.next_actions().iter().flat_map(|one| index::searched(one, source)).collect(),
    };
    // By line, so that the reading ends with the last link.
    let lines = spans.into_iter().flat_map(|span| page.text.lines_in(span));
    let named = lines.flat_map(|line| named_in(page, line)).take(MAX_LINKS);
    let mut links: Vec<_> = named.filter_map(|it| Some((target(page, it.path)?, it))).collect();
    links.dedup_by(|(_, next), (_, kept)| next.span.start < kept.span.end);
    let links = links.into_iter().map(|(mut target, named)| {
        target.set_fragment(named.line.map(|line| format!("L{line}")).as_deref());
        DocumentLink::new(page.text.range(&named.span), Some(target), None, None)
    });
    Some(links.collect())
}

pub fn definition(page: &Page, position: Position) -> Option<Definition> {
    let offset = page.text.offset(position);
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
    let locate =
        |it: anchor::Location| Some(Location::new(target(page, it.path)?, text::start_of(it.line)));
    candidates.take(MAX_LINKS).find_map(locate).map(Into::into)
}

fn named_in<'a>(page: &Page<'a>, span: Range<usize>) -> Vec<anchor::Location<'a>> {
    let mut named = anchor::locations(page.slice(&span));
    for location in &mut named {
        location.span = span.start + location.span.start..span.start + location.span.end;
    }
    named
}

fn target(page: &Page, path: &str) -> Option<Uri> {
    let own_folder = page.document.path.as_deref().and_then(|path| path.parent());
    let relative = PathBuf::from(path.replace('\\', "/"));
    let root = page.repo.root.as_deref().filter(|_| !page.repo.is_about_another_branch);
    let bases = root.into_iter().chain(own_folder);
    let file = bases.map(|base| base.join(&relative)).find(|file| file.is_file())?;
    // A record may come from anyone, so it leads to nothing but its repository's files.
    if page.repo.is_committed() && !is_in_repository(page, &file) {
        return None;
    }
    // Parsing resolves `..`, which some editors would take for another file.
    Uri::from_file_path(file).ok()?.as_str().parse().ok()
}

fn is_in_repository(page: &Page, file: &Path) -> bool {
    let own_folder = page.document.path.as_deref().and_then(Path::parent);
    let mut tops = page.repo.root.as_deref().into_iter().chain(own_folder);
    file.canonicalize().is_ok_and(|file| tops.any(|top| file.starts_with(top)))
}
