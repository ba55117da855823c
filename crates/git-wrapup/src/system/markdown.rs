//! What the Markdown files that teams write have in common.

const STATUS_NAMES: [&str; 10] =
    ["status", "statut", "stato", "estado", "статус", "状态", "狀態", "状態", "ステータス", "상태"];

/// Whether a field or heading of this name gives a status.
pub fn is_status_name(name: &str) -> bool {
    STATUS_NAMES.contains(&&*name.to_lowercase())
}

/// The front matter, if there is any, and the rest. `page` has been [`tidied`].
pub fn split_front_matter(page: &str) -> (Option<&str>, &str) {
    let parts = page.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---\n"));
    parts.map_or((None, page), |(front_matter, body)| (Some(front_matter), body))
}

/// `text` with one kind of line ending and of space, and no spaces at the end of a line.
pub fn tidied(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ");
    text.lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
}
