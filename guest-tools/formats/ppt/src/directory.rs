//! Where a ppt's slides are, and what they all refer to.
//!
//! Each save can append to the file, so it holds old versions of slides too. Only the chain of edits
//! says which are current.

use filecell_decoder_sdk::{DecodeError, Lock, corrupt};
use filecell_document::SymbolFont;
use filecell_office::binary::{Fields, utf16};
use filecell_office::office_art::Record;
use filecell_office::slides::{Extent, Place};
use std::collections::BTreeMap;
use std::ops::Range;

const ENCRYPTED: u32 = 0xF3D1_C4DF;
const EDIT: u16 = 0x0FF5;
const DOCUMENT: u16 = 0x03E8;
const DOCUMENT_SETTINGS: u16 = 0x03E9;
const SLIDE_LIST: u16 = 0x0FF0;
const SLIDE_ENTRY: u16 = 0x03F3;
const FONT: u16 = 0x0FB7;
const LINK: u16 = 0x0FD7;
const LINK_ID: u16 = 0x0FD3;
const MARGINS: u16 = 0x0FD9;
const STRING: u16 = 0x0FBA;
/// The instances of the lists of slides, masters and notes.
const SLIDES: u16 = 0;
const MASTERS: u16 = 1;
const NOTES: u16 = 2;

/// A slide, a master or a page of notes, as the document lists it.
pub struct Entry {
    /// The id of its record.
    pub record: u32,
    /// What a slide names its master or its notes by.
    pub id: u32,
    /// Where the texts of its placeholders are, in the stream.
    pub texts: Range<usize>,
}

#[derive(Default)]
pub struct Directory {
    /// In the stream, by the id of a record.
    offsets: BTreeMap<u32, usize>,
    pub document: u32,
    pub slides: Vec<Entry>,
    pub masters: Vec<Entry>,
    pub notes: Vec<Entry>,
    pub bounds: Option<Place>,
    pub fonts: Vec<Option<SymbolFont>>,
    pub links: BTreeMap<u32, String>,
    /// For a slide that has none of its own.
    pub footer: Option<String>,
}

impl Directory {
    pub fn read(stream: &[u8], current_user: &[u8]) -> Result<Self, DecodeError> {
        let mut user = Fields(current_user);
        if user.skip(12).and_then(Fields::u32) == Some(ENCRYPTED) {
            return Err(DecodeError::Locked(Lock::Unsupported));
        }
        let edit_at = |offset: &usize| {
            stream
                .get(*offset..)
                .and_then(Record::at)
                .is_some_and(|record| record.kind == EDIT)
        };
        let in_order = std::iter::successors(Some(0), |offset| {
            Some(offset + Record::at(stream.get(*offset..)?)?.size())
        });
        let latest = user
            .u32()
            .map(|offset| offset as usize)
            .filter(edit_at)
            .or_else(|| in_order.filter(edit_at).last());
        let mut directory = Self::default();
        directory.follow_edits(stream, latest);
        let document = directory
            .record(stream, directory.document)
            .filter(|record| record.kind == DOCUMENT);
        let Some(document) = document else {
            return Err(match latest {
                None => DecodeError::Unsupported("it is from PowerPoint 95 or before, or has lost its end; it needs saving as .pptx or PDF".into()),
                Some(_) => corrupt("its list of slides cannot be found"),
            });
        };
        directory.read_document(document, directory.offsets[&directory.document]);
        Ok(directory)
    }

    pub fn record<'a>(&self, stream: &'a [u8], id: u32) -> Option<Record<'a>> {
        Record::at(stream.get(*self.offsets.get(&id)?..)?)
    }

    /// From the latest back, so that the first offset found for an id stands.
    fn follow_edits(&mut self, stream: &[u8], latest: Option<usize>) -> Option<()> {
        let mut offset = latest?;
        loop {
            let mut edit = Record::at(stream.get(offset..)?)?.fields();
            let (earlier, table, document) = (
                edit.skip(8)?.u32()? as usize,
                edit.u32()? as usize,
                edit.u32()?,
            );
            if self.offsets.is_empty() {
                self.document = document;
            }
            let mut entries = Record::at(stream.get(table..)?)?.fields();
            while let Some(run) = entries.u32() {
                let (first, count) = (run & 0xF_FFFF, run >> 20);
                for id in first..first + count {
                    self.offsets.entry(id).or_insert(entries.u32()? as usize);
                }
            }
            offset = Some(earlier).filter(|earlier| (1..offset).contains(earlier))?;
        }
    }

    fn read_document(&mut self, document: Record<'_>, offset: usize) {
        for (list, offset) in document.children_at(offset) {
            match (list.kind, list.instance) {
                (SLIDE_LIST, SLIDES) => self.slides = entries(list, offset),
                (SLIDE_LIST, MASTERS) => self.masters = entries(list, offset),
                (SLIDE_LIST, NOTES) => self.notes = entries(list, offset),
                _ => {}
            }
        }
        self.bounds = document.child(DOCUMENT_SETTINGS).and_then(|settings| {
            let mut size = settings.fields();
            let mut extent = || {
                Some(Extent {
                    start: 0.0,
                    length: size.i32()?.into(),
                })
            };
            Some(Place {
                across: extent()?,
                down: extent()?,
            })
        });
        self.fonts = document
            .descendants(FONT, 0)
            .into_iter()
            .map(|font| SymbolFont::named(&utf16(font.data)))
            .collect();
        // One with no address leads to a slide.
        let link = |link: Record<'_>| {
            Some((
                link.child(LINK_ID)?.fields().u32()?,
                string(link, 1).filter(|address| !address.is_empty())?,
            ))
        };
        self.links = document
            .descendants(LINK, 0)
            .into_iter()
            .filter_map(link)
            .collect();
        self.footer = footer(document);
    }
}

fn entries(list: Record<'_>, offset: usize) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    for (record, offset) in list.children_at(offset) {
        let (mut fields, end) = (record.fields(), offset + record.size());
        if record.kind == SLIDE_ENTRY {
            let (record, id) = (
                fields.u32().unwrap_or(0),
                fields.skip(8).and_then(Fields::u32).unwrap_or(0),
            );
            entries.push(Entry {
                record,
                id,
                texts: end..end,
            });
        } else if let Some(entry) = entries.last_mut() {
            entry.texts.end = end;
        }
    }
    entries
}

/// The strings in a record are told apart by their instances.
pub fn string(parent: Record<'_>, instance: u16) -> Option<String> {
    parent
        .children_of(STRING)
        .find(|string| string.instance == instance)
        .map(|string| utf16(string.data))
}

/// Of a slide, or the one that the document gives all its slides.
pub fn footer(parent: Record<'_>) -> Option<String> {
    const OF_NOTES: u16 = 4;
    const SHOWS_FOOTER: u16 = 1 << 5;
    let margins = parent
        .children_of(MARGINS)
        .find(|margins| margins.instance != OF_NOTES)?;
    let flags = margins.children().next()?.fields().skip(2)?.u16()?;
    Some(
        string(margins, 2)
            .filter(|_| flags & SHOWS_FOOTER != 0)
            .unwrap_or_default(),
    )
}
