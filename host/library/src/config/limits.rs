//! A table of limits in TOML. Each is set while the parser still knows its line, so that an error
//! can give it.

use crate::limits::Limits;
use serde::de::{self, DeserializeSeed, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

pub(super) fn deserialize<'de, D: Deserializer<'de>>(table: D) -> Result<Limits, D::Error> {
    table.deserialize_map(TableVisitor)
}

/// The value of a lone `text` key.
pub(super) fn deserialize_text<'de, D: Deserializer<'de>>(value: D) -> Result<Limits, D::Error> {
    SetLimit {
        name: "text".into(),
        limits: Limits::new(),
    }
    .deserialize(value)
}

struct TableVisitor;

impl<'de> Visitor<'de> for TableVisitor {
    type Value = Limits;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a table of limits")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut table: A) -> Result<Limits, A::Error> {
        let mut limits = Limits::new();
        while let Some(name) = table.next_key()? {
            limits = table.next_value_seed(SetLimit { name, limits })?;
        }
        Ok(limits)
    }
}

struct SetLimit {
    name: String,
    limits: Limits,
}

impl<'de> DeserializeSeed<'de> for SetLimit {
    type Value = Limits;

    fn deserialize<D: Deserializer<'de>>(self, value: D) -> Result<Limits, D::Error> {
        let text = match toml::Value::deserialize(value)? {
            toml::Value::String(text) => text,
            number => number.to_string(),
        };
        self.limits
            .set(&self.name, &text)
            .map_err(de::Error::custom)
    }
}
