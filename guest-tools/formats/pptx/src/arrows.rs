//! The lines of a slide that join its shapes.

use crate::template::{self, Template};
use filecell_document::Blocks;
use filecell_office::diagram::{Connector, Diagram, End};
use filecell_office::drawing::text;
use filecell_office::package::Relations;
use filecell_office::xml::{self, Element, number};
use roxmltree::Node;

pub fn write(tree: Node<'_, '_>, template: &Template, out: &mut Blocks) {
    let mut diagram = Diagram::default();
    let about = |shape| template::identity(shape)?.child("cNvPr");
    let is_shown = |shape: &Node<'_, '_>| {
        !xml::is_true(
            shape
                .descendants_named("cNvPr")
                .next()
                .and_then(|about| about.attr("hidden")),
        )
    };
    // A group has coordinates of its own.
    let is_outermost = |shape: Node<'_, '_>| shape.parent() == Some(tree);
    let lines = tree.descendants_named("cxnSp").filter(is_shown);
    diagram
        .connectors
        .extend(lines.map(|line| connector(line, template, is_outermost(line))));
    if diagram.connectors.is_empty() {
        return;
    }
    for shape in tree
        .descendants()
        .filter(|node| matches!(node.name(), "sp" | "pic"))
        .filter(is_shown)
    {
        let said = match shape.name() {
            "pic" => about(shape)
                .and_then(|about| about.attr("descr"))
                .unwrap_or_default()
                .into(),
            _ => text::lines(shape, &Relations::default(), false),
        };
        let id = about(shape)
            .and_then(|about| about.attr("id"))
            .unwrap_or_default();
        diagram.add_shape(
            id,
            &said.into(),
            template.traits(shape).place.filter(|_| is_outermost(shape)),
        );
    }
    diagram.write(out);
}

fn connector(line: Node<'_, '_>, template: &Template, has_points: bool) -> Connector {
    let transform = line.at(&["spPr", "xfrm"]);
    let setting = |name| transform.and_then(|transform| transform.attr(name));
    // A line runs from one corner of its box to the other, before the box is flipped and turned.
    let point = |side: f64| {
        let place = template.traits(line).place.filter(|_| has_points)?;
        let half = |length: f64, flip| {
            side * length
                / if xml::is_true(setting(flip)) {
                    -2.0
                } else {
                    2.0
                }
        };
        let (x, y) = (
            half(place.across.length, "flipH"),
            half(place.down.length, "flipV"),
        );
        let (sin, cos) = (number(setting("rot")).unwrap_or(0.0_f64) / 60_000.0)
            .to_radians()
            .sin_cos();
        Some((
            place.across.start + place.across.length / 2.0 + x * cos - y * sin,
            place.down.start + place.down.length / 2.0 + x * sin + y * cos,
        ))
    };
    let end = |attachment, head, side| End {
        shape: line
            .descendants_named(attachment)
            .next()
            .and_then(|shape| shape.attr("id"))
            .map(String::from),
        point: point(side),
        has_head: line
            .at(&["spPr", "ln", head])
            .and_then(|head| head.attr("type"))
            .is_some_and(|kind| kind != "none"),
    };
    Connector {
        start: end("stCxn", "headEnd", -1.0),
        end: end("endCxn", "tailEnd", 1.0),
    }
}
