//! All that a decoder exports, as one trait that can also be called natively.

use crate::bindings::exports::filecell::tool::decoding::{File, FileBorrow, Guest, GuestFile};
use crate::bindings::exports::filecell::tool::{document_view, regions, streaming, unpacking};
use crate::{Contents, DecodeError, Format, Kind, Outline, Page, Picture, Region, Size, sink};
use std::io::{self, Read};

/// `wit/decoder.wit`, `wit/views.wit` and `wit/containers.wit` say what each of these means.
pub trait Decoder: Sized + 'static {
    const IS_STREAMED: bool = false;

    fn formats() -> Vec<Format>;

    fn open(password: Option<String>) -> Result<(Self, Outline), DecodeError>;

    fn page(&self, number: u32) -> Result<(Page, String), DecodeError>;

    fn picture(&self, number: u32) -> Result<Picture, DecodeError>;

    fn write_page(&self, number: u32, _enough: u64) -> Result<(Page, bool), DecodeError> {
        self.page(number).map(write_whole)
    }

    fn container_kind(&self) -> Option<Kind> {
        None
    }

    fn list_members(&self) -> Result<Contents, DecodeError> {
        Err(DecodeError::NotMine)
    }

    fn unpack(&self, _id: u64) -> Result<(), DecodeError> {
        Err(DecodeError::NotMine)
    }

    fn page_size(&self, _number: u32) -> Result<Option<Size>, DecodeError> {
        Ok(None)
    }

    fn draw_region(&self, _number: u32, _region: Region) -> Result<Picture, DecodeError> {
        Err(DecodeError::Unsupported("it cannot be drawn".into()))
    }

    fn document_formats() -> Vec<Format> {
        Vec::new()
    }

    fn open_as_document() -> Result<(Self, Outline), DecodeError> {
        Err(DecodeError::NotMine)
    }
}

/// What `write_page` gives for a page that was decoded in one piece.
pub fn write_whole((page, text): (Page, String)) -> (Page, bool) {
    sink::write(text.as_bytes());
    (page, true)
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

pub struct Exported<T>(T);

impl<T: Decoder> Exported<T> {
    fn hand_over((decoder, outline): (T, Outline)) -> (File, Outline) {
        (File::new(Self(decoder)), outline)
    }
}

impl<T: Decoder> Guest for Exported<T> {
    type File = Self;

    fn formats() -> Vec<Format> {
        T::formats()
    }
}

impl<T: Decoder> GuestFile for Exported<T> {
    fn open(password: Option<String>) -> Result<(File, Outline), DecodeError> {
        T::open(password).map(Self::hand_over)
    }

    fn page(&self, number: u32) -> Result<(Page, String), DecodeError> {
        self.0.page(number)
    }

    fn picture(&self, number: u32) -> Result<Picture, DecodeError> {
        self.0.picture(number)
    }
}

impl<T: Decoder> unpacking::Guest for Exported<T> {
    fn is_streamed() -> bool {
        T::IS_STREAMED
    }

    fn container_kind(file: FileBorrow<'_>) -> Option<Kind> {
        file.get::<Self>().0.container_kind()
    }

    fn list_members(file: FileBorrow<'_>) -> Result<Contents, DecodeError> {
        file.get::<Self>().0.list_members()
    }

    fn unpack(file: FileBorrow<'_>, id: u64) -> Result<(), DecodeError> {
        file.get::<Self>().0.unpack(id)
    }
}

impl<T: Decoder> regions::Guest for Exported<T> {
    fn page_size(file: FileBorrow<'_>, number: u32) -> Result<Option<Size>, DecodeError> {
        file.get::<Self>().0.page_size(number)
    }

    fn draw_region(
        file: FileBorrow<'_>,
        number: u32,
        region: Region,
    ) -> Result<Picture, DecodeError> {
        file.get::<Self>().0.draw_region(number, region)
    }
}

impl<T: Decoder> document_view::Guest for Exported<T> {
    fn formats() -> Vec<Format> {
        T::document_formats()
    }

    fn open() -> Result<(File, Outline), DecodeError> {
        T::open_as_document().map(Self::hand_over)
    }
}

impl<T: Decoder> streaming::Guest for Exported<T> {
    fn write_page(
        file: FileBorrow<'_>,
        number: u32,
        enough: u64,
    ) -> Result<(Page, bool), DecodeError> {
        file.get::<Self>().0.write_page(number, enough)
    }
}
