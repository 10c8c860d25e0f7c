//! Takes arguments as models send them, and gives a tool what its schema says. Doing this in the
//! host gives tools in every language the same leniency and the same errors.

use crate::failure::{Failure, quote};
use serde_json::{Map, Value};

/// Other names that models use. They are tried only where the schema lacks them.
const ALIASES: [(&str, &str); 6] = [
    ("file_path", "path"),
    ("filePath", "path"),
    ("old_string", "old_text"),
    ("new_string", "new_text"),
    ("oldText", "old_text"),
    ("newText", "new_text"),
];
/// Past this, a float no longer holds every whole number.
const MAX_EXACT_FLOAT: f64 = 9e15;

pub(crate) fn coerce(arguments: Value, schema: &Value) -> Result<Value, Failure> {
    coerce_value(arguments, schema, "")
}

/// `name` is what an error calls the value, such as `edits[0].old_text`.
fn coerce_value(value: Value, schema: &Value, name: &str) -> Result<Value, Failure> {
    let Some(wanted) = schema["type"].as_str() else {
        return Ok(value);
    };
    let value = match (wanted, convert(value, wanted)) {
        ("object", Value::Object(object)) => {
            return coerce_object(object, schema, name).map(Value::Object);
        }
        ("array", Value::Array(items)) => return coerce_items(items, schema, name),
        ("array", only @ Value::Object(_)) => return coerce_items(vec![only], schema, name),
        ("integer", Value::Number(number)) if !number.is_f64() => Value::Number(number),
        ("string", value @ Value::String(_))
        | ("number", value @ Value::Number(_))
        | ("boolean", value @ Value::Bool(_)) => value,
        _ => {
            let expected = match wanted {
                "integer" => "a whole number".into(),
                "boolean" => "true or false".into(),
                "object" | "array" => format!("a JSON {wanted}"),
                other => format!("a {other}"),
            };
            return Err(Failure::argument(name, format!("it must be {expected}")));
        }
    };
    check_bounds(value, schema).map_err(|reason| Failure::argument(name, reason))
}

/// Changes a value to the wanted type where that loses nothing, and otherwise leaves it.
fn convert(value: Value, wanted: &str) -> Value {
    let value = match (wanted, value) {
        // A fraction has lost its spelling by now: 1.10 would be written as 1.1.
        ("string", scalar @ (Value::Number(_) | Value::Bool(_))) if !scalar.is_f64() => {
            Value::String(scalar.to_string())
        }
        ("string", value) => value,
        ("boolean", Value::String(text)) => text
            .trim()
            .to_lowercase()
            .parse()
            .unwrap_or(Value::String(text)),
        (_, Value::String(text)) => text.parse().unwrap_or(Value::String(text)),
        (_, value) => value,
    };
    match value.as_f64() {
        Some(number)
            if wanted == "integer" && number.fract() == 0.0 && number.abs() < MAX_EXACT_FLOAT =>
        {
            Value::from(number as i64)
        }
        _ => value,
    }
}

fn check_bounds(value: Value, schema: &Value) -> Result<Value, String> {
    if let Some(choices) = schema["enum"].as_array() {
        if choices.contains(&value) {
            return Ok(value);
        }
        let differs_in_case_only = |choice: &&Value| match (choice.as_str(), value.as_str()) {
            (Some(choice), Some(given)) => choice.eq_ignore_ascii_case(given),
            _ => false,
        };
        let choice = choices.iter().find(differs_in_case_only).cloned();
        return choice.ok_or_else(|| format!("it must be one of {}", schema["enum"]));
    }
    match (
        value.as_f64(),
        schema["minimum"].as_f64(),
        schema["maximum"].as_f64(),
    ) {
        (Some(number), Some(min), _) if number < min => Err(format!("it must be at least {min}")),
        (Some(number), _, Some(max)) if number > max => Err(format!("it must be at most {max}")),
        _ => Ok(value),
    }
}

fn coerce_items(items: Vec<Value>, schema: &Value, name: &str) -> Result<Value, Failure> {
    items
        .into_iter()
        .enumerate()
        .map(|(index, item)| coerce_value(item, &schema["items"], &format!("{name}[{index}]")))
        .collect()
}

