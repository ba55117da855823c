//! `survey --brief` as text. It is written for an agent: nothing is aligned, styled or cut to a width.

use std::fmt::Write;

use coda::text;
use git_wrapup::{
    brief::{Brief, Omitted, records_of},
    model::{Evidence, Item, Kind, Owner},
};
use itertools::Itertools;

use super::{
    here,
    output::one_line,
    rows::{
        outline::HEADINGS,
        words::{made_by, summary_with_warning},
    },
    scope::Scope,
};

pub fn render(brief: &Brief, scope: &Scope) -> String {
    let mut lines = Vec::new();
    for (state, heading, _) in HEADINGS {
        let mut items = brief.items.iter().filter(|item| item.state == state).peekable();
        lines.extend(items.peek().map(|_| format!("{heading}:")));
        lines.extend(items.map(|item| describe(item, &brief.omitted)));
    }
    lines.extend(brief.threads.first().map(|_| "Threads to park:".into()));
    for (number, thread) in (1..).zip(&brief.threads) {
        let files = thread.files.first().map(|_| format!(" ({})", text::some_of(&thread.files, 4)));
        lines.push(one_line(format_args!(
            "{number}. {}: {}{}",
            thread.title,
            thread.reason,
            files.unwrap_or_default()
        )));
        lines.push(format!("   {}", one_line(here::suggested(thread.park.clone()))));
    }
    lines.extend(counts(&brief.omitted, scope));
    for unchecked in &brief.unchecked {
        lines.push(one_line(format_args!("Not checked: {}: {}", unchecked.what, unchecked.why)));
    }
    if lines.iter().all(|line| line.starts_with("Not checked")) {
        lines.insert(0, "Nothing is left over in what was checked.".into());
    }
    lines.join("\n")
}

fn describe(item: &Item, omitted: &Omitted) -> String {
    let preview = item.action.as_ref().and_then(|action| action.preview.as_ref());
    let whose = match (item.owner, made_by(item)) {
        (Owner::ThisSession, _) => Some("this session".into()),
        (Owner::OtherSession, None) => Some("another live session".into()),
        (_, maker) => maker,
    };
    let age = item.touched.map(|time| text::ago(jiff::Timestamp::now().as_second() - time));
    let inferred = (item.evidence == Evidence::Inferred).then(|| "inferred".into());
    let marks = whose.into_iter().chain(age).chain(inferred).join("; ");
    let mut line = format!("- {}", item.id);
    if !marks.is_empty() {
        _ = write!(line, " [{marks}]");
    }
    // A note's reason is its text, which the preview has too.
    if preview.is_none() || !matches!(item.kind, Kind::Decision | Kind::Finding) {
        _ = write!(line, ": {}", item.reason);
    }
    item.waiting_on
        .iter()
        .filter(|it| !item.reason.contains(*it))
        .for_each(|it| _ = write!(line, "; waits for {it}"));
    records_of(item)
        .filter(|it| !item.reason.contains(&it.name))
        .for_each(|it| _ = write!(line, "; parked in {it}"));
    if let Some(action) = &item.action {
        _ = write!(line, " → {}", summary_with_warning(action));
        action
            .needs
            .first()
            .into_iter()
            .for_each(|_| _ = write!(line, ", with {}", action.needs.iter().join(" and ")));
    }
    let mut lines = vec![one_line(line)];
    lines.extend(
        preview.iter().flat_map(|it| it.lines()).map(|line| format!("  | {}", text::line(line))),
    );
    if omitted.previews.contains(&item.id) {
        lines.push(
            "  Its text is too long for this list; `git wrapup apply ID --dry-run` prints it."
                .into(),
        );
    }
    lines.join("\n")
}

fn counts(omitted: &Omitted, scope: &Scope) -> Vec<String> {
    let mut lines = Vec::new();
    let mut states = omitted.items.iter().map(|(state, kinds)| {
        format!(
            "{state}: {}",
            kinds.iter().map(|(kind, n)| text::count(*n, &kind.to_string())).join(", ")
        )
    });
    if !omitted.items.is_empty() {
        lines.push(format!("Not listed ({}).", states.join("; ")));
    }
    let command = |words: &str| here::command(format!("{words}{}", scope.flags()));
    if omitted.recent + omitted.unchecked > 0 {
        let (threads, rest) = (text::count(omitted.threads, "thread"), command("survey --full"));
        lines.push(format!("Of those, {} are recent and did not fit; nor did {threads}, and {} of what was not checked. `{rest}` has all.", omitted.recent, omitted.unchecked));
    }
    if omitted.swept > 0 {
        let sweep = command("apply --debris");
        lines.push(format!("`{sweep} --yes` removes {} of those, undoably, with the listed debris that can be undone.", omitted.swept));
    }
    lines
}
