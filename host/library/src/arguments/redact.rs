//! Arguments as the audit log keeps them: secrets by length alone, and long values cut.

use super::coerce::resolve_alias;
use super::size::json_length;
use serde_json::{Map, Value, json};

/// What no schema describes may be a misnamed password or content, so only these are kept in full.
const NEVER_SECRET: [&str; 9] = [
    "path",
    "file_path",
    "name",
    "pattern",
    "glob",
    "pages",
    "offset",
    "limit",
    "target",
];
const MAX_DEPTH: u8 = 12;
const MAX_TEXT_BYTES: usize = 1024;
const MAX_KEY_BYTES: usize = 128;
const MAX_ITEMS: usize = 32;
const MAX_VALUES: usize = 128;

/// `schema` is null for a tool that does not exist.
pub(crate) fn redact(arguments: &Value, schema: &Value) -> Value {
    // Text that is not an object has no names to tell its secrets by.
    if arguments.is_string() {
        return length_only(arguments);
    }
    Redactor {
        values_left: MAX_VALUES,
    }
    .value(arguments, schema, 0)
}

struct Redactor {
    /// Bounds the size of a record, whatever the shape of the arguments.
    values_left: usize,
}

impl Redactor {
    fn value(&mut self, value: &Value, schema: &Value, depth: u8) -> Value {
        // Structure that was sent as a string is not parsed here, so its secrets cannot be picked out.
        let is_packed =
            value.is_string() && matches!(schema["type"].as_str(), Some("object" | "array"));
        let is_hidden =
            schema["writeOnly"] == true || is_packed || self.values_left == 0 || depth > MAX_DEPTH;
        if is_hidden && !value.is_null() {
            return length_only(value);
        }
        self.values_left = self.values_left.saturating_sub(1);
        match value {
            Value::String(text) if text.len() > MAX_TEXT_BYTES => {
                json!({ "start": text[..text.floor_char_boundary(MAX_TEXT_BYTES)], "length": text.len() })
            }
            Value::Array(items) => {
                let kept = items
                    .iter()
                    .take(MAX_ITEMS)
                    .map(|item| self.value(item, &schema["items"], depth + 1));
                with_length_if_cut(kept.collect(), items.len())
            }
            Value::Object(object) => {
                with_length_if_cut(self.object(object, schema, depth), object.len())
            }
            other => other.clone(),
        }
    }

    fn object(&mut self, object: &Map<String, Value>, schema: &Value, depth: u8) -> Value {
        // One object is accepted where a list of them is wanted.
        let schema = if schema["type"] == "array" {
            &schema["items"]
        } else {
            schema
        };
        let properties = schema["properties"].as_object();
        let mut kept = Map::new();
        for (key, value) in object.iter().take(MAX_ITEMS) {
            let property = match properties.and_then(|all| all.get(resolve_alias(key, all))) {
                Some(property) => property,
                None => &json!({ "writeOnly": !NEVER_SECRET.contains(&key.as_str()) }),
            };
            let key = &key[..key.floor_char_boundary(MAX_KEY_BYTES)];
            kept.insert(key.into(), self.value(value, property, depth + 1));
        }
        kept.into()
    }
}

fn length_only(value: &Value) -> Value {
    json!({ "length": value.as_str().map_or_else(|| json_length(value), str::len) })
}

fn with_length_if_cut(kept: Value, length: usize) -> Value {
    if length > MAX_ITEMS {
        json!({ "start": kept, "length": length })
    } else {
        kept
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_kept_by_length_and_long_values_by_their_start() {
        let schema = json!({ "type": "object", "properties": {
            "note": { "type": "string" },
            "password": { "type": "string", "writeOnly": true },
            "rows": { "type": "array", "items": { "type": "integer" } },
        }});
        for (sent, expected) in [
            (
                json!({ "note": "a", "password": "four" }),
                json!({ "note": "a", "password": { "length": 4 } }),
            ),
            (json!({ "password": null }), json!({ "password": null })),
            (
                json!({ "pwd": "four", "path": "a" }),
                json!({ "pwd": { "length": 4 }, "path": "a" }),
            ),
            (json!({ "rows": "[1]" }), json!({ "rows": { "length": 3 } })),
            (json!("password=four"), json!({ "length": 13 })),
            (
                json!({ "rows": vec![0; 40] }),
                json!({ "rows": { "start": vec![0; 32], "length": 40 } }),
            ),
            (
                json!({ "note": "x".repeat(2000) }),
                json!({ "note": { "start": "x".repeat(1024), "length": 2000 } }),
            ),
        ] {
            assert_eq!(redact(&sent, &schema), expected);
        }
    }
}
