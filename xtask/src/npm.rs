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
    // It does not depend on the addons. Their names are not registered, so npm would install the
    // package of whoever registered one.
    let manifest = compile(root, "bindings/node", &library)?;
    pack(&library, &manifest, output)?;

    let name = format!("filecell-{os}-{cpu}");
    let platform = staging.join(&name);
    start_package(root, &platform)?;
    copy_stripped(addon, &platform.join("filecell.node"))?;
    let mut manifest = json!({
        "name": name,
        "version": VERSION,
        "description": "The native part of filecell",
        "license": manifest["license"],
        "main": "filecell.node",
    });
    limit_to_platform(&mut manifest, (os, cpu));
    pack(&platform, &manifest, output)?;

    // The plugin carries the other two, so that it is one install and needs no registry.
    let plugin = staging.join("filecell-openclaw");
    let mut manifest = compile(root, "integrations/openclaw", &plugin)?;
    let description = format!("{:#}\n", plugin_description(root)?);
    fs::write(plugin.join("openclaw.plugin.json"), description)?;
    fs::create_dir(plugin.join("node_modules"))?;
    fs::rename(library, plugin.join("node_modules/filecell"))?;
    fs::rename(platform, plugin.join("node_modules").join(&name))?;
    manifest["dependencies"] = json!({ "filecell": VERSION, name: VERSION });
    manifest["bundleDependencies"] = json!(["filecell", format!("filecell-{os}-{cpu}")]);
    limit_to_platform(&mut manifest, (os, cpu));
    pack(&plugin, &manifest, output)
}

fn limit_to_platform(manifest: &mut Value, (os, cpu): Platform) {
    manifest["os"] = json!([os]);
    manifest["cpu"] = json!([cpu]);
    if os == "linux" {
        manifest["libc"] = json!(["glibc"]);
    }
}

/// OpenClaw needs every tool's name in this file, so the built-in ones are added from the host's list.
fn plugin_description(root: &Path) -> anyhow::Result<Value> {
    let read = |path: &str| -> anyhow::Result<Value> {
        Ok(serde_json::from_slice(&fs::read(root.join(path))?)?)
    };
    let mut description = read("integrations/openclaw/openclaw.plugin.json")?;
    let names = description["contracts"]["tools"].as_array_mut();
    let names = names.context("the plugin names no tools")?;
    let built_in = read("host/library/src/registry/manifests.json")?;
    for tool in built_in["tools"].as_array().into_iter().flatten() {
        let name = tool["name"].as_str().context("a tool has no name")?;
        names.push(format!("filecell_{name}").into());
    }
    Ok(description)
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
