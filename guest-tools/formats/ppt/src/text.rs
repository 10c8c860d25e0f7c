//! The text of one shape in a ppt, with its formatting and links.

use super::directory::Directory;
use filecell_document::{Script, Style, SymbolFont, Text};
use filecell_office::binary::Fields;
use filecell_office::office_art::Record;

pub const HEADER: u16 = 0x0F9F;
const WIDE_TEXT: u16 = 0x0FA0;
const NARROW_TEXT: u16 = 0x0FA8;
const FORMATTING: u16 = 0x0FA1;
const ACTION: u16 = 0x0FF2;
const ACTION_RANGE: u16 = 0x0FDF;
/// Each puts a slide's number, a date, a header or a footer in the place of one character.
const PLACEHOLDERS: [u16; 6] = [0x0FD8, 0x0FF7, 0x0FF8, 0x0FF9, 0x0FFA, 0x1015];
const PARAGRAPH_END: u16 = 0x0D;

/// The bits that say which of a paragraph's properties follow, in order, and the bytes of each.
const BEFORE_TABS: [(u32, usize); 11] = [
    (0x80, 2),
    (0x10, 2),
    (0x40, 2),
    (0x20, 4),
    (0x800, 2),
    (0x1000, 2),
    (0x2000, 2),
    (0x4000, 2),
    (0x100, 2),
    (0x400, 2),
    (0x8000, 2),
];
const AFTER_TABS: [(u32, usize); 3] = [(0x1_0000, 2), (0xE_0000, 2), (0x20_0000, 2)];

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Role {
    Title,
    /// It has bullets, unless a paragraph says otherwise.
    Body,
    Notes,
    #[default]
    Other,
}

pub struct Paragraph {
    pub text: Text,
    pub level: usize,
    pub has_bullet: bool,
}

/// What holds for one character.
#[derive(Clone, Copy, Default)]
struct Look<'a> {
    level: u16,
    has_bullet: Option<bool>,
    script: Script,
    font: Option<SymbolFont>,
    address: Option<&'a str>,
    is_placeholder: bool,
}

#[derive(Default)]
pub struct ShapeText<'a> {
    pub role: Role,
    units: Vec<u16>,
    /// For each unit, and for the end of the last paragraph.
    looks: Vec<Look<'a>>,
}

