//! Going through a sheet's XML, which is too large for a tree.

use crate::package::invalid;
use filecell_document::Place;
use filecell_sdk::Error;
use quick_xml::events::{BytesStart, Event};
use std::ops::Range;

/// An element that has ended.
pub struct Element<'a> {
    start: BytesStart<'a>,
    /// With its tags, and without them.
    pub outer: Range<usize>,
    pub inner: Range<usize>,
    /// Of the cell or the row that it is, or is in.
    pub place: Place,
}

impl Element<'_> {
    pub fn name(&self) -> &str {
        self.start.local_name().into_inner()
    }

    pub fn attribute(&self, wanted: &str) -> Option<String> {
        Some(
            self.start
                .try_get_attribute(wanted)
                .ok()??
                .value
                .into_owned(),
        )
    }

    pub fn number(&self, wanted: &str) -> Option<u32> {
        self.attribute(wanted)?.parse().ok()
    }

    /// It is one tag, which ends in `/>`.
    pub fn is_empty_tag(&self) -> bool {
        self.inner.end == self.outer.end
    }

    /// Its start tag without the end, and without some attributes.
    pub fn opening_without(&self, unwanted: &[&str]) -> String {
        let kept = self
            .start
            .attributes()
            .flatten()
            .filter(|own| !unwanted.contains(&own.key.into_inner()));
        kept.fold(
            format!("<{}", self.start.name().into_inner()),
            |tag, own| {
                format!(
                    "{tag} {}=\"{}\"",
                    own.key.into_inner(),
                    own.value.replace('"', "&quot;")
                )
            },
        )
    }
}

/// Gives each element at its end, so after what is in it. What is inside an extension is passed over.
pub fn walk(path: &str, xml: &str, mut visit: impl FnMut(&Element<'_>)) -> Result<(), Error> {
    // The reader would not count a byte order mark in its offsets.
    let skipped = xml.len() - xml.trim_start_matches('\u{FEFF}').len();
    let (mut reader, mut open) = (
        quick_xml::Reader::from_str(&xml[skipped..]),
        Vec::<Element<'_>>::new(),
    );
    let (mut next_row, mut next) = (0, Place::default());
    loop {
        let before = skipped + reader.buffer_position() as usize;
        let event = reader.read_event().map_err(|_| invalid(path))?;
        let after = skipped + reader.buffer_position() as usize;
        let is_end = matches!(event, Event::Empty(_) | Event::End(_));
        match event {
            Event::Start(start) | Event::Empty(start) => {
                let place = open.last().map(|outer| outer.place).unwrap_or_default();
                let mut element = Element {
                    start,
                    outer: before..after,
                    inner: after..after,
                    place,
                };
                // A row or a cell that does not say where it is follows the one before.
                match (open.len(), element.name()) {
                    (2, "row") => {
                        element.place = Place::new(
                            element
                                .number("r")
                                .map_or(next_row, |number| number.saturating_sub(1)),
                            0_u32,
                        );
                        (next_row, next) = (element.place.row.saturating_add(1), element.place);
                    }
                    (3, "c") => {
                        element.place = element
                            .attribute("r")
                            .and_then(|name| Place::parse(&name))
                            .unwrap_or(next);
                        next.column = element.place.column.saturating_add(1);
                    }
                    _ => {}
                }
                open.push(element);
            }
            Event::End(_) => open
                .last_mut()
                .into_iter()
                .for_each(|element| (element.inner.end, element.outer.end) = (before, after)),
            Event::Eof => {
                return if open.is_empty() {
                    Ok(())
                } else {
                    Err(invalid(path))
                };
            }
            _ => {}
        }
        if let Some(element) = open.pop_if(|_| is_end)
            && open.len() <= 4
            && open.get(1).is_none_or(|outer| outer.name() != "extLst")
        {
            visit(&element);
        }
    }
}
