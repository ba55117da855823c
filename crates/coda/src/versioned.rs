//! Reads JSON of our own that has a `version`.

use serde::{Deserialize, de::DeserializeOwned};

use crate::{Context, Error, Result};

/// `what` is the subject of any error.
pub fn parse<T: DeserializeOwned>(bytes: &[u8], version: u32, what: &str) -> Result<T> {
    #[derive(Deserialize)]
    struct Head {
        version: u32,
    }
    let damaged = format!("{what} is damaged");
    if serde_json::from_slice::<Head>(bytes).context(&damaged)?.version != version {
        let newer = Error::new(format!("{what} was written by a newer git wrapup"));
        return Err(newer.hint("upgrade git wrapup"));
    }
    serde_json::from_slice(bytes).context(damaged)
}
