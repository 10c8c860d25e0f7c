//! What lies on top of a page: links, filled form fields and comments.

use crate::content::Interpreter;
use crate::strings;
use filecell_document::{Notice, Notices, ObjectKind, checkbox};
use filecell_layout::{Letter, Link, PageContent};
use hayro::hayro_interpret::RectExt;
use hayro::hayro_syntax::object::{self, Array, Dict, Object};
use hayro::hayro_syntax::page::{Page, Resources};
use hayro::kurbo::{Point, Rect};

const HIDDEN: u32 = 1 << 1 | 1 << 5;
const PASSWORD_FIELD: u32 = 1 << 13;
const PUSH_BUTTON: u32 = 1 << 16;

/// What follows a page's own text.
#[derive(Default)]
pub struct Remarks {
    /// Its comments, and what is hidden.
    pub objects: Vec<filecell_document::Object>,
    pub has_files: bool,
}

/// Puts each field's value in its place among the glyphs.
pub fn add(
    interpreter: &mut Interpreter<'_>,
    page: &Page<'static>,
    resources: &Resources<'static>,
) -> Remarks {
    let Some(annotations) = page.raw().get::<Array<'_>>("Annots") else {
        return Remarks::default();
    };
    let annotations = annotations
        .iter::<Object<'_>>()
        .filter_map(Object::into_dict);
    let (hidden, shown): (Vec<_>, Vec<_>) = annotations.partition(|annotation| {
        annotation.get::<u32>("F").unwrap_or(0) & HIDDEN != 0
            || interpreter.layers.hides(annotation, b"OC")
    });
    let own = interpreter.content.glyphs.len();
    for annotation in &shown {
        interpreter.appearance(annotation, resources);
    }
    let mut overlay = Overlay {
        content: &mut interpreter.content,
        own,
        values: Vec::new(),
        lines: Vec::new(),
        has_files: false,
    };
    shown.iter().for_each(|annotation| overlay.read(annotation));
    let Overlay {
        content,
        values,
        mut lines,
        has_files,
        ..
    } = overlay;
    for (area, value) in values {
        place_value(content, own, area, value.trim());
    }
    for annotation in hidden
        .iter()
        .filter(|annotation| tick_state(annotation).is_none())
    {
        let text = field_value(annotation).or_else(|| strings::get(annotation, "Contents"));
        lines.extend(
            text.filter(|text| !text.trim().is_empty())
                .map(|text| ObjectKind::Hidden.with(text)),
        );
    }
    Remarks {
        objects: lines,
        has_files,
    }
}

struct Overlay<'a> {
    content: &'a mut PageContent,
    /// How many of the glyphs are the page's own. Those after them were drawn by annotations.
    own: usize,
    /// What is stated but not drawn, with its place.
    values: Vec<(Rect, String)>,
    /// What follows the page's text.
    lines: Vec<filecell_document::Object>,
    has_files: bool,
}

