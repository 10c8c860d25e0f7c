//! A doc's text as stories: the body, and the notes, text boxes and margins that belong to it.

use super::form;
use super::formatting::Formatting;
use super::header::{Header, Part, Section, plex};
use super::sprm::Run;
use super::text::Text;
use crate::binary::Fields;
use crate::office_art::{self, Record, Shape};
use crate::word::Aside;
use crate::word::translation::{RunProperties, Story, Translation, object};
use std::collections::BTreeMap;
use std::ops::Range;

const CELL_END: u16 = 0x07;
const SECTION_END: u16 = 0x0C;
const PARAGRAPH_END: u16 = 0x0D;
/// Before a section's own six margins come the separators of the notes.
const SEPARATORS: usize = 6;
const MARGIN_KINDS: [&str; 6] = ["header", "header", "footer", "footer", "header", "footer"];
/// What Word gives a paragraph that Word 95 had numbered.
const OLD_LIST: i32 = 2047;

/// A field that has begun.
#[derive(Default)]
struct Field {
    instruction: String,
    has_result: bool,
}

pub struct Stories<'a> {
    header: &'a Header<'a>,
    text: &'a Text<'a>,
    formatting: &'a Formatting<'a>,
    data: &'a [u8],
    translation: &'a mut Translation,
    /// The XML of what is anchored at a position in the text.
    anchored: BTreeMap<usize, String>,
}

impl<'a> Stories<'a> {
    pub fn new(
        header: &'a Header<'a>,
        text: &'a Text<'a>,
        formatting: &'a Formatting<'a>,
        data: &'a [u8],
        translation: &'a mut Translation,
    ) -> Self {
        Self {
            header,
            text,
            formatting,
            data,
            translation,
            anchored: BTreeMap::new(),
        }
    }

    /// Gives the body, and adds the rest to the translation.
    pub fn write(mut self) -> Story {
        let section = |section| self.header.section(section);
        if self.header.is_word_95 {
            return self.story(0..section(Section::MarginTextBoxes).end);
        }
        let (body, margins) = (section(Section::Body), section(Section::Margins));
        let unanchored = self.anchor_shapes();
        self.anchor_asides(
            Aside::Footnote,
            Part::FootnoteReferences,
            Part::Footnotes,
            Section::Footnotes,
        );
        self.anchor_asides(
            Aside::Endnote,
            Part::EndnoteReferences,
            Part::Endnotes,
            Section::Endnotes,
        );
        self.anchor_asides(
            Aside::Comment,
            Part::CommentReferences,
            Part::Comments,
            Section::Comments,
        );
        let stored = plex(self.header.part(Part::Margins), 0).skip(SEPARATORS);
        for ((range, _), kind) in stored.zip(MARGIN_KINDS.into_iter().cycle()) {
            let story = self.story(within(range, &margins));
            self.translation.add_margin(kind, story);
        }
        let mut body = self.story(body);
        body.object(&unanchored, &RunProperties::default());
        body
    }

    fn anchor_asides(&mut self, aside: Aside, references: Part, texts: Part, section: Section) {
        let mut names = Fields(self.header.part(Part::Authors));
        let authors: Vec<_> = std::iter::from_fn(|| names.short_utf16()).collect();
        let references = plex(
            self.header.part(references),
            if aside == Aside::Comment { 30 } else { 2 },
        );
        for ((place, mut about), (range, _)) in references.zip(plex(self.header.part(texts), 0)) {
            let author = about
                .skip(20)
                .and_then(|about| authors.get(usize::from(about.u16()?)));
            let story = self.story(within(range, &self.header.section(section)));
            let reference =
                self.translation
                    .add_aside(aside, author.map_or("", String::as_str), story);
            self.anchored.insert(place.start, reference);
        }
    }

    /// Gives the XML of the text boxes that no anchor leads to.
    fn anchor_shapes(&mut self) -> String {
        let mut boxes = BTreeMap::<u32, String>::new();
        for (part, section) in [
            (Part::TextBoxes, Section::TextBoxes),
            (Part::MarginTextBoxes, Section::MarginTextBoxes),
        ] {
            for (range, mut about) in plex(self.header.part(part), 22) {
                // One that was deleted is kept for reuse.
                let is_deleted = about
                    .skip(8)
                    .and_then(|about| about.u16())
                    .is_some_and(|flag| flag != 0);
                if !is_deleted {
                    let id = about.skip(4).and_then(|about| about.u32()).unwrap_or(0);
                    let story = self.story(within(range, &self.header.section(section)));
                    *boxes.entry(id).or_default() += &object::text_box(story);
                }
            }
        }
        let shapes = drawings(self.header.part(Part::Drawings));
        for (part, section) in [
            (Part::ShapeAnchors, Section::Body),
            (Part::MarginShapeAnchors, Section::Margins),
        ] {
            for (place, mut about) in plex(self.header.part(part), 26) {
                self.translation.has_backdrop = true;
                if let Some(shape) = about.u32().and_then(|id| shapes.get(&id)) {
                    let position = within(place, &self.header.section(section)).start;
                    self.anchored.insert(position, shape_xml(shape, &mut boxes));
                }
            }
        }
        boxes.into_values().collect()
    }

