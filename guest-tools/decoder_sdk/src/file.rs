//! Reading the decoder's one file, and handing out its members.

use crate::{DecodeError, context, sink, source};
use std::io::{self, BufReader, Read, Seek, SeekFrom};

/// The bytes of memory that this instance may use.
pub fn memory() -> u64 {
    context::limit("decoder-memory").unwrap_or(u64::MAX)
}

/// For a decoder that streams, and is about to hold `size` bytes of its file at once.
pub fn check_decode_limit(size: u64) -> Result<(), DecodeError> {
    match context::limit("decode") {
        Some(limit) if size > limit => Err(DecodeError::TooLarge(format!("it has {size} bytes"))),
        _ => Ok(()),
    }
}

/// The whole file, unless it is past the `decode` limit.
pub fn read_all() -> Result<Vec<u8>, DecodeError> {
    check_decode_limit(source::size())?;
    Ok(source::read(0, source::size()))
}

/// Writes a member as it is read, and gives its length. What came before an error is written too.
pub fn copy_to_sink(mut member: impl Read) -> io::Result<u64> {
    let (mut block, mut length) = (vec![0; 128 << 10], 0);
    loop {
        match member.read(&mut block)? {
            0 => return Ok(length),
            read => {
                sink::write(&block[..read]);
                length += read as u64;
            }
        }
    }
}

/// The file as `Read` and `Seek`, for a library that takes those.
#[derive(Clone, Default)]
pub struct Source {
    position: u64,
}

impl Source {
    /// Buffered, since each read is a call out of the instance.
    pub fn buffered_from(position: u64) -> BufReader<Self> {
        BufReader::with_capacity(64 << 10, Self { position })
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = source::read(self.position, buffer.len().min(1 << 20) as u64);
        buffer[..bytes.len()].copy_from_slice(&bytes);
        self.position += bytes.len() as u64;
        Ok(bytes.len())
    }
}

impl Seek for Source {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(delta) => source::size().checked_add_signed(delta),
            SeekFrom::Current(delta) => self.position.checked_add_signed(delta),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