impl Overlay<'_> {
    fn read(&mut self, annotation: &Dict<'_>) {
        let Some(area) = annotation.get::<object::Rect>("Rect") else {
            return;
        };
        let area = self.content.to_page.transform_rect_bbox(area.to_kurbo());
        let text = strings::get(annotation, "Contents").unwrap_or_default();
        match strings::get(annotation, "Subtype")
            .unwrap_or_default()
            .as_str()
        {
            "Widget" => match tick_state(annotation) {
                Some(is_checked) => {
                    // Its own drawing is a symbol font's glyph, which reads as a stray letter.
                    self.content
                        .glyphs
                        .extract_if(self.own.., |letter| is_inside(letter, area))
                        .for_each(drop);
                    self.values.push((area, checkbox(is_checked).into()));
                }
                None => self.add_value(area, field_value(annotation).unwrap_or_default()),
            },
            "FreeText" => self.add_value(area, text),
            "Link" => {
                let Some(address) = address(annotation) else {
                    return;
                };
                for area in self.marked_areas(annotation, area) {
                    self.content.links.push(Link {
                        area,
                        address: address.clone(),
                    });
                }
            }
            "Popup" => {}
            // Its name may be denied, which only the host can tell.
            "FileAttachment" => {
                self.lines.push(ObjectKind::EmbeddedFile.bare());
                self.has_files = true;
            }
            kind => {
                if kind == "StrikeOut" {
                    for area in self.marked_areas(annotation, area) {
                        self.content.struck_areas.push(area);
                    }
                }
                if !text.trim().is_empty() {
                    let author = strings::get(annotation, "T");
                    self.lines.push(
                        ObjectKind::Comment {
                            place: None,
                            author,
                        }
                        .with(text),
                    );
                }
            }
        }
    }

    /// Keeps a value, unless the annotation has drawn it.
    fn add_value(&mut self, area: Rect, value: String) {
        let is_drawn =
            |letter: &Letter| is_inside(letter, area) && self.content.text_of(letter) != " ";
        if !value.trim().is_empty() && !self.content.glyphs[self.own..].iter().any(is_drawn) {
            self.values.push((area, value));
        }
    }

    /// An annotation that runs over several lines of text has four corners for each.
    fn marked_areas(&self, annotation: &Dict<'_>, whole: Rect) -> Vec<Rect> {
        let numbers: Vec<f64> = annotation.get("QuadPoints").unwrap_or_default();
        let area = |corners: &[f64]| {
            let points = corners
                .chunks_exact(2)
                .map(|point| self.content.to_page * Point::new(point[0], point[1]));
            points
                .map(|point| Rect::from_points(point, point))
                .reduce(|a, b| a.union(b))
        };
        let areas: Vec<_> = numbers
            .chunks_exact(8)
            .filter_map(area)
            .filter(|area| area.overlaps(whole))
            .collect();
        if areas.is_empty() { vec![whole] } else { areas }
    }
}

fn is_inside(letter: &Letter, area: Rect) -> bool {
    area.inflate(1.0, 1.0).contains(letter.origin)
}

/// Puts a value on the baseline of its label, if one of the first `own` glyphs is level with it.
fn place_value(content: &mut PageContent, own: usize, area: Rect, value: &str) {
    let size = area.height().clamp(4.0, 12.0);
    let is_level = |letter: &&Letter| {
        letter.angle == 0 && (area.y0..=area.y1 + 2.0).contains(&letter.origin.y)
    };
    let distance =
        |letter: &&Letter| ((letter.origin.x - area.x0).abs() + letter.origin.y - area.y0) as i64;
    let label = content.glyphs[..own]
        .iter()
        .filter(is_level)
        .min_by_key(distance);
    let baseline = label.map_or(area.y0 + size, |label| label.origin.y);
    content.add_label(value, Point::new(area.x0, baseline), size, area.width());
}

/// Where a link leads, if that is outside the file.
fn address(link: &Dict<'_>) -> Option<String> {
    let action = link.get::<Dict<'_>>("A")?;
    if let Some(address) = action.get::<object::String<'_>>("URI") {
        return Some(
            encoding_rs::UTF_8
                .decode(address.as_bytes())
                .0
                .trim_end_matches('\0')
                .into(),
        );
    }
    match action.get::<Object<'_>>("F")? {
        Object::Dict(file) => strings::get(&file, "UF").or_else(|| strings::get(&file, "F")),
        name => strings::of(name),
    }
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

/// Whether a checkbox or radio button is on. `None` for anything else.
fn tick_state(widget: &Dict<'_>) -> Option<bool> {
    let is_box =
        strings::of(inherited(widget, "FT")?)? == "Btn" && flags(widget) & PUSH_BUTTON == 0;
    let state = strings::get(widget, "AS").or_else(|| strings::of(inherited(widget, "V")?));
    is_box.then(|| state.is_some_and(|state| !matches!(&*state, "Off" | "")))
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
pub fn document_notices(catalog: &Dict<'_>) -> Notices {
    let has = |part: &str, key: &str| {
        catalog
            .get::<Dict<'_>>(part)
            .is_some_and(|part| part.contains_key(key))
    };
    let form = has("AcroForm", "XFA").then_some(Notice::XfaForm);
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
        .chain(files.map(|_| Notice::EmbeddedFiles))
        .collect()
}
