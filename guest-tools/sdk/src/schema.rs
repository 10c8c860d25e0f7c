//! The flat JSON Schema that every model provider accepts.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

/// The description and the schema of an argument struct.
pub(crate) fn flat<T: JsonSchema>() -> (String, String) {
    let settings = SchemaSettings::default().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let generator = settings
        .with_transform(RecursiveTransform(flatten))
        .into_generator();
    let mut schema = generator.into_root_schema_for::<T>();
    let summary = schema
        .remove("description")
        .and_then(|text| text.as_str().map(Into::into));
    (summary.unwrap_or_default(), schema.as_value().to_string())
}

/// Rewrites the unions that schemars makes, which some providers refuse, and drops keywords that
/// only cost tokens.
fn flatten(schema: &mut Schema) {
    let Some(schema) = schema.as_object_mut() else {
        return;
    };
    // An `Option` of a named type: keep the half that is not null.
    if let Some(Value::Array(choices)) = schema.get("anyOf")
        && let [Value::Object(some), none] = choices.clone().as_slice()
        && none["type"] == "null"
    {
        schema.shift_remove("anyOf");
        for (key, value) in some {
            schema.entry(key).or_insert_with(|| value.clone());
        }
    }
    // An enum whose variants have doc comments.
    if let Some(Value::Array(choices)) = schema.get("oneOf")
        && choices.iter().all(|choice| choice["type"] == "string")
    {
        let names = choices.iter().flat_map(|choice| {
            choice["enum"]
                .as_array()
                .cloned()
                .unwrap_or_else(|| vec![choice["const"].clone()])
        });
        schema.insert("enum".into(), names.collect());
        schema.insert("type".into(), json!("string"));
        schema.shift_remove("oneOf");
    }
    if let Some(Value::Array(types)) = schema.get("type")
        && let [only, null] = types.as_slice()
        && null == "null"
    {
        schema.insert("type".into(), only.clone());
    }
    if let Some(Value::Array(names)) = schema.get_mut("enum") {
        names.retain(|name| !name.is_null());
    }
    if let Some(Value::String(text)) = schema.get_mut("description") {
        *text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    }
    if schema.get("type").is_some_and(|name| name == "object") {
        schema.entry("properties").or_insert_with(|| json!({}));
    }
    schema.retain(|key, value| !(matches!(key.as_str(), "title" | "format") || value.is_null()));
}
