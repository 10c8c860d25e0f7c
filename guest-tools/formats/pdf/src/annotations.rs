//! What lies on top of a page: links, filled form fields and comments.

use crate::comments::{self, Comments};
use crate::content::Interpreter;
use crate::fields::{self, Value};
use crate::strings;
use filecell_document::{Notice, Notices, ObjectKind, checkbox, one_line};
use filecell_layout::{Letter, Link, PageContent};
use hayro::hayro_interpret::RectExt;
use hayro::hayro_syntax::object::{self, Array, Dict, Object};
use hayro::hayro_syntax::page::{Page, Resources};
use hayro::kurbo::{Point, Rect};
use std::collections::BTreeSet;

const HIDDEN: u32 = 1 << 1 | 1 << 5;
const PASSWORD_FIELD: u32 = 1 << 13;
const PUSH_BUTTON: u32 = 1 << 16;

/// What follows a page's own text.
#[derive(Default)]
pub struct Remarks {
    /// Its comments, and what is hidden.
    pub objects: Vec<filecell_document::Object>,
    pub has_files: bool,
    /// The values that the file leaves to the viewer to draw.
    pub undrawn: Vec<Value>,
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
        comments: Comments::of_page(hidden.iter().chain(&shown)),
        values: Vec::new(),
        undrawn: Vec::new(),
        lines: Vec::new(),
        has_files: false,
    };
    shown.iter().for_each(|annotation| overlay.read(annotation));
    let Overlay {
        content,
        values,
        undrawn,
        mut lines,
        has_files,
        ..
    } = overlay;
    fields::place(content, own, &values);
    for annotation in hidden
        .iter()
        .filter(|annotation| tick_state(annotation).is_none() && !comments::is_review(annotation))
    {
        let text = field_value(annotation).or_else(|| strings::get(annotation, "Contents"));
        lines.extend(
            text.filter(|text| !text.trim().is_empty())
                .map(|text| ObjectKind::Hidden.with(text)),
        );
    }
    Remarks {
        objects: lines,
        undrawn,
        has_files,
    }
}

struct Overlay<'a> {
    content: &'a mut PageContent,
    /// How many of the glyphs are the page's own. Those after them were drawn by annotations.
    own: usize,
    comments: Comments,
    /// What is yet to be put among the glyphs.
    values: Vec<Value>,
    undrawn: Vec<Value>,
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
            "Widget" => {
                let known = self.values.len();
                match tick_state(annotation) {
                    Some(is_checked) => {
                        // Its own drawing is a symbol font's glyph, which reads as a stray letter.
                        self.take_drawn(area);
                        if is_checked && !annotation.contains_key("AP") {
                            self.undrawn.push(Value::new(area, "X"));
                        }
                        self.values.push(Value::new(area, checkbox(is_checked)));
                    }
                    None => self.add_value(area, field_value(annotation).unwrap_or_default(), true),
                }
                self.name_field(annotation, area, known);
            }
            "FreeText" => self.add_value(area, text, false),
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
                let areas = self.marked_areas(annotation, area);
                self.lines
                    .extend(self.comments.describe(annotation, &areas, self.content));
                if kind == "StrikeOut" {
                    self.content.struck_areas.extend(areas);
                }
            }
        }
    }

    /// Gives the value that was added last its field's name. A field with none gets the name alone.
    fn name_field(&mut self, widget: &Dict<'_>, area: Rect, known: usize) {
        let Some(mark) = field_mark(widget) else {
            return;
        };
        match self.values.get_mut(known) {
            Some(value) => value.mark = mark,
            None => self.values.push(Value {
                mark,
                ..Value::new(area, "")
            }),
        }
    }

    /// What an annotation has drawn goes before what it states, since it is formatted. A field's
    /// one line is taken off the page, to be placed beside its label.
    fn add_value(&mut self, area: Rect, stated: String, is_field: bool) {
        let drawn = self.content.glyphs[self.own..]
            .iter()
            .filter(|letter| is_inside(letter, area));
        let drawn = Vec::from_iter(drawn.filter(|letter| self.content.text_of(letter) != " "));
        let Some(first) = drawn.first() else {
            let value = (!stated.trim().is_empty()).then(|| Value::new(area, &stated));
            self.undrawn.extend(value.clone());
            return self.values.extend(value);
        };
        let is_one_line = drawn
            .iter()
            .all(|letter| letter.angle == 0 && (letter.origin.y - first.origin.y).abs() < 1.0);
        if is_field && is_one_line && drawn.iter().all(|letter| letter.is_inked()) {
            let drawn = self.take_drawn(area);
            // The stated value has its spaces, and its letters in the order of reading.
            let letters =
                |text: &str| BTreeSet::from_iter(text.chars().filter(|c| !c.is_whitespace()));
            let is_same = letters(&stated) == letters(&drawn)
                && stated.replace(' ', "").len() == drawn.replace(' ', "").len();
            self.values
                .push(Value::new(area, if is_same { &stated } else { &drawn }));
        }
    }

    /// Removes the glyphs that annotations have drawn in an area, and gives their text.
    fn take_drawn(&mut self, area: Rect) -> String {
        let drawn = Vec::from_iter(
            self.content
                .glyphs
                .extract_if(self.own.., |letter| is_inside(letter, area)),
        );
        drawn
            .iter()
            .map(|letter| self.content.text_of(letter))
            .collect()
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

/// `[field size; choices: S, M]`. `None` for a button that holds nothing, or a field with no name.
fn field_mark(widget: &Dict<'_>) -> Option<String> {
    const RADIO: u32 = 1 << 15;
    const MAX_CHOICES: usize = 30;
    let lineage = std::iter::successors(Some(widget.clone()), |field| field.get("Parent")).take(32);
    let mut names = Vec::from_iter(lineage.filter_map(|field| strings::get(&field, "T")));
    names.reverse();
    let is_button = inherited(widget, "FT")
        .and_then(strings::of)
        .is_some_and(|kind| kind == "Btn");
    if names.is_empty() || (is_button && flags(widget) & PUSH_BUTTON != 0) {
        return None;
    }
    let mut mark = format!("[field: {}", names.join("."));
    if is_button {
        let states = widget
            .get::<Dict<'_>>("AP")
            .and_then(|drawings| drawings.get::<Dict<'_>>("N"))
            .unwrap_or_default();
        if let Some(own) = states
            .keys()
            .find(|state| &**state != b"Off")
            .filter(|_| flags(widget) & RADIO != 0)
        {
            mark += &format!("; choice: {}", String::from_utf8_lossy(&own));
        }
    } else if let Some(Object::Array(options)) = inherited(widget, "Opt") {
        // An option is its text, or its stored value and then its text.
        let shown = |option| match option {
            Object::Array(pair) => strings::of(pair.iter().last()?),
            text => strings::of(text),
        };
        let choices = Vec::from_iter(
            options
                .iter()
                .filter_map(shown)
                .filter(|text| !text.trim().is_empty()),
        );
        mark += &format!(
            "; choices: {}",
            choices[..choices.len().min(MAX_CHOICES)].join(", ")
        );
        if choices.len() > MAX_CHOICES {
            mark += &format!(" and {} more", choices.len() - MAX_CHOICES);
        }
    }
    Some(one_line(&mark) + "]")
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
