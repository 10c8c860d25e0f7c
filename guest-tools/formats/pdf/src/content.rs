//! Follows a page's content for its text, rules and pictures. The library's interpreter is made for
//! drawing: it looks every glyph up anew, and passes over what it cannot read in silence.

use crate::colour::Space;
use crate::fonts::{FontId, Fonts};
use crate::graphics::Graphics;
use crate::layers::Layers;
use crate::strings;
use crate::structure::Tags;
use crate::text_state::TextState;
use filecell_layout::{Checkpoint, Fill, Ink, PageContent, Role};
use hayro::hayro_interpret::{RectExt, TransformExt};
use hayro::hayro_syntax::content::UntypedIter;
use hayro::hayro_syntax::object::{Array, Dict, Name, Object, Rect as PdfRect, Stream};
use hayro::hayro_syntax::page::{Page, Resources};
use hayro::kurbo::{Affine, BezPath, Point, Rect, Shape};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::rc::Rc;

const MAX_FORM_DEPTH: usize = 32;
/// An operator put after the content. The parser stops at what it cannot read as it does at the end,
/// so only reaching this shows that nothing was lost.
const END: &[u8] = b"end-of-content";

/// The part of the graphics state that `q` saves and `Q` restores.
#[derive(Clone)]
struct State {
    to_page: Affine,
    text_state: TextState,
    graphics: Graphics,
    line_width: f64,
}

impl State {
    fn new(to_page: Affine, graphics: Graphics) -> Self {
        Self {
            to_page,
            text_state: TextState::default(),
            graphics,
            line_width: 1.0,
        }
    }

    /// A picture fills the unit square of its own space.
    fn draw_picture(&self, content: &mut PageContent) {
        let area = self
            .to_page
            .transform_rect_bbox(Rect::new(0.0, 0.0, 1.0, 1.0));
        if !self.graphics.paints_text(area, Ink::Unknown, content) {
            content.add_picture(area.intersect(self.graphics.clip));
        }
    }
}

/// Marked content that is still open.
struct MarkedContent {
    was_hidden: bool,
    outer_role: Role,
    replacement: Option<(String, Checkpoint)>,
}

/// What belongs to one content stream: the page's, or a form's.
struct Scope<'r> {
    resources: &'r Resources<'static>,
    fonts: FxHashMap<Vec<u8>, Option<FontId>>,
    spaces: FxHashMap<Vec<u8>, Rc<Space>>,
    state: State,
    saved: Vec<State>,
    sections: Vec<MarkedContent>,
    is_hidden: bool,
    path: BezPath,
}

impl<'r> Scope<'r> {
    fn new(resources: &'r Resources<'static>, state: State, is_hidden: bool) -> Self {
        let (fonts, spaces, saved, sections, path) = Default::default();
        Self {
            resources,
            fonts,
            spaces,
            state,
            saved,
            sections,
            is_hidden,
            path,
        }
    }
}

/// Runs the operators of a content stream that bear on text and layout.
pub struct Interpreter<'r> {
    page: &'static Page<'static>,
    fonts: &'r mut Fonts,
    pub layers: &'r Layers,
    tags: Tags,
    /// The dictionaries of the forms being read, to know one that holds itself.
    open_forms: Vec<*const u8>,
    pub content: PageContent,
}

