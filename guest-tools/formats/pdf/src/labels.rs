//! The numbers that are printed on the pages, where the file says what they are.

use crate::strings;
use filecell_document::{list, one_line};
use hayro::hayro_syntax::object::{Dict, Object};
use std::collections::BTreeMap;

const MAX_NODES: usize = 10_000;
const MAX_LABEL_BYTES: usize = 40;

/// One for each page, or none if they only count from 1.
pub fn read(catalog: &Dict<'_>, page_count: usize) -> Vec<String> {
    let (mut ranges, mut open) = (
        BTreeMap::new(),
        Vec::from_iter(catalog.get::<Dict<'_>>("PageLabels")),
    );
    for _ in 0..MAX_NODES {
        let Some(node) = open.pop() else { break };
        open.extend(node.get::<Vec<Dict<'_>>>("Kids").unwrap_or_default());
        open.truncate(MAX_NODES);
        for pair in node
            .get::<Vec<Object<'_>>>("Nums")
            .unwrap_or_default()
            .chunks_exact(2)
        {
            if let (Object::Number(first), Object::Dict(style)) = (&pair[0], &pair[1]) {
                ranges.insert(first.as_i64(), style.clone());
            }
        }
    }
    let label = |index: i64| match ranges.range(..=index).next_back() {
        Some((first, style)) => label(style, index.saturating_sub(*first)),
        None => (index + 1).to_string(),
    };
    let labels = Vec::from_iter(
        (0..if ranges.is_empty() {
            0
        } else {
            page_count as i64
        })
            .map(label),
    );
    let only_counts = labels
        .iter()
        .zip(1..)
        .all(|(label, number)| label.parse() == Ok(number));
    if only_counts { Vec::new() } else { labels }
}

/// Of the page that comes so many after the first of its range.
fn label(style: &Dict<'_>, further: i64) -> String {
    let number = style
        .get::<u32>("St")
        .unwrap_or(1)
        .saturating_add(further.try_into().unwrap_or(0));
    let format = strings::get(style, "S").map(|kind| match &*kind {
        "r" => "lowerRoman",
        "R" => "upperRoman",
        "a" => "lowerLetter",
        "A" => "upperLetter",
        _ => "decimal",
    });
    let number = format.map(|format| list::format(number, format).unwrap_or(number.to_string()));
    let mut label =
        one_line(&(strings::get(style, "P").unwrap_or_default() + &number.unwrap_or_default()));
    label.truncate(label.floor_char_boundary(MAX_LABEL_BYTES));
    label
}
