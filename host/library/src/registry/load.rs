//! Compiling a component, asking it what it is, and checking the answer.

use super::builtin::RESOLVER;
use super::component::Component;
use super::tool::{Manifest, Tool};
use crate::error::Error;
use crate::failure::quote;
use crate::grants::Effect;
use crate::limits::EffectiveLimits;
use crate::sandbox::{
    Abilities, Decoder, Description, Engine, Format, LoadError, Program, ToolCode, World,
};
use serde_json::Value;
use std::sync::Arc;

const MAX_NAME_BYTES: usize = 64;
const MAX_DESCRIPTION_BYTES: usize = 64 << 10;
/// The host matches a decoder's formats on every read, outside any limit.
const MAX_FORMAT_PATTERNS: usize = 4096;

/// A component that has passed every check but those on its grants and on the others' names.
#[allow(
    clippy::large_enum_variant,
    reason = "one is made for each component, and taken apart at once"
)]
pub enum Loaded {
    Tool {
        tool: Tool,
        imports: Vec<String>,
    },
    Decoder {
        decoder: Decoder,
        imports: Vec<String>,
    },
}

impl Loaded {
    pub async fn from_component(
        component: Component,
        engine: &Arc<Engine>,
        host_limits: &EffectiveLimits,
    ) -> Result<Self, Error> {
        let (label, decoder_name, limits) = (
            component.label(),
            component.decoder_name(),
            component.limits.clone(),
        );
        let refuse = |reason: String| Error::Component {
            component: label.clone(),
            reason,
        };
        let cannot_load = |error: LoadError| refuse(error.reason);
        let program = component.into_program(engine, host_limits)?;
        let interface = program.interface().await.map_err(cannot_load)?;
        let imports = interface.imports;
        match interface.world {
            World::Tool => {
                let code = if interface.resolves {
                    let resolver = Program::new(engine.clone(), RESOLVER);
                    ToolCode::with_resolver(program, resolver)
                        .await
                        .map_err(cannot_load)?
                } else {
                    ToolCode::new(program)
                };
                let description = code
                    .describe(&label, host_limits.with(&limits))
                    .await
                    .map_err(cannot_load)?;
                let manifest = check_description(description, interface.effects).map_err(refuse)?;
                Ok(Self::Tool {
                    tool: Tool {
                        manifest,
                        limits,
                        borrowed_limits: &[],
                        code: code.into(),
                    },
                    imports,
                })
            }
            World::Decoder => {
                let decoder = Decoder::load(&decoder_name, program, limits, host_limits)
                    .await
                    .map_err(cannot_load)?;
                check_formats(decoder.abilities()).map_err(refuse)?;
                Ok(Self::Decoder { decoder, imports })
            }
        }
    }
}

fn check_description(description: Description, effects: Vec<Effect>) -> Result<Manifest, String> {
    let Description {
        name,
        summary,
        schema,
    } = description;
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    if !(1..=MAX_NAME_BYTES).contains(&name.len()) || !name.bytes().all(is_allowed) {
        return Err(format!(
            "its name {} is invalid: a name is 1 to {MAX_NAME_BYTES} letters, digits, _ and -. Its author must change it",
            quote(&name)
        ));
    }
    if summary.len() + schema.len() > MAX_DESCRIPTION_BYTES {
        return Err("its description and schema are longer than 64 KiB".into());
    }
    let schema: Value = schema
        .parse()
        .map_err(|error| format!("its schema is not JSON: {error}"))?;
    if !is_object_schema(&schema) {
        return Err(
            "its schema must have \"type\": \"object\" at the root, an object for each property, \
                    and names in \"required\""
                .into(),
        );
    }
    Ok(Manifest {
        name,
        description: summary,
        schema,
        effects,
    })
}

/// One schema of another shape makes some clients drop every tool.
fn is_object_schema(schema: &Value) -> bool {
    let has_valid_properties = match schema.get("properties") {
        Some(Value::Object(properties)) => properties.values().all(Value::is_object),
        other => other.is_none(),
    };
    let has_valid_required = match schema.get("required") {
        Some(Value::Array(names)) => names.iter().all(Value::is_string),
        other => other.is_none(),
    };
    schema["type"] == "object" && has_valid_properties && has_valid_required
}

fn check_formats(abilities: &Abilities) -> Result<(), String> {
    let formats = abilities.formats.iter();
    if (1..=MAX_FORMAT_PATTERNS).contains(&formats.map(Format::pattern_count).sum()) {
        return Ok(());
    }
    Err(format!(
        "it must name at least one format, and at most {MAX_FORMAT_PATTERNS} signatures and extensions"
    ))
}
