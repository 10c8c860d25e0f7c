//! A docx's list definitions.

use filecell_document::SymbolFont;
use filecell_office::xml::{Element, number};
use filecell_word_processing::{LEVELS, Level, List, Numbering};
use roxmltree::Node;
use std::collections::BTreeMap;

pub fn read(root: Node<'_, '_>) -> Numbering {
    let definitions = || root.children_named("abstractNum");
    let by_id: BTreeMap<_, _> = definitions()
        .filter_map(|definition| Some((definition.attr("abstractNumId")?, definition)))
        .collect();
    let by_style: BTreeMap<_, _> = definitions()
        .filter_map(|definition| Some((definition.value("styleLink")?, definition)))
        .collect();
    let mut numbering = Numbering::default();
    for node in root.children_named("num") {
        let Some(own) = node.value("abstractNumId").and_then(|id| by_id.get(id)) else {
            continue;
        };
        // A definition can be a mere pointer to that of a list style.
        let linked = own
            .value("numStyleLink")
            .and_then(|style| by_style.get(style));
        let definition = linked.unwrap_or(own);
        let mut list = List {
            definition: definition.attr("abstractNumId").unwrap_or_default().into(),
            ..List::default()
        };
        for (place, level) in definition.children_named("lvl").enumerate() {
            // Word takes a level that has no index by its place.
            if let Some(depth) = depth_of(level)
                .or(Some(place).filter(|place| *place < LEVELS && level.attr("ilvl").is_none()))
            {
                list.levels[depth] = Some(read_level(level, depth));
            }
        }
        for change in node.children_named("lvlOverride") {
            if let Some(depth) = depth_of(change) {
                list.restarts[depth] = number(change.value("startOverride"));
                if let Some(level) = change.child("lvl") {
                    list.levels[depth] = Some(read_level(level, depth));
                }
            }
        }
        numbering.add(node.attr("numId").unwrap_or_default().into(), list);
    }
    numbering
}

fn depth_of(node: Node<'_, '_>) -> Option<usize> {
    number(node.attr("ilvl")).filter(|depth| *depth < LEVELS)
}

fn read_level(level: Node<'_, '_>, depth: usize) -> Level {
    let font = level
        .at(&["rPr", "rFonts"])
        .and_then(|fonts| SymbolFont::named(fonts.attr("ascii")?));
    // A custom format comes with a plain one for older programs, which is the last.
    let format = level
        .descendants_named("numFmt")
        .last()
        .and_then(|format| format.attr("val"));
    Level {
        format: format.unwrap_or("decimal").into(),
        pattern: level.value("lvlText").unwrap_or_default().into(),
        font,
        start: number(level.value("start")).unwrap_or(0),
        restarting_levels: number(level.value("lvlRestart")).unwrap_or(depth),
        is_legal: level.is_on("isLgl"),
        style: level.value("pStyle").map(Into::into),
    }
}
