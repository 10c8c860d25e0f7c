//! What documents, slides and sheets share: pictures, charts, diagrams, equations and the text of
//! shapes.

pub mod chart;
mod equation;
pub mod text;

pub use equation::equation;

use crate::package::{Package, Relations};
use crate::xml::Element;
use filecell_decoder_sdk::corrupt;
use filecell_document::{Blocks, Notice, Notices, Object, ObjectKind, Part, Text};
use roxmltree::Node;

/// The picture, embedded file, film or ink that a drawing shows, if it shows one.
/// `about` is the element that holds its description.
pub fn object(
    drawing: Node<'_, '_>,
    about: Option<Node<'_, '_>>,
    notices: &mut Notices,
) -> Option<Object> {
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
        notices.add(Notice::EmbeddedFiles);
        let program = object.attr("ProgID").or(object.attr("progId"));
        return Some(ObjectKind::EmbeddedFile.with(program.unwrap_or(description)));
    }
    let kind = if find(&["videoFile", "audioFile", "quickTimeFile"]).is_some() {
        ObjectKind::Media
    } else if find(&["contentPart"]).is_some() {
        ObjectKind::Handwriting
    } else if find(&["control"]).is_some() {
        ObjectKind::FormControl
    } else {
        find(&["blip", "imagedata"])?;
        notices.add(Notice::Pictures);
        ObjectKind::Picture
    };
    Some(kind.with(description))
}

/// The data of the chart that a `chart` element refers to, or the words of a `relIds`' diagram.
pub fn linked(
    reference: Node<'_, '_>,
    package: &Package,
    relations: &Relations,
    notices: &mut Notices,
) -> Blocks {
    let is_chart = reference.name() == "chart";
    let id = reference.relation(if is_chart { "id" } else { "dm" });
    let part = id.and_then(|id| relations.target(id));
    let text = part
        .ok_or_else(|| corrupt("a part is missing"))
        .and_then(|part| package.visit(part, if is_chart { chart::table } else { diagram }));
    notices
        .unless_lost(Part::ChartsOrDiagrams, text)
        .unwrap_or_else(|| ObjectKind::UnreadChart.bare().into())
}

fn diagram(root: Node<'_, '_>) -> Blocks {
    let boxes: Vec<_> = root
        .descendants_named("p")
        .map(|paragraph| text::line(paragraph, &Relations::default(), false))
        .filter(|text| !text.is_blank())
        .collect();
    ObjectKind::Diagram.with(Text::join(boxes, "; ")).into()
}
