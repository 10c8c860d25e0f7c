//! The shapes of one drawing.

use super::Record;
use crate::binary::{Fields, utf16};

const GROUP: u16 = 0xF003;
const SHAPE: u16 = 0xF004;
const IDENTITY: u16 = 0xF00A;
const PROPERTY_TABLES: [u16; 3] = [0xF00B, 0xF121, 0xF122];
const MAX_GROUP_DEPTH: usize = 32;

const WORD_ART: u16 = 0x0C0;
const PICTURE: u16 = 0x104;
const ARROWHEADS: [u16; 2] = [0x1D0, 0x1D1];
const DESCRIPTION: u16 = 0x381;
const TABLE: u16 = 0x39F;
const SWITCHES: u16 = 0x3BF;
/// The switch, and the bit that says that it is set.
const IS_HIDDEN: u32 = 1 << 1 | 1 << 17;

pub struct Shape<'a> {
    /// What the format adds, such as its place and its text, is among this one's children.
    pub record: Record<'a>,
    /// Of a group.
    pub members: Vec<Shape<'a>>,
}

/// The outermost shapes of a drawing.
pub fn shapes(drawing: Record<'_>) -> Vec<Shape<'_>> {
    let all = drawing.child(GROUP).and_then(|all| Shape::read(all, 0));
    all.map(|all| all.members).unwrap_or_default()
}

impl<'a> Shape<'a> {
    fn read(record: Record<'a>, depth: usize) -> Option<Self> {
        match record.kind {
            SHAPE => Some(Self {
                record,
                members: Vec::new(),
            }),
            // A group's first shape stands for the group itself.
            GROUP if depth < MAX_GROUP_DEPTH => {
                let mut shapes = record
                    .children()
                    .filter_map(|child| Self::read(child, depth + 1));
                Some(Self {
                    record: shapes.next()?.record,
                    members: shapes.collect(),
                })
            }
            _ => None,
        }
    }

    pub fn id(&self) -> Option<u32> {
        self.record.child(IDENTITY)?.fields().u32()
    }

    /// Its picture's number in the file's store, from 1.
    pub fn picture(&self) -> Option<u32> {
        self.property(PICTURE)
            .map(|(number, _)| number)
            .filter(|number| *number > 0)
    }

    pub fn description(&self) -> String {
        self.property(DESCRIPTION)
            .map(|(_, text)| utf16(text))
            .unwrap_or_default()
    }

    /// Text that is drawn as a shape, as a watermark is.
    pub fn word_art(&self) -> Option<String> {
        self.property(WORD_ART).map(|(_, text)| utf16(text))
    }

    /// Whether a line has one at its start, and at its end.
    pub fn arrowheads(&self) -> [bool; 2] {
        ARROWHEADS.map(|end| self.property(end).is_some_and(|(kind, _)| kind != 0))
    }

    pub fn is_table(&self) -> bool {
        self.property(TABLE)
            .is_some_and(|(flags, _)| flags & 1 != 0)
    }

    pub fn is_hidden(&self) -> bool {
        self.property(SWITCHES)
            .is_some_and(|(switches, _)| switches & IS_HIDDEN == IS_HIDDEN)
    }

    /// A property's value, and the data that it has if the value is a length.
    fn property(&self, wanted: u16) -> Option<(u32, &'a [u8])> {
        const HAS_DATA: u16 = 1 << 15;
        const NUMBER: u16 = 0x3FFF;
        let mut tables = self
            .record
            .children()
            .filter(|child| PROPERTY_TABLES.contains(&child.kind));
        tables.find_map(|table| {
            let mut data = table.fields();
            let mut entries = Fields(data.take(6 * usize::from(table.instance))?);
            loop {
                let (id, value) = (entries.u16()?, entries.u32()?);
                let own = if id & HAS_DATA != 0 {
                    data.take(value as usize)
                } else {
                    None
                };
                if id & NUMBER == wanted {
                    return Some((value, own.unwrap_or_default()));
                }
            }
        })
    }
}
