//! What a cell holds and how it is formatted, whatever kind of workbook it is from.

use crate::fill::Fill;
use filecell_document::{ObjectKind, Script, Style, SymbolFont, Text};
use filecell_office::number_format::{Epoch, NumberFormat, Shown};
use std::rc::Rc;

type Typed = filecell_document::Value;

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
                aside: false,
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
    /// Text that no number format applies to, such as a formula.
    Literal(&'a str),
    /// An ISO date.
    Date(&'a str),
    Boolean(bool),
    /// By its name, such as `#N/A`.
    Error(&'a str),
    Object(&'a ObjectKind),
}

impl Value<'_> {
    /// By its code in the binary formats.
    pub fn error(code: u8) -> Self {
        Self::Error(error_name(code))
    }
}

pub(crate) fn error_name(code: u8) -> &'static str {
    match code {
        0x00 => "#NULL!",
        0x07 => "#DIV/0!",
        0x0F => "#VALUE!",
        0x17 => "#REF!",
        0x1D => "#NAME?",
        0x24 => "#NUM!",
        _ => "#N/A",
    }
}

#[derive(Clone, Default)]
pub struct CellStyle {
    pub format: Rc<NumberFormat>,
    pub font: Font,
    pub fill: Fill,
    pub epoch: Epoch,
}

impl CellStyle {
    /// Gives a value's type, and appends what it shows to `out`. One that has styles is given instead.
    /// `is_on_white` says that only a cell's own fill can be behind it.
    pub fn write(
        &self,
        out: &mut String,
        value: Value<'_>,
        is_on_white: bool,
    ) -> (Typed, Option<Text>) {
        let start = out.len();
        let mut runs: &[Run] = &[];
        let (mut typed, mut is_hidden) = (Typed::Text, false);
        match value {
            Value::Number(number) => {
                let shown = self.format.write(out, number, self.epoch);
                is_hidden = shown == Shown::Nothing;
                typed = if shown == Shown::Date {
                    Typed::Date
                } else {
                    Typed::Number(number)
                };
            }
            Value::Literal(text) => *out += text,
            Value::Date(text) => {
                *out += text;
                typed = Typed::Date;
            }
            Value::Error(name) => {
                *out += name;
                typed = Typed::Error;
            }
            Value::Boolean(is_true) => {
                *out += if is_true { "TRUE" } else { "FALSE" };
                typed = Typed::Boolean(is_true);
            }
            Value::Object(kind) => {
                return (
                    typed,
                    Some(Text::styled(kind.clone().bare(), self.font.style, None)),
                );
            }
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
            return (typed, None);
        }
        let text = out.split_off(start);
        let starts = [(0, self.font)].into_iter().chain(runs.iter().copied());
        let ends = runs.iter().map(|(start, _)| *start).chain([text.len()]);
        let mut marked = Text::default();
        for ((start, font), end) in starts.zip(ends) {
            let piece = text.get(start..end).unwrap_or_default();
            let blends_in = font.is_white && is_on_white && self.fill == Fill::None;
            let mut style = font.style;
            style.hidden |= is_hidden || blends_in;
            match font.symbols.filter(|_| matches!(value, Value::Text(..))) {
                Some(symbols) => marked.push(&symbols.text(piece), style),
                None => marked.push(piece, style),
            }
        }
        (typed, Some(marked))
    }
}
