//! The pictures and files inside a document, and a mail's attachments.

pub mod ole;
pub mod parts;

use crate::package::{Package, does_not_unpack};
use filecell_decoder_sdk::{DecodeError, Member, copy_to_sink, corrupt};
use flate2::read::ZlibDecoder;
use std::rc::Rc;

/// For a member that is on some page, when the file does not say which.
pub const UNKNOWN_PAGE: u32 = 0;

#[derive(Clone)]
pub struct Embedded {
    pub name: String,
    /// Other names that it is stored with.
    pub spellings: Vec<String>,
    /// The pages that it is on, from 1.
    pub pages: Vec<u32>,
    pub data: Data,
}

#[derive(Clone)]
pub enum Data {
    Bytes(Rc<[u8]>),
    /// Compressed with zlib.
    Deflated(Rc<[u8]>),
    /// The part of the member's name, with its size.
    Part(Rc<Package>, u64),
    /// What gives the bytes once they are wanted, with their number.
    Deferred(Rc<dyn Fn() -> Vec<u8>>, u64),
    Damaged,
}

impl Embedded {
    /// One that is on the first page, which in most formats is the only one.
    pub fn new(name: String, bytes: &[u8]) -> Self {
        Self {
            name,
            spellings: Vec::new(),
            pages: vec![1],
            data: Data::Bytes(bytes.into()),
        }
    }

    pub fn listed(&self, id: u64) -> Vec<Member> {
        let size = match &self.data {
            Data::Bytes(bytes) => Some(bytes.len() as u64),
            Data::Deflated(_) | Data::Damaged => None,
            Data::Part(_, size) | Data::Deferred(_, size) => Some(*size),
        };
        let member = Member {
            name: self.name.clone(),
            id,
            size,
            pages: self.pages.clone(),
        };
        member.with_spellings(self.spellings.clone())
    }

    pub fn unpack(&self) -> Result<(), DecodeError> {
        const DAMAGED: &str = "its data ends early or does not decode";
        let damaged = |_| corrupt(DAMAGED);
        let length = match &self.data {
            Data::Damaged => Err(corrupt(DAMAGED)),
            Data::Bytes(bytes) => copy_to_sink(&bytes[..]).map_err(damaged),
            Data::Deferred(read, _) => copy_to_sink(&read()[..]).map_err(damaged),
            Data::Deflated(bytes) => copy_to_sink(ZlibDecoder::new(&bytes[..])).map_err(damaged),
            Data::Part(package, _) => package.unpack(&self.name, u64::MAX, |part| {
                copy_to_sink(part).map_err(|_| does_not_unpack(&self.name))
            }),
        };
        length.map(drop)
    }
}

/// A bitmap as Windows passes it around lacks the header that makes it a file.
pub fn bitmap_file(bitmap: &[u8]) -> Option<Vec<u8>> {
    const FILE_HEADER_BYTES: u32 = 14;
    const BIT_FIELDS: u32 = 3;
    let mut fields = crate::binary::Fields(bitmap);
    let (header_bytes, depth, compression) =
        (fields.u32()?, fields.skip(10)?.u16()?, fields.u32()?);
    let colours = match fields.skip(12)?.u32()? {
        0 if depth <= 8 => 1 << depth,
        0 if compression == BIT_FIELDS && header_bytes == 40 => 3,
        stated => stated,
    };
    let pixels_at = colours
        .checked_mul(4)?
        .checked_add(header_bytes)?
        .checked_add(FILE_HEADER_BYTES)?;
    let header = [FILE_HEADER_BYTES + bitmap.len() as u32, 0, pixels_at].map(u32::to_le_bytes);
    Some([b"BM", header.as_flattened(), bitmap].concat())
}
