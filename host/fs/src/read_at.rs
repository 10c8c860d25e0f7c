//! Reading a file at an offset, without moving the position that its handles share.

use std::fs::File;
use std::io;
use std::sync::Arc;

/// Has a position of its own, unlike a second handle on the file.
pub(crate) struct ReaderAt {
    pub file: Arc<File>,
    pub offset: u64,
}

impl io::Read for ReaderAt {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = rustix::io::pread(&*self.file, buffer, self.offset)?;
        self.offset += length as u64;
        Ok(length)
    }
}

/// Fills `buffer` from `offset`, and leaves the file's position alone.
pub fn read_exact_at(file: &File, buffer: &mut [u8], offset: u64) -> std::io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
}
