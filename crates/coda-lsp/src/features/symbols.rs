//! Open records as workspace symbols. That makes any editor's symbol picker a list of parked threads.

use coda::store::Store;
use itertools::Itertools;
use lsp_types::{BaseSymbolInformation, Location, SymbolKind, Uri, WorkspaceSymbol};

use crate::{rows, text, workspace::Workspace};

/// Of each repository, the newest that fit the query.
const MAX_RECORDS: usize = 100;

pub fn search(workspace: &Workspace, query: &str) -> Vec<WorkspaceSymbol> {
    let query = query.to_lowercase();
    let (repos, mut symbols) = (workspace.repos(), Vec::new());
    for store in repos.iter().filter_map(|repo| Store::open(repo).ok()) {
        let records = store.list().unwrap_or_default();
        let fitting = records.newest().filter(|entry| {
            // The word "parked" finds them all, since Helix does not send an empty query.
            let (title, name, next) = (entry.title(), &entry.name, &entry.record.next_action);
            let words = format!("parked {title} {name} {next}").to_lowercase();
            query.split_whitespace().all(|word| words.contains(word))
        });
        let entries: Vec<_> = fitting.take(MAX_RECORDS).collect();
        let titles = entries.iter().counts_by(|entry| entry.title());
        let rows = rows::of(&store, &records, &entries, &repos, repos.len() > 1);
        for (entry, row) in entries.iter().zip(rows.unwrap_or_default()) {
            let is_shared = titles[&entry.title()] > 1;
            let title = if is_shared { row.label } else { row.title };
            // Picking the first goes to the work, and picking the second to the record.
            let anchor = row.worktree.and_then(|top| store.location(entry, &top));
            let anchor = anchor.map(|(file, line)| {
                let at = line.map(|line| format!(":{line}")).unwrap_or_default();
                let name = file.file_name().unwrap_or_default().display();
                (format!("{title} → {name}{at}"), file, line)
            });
            let own = store.file(entry).ok().map(|file| (title, file, None));
            symbols.extend(anchor.into_iter().chain(own).filter_map(|(name, file, line)| {
                let location = Location::new(Uri::from_file_path(file).ok()?, text::start_of(line));
                let (name, details) = (coda::text::line(&name).into(), Some(row.details.clone()));
                let base = BaseSymbolInformation::new(name, SymbolKind::Event, None, details);
                Some(WorkspaceSymbol::new(location.into(), None, base))
            }));
        }
    }
    symbols
}
