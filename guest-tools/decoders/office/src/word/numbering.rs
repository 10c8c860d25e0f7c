//! A Word document's list numbers. Contracts cite their clauses by these, and the file does not
//! store them: they are counted here as Word counts them.

use super::styles::Role;
use crate::counter;
use crate::notes::Notes;
use crate::xml::{Element, number};
use filecell_markup::SymbolFont;
use roxmltree::Node;
use std::collections::BTreeMap;

const LEVELS: usize = 9;

/// How one level of a list is numbered.
#[derive(Clone)]
struct Level {
    format: String,
    /// Such as `%1.%2`, where `%1` stands for the count of the first level. For a bullet, itself.
    pattern: String,
    start: u32,
    /// It starts again after an item of this many outer levels.
    restarting_levels: usize,
    /// Outer levels are written in digits: Section 1.01 under Article I.
    is_legal: bool,
    style: Option<String>,
}

impl Level {
    fn read(level: Node<'_, '_>, depth: usize) -> Self {
        let font = level
            .at(&["rPr", "rFonts"])
            .and_then(|fonts| SymbolFont::named(fonts.attr("ascii")?));
        // A custom format comes with a plain one for older programs, which is the last.
        let format = level
            .descendants_named("numFmt")
            .last()
            .and_then(|format| format.attr("val"));
        let pattern = level.value("lvlText").unwrap_or_default();
        Self {
            format: format.unwrap_or("decimal").into(),
            pattern: match font.filter(|_| format == Some("bullet")) {
                Some(font) => font.text(pattern),
                None => pattern.into(),
            },
            start: number(level.value("start")).unwrap_or(0),
            restarting_levels: number(level.value("lvlRestart")).unwrap_or(depth),
            is_legal: level.is_on("isLgl"),
            style: level.value("pStyle").map(Into::into),
        }
    }
}

struct List {
    /// Lists of one definition count together.
    definition: String,
    levels: [Option<Level>; LEVELS],
    /// Where a level starts again, the first time that this list uses it.
    restarts: [Option<u32>; LEVELS],
}

/// A document's lists, and how far each has counted.
#[derive(Default)]
pub struct Numbering {
    lists: BTreeMap<String, List>,
    counts: BTreeMap<String, [Option<u32>; LEVELS]>,
}

fn depth_of(node: Node<'_, '_>) -> Option<usize> {
    number(node.attr("ilvl")).filter(|depth| *depth < LEVELS)
}

impl Numbering {
    pub fn read(root: Node<'_, '_>) -> Self {
        let definitions = || root.children_named("abstractNum");
        let by_id: BTreeMap<_, _> = definitions()
            .filter_map(|definition| Some((definition.attr("abstractNumId")?, definition)))
            .collect();
        let by_style: BTreeMap<_, _> = definitions()
            .filter_map(|definition| Some((definition.value("styleLink")?, definition)))
            .collect();
        let mut numbering = Self::default();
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
                levels: Default::default(),
                restarts: Default::default(),
            };
            for level in definition
                .children_named("lvl")
                .chain(node.descendants_named("lvl"))
            {
                if let Some(depth) = depth_of(level) {
                    list.levels[depth] = Some(Level::read(level, depth));
                }
            }
            for change in node.children_named("lvlOverride") {
                if let Some(depth) = depth_of(change) {
                    list.restarts[depth] = number(change.value("startOverride"));
                }
            }
            numbering
                .lists
                .insert(node.attr("numId").unwrap_or_default().into(), list);
        }
        numbering
    }

    /// Counts a list item, and gives its level and its marker: `-`, `3.` or `2.1(a)`.
    pub fn next_marker(&mut self, role: &Role, notes: &mut Notes) -> Option<(usize, String)> {
        let list = self.lists.get_mut(role.list.as_ref()?)?;
        let names_the_style = |level: &Option<Level>| {
            level
                .as_ref()
                .is_some_and(|level| level.style.is_some() && level.style == role.list_style)
        };
        let depth = role
            .level
            .or_else(|| list.levels.iter().position(names_the_style));
        let depth = depth.unwrap_or(0).min(LEVELS - 1);
        let level = list.levels[depth].as_ref()?;
        let counts = self.counts.entry(list.definition.clone()).or_default();
        for (index, other) in list.levels.iter().enumerate() {
            let Some(other) = other else { continue };
            if index > depth {
                counts[index].take_if(|_| depth < other.restarting_levels);
                continue;
            }
            // An outer level that was skipped counts as begun.
            let step = u32::from(index == depth);
            let counted = counts[index].map(|count| count.saturating_add(step));
            let restart = list.restarts[index].take_if(|_| index == depth || counted.is_none());
            counts[index] = Some(restart.or(counted).unwrap_or(other.start));
        }
        if level.format == "bullet" {
            return Some((depth, counter::bullet(&level.pattern).into()));
        }
        let mut marker = level.pattern.clone();
        for (index, outer) in list.levels.iter().enumerate() {
            let placeholder = format!("%{}", index + 1);
            let Some(outer) = outer.as_ref().filter(|_| marker.contains(&placeholder)) else {
                continue;
            };
            let count = counts[index].unwrap_or(outer.start);
            let is_digits = level.is_legal && !outer.format.starts_with("decimal");
            let written = counter::format(count, if is_digits { "decimal" } else { &outer.format });
            if written.is_none() {
                notes.add(
                    "Some list numbers are given in digits, where it writes them another way.",
                );
            }
            marker = marker.replace(&placeholder, &written.unwrap_or(count.to_string()));
        }
        Some((depth, marker)).filter(|(_, marker)| !marker.trim().is_empty())
    }
}
