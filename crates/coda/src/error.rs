//! The one error type: what went wrong, and the way forward.

use std::{fmt, io, path::Path};

use crate::secret;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, worded for the person who has to deal with it. git and servers quote the URLs that they
/// are given, so both texts are stored with their secrets hidden.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    pub message: String,
    pub hint: Option<String>,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: secret::hide(message), hint: None }
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(secret::hide(hint));
        self
    }

    /// The message and the hint, for a place that has room for one line.
    pub fn with_hint(&self) -> String {
        self.hint.as_ref().map_or(self.message.clone(), |hint| format!("{self}; {hint}"))
    }

    /// A failed write to `path`. In an agent's sandbox the usual cause is a read-only `.git`, so
    /// the hint says what to allow.
    pub fn write(path: &Path, cause: io::Error) -> Self {
        let error = Self::new(format!("cannot write {}: {cause}", path.display()));
        match cause.kind() {
            io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
                error.hint(format!(
                    "allow writing to {} (in a sandbox, add the git directory to its writable roots)",
                    path.display()
                ))
            }
            io::ErrorKind::StorageFull => error.hint("free some space on that disk, then try again"),
            _ => error,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Says what was being attempted when some other error happened.
pub trait Context<T> {
    fn context(self, attempt: impl fmt::Display) -> Result<T>;
}

impl<T, E: fmt::Display> Context<T> for std::result::Result<T, E> {
    fn context(self, attempt: impl fmt::Display) -> Result<T> {
        self.map_err(|cause| Error::new(format!("{attempt}: {cause}")))
    }
}
