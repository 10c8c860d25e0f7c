//! List numbers. Contracts cite their clauses by these, and the file does not store them: they are
//! counted here as Word counts them.

use filecell_document::{Notice, Notices, SymbolFont, list};
use std::collections::BTreeMap;

pub const LEVELS: usize = 9;

/// How one level of a list is numbered.
#[derive(Clone)]
pub struct Level {
    /// As [`list::format`] names it, or `bullet`.
    pub format: String,
    /// Such as `%1.%2`, where `%1` stands for the count of the first level. For a bullet, itself.
    pub pattern: String,
    pub start: u32,
    /// It starts again after an item of this many outer levels.
    pub restarting_levels: usize,
    /// Outer levels are written in digits: Section 1.01 under Article I.
    pub is_legal: bool,
    /// The font of a bullet.
    pub font: Option<SymbolFont>,
    /// The paragraph style whose items are at this level.
    pub style: Option<String>,
}

#[derive(Clone, Default)]
pub struct List {
    /// Lists of one definition count together.
    pub definition: String,
    pub levels: [Option<Level>; LEVELS],
    /// Where a level starts again, the first time that this list uses it.
    pub restarts: [Option<u32>; LEVELS],
}

/// A document's lists, and how far each has counted.
#[derive(Default)]
pub struct Numbering {
    lists: BTreeMap<String, List>,
    counts: BTreeMap<String, [Option<u32>; LEVELS]>,
}

impl Numbering {
    /// `id` is what paragraphs name it by.
    pub fn add(&mut self, id: String, list: List) {
        self.lists.insert(id, list);
    }

    /// Counts a list item, and gives its level and its marker: `-`, `3.` or `2.1(a)`.
    pub(crate) fn next_marker(
        &mut self,
        id: &str,
        depth: Option<usize>,
        style: Option<&str>,
        notices: &mut Notices,
    ) -> Option<(usize, String)> {
        let list = self.lists.get_mut(id)?;
        let names_the_style = |level: &Option<Level>| {
            level
                .as_ref()
                .is_some_and(|level| level.style.is_some() && level.style.as_deref() == style)
        };
        let depth = depth.or_else(|| list.levels.iter().position(names_the_style));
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
            let drawn = level
                .font
                .map_or(level.pattern.clone(), |font| font.text(&level.pattern));
            return Some((depth, list::bullet(&drawn).into()));
        }
        let mut marker = level.pattern.clone();
        for (index, outer) in list.levels.iter().enumerate() {
            let placeholder = format!("%{}", index + 1);
            let Some(outer) = outer.as_ref().filter(|_| marker.contains(&placeholder)) else {
                continue;
            };
            let count = counts[index].unwrap_or(outer.start);
            let is_digits = level.is_legal && !outer.format.starts_with("decimal");
            let written = list::format(count, if is_digits { "decimal" } else { &outer.format });
            if written.is_none() {
                notices.add(Notice::ListNumbersInDigits);
            }
            marker = marker.replace(&placeholder, &written.unwrap_or(count.to_string()));
        }
        Some((depth, marker)).filter(|(_, marker)| !marker.trim().is_empty())
    }
}
