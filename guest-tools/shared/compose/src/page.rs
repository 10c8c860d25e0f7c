//! The page, and how wide a table's columns are on it. Lengths are in points.

use crate::model::{Block, Table};
use filecell_fonts::{Font, sans_condensed};

pub const MARGIN: f32 = 68.0;
pub const CELL_PADDING: f32 = 5.0;
/// For each level of a list or a quote.
pub const INDENT: f32 = 22.0;
const A4: (f32, f32) = (595.3, 841.9);
const TABLE_SIZES: [f32; 5] = [10.0, 9.0, 8.0, 7.0, 6.0];
/// A longer word, such as a web address, is broken rather than given room. In multiples of the size.
const MAX_WORD: f32 = 14.0;

pub struct Page {
    pub width: f32,
    pub height: f32,
    /// The widest, so that what is measured in it fits in the others.
    font: Font,
    slack: f32,
}

pub struct Columns {
    pub widths: Vec<f32>,
    pub font_size: f32,
}

impl Page {
    /// Upright, unless a table would need very small type. Text may be `slack` times as wide as measured.
    pub fn for_blocks(blocks: &[Block], slack: f32) -> Self {
        let page = Self {
            width: A4.0,
            height: A4.1,
            font: Font::new(sans_condensed::bold()),
            slack,
        };
        let is_wide = |block: &Block| matches!(block, Block::Table(table) if page.columns(table, page.text_width()).font_size < 8.0);
        if blocks.iter().any(is_wide) {
            Self {
                width: A4.1,
                height: A4.0,
                ..page
            }
        } else {
            page
        }
    }

    pub fn text_width(&self) -> f32 {
        self.width - 2.0 * MARGIN
    }

    pub fn text_height(&self) -> f32 {
        self.height - 2.0 * MARGIN
    }

    /// A column's longest word and its longest line, in multiples of the font's size.
    fn needs(&self, table: &Table, column: usize) -> (f32, f32) {
        let (mut longest_word, mut longest_line) = (1.0_f32, 1.0_f32);
        for row in &table.rows {
            let (mut word, mut line) = (0.0, 0.0);
            for span in &row[column].spans {
                for character in span.text.chars() {
                    let advance = if span.style.is_code {
                        0.61
                    } else {
                        self.font
                            .glyph(character)
                            .map_or(1.0, |glyph| glyph.advance)
                    };
                    word = if matches!(character, ' ' | '\n' | '\t') {
                        0.0
                    } else {
                        word + advance
                    };
                    line = if character == '\n' {
                        0.0
                    } else {
                        line + advance
                    };
                    (longest_word, longest_line) = (longest_word.max(word), longest_line.max(line));
                }
            }
        }
        (
            self.slack * longest_word.min(MAX_WORD),
            self.slack * longest_line,
        )
    }

    /// Each column gets its longest word, and what is left goes to those that would wrap most.
    pub fn columns(&self, table: &Table, room: f32) -> Columns {
        let needs = Vec::from_iter((0..table.aligns.len()).map(|column| self.needs(table, column)));
        let width = |need: f32, size: f32| need * size + 2.0 * CELL_PADDING + 1.0;
        let least = |size: f32| {
            needs
                .iter()
                .map(|(word, _)| width(*word, size))
                .sum::<f32>()
        };
        let font_size = TABLE_SIZES
            .into_iter()
            .find(|size| least(*size) <= room)
            .unwrap_or(TABLE_SIZES[TABLE_SIZES.len() - 1]);
        // The root keeps one column of prose from taking everything.
        let wish = |(word, line): &(f32, f32)| ((line - word) * font_size).max(0.0);
        let (spare, wished) = (
            (room - least(font_size)).max(0.0),
            needs.iter().map(wish).sum::<f32>(),
        );
        let weights: f32 = needs.iter().map(|need| wish(need).sqrt()).sum();
        let extra = |need: &(f32, f32)| {
            if wished <= spare {
                wish(need)
            } else {
                (spare * wish(need).sqrt() / weights).min(wish(need))
            }
        };
        let widths = Vec::from_iter(
            needs
                .iter()
                .map(|need| width(need.0, font_size) + extra(need)),
        );
        let total: f32 = widths.iter().sum();
        // A narrow table is not pulled across the page, where the eye would lose its row.
        let scale = if total > room / 2.0 {
            room / total
        } else {
            1.4
        };
        Columns {
            widths: widths.into_iter().map(|width| width * scale).collect(),
            font_size,
        }
    }
}
