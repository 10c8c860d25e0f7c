//! The block at the start of a doc that says where everything else is.

use filecell_decoder_sdk::{DecodeError, Lock, corrupt};
use filecell_office::binary::Fields;
use std::ops::Range;

const FIRST_WORD_97_VERSION: u16 = 106;
const IS_FAST_SAVED: u16 = 1 << 2;
const IS_ENCRYPTED: u16 = 1 << 8;
const HAS_SECOND_TABLE: u16 = 1 << 9;
const HAS_WIDE_TEXT: u16 = 1 << 12;
const MACINTOSH_CHARACTERS: u16 = 0x100;

/// The structures in the table stream, by their place in the header's list.
#[derive(Clone, Copy)]
pub enum Part {
    Styles = 1,
    FootnoteReferences = 2,
    Footnotes = 3,
    CommentReferences = 4,
    Comments = 5,
    Margins = 11,
    RunPages = 12,
    ParagraphPages = 13,
    Fonts = 15,
    Pieces = 33,
    Authors = 36,
    CommentTags = 37,
    ShapeAnchors = 40,
    MarginShapeAnchors = 41,
    CommentStarts = 42,
    CommentEnds = 43,
    EndnoteReferences = 46,
    Endnotes = 47,
    Drawings = 50,
    Reviewers = 51,
    TextBoxes = 56,
    MarginTextBoxes = 58,
    Lists = 73,
    ListInstances = 74,
    CommentDates = 112,
}

/// The stretches of the text, in the order in which they follow each other.
#[derive(Clone, Copy)]
pub enum Section {
    Body = 0,
    Footnotes = 1,
    Margins = 2,
    Comments = 4,
    Endnotes = 5,
    TextBoxes = 6,
    MarginTextBoxes = 7,
}

pub struct Header<'a> {
    /// Or before. Of such a file, only the text is read.
    pub is_word_95: bool,
    pub language: u16,
    /// These two are of Word 95's text. Later, each piece says how it is stored.
    pub has_wide_text: bool,
    pub is_macintosh: bool,
    is_in_pieces: bool,
    /// Where the text starts, if it is in one piece.
    pub text_start: u32,
    /// In characters.
    lengths: [u32; 8],
    /// For each [`Part`], its offset and its length.
    places: &'a [u8],
    table: &'a [u8],
}

/// `None` if the structures are in the main stream.
pub fn table_stream(main: &[u8]) -> Result<Option<&'static str>, DecodeError> {
    let (version, _, flags) = start(main).ok_or_else(damaged)?;
    match flags {
        _ if flags & IS_ENCRYPTED != 0 => Err(DecodeError::Locked(Lock::Unsupported)),
        _ if version < FIRST_WORD_97_VERSION => Ok(None),
        _ if flags & HAS_SECOND_TABLE != 0 => Ok(Some("1Table")),
        _ => Ok(Some("0Table")),
    }
}

/// The version, the language and the flags.
fn start(main: &[u8]) -> Option<(u16, u16, u16)> {
    let mut fields = Fields(main);
    Some((
        fields.skip(2)?.u16()?,
        fields.skip(2)?.u16()?,
        fields.skip(2)?.u16()?,
    ))
}

fn damaged() -> DecodeError {
    corrupt("its header is cut short")
}

impl<'a> Header<'a> {
    pub fn read(main: &'a [u8], table: &'a [u8]) -> Result<Self, DecodeError> {
        let (version, language, flags) = start(main).ok_or_else(damaged)?;
        let is_word_95 = version < FIRST_WORD_97_VERSION;
        let at = |offset: usize| main.get(offset..).map(Fields).ok_or_else(damaged);
        let mut lengths = at(if is_word_95 { 0x34 } else { 0x4C })?;
        let mut places = at(if is_word_95 { 0x58 } else { 0x9A })?.0;
        // Each version of Word has a longer list.
        if !is_word_95 && let Some(count @ 93..) = at(0x98)?.u16() {
            places = &places[..places.len().min(8 * usize::from(count))];
        }
        Ok(Self {
            is_word_95,
            language,
            has_wide_text: flags & HAS_WIDE_TEXT != 0,
            is_macintosh: at(0x14)?.u16() == Some(MACINTOSH_CHARACTERS),
            is_in_pieces: !is_word_95 || flags & IS_FAST_SAVED != 0,
            text_start: at(0x18)?.u32().ok_or_else(damaged)?,
            lengths: std::array::from_fn(|_| lengths.u32().unwrap_or(0)),
            places,
            table,
        })
    }

    /// In characters from the start of the text.
    pub fn section(&self, section: Section) -> Range<usize> {
        let sum = |count: usize| {
            self.lengths[..count]
                .iter()
                .fold(0, |sum: usize, length| sum.saturating_add(*length as usize))
        };
        sum(section as usize)..sum(section as usize + 1)
    }

    /// Empty if the file has none.
    pub fn part(&self, part: Part) -> &'a [u8] {
        let (rest, length) = self.part_and_rest(part).unwrap_or_default();
        rest.get(..length).unwrap_or_default()
    }

    /// The stream from a part on, and the part's own length.
    pub fn part_and_rest(&self, part: Part) -> Option<(&'a [u8], usize)> {
        let is_read = match part {
            Part::Pieces => self.is_in_pieces,
            Part::Fonts => true,
            _ => !self.is_word_95,
        };
        if !is_read {
            return None;
        }
        let mut place = Fields(self.places);
        let (offset, length) = (place.skip(8 * part as usize)?.u32()?, place.u32()?);
        Some((
            self.table.get(offset as usize..).filter(|_| length > 0)?,
            length as usize,
        ))
    }
}

/// The entries of a list that is stored as all its positions, and then data of one size for each.
pub fn plex(bytes: &[u8], data_bytes: usize) -> impl Iterator<Item = (Range<usize>, Fields<'_>)> {
    let count = bytes.len().saturating_sub(4) / (4 + data_bytes);
    (0..count).filter_map(move |index| {
        let mut positions = Fields(bytes.get(4 * index..)?);
        let data = bytes
            .get(4 * (count + 1) + data_bytes * index..)?
            .get(..data_bytes)?;
        Some((
            positions.u32()? as usize..positions.u32()? as usize,
            Fields(data),
        ))
    })
}
