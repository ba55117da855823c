//! What the path of a Markdown ticket says about it.

/// Folders that hold tickets, and are no feature's name.
const HOLDERS: [&str; 3] = ["issues", "tickets", "tasks"];
/// A ticket in one of these is finished.
const FINISHED: [&str; 5] = ["done", "closed", "completed", "archive", "archived"];

/// `01-retry.md` and `ISSUE-0002-log.md` have a number: what stands before it, and its digits.
pub fn number(name: &str) -> Option<(&str, &str)> {
    let (prefix, rest) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
    let is_word = |it: &str| it.len() <= 8 && it.chars().all(|c| c.is_ascii_alphabetic());
    let digits = rest.split(|c: char| !c.is_ascii_digit()).next()?;
    (prefix.is_empty() || prefix.strip_suffix('-').is_some_and(is_word)).then_some((prefix, digits))
}

pub fn is_holder(folder: &str) -> bool {
    HOLDERS.contains(&folder)
}

pub fn is_in_finished_folder(path: &str) -> bool {
    path.rsplit('/').nth(1).is_some_and(|folder| FINISHED.contains(&folder))
}

/// The name that tells the tickets in `folder` from others with the same numbers.
pub fn feature(folder: &str) -> &str {
    folder.rsplit('/').find(|it| !is_holder(it) && !FINISHED.contains(it)).unwrap_or_default()
}
