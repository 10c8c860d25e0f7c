//! The bindings of the `full-decoder` world, and its one file as `Read` and `Seek`.

#[doc(hidden)]
pub mod decoder;
#[cfg(not(target_family = "wasm"))]
pub mod native;

#[doc(hidden)]
pub mod bindings {
    wit_bindgen::generate!({ path: "../../../wit", world: "full-decoder", generate_all, pub_export_macro: true });
}

pub use bindings::exports::filecell::tool::decoding::{
    DecodeError, Format, Lock, Magic, Outline, Page, Picture,
};
pub use bindings::exports::filecell::tool::unpacking::{Contents, Member};
pub use bindings::filecell::tool::areas::{Region, Size};
pub use bindings::filecell::tool::members::Kind;
#[cfg(target_family = "wasm")]
pub use bindings::filecell::tool::{context, sink, source};
pub use decoder::{Decoder, copy_to_sink, write_whole};
#[cfg(not(target_family = "wasm"))]
pub use native::{context, sink, source};

use std::io::{self, BufReader, Read, Seek, SeekFrom};

/// Does nothing in a native build, where a linker refuses the names of the exports.
#[macro_export]
macro_rules! export_decoder {
    ($decoder:ident) => {
        #[cfg(target_family = "wasm")]
        const _: () = {
            type Exported = $crate::decoder::Exported<$decoder>;
    $crate::bindings::export!(Exported with_types_in $crate::bindings);
        };
    };
}

/// Each signature is a list of offsets and the bytes there.
pub fn format(name: &str, signatures: &[&[(u32, &[u8])]], extensions: &[&str]) -> Format {
    let magic = |(offset, bytes): &(u32, &[u8])| Magic {
        offset: *offset,
        bytes: bytes.to_vec(),
    };
    Format {
        name: name.into(),
        signatures: signatures
            .iter()
            .map(|signature| signature.iter().map(magic).collect())
            .collect(),
        extensions: extensions
            .iter()
            .map(|extension| (*extension).into())
            .collect(),
    }
}

pub fn corrupt(cause: impl std::fmt::Display) -> DecodeError {
    DecodeError::Corrupt(cause.to_string())
}

/// The bytes of memory that this instance may use.
pub fn memory() -> u64 {
    context::limit("decoder-memory").unwrap_or(u64::MAX)
}

/// For a streamed decoder that is about to hold `size` bytes of its file at once.
pub fn check_decode_limit(size: u64) -> Result<(), DecodeError> {
    match context::limit("decode") {
        Some(limit) if size > limit => Err(DecodeError::TooLarge(format!("it has {size} bytes"))),
        _ => Ok(()),
    }
}

/// A member, and then the same under each other name that it is stored with.
pub fn with_spellings(member: Member, spellings: impl IntoIterator<Item = String>) -> Vec<Member> {
    let mut members = vec![member];
    for name in spellings {
        if !name.is_empty() && members.iter().all(|listed| listed.name != name) {
            members.push(Member {
                name,
                ..members[0].clone()
            });
        }
    }
    members
}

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
