//! Archives and compressed files: zip, tar and gzip. None is ever held in memory whole.

mod gzip;
mod tape;
mod zipped;

use filecell_decoder_contract::{
    Contents, DecodeError, Decoder, Format, Kind, Outline, Page, Picture, context, format, source,
};
use zipped::Zip;

const GZIP: &[u8] = b"\x1f\x8b\x08";
/// One with members, an empty one, and one that was made ready to be split.
const ZIP: [&[u8]; 3] = [b"PK\x03\x04", b"PK\x05\x06", b"PK\x07\x08"];
const LINKS: &str = "Its links and devices are left out.";

pub enum Archive {
    Zip(Zip),
    Tar,
    Gzip,
}

impl Decoder for Archive {
    const IS_STREAMED: bool = true;

    fn formats() -> Vec<Format> {
        vec![
            format(
                "zip",
                &[&[(0, ZIP[0])], &[(0, ZIP[1])], &[(0, ZIP[2])]],
                &["zip"],
            ),
            format("tar", &[&[(257, b"ustar")]], &["tar"]),
            format("gzip", &[&[(0, GZIP)]], &[]),
        ]
    }

    fn open(password: Option<String>) -> Result<(Self, Outline), DecodeError> {
        let head = source::read(0, tape::BLOCK_BYTES);
        // A tar starts with a name, which can be anything.
        let (archive, format) = if tape::is_header(&head) || tape::is_empty() {
            (Self::Tar, "tar")
        } else if head.starts_with(GZIP) {
            (Self::Gzip, "gzip")
        } else if ZIP.iter().any(|magic| head.starts_with(magic)) {
            (Self::Zip(Zip::open(password)?), "zip")
        } else {
            (
                Self::Zip(Zip::behind_prefix(password).ok_or(DecodeError::NotMine)?),
                "zip",
            )
        };
        let outline = Outline {
            format: format.into(),
            unit: None,
            count: 0,
            notes: Vec::new(),
        };
        Ok((archive, outline))
    }

    fn page(&self, _: u32) -> Result<(Page, String), DecodeError> {
        Err(no_pages())
    }

    fn picture(&self, _: u32) -> Result<Picture, DecodeError> {
        Err(no_pages())
    }

    fn container_kind(&self) -> Option<Kind> {
        Some(match self {
            Self::Gzip => Kind::Compressed,
            Self::Zip(_) | Self::Tar => Kind::Archive,
        })
    }

    fn list_members(&self) -> Result<Contents, DecodeError> {
        match self {
            Self::Zip(zip) => zip.list(),
            Self::Tar => tape::list(),
            Self::Gzip => Ok(gzip::list()),
        }
    }

    fn unpack(&self, id: u64) -> Result<(), DecodeError> {
        match self {
            Self::Zip(zip) => zip.unpack(id),
            Self::Tar => tape::unpack(id),
            Self::Gzip => gzip::unpack(),
        }
    }
}

fn no_pages() -> DecodeError {
    DecodeError::Unsupported("an archive has no pages".into())
}

/// One more than the limit, which is enough for the host to refuse the archive.
fn max_listed() -> usize {
    context::limit("members").map_or(usize::MAX, |limit| limit as usize + 1)
}

filecell_decoder_contract::export_decoder!(Archive);
