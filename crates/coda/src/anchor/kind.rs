//! An anchor, and its kinds.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, derive_more::Display)]
pub enum Kind {
    #[display("a path")]
    Path,
    #[display("an identifier")]
    Identifier,
    #[display("a code span")]
    CodeSpan,
    #[display("an id")]
    Id,
    #[display("a place")]
    Place,
    #[display("a decision")]
    Decision,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Anchor {
    pub kind: Kind,
    /// Byte offsets into the text.
    pub span: Range<usize>,
}
