//! The lines, such as `/close`, that GitLab runs as commands when a text is saved.

use coda::text::span_in;
use pulldown_cmark::{Event, Parser, Tag};

/// GitLab runs none in a block of code.
pub fn find(text: &str) -> Vec<&str> {
    let blocks = Parser::new(text).into_offset_iter();
    let code: Vec<_> = blocks
        .filter(|(event, _)| matches!(event, Event::Start(Tag::CodeBlock(_))))
        .map(|it| it.1)
        .collect();
    let is_command = |line: &&str| {
        let name = line.strip_prefix('/').and_then(|rest| rest.split_whitespace().next());
        name.is_some_and(|name| name.chars().all(|c| c.is_ascii_alphabetic() || c == '_'))
            && !code.iter().any(|block| block.contains(&span_in(text, line).start))
    };
    text.lines().filter(is_command).collect()
}

/// Markdown shows `\/` as a slash.
pub fn escape(text: &str) -> String {
    let mut escaped = text.to_owned();
    find(text).iter().rev().for_each(|line| escaped.insert(span_in(text, line).start, '\\'));
    escaped
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_command_is_escaped_and_code_is_not() {
        let text = "/close\n/usr/bin is full\n\n```\n/tmp\n```\n/label bug";
        assert_eq!(
            super::escape(text),
            text.replace("/close", "\\/close").replace("/label", "\\/label")
        );
    }
}