impl<'a> ShapeText<'a> {
    pub fn read(records: &[Record<'_>], directory: &'a Directory) -> Self {
        let (mut text, mut address) = (Self::default(), None);
        for record in records {
            let mut fields = record.fields();
            match record.kind {
                HEADER => {
                    text.role = match fields.u32() {
                        Some(0 | 6) => Role::Title,
                        Some(1 | 7 | 8) => Role::Body,
                        Some(2) => Role::Notes,
                        _ => Role::Other,
                    }
                }
                WIDE_TEXT => text.units = std::iter::from_fn(|| fields.u16()).collect(),
                NARROW_TEXT => text.units = record.data.iter().copied().map(u16::from).collect(),
                FORMATTING => drop(text.format(fields, directory)),
                ACTION => address = link(*record, directory),
                ACTION_RANGE => {
                    let [start, end] =
                        [fields.u32(), fields.u32()].map(|at| at.unwrap_or(0) as usize);
                    let address = address.take();
                    text.looks
                        .iter_mut()
                        .take(end)
                        .skip(start)
                        .for_each(|look| look.address = look.address.or(address));
                }
                kind if PLACEHOLDERS.contains(&kind) => {
                    if let Some(look) = fields.u32().and_then(|at| text.looks.get_mut(at as usize))
                    {
                        look.is_placeholder = true;
                    }
                }
                _ => {}
            }
            text.looks.resize(text.units.len() + 1, Look::default());
        }
        text
    }

    /// The runs of paragraph properties come first, and then those of the characters.
    fn format(&mut self, mut fields: Fields<'_>, directory: &Directory) -> Option<()> {
        let mut start = 0;
        while start < self.looks.len() {
            let (count, level, present) =
                (fields.u32()?.max(1) as usize, fields.u16()?, fields.u32()?);
            let bullets = optional(&mut fields, present & 0xF)?;
            skip_present(&mut fields, present, &BEFORE_TABS)?;
            let tabs = optional(&mut fields, present & 0x10_0000)?.unwrap_or(0);
            skip_present(fields.skip(4 * usize::from(tabs))?, present, &AFTER_TABS)?;
            let has_bullet = bullets
                .filter(|_| present & 1 != 0)
                .map(|flags| flags & 1 != 0);
            self.looks
                .iter_mut()
                .skip(start)
                .take(count)
                .for_each(|look| (look.level, look.has_bullet) = (level, has_bullet));
            start = start.saturating_add(count);
        }
        start = 0;
        while start < self.looks.len() {
            let (count, present) = (fields.u32()?.max(1) as usize, fields.u32()?);
            optional(&mut fields, present & 0xFFFF)?;
            let font = optional(&mut fields, present & 0x1_0000)?;
            skip_present(&mut fields, present, &[(0x20_0000, 2), (0x40_0000, 2)])?;
            let symbol_font = optional(&mut fields, present & 0x80_0000)?;
            skip_present(&mut fields, present, &[(0x2_0000, 2), (0x4_0000, 4)])?;
            let script = match optional(&mut fields, present & 0x8_0000)?
                .unwrap_or(0)
                .cast_signed()
            {
                1.. => Script::Raised,
                0 => Script::Normal,
                _ => Script::Lowered,
            };
            let named = |number: Option<u16>| *directory.fonts.get(usize::from(number?))?;
            for (look, unit) in self
                .looks
                .iter_mut()
                .zip(&self.units)
                .skip(start)
                .take(count)
            {
                // The second font is only for the private characters that stand for symbols.
                let is_private = char::from_u32((*unit).into()).is_some_and(SymbolFont::is_private);
                (look.script, look.font) = (
                    script,
                    named(symbol_font).filter(|_| is_private).or(named(font)),
                );
            }
            start = start.saturating_add(count);
        }
        Some(())
    }

    /// Those that are not empty.
    pub fn paragraphs(&self, is_hidden: bool) -> Vec<Paragraph> {
        let (mut paragraphs, mut position) = (Vec::new(), 0);
        for units in self.units.split(|unit| *unit == PARAGRAPH_END) {
            let (first, mut line) = (
                self.looks.get(position).copied().unwrap_or_default(),
                Text::default(),
            );
            for character in char::decode_utf16(units.iter().copied()) {
                let (character, look) = (
                    character.unwrap_or(char::REPLACEMENT_CHARACTER),
                    self.looks[position],
                );
                position += character.len_utf16();
                let shown = match character {
                    '\u{B}' => '\n',
                    _ if look.is_placeholder || (character.is_control() && character != '\t') => {
                        continue;
                    }
                    _ => look
                        .font
                        .map_or(character, |font| font.character(character)),
                };
                let style = Style {
                    hidden: is_hidden,
                    struck: false,
                    script: look.script,
                    aside: false,
                };
                line.push_linked(shown.encode_utf8(&mut [0; 4]), style, look.address);
            }
            position += 1;
            let has_bullet = first.has_bullet.unwrap_or(self.role == Role::Body);
            paragraphs.push(Paragraph {
                text: line,
                level: first.level.into(),
                has_bullet,
            });
        }
        paragraphs.retain(|paragraph| !paragraph.text.is_blank());
        paragraphs
    }

    pub fn lines(&self, is_hidden: bool) -> Text {
        let lines: Vec<_> = self
            .paragraphs(is_hidden)
            .into_iter()
            .map(|paragraph| paragraph.text)
            .collect();
        Text::join(lines, "\n")
    }
}

/// The address that a click on some text or a shape leads to. `None` for any other record.
pub fn link<'a>(action: Record<'_>, directory: &'a Directory) -> Option<&'a str> {
    let id = action
        .children()
        .next()
        .filter(|_| action.kind == ACTION)?
        .fields()
        .skip(4)?
        .u32()?;
    directory.links.get(&id).map(String::as_str)
}

/// A field of two bytes that is there only if some bit is set. The outer `None` is a cut record.
fn optional(fields: &mut Fields<'_>, bits: u32) -> Option<Option<u16>> {
    if bits == 0 {
        Some(None)
    } else {
        fields.u16().map(Some)
    }
}

fn skip_present(fields: &mut Fields<'_>, present: u32, sizes: &[(u32, usize)]) -> Option<()> {
    let bytes = sizes
        .iter()
        .filter(|(bits, _)| present & bits != 0)
        .map(|(_, bytes)| bytes)
        .sum();
    fields.skip(bytes).map(drop)
}
