//! Code actions: a fix for each finding, what can be done with a record, and parking from here.

use std::ops::Range;

use coda::record::{self, CONFIRMATION, Section};
use itertools::Itertools;
use lsp_types::{
    CodeAction, CodeActionKind, CodeActionParams, CodeActionTriggerKind, Command, TextEdit,
};
use serde_json::{Value, json};

use crate::{
    commands::names,
    diagnostics::{self, Finding, Problem},
    page::{Freshness, Page},
    workspace::Workspace,
};

const FIX: CodeActionKind = CodeActionKind::QuickFix;
const RECORD: CodeActionKind = CodeActionKind::new("refactor.record");
const PARK: CodeActionKind = CodeActionKind::new("source.park");
const PARK_WORDS: CodeActionKind = CodeActionKind::new("refactor.park");
pub const KINDS: [CodeActionKind; 4] = [FIX, RECORD, PARK, PARK_WORDS];

/// How many files, or records, a menu offers to choose from.
const MAX_CHOICES: usize = 5;

pub fn offer(workspace: &Workspace, params: CodeActionParams) -> Vec<CodeAction> {
    let (uri, context) = (&params.text_document.uri, &params.context);
    let is_automatic = context.trigger_kind == Some(CodeActionTriggerKind::Automatic);
    let freshness = if is_automatic { Freshness::Cached } else { Freshness::Current };
    let page = Page::open(workspace, uri, freshness);
    let mut actions = Vec::new();
    if let Some(page) = &page {
        let selected = page.text.span(params.range);
        // Where the question is asked, parking is among its fixes.
        let written = page.unparked_at(selected.start);
        let mut asked = page.questions().take(diagnostics::MAX_FINDINGS);
        let unasked = written.filter(|section| !asked.contains(section));
        actions = fixes_at(page, selected);
        actions.extend(unasked.map(|section| run(PARK_WORDS, parking(page, section))));
        let stay = page.repo.is_parked.then(|| {
            command(
                "Resume it here, wherever its work is",
                names::RESUME,
                [json!(uri), Value::Null, json!(names::STAY)],
            )
        });
        actions.extend(record_commands(page).into_iter().chain(stay).map(|it| run(RECORD, it)));
    }

    // An editor that asks by itself, or does not say who asks, would light a bulb on every line.
    let is_asked_for = context.trigger_kind == Some(CodeActionTriggerKind::Invoked)
        || (!is_automatic && context.only.is_some());
    if is_asked_for && !page.is_some_and(|page| page.is_record) {
        let place = [json!(uri), json!(params.range.start.line.saturating_add(1))];
        actions.push(run(PARK, command("Park a thread from here", names::PARK, place)));
    }
    if let Some(only) = context.only.as_ref().filter(|only| !only.is_empty()) {
        actions.retain(|action| only.iter().any(|kind| is_of(action, kind.as_str())));
    }
    actions
}

/// What can be done with the record that `page` is.
pub fn record_commands(page: &Page) -> Vec<Command> {
    let uri = || json!(page.document.uri);
    let mut commands = Vec::new();
    if page.repo.is_parked {
        commands.push(command("Resume this record", names::RESUME, [uri()]));
        commands.push(command("Supersede this record", names::SUPERSEDE, [uri()]));
    } else if page.repo.is_closed_draft() {
        commands.push(command("Move this text to a new draft", names::REOPEN, [uri()]));
    } else if page.repo.can_reopen {
        commands.push(command("Reopen this record", names::REOPEN, [uri()]));
    } else if page.is_record && page.repo.root.is_some() && !page.repo.is_committed() {
        commands.push(command("Commit this draft", names::COMMIT, [uri()]));
        if record::secret_question(page.text.as_str()).is_some() {
            let arguments = [uri(), json!(names::ALLOW_SECRET)];
            commands.push(command(names::COMMIT_SECRET, names::COMMIT, arguments));
        }
        if page.repo.name.is_some() {
            commands.push(command("Discard this draft", names::DISCARD, [uri()]));
        }
    }
    commands
}

fn parking(page: &Page, section: &Section) -> Command {
    let line = page.text.position(section.span.start).line + 1;
    command("Park this next action", names::PARK, [json!(page.document.uri), json!(line)])
}

pub fn command(title: &str, name: &str, arguments: impl Into<Vec<Value>>) -> Command {
    Command::new(title.into(), None, name.into(), Some(arguments.into()))
}

