//! The text in an EMF drawing, which is how Office stores a table or a chart that was pasted as a
//! picture. The records are those of [MS-EMF] and [MS-EMFPLUS].

use filecell_decoder_sdk::{DecodeError, Notice, Page, corrupt};
use filecell_document::{Block, Script, Style, Text};
use std::collections::HashMap;

const END: u32 = 14;
const SELECT: u32 = 37;
const COMMENT: u32 = 70;
const FONT: u32 = 82;
const NARROW_TEXT: u32 = 83;
const WIDE_TEXT: u32 = 84;
const SMALL_TEXT: u32 = 108;
const PLUS_STRING: u32 = 0x401C;
const PLUS_DRIVER_STRING: u32 = 0x4036;
/// A text record's options.
const GLYPH_NUMBERS: u32 = 0x10;
const NO_RECTANGLE: u32 = 0x100;
const ONE_BYTE_EACH: u32 = 0x200;
const TWO_ADVANCES_EACH: u32 = 0x2000;

pub fn is_emf(head: &[u8]) -> bool {
    head.get(40..44) == Some(b" EMF")
}

/// Text that is drawn in one go, in the drawing's own units.
struct Piece {
    text: String,
    x: f64,
    y: f64,
    /// These are 0 if they are not stated.
    width: f64,
    size: f64,
}

impl Piece {
    /// The room between it and the piece before, in ems.
    fn gap_after(&self, before: &Self) -> f64 {
        (self.x - before.x - before.width) / self.size.max(before.size)
    }

    fn follows(&self, before: &Self) -> bool {
        before.x < self.x && (self.y - before.y).abs() <= 0.6 * self.size.max(before.size)
    }
}

#[derive(Default)]
pub struct Drawing {
    pieces: Vec<Piece>,
    /// The newer records, which a file often repeats in the older ones.
    plus_pieces: Vec<Piece>,
    /// By their handles, and that of the font in use.
    font_sizes: HashMap<u32, f64>,
    size: f64,
    has_glyph_numbers: bool,
    is_whole: bool,
}

