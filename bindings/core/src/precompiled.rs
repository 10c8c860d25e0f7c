//! Compiled code for the built-in components, so that a package's first call compiles nothing.
//!
//! It is inside the binary, and never in a file beside it: a package may be installed in a
//! workspace. It is in this crate so that adding it does not build the host a second time.

/// In Brotli, by the SHA-256 of the component. `build.rs` writes the list.
static PRECOMPILED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/precompiled.rs"));

pub(crate) fn register() {
    // SAFETY: `unpack` gives what the `precompile` binary wrote when this package was built.
    #[allow(unsafe_code)]
    unsafe {
        filecell::cli::use_precompiled(unpack);
    }
}

fn unpack(sha256: &str) -> Option<Vec<u8>> {
    let &(_, mut packed) = PRECOMPILED.iter().find(|(digest, _)| *digest == sha256)?;
    let mut code = Vec::new();
    brotli::BrotliDecompress(&mut packed, &mut code).ok()?;
    Some(code)
}
