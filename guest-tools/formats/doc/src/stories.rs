//! A doc's text as stories: the body, and the notes, text boxes and margins that belong to it.

use super::form;
use super::formatting::Formatting;
use super::header::{Header, Part, Section, plex};
use super::review;
use super::sprm::Run;
use super::text::Text;
use filecell_document::{Annotation, Blocks, NoteKind, Notice, ObjectKind};
use filecell_office::office_art::{self, Record, Shape};
use filecell_word_processing::{Document, Piece, RunProperties, Story};
use std::collections::BTreeMap;
use std::ops::Range;

const CELL_END: u16 = 0x07;
const SECTION_END: u16 = 0x0C;
const PARAGRAPH_END: u16 = 0x0D;
/// Before a section's own six margins come the separators of the notes.
const SEPARATORS: usize = 6;
const MARGIN_KINDS: [ObjectKind; 6] = {
    use ObjectKind::{Footer, Header};
    [Header, Header, Footer, Footer, Header, Footer]
};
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
    document: &'a mut Document,
    /// What is anchored at a position in the text.
    anchored: BTreeMap<usize, Anchored<'a>>,
    /// Where the text of each shape is, by its id.
    text_boxes: BTreeMap<u32, Vec<Range<usize>>>,
    /// The starts and ends of what comments are on, by the character that follows each.
    quote_marks: BTreeMap<usize, Vec<Piece>>,
    has_backdrop: bool,
}

enum Anchored<'a> {
    /// With its id.
    Note(NoteKind, String),
    Shape(Shape<'a>),
}

/// A footnote, an endnote or a comment.
struct Note {
    kind: NoteKind,
    id: String,
    about: Annotation,
    text: Range<usize>,
}

impl<'a> Stories<'a> {
    pub fn new(
        header: &'a Header<'a>,
        text: &'a Text<'a>,
        formatting: &'a Formatting<'a>,
        data: &'a [u8],
        document: &'a mut Document,
    ) -> Self {
        Self {
            header,
            text,
            formatting,
            data,
            document,
            anchored: BTreeMap::new(),
            text_boxes: BTreeMap::new(),
            quote_marks: BTreeMap::new(),
            has_backdrop: false,
        }
    }

    /// Gives the body, and adds the rest to the document.
    pub fn write(mut self) -> Blocks {
        let section = |section| self.header.section(section);
        if self.header.is_word_95 {
            return self.story(0..section(Section::MarginTextBoxes).end, false);
        }
        let (body, margins) = (section(Section::Body), section(Section::Margins));
        self.anchor_shapes();
        let notes = [
            self.anchor_notes(
                NoteKind::Footnote,
                Part::FootnoteReferences,
                Part::Footnotes,
                Section::Footnotes,
            ),
            self.anchor_notes(
                NoteKind::Endnote,
                Part::EndnoteReferences,
                Part::Endnotes,
                Section::Endnotes,
            ),
            self.anchor_notes(
                NoteKind::Comment,
                Part::CommentReferences,
                Part::Comments,
                Section::Comments,
            ),
        ];
        let stored = plex(self.header.part(Part::Margins), 0).skip(SEPARATORS);
        for ((range, _), kind) in stored.zip(MARGIN_KINDS.into_iter().cycle()) {
            let content = self.story(within(range, &margins), self.has_backdrop);
            self.document.add_margin(kind, content);
        }
        let mut body = self.story(body, self.has_backdrop);
        // No anchor leads to these.
        for range in std::mem::take(&mut self.text_boxes).into_values().flatten() {
            body.group(self.story(range, true));
        }
        for Note {
            kind,
            id,
            about,
            text,
        } in notes.into_iter().flatten()
        {
            let text = self.story(text, self.has_backdrop);
            self.document.add_note(kind, &id, about, text);
        }
        body
    }

