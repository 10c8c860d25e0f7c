//! What documents, slides and sheets share: pictures, charts, diagrams, equations and the text of
//! shapes.

pub mod chart;
mod equation;
pub mod text;

pub use equation::equation;

use crate::notes::{self, Notes};
use crate::package::{Package, Relations};
use crate::xml::Element;
use filecell_decoder_contract::corrupt;
use filecell_markup::mark;
use roxmltree::Node;

/// The mark for the picture, embedded file, film or ink that a drawing shows, if it shows one.
/// `about` is the element that holds its description.
pub fn object_mark(
    drawing: Node<'_, '_>,
    about: Option<Node<'_, '_>>,
    notes: &mut Notes,
) -> Option<String> {
    // What is inside a text box is marked there.
    let is_own = |node: &Node<'_, '_>| {
        let mut outer = node.ancestors().take_while(|outer| *outer != drawing);
        outer.all(|outer| outer.name() != "txbxContent")
    };
    let find = |names: &[&str]| {
        drawing
            .descendants()
            .filter(|node| names.contains(&node.name()))
            .find(is_own)
    };
    let description = about.and_then(|about| {
        let mut texts = ["descr", "title"]
            .into_iter()
            .filter_map(|name| about.attr(name));
        texts.find(|text| !text.trim().is_empty())
    });
    let description = description.unwrap_or_default();
    if let Some(object) = find(&["OLEObject", "oleObj", "objectEmbed"]) {
        notes.add_loss(notes::EMBEDDED_FILES);
        let program = object.attr("ProgID").or(object.attr("progId"));
        return Some(mark("embedded file", program.unwrap_or(description)));
    }
    let kind = if find(&["videoFile", "audioFile", "quickTimeFile"]).is_some() {
        "video or sound"
    } else if find(&["contentPart"]).is_some() {
        "handwriting"
    } else if find(&["control"]).is_some() {
        "form control"
    } else {
        find(&["blip", "imagedata"])?;
        notes.add(notes::PICTURES);
        "picture"
    };
    Some(mark(kind, description))
}

/// The data of the chart that a `chart` element refers to, or the words of a `relIds`' diagram.
pub fn linked(
    reference: Node<'_, '_>,
    package: &Package,
    relations: &Relations,
    notes: &mut Notes,
) -> String {
    let is_chart = reference.name() == "chart";
    let id = reference.relation(if is_chart { "id" } else { "dm" });
    let part = id.and_then(|id| relations.target(id));
    let text = part
        .ok_or_else(|| corrupt("a part is missing"))
        .and_then(|part| package.visit(part, if is_chart { chart::table } else { diagram }));
    notes
        .unless_lost("charts or diagrams", text)
        .unwrap_or_else(|| mark("a chart or diagram that could not be read", ""))
}

fn diagram(root: Node<'_, '_>) -> String {
    let boxes: Vec<_> = root
        .descendants_named("p")
        .map(|paragraph| text::line(paragraph, &Relations::default(), false))
        .filter(|text| !text.trim().is_empty())
        .collect();
    mark("diagram", &boxes.join("; "))
}
