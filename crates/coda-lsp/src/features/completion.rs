//! Completes changed files, branches and open records.

use coda::{
    git::{Refs, Repo},
    store::Store,
};
use lsp_types::{
    CompletionItem, CompletionItemKind as Kind, CompletionList, CompletionParams,
    CompletionTextEdit,
};

use super::{Reading, on_page};
use crate::workspace::Workspace;

/// Of each kind. Past it, what has been typed narrows the list here rather than in the editor.
const MOST: usize = 200;

pub fn offer(workspace: &Workspace, params: CompletionParams) -> Option<CompletionList> {
    let at = params.text_document_position;
    on_page(workspace, &at.text_document.uri, Reading::Kept, |page| {
        let offset = page.text.offset(at.position);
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

        let repo = Repo::open(page.standing.root.as_ref()?).ok()?;
        let mut list = CompletionList::default();
        let mut add = |mut names: Vec<String>, kind, detail: &str| {
            if names.len() > MOST {
                let typed = typed.to_lowercase();
                names.retain(|name| name.to_lowercase().contains(&typed));
                list.is_incomplete = true;
            }
            for name in names.into_iter().take(MOST) {
                list.items.push(CompletionItem {
                    kind: Some(kind),
                    detail: Some(detail.into()),
                    sort_text: Some(format!("{:04}", list.items.len())),
                    text_edit: Some(CompletionTextEdit::Edit(
                        page.text.edit(offset - typed.len()..offset, &name),
                    )),
                    label: name,
                    ..CompletionItem::default()
                });
            }
        };
        if wants("files") {
            add(page.changed_files(), Kind::FILE, "changed file");
        }
        if wants("branch") {
            let names = |refs: Refs| refs.branches().map(|(name, _)| name.to_owned()).collect();
            add(repo.refs().map(names).unwrap_or_default(), Kind::REFERENCE, "branch");
        }
        if wants("supersedes") {
            let records = Store::open(&repo).and_then(|store| store.list()).ok()?;
            let others =
                records.open().filter(|entry| Some(&entry.name) != page.standing.name.as_ref());
            add(others.map(|entry| entry.name.clone()).collect(), Kind::EVENT, "open record");
        }
        Some(list)
    })
}
