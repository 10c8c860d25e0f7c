//! Whether every model provider accepts a schema. One that does not can disable a whole client.

use filecell_host::failure::quote;
use serde_json::Value;

const REFUSED_KEYWORDS: [&str; 10] = [
    "$ref",
    "$defs",
    "definitions",
    "anyOf",
    "oneOf",
    "allOf",
    "not",
    "if",
    "patternProperties",
    "prefixItems",
];
const TYPES: [&str; 6] = ["string", "integer", "number", "boolean", "array", "object"];

pub(super) fn problems(schema: &Value) -> Vec<String> {
    let mut found = Vec::new();
    visit(schema, "the schema", &mut found);
    found
}

fn visit(schema: &Value, place: &str, found: &mut Vec<String>) {
    let refused = REFUSED_KEYWORDS
        .iter()
        .filter(|keyword| schema.get(keyword).is_some());
    found.extend(
        refused.map(|keyword| format!("{place} uses {keyword}, which some providers refuse")),
    );
    match schema["type"].as_str().filter(|name| TYPES.contains(name)) {
        None => found.push(format!(
            "{place} needs exactly one \"type\" of {}, and no union with null",
            TYPES.join(", ")
        )),
        Some("array") if schema["items"].is_object() => {
            visit(&schema["items"], &format!("an item of {place}"), found)
        }
        Some("array") => found.push(format!("{place} is an array with no \"items\"")),
        Some("object") if !schema["properties"].is_object() => {
            found.push(format!("{place} is an object with no \"properties\""))
        }
        Some(_) => {}
    }
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let place = format!("the property {}", quote(name));
        if !(1..=64).contains(&name.len())
            || !name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.'))
        {
            found.push(format!(
                "{place} needs a name of 1 to 64 letters, digits, _, - and ."
            ));
        }
        visit(property, &place, found);
    }
    let required = schema["required"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str);
    let undefined = required.filter(|name| schema["properties"].get(name).is_none());
    found.extend(undefined.map(|name| {
        format!(
            "{place} requires {}, which is not among its properties",
            quote(name)
        )
    }));
}
