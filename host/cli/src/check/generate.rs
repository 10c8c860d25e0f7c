//! Arguments made from a schema, and smaller forms of ones that failed.

use fastrand::Rng;
use serde_json::{Map, Value, json};

const WORDS: [&str; 16] = [
    "a",
    "line",
    "second line",
    "1",
    "2-5",
    "-1",
    "*",
    "**/*",
    "(",
    ".*",
    "\n",
    "\u{e4}",
    "a\u{308}",
    "\u{1F4C1}",
    " ",
    "%2e%2e/",
];
const NUMBERS: [i64; 12] = [
    0,
    1,
    2,
    3,
    -1,
    -2,
    100,
    65_536,
    i32::MAX as i64,
    u32::MAX as i64 + 1,
    i64::MAX,
    i64::MIN,
];

fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value, bool)> {
    let is_required = |name: &str| {
        schema["required"]
            .as_array()
            .is_some_and(|all| all.iter().any(|required| required == name))
    };
    schema["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .map(move |(name, property)| (name, property, is_required(name)))
}

fn is_path(name: &str) -> bool {
    ["path", "file", "dir", "folder", "source"]
        .iter()
        .any(|word| name.to_lowercase().contains(word))
}

/// The plainest arguments that the schema allows, with `path` wherever a path seems wanted.
pub(super) fn plain(schema: &Value, name: &str, path: &str) -> Value {
    if let Some(given) = schema["enum"]
        .get(0)
        .or(schema["examples"].get(0))
        .or(schema.get("default"))
        .filter(|_| !is_path(name))
    {
        return given.clone();
    }
    match schema["type"].as_str() {
        Some("object") => {
            let wanted =
                properties(schema).filter(|(name, _, required)| *required || is_path(name));
            wanted
                .map(|(name, property, _)| (name.clone(), plain(property, name, path)))
                .collect::<Map<_, _>>()
                .into()
        }
        Some("array") => json!([plain(&schema["items"], name, path)]),
        Some("integer" | "number") => schema
            .get("minimum")
            .filter(|least| **least != 0)
            .cloned()
            .unwrap_or(json!(1)),
        Some("boolean") => json!(false),
        _ => json!(if is_path(name) { path } else { "second" }),
    }
}

pub(super) fn random(schema: &Value, name: &str, paths: &[String], rng: &mut Rng) -> Value {
    if let Some(choice) = schema["enum"]
        .as_array()
        .and_then(|choices| rng.choice(choices))
    {
        return choice.clone();
    }
    match schema["type"].as_str() {
        Some("object") => {
            let chosen: Vec<_> = properties(schema)
                .filter(|(name, _, required)| {
                    *required || rng.u8(..4) < if is_path(name) { 3 } else { 1 }
                })
                .collect();
            chosen
                .into_iter()
                .map(|(name, property, _)| (name.clone(), random(property, name, paths, rng)))
                .collect::<Map<_, _>>()
                .into()
        }
        Some("array") => (0..rng.usize(..4))
            .map(|_| random(&schema["items"], name, paths, rng))
            .collect(),
        Some("integer") => json!(rng.choice(NUMBERS)),
        Some("number") => json!(rng.choice([0.0, 0.5, -1.0, 2.0, 1e300])),
        Some("boolean") => json!(rng.bool()),
        _ => json!(text(is_path(name), paths, rng)),
    }
}

fn text(wants_path: bool, paths: &[String], rng: &mut Rng) -> String {
    let path = rng.choice(paths).cloned().unwrap_or_default();
    let word = rng.choice(WORDS).unwrap_or_default();
    match (wants_path, rng.u8(..16)) {
        (_, 0) => word.repeat(rng.usize(..3000)),
        (_, 1) => (0..rng.usize(..12)).map(|_| rng.char(..)).collect(),
        (true, 2) => {
            format!(
                "{}/{path}",
                rng.choice(["..", "docs/..", "link-out", ".", "docs"])
                    .unwrap_or_default()
            )
        }
        (true, 3) => path + word,
        (true, _) | (false, 2) => path,
        (false, _) => word.into(),
    }
}

/// Every string in a value, since any may be a path.
pub(super) fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

/// Values one step simpler than `value`, the boldest first.
pub(super) fn simpler(value: &Value) -> Vec<Value> {
    let with = |change: &dyn Fn(&mut Value)| {
        let mut copy = value.clone();
        change(&mut copy);
        copy
    };
    match value {
        Value::Object(fields) => {
            let without = fields.keys().map(|key| {
                with(&|copy| drop(copy.as_object_mut().map(|fields| fields.shift_remove(key))))
            });
            let within = fields.iter().flat_map(|(key, field)| {
                simpler(field)
                    .into_iter()
                    .map(move |field| with(&|copy| copy[key] = field.clone()))
            });
            without.chain(within).collect()
        }
        Value::Array(items) => {
            let without = (0..items.len()).map(|index| {
                with(&|copy| drop(copy.as_array_mut().map(|items| items.remove(index))))
            });
            let within = items.iter().enumerate().flat_map(|(index, item)| {
                simpler(item)
                    .into_iter()
                    .map(move |item| with(&|copy| copy[index] = item.clone()))
            });
            without.chain(within).collect()
        }
        Value::String(text) if !text.is_empty() => {
            let (half, last) = (
                text.floor_char_boundary(text.len() / 2),
                text.floor_char_boundary(text.len() - 1),
            );
            let parts = [
                &text[..half],
                &text[half..],
                &text[..last],
                &text[text.ceil_char_boundary(1)..],
            ];
            parts
                .into_iter()
                .filter(|part| part.len() < text.len())
                .map(Value::from)
                .collect()
        }
        Value::Number(number) => number
            .as_i64()
            .filter(|number| *number != 0)
            .map_or_else(Vec::new, |number| vec![json!(0), json!(number / 2)]),
        _ => Vec::new(),
    }
}
