//! The instructions that change a run's or a paragraph's properties. [MS-DOC] calls one a Sprm.

use filecell_document::{Script, SymbolFont};
use filecell_office::binary::Fields;
use filecell_word_processing::{CellLayout, ParagraphProperties, RunProperties};

pub const RUN_STYLE: u16 = 0x4A30;
/// Its operand is where a paragraph's further instructions are, in the data stream.
pub const MORE_INSTRUCTIONS: [u16; 2] = [0x6646, 0x646B];
const DEFINE_ROW: u16 = 0xD608;
const WHITE: u8 = 8;

/// Each instruction's code and its operand.
pub fn parse(instructions: &[u8]) -> impl Iterator<Item = (u16, Fields<'_>)> {
    let mut rest = Fields(instructions);
    std::iter::from_fn(move || {
        let code = rest.u16()?;
        let length = match code >> 13 {
            0 | 1 => 1,
            2 | 4 | 5 => 2,
            3 => 4,
            7 => 3,
            _ if code == DEFINE_ROW => usize::from(rest.u16()?.saturating_sub(1)),
            _ => rest.u8()?.into(),
        };
        Some((code, Fields(rest.take(length)?)))
    })
}

#[derive(Clone, Default)]
pub struct Run {
    pub properties: RunProperties,
    /// What is drawn in place of the stored character.
    pub symbol: Option<char>,
    /// Where the data of a form field is.
    pub data_offset: u32,
    pub has_field_data: bool,
    pub is_embedded_file: bool,
}

impl Run {
    pub fn apply(&mut self, instructions: &[u8], fonts: &[Option<SymbolFont>]) {
        let style = self.properties.clone();
        for (code, operand) in parse(instructions) {
            self.apply_one(code, operand, &style, fonts);
        }
    }

    fn apply_one(
        &mut self,
        code: u16,
        mut operand: Fields<'_>,
        style: &RunProperties,
        fonts: &[Option<SymbolFont>],
    ) -> Option<()> {
        let byte = *operand.0.first()?;
        // A switch is off, on, as in the style, or the opposite of that.
        let switch = |in_style: bool| {
            if byte < 0x80 {
                byte != 0
            } else {
                in_style != (byte == 0x81)
            }
        };
        let own = &mut self.properties;
        match code {
            0x0800 => own.is_deleted = switch(false),
            0x0801 => own.is_inserted = switch(false),
            0x0806 => self.has_field_data = switch(false),
            0x080A => self.is_embedded_file = switch(false),
            0x0837 => own.is_struck = switch(style.is_struck),
            0x083C => own.is_hidden = switch(style.is_hidden),

            0x2A0C => own.is_shaded |= !matches!(byte, 0 | WHITE),
            0x2A42 => own.is_white = byte == WHITE,
            0x2A48 => {
                own.script =
                    *[Script::Normal, Script::Raised, Script::Lowered].get(usize::from(byte))?
            }
            0x2A53 => own.is_double_struck = switch(style.is_double_struck),
            0x4804 => own.inserted_by = operand.u16()?.into(),
            0x4863 => own.deleted_by = operand.u16()?.into(),
            0x4845 => own.shift = operand.i16()?.into(),
            0x4866 => own.is_shaded |= operand.u16()? != 0,
            0x4A43 => own.size = operand.u16()?.into(),
            0x4A4F => own.font = fonts.get(usize::from(operand.u16()?)).copied().flatten(),
            0x6870 => own.is_white = operand.u32()? == 0x00FF_FFFF,
            0x6A03 => self.data_offset = operand.u32()?,
            0x6A09 => {
                own.font = fonts.get(usize::from(operand.u16()?)).copied().flatten();
                self.symbol = char::from_u32(operand.u16()?.into());
            }
            0xCA71 => own.is_shaded |= is_shading(operand)?,
            _ => {}
        }
        Some(())
    }
}

#[derive(Clone, Default)]
pub struct Paragraph {
    pub properties: ParagraphProperties,
    /// In a table inside another, where the mark is an ordinary paragraph's.
    pub ends_cell: bool,
    pub ends_row: bool,
    /// Of the row that it ends.
    pub cells: Vec<CellLayout>,
}

impl Paragraph {
    pub fn apply(&mut self, instructions: &[u8]) {
        for (code, operand) in parse(instructions) {
            self.apply_one(code, operand);
        }
    }

    fn apply_one(&mut self, code: u16, mut operand: Fields<'_>) -> Option<()> {
        let (own, byte) = (&mut self.properties, *operand.0.first()?);
        match code {
            0x2416 => own.depth = own.depth.max(byte.into()),
            0x2417 | 0x244C => self.ends_row |= byte != 0,
            0x244B => self.ends_cell = byte != 0,
            0x260A => own.list_level = byte,
            0x2640 => own.outline_level = Some(byte),
            0x442D => own.is_shaded = operand.u16()? != 0,
            0x460B => own.list = Some(i32::from(operand.i16()?).abs()).filter(|list| *list != 0),
            0x6649 => own.depth = operand.u32()? as usize,
            0xC64D => own.is_shaded = is_shading(operand)?,
            DEFINE_ROW => self.cells = cells(operand)?,
            0xD62B => {
                self.cells.get_mut(usize::from(byte))?.is_continued =
                    is_continued(operand.skip(1)?.u8()?.into())
            }
            _ => {}
        }
        Some(())
    }
}

/// A shading is two colours and a pattern.
fn is_shading(mut operand: Fields<'_>) -> Option<bool> {
    const AUTOMATIC: u32 = 0xFF00_0000;
    let (background, pattern) = (operand.skip(4)?.u32()?, operand.u16()?);
    Some(!matches!(background, AUTOMATIC | 0x00FF_FFFF) || !matches!(pattern, 0 | 0xFFFF))
}

/// All the edges, and then for each cell that needs it a description of 20 bytes.
fn cells(mut operand: Fields<'_>) -> Option<Vec<CellLayout>> {
    let count = operand.u8()?;
    operand.skip(2)?;
    let rights: Vec<_> = (0..count).map(|_| operand.i16()).collect::<Option<_>>()?;
    let layout = |right: i16| {
        let flags = operand
            .take(20)
            .and_then(|description| Fields(description).u16());
        CellLayout {
            right: right.into(),
            is_continued: is_continued(flags.unwrap_or(0) >> 5),
        }
    };
    Some(rights.into_iter().map(layout).collect())
}

/// Whether a cell is a part of the one above.
fn is_continued(flags: u16) -> bool {
    flags & 3 == 1
}
