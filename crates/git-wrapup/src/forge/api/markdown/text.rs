//! Reads and changes the text of one ticket. A change touches only the bytes that it is about.

use std::ops::Range;

use coda::text::span_in;
use regex::regex;

use crate::{
    forge::api::interface::Change, model::tracker::RESOLVED, system::user_file::line_ending,
};

pub const COMMENTS: &str = "## Comments";

/// The first heading, less the ticket's number in `# 01 — Title`.
pub fn title(body: &str) -> &str {
    let mut lines = body.lines().map(|line| line.trim_start_matches('\u{feff}').trim());
    let heading = lines.find_map(|line| line.strip_prefix("# ")).unwrap_or_default().trim();
    match heading.split_once(" — ") {
        Some((number, title)) if number.parse::<u32>().is_ok() => title,
        _ => heading,
    }
}

pub fn is_finished(status: &str, declined: Option<&str>) -> bool {
    let status = status.to_lowercase();
    let word = status.trim_start_matches(|c: char| !c.is_alphanumeric());
    let finished = regex!(
        "^(resolved|done|closed|complete|fixed|merged|landed|shipped|implemented\
         |won(t-?|'t )fix|cancel|duplicate|superseded|obsolete)"
    );
    finished.is_match(word) || declined.is_some_and(|declined| declined.eq_ignore_ascii_case(word))
}

pub fn below_status(body: &str) -> &str {
    status(body).map_or("", |span| body[span.end..].trim())
}

pub fn comments(body: &str) -> Vec<String> {
    let body = body.replace("\r\n", "\n");
    let section = body.split_once(COMMENTS).map_or("", |(_, section)| section);
    section.split("\n- ").skip(1).map(|it| it.replace("\n  ", "\n").trim().to_owned()).collect()
}

/// `None` if a comment to be removed is no longer as it was written.
pub fn changed(body: &str, change: Change<'_>) -> Option<String> {
    let eol = line_ending(body);
    let heading = format!("{eol}{COMMENTS}{eol}");
    Some(match change {
        Change::Close => with_status(body, RESOLVED, eol),
        // Only a ticket that had no status is reopened this way: remove the line that closing added.
        Change::Reopen => body.replacen(&status_line(RESOLVED, eol), "", 1),
        Change::Label(name) => with_status(body, name, eol),
        Change::Unlabel(_) => with_status(body, "", eol),
        Change::Comment(text) if body.contains(COMMENTS) => format!("{body}{}", entry(text, eol)),
        Change::Comment(text) => format!("{body}{heading}{}", entry(text, eol)),
        Change::Uncomment(text) => match body.rsplit_once(&entry(&text.body, eol))? {
            (before, "") => before.strip_suffix(&heading).unwrap_or(before).to_owned(),
            (before, after) => format!("{before}{after}"),
        },
        Change::Edit(_, text) => text,
    })
}

/// Where the value of the first `Status:` line is, in any markup: `- **Status**: done`.
pub fn status(body: &str) -> Option<Range<usize>> {
    let is_markup = |c: char| c.is_whitespace() || "*_`\"'\u{feff}".contains(c);
    let (mut fenced, mut titled) = (false, false);
    body.split(['\n', '\r']).find_map(|line| {
        fenced ^= line.trim_start().starts_with("```");
        let is_title = !titled && line.trim_start_matches(is_markup).starts_with("# ");
        titled |= is_title;
        let (name, value) = line.split_once([':', '：']).filter(|_| !fenced && !is_title)?;
        let name = name.trim_matches(|c| is_markup(c) || "-+>#".contains(c));
        let value = value.trim_start_matches(is_markup).trim_end_matches(is_markup);
        name.eq_ignore_ascii_case("status").then(|| span_in(body, value))
    })
}

fn with_status(body: &str, value: &str, eol: &str) -> String {
    if let Some(span) = status(body) {
        return format!("{}{value}{}", &body[..span.start], &body[span.end..]);
    }
    let after_title = body.find("# ").and_then(|title| Some(title + body[title..].find(eol)?));
    let (head, tail) = body.split_at(after_title.unwrap_or(body.len()));
    format!("{head}{}{tail}", status_line(value, eol))
}

fn status_line(value: &str, eol: &str) -> String {
    format!("{eol}{eol}Status: {value}")
}

/// Each comment is a list entry under the heading, so that it ends where the next begins.
fn entry(comment: &str, eol: &str) -> String {
    let lines = comment.trim().lines().enumerate().map(|(n, line)| match (n, line) {
        (0, line) => format!("{eol}- {line}{eol}"),
        (_, "") => eol.to_owned(),
        (_, line) => format!("  {line}{eol}"),
    });
    lines.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_value_of_the_status_changes() {
        for before in [
            "# T\n\nStatus: ready\n",
            "\u{feff}Status:ready",
            "# T\r\n\r\n**Status:** ready  \r\n\r\nStatus: other\r\n",
            "- **Status**: `ready`\n",
            "# status: show the queue\n\n## Status: ready\n",
            "---\nstatus: \"ready\"\n---\n",
            "```\nStatus: 404\n```\nSTATUS :\u{a0}ready\n",
        ] {
            assert_eq!(with_status(before, "resolved", "\n"), before.replace("ready", "resolved"));
        }
        let added = with_status("# T\n\nText\n", "resolved", "\n");
        assert_eq!(added, "# T\n\nStatus: resolved\n\nText\n");
    }
}