    fn anchor_notes(
        &mut self,
        kind: NoteKind,
        references: Part,
        texts: Part,
        section: Section,
    ) -> Vec<Note> {
        let (data_bytes, comments) = match kind {
            NoteKind::Comment => (review::COMMENT_BYTES, review::comments(self.header)),
            _ => (2, Vec::new()),
        };
        let references = plex(self.header.part(references), data_bytes);
        let (mut notes, mut comments) = (Vec::new(), comments.into_iter());
        for ((place, _), (range, _)) in references.zip(plex(self.header.part(texts), 0)) {
            let id = notes.len().to_string();
            let (about, quoted) = comments.next().unwrap_or_default();
            if let Some(Range { start, end }) = quoted {
                self.quote_marks
                    .entry(start)
                    .or_default()
                    .push(Piece::QuoteBegin(id.clone()));
                self.quote_marks
                    .entry(end)
                    .or_default()
                    .push(Piece::QuoteEnd(id.clone()));
            }
            self.anchored
                .insert(place.start, Anchored::Note(kind, id.clone()));
            notes.push(Note {
                kind,
                id,
                about,
                text: within(range, &self.header.section(section)),
            });
        }
        notes
    }

    fn anchor_shapes(&mut self) {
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
                    self.text_boxes
                        .entry(id)
                        .or_default()
                        .push(within(range, &self.header.section(section)));
                }
            }
        }
        let mut shapes = drawings(self.header.part(Part::Drawings));
        for (part, section) in [
            (Part::ShapeAnchors, Section::Body),
            (Part::MarginShapeAnchors, Section::Margins),
        ] {
            for (place, mut about) in plex(self.header.part(part), 26) {
                self.has_backdrop = true;
                if let Some(shape) = about.u32().and_then(|id| shapes.remove(&id)) {
                    let position = within(place, &self.header.section(section)).start;
                    self.anchored.insert(position, Anchored::Shape(shape));
                }
            }
        }
    }

    fn shape(&mut self, shape: &Shape<'_>, properties: &RunProperties, story: &mut Story) {
        if shape.picture().is_some() {
            story.add(Piece::Picture(shape.description()), properties);
        }
        if let Some(text) = shape.word_art() {
            story.add(Piece::Floating(text.into()), properties);
        }
        for range in shape
            .id()
            .and_then(|id| self.text_boxes.remove(&id))
            .unwrap_or_default()
        {
            story.add(Piece::Floating(self.story(range, true)), properties);
        }
        shape
            .members
            .iter()
            .for_each(|member| self.shape(member, properties, story));
    }

    fn story(&mut self, range: Range<usize>, has_backdrop: bool) -> Blocks {
        let (mut story, mut fields) = (Story::new(has_backdrop), Vec::new());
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
        story.finish(self.document)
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
            for mark in self.quote_marks.remove(&position).unwrap_or_default() {
                story.add(mark, &run.properties);
            }
            self.character(character, &run, fields, story);
            match self.anchored.remove(&position) {
                Some(Anchored::Note(kind, id)) => {
                    story.add(Piece::Reference(kind, id), &run.properties)
                }
                Some(Anchored::Shape(shape)) => self.shape(&shape, &run.properties, story),
                None => {}
            }
            position += character.len_utf16();
        }
        if paragraph.properties.list == Some(OLD_LIST) {
            self.document.notices.add(Notice::OldListNumbers);
        }
        match text.units[range.end - 1] {
            _ if paragraph.ends_row => story.end_row(paragraph.properties.depth, &paragraph.cells),
            CELL_END if self.header.is_word_95 => story.text("\t", &run.properties),
            mark => {
                story.end_paragraph(&paragraph.properties, &run.properties, self.document);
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
                story.add(Piece::FieldBegin, properties);
            }
            '\u{14}' | '\u{15}' => {
                let Some(mut field) = fields.pop() else {
                    return;
                };
                if !field.has_result {
                    story.add(Piece::Instruction(field.instruction.clone()), properties);
                }
                if character == '\u{14}' {
                    field.has_result = true;
                    fields.push(field);
                }
                story.add(
                    if character == '\u{14}' {
                        Piece::FieldResult
                    } else {
                        Piece::FieldEnd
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
                let piece = match (words.next(), words.next()) {
                    (Some("EMBED"), Some(program)) => Piece::EmbeddedFile(program.into()),
                    _ if run.is_embedded_file => Piece::EmbeddedFile(String::new()),
                    _ => Piece::Picture(String::new()),
                };
                story.add(piece, properties);
            }
            '\u{B}' | '\u{E}' => story.add(Piece::LineBreak, properties),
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
