//! Writes the `generate!` macro, with all of the WIT as one literal in it.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let mut wit = String::new();
    for (package, body) in files(Path::new("."))? {
        if wit.is_empty() {
            wit = format!("package {package};\n");
        }
        wit += &body;
    }
    for (package, body) in files(Path::new("deps"))? {
        wit += &format!("package {package} {{\n{body}}}\n");
    }
    let template = fs::read_to_string("src/generate.rs")?;
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?);
    fs::write(
        out.join("generate.rs"),
        template.replace("\"THE WIT\"", &format!("{wit:?}")),
    )
}

/// Of each WIT file in a folder, its package's name and what follows that.
fn files(folder: &Path) -> io::Result<Vec<(String, String)>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "wit") {
            let text = format!("\n{}", fs::read_to_string(path)?);
            let parts = text
                .split_once("\npackage ")
                .and_then(|(_, rest)| rest.split_once(';'));
            let (package, body) = parts.ok_or(io::ErrorKind::InvalidData)?;
            files.push((package.into(), body.into()));
        }
    }
    files.sort();
    Ok(files)
}
