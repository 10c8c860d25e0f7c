//! Compiled code that a package brings along, so that its first call compiles nothing.

use super::config::config;
use std::sync::OnceLock;
use wasmtime::Engine;
use wasmtime::component::Component;

/// Gives the code for the component with this SHA-256.
type Lookup = fn(&str) -> Option<Vec<u8>>;

static LOOKUP: OnceLock<Lookup> = OnceLock::new();

/// x86-64-v2, which has what WebAssembly's vectors and rounding need.
const X86_FEATURES: [&str; 5] = [
    "has_sse3",
    "has_ssse3",
    "has_sse41",
    "has_sse42",
    "has_popcnt",
];

/// Makes every host in this process ask `lookup` before it compiles a component.
///
/// # Safety
///
/// The bytes are run as machine code. They must be what `precompile_builtins` gave.
#[allow(unsafe_code)]
pub unsafe fn use_precompiled(lookup: Lookup) {
    LOOKUP.get_or_init(|| lookup);
}

/// Whether this program brings the built-in components' code along.
pub(super) fn is_available() -> bool {
    LOOKUP.get().is_some()
}

/// `None` if there is no code for this component, or if it does not fit this processor, this
/// wasmtime or the engine's settings.
pub(super) fn load(engine: &Engine, sha256: &str) -> Option<Component> {
    let code = LOOKUP.get()?(sha256)?;
    // SAFETY: the bytes must be wasmtime's own output, as the caller of `use_precompiled` promised.
    #[allow(unsafe_code)]
    let loaded = unsafe { Component::deserialize(engine, code) };
    loaded
        .inspect_err(|error| {
            tracing::info!("the packaged code does not fit, so it is compiled: {error:#}")
        })
        .ok()
}

/// Compiles for a baseline processor. `target` is the triple that this binary was built for.
pub fn compile(wasm: &[u8], target: &str) -> wasmtime::Result<Vec<u8>> {
    let mut config = config();
    // Naming the target stops Cranelift from using what only this machine has.
    config.target(target)?;
    if cfg!(target_arch = "x86_64") {
        for feature in X86_FEATURES {
            // SAFETY: this engine runs nothing, and one that loads the code checks its processor.
            #[allow(unsafe_code)]
            unsafe {
                config.cranelift_flag_enable(feature);
            }
        }
    }
    Engine::new(&config)?.precompile_component(wasm)
}
