//! The components that ship inside the host.
//!
//! What each says about itself is kept in `manifests.json`, so that listing the tools, or telling a
//! text file from a document, compiles nothing. A test holds that file to the components.

use super::tool::{Manifest, Tool};
use crate::error::Error;
use crate::limits::{Limit, Limits};
use crate::sandbox::{Abilities, Decoder, Engine, Program, ToolCode};
use filecell_components_decoders::DECODERS;
use filecell_components_pdf::PDF;
pub(super) use filecell_components_tools::RESOLVER;
use filecell_components_tools::TOOLS;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Those that a model is likely to need first. The PDF decoder takes longest to compile by far.
const LIKELY: [&str; 7] = [
    "read",
    "pdf",
    "list_files",
    "image",
    "office",
    "search",
    "attach_file",
];

/// The limits that a tool has the value of another for.
fn borrowed_limits(tool: &str) -> &'static [(Limit, Limit)] {
    // It holds a document's content, as a decoder does.
    const MEMORY: (Limit, Limit) = (Limit::Memory, Limit::DecoderMemory);
    match tool {
        "query_table" | "edit_file" => &[MEMORY],
        // A zip is as large as the files that it is made of.
        "copy_file" => &[MEMORY, (Limit::Write, Limit::Unpacked)],
        _ => &[],
    }
}

const MANIFESTS: &str = include_str!("manifests.json");

/// By name, in the order in which they are tried.
fn decoders() -> impl Iterator<Item = (&'static str, &'static [u8])> {
    [("pdf", PDF)].into_iter().chain(DECODERS.iter().copied())
}

/// In the order of [`TOOLS`] and [`decoders`].
#[derive(Default, Deserialize, Serialize)]
struct Manifests {
    tools: Vec<Manifest>,
    decoders: Vec<Abilities>,
}

pub fn is_builtin(name: &str) -> bool {
    TOOLS.iter().any(|(builtin, _)| *builtin == name)
}

pub fn builtin_components() -> impl Iterator<Item = &'static [u8]> {
    TOOLS
        .iter()
        .copied()
        .chain(decoders())
        .map(|(_, wasm)| wasm)
        .chain([RESOLVER])
}

/// It outlasts the settings, so that a reload compiles nothing and makes no second spare instance.
pub(crate) struct BuiltinCode {
    pub(super) tools: Vec<Arc<Tool>>,
    decoders: Vec<(&'static str, Arc<Program>, Abilities)>,
}

impl BuiltinCode {
    pub fn new(engine: &Arc<Engine>) -> Result<Self, Error> {
        let manifests: Manifests =
            serde_json::from_str(MANIFESTS).map_err(|error| Error::Component {
                component: "the built-in components".into(),
                reason: error.to_string(),
            })?;
        let program = |wasm: &'static [u8]| Program::new(engine.clone(), wasm);
        let tools = TOOLS
            .iter()
            .zip(manifests.tools)
            .map(|((name, wasm), manifest)| Tool {
                manifest,
                borrowed_limits: borrowed_limits(name),
                limits: Limits::new(),
                code: ToolCode::builtin(program(wasm)).into(),
            });
        let decoders = decoders()
            .zip(manifests.decoders)
            .map(|((name, wasm), abilities)| (name, program(wasm), abilities));
        Ok(Self {
            tools: tools.map(Arc::new).collect(),
            decoders: decoders.collect(),
        })
    }

    /// Whether or not the host offers it.
    pub fn tool(&self, name: &str) -> Option<&Tool> {
        self.tools
            .iter()
            .map(Arc::as_ref)
            .find(|tool| tool.name() == name)
    }

    pub fn likely_programs(&self) -> Vec<Arc<Program>> {
        let tools = self
            .tools
            .iter()
            .map(|tool| (tool.name(), tool.code().program()));
        let decoders = self
            .decoders
            .iter()
            .map(|(name, program, _)| (*name, program));
        let all = tools.chain(decoders);
        let named = |wanted| all.clone().find(|(name, _)| *name == wanted);
        let likely = LIKELY.into_iter().filter_map(named);
        likely.map(|(_, program)| program.clone()).collect()
    }

    pub(super) fn decoders(&self) -> impl Iterator<Item = Decoder> {
        self.decoders.iter().map(|(name, program, abilities)| {
            Decoder::new(name, program.clone(), abilities.clone(), Limits::new())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::limits::EffectiveLimits;
    use crate::registry::{Component, Loaded};

    /// Loads each as a third party's would be, so they also pass every check that those must.
    #[tokio::test]
    async fn the_manifests_are_what_the_components_say() {
        // The cache that the end-to-end tests use, beside this binary's folder.
        let cache = std::env::current_exe()
            .unwrap()
            .ancestors()
            .nth(3)
            .unwrap()
            .join("tmp/cache/filecell");
        let engine = Arc::new(Engine::new(1, Some(cache)));
        let limits = EffectiveLimits::for_host(&Limits::new());
        let mut manifests = Manifests::default();
        for (name, wasm) in TOOLS.iter().copied().chain(decoders()) {
            match Loaded::from_component(Component::bytes(name, wasm), &engine, &limits)
                .await
                .unwrap()
            {
                Loaded::Tool { tool, .. } => {
                    assert_eq!(tool.name(), name);
                    manifests.tools.push(tool.manifest);
                }
                Loaded::Decoder { decoder, .. } => {
                    manifests.decoders.push(decoder.abilities().clone())
                }
            }
        }
        let actual = serde_json::to_string_pretty(&manifests).unwrap() + "\n";
        if std::env::var_os("UPDATE_MANIFESTS").is_some() {
            let path = concat!(env!("CARGO_MANIFEST_DIR"), "/src/registry/manifests.json");
            return std::fs::write(path, actual).unwrap();
        }
        assert!(
            actual == MANIFESTS,
            "run `UPDATE_MANIFESTS=1 cargo test --package filecell-host manifests`"
        );
    }
}
