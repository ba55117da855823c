//! Open records as workspace symbols. That makes any editor's symbol picker a list of parked threads.

use coda::store::Store;
use lsp_types::{BaseSymbolInformation, Location, SymbolKind, Uri, WorkspaceSymbol};

use crate::{text, workspace::Workspace};

/// Of each repository, the newest that fit the query.
const MAX_RECORDS: usize = 100;

pub fn search(workspace: &Workspace, query: &str) -> Vec<WorkspaceSymbol> {
    let query = query.to_lowercase();
    let mut symbols = Vec::new();
    for store in workspace.repos().iter().filter_map(|repo| Store::open(repo).ok()) {
        let records = store.list().unwrap_or_default();
        let fitting = records.open().filter(|entry| {
            // The word "parked" finds them all, since Helix does not send an empty query.
            let (title, name, next) = (entry.title(), &entry.name, &entry.record.next_action);
            let words = format!("parked {title} {name} {next}").to_lowercase();
            query.split_whitespace().all(|word| words.contains(word))
        });
        for entry in fitting.take(MAX_RECORDS) {
            let title = entry.title();
            // Picking the first goes to the work, and picking the second to the record.
            let anchor = store.location(entry).map(|(file, line)| {
                let at = line.map(|line| format!(":{line}")).unwrap_or_default();
                let name = file.file_name().unwrap_or_default().display();
                (format!("{title} → {name}{at}"), file, line)
            });
            let own = store.file(entry).ok().map(|file| (title, file, None));
            symbols.extend(anchor.into_iter().chain(own).filter_map(|(name, file, line)| {
                let location = Location::new(Uri::from_file_path(file).ok()?, text::start_of(line));
                let [name, record] = [&name, &entry.name].map(|name| coda::text::line(name).into());
                let base = BaseSymbolInformation::new(name, SymbolKind::Event, None, Some(record));
                Some(WorkspaceSymbol::new(location.into(), None, base))
            }));
        }
    }
    symbols
}
