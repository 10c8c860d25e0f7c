//! Lists the compiled code that a package carries: the files in the folder that
//! `FILECELL_PRECOMPILED` names. Without that variable the list is empty.

use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-env-changed=FILECELL_PRECOMPILED");
    println!("cargo::rustc-env=FILECELL_TARGET={}", env::var("TARGET")?);
    let mut entries = String::new();
    if let Some(folder) = env::var_os("FILECELL_PRECOMPILED") {
        println!("cargo::rerun-if-changed={}", folder.display());
        for entry in fs::read_dir(folder)? {
            let path = entry?.path().canonicalize()?;
            let sha256 = path.file_stem().ok_or("a file has no name")?;
            entries += &format!("({sha256:?}, include_bytes!({path:?})),");
        }
    }
    let list = PathBuf::from(env::var("OUT_DIR")?).join("precompiled.rs");
    Ok(fs::write(list, format!("&[{entries}]"))?)
}
