//! A tool, and the checks that it passes to be loaded.

use crate::limits::Limits;
use crate::outcome::{Voice, quote};
use crate::sandbox::{Call, Program, Sandbox, ToolCode};
use crate::{Effect, Error};
use serde_json::Value;
use std::sync::Arc;
use tokio::sync::OnceCell;

const MAX_NAME_BYTES: usize = 64;
const LONGEST_DESCRIPTION: usize = 64 << 10;

/// What a model and an operator are told about a tool.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct ToolInfo {
    /// What to call it by.
    pub name: String,
    /// What it does, in its author's words.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub schema: Value,
    /// The effects that it asks for, and was granted.
    pub effects: Vec<Effect>,
    /// Its component's SHA-256, in hex.
    pub sha256: String,
}

pub(crate) struct Tool {
    pub name: String,
    pub limits: Limits,
    pub is_builtin: bool,
    /// Before it is loaded, the most that it could do.
    pub granted: Vec<Effect>,
    pub(super) program: Arc<Program>,
    pub(super) loaded: OnceCell<Loaded>,
}

pub(crate) struct Loaded {
    pub info: ToolInfo,
    pub imports: Vec<String>,
    pub code: Arc<ToolCode>,
}

impl Tool {
    pub async fn loaded(&self, sandbox: &Arc<Sandbox>) -> Result<&Loaded, Error> {
        // What an operator set for calls, such as a short time, must not keep a built-in from loading.
        let load = async || {
            let loaded = Loaded::new(&self.program, sandbox, &self.name, Limits::new()).await?;
            loaded
                .check_grants(&self.name, &self.granted)
                .map(|()| loaded)
        };
        match self.loaded.get() {
            Some(loaded) => Ok(loaded),
            None => Box::pin(self.loaded.get_or_try_init(load)).await,
        }
    }

    pub fn effects(&self) -> &[Effect] {
        self.loaded
            .get()
            .map_or(&self.granted, |loaded| &loaded.info.effects)
    }
}

impl Loaded {
    pub(super) async fn new(
        program: &Arc<Program>,
        sandbox: &Arc<Sandbox>,
        label: &str,
        limits: Limits,
    ) -> Result<Self, Error> {
        let refuse = |reason: String| Error::Component {
            component: label.into(),
            reason,
        };
        let shape = program.shape(sandbox).await.map_err(refuse)?;
        let code = ToolCode::link(program, sandbox).await.map_err(refuse)?;
        let described = code
            .describe(label, &Call::new(sandbox.clone(), limits, None, [].into()))
            .await;
        let described = described
            .map_err(|failure| refuse(format!("its describe {}", Voice::cause(&failure))))?;
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
        if !(1..=MAX_NAME_BYTES).contains(&described.name.len())
            || !described.name.bytes().all(is_allowed)
        {
            let name = quote(&described.name);
            return Err(refuse(format!(
                "its name {name} is invalid: a name is 1 to {MAX_NAME_BYTES} letters, digits, _ and -. Its author must change it"
            )));
        }
        if described.summary.len() + described.schema.len() > LONGEST_DESCRIPTION {
            return Err(refuse(
                "its description and schema are longer than 64 KiB".into(),
            ));
        }
        let schema: Value = described
            .schema
            .parse()
            .map_err(|error| refuse(format!("its schema is not JSON: {error}")))?;
        // One schema of another shape makes some clients drop every tool.
        let properties = schema.get("properties").is_none_or(|all| {
            all.as_object()
                .is_some_and(|all| all.values().all(Value::is_object))
        });
        let required = schema.get("required").is_none_or(|all| {
            all.as_array()
                .is_some_and(|all| all.iter().all(Value::is_string))
        });
        if schema["type"] != "object" || !properties || !required {
            return Err(refuse("its schema must have \"type\": \"object\" at the root, an object for each property, and names in \"required\"".into()));
        }
        let sha256 = program.digest().into();
        let info = ToolInfo {
            name: described.name,
            description: described.summary,
            schema,
            effects: shape.effects,
            sha256,
        };
        Ok(Self {
            info,
            imports: shape.imports,
            code: code.into(),
        })
    }

    pub(super) fn check_grants(&self, label: &str, granted: &[Effect]) -> Result<(), Error> {
        if self
            .info
            .effects
            .iter()
            .all(|effect| granted.contains(effect))
        {
            return Ok(());
        }
        Err(Error::NotGranted {
            component: label.into(),
            tool: self.info.name.clone(),
            needed: self.info.effects.clone(),
        })
    }
}
