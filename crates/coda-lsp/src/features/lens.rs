//! A line above a record's next action: its state, and what can be done with it.

use coda::record::{self, State};
use lsp_types::{CodeLens, Command};
use serde_json::json;

use super::actions::{command, record_commands};
use crate::{commands::names, page::Page};

pub fn offer(page: &Page) -> Option<Vec<CodeLens>> {
    let commands = page.is_record.then(|| state(page)).into_iter().chain(record_commands(page));
    // Where the cursor is; the top of the file has often scrolled away.
    let above = page.next_actions().first().map(|section| page.text.range(&section.label));
    let lens = |command| CodeLens::new(above.unwrap_or_default(), Some(command), None);
    Some(commands.map(lens).collect())
}

fn state(page: &Page) -> Command {
    let label = |title: &str| Command { title: title.into(), ..Command::default() };
    let uri = json!(page.document.uri);
    match (&page.repo.closed_by, page.repo.state()) {
        _ if page.repo.is_discarded => label("Discarded"),
        (None, _) if !page.repo.is_committed() => label("Draft"),
        (Some(successor), _) => {
            let is_resumed = record::state_of(successor) == Some(State::Resumed);
            let how = if is_resumed { "Resumed" } else { "Superseded" };
            // In a lens, VS Code draws `$(name)` as an icon.
            let name = coda::text::line(successor).replace("$(", "$ (");
            command(&format!("{how}: {name}"), names::SHOW, [json!(successor), uri])
        }
        (None, Some(State::Resumed)) => label("Resumed"),
        (None, Some(State::Superseded)) => label("Superseded"),
        (None, _) => command("Parked", names::JUMP, [uri]),
    }
}
