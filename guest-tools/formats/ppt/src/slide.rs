//! One slide of a ppt, with its notes and comments.

use super::Presentation;
use super::directory::{self, Directory, Entry};
use super::text::{self, Role, ShapeText};
use filecell_document::{
    Annotation, Blocks, Cell, Merge, Notice, Notices, ObjectKind, Style, Table, Text,
};
use filecell_office::diagram::{Connector, Diagram, End};
use filecell_office::office_art::{self, Record, Shape};
use filecell_office::slides::template_text;
use filecell_office::slides::{self, Extent, Place};
use std::collections::BTreeMap;

const SLIDE: u16 = 0x03EE;
const SLIDE_SETTINGS: u16 = 0x03EF;
const SHOWS_MASTER: u16 = 1;
const SHOW_SETTINGS: u16 = 0x03F9;
const IS_HIDDEN: u16 = 1 << 2;
const DRAWING: u16 = 0xF002;
const ANCHOR: u16 = 0xF010;
const ANCHOR_IN_GROUP: u16 = 0xF00F;
const TEXT_BOX: u16 = 0xF00D;
const SHAPE_DATA: u16 = 0xF011;
const PLACEHOLDER: u16 = 0x0BC3;
const PLACEHOLDER_TEXT: u16 = 0x0F9E;
const OBJECT_REFERENCE: u16 = 0x0BC1;
/// What later versions of the program have added, in records that older ones pass over.
const ADDITIONS: u16 = 0x138B;
const COMMENT: u16 = 0x2EE0;
const COMMENT_DETAILS: u16 = 0x2EE1;
const CONNECTION: u16 = 0xF012;
const LIST_NUMBERS: u16 = 0x0FAC;

pub fn shapes(page: Record<'_>) -> Vec<Shape<'_>> {
    page.descendants(DRAWING, 0)
        .into_iter()
        .flat_map(office_art::shapes)
        .collect()
}

/// `None` if the slide cannot be found.
pub fn read(presentation: &Presentation, index: usize, notices: &mut Notices) -> Option<Blocks> {
    let directory = &presentation.directory;
    let entry = directory.slides.get(index)?;
    let slide = presentation
        .record(entry.record)
        .filter(|slide| slide.kind == SLIDE)?;
    if slide.is_cut {
        notices.add(Notice::SlideCut);
    }
    let show_flags = slide
        .child(SHOW_SETTINGS)
        .and_then(|settings| settings.fields().skip(10)?.u16());
    if show_flags.is_some_and(|flags| flags & IS_HIDDEN != 0) {
        notices.add(Notice::SlideHidden);
    }
    let has_numbers = |record: &Record<'_>| {
        record
            .data
            .as_chunks::<4>()
            .0
            .first()
            .is_some_and(|present| present[3] & 0x03 != 0)
    };
    if slide
        .descendants(LIST_NUMBERS, ADDITIONS)
        .iter()
        .any(has_numbers)
    {
        notices.add(Notice::ListsWithDashes);
    }
    let mut writer = Writer {
        texts: Texts::of(presentation, entry),
        notices,
        out: Blocks::default(),
    };
    let shapes = shapes(slide);
    writer.group(&shapes, directory.bounds, false);
    writer.arrows(slide, &shapes);
    let mut out = writer.out;
    out.paragraph(template_text(
        &master_texts(presentation, slide).unwrap_or_default(),
    ));
    if let Some(footer) = directory::footer(slide)
        .or(directory.footer.clone())
        .filter(|footer| !footer.trim().is_empty())
    {
        out.paragraph(ObjectKind::Footer.with(footer));
    }
    slides::add_speaker_notes(
        &mut out,
        speaker_notes(presentation, slide)
            .unwrap_or_default()
            .into(),
    );
    for comment in slide.descendants(COMMENT, ADDITIONS) {
        let about = Annotation::by(directory::string(comment, 0).as_deref())
            .dated(day_of(comment).as_deref());
        out.paragraph(slides::comment(
            about,
            &directory::string(comment, 1).unwrap_or_default(),
        ));
    }
    Some(out)
}

fn day_of(comment: Record<'_>) -> Option<String> {
    let mut time = comment.child(COMMENT_DETAILS)?.fields();
    let (year, month, day) = (time.skip(4)?.u16()?, time.u16()?, time.skip(2)?.u16()?);
    Some(format!("{year:04}-{month:02}-{day:02}"))
}

