//! One flow of text, such as the body or a footnote.
//!
//! The older formats have no nesting: a paragraph says at its end how deep in tables it is, and a row
//! says at its end how it is divided. So each is collected until then.

mod table;

pub use table::CellLayout;

use crate::document::{Document, Role};
use crate::flow::{Flow, Paragraph};
use crate::look::Look;
use filecell_document::{Blocks, Change, NoteKind, Notice, ObjectKind, Script, SymbolFont};
use std::mem;
use table::OpenTable;

const MAX_TABLE_DEPTH: usize = 16;

/// With its styles already applied.
#[derive(Clone, Default, PartialEq)]
pub struct RunProperties {
    pub is_hidden: bool,
    pub is_struck: bool,
    pub is_double_struck: bool,
    pub script: Script,
    /// Above the line, in half points.
    pub shift: i32,
    /// In half points. 0 if it is not known.
    pub size: u32,
    pub is_white: bool,
    pub is_shaded: bool,
    pub font: Option<SymbolFont>,
    pub is_inserted: bool,
    pub is_deleted: bool,
    /// Places in [`Document::reviewers`].
    pub inserted_by: usize,
    pub deleted_by: usize,
}

/// With its style already applied.
#[derive(Clone, Default)]
pub struct ParagraphProperties {
    /// From 0.
    pub outline_level: Option<u8>,
    pub list: Option<i32>,
    pub list_level: u8,
    /// Its number or bullet, where the file has written that out.
    pub label: Option<String>,
    pub is_shaded: bool,
    /// How many tables it is in.
    pub depth: usize,
}

impl RunProperties {
    fn change(&self, reviewers: &[String]) -> Option<Change> {
        // The first is always "Unknown".
        let name = |number: usize| {
            reviewers
                .get(number)
                .filter(|name| number > 0 || *name != "Unknown")
                .map_or("", String::as_str)
        };
        let deletion = self
            .is_deleted
            .then(|| Change::deleted(name(self.deleted_by)));
        deletion.or_else(|| {
            self.is_inserted
                .then(|| Change::inserted(name(self.inserted_by)))
        })
    }

    fn look(&self) -> Look {
        Look {
            hidden: Some(self.is_hidden),
            struck: Some(self.is_struck),
            double_struck: Some(self.is_double_struck),
            script: Some(self.script),
            shift: Some(self.shift),
            size: Some(self.size as f32),
            is_white: Some(self.is_white),
            is_shaded: self.is_shaded.then_some(true),
            font: Some(self.font),
        }
    }
}

impl ParagraphProperties {
    fn role(&self) -> Role {
        Role {
            heading: self.outline_level.map(|level| usize::from(level) + 1),
            list: self.list.map(|list| list.to_string()),
            level: Some(self.list_level.into()),
            list_style: None,
            label: self.label.clone(),
            look: Look {
                is_shaded: Some(self.is_shaded),
                ..Look::default()
            },
        }
    }
}

/// What can be in a run.
pub enum Piece {
    Words(String),
    LineBreak,
    FieldBegin,
    Instruction(String),
    FieldResult,
    FieldEnd,
    /// With its description.
    Picture(String),
    /// With the program that it is for.
    EmbeddedFile(String),
    /// A text box, or WordArt.
    Floating(Blocks),
    /// With the id that [`Document::add_note`] is given.
    Reference(NoteKind, String),
    /// Of the words that the comment with this id is on.
    QuoteBegin(String),
    QuoteEnd(String),
}

#[derive(Default)]
pub struct Story {
    blocks: Blocks,
    /// There are shapes that may lie behind it, or it is inside one.
    has_backdrop: bool,
    flow: Flow,
    /// Those that have begun, the outermost first.
    tables: Vec<OpenTable>,
    /// Of the paragraph so far.
    pieces: Vec<(Piece, RunProperties)>,
}

impl Story {
    pub fn new(has_backdrop: bool) -> Self {
        Self {
            has_backdrop,
            ..Self::default()
        }
    }