fn number(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

fn text(bytes: &[u8], at: usize, count: usize, is_wide: bool) -> Option<String> {
    let (rest, length) = (
        bytes.get(at..)?,
        count.checked_mul(1 + usize::from(is_wide))?,
    );
    let encoding = if is_wide {
        encoding_rs::UTF_16LE
    } else {
        encoding_rs::WINDOWS_1252
    };
    Some(
        encoding
            .decode_without_bom_handling(rest.get(..length)?)
            .0
            .replace(char::is_control, " "),
    )
}

/// Each record starts with its kind and its size, in both lists.
fn records(mut rest: &[u8]) -> impl Iterator<Item = (u32, &[u8])> {
    std::iter::from_fn(move || {
        let (kind, size) = (number(rest, 0)?, number(rest, 4)?);
        Some((kind, rest.split_off(..(size as usize).max(8))?))
    })
}

impl Drawing {
    pub fn read(bytes: &[u8]) -> Result<Self, DecodeError> {
        let mut drawing = Self::default();
        for (kind, record) in records(bytes) {
            drawing.is_whole |= kind == END;
            drawing.add(kind, record);
        }
        if drawing.pieces.is_empty() {
            drawing.pieces = std::mem::take(&mut drawing.plus_pieces);
        }
        drawing.pieces.retain(|piece| !piece.text.is_empty());
        match drawing.pieces.iter().any(|piece| !piece.text.trim().is_empty()) {
            true => Ok(drawing),
            false if !drawing.is_whole => Err(corrupt("the drawing's data ends early")),
            false => Err(DecodeError::Unsupported("it is a vector drawing with no text, which no decoder here draws; it needs saving as PNG".into())),
        }
    }

    fn add(&mut self, kind: u32, record: &[u8]) -> Option<()> {
        let signed = |at| number(record, at).map(|bits| f64::from(bits.cast_signed()));
        let (options, piece) = match kind {
            NARROW_TEXT | WIDE_TEXT => {
                let (count, options) = (number(record, 44)? as usize, number(record, 52)?);
                let advances = number(record, if options & NO_RECTANGLE == 0 { 72 } else { 56 })
                    .unwrap_or(0) as usize;
                let step = if options & TWO_ADVANCES_EACH == 0 {
                    4
                } else {
                    8
                };
                let text = text(
                    record,
                    number(record, 48)? as usize,
                    count,
                    kind == WIDE_TEXT,
                )?;
                let width = (advances..record.len())
                    .step_by(step)
                    .take(if advances == 0 { 0 } else { count })
                    .filter_map(signed)
                    .sum();
                (
                    options,
                    Piece {
                        text,
                        x: signed(36)?,
                        y: signed(40)?,
                        width,
                        size: self.size,
                    },
                )
            }
            SMALL_TEXT => {
                let options = number(record, 20)?;
                let at = if options & NO_RECTANGLE == 0 { 52 } else { 36 };
                let text = text(
                    record,
                    at,
                    number(record, 16)? as usize,
                    options & ONE_BYTE_EACH == 0,
                )?;
                (
                    options,
                    Piece {
                        text,
                        x: signed(8)?,
                        y: signed(12)?,
                        width: 0.0,
                        size: self.size,
                    },
                )
            }
            FONT => {
                return self
                    .font_sizes
                    .insert(number(record, 8)?, signed(12)?.abs())
                    .map(drop);
            }
            SELECT => {
                self.size = *self.font_sizes.get(&number(record, 8)?)?;
                return None;
            }
            COMMENT if record.get(12..16)? == b"EMF+" => {
                let pieces = records(&record[16..])
                    .filter_map(|(kind, record)| plus_piece(kind & 0xFFFF, record));
                self.plus_pieces.extend(pieces);
                return None;
            }
            _ => return None,
        };
        self.has_glyph_numbers |= options & GLYPH_NUMBERS != 0;
        self.pieces
            .extend((options & GLYPH_NUMBERS == 0).then_some(piece));
        Some(())
    }

    pub fn write(&self, page: &mut Page) {
        let lines = self.pieces.chunk_by(|a, b| b.follows(a)).map(line);
        page.write(&Block::Plain(Text::join(lines, "\n")).into());
        page.notices.add(Notice::DrawingText);
        page.notices
            .extend(self.has_glyph_numbers.then_some(Notice::GlyphsOnly));
        page.notices
            .extend((!self.is_whole).then_some(Notice::EndMissing));
    }
}

/// A word can be drawn in several pieces, and an exponent always is.
fn line(pieces: &[Piece]) -> Text {
    let mut text = Text::from(pieces[0].text.as_str());
    for (before, piece) in pieces.iter().zip(&pieces[1..]) {
        let gap = piece.gap_after(before);
        text.append(match gap {
            ..0.15 => "",
            ..0.8 => " ",
            _ => "  ",
        });
        let script = match piece.y - before.y {
            _ if gap >= 0.15 || piece.size >= 0.8 * before.size => Script::Normal,
            fall if fall < 0.05 * before.size => Script::Raised,
            _ => Script::Lowered,
        };
        text.push(
            &piece.text,
            Style {
                script,
                aside: false,
                ..Style::default()
            },
        );
    }
    text.trimmed()
}

fn plus_piece(kind: u32, record: &[u8]) -> Option<Piece> {
    const IS_UNICODE: u32 = 1;
    let (count, at, place) = match kind {
        PLUS_STRING => (number(record, 20)? as usize, 40, 24),
        PLUS_DRIVER_STRING if number(record, 16)? & IS_UNICODE != 0 => {
            let count = number(record, 24)? as usize;
            (count, 28, count.checked_mul(2)?.checked_add(28)?)
        }
        _ => return None,
    };
    let float = |at| number(record, at).map(|bits| f64::from(f32::from_bits(bits)));
    Some(Piece {
        text: text(record, at, count, true)?,
        x: float(place)?,
        y: float(place + 4)?,
        width: 0.0,
        size: 0.0,
    })
}
