//! What a document is made of, and what comes of writing it.

use filecell_sdk::Error;
use std::rc::Rc;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Style {
    pub is_bold: bool,
    pub is_italic: bool,
    pub is_struck: bool,
    pub is_code: bool,
    pub link: Option<Rc<str>>,
}

/// A line feed in it breaks the line.
#[derive(Clone, Debug, Default)]
pub struct Span {
    pub text: String,
    pub style: Style,
}

pub fn words(spans: &[Span]) -> String {
    spans.iter().map(|span| &*span.text).collect()
}

/// A PNG or a JPEG.
#[derive(Debug)]
pub struct Picture {
    pub bytes: Vec<u8>,
    pub pixels: (u32, u32),
}

impl Picture {
    pub fn is_png(&self) -> bool {
        self.bytes.starts_with(b"\x89PNG")
    }

    /// In points: as on a screen, or less where that would not fit.
    pub fn size_within(&self, width: f32, height: f32) -> (f32, f32) {
        let (across, down) = (self.pixels.0.max(1) as f32, self.pixels.1.max(1) as f32);
        let scale = (width / across).min(height / down).min(0.75);
        (across * scale, down * scale)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Align {
    #[default]
    Left,
    Centre,
    Right,
}

#[derive(Debug, Default)]
pub struct Cell {
    pub spans: Vec<Span>,
    /// With its `=`. Only a workbook uses it.
    pub formula: Option<String>,
}

/// Its first row is the header, and each has a cell for every column.
#[derive(Debug, Default)]
pub struct Table {
    /// By column. `None` is left, or right for numbers.
    pub aligns: Vec<Option<Align>>,
    pub rows: Vec<Vec<Cell>>,
    /// Its numbers may be written in any country's way, so `1,200` is not known to be 1200.
    pub is_imported: bool,
}

impl Table {
    /// Of cells that are plain text.
    pub fn imported(rows: Vec<Vec<String>>) -> Self {
        let width = rows.iter().map(Vec::len).max().unwrap_or(0);
        let cell = |text: String| Cell {
            spans: vec![Span {
                text,
                ..Span::default()
            }],
            formula: None,
        };
        let row = |cells: Vec<String>| {
            cells
                .into_iter()
                .chain(std::iter::repeat(String::new()))
                .take(width)
                .map(cell)
                .collect()
        };
        Self {
            aligns: vec![None; width],
            rows: rows.into_iter().map(row).collect(),
            is_imported: true,
        }
    }

    pub fn align(&self, column: usize) -> Align {
        self.aligns[column].unwrap_or_else(|| {
            let texts = Vec::from_iter(
                self.rows
                    .iter()
                    .skip(1)
                    .map(|row| words(&row[column].spans))
                    .filter(|text| !text.is_empty()),
            );
            let numbers = texts
                .iter()
                .filter(|text| filecell_table::is_number(text))
                .count();
            if column > 0 && 2 * numbers > texts.len() {
                Align::Right
            } else {
                Align::Left
            }
        })
    }
}

#[derive(Debug)]
pub enum Block {
    /// Its level is from 1 to 6.
    Heading(u8, Vec<Span>),
    Paragraph(Vec<Span>),
    /// With its description.
    Picture(Rc<Picture>, String),
    /// With its first number, if it has numbers.
    List(Option<u64>, Vec<Vec<Block>>),
    Quote(Vec<Block>),
    Code(String),
    Table(Table),
    Rule,
}

impl Block {
    pub fn plain(text: &str) -> Self {
        Self::Paragraph(vec![Span {
            text: text.into(),
            ..Span::default()
        }])
    }
}

/// The words of the heading that the blocks start with.
pub fn title(blocks: &[Block]) -> Option<String> {
    match blocks.first()? {
        Block::Heading(_, spans) => Some(words(spans)),
        _ => None,
    }
}

pub struct Made {
    pub bytes: Vec<u8>,
    pub notes: Vec<String>,
}

/// Why something cannot be made. The caller knows which argument is at fault.
#[derive(Debug)]
pub enum Refusal {
    /// A clause about the text.
    Text(String),
    Other(Error),
}

impl Refusal {
    pub fn in_argument(self, name: &str) -> Error {
        match self {
            Self::Text(reason) => Error::argument(name, reason),
            Self::Other(error) => error,
        }
    }
}
