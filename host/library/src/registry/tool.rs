//! A tool that a host has.

use crate::grants::Effect;
use crate::limits::{EffectiveLimits, Limit, Limits};
use crate::sandbox::ToolCode;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::sync::Arc;

/// What a model and an operator are told about a tool.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ToolInfo {
    /// What to call it by.
    pub name: String,
    /// What it does, in its author's words.
    pub description: String,
    /// The JSON Schema of its arguments, as a model should get it.
    pub schema: Value,
    /// The effects that it asks for, and was granted.
    pub effects: Vec<Effect>,
    /// Its component's SHA-256, in hex.
    pub sha256: String,
}

/// What a tool's component says about itself, checked.
#[derive(Clone, Deserialize, Serialize)]
pub(super) struct Manifest {
    pub name: String,
    pub description: String,
    pub schema: Value,
    pub effects: Vec<Effect>,
}

#[derive(Clone)]
pub struct Tool {
    pub(super) manifest: Manifest,
    /// What the operator set for this tool.
    pub(super) limits: Limits,
    /// Each first limit has the value of the second, unless the operator set it for this tool.
    pub(super) borrowed_limits: &'static [(Limit, Limit)],
    pub(super) code: Arc<ToolCode>,
}

impl Tool {
    pub fn name(&self) -> &str {
        &self.manifest.name
    }

    pub fn schema(&self) -> &Value {
        &self.manifest.schema
    }

    pub fn effects(&self) -> &[Effect] {
        &self.manifest.effects
    }

    /// For a call in a workspace that has the limits `outer`.
    pub fn limits_within(&self, outer: &EffectiveLimits) -> EffectiveLimits {
        let borrowed = self
            .borrowed_limits
            .iter()
            .filter(|(own, _)| self.limits.get(*own).is_none());
        borrowed.fold(outer.with(&self.limits), |limits, (own, other)| {
            limits.borrowing(*own, *other)
        })
    }

    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    pub fn code(&self) -> &ToolCode {
        &self.code
    }

    pub fn info(&self) -> ToolInfo {
        let Manifest {
            name,
            description,
            schema,
            effects,
        } = &self.manifest;
        ToolInfo {
            name: name.clone(),
            description: description.clone(),
            schema: without_write_only(schema.clone()),
            effects: effects.clone(),
            sha256: self.code.sha256().into(),
        }
    }
}

/// `writeOnly` is only for the audit log, and some providers refuse a schema that has it.
fn without_write_only(mut schema: Value) -> Value {
    let Some(keywords) = schema.as_object_mut() else {
        return schema;
    };
    keywords.shift_remove("writeOnly");
    for (keyword, value) in keywords {
        let inner = match (keyword.as_str(), value) {
            ("properties", Value::Object(properties)) => properties.values_mut().collect(),
            ("items" | "additionalProperties", inner) => vec![inner],
            _ => Vec::new(),
        };
        for inner in inner {
            *inner = without_write_only(inner.take());
        }
    }
    schema
}
