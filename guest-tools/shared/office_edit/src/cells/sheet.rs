//! What must be known about a sheet to change it, and the change.

use super::walk::{Element, walk};
use crate::xml::{Splices, is_true, prefix};
use filecell_document::{Area, Place};
use filecell_sdk::Error;
use quick_xml::escape::{escape, unescape};
use std::collections::{BTreeMap, HashMap};

pub enum Content {
    Empty,
    Text(String),
    Number(f64),
    Boolean(bool),
    /// As it is stored.
    Formula(String),
}

pub struct Entry {
    pub content: Content,
    pub style: u32,
}

pub struct Formula {
    /// The cells that it gives values to.
    pub area: Area,
    /// Empty in a cell that shares the formula of another, and in a data table.
    text: String,
    shares: Option<u32>,
}

#[derive(Default)]
pub struct Sheet {
    pub formulas: Vec<Formula>,
    pub is_protected: bool,
    /// By its number, the place in `formulas` of the one that others share.
    shared: HashMap<u32, usize>,
    merged: Vec<Area>,
    /// In order.
    cell_styles: Vec<(Place, u32)>,
    row_styles: HashMap<u32, u32>,
    /// With their first and last columns, from 1.
    column_styles: Vec<(u32, u32, u32)>,
}

pub fn covers(area: Area, place: Place) -> bool {
    (area.first.row..=area.last.row).contains(&place.row)
        && (area.first.column..=area.last.column).contains(&place.column)
}

