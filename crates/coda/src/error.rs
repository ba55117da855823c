//! The one error type: what went wrong, and the way forward.

use std::{fmt, io, path::Path, sync::Arc};

use derive_more::Display;

use crate::secret;

pub type Result<T, E = Error> = std::result::Result<T, E>;
type Source = dyn std::error::Error + Send + Sync;

/// What code may branch on. The texts of an error are only for people.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// Something optional is not set up here: an engine, a forge, a token. It holds nothing.
    Absent,
    /// No answer came within the time limit.
    Timeout,
    /// A server allows no more such requests for now.
    RateLimited,
    /// A request was too much for a server, and a smaller one may succeed.
    Overloaded,
    Failed,
}

/// A failure, worded for the person who has to deal with it. git and servers quote the URLs that they
/// are given, so both texts are stored with their secrets hidden.
#[derive(Debug, Clone, Display, derive_more::Error)]
#[display("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub hint: Option<String>,
    source: Option<Arc<Source>>,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Failed, message: secret::hide(message), hint: None, source: None }
    }

    /// The failure of `attempt`. If the cause is an error of ours, its kind and hint carry over.
    pub fn caused(attempt: impl fmt::Display, cause: impl Into<Box<Source>>) -> Self {
        let cause: Arc<Source> = cause.into().into();
        let mut error = Self::new(format!("{attempt}: {cause}"));
        if let Some(ours) = cause.downcast_ref::<Self>() {
            (error.kind, error.hint) = (ours.kind, ours.hint.clone());
        }
        Self { source: Some(cause), ..error }
    }

    #[must_use]
    pub fn of_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    #[must_use]
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(secret::hide(hint)), ..self }
    }

    /// Adds `hint` unless the error has one.
    #[must_use]
    pub fn or_hint(self, hint: impl Into<String>) -> Self {
        if self.hint.is_some() { self } else { self.hint(hint) }
    }

    /// The message and the hint, for a place that has room for one line.
    pub fn with_hint(&self) -> String {
        self.hint.as_ref().map_or(self.message.clone(), |hint| format!("{self}; {hint}"))
    }

    /// A failed write to `path`. In an agent's sandbox the usual cause is a read-only `.git`, so
    /// the hint says what to allow.
    pub fn write(path: &Path, cause: io::Error) -> Self {
        use io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem, StorageFull};
        let (kind, path) = (cause.kind(), path.display());
        let error = Self::caused(format_args!("cannot write {path}"), cause);
        match kind {
PermissionDenied | ReadOnlyFilesystem => error.hint(format!(
"allow writing to {path} (in a sandbox, add the git directory to its writable roots)"
)),
StorageFull => error.hint("free some space on that disk, then try again"),
            _ => error,
        }
    }
}

/// Says what was being attempted when some other error happened.
pub trait Context<T> {
    fn context(self, attempt: impl fmt::Display) -> Result<T>;
}

impl<T, E: Into<Box<Source>>> Context<T> for std::result::Result<T, E> {
    fn context(self, attempt: impl fmt::Display) -> Result<T> {
        self.map_err(|cause| Error::caused(attempt, cause))
    }
}
