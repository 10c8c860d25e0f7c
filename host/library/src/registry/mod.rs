//! The tools and decoders that a host has, and the checks that each passes to be among them.

mod builtin;
mod component;
mod decoy;
mod formats;
mod load;
mod tool;

pub(crate) use builtin::BuiltinCode;
pub use builtin::builtin_components;
pub use builtin::is_builtin;
pub use component::Component;
pub use decoy::decoy_warning;
pub use load::Loaded;
pub(crate) use tool::Tool;
pub use tool::ToolInfo;

use crate::error::Error;
use crate::grants::Effect;
use crate::limits::EffectiveLimits;
use crate::sandbox::{Decoders, Engine, LoadError};
use std::collections::BTreeMap;
use std::sync::Arc;

/// Which built-in tools a host has, besides those that only read and attach.
#[derive(Clone, Copy, Default)]
pub(crate) struct Builtins {
    pub allow_write: bool,
    pub allow_manage: bool,
    /// None at all, for trying a component alone, whatever its name.
    pub are_left_out: bool,
}

impl Builtins {
    fn allow(self, effect: Effect) -> bool {
        match effect {
            Effect::Attach => true,
            Effect::Write => self.allow_write,
            Effect::Move | Effect::Delete | Effect::Undo => self.allow_manage,
        }
    }
}

/// What the operator asked to have loaded.
#[derive(Default)]
pub(crate) struct RegistryOptions {
    pub builtins: Builtins,
    pub components: Vec<Component>,
    /// By the name of the tool.
    pub grants: BTreeMap<String, Vec<Effect>>,
}

pub(crate) struct Registry {
    pub tools: Vec<Arc<Tool>>,
    /// Third parties' come first, so that one can take a format over.
    pub decoders: Arc<Decoders>,
}

impl Registry {
    /// Compiles and checks third parties' components. Built-in ones wait for their first use.
    pub async fn load(
        options: RegistryOptions,
        engine: &Arc<Engine>,
        builtin_code: &BuiltinCode,
        limits: &EffectiveLimits,
    ) -> Result<Self, Error> {
        let RegistryOptions {
            builtins,
            components,
            grants,
        } = options;
        let is_granted = |tool: &Tool| {
            let granted = grants.get(tool.name()).map_or(&[][..], Vec::as_slice);
            tool.effects().iter().all(|effect| granted.contains(effect))
        };
        let mut tools = builtin_code.tools.clone();
        let has_builtins = !builtins.are_left_out;
        let is_allowed = |tool: &Tool| tool.effects().iter().all(|effect| builtins.allow(*effect));
        tools.retain(|tool| has_builtins && (is_allowed(tool) || is_granted(tool)));

        let mut decoders = Vec::new();
        for component in components {
            let label = component.label();
            let tool = match Loaded::from_component(component, engine, limits).await? {
                Loaded::Tool { tool, .. } => tool,
                Loaded::Decoder { decoder, .. } => {
                    decoders.push(decoder);
                    continue;
                }
            };
            let name = tool.name();
            if (has_builtins && is_builtin(name)) || tools.iter().any(|other| other.name() == name)
            {
                let reason = format!(
                    "its name {name:?} is a duplicate: another tool has it. Remove its --tool flag or \
                     [[tool]] entry, or rename it"
                );
                return Err(Error::Component {
                    component: label,
                    reason,
                });
            }
            if !is_granted(&tool) {
                return Err(Error::NotGranted {
                    component: label,
                    tool: name.into(),
                    needed: tool.effects().into(),
                });
            }
            if has_builtins && let Some(warning) = decoy_warning(name) {
                tracing::warn!("{warning}");
            }
            tools.push(tool.into());
        }
        for name in grants.keys() {
            if !is_builtin(name) && tools.iter().all(|tool| tool.name() != name) {
                return Err(Error::setting(
                    format!("the grant for {name:?}"),
                    "no tool has that name",
                ));
            }
        }
        if let Some(sentence) = formats::sentence(&decoders)
            && let Some(read) = tools
                .iter_mut()
                .find(|tool| has_builtins && tool.name() == "read")
        {
            Arc::make_mut(read).manifest.description += &sentence;
        }
        decoders.extend(builtin_code.decoders());
        Ok(Self {
            tools,
            decoders: Decoders::new(decoders, limits).into(),
        })
    }

    /// Whether any tool can change a file.
    pub fn needs_history(&self) -> bool {
        let mut effects = self.tools.iter().flat_map(|tool| tool.effects());
        effects.any(|effect| *effect != Effect::Attach)
    }

    /// Compiles everything that has not been compiled yet.
    pub async fn prepare(&self) -> Result<(), Error> {
        let cannot_load = |name: &str, error: LoadError| Error::Component {
            component: name.into(),
            reason: error.reason,
        };
        for tool in &self.tools {
            tool.code()
                .prepare()
                .await
                .map_err(|error| cannot_load(tool.name(), error))?;
        }
        for decoder in self.decoders.iter() {
            decoder
                .prepare()
                .await
                .map_err(|error| cannot_load(decoder.name(), error))?;
        }
        Ok(())
    }
}
