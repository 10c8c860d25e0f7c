//! `cargo components` rebuilds the committed components; `cargo components --check` rebuilds them
//! and compares the bytes. Nothing else in the project needs the `wasm32-wasip2` target.

use crate::sources::{self, Component, TARGET, sha256};
use anyhow::{Context, ensure};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

pub fn run(root: &Path, target_dir: &Path, check: bool) -> anyhow::Result<()> {
    let toolchain = Toolchain::find(root)?;
    let package = |component: &Component| sources::package_name(root, &component.folder);
    let components = sources::components(root)?;
    let variables = crate::c_compiler::environment(root, target_dir)?;
    let build = |words: &[String]| build(root, &toolchain, &variables, words);
    let mut tools = vec!["build".to_owned()];
    for tool in components.iter().filter(|component| !component.is_decoder) {
        tools.push(format!("--package={}", package(tool)?));
    }
    build(&tools)?;
    // Each is a build of its own, so that one's dependencies and features cannot change another's bytes.
    for decoder in components.iter().filter(|component| component.is_decoder) {
        // Their manifests make libraries, for the fuzz targets. One that named both types would
        // get no link-time optimisation.
        let package = format!("--package={}", package(decoder)?);
        build(&["rustc".into(), package, "--crate-type=cdylib".into()])?;
    }
    let mut outputs = Vec::new();
    for component in &components {
        let built = target_dir
            .join(TARGET)
            .join("guest")
            .join(package(component)?.replace('-', "_"))
            .with_extension("wasm");
        outputs.push((component.built.as_str(), fs::read(built)?));
    }
    let built = BTreeMap::from_iter(outputs.iter().map(|(path, wasm)| (*path, sha256(wasm))));
    let record = serde_json::json!({ "sources": sources::digests(root)?, "built": built });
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

/// The Rust that `Cargo.toml` pins for the components.
enum Toolchain {
    /// The one in use is that version.
    Current,
    Rustup(String),
}

impl Toolchain {
    fn find(root: &Path) -> anyhow::Result<Self> {
        let pinned = sources::toolchain(root)?;
        let has_version = |rustc: &mut Command| {
            crate::output(rustc.arg("--version"))
                .is_ok_and(|version| version.split(' ').nth(1) == Some(&pinned))
        };
        if has_version(&mut Command::new("rustc")) {
            return Ok(Self::Current);
        }
        ensure!(
            has_version(Command::new("rustup").args(["run", &pinned, "rustc"])),
            "the components are built with Rust {pinned}; get it with \
             `rustup toolchain install {pinned} --profile minimal --target {TARGET}`"
        );
        Ok(Self::Rustup(pinned))
    }

    fn cargo(&self) -> Command {
        let Self::Rustup(version) = self else {
            return Command::new("cargo");
        };
        let mut command = Command::new("rustup");
        command.args(["run", version, "cargo"]);
        command
    }
}

/// `words` are the cargo command, and its choice of packages.
fn build(
    root: &Path,
    toolchain: &Toolchain,
    variables: &[(String, String)],
    words: &[String],
) -> anyhow::Result<()> {
    let cargo_home = env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cargo")));
    let registries = cargo_home.context("no cargo home")?.join("registry/src");
    let cargo = |arguments: &[&str]| {
        let mut command = toolchain.cargo();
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
    let mut command = cargo(&Vec::from_iter(words.iter().map(String::as_str)));
    command
        .args(["--profile", "guest"])
        .envs(variables.iter().cloned())
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    ensure!(
        command.status()?.success(),
        "the build failed; it needs `rustup target add {TARGET}`"
    );
    Ok(())
}
