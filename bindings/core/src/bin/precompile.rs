//! `precompile FOLDER` writes the compiled code that `build.rs` puts into a package.

use brotli::enc::BrotliEncoderParams;
use std::fs::{self, File};
use std::path::PathBuf;

fn main() -> filecell_bindings::Result<()> {
    let folder = std::env::args_os().nth(1).map(PathBuf::from);
    let folder = folder.ok_or("usage: precompile FOLDER")?;
    // It must be new, so that no code from an earlier build is packaged.
    fs::create_dir(&folder)?;
    // Past quality 9 Brotli is many times slower. The window is the format's largest.
    let parameters = BrotliEncoderParams {
        quality: if cfg!(debug_assertions) { 2 } else { 9 },
        lgwin: 24,
        ..Default::default()
    };
    for compiled in filecell::cli::precompile_builtins(env!("FILECELL_TARGET")) {
        let (sha256, code) = compiled?;
        let mut file = File::create(folder.join(sha256).with_extension("br"))?;
        brotli::BrotliCompress(&mut code.as_slice(), &mut file, &parameters)?;
    }
    Ok(())
}
