//! Where a form's values go: among the page's text, and into its picture if the file does not draw them.

use filecell_layout::{Letter, PageContent};
use hayro::hayro_syntax::Pdf;
use hayro::kurbo::{Point, Rect};
use std::fmt::Write;

/// In points. A taller field takes several lines, and starts at its top.
const MAX_LINE_HEIGHT: f64 = 30.0;

/// What a field holds, and its box on the page.
#[derive(Clone)]
pub struct Value {
    pub area: Rect,
    pub text: String,
    /// What is said about its field. It follows the text.
    pub mark: String,
}

impl Value {
    pub fn new(area: Rect, text: &str) -> Self {
        Self {
            area,
            text: text.trim().into(),
            mark: String::new(),
        }
    }

    fn size(&self) -> f64 {
        (0.75 * self.area.height()).clamp(4.0, 11.0)
    }

    /// Where a viewer puts its first line.
    fn baseline(&self) -> f64 {
        match self.area.height() > MAX_LINE_HEIGHT {
            true => self.area.y0 + 1.2 * self.size(),
            false => self.area.center().y + 0.3 * self.size(),
        }
    }
}

/// Puts each value on its label's baseline, and next to it in the order of drawing. Forms list their
/// fields in any order, and a box often reaches into the row above or below.
pub fn place(content: &mut PageContent, own: usize, values: &[Value]) {
    let glyphs = &content.glyphs[..own];
    let mut placed = Vec::from_iter(values.iter().map(|value| (anchor(glyphs, value), value)));
    // From the end, so that no insertion moves a later one's place.
    placed.sort_by(|((a, _), left), ((b, _), right)| {
        b.cmp(a).then(right.area.y0.total_cmp(&left.area.y0))
    });
    for ((index, baseline), value) in placed {
        let origin = Point::new(value.area.x0 + 2.0, baseline);
        let mut end = (index, origin);
        if !value.text.is_empty() {
            content.add_label(
                index,
                &value.text,
                origin,
                value.size(),
                value.area.width() - 4.0,
            );
            let width = f64::from(content.glyphs[index].advance) + 0.3 * value.size();
            end = (index + 1, origin + (width, 0.0));
        }
        if !value.mark.is_empty() {
            content.add_aside(end.0, &value.mark, end.1, value.size());
        }
    }
}

/// The glyph before which a value goes, and its baseline.
fn anchor(glyphs: &[Letter], value: &Value) -> (usize, f64) {
    let (area, own) = (value.area, value.baseline());
    let upright = || {
        glyphs
            .iter()
            .enumerate()
            .filter(|(_, letter)| letter.angle == 0)
    };
    let aside = |letter: &Letter| {
        (area.x0 - letter.origin.x)
            .max(letter.origin.x - area.x1)
            .max(0.0)
    };
    let is_level = |letter: &Letter| {
        // A caption in the box's own top corner is above its value.
        let is_caption = aside(letter) == 0.0 && own - letter.origin.y > 0.5 * value.size();
        (area.y0 + 1.0..=area.y1 + 2.0).contains(&letter.origin.y) && !is_caption
    };
    // Being level counts for far more than being near.
    let distance = |letter: &Letter| (aside(letter) + 20.0 * (letter.origin.y - own).abs()) as i64;
    if let Some((index, label)) = upright()
        .filter(|(_, letter)| is_level(letter))
        .min_by_key(|(_, letter)| distance(letter))
    {
        return (
            index + usize::from(label.origin.x < area.x0),
            label.origin.y,
        );
    }
    let above = upright().filter(|(_, letter)| letter.origin.y < own);
    let Some((index, label)) =
        above.min_by_key(|(_, letter)| (aside(letter) + 2.0 * (own - letter.origin.y)) as i64)
    else {
        return (glyphs.len(), own);
    };
    let rest = glyphs[index..]
        .iter()
        .take_while(|letter| (letter.origin.y - label.origin.y).abs() < 1.0);
    (index + rest.count(), own)
}

/// A page of this size with the values on it, and how many of their characters its font lacks.
pub fn as_pdf(values: &[Value], (width, height): (f32, f32)) -> (Option<Pdf>, usize) {
    if values.is_empty() {
        return (None, 0);
    }
    let (mut drawing, mut lacking) = (String::new(), 0);
    for value in values {
        let (area, size) = (value.area, value.size());
        let (bottom, baseline) = (
            f64::from(height) - area.y1,
            f64::from(height) - value.baseline(),
        );
        let _ = write!(
            drawing,
            "q {:.2} {bottom:.2} {:.2} {:.2} re W n BT /F {size:.2} Tf {:.2} TL {:.2} {baseline:.2} Td ",
            area.x0,
            area.width(),
            area.height(),
            1.15 * size,
            area.x0 + 2.0
        );
        let columns = if area.height() > MAX_LINE_HEIGHT {
            (area.width() / (0.52 * size)) as usize
        } else {
            usize::MAX
        };
        for line in textwrap::wrap(
            &value.text.replace("\r\n", "\n").replace('\r', "\n"),
            columns.max(1),
        ) {
            drawing += "<";
            for character in line.chars() {
                let mut buffer = [0; 4];
                let (code, _, is_lacking) =
                    encoding_rs::WINDOWS_1252.encode(character.encode_utf8(&mut buffer));
                lacking += usize::from(is_lacking);
                let _ = write!(drawing, "{:02x}", if is_lacking { b'?' } else { code[0] });
            }
            drawing += "> Tj T* ";
        }
        drawing += "ET Q\n";
    }
    // The parser finds the objects without an index.
    let file = format!(
        "%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n2 0 obj <</Type/Pages/Count 1/Kids[3 0 R]>> endobj\n\
         3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 {width} {height}]/Contents 4 0 R\
         /Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>>>>> endobj\n\
         4 0 obj <</Length {}>> stream\n{drawing}\nendstream endobj\ntrailer <</Root 1 0 R>>\n%%EOF",
        drawing.len()
    );
    (Pdf::new(file.into_bytes()).ok(), lacking)
}