    pub fn text(&mut self, text: &str, properties: &RunProperties) {
        match self.pieces.last_mut() {
            Some((Piece::Words(words), own)) if own == properties => *words += text,
            _ if text.is_empty() => {}
            _ => self.add(Piece::Words(text.into()), properties),
        }
    }

    pub fn add(&mut self, piece: Piece, properties: &RunProperties) {
        self.pieces.push((piece, properties.clone()));
    }

    /// `mark` are the properties of the paragraph mark itself.
    pub fn end_paragraph(
        &mut self,
        properties: &ParagraphProperties,
        mark: &RunProperties,
        document: &mut Document,
    ) {
        self.set_depth(properties.depth);
        // A table's shading is not followed, and white text can be read on it.
        self.flow.is_on_colour = self.has_backdrop || !self.tables.is_empty();
        let (role, mut paragraph) = (properties.role(), Paragraph::default());
        for (piece, run) in mem::take(&mut self.pieces) {
            self.flow.change = run.change(&document.reviewers).map(Into::into);
            self.write(piece, run.look().over(role.look), &mut paragraph, document);
        }
        self.flow.quotes.add(" ", None);
        let is_mark_gone = mark.is_deleted || mark.is_hidden;
        document.end_paragraph(paragraph, &role, is_mark_gone, self.target());
    }

    fn write(&mut self, piece: Piece, look: Look, out: &mut Paragraph, document: &mut Document) {
        let (flow, style) = (&mut self.flow, look.object_style());
        match piece {
            Piece::Words(mut words) => {
                words.retain(|c| matches!(c, '\t' | '\n' | ' '..='\u{FFFD}' | '\u{10000}'..));
                flow.add_words(&words, look, out, &mut document.notices);
            }
            Piece::LineBreak => flow.add_sign("\n", style, out),
            Piece::FieldBegin => flow.begin_field(),
            Piece::Instruction(part) => flow.add_instruction(&part.replace(|c| c < '\t', "")),
            Piece::FieldResult => flow.begin_result(),
            Piece::FieldEnd => flow.end_field(style, out),
            Piece::Picture(description) => {
                document.notices.add(Notice::Pictures);
                flow.add_object(ObjectKind::Picture.with(description), style, out);
            }
            Piece::EmbeddedFile(program) => {
                document.notices.add(Notice::EmbeddedFiles);
                flow.add_object(ObjectKind::EmbeddedFile.with(program), style, out);
            }
            Piece::Floating(mut blocks) => {
                if style.hidden {
                    blocks.hide();
                }
                if let Some(change) = &flow.change {
                    blocks.track(change);
                }
                out.floating.group(blocks);
            }
            Piece::QuoteBegin(id) => flow.quotes.begin(&id),
            Piece::QuoteEnd(id) => flow.quotes.end(&id),
            Piece::Reference(kind, id) => flow.add_object(document.refer(kind, &id), style, out),
        }
    }

    /// Ends the cell that the last paragraph is in.
    pub fn end_cell(&mut self) {
        if let Some(table) = self.tables.last_mut() {
            table.end_cell();
        }
    }

    pub fn end_row(&mut self, depth: usize, layouts: &[CellLayout]) {
        self.set_depth(depth);
        if let Some(table) = self.tables.last_mut() {
            table.end_row(layouts);
        }
    }

    pub fn finish(mut self, document: &mut Document) -> Blocks {
        if !self.pieces.is_empty() {
            self.end_paragraph(
                &ParagraphProperties::default(),
                &RunProperties::default(),
                document,
            );
        }
        self.set_depth(0);
        document.quotes.extend(self.flow.quotes.take());
        self.blocks
    }

    fn set_depth(&mut self, depth: usize) {
        let depth = depth.min(MAX_TABLE_DEPTH);
        while self.tables.len() > depth
            && let Some(table) = self.tables.pop()
        {
            self.target().table(table.finish());
        }
        self.tables.resize_with(depth, OpenTable::default);
    }

    /// Where a finished paragraph or table goes.
    fn target(&mut self) -> &mut Blocks {
        self.tables
            .last_mut()
            .map_or(&mut self.blocks, |table| &mut table.cell)
    }
}
