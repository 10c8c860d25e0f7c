//! Compiled code inside the binary, so that a package's first call compiles nothing.
//!
//! It is never in a file beside the binary: a package may be installed in a workspace. It is kept
//! in Brotli, which makes it a fifth smaller than a package's own Deflate does.

use super::engine::{self, Traps};
use brotli::enc::BrotliEncoderParams;
use wasmtime::Engine;
use wasmtime::component::Component;

/// By the SHA-256 of the component. `build.rs` writes the list.
static PRECOMPILED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/precompiled.rs"));

/// x86-64-v2, which has what WebAssembly's vectors and rounding need.
const X86_FEATURES: [&str; 5] = [
    "has_sse3",
    "has_ssse3",
    "has_sse41",
    "has_sse42",
    "has_popcnt",
];

/// `None` if there is no code for this component, or if it does not fit this processor, this
/// wasmtime or the engine's settings.
pub(super) fn load(engine: &Engine, sha256: &str) -> Option<Component> {
    let &(_, mut packed) = PRECOMPILED.iter().find(|(digest, _)| *digest == sha256)?;
    let mut artifact = Vec::new();
    brotli::BrotliDecompress(&mut packed, &mut artifact).ok()?;
    // SAFETY: the bytes must be wasmtime's own output. They are what `compile` gave when this
    // binary was built, and are trusted as far as the rest of it is.
    #[allow(unsafe_code)]
    let loaded = unsafe { Component::deserialize(engine, artifact) };
    loaded
        .inspect_err(|error| {
            tracing::info!("the packaged code does not fit, so it is compiled: {error:#}")
        })
        .ok()
}

/// Compiles for a baseline processor of this architecture, and compresses the result.
pub(crate) fn compile(wasm: &[u8], traps: Traps) -> wasmtime::Result<Vec<u8>> {
    let mut config = engine::config(traps);

    // Naming the target stops Cranelift from using what only this machine has.
    config.target(env!("FILECELL_TARGET"))?;
    if cfg!(target_arch = "x86_64") {
        for feature in X86_FEATURES {
            // SAFETY: this engine runs nothing, and one that loads the code checks its processor.
            #[allow(unsafe_code)]
            unsafe {
                config.cranelift_flag_enable(feature);
            }
        }
    }
    let artifact = Engine::new(&config)?.precompile_component(wasm)?;
    // Past 9 it is many times slower, which only a release's size limit is worth. The window is the
    // format's largest.
    let parameters = BrotliEncoderParams {
        quality: if cfg!(debug_assertions) { 5 } else { 10 },
        lgwin: 24,
        ..Default::default()
    };
    let mut packed = Vec::new();
    brotli::BrotliCompress(&mut artifact.as_slice(), &mut packed, &parameters)?;
    Ok(packed)
}
