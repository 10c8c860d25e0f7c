//! The bytes that guests, decoders and attachments read.

use super::error::FsError;
use super::metadata::{FileKind, Metadata, Version};
use crate::names::escape;
use sha2::{Digest, Sha256};
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

/// An open regular file in a workspace. Its users get a size, a version and bytes at an offset,
/// and never the handle.
pub(crate) struct Source {
    pub(super) file: File,
    /// Relative to the root, and free of links.
    path: Vec<u8>,
    /// Relative to the root, as it was asked for.
    asked: Vec<u8>,
    /// From when it was opened.
    pub(super) metadata: Metadata,
}

impl Source {
    /// Checks the handle itself, since the name may have been swapped after it was looked at.
    pub(super) fn new(file: File, path: Vec<u8>, asked: Vec<u8>) -> Result<Self, FsError> {
        let metadata = Metadata::of(&file)?;
        if metadata.kind != FileKind::File {
            return Err(FsError::Special);
        }
        Ok(Self {
            file,
            path,
            asked,
            metadata,
        })
    }

    /// Where it really is, after links.
    pub fn path(&self) -> &[u8] {
        &self.path
    }

    /// The path that it was opened by.
    pub fn asked(&self) -> &[u8] {
        &self.asked
    }

    /// What messages call it.
    pub fn display(&self) -> String {
        escape(&self.asked).into()
    }

    /// Its size when it was opened.
    pub fn size(&self) -> u64 {
        self.metadata.size
    }

    /// Its version when it was opened.
    pub fn version(&self) -> Version {
        self.metadata.version()
    }

    pub fn has_other_names(&self) -> bool {
        self.metadata.hard_links > 1
    }

    pub fn current_metadata(&self) -> Result<Metadata, FsError> {
        Ok(Metadata::of(&self.file)?)
    }

    /// Up to `length` bytes; fewer only at the end. It allocates `length`, so the caller bounds that.
    pub fn read_at(&self, offset: u64, length: usize) -> Result<Vec<u8>, FsError> {
        // The system refuses a read that ends past the largest offset, and no file reaches it.
        if offset >= i64::MAX as u64 - length as u64 {
            return Ok(Vec::new());
        }
        let mut bytes = vec![0; length];
        let mut filled = 0;
        while filled < length {
            match self
                .file
                .read_at(&mut bytes[filled..], offset + filled as u64)
            {
                Ok(0) => break,
                Ok(read) => filled += read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
        bytes.truncate(filled);
        Ok(bytes)
    }

    /// All of it as it was when it was opened, or [`FsError::Changed`].
    pub fn read_unchanged(&self) -> Result<Vec<u8>, FsError> {
        let bytes = self.read_at(0, self.size() as usize)?;
        if self.current_metadata()?.version() != self.version() {
            return Err(FsError::Changed);
        }
        Ok(bytes)
    }

    /// In hex.
    pub fn sha256(&self) -> Result<String, FsError> {
        const BLOCK: usize = 256 << 10;
        let mut hash = Sha256::new();
        for offset in (0..self.size()).step_by(BLOCK) {
            hash.update(self.read_at(offset, BLOCK)?);
        }
        Ok(hex::encode(hash.finalize()))
    }

    /// For reading it as a stream.
    pub fn clone_file(&self) -> Result<File, FsError> {
        Ok(self.file.try_clone()?)
    }
}
