//! `cargo components` rebuilds the committed components; `cargo components --check` rebuilds them
//! and compares the bytes. Nothing else in the project needs the `wasm32-wasip2` target.

use crate::sources;
use anyhow::{Context, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const TARGET: &str = "wasm32-wasip2";

pub fn run(root: &Path, target_dir: &Path, check: bool) -> anyhow::Result<()> {
    let mut outputs = Vec::new();
    for group in sources::GROUPS {
        let packages = group
            .iter()
            .map(|(folder, _)| sources::package_name(root, folder))
            .collect::<Result<Vec<_>, _>>()?;
        build(root, &packages)?;
        for (package, (_, committed)) in packages.iter().zip(group) {
            let built = target_dir
                .join(TARGET)
                .join("guest")
                .join(package.replace('-', "_"))
                .with_extension("wasm");
            outputs.push((*committed, fs::read(built)?));
        }
    }
    let rustc = String::from_utf8(Command::new("rustc").arg("--version").output()?.stdout)?;
    let record = serde_json::json!({ "digests": sources::digests(root)?, "rustc": rustc.trim() });
    outputs.push((sources::RECORD, format!("{record:#}\n").into()));
    outputs.push((sources::SCAFFOLD, sources::scaffold(root)?.into()));
    outputs.retain(|(path, bytes)| fs::read(root.join(path)).ok().as_ref() != Some(bytes));
    let changed: Vec<_> = outputs.iter().map(|(path, _)| *path).collect();
    ensure!(
        !check || changed.is_empty(),
        "a rebuild gives other bytes for {}",
        changed.join(", ")
    );
    for (path, bytes) in &outputs {
        fs::write(root.join(path), bytes).with_context(|| format!("cannot write {path}"))?;
        println!("wrote {path}");
    }
    if changed.is_empty() {
        println!("every committed component is byte for byte what its sources build");
    }
    Ok(())
}

fn build(root: &Path, packages: &[String]) -> anyhow::Result<()> {
    let cargo_home = env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cargo")));
    let registries = cargo_home.context("no cargo home")?.join("registry/src");
    let cargo = |arguments: &[&str]| {
        let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        command
            .current_dir(root)
            .args(arguments)
            .args(["--locked", "--target", TARGET]);
        command
    };
    ensure!(
        cargo(&["fetch"]).status()?.success(),
        "cargo could not fetch the dependencies"
    );
    // Panic messages hold source paths, which must not depend on the machine. The checkout's own
    // paths are relative already.
    let mut flags: Vec<String> = sources::RUSTFLAGS.map(Into::into).into();
    for registry in fs::read_dir(registries)? {
        flags.push(format!(
            "--remap-path-prefix={}=/crates",
            registry?.path().display()
        ));
    }
    let mut command = cargo(&["build", "--profile", "guest"]);
    command
        .args(packages.iter().flat_map(|name| ["--package", name]))
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    ensure!(
        command.status()?.success(),
        "the build failed; it needs `rustup target add {TARGET}`"
    );
    Ok(())
}
