//! For `#[serde(with = "hex")]`: an object id as git prints it.

use serde::{Deserialize, Deserializer, Serializer};

use super::ObjectId;

pub fn serialize<S: Serializer>(id: &ObjectId, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(id)
}

pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<ObjectId, D::Error> {
    String::deserialize(from)?.parse().map_err(serde::de::Error::custom)
}
