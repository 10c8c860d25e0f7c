//! A third party's container: with it loaded, every tool can go into an `ar` archive, such as a
//! Debian package, and no tool is added.

wit_bindgen::generate!({ world: "container-decoder", generate_all });

use exports::filecell::tool::decoding::{
    self, DecodeError, File, FileBorrow, Format, GuestFile, Magic, Outline, Page, Picture,
};
use exports::filecell::tool::unpacking::{self, Contents, Kind, Member};
use filecell::tool::{sink, source};
use std::io::Read;

const SIGNATURE: &[u8] = b"!<arch>\n";

struct Archive(Vec<u8>);

impl decoding::Guest for Archive {
    type File = Self;

    fn formats() -> Vec<Format> {
        let magic = Magic {
            offset: 0,
            bytes: SIGNATURE.into(),
        };
        vec![Format {
            name: "ar".into(),
            signatures: vec![vec![magic]],
            extensions: Vec::new(),
        }]
    }
}

/// An archive has no pages, so the host never asks for one.
impl GuestFile for Archive {
    fn open(_password: Option<String>) -> Result<(File, Outline), DecodeError> {
        let outline = Outline {
            format: "ar archive".into(),
            unit: None,
            count: 0,
            notes: Vec::new(),
        };
        Ok((File::new(Self(source::read(0, source::size()))), outline))
    }

    fn page(&self, _number: u32) -> Result<(Page, String), DecodeError> {
        Err(DecodeError::NotMine)
    }

    fn picture(&self, _number: u32) -> Result<Picture, DecodeError> {
        Err(DecodeError::NotMine)
    }
}

/// A member's id is its place in the archive.
impl unpacking::Guest for Archive {
    fn is_streamed() -> bool {
        false
    }

    fn container_kind(_file: FileBorrow<'_>) -> Option<Kind> {
        Some(Kind::Archive)
    }

    fn list_members(file: FileBorrow<'_>) -> Result<Contents, DecodeError> {
        let mut archive = ar::Archive::new(&file.get::<Self>().0[..]);
        let (mut members, mut notes) = (Vec::new(), Vec::new());
        while let Some(entry) = archive.next_entry() {
            let Ok(entry) = entry else {
                notes.push("It is cut or damaged, and any later members are lost.".into());
                break;
            };
            members.push(Member {
                name: String::from_utf8_lossy(entry.header().identifier()).into(),
                id: members.len() as u64,
                size: Some(entry.header().size()),
                pages: Vec::new(),
            });
        }
        Ok(Contents { members, notes })
    }

    fn unpack(file: FileBorrow<'_>, id: u64) -> Result<(), DecodeError> {
        let cut = || DecodeError::Corrupt("the archive ends in the middle of it".into());
        let mut archive = ar::Archive::new(&file.get::<Self>().0[..]);
        for _ in 0..id {
            archive.next_entry();
        }
        let mut entry = archive.next_entry().and_then(Result::ok).ok_or_else(cut)?;
        let mut bytes = Vec::new();
        if entry.read_to_end(&mut bytes).ok() != Some(entry.header().size() as usize) {
            return Err(cut());
        }
        sink::write(&bytes);
        Ok(())
    }
}

export!(Archive);
