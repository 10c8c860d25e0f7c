//! Compiled code on disk. An entry is wasmtime's artifact followed by its CRC-32.
//!
//! The cache only ever saves time: whatever is wrong with it is reported, and the component is
//! compiled instead.

use filecell_fs::{Dir, Draft, ambient, compiled_code_stem, is_exhaustion};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read};
use std::path::Path;
use wasmtime::Engine;
use wasmtime::component::Component;

/// Each release, and each build of a tool, adds entries.
const MAX_BYTES: u64 = 1 << 30;

pub(super) fn load_or_compile(
    engine: &Engine,
    wasm: &[u8],
    sha256: &str,
    folder: Option<&Path>,
) -> wasmtime::Result<Component> {
    let Some(folder) = folder else {
        return compile(engine, wasm);
    };
    let warn_unused = |error: io::Error| {
        tracing::warn!("the compile cache {folder:?} is not used, so starts are slower: {error}");
    };
    let dir = match open(folder) {
        Ok(dir) => dir,
        Err(error) if is_exhaustion(&error) => return Err(error.into()),
        Err(error) => {
            warn_unused(error);
            return compile(engine, wasm);
        }
    };
    let stem = stem(engine, sha256);
    let name = format!("{stem}.cwasm");
    if let Ok(component) = load(engine, &dir, &name) {
        return Ok(component);
    }

    // Processes that start together compile once between them: one does, and the others load.
    let _lock = dir
        .open_or_create_private(&format!("{stem}.lock"))
        .and_then(|file| file.lock().map(|()| file));
    match load(engine, &dir, &name) {
        Ok(component) => return Ok(component),
        Err(error) if is_exhaustion(&error) => return Err(error.into()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
        Err(error) => {
            let path = folder.join(&name);
            tracing::warn!(
                "the compile cache entry {path:?} is damaged, and is made again: {error}"
            );
        }
    }
    let component = compile(engine, wasm)?;
    if let Err(error) = store(&dir, &name, &component.serialize()?).and_then(|()| prune(&dir)) {
        warn_unused(error);
    }
    Ok(component)
}

/// Whether the folder has an entry for a component. It is not read.
pub(super) fn has(engine: &Engine, sha256: &str, folder: &Path) -> bool {
    let name = format!("{}.cwasm", stem(engine, sha256));
    ambient::metadata(&folder.join(name)).is_ok()
}

fn stem(engine: &Engine, sha256: &str) -> String {
    let mut settings = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut settings);
    format!("{sha256}-{:016x}", settings.finish())
}

/// On threads that end with the work. A forked child would wait for ever on rayon's global pool,
/// whose threads it does not have.
fn compile(engine: &Engine, wasm: &[u8]) -> wasmtime::Result<Component> {
    let threads = rayon::ThreadPoolBuilder::new().build()?;
    threads.install(|| Component::from_binary(engine, wasm))
}

/// The handle that is checked is the one that is used, so the folder cannot be swapped in between.
fn open(folder: &Path) -> io::Result<Dir> {
    let dir = ambient::create_private_dir(folder)?;
    if !dir.metadata()?.is_private() {
        return Err(io::Error::other(
            "another user can write to it, and it holds machine code",
        ));
    }
    Ok(dir)
}

#[allow(unsafe_code)]
fn load(engine: &Engine, dir: &Dir, name: &str) -> io::Result<Component> {
    let mut stored = Vec::new();
    dir.open_file(name)?.read_to_end(&mut stored)?;
    let artifact = match stored.split_last_chunk() {
        Some((artifact, sum)) if crc32fast::hash(artifact).to_le_bytes() == *sum => artifact,
        _ => return Err(io::Error::other("its checksum is wrong")),
    };
    // SAFETY: the bytes must be wasmtime's own output. Only this user can write to the folder, no
    // tool can write a file of this name anywhere, and the checksum rules out damage.
    unsafe { Component::deserialize(engine, artifact) }
        .map_err(|error| io::Error::other(format!("{error:#}")))
}

fn store(dir: &Dir, name: &str, artifact: &[u8]) -> io::Result<()> {
    let mut draft = Draft::new(dir, 0o600)?;
    draft.write_all(artifact)?;
    draft.write_all(&crc32fast::hash(artifact).to_le_bytes())?;
    draft.replace(name)
}

/// Drops the entries that were used longest ago. The folder may hold other files, which stay.
fn prune(dir: &Dir) -> io::Result<()> {
    let names = dir.names()?;
    let mut entries: Vec<_> = names
        .iter()
        .filter_map(|name| {
            Some((
                compiled_code_stem(name.as_bytes())?,
                dir.metadata_of(name).ok()?,
            ))
        })
        .collect();
    entries.sort_by_key(|(_, file)| std::cmp::Reverse(file.accessed.max(file.modified)));
    let mut total = 0;
    for (stem, file) in entries {
        total += file.size;
        if total > MAX_BYTES {
            // Another process may be pruning too.
            let _ = dir.remove_file(format!("{stem}.cwasm"));
            let _ = dir.remove_file(format!("{stem}.lock"));
        }
    }
    Ok(())
}