    fn story(&mut self, range: Range<usize>) -> Story {
        let (mut story, mut fields) = (Story::default(), Vec::new());
        let text = self.text;
        let units = text
            .units
            .get(range.start..range.end.min(text.units.len()))
            .unwrap_or_default();
        let mut start = range.start;
        for paragraph in
            units.split_inclusive(|unit| matches!(*unit, CELL_END | SECTION_END | PARAGRAPH_END))
        {
            self.paragraph(start..start + paragraph.len(), &mut fields, &mut story);
            start += paragraph.len();
        }
        story
    }

    fn paragraph(&mut self, range: Range<usize>, fields: &mut Vec<Field>, story: &mut Story) {
        let (text, formatting) = (self.text, self.formatting);
        let (offset, changes) = text.source_of(range.end - 1);
        let (paragraph, base) = formatting.paragraph(offset, changes);
        let (mut run, mut stored) = (base.clone(), (&[][..], &[][..]));
        let mut position = range.start;
        for character in char::decode_utf16(text.units[range.clone()].iter().copied()) {
            let (offset, changes) = text.source_of(position);
            let own = (formatting.run_instructions(offset), changes);
            if own != stored {
                (run, stored) = (formatting.run(&base, own.0, own.1), own);
            }
            let character = character.unwrap_or(char::REPLACEMENT_CHARACTER);
            self.character(character, &run, fields, story);
            if let Some(xml) = self.anchored.remove(&position) {
                story.object(&xml, &run.properties);
            }
            position += character.len_utf16();
        }
        if paragraph.properties.list == Some(OLD_LIST) {
            self.translation
                .notes
                .add("Some list numbers are stored in an older way, and are not shown.");
        }
        match text.units[range.end - 1] {
            _ if paragraph.ends_row => story.end_row(paragraph.properties.depth, &paragraph.cells),
            CELL_END if self.header.is_word_95 => story.text("\t", &run.properties),
            mark => {
                story.end_paragraph(&paragraph.properties, &run.properties);
                if mark == CELL_END || paragraph.ends_cell {
                    story.end_cell();
                }
            }
        }
    }

    fn character(&self, character: char, run: &Run, fields: &mut Vec<Field>, story: &mut Story) {
        let properties = &run.properties;
        match character {
            '\u{13}' => {
                fields.push(Field::default());
                story.object(object::FIELD_BEGIN, properties);
            }
            '\u{14}' | '\u{15}' => {
                let Some(mut field) = fields.pop() else {
                    return;
                };
                if !field.has_result {
                    story.object(&object::instruction(&field.instruction), properties);
                }
                if character == '\u{14}' {
                    field.has_result = true;
                    fields.push(field);
                }
                story.object(
                    if character == '\u{14}' {
                        object::FIELD_RESULT
                    } else {
                        object::FIELD_END
                    },
                    properties,
                );
            }
            '\u{1}' if run.has_field_data => {
                let is_form = fields
                    .last()
                    .is_some_and(|field| field.instruction.contains("FORM"));
                let stored = self
                    .data
                    .get(run.data_offset as usize..)
                    .filter(|_| is_form);
                // Word hides the mark that carries the data, and shows the field.
                let shown = RunProperties {
                    is_hidden: false,
                    ..properties.clone()
                };
                story.text(&stored.and_then(form::value).unwrap_or_default(), &shown);
            }
            // The result of a field inside an instruction is part of that instruction.
            _ if let Some(field) = fields.iter_mut().rfind(|field| !field.has_result) => {
                field.instruction.push(character)
            }
            '\u{1}' => {
                let mut words = fields
                    .last()
                    .into_iter()
                    .flat_map(|field| field.instruction.split_whitespace());
                let xml = match (words.next(), words.next()) {
                    (Some("EMBED"), Some(program)) => object::embedded_file(program),
                    _ if run.is_embedded_file => object::embedded_file(""),
                    _ => object::picture(""),
                };
                story.object(&xml, properties);
            }
            '\u{B}' | '\u{E}' => story.object(object::LINE_BREAK, properties),
            '\u{1E}' => story.text("-", properties),
            '\t' | ' '.. => story.text(
                run.symbol.unwrap_or(character).encode_utf8(&mut [0; 4]),
                properties,
            ),
            _ => {}
        }
    }
}

/// A range that is counted from the start of a section, and kept inside it.
fn within(range: Range<usize>, section: &Range<usize>) -> Range<usize> {
    let place = |at: usize| section.start.saturating_add(at).min(section.end);
    place(range.start)..place(range.end)
}

/// The outermost shapes by their ids. After what all drawings share, each has one byte before it.
fn drawings(stored: &[u8]) -> BTreeMap<u32, Shape<'_>> {
    let mut rest = stored;
    let drawings = std::iter::from_fn(|| {
        rest = rest.get(Record::at(rest)?.size() + 1..)?;
        Record::at(rest)
    });
    drawings
        .flat_map(office_art::shapes)
        .filter_map(|shape| Some((shape.id()?, shape)))
        .collect()
}

fn shape_xml(shape: &Shape<'_>, boxes: &mut BTreeMap<u32, String>) -> String {
    let own = [
        shape
            .picture()
            .map(|_| object::picture(&shape.description())),
        shape.word_art().map(|text| object::word_art(&text)),
        shape.id().and_then(|id| boxes.remove(&id)),
    ];
    let members = shape.members.iter().map(|member| shape_xml(member, boxes));
    own.into_iter().flatten().chain(members).collect()
}
