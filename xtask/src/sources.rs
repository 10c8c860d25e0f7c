//! Which components are committed, and the digest of everything that each is built from.
//! The freshness test compiles this same file.

use sha2::{Digest, Sha256};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// Where each build records the digests of the sources, and of what it made from them.
pub const RECORD: &str = "host/components/sources.json";

/// Test guests, by the folder of the crate and the name of the committed file.
const TEST_GUESTS: [(&str, &str); 5] = [
    ("examples/ar_decoder", "ar"),
    ("tests/guests/hostile", "hostile"),
    ("tests/guests/planted", "planted"),
    ("tests/guests/probe", "probe"),
    ("tests/guests/rogue_decoder", "rogue_decoder"),
];

/// What `filecell tool new` writes, as one file that the command can embed when it is packaged.
pub const SCAFFOLD: &str = "host/cli/src/scaffold.json";
const SCAFFOLD_FOLDERS: [&str; 5] = [
    "wit",
    "guest-tools/sdk",
    "guest-tools/decoder_sdk",
    "guest-tools/document",
    "guest-tools/templates",
];

pub struct Component {
    /// Of its crate.
    pub folder: String,
    /// The committed file.
    pub built: String,
    /// Its crate is a library, which the fuzz targets use too.
    pub is_decoder: bool,
}

/// Every crate in `guest-tools/tools` and `guest-tools/decoders`, and the test guests.
pub fn components(root: &Path) -> anyhow::Result<Vec<Component>> {
    let test_guest = |(folder, name): (&str, &str)| Component {
        folder: folder.into(),
        built: format!("tests/guests/built/{name}.wasm"),
        is_decoder: false,
    };
    let mut all = Vec::from(TEST_GUESTS.map(test_guest));
    for kind in ["tools", "decoders"] {
        for entry in fs::read_dir(root.join("guest-tools").join(kind))? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            // These are so large that they have crates to themselves.
            let holder = match &*name {
                "pdf" => "pdf",
                "write_file" | "edit_file" | "copy_file" => "writers",
                _ => kind,
            };
            all.extend((!name.starts_with('.')).then(|| Component {
                folder: format!("guest-tools/{kind}/{name}"),
                built: format!("host/components/{holder}/{name}.wasm"),
                is_decoder: kind == "decoders",
            }));
        }
    }
    all.sort_by(|a, b| a.folder.cmp(&b.folder));
    Ok(all)
}

pub const TARGET: &str = "wasm32-wasip2";
pub const RUSTFLAGS: [&str; 1] = ["-Ctarget-feature=+simd128"];

/// For SQLite. It has no operating system but the one that `query_table` gives it.
pub const SQLITE_FLAGS: &str = "-DSQLITE_OS_OTHER -DSQLITE_TEMP_STORE=3 -DSQLITE_OMIT_LOAD_EXTENSION \
    -DSQLITE_OMIT_WAL -DSQLITE_OMIT_SHARED_CACHE -DSQLITE_ENABLE_MATH_FUNCTIONS -DSQLITE_ENABLE_PERCENTILE \
    -DSQLITE_MAX_COLUMN=16384 -USQLITE_ENABLE_DBSTAT_VTAB -USQLITE_ENABLE_STAT4";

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

/// The version of Zig that compiles the C in them.
pub fn zig(root: &Path) -> anyhow::Result<String> {
    let manifest = read_toml(&root.join("Cargo.toml"))?;
    Ok(manifest["workspace"]["metadata"]["components"]["zig"]
        .clone()
        .try_into()?)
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
    for Component { folder, built, .. } in &components(root)? {
        let mut hash = Sha256::new();
        hash.update(format!(
            "{} {} {toolchain} {TARGET} {RUSTFLAGS:?}",
            workspace["profile"]["guest"], workspace["workspace"]["package"]
        ));
        let mut files = BTreeMap::new();
        collect(&root.join("wit"), "wit", &mut files)?;
        collect_crate(&root.join(folder), &mut files)?;
        files.retain(|name, _| !name.ends_with(".md") && !name.contains("/tests/"));
        hash.update(serde_json::to_string(&files)?);
        let mut locked = BTreeSet::new();
        collect_locked(&lock, &package_name(root, folder)?, &mut locked);
        hash.update(serde_json::to_string(&locked)?);
        if locked.iter().any(|id| id.starts_with("libsqlite3-sys ")) {
            hash.update(zig(root)? + SQLITE_FLAGS);
        }
        digests.insert(built.clone(), hex::encode(hash.finalize()));
    }
    Ok(digests)
}

pub fn scaffold(root: &Path) -> anyhow::Result<String> {
    let mut files = BTreeMap::new();
    for folder in SCAFFOLD_FOLDERS {
        collect(&root.join(folder), folder, &mut files)?;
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