/// Kinds nest at their dots, and the empty kind holds them all.
fn is_of(action: &CodeAction, wanted: &str) -> bool {
    let kind = action.kind.as_ref().map_or("", CodeActionKind::as_str);
    wanted.is_empty() || format!("{kind}.").starts_with(&format!("{wanted}."))
}

fn fixes_at(page: &Page, selected: Range<usize>) -> Vec<CodeAction> {
    let section = page.next_action_at(selected.start);
    let findings = diagnostics::findings(page).into_iter();
    let (questions, others): (Vec<_>, Vec<_>) =
        findings.partition(|finding| matches!(finding.problem, Problem::NoAnchor(_)));
    // A selection may cover many, and the menu would repeat itself.
    let question = questions.iter().find(|Finding { problem, span }| {
        matches!(problem, Problem::NoAnchor(own) if section == Some(own))
            || (selected.start <= span.end && span.start <= selected.end)
    });
    // A record is short, so its other fixes are offered wherever the cursor is.
    others.iter().chain(question).flat_map(|finding| fixes(page, finding)).collect()
}

fn run(kind: CodeActionKind, command: Command) -> CodeAction {
    let title = command.title.clone();
    CodeAction { title, kind: Some(kind), command: Some(command), ..CodeAction::default() }
}

fn fixes(page: &Page, finding: &Finding) -> Vec<CodeAction> {
    let text = page.text;
    let end = text.as_str().trim_end().len()..text.as_str().len();
    let append = |heading: &str| text.edit(end.clone(), &format!("\n\n{heading}\n\n"));
    let fix = |title: &str, edit| edit_action(page, title, edit);
    let mut actions = match &finding.problem {
        Problem::NoAnchor(section) => answers(page, section),
        Problem::NoNextAction => vec![fix("Add a Next action section", append("## Next action"))],
        Problem::NoContext => {
            let next = page.next_actions().first().map(|it| text.line_at(it.label.start).start);
            let before_next = next.map(|start| text.edit(start..start, "## Context\n\n\n\n"));
            vec![fix("Add a Context section", before_next.unwrap_or_else(|| append("## Context")))]
        }
        Problem::UnknownPredecessor(name) => {
            let name = &name[..name.floor_char_boundary(255)];
            let open = page.repo.other_open_records();
            let nearest = open.sorted_by_cached_key(|other| strsim::levenshtein(name, other));
            let set = |title: &str, value| fix(title, text.edit(finding.span.clone(), value));
            let named = nearest.take(MAX_CHOICES).map(|it| set(&format!("Supersede {it}"), it));
            named.chain([set("Supersede nothing", "null")]).collect()
        }
        Problem::ClosedDraft => Vec::new(),
        Problem::EditedAfterCommit(committed) => {
            let title = "Move these edits to a record that supersedes this one";
            let supersede = run(FIX, command(title, names::SUPERSEDE, [json!(page.document.uri)]));
            vec![supersede, fix("Restore the committed text", page.document.restoring(committed))]
        }
    };
    for action in &mut actions {
        action.diagnostics = Some(vec![finding.diagnostic(page)]);
    }
    actions
}

fn edit_action(page: &Page, title: &str, edit: TextEdit) -> CodeAction {
    let edit = Some(page.document.changed_by(edit));
    CodeAction { title: title.into(), kind: Some(FIX), edit, ..CodeAction::default() }
}

/// The ways to answer the question: name a file, stand by the answer, or park it.
fn answers(page: &Page, section: &Section) -> Vec<CodeAction> {
    let end = section.span.end..section.span.end;
    let add =
        |title: &str, words: &str| edit_action(page, title, page.text.edit(end.clone(), words));
    let mut answers = Vec::new();
    for file in page.changed_files().iter().take(MAX_CHOICES) {
        let words = match (section.span.is_empty(), section.is_heading) {
            (true, true) => format!("\n\nStart in `{file}`"),
            (true, false) => format!(" start in `{file}`"),
            (false, _) => format!(" (start in `{file}`)"),
        };
        answers.push(add(&format!("Start from {file}"), &words));
    }
    if !section.span.is_empty() {
        let gap = if section.is_heading { "\n\n" } else { "\n" };
        answers.push(add("Keep this answer as it is", &format!("{gap}{CONFIRMATION}")));
        answers.extend((!page.is_record).then(|| run(FIX, parking(page, section))));
    }
    answers
}
