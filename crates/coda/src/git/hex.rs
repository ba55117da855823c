//! For `#[serde(with = "hex")]`: an object id as git prints it.

use serde::{Deserialize, Deserializer, Serializer};

use super::ObjectId;

pub fn serialize<S: Serializer>(id: &ObjectId, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(id)
}

pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<ObjectId, D::Error> {
    String::deserialize(from)?.parse().map_err(serde::de::Error::custom)
}

/// As [`super::hex`], for an id that may be absent.
pub mod option {
    use serde::Serialize;

    use super::{Deserialize, Deserializer, ObjectId, Serializer};

    pub fn serialize<S: Serializer>(id: &Option<ObjectId>, to: S) -> Result<S::Ok, S::Error> {
        id.map(|id| id.to_string()).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<ObjectId>, D::Error> {
        let text = Option::<String>::deserialize(from)?;
        text.map(|text| text.parse().map_err(serde::de::Error::custom)).transpose()
    }
}
