//! The records in which doc, ppt and xls store their drawings. A ppt is made of such records throughout.

mod picture;
mod shape;

pub use picture::pictures;
pub use shape::{Shape, shapes};

use crate::binary::Fields;

const HEADER_BYTES: usize = 8;

#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub kind: u16,
    /// Tells apart records of one kind, or counts what is in one.
    pub instance: u16,
    pub data: &'a [u8],
    /// It has records in it, and nothing else.
    is_container: bool,
    /// The data ends before the length that its header states.
    pub is_cut: bool,
}

impl<'a> Record<'a> {
    /// The one at the start of these bytes.
    pub fn at(bytes: &'a [u8]) -> Option<Self> {
        let mut fields = Fields(bytes);
        let (first, kind, length) = (fields.u16()?, fields.u16()?, fields.u32()? as usize);
        Some(Self {
            kind,
            instance: first >> 4,
            data: &fields.0[..length.min(fields.0.len())],
            is_container: first & 0xF == 0xF,
            is_cut: length > fields.0.len(),
        })
    }

    /// The bytes that it takes, with its header.
    pub fn size(self) -> usize {
        HEADER_BYTES + self.data.len()
    }

    pub fn fields(self) -> Fields<'a> {
        Fields(self.data)
    }

    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        Self::all(self.data)
    }

    /// Those that follow each other in these bytes.
    pub fn all(mut bytes: &'a [u8]) -> impl Iterator<Item = Self> + Clone {
        std::iter::from_fn(move || {
            let record = Self::at(bytes)?;
            bytes = &bytes[record.size()..];
            Some(record)
        })
    }

    /// Each child with its offset, given this record's own.
    pub fn children_at(self, offset: usize) -> impl Iterator<Item = (Self, usize)> {
        self.children().scan(offset + HEADER_BYTES, |next, child| {
            let own = *next;
            *next += child.size();
            Some((child, own))
        })
    }

    pub fn children_of(self, kind: u16) -> impl Iterator<Item = Self> + Clone {
        self.children().filter(move |child| child.kind == kind)
    }

    pub fn child(self, kind: u16) -> Option<Self> {
        self.children_of(kind).next()
    }

    /// Every record of a kind below this one, in order. `opaque` is a kind that holds records without
    /// saying so.
    pub fn descendants(self, kind: u16, opaque: u16) -> Vec<Self> {
        let (mut found, mut open) = (Vec::new(), vec![self.children()]);
        while let Some(children) = open.last_mut() {
            match children.next() {
                Some(child) if child.kind == kind => found.push(child),
                Some(child) if child.is_container || child.kind == opaque => {
                    open.push(child.children())
                }
                Some(_) => {}
                None => drop(open.pop()),
            }
        }
        found
    }
}