/// What a slide's master says outside its placeholders, if the slide shows that.
fn master_texts(presentation: &Presentation, slide: Record<'_>) -> Option<Vec<Text>> {
    let mut settings = slide.child(SLIDE_SETTINGS)?.fields();
    let (id, flags) = (settings.skip(12)?.u32()?, settings.skip(4)?.u16()?);
    let entry = presentation
        .directory
        .masters
        .iter()
        .find(|entry| entry.id == id && flags & SHOWS_MASTER != 0)?;
    let (texts, shapes) = (
        Texts::of(presentation, entry),
        shapes(presentation.record(entry.record)?),
    );
    let is_placeholder = |shape: &&Shape<'_>| {
        shape
            .record
            .child(SHAPE_DATA)
            .is_some_and(|data| data.child(PLACEHOLDER).is_some())
    };
    let own = shapes
        .iter()
        .filter(|shape| !is_placeholder(shape))
        .map(|shape| texts.of_shape(shape));
    Some(
        own.filter(|text| text.role == Role::Other)
            .map(|text| text.lines(false))
            .collect(),
    )
}

fn speaker_notes(presentation: &Presentation, slide: Record<'_>) -> Option<Text> {
    let id = slide
        .child(SLIDE_SETTINGS)?
        .fields()
        .skip(16)?
        .u32()
        .filter(|id| *id != 0)?;
    let entry = presentation
        .directory
        .notes
        .iter()
        .find(|entry| entry.id == id)?;
    let (texts, shapes) = (
        Texts::of(presentation, entry),
        shapes(presentation.record(entry.record)?),
    );
    Some(Text::join(
        shapes
            .iter()
            .map(|shape| texts.of_shape(shape).lines(false)),
        "\n",
    ))
}

/// Finds the text of a page's shapes, which for a placeholder can be in the list of slides.
struct Texts<'a> {
    directory: &'a Directory,
    /// The records of each placeholder.
    listed: Vec<Vec<Record<'a>>>,
}

impl<'a> Texts<'a> {
    fn of(presentation: &'a Presentation, entry: &Entry) -> Self {
        let records: Vec<_> = Record::all(&presentation.stream[entry.texts.clone()]).collect();
        let listed = records
            .chunk_by(|_, next| next.kind != text::HEADER)
            .map(Vec::from)
            .collect();
        Self {
            directory: &presentation.directory,
            listed,
        }
    }

    fn of_shape(&self, shape: &Shape<'_>) -> ShapeText<'a> {
        let Some(text_box) = shape.record.child(TEXT_BOX) else {
            return ShapeText::default();
        };
        let listed = text_box
            .child(PLACEHOLDER_TEXT)
            .and_then(|number| self.listed.get(number.fields().u32()? as usize));
        match listed {
            Some(records) => ShapeText::read(records, self.directory),
            None => ShapeText::read(&Vec::from_iter(text_box.children()), self.directory),
        }
    }
}

struct Writer<'a> {
    texts: Texts<'a>,
    notices: &'a mut Notices,
    out: Blocks,
}

