//! The command that parks a proposed thread.

use coda::{text, thread::Thread};
use itertools::Itertools;

use crate::model::{Live, Suggestion};

/// With more files than this, the command names their folders.
const MAX_FILES: usize = 8;

pub fn parking(thread: &Thread, live: &Live) -> Suggestion {
    let mut words: Vec<_> = thread.items.iter().map(|id| ("item", id.as_str())).collect();
    // Changes made straight on the trunk are one item, and can be several threads.
    let mut others = live.threads.iter().filter(|other| other.files != thread.files);
    let is_shared = thread.about.branches.is_empty()
        && !thread.about.files.is_empty()
        && others.any(|other| other.items == thread.items);
    let files = if is_shared { thread.uncommitted() } else { Vec::new() };
    let named = files.iter().map(|file| match file.rsplit_once('/') {
        Some((folder, _)) if files.len() > MAX_FILES => folder,
        _ => file,
    });
    words.extend(named.unique().map(|path| ("file", path)));
    let mut words = words.iter().map(|(option, value)| match value.starts_with('-') {
        true => format!("--{option}={}", text::shell_word(value)),
        false => format!("--{option} {}", text::shell_word(value)),
    });
    Suggestion::new(format!("park {}", words.join(" ")))
}
