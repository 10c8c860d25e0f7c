//! What lasts for a whole document: how far its lists have counted, and what is listed after its text.

use crate::flow::Paragraph;
use crate::look::Look;
use crate::numbering::Numbering;
use filecell_document::{
    Annotation, Block, Blocks, NoteId, NoteKind, Notices, Object, ObjectKind, Text, one_line,
};
use filecell_office::reader::Passage;
use std::collections::{BTreeMap, BTreeSet};

/// The outline level that stands for body text, counted from 1.
const BODY_TEXT_LEVEL: usize = 10;
const BULLET: &str = "-";

/// What a paragraph's properties, or a style's, say.
#[derive(Clone, Default)]
pub struct Role {
    /// From 1.
    pub heading: Option<usize>,
    pub list: Option<String>,
    pub level: Option<usize>,
    /// The style that named the list, which a level of that list may name in turn.
    pub list_style: Option<String>,
    /// Its number or bullet, where the file has written that out.
    pub label: Option<String>,
    /// What its runs start from.
    pub look: Look,
}

impl Role {
    /// These properties, with what they leave open taken from `base`.
    #[must_use]
    pub fn over(self, base: &Self) -> Self {
        let (list, list_style) = match self.list {
            Some(list) => (Some(list), self.list_style),
            None => (base.list.clone(), base.list_style.clone()),
        };
        Self {
            heading: self.heading.or(base.heading),
            list,
            level: self.level.or(base.level),
            list_style,
            label: self.label,
            look: self.look.over(base.look),
        }
    }
}

#[derive(Default)]
pub struct Document {
    pub notices: Notices,
    pub numbering: Numbering,
    /// Who made the tracked changes, where runs refer to them by number.
    pub reviewers: Vec<String>,
    /// The words that each comment is on, by its id.
    pub quotes: BTreeMap<String, String>,
    /// The number of each note by its id. Readers cite the number, which counts the references.
    numbers: BTreeMap<NoteKind, BTreeMap<String, usize>>,
    notes: Vec<Note>,
    margins: Vec<Object>,
    /// Each section has its own headers and footers, which mostly repeat.
    seen_margins: BTreeSet<String>,
}

struct Note {
    kind: NoteKind,
    id: String,
    about: Annotation,
    body: Blocks,
}

impl Document {
    /// Writes a paragraph as a heading, a list item or running text, and then what is anchored in it.
    /// `is_mark_gone` says that its paragraph mark is deleted or hidden.
    pub fn end_paragraph(
        &mut self,
        paragraph: Paragraph,
        role: &Role,
        is_mark_gone: bool,
        out: &mut Blocks,
    ) {
        let Paragraph { text, floating, .. } = paragraph;
        let marker = match (&role.label, &role.list) {
            // Word does not count an item that is deleted or hidden along with its paragraph mark.
            _ if is_mark_gone && text.is_unseen() => None,
            (Some(label), _) => Some((role.level.unwrap_or(0), label.clone())),
            (None, Some(list)) => self.numbering.next_marker(
                list,
                role.level,
                role.list_style.as_deref(),
                &mut self.notices,
            ),
            (None, None) => None,
        };
        match (
            role.heading.filter(|level| *level < BODY_TEXT_LEVEL),
            marker,
        ) {
            (Some(level), Some((_, marker))) if marker != BULLET && !text.is_blank() => {
                out.heading(level, Text::join([marker.into(), text], " "));
            }
            (Some(level), _) => out.heading(level, text),
            // A table's first column is often nothing but its automatic numbers.
            (None, Some((_, marker))) if marker != BULLET && text.is_blank() => {
                out.paragraph(marker)
            }
            (None, Some((level, marker))) => out.item(level, &marker, text),
            (None, None) => out.paragraph(text),
        }
        out.append(floating);
    }

    /// `kind` is a header or a footer.
    pub fn add_margin(&mut self, kind: ObjectKind, content: Blocks) {
        if !content.is_empty() && self.seen_margins.insert(one_line(&content.to_markdown())) {
            self.margins.push(kind.with(content));
        }
    }

    /// What stands in the text for a note.
    pub fn refer(&mut self, kind: NoteKind, id: &str) -> Object {
        let label = self.number(kind, id).to_string();
        ObjectKind::Reference(NoteId { kind, label }).bare()
    }

    fn number(&mut self, kind: NoteKind, id: &str) -> usize {
        let numbers = self.numbers.entry(kind).or_default();
        let next = numbers.len() + 1;
        *numbers.entry(id.into()).or_insert(next)
    }

    /// Gives a note its text, before or after it is referred to.
    pub fn add_note(&mut self, kind: NoteKind, id: &str, about: Annotation, body: Blocks) {
        self.notes.push(Note {
            kind,
            id: id.into(),
            about,
            body,
        });
    }

    /// Whether the text refers to a note of this kind that has not been added.
    pub fn lacks_notes(&self, kind: NoteKind) -> bool {
        let added = BTreeSet::from_iter(
            self.notes
                .iter()
                .filter(|note| note.kind == kind)
                .map(|note| &note.id),
        );
        let mut cited = self.numbers.get(&kind).into_iter().flat_map(BTreeMap::keys);
        cited.any(|id| !added.contains(id))
    }

    /// The body, and after it the notes, the headers and the footers.
    pub fn finish(mut self, mut body: Blocks) -> Passage {
        let mut notes = Vec::new();
        for note in std::mem::take(&mut self.notes) {
            let is_cited = self
                .numbers
                .get(&note.kind)
                .is_some_and(|numbers| numbers.contains_key(&note.id));
            if is_cited || !note.body.is_empty() {
                notes.push((self.number(note.kind, &note.id), note));
            }
        }
        notes.sort_by_key(|(number, note)| (note.kind, *number));
        for (number, mut note) in notes {
            if note.kind == NoteKind::Comment {
                note.about.quote = self.quotes.remove(&note.id).unwrap_or_default();
            }
            let id = NoteId {
                kind: note.kind,
                label: number.to_string(),
            };
            body.push(Block::Note {
                id,
                about: note.about,
                body: note.body,
            });
        }
        self.margins
            .sort_by_key(|margin| margin.kind == ObjectKind::Footer);
        self.margins
            .into_iter()
            .for_each(|margin| body.paragraph(margin));
        Passage {
            blocks: body,
            notices: self.notices,
        }
    }
}
