//! The question about a next action, and the three things that can be amiss in a record.

use std::ops::Range;

use coda::{
    anchor,
    record::{self, Section},
};
use lsp_types::{Code, Diagnostic, DiagnosticSeverity};

use crate::page::Page;

/// More than anyone reads, and few enough to send at every keystroke.
const MAX_FINDINGS: usize = 200;

pub enum Finding<'a> {
    NoAnchor(&'a Section),
    NoContext,
    NoNextAction,
    UnknownPredecessor { name: String, span: Range<usize> },
    EditedAfterCommit { committed: &'a str, span: Range<usize> },
}

pub fn of(page: &Page) -> Vec<Diagnostic> {
    findings(page).iter().map(|finding| finding.diagnostic(page)).collect()
}

pub fn findings<'a>(page: &'a Page) -> Vec<Finding<'a>> {
    if let Some(committed) = &page.repo.committed_text {
        let edited = first_edit(page, committed);
        return edited
            .map(|span| Finding::EditedAfterCommit { committed, span })
            .into_iter()
            .collect();
    }
    let mut found = Vec::new();
    if page.is_record {
        found.extend(unknown_predecessors(page));
        if page.repo.is_transition() {
            return found;
        }
        found.extend(page.outline.context.is_none().then_some(Finding::NoContext));
        found.extend(page.next_actions().is_empty().then_some(Finding::NoNextAction));
    }
    found.extend(page.questions().take(MAX_FINDINGS).map(Finding::NoAnchor));
    found
}

impl Finding<'_> {
    pub fn span(&self, page: &Page) -> Range<usize> {
        match self {
            Self::NoAnchor(section) if section.span.is_empty() => section.label.clone(),
            Self::NoAnchor(section) => section.span.clone(),
            Self::NoContext | Self::NoNextAction => page.text.line(0),
            Self::UnknownPredecessor { span, .. } | Self::EditedAfterCommit { span, .. } => {
                span.clone()
            }
        }
    }

    pub fn diagnostic(&self, page: &Page) -> Diagnostic {
        let (code, message) = match self {
            Self::NoAnchor(_) => ("next-action", anchor::QUESTION.to_owned()),
            Self::NoContext => {
                ("missing-section", "This record has no `## Context` section.".into())
            }
            Self::NoNextAction => {
                ("missing-section", "This record has no `## Next action` section.".into())
            }
            Self::UnknownPredecessor { name, .. } => (
                "unknown-supersedes",
                format!("No record is named {name}, so this closes nothing."),
            ),
            Self::EditedAfterCommit { .. } => (
                "committed-record",
                "A committed record does not change. A new one can supersede it.".into(),
            ),
        };
        Diagnostic {
            range: page.text.range(&self.span(page)),
            severity: Some(match self {
                Self::NoAnchor(_) => DiagnosticSeverity::Hint,
                _ => DiagnosticSeverity::Warning,
            }),
            code: Some(Code::String(code.into())),
            source: Some("coda".into()),
            message: message.into(),
            ..Diagnostic::default()
        }
    }
}

fn unknown_predecessors<'a>(page: &'a Page) -> impl Iterator<Item = Finding<'a>> {
    let values = page.outline.field("supersedes").into_iter().flat_map(|field| &field.values);
    values.take(MAX_FINDINGS).filter_map(|value| {
        let name = record::predecessor(&value.text)?;
        let is_listed = page.repo.records.iter().any(|(known, _)| *known == name);
        let is_beside =
            || page.document.path.as_ref().is_some_and(|path| path.with_file_name(&name).exists());
        (!is_listed && !is_beside())
            .then(|| Finding::UnknownPredecessor { name, span: value.span.clone() })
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
