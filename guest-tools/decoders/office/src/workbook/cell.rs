//! What a cell holds and how it is formatted, whatever kind of workbook it is from.

use super::strings::SharedStrings;
use crate::notes::Notes;
use crate::number_format::{Epoch, NumberFormat};
use filecell_markup::{Inline, Script, Style, SymbolFont};
use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::rc::Rc;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Font {
    pub style: Style,
    pub symbols: Option<SymbolFont>,
    pub is_white: bool,
}

impl Font {
    /// From the fields that the two binary formats share.
    pub fn binary(flags: u16, script: u16, name: &str, is_white: bool) -> Self {
        const STRUCK: u16 = 0x08;
        let script = match script {
            1 => Script::Raised,
            2 => Script::Lowered,
            _ => Script::Normal,
        };
        Self {
            style: Style {
                hidden: false,
                struck: flags & STRUCK != 0,
                script,
            },
            symbols: SymbolFont::named(name),
            is_white,
        }
    }
}

/// A font, and the byte at which it begins.
pub type Run = (usize, Font);

/// Text whose font can change along the way.
#[derive(Clone, Default)]
pub struct RichText {
    pub text: String,
    /// The cell's own font comes before the first.
    pub runs: Vec<Run>,
}

impl From<String> for RichText {
    fn from(text: String) -> Self {
        Self {
            text,
            runs: Vec::new(),
        }
    }
}

impl RichText {
    pub fn value(&self) -> Value<'_> {
        Value::Text(&self.text, &self.runs)
    }

    /// Takes runs as the binary formats store them: a place in UTF-16 units, in rising order.
    pub fn with_runs(text: String, runs: impl IntoIterator<Item = (u16, Font)>) -> Self {
        let (mut bytes, mut units) = (0, 0);
        let place = |(start, font): (u16, Font)| {
            while units < usize::from(start)
                && let Some(c) = text[bytes..].chars().next()
            {
                (bytes, units) = (bytes + c.len_utf8(), units + c.len_utf16());
            }
            (bytes, font)
        };
        let runs = runs.into_iter().map(place).collect();
        Self { text, runs }
    }
}

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Number(f64),
    Text(&'a str, &'a [Run]),
    /// Text that no number format applies to, such as `TRUE` or a formula.
    Literal(&'a str),
}

impl Value<'_> {
    pub fn boolean(is_true: bool) -> Self {
        Self::Literal(if is_true { "TRUE" } else { "FALSE" })
    }

    /// By its code in the binary formats.
    pub fn error(code: u8) -> Self {
        Self::Literal(match code {
            0x00 => "#NULL!",
            0x07 => "#DIV/0!",
            0x0F => "#VALUE!",
            0x17 => "#REF!",
            0x1D => "#NAME?",
            0x24 => "#NUM!",
            _ => "#N/A",
        })
    }
}

#[derive(Clone, Default)]
pub struct CellStyle {
    pub format: Rc<NumberFormat>,
    pub font: Font,
    pub is_filled: bool,
    pub epoch: Epoch,
}

impl CellStyle {
    /// Appends a value with its marks. `is_on_white` says that only a cell's own fill can be behind
    /// it.
    pub fn write(&self, out: &mut String, value: Value<'_>, is_on_white: bool) {
        let start = out.len();
        let mut runs: &[Run] = &[];
        let mut is_hidden = false;
        match value {
            Value::Number(number) => self.format.write(out, number, self.epoch),
            Value::Literal(text) => *out += text,
            Value::Text(text, own_runs @ [_, ..]) => {
                *out += text;
                runs = own_runs;
            }
            Value::Text("", _) => {}
            Value::Text(text, _) => {
                let (before, after) = self.format.around_text();
                out.extend([before, text, after]);
                is_hidden = self.format.hides_text();
            }
        }
        if runs.is_empty() && !is_hidden && self.font == Font::default() {
            return;
        }
        let text = out.split_off(start);
        let starts = [(0, self.font)].into_iter().chain(runs.iter().copied());
        let ends = runs.iter().map(|(start, _)| *start).chain([text.len()]);
        let mut marked = Inline::default();
        for ((start, font), end) in starts.zip(ends) {
            let piece = text.get(start..end).unwrap_or_default();
            let blends_in = font.is_white && is_on_white && !self.is_filled;
            let mut style = font.style;
            style.hidden |= is_hidden || blends_in;
            match font.symbols.filter(|_| matches!(value, Value::Text(..))) {
                Some(symbols) => marked.push(&symbols.text(piece), style),
                None => marked.push(piece, style),
            }
        }
        *out += &marked.finish();
    }
}

type LoadStrings = Box<dyn FnOnce() -> SharedStrings>;

/// The tables that the cells of an Excel workbook refer to by number.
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
    pub fn add_style(&mut self, format: u32, font: usize, is_filled: bool) {
        let format = self
            .formats
            .entry(format)
            .or_insert_with(|| NumberFormat::built_in(format).into());
        let format = format.clone();
        self.styles.push(CellStyle {
            format,
            font: self.font(font),
            is_filled,
            epoch: self.epoch,
        });
    }

    pub fn shared_text(&self, index: usize, notes: &mut Notes) -> Value<'_> {
        let text = self.strings.get(index);
        let text = text.or_else(|| self.all_strings.as_ref()?.get(index));
        text.unwrap_or_else(|| {
            notes.add_loss("The text of some cells is missing from the file.");
            Value::Literal("[missing]")
        })
    }

    pub fn style(&self, index: usize) -> &CellStyle {
        self.styles.get(index).unwrap_or(&self.plain)
    }
}