impl<'r> Interpreter<'r> {
    /// Reads the page's own content.
    pub fn run(
        page: &'static Page<'static>,
        fonts: &'r mut Fonts,
        layers: &'r Layers,
        tags: Tags,
    ) -> Self {
        let mut interpreter = Self {
            page,
            fonts,
            layers,
            tags,
            open_forms: Vec::new(),
            content: PageContent::new(
                page.initial_transform(true).to_kurbo(),
                page.render_dimensions(),
            ),
        };
        let parts: Vec<_> = match page.raw().get::<Object<'_>>("Contents") {
            Some(Object::Array(parts)) => {
                let references = parts.raw_iter().filter_map(|part| part.as_obj_ref());
                references
                    .map(|part| page.xref().get(part.into()))
                    .collect()
            }
            None => Vec::from_iter(page.raw().get_ref("Contents").map(|_| None)),
            whole => vec![whole],
        };
        let parts = parts
            .into_iter()
            .filter(|part| !matches!(part, Some(Object::Null(_))));
        let parts: Vec<_> = parts.map(|part| part?.into_stream()).collect();
        let state = State::new(interpreter.content.to_page, Graphics::default());
        interpreter.interpret(&parts, Scope::new(page.resources(), state, false));
        interpreter
    }

    /// Reads what an annotation draws. Its form is scaled to fill its place, and has `resources`
    /// unless it brings its own.
    pub fn appearance(
        &mut self,
        annotation: &Dict<'static>,
        resources: &Resources<'static>,
    ) -> Option<()> {
        let form = match annotation.get::<Dict<'_>>("AP")?.get::<Object<'_>>("N")? {
            Object::Dict(states) => states.get(annotation.get::<Name<'_>>("AS")?)?,
            other => other.into_stream()?,
        };
        let own = matrix(&form).transform_rect_bbox(form.dict().get::<PdfRect>("BBox")?.to_kurbo());
        let place = annotation.get::<PdfRect>("Rect")?.to_kurbo().abs();
        let fitted = Affine::translate(-own.origin().to_vec2())
            .then_scale_non_uniform(place.width() / own.width(), place.height() / own.height())
            .then_translate(place.origin().to_vec2());
        let is_translucent = matches!(
            annotation.get::<Name<'_>>("Subtype").as_deref(),
            Some(b"Highlight" | b"Widget")
        );
        let graphics =
            Graphics::for_annotation(annotation.get("CA").unwrap_or(1.0), is_translucent);
        let state = State::new(self.content.to_page * fitted, graphics);
        self.form(form, &Scope::new(resources, state, false));
        Some(())
    }

    /// Runs the streams as one. A stream that is `None` could not be found.
    fn interpret(&mut self, parts: &[Option<Stream<'static>>], mut scope: Scope<'_>) {
        let mut stream = Vec::new();
        for part in parts {
            match part.as_ref().map(|part| (part, part.decoded_data())) {
                Some((_, Ok(decoded))) => stream.extend_from_slice(&decoded),
                Some((part, Err(_))) if part.raw_data().trim_ascii().is_empty() => {}
                _ => self.content.is_damaged = true,
            }
            stream.push(b'\n');
        }
        stream.extend_from_slice(END);
        let mut instructions = UntypedIter::new(&stream);
        while let Some(instruction) = instructions.next() {
            if **instruction.operator == *END {
                return;
            }
            let operands: SmallVec<[_; 6]> = instruction.operands().collect();
            self.operator(instruction.operator, &operands, &mut scope);
        }
        self.content.is_damaged = true;
    }

    /// An instruction with the wrong operands is skipped, as viewers skip it.
    fn operator(
        &mut self,
        operator: &[u8],
        operands: &[&Object<'_>],
        scope: &mut Scope<'_>,
    ) -> Option<()> {
        let (text_state, last) = (&mut scope.state.text_state, operands.last().copied());
        let number = || numbers(operands).map(|[number]| number);
        // Some programs write forms that use the page's resources without listing them.
        let resource_chain = [scope.resources, self.page.resources()];
        match (operator, last) {
            (b"q", _) => scope.saved.push(scope.state.clone()),
            (b"Q", _) => scope.state = scope.saved.pop()?,
            (b"cm", _) => scope.state.to_page *= Affine::new(numbers(operands)?),
            (b"BT", _) => text_state.start_line(Affine::IDENTITY),
            (b"Tm", _) => text_state.start_line(Affine::new(numbers(operands)?)),
            (b"Td" | b"TD", _) => {
                let [x, y] = numbers(operands)?;
                text_state.move_line(x, y);
                if operator == b"TD" {
                    text_state.leading = -y;
                }
            }
            (b"T*", _) => text_state.next_line(),
            (b"Tc", _) => text_state.letter_spacing = number()?,
            (b"Tw", _) => text_state.word_spacing = number()?,
            (b"Tz", _) => text_state.stretch = number()? / 100.0,
            (b"TL", _) => text_state.leading = number()?,
            (b"Ts", _) => text_state.rise = number()?,
            (b"Tr", _) => scope.state.graphics.text_mode = number()? as u8,
            (b"w", _) => scope.state.line_width = number()?,
            (b"g" | b"rg" | b"k", _) => scope.state.graphics.filling.set_device_colour(operands),
            (b"G" | b"RG" | b"K", _) => scope.state.graphics.stroking.set_device_colour(operands),
            (b"sc" | b"scn", _) => scope.state.graphics.filling.set_colour(operands),
            (b"SC" | b"SCN", _) => scope.state.graphics.stroking.set_colour(operands),
            (b"cs" | b"CS", Some(Object::Name(name))) => {
                let space = scope.spaces.entry(name.to_vec()).or_insert_with(|| {
                    let defined = resource_chain
                        .iter()
                        .find_map(|resources| resources.get_color_space(name));
                    Space::of(defined.unwrap_or(Object::Name(name.clone()))).into()
                });
                let Graphics {
                    filling, stroking, ..
                } = &mut scope.state.graphics;
                if operator == b"cs" { filling } else { stroking }.set_space(space.clone());
            }
            (b"Tf", _) => {
                let [.., Object::Name(name), Object::Number(size)] = operands else {
                    return None;
                };
                if !scope.fonts.contains_key(&**name) {
                    let font = resource_chain
                        .iter()
                        .find_map(|resources| resources.get_font(name));
                    let font = font.and_then(|font| self.fonts.load(font));
                    scope.fonts.insert(name.to_vec(), font);
                }
                (text_state.font, text_state.size) = (scope.fonts[&**name], size.as_f64());
            }
            (b"gs", Some(Object::Name(name))) => {
                let settings = scope.resources.get_ext_g_state(name)?;
                scope.state.graphics.apply(&settings);
                let setting = settings.get::<Array<'_>>("Font")?;
                let mut setting = setting.flex_iter();
                (text_state.font, text_state.size) =
                    (self.fonts.load(setting.next()?), setting.next()?);
            }
            (b"Tj" | b"'" | b"\"", Some(Object::String(string))) => {
                if operator == b"\"" {
                    [text_state.word_spacing, text_state.letter_spacing] =
                        numbers(operands.split_last()?.1)?;
                }
                if operator != b"Tj" {
                    text_state.next_line();
                }
                self.write(string.as_bytes(), scope);
            }
            (b"TJ", Some(Object::Array(items))) => {
                let is_vertical = text_state
                    .font
                    .is_some_and(|font| self.fonts.is_vertical(font));
                let thousandth = text_state.size / 1000.0;
                for item in items.iter::<Object<'_>>() {
                    match item {
                        Object::String(string) => self.write(string.as_bytes(), scope),
                        Object::Number(back) => scope
                            .state
                            .text_state
                            .advance(-back.as_f64() * thousandth, is_vertical),
                        _ => {}
                    }
                }
            }
            (b"BMC" | b"BDC", _) => self.begin_marked_content(operands, scope),
            (b"EMC", _) => {
                let section = scope.sections.pop()?;
                (scope.is_hidden, self.content.role) = (section.was_hidden, section.outer_role);
                let (text, since) = section.replacement?;
                self.content.replace(since, &text);
            }
            (b"Do", Some(Object::Name(name))) => {
                let object = resource_chain
                    .iter()
                    .find_map(|resources| resources.get_x_object(name));
                self.content.is_damaged |= object.is_none() && !scope.is_hidden;
                let object = object?;
                match object.dict().get::<Name<'_>>("Subtype").as_deref() {
                    Some(b"Form") => self.form(object, scope),
                    Some(b"Image")
                        if !scope.is_hidden && !self.layers.hides(object.dict(), b"OC") =>
                    {
                        scope.state.draw_picture(&mut self.content)
                    }
                    _ => {}
                }
            }
            _ if scope.is_hidden => {}
            (b"BI", _) => scope.state.draw_picture(&mut self.content),
            (b"sh", _) => {
                let graphics = &scope.state.graphics;
                if !graphics.paints_text(graphics.clip, Ink::Unknown, &mut self.content) {
                    self.content.has_graphics = true;
                    self.content.paint.add(graphics.clip, Fill::Other);
                }
            }
            _ => self.path_operator(operator, operands, scope)?,
        }
        Some(())
    }

    /// Builds paths, and paints them or clips to them.
    fn path_operator(
        &mut self,
        operator: &[u8],
        operands: &[&Object<'_>],
        scope: &mut Scope<'_>,
    ) -> Option<()> {
        let path = &mut scope.path;
        let point = || numbers(operands).map(|[x, y]| Point::new(x, y));
        match operator {
            b"m" => path.move_to(point()?),
            b"re" => {
                let [x, y, width, height] = numbers(operands)?;
                path.extend(Rect::new(x, y, x + width, y + height).path_elements(0.1));
            }
            _ if path.elements().is_empty() => {}
            b"l" => path.line_to(point()?),
            // A curve is never a rule, so only where it goes matters.
            b"c" | b"v" | b"y" => {
                let [control_x, control_y, x, y] = numbers(operands)?;
                path.quad_to((control_x, control_y), (x, y));
            }
            b"h" => path.close_path(),
            b"W" | b"W*" => scope.state.graphics.clip_to(path, scope.state.to_page),
            b"n" => path.truncate(0),
            b"f" | b"F" | b"f*" | b"S" | b"s" | b"B" | b"B*" | b"b" | b"b*" => {
                if matches!(operator[0], b's' | b'b') {
                    path.close_path();
                }
                let State {
                    to_page,
                    ref graphics,
                    line_width,
                    ..
                } = scope.state;
                let painting = operator[0].to_ascii_lowercase();
                if painting != b's' {
                    graphics.fill(path, to_page, &mut self.content);
                }
                if painting != b'f' {
                    graphics.stroke(path, to_page, line_width, &mut self.content);
                }
                self.content.has_graphics = true;
                path.truncate(0);
            }
            _ => {}
        }
        Some(())
    }

    fn write(&mut self, string: &[u8], scope: &mut Scope<'_>) {
        let text_state = &mut scope.state.text_state;
        self.content.has_bad_font |= text_state.font.is_none() && !string.trim_ascii().is_empty();
        // Only ASCII is likely to mean the same in a font that stands in for another.
        let Some(font) = text_state
            .font
            .or_else(|| self.fonts.fallback().filter(|_| string.is_ascii()))
        else {
            return;
        };
        let graphics = &scope.state.graphics;
        let ink = if scope.is_hidden {
            Ink::Withheld
        } else {
            graphics.text_ink()
        };
        let first = self.content.glyphs.len();
        self.content.is_thickened = graphics.thickens_text();
        text_state.write(
            string,
            (self.fonts, font),
            scope.state.to_page,
            |glyph, origin, frame| {
                // A baseline can lie just outside a clip that shows nearly all of the glyph.
                let is_shown = graphics
                    .clip
                    .inflate(frame.height(), frame.height())
                    .contains(origin);
                self.content.add(
                    glyph,
                    origin,
                    frame,
                    if is_shown { ink } else { Ink::Withheld },
                );
            },
        );
        if matches!(ink, Ink::Solid(_) | Ink::Unknown) {
            self.fonts
                .count_shown(font, self.content.glyphs.len() - first);
        }
        scope
            .state
            .graphics
            .note_text(first..self.content.glyphs.len());
    }

    fn begin_marked_content(&mut self, operands: &[&Object<'_>], scope: &mut Scope<'_>) {
        let properties = operands.get(1).copied();
        let named = &scope.resources.properties;
        let replacement = |properties: &Dict<'_>| strings::get(properties, "ActualText");
        let (hides, text) = match properties {
            Some(Object::Name(name)) => (
                self.layers.hides(named, name),
                named.get(name).as_ref().and_then(replacement),
            ),
            Some(Object::Dict(properties)) => (false, replacement(properties)),
            _ => (false, None),
        };
        let replacement = text.map(|text| (text, self.content.checkpoint()));
        scope.sections.push(MarkedContent {
            was_hidden: scope.is_hidden,
            outer_role: self.content.role,
            replacement,
        });
        match operands {
            [Object::Name(tag), ..] if &**tag == b"Artifact" => self.content.role = Role::Furniture,
            // A form's ids are its own.
            [_, Object::Dict(properties)] if self.open_forms.is_empty() => {
                self.content.role = properties
                    .get("MCID")
                    .map_or(self.content.role, |id| self.tags.role(id));
            }
            _ => {}
        }
        scope.is_hidden |= hides;
    }

    /// Runs a form XObject, unless it contains itself or is nested too deeply.
    fn form(&mut self, form: Stream<'static>, outer: &Scope<'_>) {
        let identity = form.dict().data().as_ptr();
        if self.open_forms.len() == MAX_FORM_DEPTH || self.open_forms.contains(&identity) {
            self.content.is_damaged = true;
            return;
        }
        let resources = form.dict().get("Resources").map(Resources::new);
        let mut state = outer.state.clone();
        state.to_page *= matrix(&form);
        state.graphics.enter_form(form.dict().contains_key("Group"));
        if let Some(bounds) = form.dict().get::<PdfRect>("BBox") {
            state
                .graphics
                .clip_to(&bounds.to_kurbo().to_path(0.1), state.to_page);
        }
        let is_hidden = outer.is_hidden || self.layers.hides(form.dict(), b"OC");
        self.open_forms.push(identity);
        self.interpret(
            &[Some(form)],
            Scope::new(
                resources.as_ref().unwrap_or(outer.resources),
                state,
                is_hidden,
            ),
        );
        self.open_forms.pop();
    }
}

fn matrix(form: &Stream<'_>) -> Affine {
    form.dict()
        .get("Matrix")
        .map_or(Affine::IDENTITY, Affine::new)
}

/// The last operands, if they are numbers.
fn numbers<const COUNT: usize>(operands: &[&Object<'_>]) -> Option<[f64; COUNT]> {
    let mut numbers = [0.0; COUNT];
    for (number, operand) in numbers.iter_mut().zip(operands.last_chunk::<COUNT>()?) {
        let Object::Number(operand) = operand else {
            return None;
        };
        *number = operand.as_f64();
    }
    Some(numbers)
}
