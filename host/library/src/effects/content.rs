//! The content that a call stages. It waits on the disk, so a large change takes no more memory than a small one.

use filecell_fs::{FsError, Spool};
use sha2::{Digest, Sha256};
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

/// All of one call's content, in one file, so that a change of many files needs one descriptor.
#[derive(Default)]
pub struct ContentStore(Option<Spool>);

/// One file's content in a [`ContentStore`].
#[derive(Clone, Default)]
pub struct Content {
    /// Several files may be written by turns.
    parts: Vec<Range<u64>>,
    size: u64,
    hash: Sha256,
}

impl Content {
    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn part_count(&self) -> usize {
        self.parts.len()
    }

    pub(super) fn sha256(&self) -> String {
        hex::encode(self.hash.clone().finalize())
    }
}

impl ContentStore {
    pub fn size(&self) -> u64 {
        self.0.as_ref().map_or(0, Spool::size)
    }

    /// Adds bytes to the end of `content`. The store is made in `folder` when it is first needed.
    pub fn extend(
        &mut self,
        folder: &Path,
        content: &mut Content,
        bytes: &[u8],
    ) -> Result<(), FsError> {
        let spool = match &mut self.0 {
            Some(spool) => spool,
            none => none.insert(Spool::create(folder)?),
        };
        let start = spool.size();
        spool.append(bytes)?;
        match content.parts.last_mut() {
            Some(last) if last.end == start => last.end = spool.size(),
            _ => content.parts.push(start..spool.size()),
        }
        content.size += bytes.len() as u64;
        content.hash.update(bytes);
        Ok(())
    }

    pub(super) fn reader<'a>(&'a self, content: &'a Content) -> impl Read + 'a {
        let parts = content
            .parts
            .iter()
            .filter_map(|part| Some(self.0.as_ref()?.reader(part.clone())));
        Concatenated::new(parts.map(Ok))
    }
}

/// Reads one after the other, and opens each only when its turn comes.
pub(super) struct Concatenated<I, R> {
    rest: I,
    current: Option<R>,
}

impl<I: Iterator<Item = io::Result<R>>, R: Read> Concatenated<I, R> {
    pub fn new(readers: I) -> Self {
        Self {
            rest: readers,
            current: None,
        }
    }
}

impl<I: Iterator<Item = io::Result<R>>, R: Read> Read for Concatenated<I, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let length = self
                .current
                .as_mut()
                .map_or(Ok(0), |current| current.read(buffer))?;
            if length > 0 || buffer.is_empty() {
                return Ok(length);
            }
            self.current = self.rest.next().transpose()?;
            if self.current.is_none() {
                return Ok(0);
            }
        }
    }
}