impl Writer<'_> {
    /// Writes shapes in reading order. `bounds` are the slide's, for the outermost group.
    fn group(&mut self, shapes: &[Shape<'_>], bounds: Option<Place>, is_hidden: bool) {
        let items = shapes
            .iter()
            .filter(|shape| self.has_content(shape))
            .map(|shape| slides::Item {
                place: place(shape),
                is_title: self.texts.of_shape(shape).role == Role::Title,
                is_picture: shape.picture().is_some(),
                shape,
            });
        for (shape, is_off) in slides::arrange(items.collect(), bounds) {
            self.shape(shape, is_hidden || is_off || shape.is_hidden());
        }
    }

    /// Writes the lines that are attached to a shape at each end.
    fn arrows(&mut self, slide: Record<'_>, shapes: &[Shape<'_>]) {
        let (mut diagram, mut heads) = (Diagram::default(), BTreeMap::new());
        let connections = slide.descendants(CONNECTION, 0);
        let mut unseen = Vec::from_iter(shapes.iter().filter(|_| !connections.is_empty()));
        while let Some(shape) = unseen.pop() {
            if let Some(id) = shape.id().filter(|_| !shape.is_hidden()) {
                unseen.extend(&shape.members);
                heads.insert(id, shape.arrowheads());
                diagram.add_shape(
                    &id.to_string(),
                    &self.texts.of_shape(shape).lines(false).into(),
                    None,
                );
            }
        }
        let connector = |connection: Record<'_>| {
            let mut ids = connection.fields();
            let (start, end, line) = (ids.skip(4)?.u32()?, ids.u32()?, ids.u32()?);
            let [at_start, at_end] = *heads.get(&line)?;
            let at = |id: u32, has_head| End {
                shape: (id != 0).then(|| id.to_string()),
                point: None,
                has_head,
            };
            Some(Connector {
                start: at(start, at_start),
                end: at(end, at_end),
            })
        };
        diagram
            .connectors
            .extend(connections.into_iter().filter_map(connector));
        diagram.write(&mut self.out);
    }

    /// One that only decorates must not decide the order of the others.
    fn has_content(&self, shape: &Shape<'_>) -> bool {
        shape.picture().is_some()
            || shape.word_art().is_some()
            || !self.texts.of_shape(shape).paragraphs(false).is_empty()
            || shape.members.iter().any(|member| self.has_content(member))
    }

    fn shape(&mut self, shape: &Shape<'_>, is_hidden: bool) {
        if shape.is_table() {
            return self.out.table(self.table(&shape.members, is_hidden));
        }
        self.group(&shape.members, None, is_hidden);
        let text = self.texts.of_shape(shape);
        if text.role == Role::Title {
            self.out.heading(1, text.lines(is_hidden));
        } else {
            for paragraph in text.paragraphs(is_hidden) {
                match paragraph.has_bullet {
                    true => self.out.item(paragraph.level, "-", paragraph.text),
                    false => self.out.paragraph(paragraph.text),
                }
            }
        }
        let data = shape.record.child(SHAPE_DATA);
        let object = shape.picture().map(|_| {
            if data.is_some_and(|data| data.child(OBJECT_REFERENCE).is_some()) {
                self.notices.add(Notice::EmbeddedFiles);
                return ObjectKind::EmbeddedFile.with(shape.description());
            }
            self.notices.add(Notice::Pictures);
            ObjectKind::Picture.with(shape.description())
        });
        let address = data.and_then(|data| {
            data.children()
                .find_map(|action| text::link(action, self.texts.directory))
        });
        let label = object.map(Text::from).or(shape.word_art().map(Text::from));
        if let Some(label) = label.or(address.map(|_| "link".into())) {
            self.out
                .paragraph(Text::styled(label, Style::hidden_if(is_hidden), address));
        }
    }

    /// A table is a group of boxes, with lines for its borders. The boxes' edges make the grid.
    fn table(&self, shapes: &[Shape<'_>], is_hidden: bool) -> Table {
        let has_area =
            |(place, _): &(Place, _)| place.across.length > 0.0 && place.down.length > 0.0;
        let cells: Vec<_> = shapes
            .iter()
            .filter_map(|shape| Some((place(shape)?, shape)))
            .filter(has_area)
            .collect();
        let edges = |extent: fn(&Place) -> Extent| {
            let mut edges: Vec<_> = cells.iter().map(|(place, _)| extent(place).start).collect();
            edges.sort_by(f64::total_cmp);
            edges.dedup();
            edges
        };
        let (lefts, tops) = (edges(|place| place.across), edges(|place| place.down));
        let mut rows = vec![vec![Cell::default(); lefts.len()]; tops.len()];
        for (place, shape) in &cells {
            let column = lefts.partition_point(|left| *left < place.across.start);
            let spanned = tops.partition_point(|top| *top < place.down.start)
                ..tops.partition_point(|top| *top + 1.0 < place.down.end());
            let mut cells = spanned.map(|row| (row, column));
            if let Some((row, column)) = cells.next() {
                rows[row][column].merge = None;
                rows[row][column]
                    .content
                    .paragraph(self.texts.of_shape(shape).lines(is_hidden));
            }
            for (row, column) in cells {
                let cell = &mut rows[row][column];
                cell.merge = cell.content.is_empty().then_some(Merge::Above);
            }
        }
        let mut table = Table::default();
        rows.into_iter().for_each(|row| table.push_row(row));
        table
    }
}

fn place(shape: &Shape<'_>) -> Option<Place> {
    let [left, top, right, bottom] = if let Some(anchor) = shape.record.child(ANCHOR_IN_GROUP) {
        let mut fields = anchor.fields();
        [fields.i32()?, fields.i32()?, fields.i32()?, fields.i32()?]
    } else {
        let mut fields = shape.record.child(ANCHOR)?.fields();
        let is_wide = fields.0.len() > 8;
        let mut edge = || {
            if is_wide {
                fields.i32()
            } else {
                fields.i16().map(i32::from)
            }
        };
        let (top, left) = (edge()?, edge()?);
        [left, top, edge()?, edge()?]
    };
    let extent = |from: i32, to: i32| Extent {
        start: from.into(),
        length: f64::from(to) - f64::from(from),
    };
    Some(Place {
        across: extent(left, right),
        down: extent(top, bottom),
    })
}
