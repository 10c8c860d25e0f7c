//! What lies on top of a page: filled form fields and comments.

use crate::content::Interpreter;
use crate::strings;
use filecell_layout::Letter;
use hayro::hayro_interpret::RectExt;
use hayro::hayro_syntax::object::{Array, Dict, Object, Rect};
use hayro::hayro_syntax::page::{Page, Resources};
use hayro::kurbo::Point;

const HIDDEN: u32 = 1 << 1 | 1 << 5;
const PASSWORD_FIELD: u32 = 1 << 13;
const PUSH_BUTTON: u32 = 1 << 16;

/// Puts each field's value in its place among the glyphs, and gives the comments as lines.
pub fn add(
    interpreter: &mut Interpreter<'_>,
    page: &Page<'static>,
    resources: &Resources<'static>,
) -> String {
    let Some(annotations) = page.raw().get::<Array<'_>>("Annots") else {
        return String::new();
    };
    let annotations = annotations
        .iter::<Object<'_>>()
        .filter_map(Object::into_dict);
    let (off, shown): (Vec<_>, Vec<_>) = annotations
        .filter(|annotation| annotation.get::<u32>("F").unwrap_or(0) & HIDDEN == 0)
        .partition(|annotation| interpreter.layers.hides(annotation, b"OC"));
    interpreter.content.has_hidden_text |= off
        .iter()
        .any(|annotation| annotation.contains_key("Contents") || annotation.contains_key("V"));
    let own = interpreter.content.glyphs.len();
    for annotation in &shown {
        interpreter.appearance(annotation, resources);
    }
    let content = &mut interpreter.content;
    let (mut values, mut comments) = (Vec::new(), String::new());
    for annotation in shown {
        let Some(area) = annotation
            .get::<Rect>("Rect")
            .map(|area| content.to_page.transform_rect_bbox(area.to_kurbo()))
        else {
            continue;
        };
        let is_inside = |letter: &Letter| area.inflate(1.0, 1.0).contains(letter.origin);
        let is_drawn = || {
            content.glyphs[own..]
                .iter()
                .any(|letter| is_inside(letter) && content.text_of(letter) != " ")
        };
        let value = match strings::get(&annotation, "Subtype").as_deref() {
            Some("Widget") => match checkbox(&annotation) {
                Some(checkbox) => {
                    // Its own drawing is a symbol font's glyph, which reads as a stray letter.
                    let others: Vec<_> = content
                        .glyphs
                        .drain(own..)
                        .filter(|letter| !is_inside(letter))
                        .collect();
                    content.glyphs.extend(others);
                    Some(checkbox.into())
                }
                None => field_value(&annotation).filter(|_| !is_drawn()),
            },
            Some("FreeText") => strings::get(&annotation, "Contents").filter(|_| !is_drawn()),
            Some("Link" | "Popup") => None,
            _ => {
                let text = strings::get(&annotation, "Contents").unwrap_or_default();
                let author = strings::get(&annotation, "T")
                    .map(|author| format!(" by {author}"))
                    .unwrap_or_default();
                if !text.trim().is_empty() {
                    comments += &format!("[comment{author}: {text}]")
                        .split_whitespace()
                        .collect::<Vec<_>>()
                        .join(" ");
                    comments.push('\n');
                }
                None
            }
        };
        values.extend(
            value
                .filter(|value| !value.trim().is_empty())
                .map(|value| (area, value)),
        );
    }
    for (area, value) in values {
        let size = area.height().clamp(4.0, 12.0);
        // On the baseline of its label, if one is level with it.
        let is_level = |letter: &&Letter| {
            letter.angle == 0 && (area.y0..=area.y1 + 2.0).contains(&letter.origin.y)
        };
        let distance = |letter: &&Letter| {
            ((letter.origin.x - area.x0).abs() + letter.origin.y - area.y0) as i64
        };
        let baseline = content.glyphs[..own]
            .iter()
            .filter(is_level)
            .min_by_key(distance)
            .map_or(area.y0 + size, |label| label.origin.y);
        let text = content.store(value.trim());
        content.glyphs.push(Letter {
            text,
            origin: Point::new(area.x0, baseline),
            angle: 0,
            advance: area.width().min(0.5 * size * value.chars().count() as f64) as f32,
            size: size as f32,
        });
    }
    comments
}

/// A field can take any of its entries from the fields above it.
fn inherited<'a>(widget: &Dict<'a>, key: &str) -> Option<Object<'a>> {
    std::iter::successors(Some(widget.clone()), |field| {
        field.get::<Dict<'a>>("Parent")
    })
    .take(32)
    .find_map(|field| field.get::<Object<'a>>(key))
}

fn flags(widget: &Dict<'_>) -> u32 {
    inherited(widget, "Ff")
        .and_then(Object::into_i32)
        .map_or(0, i32::cast_unsigned)
}

/// The symbol for a checkbox or radio button. `None` for any other field.
fn checkbox(widget: &Dict<'_>) -> Option<&'static str> {
    let is_box =
        strings::of(inherited(widget, "FT")?)? == "Btn" && flags(widget) & PUSH_BUTTON == 0;
    let state = strings::get(widget, "AS").or_else(|| strings::of(inherited(widget, "V")?));
    is_box.then(|| {
        if state.is_some_and(|state| !matches!(&*state, "Off" | "")) {
            "\u{2612}"
        } else {
            "\u{2610}"
        }
    })
}

fn field_value(widget: &Dict<'_>) -> Option<String> {
    strings::of(inherited(widget, "V")?).filter(|_| flags(widget) & PASSWORD_FIELD == 0)
}

/// What the file's fields share, such as their fonts.
pub fn field_resources<'a>(catalog: &Dict<'a>) -> Option<Resources<'a>> {
    catalog
        .get::<Dict<'a>>("AcroForm")?
        .get("DR")
        .map(Resources::new)
}

/// What the file holds that its pages do not show.
pub fn document_notes(catalog: &Dict<'_>) -> Vec<String> {
    let has = |part: &str, key: &str| {
        catalog
            .get::<Dict<'_>>(part)
            .is_some_and(|part| part.contains_key(key))
    };
    let form = has("AcroForm", "XFA").then_some("It has an XFA form, whose content is not read.");
    let files = catalog
        .get::<Dict<'_>>("Names")
        .and_then(|names| names.get::<Dict<'_>>("EmbeddedFiles"));
    let files = files.filter(|files| {
        files.contains_key("Kids")
            || files
                .get::<Array<'_>>("Names")
                .is_some_and(|names| names.raw_iter().next().is_some())
    });
    form.into_iter()
        .chain(files.map(|_| "It has embedded files, which are not read."))
        .map(String::from)
        .collect()
}
