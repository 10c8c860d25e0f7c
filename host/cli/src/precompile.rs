//! Compiling the built-in components ahead of time, for a package.

use filecell_host::registry::builtin_components;
use filecell_host::sandbox::precompile;
use filecell_util::sha256;

/// The SHA-256 of each built-in component, and its code for a baseline processor of this target.
pub fn precompile_builtins(
    target: &str,
) -> impl Iterator<Item = Result<(String, Vec<u8>), String>> {
    builtin_components().map(move |wasm| match precompile(wasm, target) {
        Ok(code) => Ok((sha256(wasm), code)),
        Err(error) => Err(format!("{error:#}")),
    })
}
