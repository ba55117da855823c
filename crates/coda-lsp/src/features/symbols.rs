//! Open records as workspace symbols. That makes any editor's symbol picker a list of parked threads.

use coda::{store::Store, text};
use lsp_types::{OneOf, SymbolKind, Url, WorkspaceSymbol, WorkspaceSymbolParams};

use super::links::location;
use crate::workspace::Workspace;

/// Of each repository, the newest that fit the query.
const MOST: usize = 100;

pub fn search(workspace: &Workspace, params: WorkspaceSymbolParams) -> Vec<WorkspaceSymbol> {
    let query = params.query.to_lowercase();
    let mut symbols = Vec::new();
    for store in workspace.repos().iter().filter_map(|repo| Store::open(repo).ok()) {
        let records = store.list().unwrap_or_default();
        let fitting = records.open().filter(|entry| {
            // The word "parked" finds them all, since Helix does not send an empty query.
            let words =
                format!("parked {} {} {}", entry.title(), entry.name, entry.record.next_action)
                    .to_lowercase();
            query.split_whitespace().all(|word| words.contains(word))
        });
        for entry in fitting.take(MOST) {
            let title = entry.title();
            // Picking the first goes to the work, and picking the second to the record.
            let anchor = store.location(entry).map(|(file, line)| {
                let at = line.map(|line| format!(":{line}")).unwrap_or_default();
                let name = file.file_name().unwrap_or_default().display();
                (format!("{title} → {name}{at}"), file, line)
            });
            let own = store.file(entry).ok().map(|file| (title, file, None));
            symbols.extend(anchor.into_iter().chain(own).filter_map(|(name, file, line)| {
                Some(WorkspaceSymbol {
                    name: text::line(&name).into_owned(),
                    kind: SymbolKind::EVENT,
                    container_name: Some(text::line(&entry.name).into_owned()),
                    location: OneOf::Left(location(Url::from_file_path(file).ok()?, line)),
                    tags: None,
                    data: None,
                })
            }));
        }
    }
    symbols
}
