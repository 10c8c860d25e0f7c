//! Archives and compressed files: zip, tar and gzip. None is ever held in memory whole. [`Archive`]
//! is the decoder.

mod gzip;
mod tar;
mod zipped;

use filecell_decoder_sdk::{
    Abilities, ContainerKind, Contents, DecodeError, Decoder, Format, Opening, Overview, context,
    source,
};
use filecell_file_types::{GZIP_SIGNATURE, ZIP_SIGNATURES};
use zipped::Zip;

pub enum Archive {
    Zip(Zip),
    Tar,
    Gzip,
}

impl Decoder for Archive {
    const ABILITIES: Abilities = Abilities::UNPACKS.union(Abilities::STREAMS);

    fn formats() -> Vec<Format> {
        filecell_file_types::formats_of("archive")
    }

    fn open(Opening { password, .. }: Opening) -> Result<Self, DecodeError> {
        let head = source::read(0, tar::BLOCK_BYTES);
        // A tar starts with a name, which can be anything.
        Ok(if tar::is_header(&head) || tar::is_empty() {
            Self::Tar
        } else if head.starts_with(GZIP_SIGNATURE) {
            Self::Gzip
        } else if ZIP_SIGNATURES.iter().any(|magic| head.starts_with(magic)) {
            Self::Zip(Zip::open(password)?)
        } else {
            Self::Zip(Zip::behind_prefix(password).ok_or(DecodeError::NotMine)?)
        })
    }

    fn overview(&self) -> Overview {
        match self {
            Self::Zip(_) => Overview::archive("zip"),
            Self::Tar => Overview::archive("tar"),
            Self::Gzip => Overview::archive("gzip").holding(ContainerKind::Compressed),
        }
    }

    fn members(&mut self) -> Result<Contents, DecodeError> {
        match self {
            Self::Zip(zip) => zip.list(),
            Self::Tar => tar::list(),
            Self::Gzip => Ok(gzip::list()),
        }
    }

    fn unpack(&mut self, id: u64) -> Result<(), DecodeError> {
        match self {
            Self::Zip(zip) => zip.unpack(id),
            Self::Tar => tar::unpack(id),
            Self::Gzip => gzip::unpack(),
        }
    }
}

/// One more than the limit, which is enough for the host to refuse the archive.
fn max_listed() -> usize {
    context::limit("members").map_or(usize::MAX, |limit| limit as usize + 1)
}
