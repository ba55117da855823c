//! Anchors, the record format, the store, the record commands and the ritual.

mod anchors;
mod format;
mod properties;
