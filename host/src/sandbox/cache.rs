//! Compiled code on disk: the artifact, then its CRC-32. The cache only ever saves time: whatever
//! is wrong with it is reported, and the component is compiled instead.

use crate::state;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use wasmtime::Engine;
use wasmtime::component::Component;

/// Each release and each build of a tool adds entries.
const MAX_BYTES: u64 = 1 << 30;

pub(super) fn compile(
    engine: &Engine,
    wasm: &[u8],
    digest: &str,
    folder: Option<&Path>,
) -> wasmtime::Result<Component> {
    let unusable = |folder: &Path, error: io::Error| {
        tracing::warn!("the compile cache {folder:?} is not used, so starts are slower: {error}")
    };
    let Some(folder) = folder.filter(|folder| {
        prepare(folder)
            .map_err(|error| unusable(folder, error))
            .is_ok()
    }) else {
        return Component::from_binary(engine, wasm);
    };
    let mut settings = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut settings);
    let name = format!("{digest}-{:016x}.cwasm", settings.finish());
    let path = folder.join(&name);
    if let Ok(component) = load(engine, &path) {
        return Ok(component);
    }
    // Processes that start together compile once between them.
    let turn = state::private()
        .write(true)
        .create(true)
        .open(path.with_extension("lock"));
    let _turn = turn.and_then(|file| file.lock().map(|()| file));
    match load(engine, &path) {
        Ok(component) => return Ok(component),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
        Err(error) => {
            tracing::warn!(
                "the compile cache entry {path:?} is damaged, and is made again: {error}"
            )
        }
    }
    let component = Component::from_binary(engine, wasm)?;
    if let Err(error) = store(folder, &name, &component.serialize()?).and_then(|()| prune(folder)) {
        unusable(folder, error);
    }
    Ok(component)
}

fn prepare(folder: &Path) -> io::Result<()> {
    state::make_folder(folder)?;
    let metadata = fs::metadata(folder)?;
    if metadata.uid() != rustix::process::geteuid().as_raw() || metadata.mode() & 0o022 != 0 {
        return Err(io::Error::other(
            "another user can write to it, and it holds machine code",
        ));
    }
    Ok(())
}

#[allow(unsafe_code)]
fn load(engine: &Engine, path: &Path) -> io::Result<Component> {
    let stored = fs::read(path)?;
    let intact = stored
        .split_last_chunk()
        .filter(|(artifact, sum)| crc32fast::hash(artifact).to_le_bytes() == **sum);
    let (artifact, _) = intact.ok_or_else(|| io::Error::other("its checksum is wrong"))?;
    // SAFETY: the bytes must be wasmtime's own output. Only this user can write to the folder, no
    // tool can reach it, and the checksum rules out damage.
    unsafe { Component::deserialize(engine, artifact) }
        .map_err(|error| io::Error::other(format!("{error:#}")))
}

fn store(folder: &Path, name: &str, artifact: &[u8]) -> io::Result<()> {
    let draft = format!("{}.tmp", uuid::Uuid::now_v7().simple());
    let mut file = state::make_file(folder, &draft)?;
    let written = file
        .write_all(artifact)
        .and_then(|()| file.write_all(&crc32fast::hash(artifact).to_le_bytes()));
    written
        .and_then(|()| fs::rename(folder.join(&draft), folder.join(name)))
        .inspect_err(|_| {
            let _ = fs::remove_file(folder.join(&draft));
        })
}

/// Drops the entries that were used longest ago. The folder may hold others' files, which stay.
fn prune(folder: &Path) -> io::Result<()> {
    let is_entry = |name: &str| {
        let parts = name
            .strip_suffix(".cwasm")
            .and_then(|stem| stem.split_once('-'));
        parts.is_some_and(|(digest, settings)| (digest.len(), settings.len()) == (64, 16))
    };
    let mut entries: Vec<_> = fs::read_dir(folder)?
        .filter_map(|entry| {
            entry
                .ok()
                .filter(|entry| entry.file_name().to_str().is_some_and(is_entry))
        })
        .filter_map(|entry| Some((entry.metadata().ok()?, entry.path())))
        .collect();
    entries.sort_by_key(|(file, _)| std::cmp::Reverse(file.atime().max(file.mtime())));
    let mut total = 0;
    for (file, path) in entries {
        total += file.len();
        if total > MAX_BYTES {
            // Another process may be pruning too.
            let _ = (
                fs::remove_file(&path),
                fs::remove_file(path.with_extension("lock")),
            );
        }
    }
    Ok(())
}
