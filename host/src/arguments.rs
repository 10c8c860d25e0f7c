//! Takes arguments as models send them, and gives a tool what its schema says.

use crate::outcome::{Fault, quote};
use serde_json::{Map, Value, json};

/// Other names that models use, tried only where the schema lacks them.
const ALIASES: [(&str, &str); 6] = [
    ("file_path", "path"),
    ("filePath", "path"),
    ("old_string", "old_text"),
    ("new_string", "new_text"),
    ("oldText", "old_text"),
    ("newText", "new_text"),
];
/// What no schema describes may be a misnamed password or content, so only these are logged in full.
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
const DEEPEST_LOGGED: u8 = 12;
const LONGEST_LOGGED_TEXT: usize = 1024;
const LONGEST_LOGGED_LIST: usize = 32;
const MOST_LOGGED_VALUES: usize = 128;

pub(crate) fn fit(arguments: Value, schema: &Value) -> Result<Value, Fault> {
    fit_value(
        if arguments.is_null() {
            json!({})
        } else {
            arguments
        },
        schema,
        "",
    )
}

fn fit_value(value: Value, schema: &Value, name: &str) -> Result<Value, Fault> {
    let Some(wanted) = schema["type"].as_str() else {
        return Ok(value);
    };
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
    let value = match (wanted, value) {
        ("object", Value::Object(object)) => {
            return fit_object(object, schema, name).map(Value::Object);
        }
        ("array", Value::Array(items)) => return fit_items(items, schema, name),
        ("array", only @ Value::Object(_)) => return fit_items(vec![only], schema, name),
        ("integer", Value::Number(number)) if !number.is_f64() => Value::Number(number),
        ("integer", Value::Number(number)) if is_whole(number.as_f64()) => {
            json!(number.as_f64().map(|number| number as i64))
        }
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
            return Err(Fault::argument(name, format!("it must be {expected}")));
        }
    };
    within_bounds(value, schema).map_err(|reason| Fault::argument(name, reason))
}

fn is_whole(number: Option<f64>) -> bool {
    number.is_some_and(|number| number.fract() == 0.0 && number.abs() < 9e15)
}

fn within_bounds(value: Value, schema: &Value) -> Result<Value, String> {
    if let Some(choices) = schema["enum"].as_array() {
        let same = |choice: &&Value| {
            choice
                .as_str()
                .zip(value.as_str())
                .is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
        };
        let choice = choices
            .iter()
            .find(|choice| **choice == value)
            .or_else(|| choices.iter().find(same));
        return choice
            .cloned()
            .ok_or_else(|| format!("it must be one of {}", schema["enum"]));
    }
    match (
        value.as_f64(),
        schema["minimum"].as_f64(),
        schema["maximum"].as_f64(),
    ) {
        (Some(number), Some(least), _) if number < least => {
            Err(format!("it must be at least {least}"))
        }
        (Some(number), _, Some(most)) if number > most => Err(format!("it must be at most {most}")),
        _ => Ok(value),
    }
}

fn fit_items(items: Vec<Value>, schema: &Value, name: &str) -> Result<Value, Fault> {
    items
        .into_iter()
        .enumerate()
        .map(|(index, item)| fit_value(item, &schema["items"], &format!("{name}[{index}]")))
        .collect()
}

