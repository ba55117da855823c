//! The sources of a survey. Each observes, which does I/O, and then classifies, which is pure.
//! To add one, write it in a file or folder of its own and list it in [`ALL`].

pub mod boundary;
mod containers;
mod dependents;
pub mod forge;
mod git;
mod mentions;
mod notes;
mod owners;
mod processes;
mod published;
mod records;
mod saved_work;
mod scratch;
pub mod source;
mod undo;

use self::source::{Facts, Input};

type Observe = fn(&Input) -> Box<dyn Facts>;

/// The forge is not listed: it is asked while git fetches, and its proofs are part of the basis.
/// `scratch` comes before the sources that hold its paths.
pub const ALL: [Observe; 12] = [
    git::observe,
    undo::observe,
    owners::observe,
    scratch::observe,
    dependents::observe,
    records::observe,
    saved_work::observe,
    boundary::observe,
    processes::observe,
    containers::observe,
    notes::observe,
    published::observe,
];
