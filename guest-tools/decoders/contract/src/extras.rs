//! What a decoder can export besides `decoding`, as one trait whose methods all have defaults.

use crate::bindings::exports::filecell::tool::decoding::FileBorrow;
use crate::bindings::exports::filecell::tool::{document_view, regions, unpacking};
use crate::{
    Contents, DecodeError, File, Format, Guest, GuestFile, Kind, Outline, Picture, Region, Size,
    sink,
};
use std::io::{self, Read};
use std::marker::PhantomData;

/// `wit/views.wit` and `wit/containers.wit` say what each of these means.
pub trait Extras: Guest<File = Self> + GuestFile {
    const IS_STREAMED: bool = false;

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

    fn open_as_document() -> Result<(File, Outline), DecodeError> {
        Err(DecodeError::NotMine)
    }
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

pub struct Exported<T>(PhantomData<T>);

impl<T: Extras> Guest for Exported<T> {
    type File = T;

    fn formats() -> Vec<Format> {
        T::formats()
    }
}

impl<T: Extras> unpacking::Guest for Exported<T> {
    fn is_streamed() -> bool {
        T::IS_STREAMED
    }

    fn container_kind(file: FileBorrow<'_>) -> Option<Kind> {
        file.get::<T>().container_kind()
    }

    fn list_members(file: FileBorrow<'_>) -> Result<Contents, DecodeError> {
        file.get::<T>().list_members()
    }

    fn unpack(file: FileBorrow<'_>, id: u64) -> Result<(), DecodeError> {
        file.get::<T>().unpack(id)
    }
}

impl<T: Extras> regions::Guest for Exported<T> {
    fn page_size(file: FileBorrow<'_>, number: u32) -> Result<Option<Size>, DecodeError> {
        file.get::<T>().page_size(number)
    }

    fn draw_region(
        file: FileBorrow<'_>,
        number: u32,
        region: Region,
    ) -> Result<Picture, DecodeError> {
        file.get::<T>().draw_region(number, region)
    }
}

impl<T: Extras> document_view::Guest for Exported<T> {
    fn formats() -> Vec<Format> {
        T::document_formats()
    }

    fn open() -> Result<(File, Outline), DecodeError> {
        T::open_as_document()
    }
}
