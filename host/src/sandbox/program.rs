//! A component's bytes, compiled when first needed, and what its type says that it is.

use super::{Sandbox, cache};
use crate::Effect;
use std::borrow::Cow;
use std::sync::{Arc, OnceLock};
use wasmtime::component::Component;

const PACKAGE: &str = "filecell:tool/";
const MAJOR_VERSION: &str = "1";
const COMPONENT_HEADER: &[u8] = b"\0asm\x0d\0\x01\0";
const CORE_MODULE_HEADER: &[u8] = b"\0asm\x01\0\0\0";

pub(crate) struct Program {
    wasm: Cow<'static, [u8]>,
    digest: OnceLock<String>,
    compiled: OnceLock<Result<Component, String>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum World {
    Tool,
    Decoder,
}

pub(crate) struct Shape {
    pub world: World,
    pub imports: Vec<String>,
    pub effects: Vec<Effect>,
}

impl Program {
    pub fn new(wasm: impl Into<Cow<'static, [u8]>>) -> Arc<Self> {
        Arc::new(Self {
            wasm: wasm.into(),
            digest: OnceLock::new(),
            compiled: OnceLock::new(),
        })
    }

    pub fn digest(&self) -> &str {
        self.digest.get_or_init(|| crate::sha256(&self.wasm))
    }

    /// The work is kept even if the caller gives up on it.
    pub(super) async fn compiled(
        self: &Arc<Self>,
        sandbox: &Arc<Sandbox>,
    ) -> Result<Component, String> {
        if let Some(compiled) = self.compiled.get() {
            return compiled.clone();
        }
        let (program, sandbox) = (self.clone(), sandbox.clone());
        crate::unblock(move || {
            program
                .compiled
                .get_or_init(|| program.compile(&sandbox))
                .clone()
        })
        .await
    }

    fn compile(&self, sandbox: &Sandbox) -> Result<Component, String> {
        if self.wasm.starts_with(CORE_MODULE_HEADER) {
            return Err(
                "it is a core WebAssembly module, not a component; build it with --target wasm32-wasip2"
                    .into(),
            );
        }
        if !self.wasm.starts_with(COMPONENT_HEADER) {
            return Err("it is not a WebAssembly component".into());
        }
        let compiled = cache::compile(
            &sandbox.runtime()?.engine,
            &self.wasm,
            self.digest(),
            sandbox.cache.as_deref(),
        );
        compiled.map_err(|error| format!("it does not compile: {error:#}"))
    }

    pub async fn shape(self: &Arc<Self>, sandbox: &Arc<Sandbox>) -> Result<Shape, String> {
        let component = self.compiled(sandbox).await?;
        let (engine, ty) = (component.engine(), component.component_type());
        let imports: Vec<String> = ty.imports(engine).map(|(name, _)| name.into()).collect();
        let exports: Vec<&str> = ty.exports(engine).map(|(name, _)| name).collect();
        for (_, version) in imports
            .iter()
            .map(String::as_str)
            .chain(exports.iter().copied())
            .filter_map(own_interface)
        {
            if version.split('.').next() != Some(MAJOR_VERSION) {
                return Err(format!(
                    "it was built on version {version:?} of the filecell:tool contract, and this host has major version \
                     {MAJOR_VERSION}; rebuild it on this host's WIT, or use a host of that version"
                ));
            }
        }
        let world = if exports
            .iter()
            .filter_map(|name| own_interface(name))
            .any(|(name, _)| name == "decoding")
        {
            World::Decoder
        } else if exports.contains(&"describe") && exports.contains(&"call") {
            World::Tool
        } else {
            return Err(
                    "it exports neither a tool's describe and call, nor a decoder's filecell:tool/decoding"
                        .into(),
                );
        };
        let asks = |effect: &Effect| {
            imports
                .iter()
                .filter_map(|name| own_interface(name))
                .any(|(name, _)| name == effect.name())
        };
        Ok(Shape {
            world,
            effects: Effect::ALL.into_iter().filter(asks).collect(),
            imports,
        })
    }
}

/// The name and version of an interface of the contract.
fn own_interface(name: &str) -> Option<(&str, &str)> {
    let name = name.strip_prefix(PACKAGE)?;
    Some(name.split_once('@').unwrap_or((name, "")))
}

pub(super) fn unlinkable(error: wasmtime::Error) -> String {
    format!(
        "it needs something that this host does not provide: {error:#}. No configuration can grant that: rebuild it \
         without the import, or use a later filecell"
    )
}
