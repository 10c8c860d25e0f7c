//! The npm tarballs: `filecell`, the addon for this platform, and the OpenClaw plugin.

use crate::packages::{VERSION, copy_stripped, start_package};
use anyhow::Context;
use serde_json::{Map, Value, json};
use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::Path;
use std::process::Command;

/// A system and an architecture.
type Platform = (&'static str, &'static str);

/// Each as Rust names it, and then as Node does.
const PLATFORMS: [(Platform, Platform); 4] = [
    (("linux", "x86_64"), ("linux", "x64")),
    (("linux", "aarch64"), ("linux", "arm64")),
    (("macos", "x86_64"), ("darwin", "x64")),
    (("macos", "aarch64"), ("darwin", "arm64")),
];

pub fn pack_all(root: &Path, addon: &Path, staging: &Path, output: &Path) -> anyhow::Result<()> {
    let (_, (os, cpu)) = PLATFORMS
        .into_iter()
        .find(|(platform, _)| *platform == (OS, ARCH))
        .context("there is no npm package for this platform")?;

    let library = staging.join("filecell");
    let mut manifest = compile(root, "bindings/node", &library)?;
    let addons = PLATFORMS.map(|(_, (os, cpu))| (format!("filecell-{os}-{cpu}"), json!(VERSION)));
    manifest["optionalDependencies"] = Map::from_iter(addons).into();
    pack(&library, &manifest, output)?;

    let name = format!("filecell-{os}-{cpu}");
    let platform = staging.join(&name);
    start_package(root, &platform)?;
    copy_stripped(addon, &platform.join("filecell.node"))?;
    let manifest = json!({
        "name": name,
        "version": VERSION,
        "description": "The native part of filecell",
        "license": manifest["license"],
        "main": "filecell.node",
        "os": [os],
        "cpu": [cpu],
    });
    pack(&platform, &manifest, output)?;

    // The plugin carries the other two, so that it is one install and needs no registry.
    let plugin = staging.join("filecell-openclaw");
    let mut manifest = compile(root, "integrations/openclaw", &plugin)?;
    fs::copy(
        root.join("integrations/openclaw/openclaw.plugin.json"),
        plugin.join("openclaw.plugin.json"),
    )?;
    fs::create_dir(plugin.join("node_modules"))?;
    fs::rename(library, plugin.join("node_modules/filecell"))?;
    fs::rename(platform, plugin.join("node_modules").join(&name))?;
    manifest["dependencies"] = json!({ "filecell": VERSION, name: VERSION });
    manifest["bundleDependencies"] = json!(["filecell", format!("filecell-{os}-{cpu}")]);
    manifest["os"] = json!([os]);
    manifest["cpu"] = json!([cpu]);
    pack(&plugin, &manifest, output)
}

/// Compiles a TypeScript package into `folder`, and gives its manifest as it is to be published.
fn compile(root: &Path, source: &str, folder: &Path) -> anyhow::Result<Value> {
    let source = root.join(source);
    start_package(root, folder)?;
    crate::run(npm(&source).args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"]))?;
    // Into the source folder, where the plugin finds the library's types.
    let compiled = source.join("dist");
    if compiled.exists() {
        fs::remove_dir_all(&compiled)?;
    }
    crate::run(npm(&source).args(["exec", "--", "tsc"]))?;
    crate::run(Command::new("cp").arg("-R").args([&compiled, folder]))?;
    let mut manifest: Map<String, Value> =
        serde_json::from_slice(&fs::read(source.join("package.json"))?)?;
    manifest.remove("devDependencies");
    manifest.insert("version".into(), VERSION.into());
    Ok(manifest.into())
}

fn pack(folder: &Path, manifest: &Value, output: &Path) -> anyhow::Result<()> {
    fs::write(folder.join("package.json"), format!("{manifest:#}\n"))?;
    crate::run(npm(folder).args(["pack", "--pack-destination"]).arg(output))
}

fn npm(folder: &Path) -> Command {
    let mut command = Command::new("npm");
    command
        .current_dir(folder)
        .args(["--loglevel=error", "--no-update-notifier"]);
    command
}
