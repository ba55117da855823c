//! An anchor, and its kinds.

use std::{fmt, ops::Range};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Path,
    Identifier,
    CodeSpan,
    Id,
    Place,
    Decision,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Kind::Path => "a path",
            Kind::Identifier => "an identifier",
            Kind::CodeSpan => "a code span",
            Kind::Id => "an id",
            Kind::Place => "a place",
            Kind::Decision => "a decision",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Anchor {
    pub kind: Kind,
    /// Byte offsets into the text.
    pub span: Range<usize>,
}
