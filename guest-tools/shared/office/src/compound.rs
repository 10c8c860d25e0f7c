//! The compound file, a small filesystem in which the older Office formats keep their streams.

use filecell_decoder_sdk::{DecodeError, corrupt};
use std::cell::RefCell;
use std::io::{self, Cursor, Read, Write};

pub const SIGNATURE: &[u8] = filecell_file_types::COMPOUND_SIGNATURE;

type File = cfb::CompoundFile<Cursor<Vec<u8>>>;

/// Paths in it have `/` between their names.
pub struct Compound(RefCell<File>);

impl Compound {
    pub fn open(bytes: Vec<u8>) -> Result<Self, DecodeError> {
        let file = File::open(Cursor::new(bytes))
            .map_err(|_| corrupt("its index of parts is cut or damaged"))?;
        Ok(Self(file.into()))
    }

    pub fn has(&self, path: &str) -> bool {
        self.0.borrow().exists(path)
    }

    pub fn stream(&self, path: &str) -> Result<Vec<u8>, DecodeError> {
        let mut bytes = Vec::new();
        let read = self
            .0
            .borrow_mut()
            .open_stream(path)
            .and_then(|mut stream| stream.read_to_end(&mut bytes));
        read.map_err(|_| corrupt("one of its parts is missing, cut or damaged"))?;
        Ok(bytes)
    }

    /// Up to `length` of a stream's first bytes. Empty if it cannot be read.
    pub fn start_of(&self, path: &str, length: usize) -> Vec<u8> {
        let mut bytes = Vec::new();
        let stream = self.0.borrow_mut().open_stream(path);
        let _ = stream.and_then(|stream| stream.take(length as u64).read_to_end(&mut bytes));
        bytes
    }

    /// Changes the copy in memory.
    pub fn replace(&self, path: &str, bytes: &[u8]) -> Result<(), DecodeError> {
        let stream = self.0.borrow_mut().create_stream(path);
        let written =
            stream.and_then(|mut stream| stream.write_all(bytes).and_then(|()| stream.flush()));
        written.map_err(|_| corrupt("its index of parts is cut or damaged"))
    }

    /// The paths of the folders directly in one, whose names start with `prefix`, in order.
    pub fn storages(&self, parent: &str, prefix: &str) -> Vec<String> {
        let file = self.0.borrow();
        let entries = file
            .read_storage(format!("/{parent}"))
            .into_iter()
            .flatten();
        let mut paths: Vec<_> = entries
            .filter(|entry| entry.is_storage() && entry.name().starts_with(prefix))
            .map(|entry| format!("{parent}/{}", entry.name()))
            .collect();
        paths.sort();
        paths
    }

    /// Every stream below a folder, by its path from there.
    pub fn streams_below(&self, storage: &str) -> Vec<(String, Vec<u8>)> {
        let top = format!("/{}", storage.trim_start_matches('/'));
        let paths: Vec<String> = (self.0.borrow().walk_storage(&top).into_iter().flatten())
            .filter(|entry| entry.is_stream())
            .filter_map(|entry| Some(entry.path().strip_prefix(&top).ok()?.to_str()?.into()))
            .collect();
        let with_bytes =
            |path: String| Some((path.clone(), self.stream(&format!("{top}/{path}")).ok()?));
        paths.into_iter().filter_map(with_bytes).collect()
    }
}

/// A compound file of these streams. A document inside another is a folder, and this makes a file of it.
pub fn assemble(streams: &[(String, Vec<u8>)]) -> io::Result<Vec<u8>> {
    // Older programs know only this version.
    let mut file = File::create_with_version(cfb::Version::V3, Cursor::default())?;
    for (path, bytes) in streams {
        if let Some((folder, _)) = path.rsplit_once('/') {
            file.create_storage_all(folder)?;
        }
        let mut stream = file.create_stream(path)?;
        stream.write_all(bytes)?;
        stream.flush()?;
    }
    file.flush()?;
    Ok(file.into_inner().into_inner())
}
