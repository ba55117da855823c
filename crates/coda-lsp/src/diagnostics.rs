//! The question about a next action, and the things that can be amiss in a record.

use std::ops::Range;

use coda::{
    anchor,
    record::{self, Section},
};
use lsp_types::{Code, Diagnostic, DiagnosticSeverity};

use crate::page::Page;

/// More than anyone reads, and few enough to send at every keystroke.
pub const MAX_FINDINGS: usize = 200;

pub struct Finding<'a> {
    pub problem: Problem<'a>,
    pub span: Range<usize>,
}

pub enum Problem<'a> {
    NoAnchor(&'a Section),
    NoContext,
    NoNextAction,
    UnknownPredecessor(String),
    /// With the committed text.
    EditedAfterCommit(&'a str),
    ClosedDraft,
}

pub fn of(page: &Page) -> Vec<Diagnostic> {
    findings(page).iter().map(|finding| finding.diagnostic(page)).collect()
}

pub fn findings<'a>(page: &'a Page) -> Vec<Finding<'a>> {
    if let Some(committed) = &page.repo.committed_text {
        let problem = Problem::EditedAfterCommit(committed);
        return Vec::from_iter(first_edit(page, committed).map(|span| Finding { problem, span }));
    }
    if page.repo.is_closed_draft() {
        let label = page.next_actions().first().map(|section| section.label.clone());
        return vec![Finding { problem: Problem::ClosedDraft, span: label.unwrap_or_default() }];
    }
    let mut found = Vec::new();
    if page.is_record {
        found.extend(unknown_predecessors(page));
        if page.repo.is_transition() {
            return found;
        }
        let at_top = |problem| Finding { problem, span: page.text.line(0) };
        found.extend(page.outline.context.is_none().then(|| at_top(Problem::NoContext)));
        found.extend(page.next_actions().is_empty().then(|| at_top(Problem::NoNextAction)));
    }
    found.extend(page.questions().take(MAX_FINDINGS).map(|section| {
        let span = if section.span.is_empty() { &section.label } else { &section.span };
        Finding { problem: Problem::NoAnchor(section), span: span.clone() }
    }));
    found
}

impl Finding<'_> {
    pub fn diagnostic(&self, page: &Page) -> Diagnostic {
        let lacks = |name| format!("This record has no `## {name}` section.");
        let unknown = |name| format!("No record is named {name}, so this closes nothing.");
        let edited = "A committed record does not change. A new one can supersede it.";
        let closed = "This draft was discarded or closed. You can move its text to a new one.";
        let (code, message) = match &self.problem {
            Problem::NoAnchor(_) => ("next-action", anchor::QUESTION.to_owned()),
            Problem::NoContext => ("missing-section", lacks("Context")),
            Problem::NoNextAction => ("missing-section", lacks("Next action")),
            Problem::UnknownPredecessor(name) => ("unknown-supersedes", unknown(name)),
            Problem::EditedAfterCommit(_) => ("committed-record", edited.into()),
            Problem::ClosedDraft => ("closed-draft", closed.into()),
        };
        let is_hint = matches!(self.problem, Problem::NoAnchor(_));
        Diagnostic {
            range: page.text.range(&self.span),
            severity: Some(if is_hint {
                DiagnosticSeverity::Hint
            } else {
                DiagnosticSeverity::Warning
            }),
            code: Some(Code::String(code.into())),
            source: Some("coda".into()),
            message: message.into(),
            ..Diagnostic::default()
        }
    }
}

fn unknown_predecessors<'a>(page: &'a Page) -> impl Iterator<Item = Finding<'a>> {
    page.outline.values("supersedes").iter().take(MAX_FINDINGS).filter_map(|value| {
        let name = record::predecessor(&value.text)?;
        let is_listed = page.repo.records.iter().any(|(known, _)| *known == name);
        let is_beside =
            || page.document.path.as_ref().is_some_and(|path| path.with_file_name(&name).exists());
        let span = value.span.clone();
        (!is_listed && !is_beside())
            .then_some(Finding { problem: Problem::UnknownPredecessor(name), span })
    })
}

/// The first line that differs from the committed text. What editors change by themselves (line
/// endings, a byte-order mark, white space at an end) is no edit.
fn first_edit(page: &Page, committed: &str) -> Option<Range<usize>> {
    fn lines(text: &str) -> impl Iterator<Item = Option<&str>> {
        let lines = text.trim_start_matches('\u{feff}').trim_end().lines();
        lines.map(|line| Some(line.trim_end())).chain([None])
    }
    let differs =
        lines(page.text.as_str()).zip(lines(committed)).position(|(now, then)| now != then)?;
    Some(page.text.line(differs))
}
