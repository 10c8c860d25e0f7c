//! Facts about a paragraph's element.

use crate::xml::{attribute, child, inside, name};
use roxmltree::Node;
use std::ops::Range;

pub fn is_heading(paragraph: Node<'_, '_>) -> bool {
    style(paragraph).is_some_and(|style| {
        ["heading", "title", "berschrift", "titre"]
            .iter()
            .any(|word| style.to_lowercase().contains(word))
    })
}

pub fn style<'a>(paragraph: Node<'a, '_>) -> Option<&'a str> {
    attribute(child(child(paragraph, "pPr")?, "pStyle")?, "val")
}

pub fn has_property(paragraph: Node<'_, '_>, wanted: &str) -> bool {
    child(paragraph, "pPr")
        .and_then(|properties| child(properties, wanted))
        .is_some()
}

/// Its start tag and its properties.
pub fn head(paragraph: Node<'_, '_>) -> Range<usize> {
    let (range, content) = (paragraph.range(), inside(paragraph));
    range.start
        ..child(paragraph, "pPr")
            .map(|properties| properties.range().end)
            .or(content.map(|content| content.start))
            .unwrap_or(range.end)
}

/// From where nothing more can be put into it.
pub fn tail(paragraph: Node<'_, '_>) -> Range<usize> {
    let end = paragraph.range().end;
    child(paragraph, "endParaRPr")
        .map(|last| last.range().start)
        .or(inside(paragraph).map(|content| content.end))
        .unwrap_or(end)..end
}

/// Whether only empty paragraphs and bookmarks lie between two paragraphs.
pub fn is_joinable(first: Node<'_, '_>, second: Node<'_, '_>) -> bool {
    let is_empty = |node: Node<'_, '_>| {
        node.descendants().all(|inner| {
            ![
                "drawing", "pict", "object", "sectPr", "br", "fldChar", "oMath", "del",
            ]
            .contains(&name(inner))
        })
    };
    let mut between = first
        .next_siblings()
        .skip(1)
        .filter(Node::is_element)
        .take_while(|node| *node != second);
    first.parent() == second.parent()
        && !has_property(first, "sectPr")
        && between
            .all(|node| name(node).starts_with("bookmark") || (name(node) == "p" && is_empty(node)))
}
