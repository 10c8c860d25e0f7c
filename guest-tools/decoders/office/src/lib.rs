//! The component for Office files, mail and web pages. They are one component because each can be
//! inside another: a mail's body is HTML or RTF, and a Word file can embed all three.

mod recognise;

use filecell_decoder_sdk::{Abilities, Contents, DecodeError, Decoder, Format, Opening, Overview};
use filecell_document::{Notice, Page};
use filecell_office::embedded::Embedded;
use filecell_office::reader::Reader;

/// With less text than this for each picture, a document is only its pictures' marks and captions.
const CAPTION_BYTES: usize = 150;
/// Listing the pictures takes time, which a long document is spared.
const MAX_CAPTIONS: usize = 50;

pub struct Office {
    reader: Box<dyn Reader>,
    /// A member's id is its place here.
    members: Option<Vec<Embedded>>,
}

impl Office {
    fn embedded(&mut self) -> Result<&[Embedded], DecodeError> {
        Ok(match &mut self.members {
            Some(members) => members,
            none => none.insert(self.reader.members()?),
        })
    }
}

impl Decoder for Office {
    /// Only a mailbox streams. For the rest, `recognise` applies the `decode` limit.
    const ABILITIES: Abilities = Abilities::UNPACKS.union(Abilities::STREAMS);

    fn formats() -> Vec<Format> {
        filecell_file_types::formats_of("office")
    }

    fn open(opening: Opening) -> Result<Self, DecodeError> {
        let reader = if opening.on_request {
            recognise::on_request()?
        } else {
            recognise::file(opening.password.as_deref())?
        };
        Ok(Self {
            reader,
            members: None,
        })
    }

    fn overview(&self) -> Overview {
        self.reader.overview()
    }

    fn read(&mut self, number: u32, page: &mut Page) -> Result<(), DecodeError> {
        self.reader.read(number as usize - 1, page)?;
        // People paste scans into Word files, and a search must not pass for having looked into those.
        if page.notices.has(&Notice::Pictures)
            && self.reader.overview().unit.is_none()
            && page.length() < MAX_CAPTIONS * CAPTION_BYTES
            && page.length() < self.embedded().map_or(0, <[_]>::len) * CAPTION_BYTES
        {
            page.notices.add(Notice::MostlyPictures);
        }
        Ok(())
    }

    fn members(&mut self) -> Result<Contents, DecodeError> {
        let members = self.embedded()?.iter().zip(0..);
        Ok(Contents {
            members: members.flat_map(|(member, id)| member.listed(id)).collect(),
            ..Contents::default()
        })
    }

    fn unpack(&mut self, id: u64) -> Result<(), DecodeError> {
        self.embedded()?
            .get(id as usize)
            .ok_or(DecodeError::NotMine)?
            .unpack()
    }
}

filecell_decoder_sdk::export!(Office);
