//! The records of an xls workbook, and the text in them.

use encoding_rs::Encoding;
use filecell_office::binary::Fields;
use filecell_workbook::{RichText, Tables};

/// Holds the rest of a record that is too long for one.
const CONTINUE: u16 = 0x3C;
/// The flags that start a string.
const IS_WIDE: u8 = 0x01;
const HAS_READINGS: u8 = 0x04;
const HAS_RUNS: u8 = 0x08;

#[derive(Clone, Copy)]
pub enum Version {
    /// Excel 5 and 95, whose text is in a code page.
    Five(&'static Encoding),
    /// Excel 97 to 2003.
    Eight,
}

pub struct Record<'a> {
    pub kind: u16,
    pub fields: Fields<'a>,
    /// The records after it.
    rest: Fields<'a>,
}

impl<'a> Record<'a> {
    /// The one that `bytes` start with.
    pub fn first(bytes: &'a [u8]) -> Option<Self> {
        let mut rest = Fields(bytes);
        let (kind, length) = (rest.u16()?, rest.u16()?);
        Some(Self {
            kind,
            fields: Fields(rest.take(length.into())?),
            rest,
        })
    }

    pub fn next(&self) -> Option<Self> {
        Self::first(self.rest.0)
    }

    /// Moves on to the record that continues this one.
    pub fn go_on(&mut self) -> Option<()> {
        let next = self.next().filter(|next| next.kind == CONTINUE)?;
        (self.fields, self.rest) = (next.fields, next.rest);
        Some(())
    }

    /// The next fields, which may be in a continuation.
    pub fn more(&mut self) -> Option<&mut Fields<'a>> {
        while self.fields.0.is_empty() {
            self.go_on()?;
        }
        Some(&mut self.fields)
    }

    /// Text whose length is in one byte.
    pub fn short_text(&mut self, version: Version) -> Option<String> {
        let count = self.fields.u8()?;
        self.text_of(count.into(), version)
    }

    /// Text whose length is in two bytes.
    pub fn text(&mut self, version: Version) -> Option<String> {
        let count = self.fields.u16()?;
        self.text_of(count.into(), version)
    }

    pub fn text_of(&mut self, count: usize, version: Version) -> Option<String> {
        match version {
            Version::Five(encoding) => Some(
                encoding
                    .decode_without_bom_handling(self.fields.take(count)?)
                    .0
                    .into(),
            ),
            Version::Eight if count == 0 => Some(String::new()),
            Version::Eight => {
                let flags = self.fields.u8()?;
                self.characters(count, flags)
            }
        }
    }

    /// Each piece of a string says anew whether its characters take one byte or two.
    fn characters(&mut self, count: usize, mut flags: u8) -> Option<String> {
        let mut units = Vec::with_capacity(count);
        while units.len() < count {
            if self.fields.0.is_empty() {
                flags = self.more()?.u8()?;
                continue;
            }
            units.push(if flags & IS_WIDE != 0 {
                self.fields.u16()?
            } else {
                self.fields.u8()?.into()
            });
        }
        Some(String::from_utf16_lossy(&units))
    }

    /// An entry of the table of shared strings.
    pub fn rich_text(&mut self, tables: &Tables) -> Option<RichText> {
        let (count, flags) = (self.more()?.u16()?, self.fields.u8()?);
        let run_count = if flags & HAS_RUNS != 0 {
            self.fields.u16()?
        } else {
            0
        };
        let reading_bytes = if flags & HAS_READINGS != 0 {
            self.fields.u32()?
        } else {
            0
        };
        let text = self.characters(count.into(), flags)?;
        let mut runs = Vec::new();
        for _ in 0..run_count {
            runs.push((self.more()?.u16()?, tables.font(self.more()?.u16()?.into())));
        }
        for _ in 0..reading_bytes {
            self.more()?.u8()?;
        }
        Some(RichText::with_runs(text, runs))
    }
}
