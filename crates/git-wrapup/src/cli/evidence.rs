//! Why an item is what the survey says: for `explain`, and for `?` in the ritual.

use coda::{secret, text};
use git_wrapup::{agents, model::Item};

use super::{
    output::{BOLD, dim, one_line},
    rows::words::made_by,
};

/// An empty line stands between its parts.
pub fn lines(item: &Item, with_commands: bool) -> Vec<String> {
    let command = |command: &String| with_commands.then(|| format!("  {}", dim(command)));
    let mut lines = vec![
        format!("{BOLD}{}{BOLD:#} is {} ({})", one_line(&item.id), item.state, item.evidence),
        one_line(&item.reason),
        String::new(),
    ];
    if let Some((session, maker)) = item.session.as_ref().zip(made_by(item)) {
        lines.push(one_line(format_args!("Session: {maker} ({}).", session.evidence)));
        lines.extend(
            agents::named(&session.agent).and_then(|it| command(&it.resume_command(&session.id))),
        );
    }
    lines.extend(
        item.repo.iter().filter(|_| with_commands).map(|repo| format!("In {}:", text::line(repo))),
    );
    for proof in &item.proof {
        lines.push(one_line(secret::hide(&proof.says)));
        lines.extend(proof.command.iter().filter_map(command));
    }
    for hold in &item.holds {
        let (by, why) = (one_line(&hold.by), text::line(&hold.why));
        lines.extend([String::new(), format!("{BOLD}Hold ({by}):{BOLD:#} {why}.")]);
        lines.push(format!("  To release it, {}.", text::line(&hold.release)));
    }
    lines.push(String::new());
    let id = text::shell_word(&one_line(&item.id));
    match (&item.action, &item.discard) {
        (Some(proposal), _) => {
            let finality = if proposal.undoable { "can be undone" } else { "cannot be undone" };
            lines.push(format!("Proposed: {} ({finality}).", text::line(&proposal.summary)));
            let preview = text::lines(proposal.preview.as_deref().unwrap_or_default());
            lines.extend(preview.lines().map(String::from));
            let needs = proposal.needs.iter().map(|need| text::shell_word(&one_line(need)) + " ");
            lines.extend(command(&format!("git wrapup apply {}{id}", needs.collect::<String>())));
        }
        (None, Some(_)) if with_commands => lines.extend([
            "Nothing is proposed. To drop it on purpose:".into(),
            format!("  git wrapup discard {id}"),
        ]),
        (None, _) => lines.push("Nothing is proposed.".into()),
    }
    lines
}
