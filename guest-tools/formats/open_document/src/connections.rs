//! Where the shapes of an OpenDocument slide are, and which of them its lines join.

use crate::styles::{Look, Styles};
use filecell_document::Blocks;
use filecell_office::diagram::{Connector, Diagram, End};
use filecell_office::slides::{Extent, Place};
use filecell_xml_stream::Tag;

/// Takes note of a shape or a line, given what it says.
pub fn note(diagram: &mut Diagram, shape: &Tag, text: &Blocks, styles: &Styles) {
    if !matches!(shape.name(), "connector" | "line") {
        return diagram.add_shape(&shape.attr("id").unwrap_or_default(), text, place(shape));
    }
    let [at_start, at_end] = styles.look_of(shape, &Look::default()).arrowheads;
    let end = |id, x, y, has_head: Option<bool>| End {
        shape: shape.attr(id).map(String::from),
        point: points(shape, x).zip(points(shape, y)),
        has_head: has_head == Some(true),
    };
    diagram.connectors.push(Connector {
        start: end("start-shape", "x1", "y1", at_start),
        end: end("end-shape", "x2", "y2", at_end),
    });
}

fn points(shape: &Tag, attribute: &str) -> Option<f64> {
    let length = shape.attr(attribute)?;
    let units = [
        ("cm", 72.0 / 2.54),
        ("mm", 72.0 / 25.4),
        ("in", 72.0),
        ("pt", 1.0),
        ("pc", 12.0),
        ("px", 0.75),
    ];
    units
        .into_iter()
        .find_map(|(unit, size)| Some(length.strip_suffix(unit)?.parse::<f64>().ok()? * size))
}

pub fn place(shape: &Tag) -> Option<Place> {
    let extent = |start, length| {
        Some(Extent {
            start: points(shape, start)?,
            length: points(shape, length)?,
        })
    };
    Some(Place {
        across: extent("x", "width")?,
        down: extent("y", "height")?,
    })
}