fn cell(x: &str, place: Place, entry: &Entry) -> String {
    let (kind, content) = match &entry.content {
        Content::Empty => ("", String::new()),
        Content::Number(number) => ("", format!("<{x}v>{number}</{x}v>")),
        Content::Boolean(is_true) => (r#" t="b""#, format!("<{x}v>{}</{x}v>", u8::from(*is_true))),
        Content::Formula(formula) => ("", format!("<{x}f>{}</{x}f>", escape(&**formula))),
        // `_x000A_` would stand for a character.
        Content::Text(text) => (
            r#" t="inlineStr""#,
            format!(
                r#"<{x}is><{x}t xml:space="preserve">{}</{x}t></{x}is>"#,
                escape(&**text).replace("_x", "_x005F_x")
            ),
        ),
    };
    let style = if entry.style > 0 {
        format!(r#" s="{}""#, entry.style)
    } else {
        String::new()
    };
    format!(r#"<{x}c r="{place}"{style}{kind}>{content}</{x}c>"#)
}

/// Puts `content` at the end of an element.
fn append(splices: &mut Splices, x: &str, element: &Element<'_>, content: String) {
    match element.is_empty_tag() {
        _ if content.is_empty() => {}
        true => splices.replace(
            element.outer.end - 2..element.outer.end,
            format!(">{content}</{x}{}>", element.name()),
        ),
        false => splices.insert(element.inner.end, content),
    }
}

impl Sheet {
    pub fn scan(path: &str, xml: &str) -> Result<Self, Error> {
        let mut sheet = Self::default();
        walk(path, xml, |element| match element.name() {
            "c" => sheet
                .cell_styles
                .push((element.place, element.number("s").unwrap_or(0))),
            "row" if is_true(element.attribute("customFormat").as_deref()) => sheet
                .row_styles
                .extend(element.number("s").map(|style| (element.place.row, style))),
            "col" => sheet
                .column_styles
                .extend(element.number("style").map(|style| {
                    (
                        element.number("min").unwrap_or(0),
                        element.number("max").unwrap_or(0),
                        style,
                    )
                })),
            "mergeCell" => sheet
                .merged
                .extend(element.attribute("ref").and_then(|area| Area::parse(&area))),
            "sheetProtection" => {
                sheet.is_protected = is_true(element.attribute("sheet").as_deref())
            }
            "f" => {
                let (kind, text) = (
                    element.attribute("t"),
                    unescape(&xml[element.inner.clone()]).unwrap_or_default(),
                );
                let stated = element
                    .attribute("ref")
                    .and_then(|area| Area::parse(&area))
                    .filter(|_| matches!(kind.as_deref(), Some("array" | "dataTable")));
                let shares = element
                    .number("si")
                    .filter(|_| kind.as_deref() == Some("shared"));
                sheet.shared.extend(
                    shares
                        .filter(|_| !text.is_empty())
                        .map(|number| (number, sheet.formulas.len())),
                );
                sheet.formulas.push(Formula {
                    area: stated.unwrap_or(Area::of(element.place)),
                    text: text.into(),
                    shares,
                });
            }
            _ => {}
        })?;
        sheet.cell_styles.sort_unstable();
        Ok(sheet)
    }

    /// The style that the cell has, or that its row or its column would give it.
    pub fn style_at(&self, place: Place) -> u32 {
        let own = self
            .cell_styles
            .binary_search_by_key(&place, |(own, _)| *own)
            .ok()
            .map(|index| self.cell_styles[index].1);
        let of_column = || {
            self.column_styles
                .iter()
                .find(|(first, last, _)| (*first..=*last).contains(&(place.column + 1)))
                .map(|(.., style)| *style)
        };
        own.or_else(|| self.row_styles.get(&place.row).copied())
            .or_else(of_column)
            .unwrap_or(0)
    }

    /// A clause on why the cell cannot be set.
    pub fn obstacle(&self, place: Place) -> Option<String> {
        if let Some(array) = self
            .formulas
            .iter()
            .find(|formula| formula.area.first != formula.area.last && covers(formula.area, place))
        {
            return Some(format!(
                "it is a part of the array formula in {}, which is one whole",
                array.area
            ));
        }
        let merged = self
            .merged
            .iter()
            .find(|area| covers(**area, place) && area.first != place)?;
        Some(format!(
            "it is merged into {merged}, whose value is in {}",
            merged.first
        ))
    }

    fn first_of(&self, formula: &Formula) -> Option<&Formula> {
        Some(&self.formulas[*self.shared.get(&formula.shares?)?])
    }

    pub fn text_of(&self, formula: &Formula) -> Option<String> {
        match &*formula.text {
            "" => self.first_of(formula).map(|first| {
                filecell_formula::moved(&first.text, first.area.first, formula.area.first)
            }),
            text => Some(text.into()),
        }
    }

    /// `xml` is what was scanned.
    pub fn rewrite(
        &self,
        path: &str,
        xml: &str,
        entries: &BTreeMap<Place, Entry>,
        is_stale: &dyn Fn(Place) -> bool,
    ) -> Result<String, Error> {
        let (mut splices, mut pending, mut formulas) = (
            Splices::default(),
            entries.iter().peekable(),
            self.formulas.iter(),
        );
        // Where the cells of the row under way are.
        let mut cells = Vec::new();
        walk(path, xml, |element| {
            let (x, place) = (prefix(&xml[element.outer.clone()]), element.place);
            let mut rows_before = |limit: u32| {
                let earlier = Vec::from_iter(std::iter::from_fn(|| {
                    pending.next_if(|(own, _)| own.row < limit)
                }));
                let row = |own: &[(&Place, &Entry)]| {
                    format!(
                        r#"<{x}row r="{}">{}</{x}row>"#,
                        own[0].0.row + 1,
                        String::from_iter(own.iter().map(|(place, entry)| cell(x, **place, entry)))
                    )
                };
                String::from_iter(earlier.chunk_by(|a, b| a.0.row == b.0.row).map(row))
            };
            match element.name() {
                // The others lose their formula with the cell that holds its text, so each gets its own.
                "f" => {
                    let orphan = formulas.next().filter(|formula| {
                        self.first_of(formula)
                            .is_some_and(|first| entries.contains_key(&first.area.first))
                    });
                    if let Some(text) = orphan
                        .and_then(|formula| self.text_of(formula))
                        .filter(|_| !entries.contains_key(&place))
                    {
                        splices.replace(
                            element.outer.clone(),
                            format!("<{x}f>{}</{x}f>", escape(&*text)),
                        );
                    }
                }
                "v" | "is" if is_stale(place) && !entries.contains_key(&place) => {
                    splices.remove(element.outer.clone())
                }
                "c" => {
                    cells.push((place, element.outer.clone()));
                    if is_stale(place) && !entries.contains_key(&place) && !element.is_empty_tag() {
                        splices.replace(
                            element.outer.start..element.inner.start,
                            element.opening_without(&["t", "vm"]) + ">",
                        );
                    }
                }
                "row" => {
                    let earlier = rows_before(place.row);
                    if !earlier.is_empty() {
                        splices.insert(element.outer.start, earlier);
                    }
                    let mut last = String::new();
                    while let Some((own, entry)) = pending.next_if(|(own, _)| own.row == place.row)
                    {
                        match cells.iter().find(|(other, _)| other.column >= own.column) {
                            Some((other, range)) if other.column == own.column => {
                                splices.replace(range.clone(), cell(x, *own, entry))
                            }
                            Some((_, range)) => splices.insert(range.start, cell(x, *own, entry)),
                            None => last += &cell(x, *own, entry),
                        }
                    }
                    append(&mut splices, x, element, last);
                    cells.clear();
                }
                "sheetData" => append(&mut splices, x, element, rows_before(u32::MAX)),
                // Some readers stop at the extent that a sheet states.
                "dimension" => {
                    if let Some(old) = element
                        .attribute("ref")
                        .and_then(|area| Area::parse(&area))
                        .filter(|old| entries.keys().any(|own| !covers(*old, *own)))
                    {
                        let corner = |pick: fn(u32, u32) -> u32, start: Place| {
                            entries.keys().fold(start, |all, own| {
                                Place::new(pick(all.row, own.row), pick(all.column, own.column))
                            })
                        };
                        splices.replace(
                            element.outer.clone(),
                            format!(
                                r#"<{x}dimension ref="{}"/>"#,
                                Area {
                                    first: corner(u32::min, old.first),
                                    last: corner(u32::max, old.last)
                                }
                            ),
                        );
                    }
                }
                _ => {}
            }
        })?;
        if pending.next().is_some() {
            return Err(Error::corrupt(path, "a sheet has no place for cells"));
        }
        Ok(splices.apply(xml))
    }
}
