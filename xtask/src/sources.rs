//! Which components are committed, and the digest of everything that each is built from.
//! The freshness test compiles this same file.

use sha2::{Digest, Sha256};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// Where each build records the digests of the sources, and of what it made from them.
pub const RECORD: &str = "host/components/sources.json";

/// The folder of each crate, and the committed file. These are one cargo build.
pub const TOOLS: &[(&str, &str)] = &[
    ("guest-tools/read", "host/components/read.wasm"),
    ("guest-tools/list_files", "host/components/list_files.wasm"),
    (
        "guest-tools/attach_file",
        "host/components/attach_file.wasm",
    ),
    ("guest-tools/search", "host/components/search.wasm"),
    ("guest-tools/write_file", "host/components/write_file.wasm"),
    ("guest-tools/edit_file", "host/components/edit_file.wasm"),
    ("guest-tools/move_file", "host/components/move_file.wasm"),
    (
        "guest-tools/delete_file",
        "host/components/delete_file.wasm",
    ),
    (
        "guest-tools/undo_change",
        "host/components/undo_change.wasm",
    ),
    ("examples/ar_decoder", "tests/guests/built/ar.wasm"),
    ("tests/frozen/api_v1/tool", "tests/guests/built/api_v1.wasm"),
    ("tests/guests/hostile", "tests/guests/built/hostile.wasm"),
    ("tests/guests/probe", "tests/guests/built/probe.wasm"),
    (
        "tests/guests/rogue_decoder",
        "tests/guests/built/rogue_decoder.wasm",
    ),
    ("guest-tools/resolver", "host/components/resolver.wasm"),
    ("tests/guests/planted", "tests/guests/built/planted.wasm"),
];

/// Each is a build of its own, so that one's dependencies and features cannot change another's bytes.
pub const DECODERS: &[(&str, &str)] = &[
    ("guest-tools/decoders/pdf", "host/components/pdf.wasm"),
    ("guest-tools/decoders/image", "host/components/image.wasm"),
    ("guest-tools/decoders/office", "host/components/office.wasm"),
    (
        "guest-tools/decoders/archive",
        "host/components/archive.wasm",
    ),
];

/// What `filecell tool new` writes, as one file that the host can embed when it is packaged.
pub const SCAFFOLD: &str = "host/components/scaffold.json";
const SCAFFOLD_FOLDERS: [&str; 5] = [
    "guest-tools/sdk",
    "guest-tools/template",
    "guest-tools/decoder_template",
    "guest-tools/python_template",
    "guest-tools/javascript_template",
];

pub const TARGET: &str = "wasm32-wasip2";
pub const RUSTFLAGS: [&str; 1] = ["-Ctarget-feature=+simd128"];

pub fn read_toml(path: &Path) -> anyhow::Result<toml::Table> {
    Ok(fs::read_to_string(path)?.parse()?)
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The version of Rust that builds the components.
pub fn toolchain(root: &Path) -> anyhow::Result<String> {
    let manifest = read_toml(&root.join("Cargo.toml"))?;
    let pinned = &manifest["workspace"]["metadata"]["components"]["toolchain"];
    Ok(pinned.clone().try_into()?)
}

pub fn package_name(root: &Path, folder: &str) -> anyhow::Result<String> {
    let manifest = read_toml(&root.join(folder).join("Cargo.toml"))?;
    Ok(manifest["package"]["name"]
        .as_str()
        .unwrap_or_default()
        .into())
}

/// The digest of each committed component's sources, by its file.
pub fn digests(root: &Path) -> anyhow::Result<BTreeMap<String, String>> {
    let workspace = read_toml(&root.join("Cargo.toml"))?;
    let lock = read_toml(&root.join("Cargo.lock"))?;
    let toolchain = toolchain(root)?;
    let mut digests = BTreeMap::new();
    for (folder, built) in TOOLS.iter().chain(DECODERS) {
        let mut hash = Sha256::new();
        hash.update(format!(
            "{} {} {toolchain} {TARGET} {RUSTFLAGS:?}",
            workspace["profile"]["guest"], workspace["workspace"]["package"]
        ));
        let mut files = BTreeMap::new();
        collect(&root.join("wit"), "wit", &mut files)?;
        collect_crate(&root.join(folder), &mut files)?;
        files.retain(|name, _| !name.ends_with(".md"));
        hash.update(serde_json::to_string(&files)?);
        let mut locked = BTreeSet::new();
        collect_locked(&lock, &package_name(root, folder)?, &mut locked);
        hash.update(serde_json::to_string(&locked)?);
        digests.insert((*built).into(), hex::encode(hash.finalize()));
    }
    Ok(digests)
}

pub fn scaffold(root: &Path) -> anyhow::Result<String> {
    let mut files = BTreeMap::new();
    for folder in SCAFFOLD_FOLDERS {
        collect(
            &root.join(folder),
            folder.trim_start_matches("guest-tools/"),
            &mut files,
        )?;
    }
    Ok(serde_json::to_string_pretty(&files)? + "\n")
}

fn collect(folder: &Path, label: &str, files: &mut BTreeMap<String, String>) -> anyhow::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (path, name) = (
            entry.path(),
            entry.file_name().to_string_lossy().into_owned(),
        );
        if name.starts_with('.') || name == "target" {
            continue;
        } else if path.is_dir() {
            collect(&path, &format!("{label}/{name}"), files)?;
        } else {
            files.insert(format!("{label}/{name}"), fs::read_to_string(path)?);
        }
    }
    Ok(())
}

/// A crate's files, and those of its path dependencies.
fn collect_crate(folder: &Path, files: &mut BTreeMap<String, String>) -> anyhow::Result<()> {
    let manifest = read_toml(&folder.join("Cargo.toml"))?;
    collect(
        folder,
        manifest["package"]["name"].as_str().unwrap_or_default(),
        files,
    )?;
    let dependencies = manifest
        .get("dependencies")
        .and_then(toml::Value::as_table)
        .into_iter()
        .flat_map(|table| table.values());
    let paths: Vec<PathBuf> = dependencies
        .filter_map(|entry| Some(folder.join(entry.get("path")?.as_str()?)))
        .collect();
    paths.iter().try_for_each(|path| collect_crate(path, files))
}

/// `wanted` is `name` or `name version`, as the lock file writes a dependency.
fn collect_locked(lock: &toml::Table, wanted: &str, locked: &mut BTreeSet<String>) {
    for package in lock["package"].as_array().into_iter().flatten() {
        let text = |key: &str| package[key].as_str().unwrap_or_default();
        let id = format!("{} {}", text("name"), text("version"));
        if (wanted == text("name") || wanted == id) && locked.insert(id) {
            let dependencies = package.get("dependencies").and_then(toml::Value::as_array);
            for dependency in dependencies
                .into_iter()
                .flatten()
                .filter_map(toml::Value::as_str)
            {
                collect_locked(lock, dependency, locked);
            }
        }
    }
}
