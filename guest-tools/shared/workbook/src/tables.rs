//! The tables that the cells of an Excel workbook refer to by number.

use crate::cell::{CellStyle, Font, Value};
use crate::compiled::Symbols;
use crate::fill::Fill;
use crate::strings::SharedStrings;
use filecell_document::{Notice, Notices, ObjectKind};
use filecell_office::number_format::{Epoch, NumberFormat};
use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::rc::Rc;

type LoadStrings = Box<dyn FnOnce() -> SharedStrings>;

#[derive(Default)]
pub struct Tables {
    pub epoch: Epoch,
    /// The workbook asks to be calculated on opening, so a result of 0 may be a placeholder.
    pub awaits_calculation: bool,
    /// A conditional format can strike a cell out or change its number format.
    pub has_telling_conditions: bool,
    pub strings: SharedStrings,
    /// Where `strings` has only the first ones. The first rows of a long sheet rarely need more.
    pub all_strings: Option<LazyCell<SharedStrings, LoadStrings>>,
    pub fonts: Vec<Font>,
    pub symbols: Symbols,
    formats: BTreeMap<u32, Rc<NumberFormat>>,
    styles: Vec<CellStyle>,
    plain: CellStyle,
}

impl Tables {
    pub fn add_format(&mut self, id: u32, code: &str) {
        self.formats.insert(id, NumberFormat::parse(code).into());
    }

    pub fn font(&self, index: usize) -> Font {
        self.fonts.get(index).copied().unwrap_or_default()
    }

    /// The epoch, formats and fonts must be known by now.
    pub fn add_style(&mut self, format: u32, font: usize, fill: Fill) {
        let format = self
            .formats
            .entry(format)
            .or_insert_with(|| NumberFormat::built_in(format).into());
        let format = format.clone();
        self.styles.push(CellStyle {
            format,
            font: self.font(font),
            fill,
            epoch: self.epoch,
        });
    }

    pub fn shared_text(&self, index: usize, notices: &mut Notices) -> Value<'_> {
        let text = self.strings.get(index);
        let text = text.or_else(|| self.all_strings.as_ref()?.get(index));
        text.unwrap_or_else(|| {
            notices.add(Notice::CellTextsMissing);
            Value::Object(&ObjectKind::Missing)
        })
    }

    pub fn style(&self, index: usize) -> &CellStyle {
        self.styles.get(index).unwrap_or(&self.plain)
    }
}