fn coerce_object(
    object: Map<String, Value>,
    schema: &Value,
    name: &str,
) -> Result<Map<String, Value>, Failure> {
    let Some(properties) = schema["properties"].as_object() else {
        return Ok(object);
    };
    let required: Vec<_> = schema["required"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .collect();
    let full_name = |key: &str| {
        if name.is_empty() {
            key.to_owned()
        } else {
            format!("{name}.{key}")
        }
    };
    let mut coerced = Map::new();
    for (key, value) in object {
        let key = resolve_alias(&key, properties);
        let Some(property) = properties.get(key) else {
            // A misspelt option that was ignored would give a wrong answer with no warning.
            if matches!(
                schema["additionalProperties"],
                Value::Null | Value::Bool(false)
            ) {
                return Err(unknown_argument(&full_name(key), properties));
            }
            coerced.insert(key.into(), value);
            continue;
        };
        // Models write null or "" for an option that they do not mean to set.
        if value.is_null() || (value == "" && !required.contains(&key)) {
            continue;
        }
        let value = coerce_value(value, property, &full_name(key))?;
        if coerced.get(key).is_some_and(|earlier| *earlier != value) {
            return Err(Failure::argument(
                &full_name(key),
                "it is given twice, under two names",
            ));
        }
        coerced.insert(key.into(), value);
    }
    match required.into_iter().find(|key| !coerced.contains_key(*key)) {
        Some(key) => Err(Failure::argument(
            &full_name(key),
            "it is required, and missing",
        )),
        None => Ok(coerced),
    }
}

fn unknown_argument(name: &str, properties: &Map<String, Value>) -> Failure {
    let known: Vec<_> = properties.keys().map(|key| quote(key)).collect();
    let known = if known.is_empty() {
        "none".into()
    } else {
        known.join(", ")
    };
    Failure::argument(
        name,
        format!("there is no such argument; there are {known}"),
    )
}

/// The schema's own name for a key.
pub(super) fn resolve_alias<'a>(key: &'a str, properties: &Map<String, Value>) -> &'a str {
    match ALIASES.iter().find(|(alias, _)| *alias == key) {
        Some((_, name)) if !properties.contains_key(key) && properties.contains_key(*name) => name,
        _ => key,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn schema() -> Value {
        let edit = json!({
            "type": "object", "required": ["old_text"], "properties": { "old_text": { "type": "string" } },
        });
        json!({ "type": "object", "properties": {
            "path": { "type": "string" },
            "limit": { "type": "integer", "minimum": 1, "maximum": 100 },
            "all": { "type": "boolean" },
            "view": { "type": "string", "enum": ["text", "image"] },
            "edits": { "type": "array", "items": edit },
        }})
    }

    #[test]
    fn what_a_model_plainly_meant_is_accepted() {
        let edits = json!({ "edits": [{ "old_text": "" }] });
        for (sent, expected) in [
            (json!({ "path": 2026 }), json!({ "path": "2026" })),
            (json!({ "path": "[1]" }), json!({ "path": "[1]" })),
            (
                json!({ "file_path": "a", "path": "a" }),
                json!({ "path": "a" }),
            ),
            (json!({ "limit": "20" }), json!({ "limit": 20 })),
            (json!({ "limit": 20.0 }), json!({ "limit": 20 })),
            (json!({ "limit": null, "path": "" }), json!({})),
            (json!({ "all": " True" }), json!({ "all": true })),
            (json!({ "view": "Image" }), json!({ "view": "image" })),
            (json!({ "edits": { "oldText": "" } }), edits.clone()),
            (json!({ "edits": r#"[{"old_string":""}]"# }), edits),
        ] {
            assert_eq!(coerce(sent.clone(), &schema()).unwrap(), expected, "{sent}");
        }
    }

    #[test]
    fn anything_else_is_refused_by_name() {
        for (sent, name, cause) in [
            (json!(3), "arguments", "a JSON object"),
            (json!({ "path": 1.10 }), "\"path\"", "a string"),
            (json!({ "path": "a", "filePath": "b" }), "\"path\"", "twice"),
            (json!({ "limit": 1.5 }), "\"limit\"", "a whole number"),
            (json!({ "limit": 0 }), "\"limit\"", "at least 1"),
            (json!({ "limit": "101" }), "\"limit\"", "at most 100"),
            (json!({ "all": 1 }), "\"all\"", "true or false"),
            (json!({ "view": "pdf" }), "\"view\"", "one of"),
            (
                json!({ "edits": [{}] }),
                "\"edits[0].old_text\"",
                "required",
            ),
            (
                json!({ "limti": 1 }),
                "\"limti\"",
                "there are \"path\", \"limit\"",
            ),
        ] {
            let message = coerce(sent.clone(), &schema()).unwrap_err().cause();
            assert!(
                message.contains(name) && message.contains(cause),
                "{sent}: {message}"
            );
        }
    }
}
