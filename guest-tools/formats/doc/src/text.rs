//! A doc's characters, gathered from the pieces in which they are stored.

use super::header::{Header, Part, Section, plex};
use encoding_rs::WINDOWS_1252;
use filecell_decoder_sdk::{DecodeError, corrupt, memory};
use filecell_office::binary::Fields;
use std::ops::Range;

const CHANGES: u8 = 1;
const PIECES: u8 = 2;
const IS_NARROW: u32 = 1 << 30;

/// Characters that are stored one after another.
struct Piece<'a> {
    /// The place of its first character in the text.
    start: usize,
    /// In the main stream. Formatting is stored by this.
    offset: usize,
    character_bytes: usize,
    /// Formatting that a fast save has laid over it.
    changes: &'a [u8],
}

pub struct Text<'a> {
    /// UTF-16, so that positions are the file's own.
    pub units: Vec<u16>,
    pieces: Vec<Piece<'a>>,
    pub is_cut: bool,
}

impl<'a> Text<'a> {
    pub fn read(header: &Header<'a>, main: &[u8]) -> Result<Self, DecodeError> {
        let length = header.section(Section::MarginTextBoxes).end;
        // Pieces can repeat the same bytes without end.
        if length as u64 > memory() / 16 {
            return Err(DecodeError::TooLarge(format!("it has {length} characters")));
        }
        let mut text = Self {
            units: Vec::new(),
            pieces: Vec::new(),
            is_cut: false,
        };
        let narrow = if header.is_word_95 {
            super::old_encoding::of(header, main, length)
        } else {
            WINDOWS_1252
        };
        let stored = match header.part(Part::Pieces) {
            [] => vec![(0..length, header.text_start, &[][..])],
            table => {
                stored_pieces(table).ok_or_else(|| corrupt("the index of its text is damaged"))?
            }
        };
        for (range, place, changes) in stored {
            let (offset, character_bytes) = match place {
                _ if header.is_word_95 || header.part(Part::Pieces).is_empty() => {
                    (place as usize, 1 + usize::from(header.has_wide_text))
                }
                _ if place & IS_NARROW != 0 => ((place & !IS_NARROW) as usize / 2, 1),
                _ => (place as usize, 2),
            };
            let start = text.units.len();
            let count = range.len().min(length - start);
            let bytes = main.get(offset..).unwrap_or_default();
            let bytes = &bytes[..bytes.len().min(count * character_bytes)];
            text.is_cut |= bytes.len() < count * character_bytes;
            match character_bytes {
                1 => text
                    .units
                    .extend(narrow.decode_without_bom_handling(bytes).0.encode_utf16()),
                _ => text
                    .units
                    .extend(bytes.as_chunks().0.iter().copied().map(u16::from_le_bytes)),
            }
            // What is missing is padded with a character that is dropped, so later positions hold.
            text.units.resize(start + count, 0);
            text.pieces.push(Piece {
                start,
                offset,
                character_bytes,
                changes,
            });
        }
        text.is_cut |= text.units.len() < header.section(Section::Body).end;
        Ok(text)
    }

    /// Where a character is stored, and the changes to its formatting.
    pub fn source_of(&self, position: usize) -> (usize, &'a [u8]) {
        let following = self.pieces.partition_point(|piece| piece.start <= position);
        match self.pieces[..following].last() {
            Some(piece) => (
                piece
                    .offset
                    .saturating_add((position - piece.start) * piece.character_bytes),
                piece.changes,
            ),
            None => (0, &[]),
        }
    }
}

/// A piece's characters, where it is stored, and its changes.
type StoredPiece<'a> = (Range<usize>, u32, &'a [u8]);

fn stored_pieces(table: &[u8]) -> Option<Vec<StoredPiece<'_>>> {
    let (mut fields, mut changes) = (Fields(table), Vec::new());
    loop {
        match fields.u8()? {
            CHANGES => {
                let length = fields.u16()?;
                changes.push(fields.take(length.into())?);
            }
            PIECES => break,
            _ => return None,
        }
    }
    let length = fields.u32()?;
    let piece = |(range, mut data): (Range<usize>, Fields<'_>)| {
        let (place, modifier) = (data.skip(2)?.u32()?, data.u16()?);
        let own = changes
            .get(usize::from(modifier >> 1))
            .filter(|_| modifier & 1 != 0);
        Some((range, place, own.copied().unwrap_or_default()))
    };
    plex(fields.take(length as usize)?, 8).map(piece).collect()
}