fn fit_object(
    object: Map<String, Value>,
    schema: &Value,
    name: &str,
) -> Result<Map<String, Value>, Fault> {
    let Some(properties) = schema["properties"].as_object() else {
        return Ok(object);
    };
    let required = || {
        schema["required"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
    };
    let full_name = |key: &str| {
        if name.is_empty() {
            key.to_owned()
        } else {
            format!("{name}.{key}")
        }
    };
    let mut fitted = Map::new();
    for (key, value) in object {
        let key = own_name(&key, properties);
        let Some(property) = properties.get(key) else {
            if matches!(
                schema["additionalProperties"],
                Value::Null | Value::Bool(false)
            ) {
                let known: Vec<_> = properties.keys().map(|key| quote(key)).collect();
                let known = if known.is_empty() {
                    "none".into()
                } else {
                    known.join(", ")
                };
                return Err(Fault::argument(
                    &full_name(key),
                    format!("there is no such argument; there are {known}"),
                ));
            }
            fitted.insert(key.into(), value);
            continue;
        };
        if value.is_null() || (value == "" && required().all(|needed| needed != key)) {
            continue;
        }
        let value = fit_value(value, property, &full_name(key))?;
        if fitted
            .insert(key.into(), value)
            .is_some_and(|earlier| earlier != fitted[key])
        {
            return Err(Fault::argument(
                &full_name(key),
                "it is given twice, under two names",
            ));
        }
    }
    match required().find(|key| !fitted.contains_key(*key)) {
        Some(key) => Err(Fault::argument(
            &full_name(key),
            "it is required, and missing",
        )),
        None => Ok(fitted),
    }
}

fn own_name<'a>(key: &'a str, properties: &Map<String, Value>) -> &'a str {
    let alias = ALIASES.iter().find(|(alias, name)| {
        *alias == key && !properties.contains_key(key) && properties.contains_key(*name)
    });
    alias.map_or(key, |(_, name)| name)
}

/// The arguments as they were sent, for the audit log: secrets by length alone, long values cut.
pub(crate) fn for_log(arguments: &Value, schema: &Value) -> Value {
    logged(arguments, schema, 0, &mut { MOST_LOGGED_VALUES })
}

fn logged(value: &Value, schema: &Value, depth: u8, left: &mut usize) -> Value {
    let length = || value.as_str().map_or_else(|| json_length(value), str::len);
    // Structure sent as a string is not parsed here, so what it hides cannot be picked out.
    let is_packed =
        value.is_string() && matches!(schema["type"].as_str(), Some("object" | "array"));
    if (schema["writeOnly"] == true || is_packed || *left == 0 || depth > DEEPEST_LOGGED)
        && !value.is_null()
    {
        return json!({ "length": length() });
    }
    *left = left.saturating_sub(1);
    match value {
        Value::String(text) if text.len() > LONGEST_LOGGED_TEXT => {
            json!({ "start": text[..text.floor_char_boundary(LONGEST_LOGGED_TEXT)], "length": text.len() })
        }
        Value::Array(items) => {
            let start: Value = items
                .iter()
                .take(LONGEST_LOGGED_LIST)
                .map(|item| logged(item, &schema["items"], depth + 1, left))
                .collect();
            if items.len() > LONGEST_LOGGED_LIST {
                json!({ "start": start, "length": items.len() })
            } else {
                start
            }
        }
        Value::Object(object) => {
            let schema = if schema["type"] == "array" {
                &schema["items"]
            } else {
                schema
            };
            let entries = object.iter().take(LONGEST_LOGGED_LIST).map(|(key, value)| {
                let property = schema["properties"]
                    .as_object()
                    .and_then(|all| all.get(own_name(key, all)));
                let guess = || json!({ "writeOnly": !NEVER_SECRET.contains(&key.as_str()) });
                let value = match property {
                    Some(property) => logged(value, property, depth + 1, left),
                    None => logged(value, &guess(), depth + 1, left),
                };
                (key[..key.floor_char_boundary(128)].to_owned(), value)
            });
            let start = Value::Object(entries.collect());
            if object.len() > LONGEST_LOGGED_LIST {
                json!({ "start": start, "length": object.len() })
            } else {
                start
            }
        }
        other => other.clone(),
    }
}

/// The length of a value's JSON, without making it.
pub(crate) fn json_length(value: &Value) -> usize {
    struct Counter(usize);
    impl std::io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let mut counter = Counter(0);
    serde_json::to_writer(&mut counter, value).map_or(usize::MAX, |()| counter.0)
}

/// About the length of a value's JSON, were no character escaped.
pub(crate) fn unescaped_length(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len() + 2,
        Value::Array(items) => items.iter().map(|item| unescaped_length(item) + 1).sum(),
        Value::Object(object) => object
            .iter()
            .map(|(key, value)| key.len() + unescaped_length(value) + 4)
            .sum(),
        scalar => json_length(scalar),
    }
}
