//! Archives and compressed files: zip, 7z, tar, gzip, xz, zstd and bzip2. None is ever held in memory
//! whole. [`Archive`] is the decoder.

mod compressed;
mod seven_zip;
mod tar;
mod zipped;

use compressed::Compressed;
use filecell_decoder_sdk::{
    Abilities, ContainerKind, Contents, DecodeError, Decoder, Format, Opening, Overview, context,
    source,
};
use filecell_file_types::{SEVEN_ZIP_SIGNATURE, ZIP_SIGNATURES};
use seven_zip::SevenZip;
use zipped::Zip;

pub enum Archive {
    Zip(Zip),
    Tar,
    SevenZip(Box<SevenZip>),
    Compressed(Compressed),
}

impl Decoder for Archive {
    const ABILITIES: Abilities = Abilities::UNPACKS.union(Abilities::STREAMS);

    fn formats() -> Vec<Format> {
        filecell_file_types::formats_of("archive")
    }

    fn open(opening: Opening) -> Result<Self, DecodeError> {
        let head = source::read(0, tar::BLOCK_BYTES);
        // A tar starts with a name, which can be anything.
        Ok(if tar::is_header(&head) || tar::is_empty() {
            Self::Tar
        } else if let Some(compressed) = Compressed::of(&head) {
            Self::Compressed(compressed)
        } else if head.starts_with(SEVEN_ZIP_SIGNATURE) {
            Self::SevenZip(SevenZip::open(opening.password)?.into())
        } else if ZIP_SIGNATURES.iter().any(|magic| head.starts_with(magic)) {
            Self::Zip(Zip::open(opening)?)
        } else {
            Self::Zip(Zip::behind_prefix(opening).ok_or(DecodeError::NotMine)?)
        })
    }

    fn overview(&self) -> Overview {
        match self {
            Self::Zip(_) => Overview::archive("zip"),
            Self::Tar => Overview::archive("tar"),
            Self::SevenZip(_) => Overview::archive("7z"),
            Self::Compressed(file) => {
                Overview::archive(file.name).holding(ContainerKind::Compressed)
            }
        }
    }

    fn members(&mut self) -> Result<Contents, DecodeError> {
        match self {
            Self::Zip(zip) => zip.list(),
            Self::Tar => tar::list(),
            Self::SevenZip(archive) => Ok(archive.list()),
            Self::Compressed(file) => Ok(file.list()),
        }
    }

    fn unpack(&mut self, id: u64) -> Result<(), DecodeError> {
        match self {
            Self::Zip(zip) => zip.unpack(id),
            Self::Tar => tar::unpack(id),
            Self::SevenZip(archive) => archive.unpack(id),
            Self::Compressed(file) => file.unpack(),
        }
    }
}

/// One more than the limit, which is enough for the host to refuse the archive.
fn max_listed() -> usize {
    context::limit("members").map_or(usize::MAX, |limit| limit as usize + 1)
}
