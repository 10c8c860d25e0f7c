//! A component's bytes, compiled when first needed, and what its type says that it is.

use super::engine::{Engine, LoadError};
use crate::grants::Effect;
use filecell_util::{lock, sha256, unblock};
use std::borrow::Cow;
use std::sync::{Arc, Mutex, OnceLock};
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, InstancePre, Linker};

const PACKAGE: &str = "filecell:tool/";
const MAJOR_VERSION: &str = "2";
const COMPONENT_HEADER: &[u8] = b"\0asm\x0d\0\x01\0";
const CORE_MODULE_HEADER: &[u8] = b"\0asm\x01\0\0\0";

pub struct Program {
    pub(super) engine: Arc<Engine>,
    wasm: Cow<'static, [u8]>,
    sha256: OnceLock<String>,
    /// Locked while compiling, so that it is done once. A failure is not kept.
    compiled: Mutex<Option<Component>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum World {
    Tool,
    Decoder,
}

/// What a component's imports and exports say about it.
pub struct Interface {
    pub world: World,
    pub imports: Vec<String>,
    /// The effects that it imports, and so needs grants for.
    pub effects: Vec<Effect>,
    /// It imports `files.resolve`.
    pub resolves: bool,
}

impl Program {
    pub fn new(engine: Arc<Engine>, wasm: impl Into<Cow<'static, [u8]>>) -> Arc<Self> {
        Arc::new(Self {
            engine,
            wasm: wasm.into(),
            sha256: OnceLock::new(),
            compiled: Mutex::default(),
        })
    }

    /// In hex.
    pub fn sha256(&self) -> &str {
        self.sha256.get_or_init(|| sha256(&self.wasm))
    }

    /// The work is kept even if the caller gives up on it.
    pub(super) async fn compiled(self: &Arc<Self>) -> Result<Component, LoadError> {
        let program = self.clone();
        unblock(move || program.compile()).await
    }

    /// Compiles a built-in component now, unless its code has only to be loaded. A failure is left
    /// for its first use to report. Blocks.
    pub fn compile_ahead(&self) {
        if self.engine.must_compile(|| self.sha256().into()) {
            let _ = self.compile();
        }
    }

    fn compile(&self) -> Result<Component, LoadError> {
        let mut compiled = lock(&self.compiled);
        if let Some(component) = &*compiled {
            return Ok(component.clone());
        }
        if self.wasm.starts_with(CORE_MODULE_HEADER) {
            return Err(LoadError::new(
                "it is a core WebAssembly module, not a component; build it with --target wasm32-wasip2",
            ));
        }
        if !self.wasm.starts_with(COMPONENT_HEADER) {
            return Err(LoadError::new("it is not a WebAssembly component"));
        }
        Ok(compiled
            .insert(self.engine.compile(&self.wasm, self.sha256())?)
            .clone())
    }

    /// Resolves the component's imports once, so that a call has only to instantiate it.
    pub(super) async fn link<T>(
        self: &Arc<Self>,
        linker: fn(&wasmtime::Engine) -> wasmtime::Result<Linker<T>>,
    ) -> Result<InstancePre<T>, LoadError> {
        let component = self.compiled().await?;
        linker(component.engine()).and_then(|linker| linker.instantiate_pre(&component)).map_err(|error| {
            LoadError::new(format!(
                "it needs something that this host does not provide: {error:#}. No configuration can \
                 grant that: rebuild it without the import, or use a later filecell"
            ))
        })
    }

    pub async fn interface(self: &Arc<Self>) -> Result<Interface, LoadError> {
        let component = self.compiled().await?;
        let (engine, signature) = (component.engine(), component.component_type());
        let imports: Vec<&str> = signature.imports(engine).map(|(name, _)| name).collect();
        let exports: Vec<&str> = signature.exports(engine).map(|(name, _)| name).collect();
        for (_, version) in contract_interfaces(&imports).chain(contract_interfaces(&exports)) {
            if version.split('.').next() != Some(MAJOR_VERSION) {
                let step = if version.starts_with("1.") {
                    "refresh its SDK from a new `filecell tool new` project, and rebuild it"
                } else {
                    "rebuild it on this host's contract, or use a host of that version"
                };
                return Err(LoadError::new(format!(
                    "it was built on version {version:?} of the filecell:tool contract, and this host has \
                     major version {MAJOR_VERSION}; {step}"
                )));
            }
        }
        let world = if contract_interfaces(&exports).any(|(name, _)| name == "decoding") {
            World::Decoder
        } else if exports.contains(&"describe") && exports.contains(&"call") {
            World::Tool
        } else {
            return Err(LoadError::new(
                "it exports neither a tool's describe and call, nor a decoder's filecell:tool/decoding",
            ));
        };
        let is_imported =
            |effect: &Effect| contract_interfaces(&imports).any(|(name, _)| name == effect.name());
        let effects = Effect::ALL.into_iter().filter(is_imported).collect();
        Ok(Interface {
            world,
            effects,
            resolves: signature.imports(engine).any(|(name, import)| {
                let is_files = contract_interfaces(&[name]).any(|(name, _)| name == "files");
                is_files && matches!(&import.ty, ComponentItem::ComponentInstance(files) if files.get_export(engine, "resolve").is_some())
            }),
            imports: imports.iter().copied().map(String::from).collect(),
        })
    }
}

/// The name and version of each interface that is part of the contract.
fn contract_interfaces<'a>(names: &[&'a str]) -> impl Iterator<Item = (&'a str, &'a str)> {
    names
        .iter()
        .filter_map(|name| name.strip_prefix(PACKAGE))
        .map(|name| name.split_once('@').unwrap_or((name, "")))
}

pub(super) fn wrong_exports(error: wasmtime::Error) -> LoadError {
    LoadError::new(format!("its exports are not the contract's: {error:#}"))
}
