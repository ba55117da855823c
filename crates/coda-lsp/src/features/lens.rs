//! A line above a record's next action: its state, and what can be done with it.

use coda::record;
use lsp_types::{CodeLens, CodeLensParams, Command};
use serde_json::json;

use super::{Reading, on_page};
use crate::{commands, document::Page, workspace::Workspace};

pub fn offer(workspace: &Workspace, params: CodeLensParams) -> Vec<CodeLens> {
    on_page(workspace, &params.text_document.uri, Reading::Fresh, |page| {
        let commands = page.is_record.then(|| [vec![state(page)], commands::for_record(page)])?;
        // Where the cursor is; the top of the file has often scrolled away.
        let above = page.next_actions().first().map(|section| page.text.range(&section.label));
        let range = above.unwrap_or_default();
        let lens = |command| CodeLens { range, command: Some(command), data: None };
        Some(commands.into_iter().flatten().map(lens).collect())
    })
    .unwrap_or_default()
}

fn state(page: &Page) -> Command {
    let label = |title: &str| Command::new(title.into(), String::new(), None);
    let standing = page.standing;
    match (&standing.closed_by, standing.name.as_deref().and_then(record::state_of)) {
        _ if !standing.is_committed() => label("Draft"),
        (Some(successor), _) => {
            let how = match record::state_of(successor) {
                Some(record::State::Resumed) => "Resumed",
                _ => "Superseded",
            };
            let arguments = vec![json!(successor), json!(page.document.uri)];
            Command::new(format!("{how}: {successor}"), commands::SHOW.into(), Some(arguments))
        }
        (None, Some(record::State::Resumed)) => label("Resumed"),
        (None, Some(record::State::Superseded)) => label("Superseded"),
        (None, _) => commands::on(page, "Parked", commands::JUMP),
    }
}
