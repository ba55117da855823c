//! Words for room on the disk.

use bytesize::ByteSize;
use git_wrapup::{
    model::{Item, State},
    pieces::Piece,
    sizes::{Disk, Sizes},
};

/// What undo keeps is worth a line from this size on.
pub const NOTICEABLE: u64 = 1_000_000;

pub fn size(bytes: u64) -> String {
    ByteSize(bytes).display().si().to_string()
}

/// The size of these items together: nothing if none has one, and "…" while one is being measured.
pub fn of_items<'a>(items: impl Iterator<Item = &'a Item> + Clone, sizes: &Sizes) -> String {
    if items.clone().any(|item| sizes.is_measuring(item)) {
        return "…".into();
    }
    items
        .filter_map(|item| sizes.of(item))
        .reduce(u64::saturating_add)
        .map(size)
        .unwrap_or_default()
}

/// For a row that stands for many pieces: the size of their debris.
pub fn of_debris<'a, 'b: 'a>(
    pieces: impl Iterator<Item = &'a Piece<'b>> + Clone,
    sizes: &Sizes,
) -> String {
    of_items(pieces.filter(|piece| piece.state() == State::Debris).flat_map(Piece::proposed), sizes)
}

/// What a clean-up will do to the disk, if anything.
pub fn forecast(Disk { freed, kept, is_partial }: Disk) -> Option<String> {
    let more = if is_partial { " or more" } else { "" };
    let waits = "stays on disk for undo, until `git wrapup free`";
    match (freed, kept) {
        (0, 0) => None,
        (freed, 0) => Some(format!("This frees {}{more}.", size(freed))),
        (0, kept) => Some(format!("{}{more} goes, but {waits}.", size(kept))),
        _ => Some(format!("This frees {}. {}{more} {waits}.", size(freed), size(kept))),
    }
}

/// `free` is the command that deletes it, in quotes.
pub fn kept_for_undo(bytes: u64, free: impl std::fmt::Display) -> String {
    format!("Undo keeps {} on disk; {free} deletes that.", size(bytes))
}
