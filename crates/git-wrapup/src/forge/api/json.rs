//! Reads a forge's JSON. What is optional may be absent; a missing list or id is an error, so that a
//! broken reply never passes for an empty one.

use coda::{Error, Result, git::ObjectId};
use serde_json::Value;

pub trait Json {
    fn text(&self) -> String;
    fn is_true(&self) -> bool;
    fn time(&self) -> Option<i64>;
    fn number(&self) -> Result<u64>;
    fn commit(&self) -> Result<ObjectId>;
    fn list(&self) -> Result<&[Value]>;
    /// The entries of a list that may be absent, less any that are null.
    fn each(&self) -> impl Iterator<Item = &Value>;
}

impl Json for Value {
    fn text(&self) -> String {
        self.as_str().unwrap_or_default().to_owned()
    }

    fn is_true(&self) -> bool {
        *self == true
    }

    fn time(&self) -> Option<i64> {
        Some(self.as_str()?.parse::<jiff::Timestamp>().ok()?.as_second())
    }

    fn number(&self) -> Result<u64> {
        // GraphQL gives large numbers as strings.
        self.as_u64().or_else(|| self.as_str()?.parse().ok()).ok_or_else(|| lacks("a number"))
    }

    fn commit(&self) -> Result<ObjectId> {
        self.as_str().and_then(|hex| hex.parse().ok()).ok_or_else(|| lacks("a commit id"))
    }

    fn list(&self) -> Result<&[Value]> {
        self.as_array().map(Vec::as_slice).ok_or_else(|| lacks("a list"))
    }

    fn each(&self) -> impl Iterator<Item = &Value> {
        self.as_array().into_iter().flatten().filter(|entry| !entry.is_null())
    }
}

pub fn lacks(what: &str) -> Error {
    Error::new(format!("the forge's reply lacks {what}"))
        .hint("check that wrapup.forge names the right kind of forge")
}
