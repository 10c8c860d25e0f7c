//! The hidden command with which packaging makes the code that `build.rs` takes in.

use crate::registry::builtin_components;
use crate::sandbox::{Traps, precompile};
use crate::util::sha256;
use std::fs;
use std::path::Path;

pub(super) fn run(root: &Path) -> anyhow::Result<()> {
    for (name, traps) in [("signals", Traps::Signals), ("checks", Traps::Checks)] {
        let folder = root.join(name);
        // It must be new, so that no code from an earlier build is packaged.
        fs::create_dir(&folder)?;
        for wasm in builtin_components() {
            let code = precompile(wasm, traps).map_err(|error| anyhow::anyhow!("{error:#}"))?;
            fs::write(folder.join(sha256(wasm)).with_extension("br"), code)?;
        }
    }
    Ok(())
}
