//! The format of the store's files: frames, each appended in one write.
//!
//! A frame is the lengths of its value and of its text, a CRC-32 of both, the value in postcard, and the
//! text. The three numbers take four bytes each, least significant first.

use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io::{self, ErrorKind, IoSlice, Read, Write};

const HEADER_BYTES: u64 = 12;

pub(super) struct Frame<'a> {
    /// The header and the value.
    start: Vec<u8>,
    text: &'a [u8],
}

fn checksum(value: &[u8], text: &[u8]) -> u32 {
    let mut sum = crc32fast::Hasher::new();
    sum.update(value);
    sum.update(text);
    sum.finalize()
}

impl<'a> Frame<'a> {
    pub fn new(value: &impl Serialize, text: &'a str) -> io::Result<Self> {
        let (value, text) = (
            postcard::to_allocvec(value).map_err(io::Error::other)?,
            text.as_bytes(),
        );
        let length = |bytes: &[u8]| u32::try_from(bytes.len()).map_err(io::Error::other);
        let header = [length(&value)?, length(text)?, checksum(&value, text)];
        Ok(Self {
            start: [header.map(u32::to_le_bytes).concat(), value].concat(),
            text,
        })
    }

    pub fn bytes(&self) -> u64 {
        (self.start.len() + self.text.len()) as u64
    }

    /// One write, so that the frames of two processes cannot mix.
    pub fn write_to(&self, mut file: impl Write) -> io::Result<()> {
        let written = file.write_vectored(&[IoSlice::new(&self.start), IoSlice::new(self.text)])?;
        (written as u64 == self.bytes())
            .then_some(())
            .ok_or(ErrorKind::WriteZero.into())
    }
}

/// Visits the frames in `length` bytes. A file that is cut or changed gives `InvalidData`.
pub fn read<T: DeserializeOwned>(
    mut file: impl Read,
    mut length: u64,
    mut visit: impl FnMut(T, String),
) -> io::Result<()> {
    let damaged = || io::Error::from(ErrorKind::InvalidData);
    while length > 0 {
        let mut header = [[0; 4]; 3];
        length = length.checked_sub(HEADER_BYTES).ok_or_else(damaged)?;
        file.read_exact(header.as_flattened_mut())?;
        let [value_bytes, text_bytes, sum] = header.map(u32::from_le_bytes);
        let mut next = |bytes: u32| {
            length = length.checked_sub(bytes.into()).ok_or_else(damaged)?;
            let mut part = vec![0; bytes as usize];
            file.read_exact(&mut part).map(|()| part)
        };
        let (value, text) = (next(value_bytes)?, next(text_bytes)?);
        if checksum(&value, &text) != sum {
            return Err(damaged());
        }
        visit(
            postcard::from_bytes(&value).map_err(|_| damaged())?,
            String::from_utf8(text).map_err(|_| damaged())?,
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_cut_or_changed_byte_gives_only_frames_that_were_written() {
        let frames = [(7_u32, "seven"), (300, ""), (0, "z\u{e4}ro")];
        let mut file = Vec::new();
        for (value, text) in frames {
            Frame::new(&value, text)
                .unwrap()
                .write_to(&mut file)
                .unwrap();
        }
        let count = |bytes: &[u8]| {
            let mut seen = 0;
            let visit = |value: u32, text: String| {
                assert_eq!((value, &*text), frames[seen]);
                seen += 1;
            };
            read(bytes, bytes.len() as u64, visit).ok().map(|()| seen)
        };
        assert_eq!(count(&file), Some(3));
        for at in 0..file.len() {
            assert_ne!(count(&file[..at]), Some(3));
            let mut changed = file.clone();
            changed[at] ^= 0x41;
            assert_eq!(count(&changed), None);
        }
    }
}
