//! Reads and changes the text of one ticket. A change touches only the bytes that it is about.

use std::ops::Range;

use coda::text::span_in;
use regex::regex;

use crate::{
    forge::api::interface::Change,
    model::tracker::RESOLVED,
    system::{markdown::is_status_name, user_file::line_ending},
};

pub const COMMENTS: &str = "## Comments";

/// How a status begins that says that no more work is to be done.
const FINISHED: &str = "resolved done closed complete fixed merged landed shipped implemented wontfix \
    won't-fix wont-fix cancel duplicate superseded obsolete dropped rejected abandoned out-of-scope \
    migrated moved erledigt abgeschlossen terminé résolu concluíd resolvid feito migrad cerrad resuelt \
    hecho готово выполнен закрыт 已解决 已完成 已关闭 已關閉 完成 完了 완료";

/// The first heading, less the ticket's number in `# 01 — Title`.
pub fn title(body: &str) -> Option<&str> {
    let mut lines = body.split(['\n', '\r']).map(|line| line.trim_start_matches('\u{feff}').trim());
    let heading = lines.find_map(|line| line.strip_prefix("# "))?.trim();
    let number = regex!("^((Issue|ISSUE)[ -])?[0-9]+( — | – | - |: |：|\\. )").find(heading);
    Some(&heading[number.map_or(0, |it| it.end())..])
}

pub fn is_finished(status: &str, declined: Option<&str>) -> bool {
    let plain = |it: &str| {
        it.trim_start_matches(|c: char| !c.is_alphanumeric()).to_lowercase().replace(' ', "-")
    };
    let status = plain(status);
    FINISHED.split(' ').any(|word| status.starts_with(word)) || declined.map(plain) == Some(status)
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

/// Where the first status is, without any remark after it. It may be a line in any markup, such as
/// `- **Status**: done`, a row of a table, or the line below a heading.
pub fn status(body: &str) -> Option<Range<usize>> {
    let is_markup = |c: char| c.is_whitespace() || "*_`\"'\u{feff}".contains(c);
    let is_name =
        |name: &str| is_status_name(name.trim_matches(|c| is_markup(c) || "-+>#".contains(c)));
    let (mut fenced, mut titled, mut is_below_heading) = (false, false, false);
    let value =
        body.split(['\n', '\r']).filter(|line| !line.trim().is_empty()).find_map(|line| {
            let start = line.trim_start_matches(is_markup);
            fenced ^= line.trim_start().starts_with("```");
            let is_title = !titled && start.starts_with("# ");
            titled |= is_title;
            if fenced || is_title {
                return None;
            }
            if std::mem::replace(&mut is_below_heading, start.starts_with('#') && is_name(line)) {
                return (!start.starts_with('#')).then_some(line);
            }
            let row = start
                .strip_prefix('|')
                .and_then(|row| row.trim_end().trim_end_matches('|').split_once('|'));
            // A row of more than two cells is the header of a list of other things.
            let (name, value) =
                row.filter(|it| !it.1.contains('|')).or(line.split_once([':', '：']))?;
            is_name(name).then_some(value)
        })?;
    let remarks = ["(", "（", ",", "，", ";", " — ", " - "].iter().filter_map(|it| value.find(it));
    let value = &value[..remarks
        .filter(|at| !value[..*at].trim_matches(is_markup).is_empty())
        .min()
        .unwrap_or(value.len())];
    Some(span_in(body, value.trim_start_matches(is_markup).trim_end_matches(is_markup)))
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
            "# T\n\n| | |\n|-|-|\n| Status | ready (since May), see below |\n",
            "# T\n\n## Status\n\nready\n",
            "# T\n\n状态：ready（等设计稿）\n",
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
