//! Completes changed files, branches and open records.

use coda::{
    git::{Refs, Repo},
    store::Store,
};
use lsp_types::{CompletionItem, CompletionItemKind as Kind, CompletionList, Position};

use crate::page::Page;

/// Of each kind. Past it, what has been typed narrows the list here rather than in the editor.
const MAX_ITEMS: usize = 200;

pub fn offer(page: &Page, position: Position) -> Option<CompletionList> {
    let offset = page.text.offset(position);
    if !page.is_record && page.next_action_at(offset).is_none() {
        return None;
    }
    let line = page.text.line_at(offset);
    let before = page.slice(&(line.start..offset));
    let field = page.outline.fields.iter().find(|field| field.span.contains(&line.start));
    let wants = |key: &str| field.is_none_or(|field| field.key == key);
    let starts_word =
        |c: char| c.is_whitespace() || "`\"'([,".contains(c) || (c == ':' && field.is_some());
    let typed = before.rsplit(starts_word).next().unwrap_or_default();

    let repo = Repo::open(page.repo.root.as_ref()?).ok()?;
    let mut list = CompletionList::default();
    let mut add = |mut names: Vec<String>, kind, detail: &str| {
        if names.len() > MAX_ITEMS {
            let typed = typed.to_lowercase();
            names.retain(|name| name.to_lowercase().contains(&typed));
            list.is_incomplete = true;
        }
        for name in names.into_iter().take(MAX_ITEMS) {
            list.items.push(CompletionItem {
                kind: Some(kind),
                detail: Some(detail.into()),
                sort_text: Some(format!("{:04}", list.items.len())),
                text_edit: Some(page.text.edit(offset - typed.len()..offset, &name).into()),
                label: name,
                ..CompletionItem::default()
            });
        }
    };
    if wants("files") {
        add(page.changed_files(), Kind::File, "changed file");
    }
    if wants("branch") {
        let names = |refs: Refs| refs.branches().map(|(name, _)| name.to_owned()).collect();
        add(repo.refs().map(names).unwrap_or_default(), Kind::Reference, "branch");
    }
    if wants("supersedes") {
        let records = Store::open(&repo).and_then(|store| store.list()).ok()?;
        let others = records.open().filter(|entry| Some(&entry.name) != page.repo.name.as_ref());
        add(others.map(|entry| entry.name.clone()).collect(), Kind::Event, "open record");
    }
    Some(list)
}
