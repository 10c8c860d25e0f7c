//! The bytes that guests, decoders and attachments read.

use crate::attributes::Attributes;
use crate::error::FsError;
use crate::metadata::{FileId, FileKind, Metadata, Version};
use crate::path::file_name;
use crate::read_at::ReaderAt;
use crate::spool::Spool;
use filecell_contract::names::escape;
use rustix::buffer::spare_capacity;
use rustix::io::Errno;
use sha2::{Digest, Sha256};
use std::fs::File;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// An open regular file in a workspace, or a member of one. Its users get a size, a version and
/// bytes at an offset, and never the handle.
pub struct Source {
    pub(crate) file: Arc<File>,
    /// Relative to the root, and free of links.
    path: Vec<u8>,
    /// Relative to the root, as it was asked for.
    asked: Vec<u8>,
    /// From when it was opened.
    pub(crate) metadata: Metadata,
    /// `None` for a file on the disk.
    pub(crate) nesting: Option<Nesting>,
    /// It is known to hold no denied member, so its own bytes may be given out.
    is_cleared: AtomicBool,
}

/// Where a member lies.
#[derive(Clone)]
pub(crate) struct Nesting {
    /// For each container around it, outermost first, the length of that container's path.
    pub containers: Vec<usize>,
    /// What counts against the `nesting` limit.
    pub depth: u64,
    /// It is the content of a compressed file.
    pub is_content: bool,
    /// The name that says what kind of file it is. The content of `a.pdf.gz` keeps that path, but
    /// has the name `a.pdf`.
    pub name: Vec<u8>,
    /// The same, had the compressed file not been asked for through a link.
    pub stored_name: Vec<u8>,
}

impl Source {
    /// Checks the handle itself, since the name may have been swapped after it was looked at.
    pub(crate) fn new(file: File, path: Vec<u8>, asked: Vec<u8>) -> Result<Self, FsError> {
        let metadata = Metadata::of(&file)?;
        if metadata.kind != FileKind::File {
            return Err(FsError::Special);
        }
        Ok(Self {
            file: file.into(),
            path,
            asked,
            metadata,
            nesting: None,
            is_cleared: false.into(),
        })
    }

    pub(crate) fn member(
        spool: &Spool,
        path: Vec<u8>,
        asked: Vec<u8>,
        metadata: Metadata,
        nesting: Nesting,
    ) -> Self {
        Self {
            file: spool.file.clone(),
            path,
            asked,
            metadata,
            nesting: Some(nesting),
            is_cleared: false.into(),
        }
    }

    /// The name by whose extension a decoder is chosen.
    pub fn name(&self) -> &[u8] {
        match &self.nesting {
            Some(nesting) => &nesting.name,
            None => file_name(&self.asked),
        }
    }

    /// As [`Self::name`], but never that of a link.
    pub fn stored_name(&self) -> &[u8] {
        match &self.nesting {
            Some(nesting) => &nesting.stored_name,
            None => file_name(&self.path),
        }
    }

    /// The same file as if it had been opened by its own path, if a link gives it another name.
    pub fn under_stored_name(&self) -> Option<Self> {
        (self.name() != self.stored_name()).then(|| Self {
            file: self.file.clone(),
            path: self.path.clone(),
            asked: self.path.clone(),
            metadata: self.metadata,
            nesting: self.nesting.clone().map(|nesting| Nesting {
                name: nesting.stored_name.clone(),
                ..nesting
            }),
            is_cleared: false.into(),
        })
    }

    pub fn is_cleared(&self) -> bool {
        self.is_cleared.load(Relaxed)
    }

    pub fn mark_cleared(&self) {
        self.is_cleared.store(true, Relaxed);
    }

    /// With the times that it had when it was opened.
    pub fn attributes(&self) -> Result<Attributes, FsError> {
        Ok(Attributes::of(&self.file, &self.metadata)?)
    }

    /// How many containers are around what is in it. A compressed archive counts once.
    pub fn depth_inside(&self, is_compressed: bool) -> u64 {
        match &self.nesting {
            None => 1,
            Some(nesting) if nesting.is_content && !is_compressed => nesting.depth,
            Some(nesting) => nesting.depth + 1,
        }
    }

    pub fn id(&self) -> FileId {
        self.metadata.id
    }

    /// The file on the disk that it is inside, if it is a member.
    pub fn outermost_container(&self) -> Option<&[u8]> {
        let length = self.nesting.as_ref()?.containers.first().copied();
        Some(&self.path[..length.unwrap_or(self.path.len())])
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
        match self.nesting {
            Some(_) => Ok(self.metadata),
            None => Ok(Metadata::of(&self.file)?),
        }
    }

    /// Whether it still has the version that it was opened with. False if that cannot be told.
    pub fn is_unchanged(&self) -> bool {
        self.current_metadata()
            .is_ok_and(|now| now.version() == self.version())
    }

    /// Up to `length` bytes; fewer only at the end. It allocates `length`, so the caller bounds that.
    pub fn read_at(&self, offset: u64, length: usize) -> Result<Vec<u8>, FsError> {
        // The system refuses a read that ends past the largest offset, and no file reaches it.
        if offset >= i64::MAX as u64 - length as u64 {
            return Ok(Vec::new());
        }
        let mut bytes = Vec::with_capacity(length);
        while bytes.len() < length {
            let at = offset + bytes.len() as u64;
            match rustix::io::pread(&*self.file, spare_capacity(&mut bytes), at) {
                Ok(0) => break,
                Ok(_) | Err(Errno::INTR) => {}
                Err(error) => return Err(io::Error::from(error).into()),
            }
        }
        // An allocator may give more room than was asked for.
        bytes.truncate(length);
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
        self.sha256_from(0)
    }

    /// Of the bytes from `offset` to the size that it was opened with.
    pub fn sha256_from(&self, offset: u64) -> Result<String, FsError> {
        let mut hash = Sha256::new();
        io::copy(&mut self.reader_from(offset), &mut hash)?;
        Ok(hex::encode(hash.finalize()))
    }

    /// For reading it as a stream, once: all clones share one position.
    pub fn clone_file(&self) -> Result<File, FsError> {
        Ok(self.file.try_clone()?)
    }

    /// The same bytes, as a stream.
    pub fn reader_from(&self, offset: u64) -> impl io::Read + use<> {
        let reader = ReaderAt {
            file: self.file.clone(),
            offset,
        };
        let length = self.size().saturating_sub(offset);
        let buffer_bytes = length.min(256 << 10) as usize;
        io::BufReader::with_capacity(buffer_bytes, io::Read::take(reader, length))
    }
}
