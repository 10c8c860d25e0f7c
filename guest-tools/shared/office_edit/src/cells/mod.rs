//! Setting cells in a workbook. Nothing here calculates: what depends on a changed cell loses its
//! stored result, and the workbook is marked to be calculated when it is opened.

mod sheet;
mod stale;
mod styles;
mod walk;

use crate::package::{Package, parse, relations_part};
use crate::xml::{
    Splices, attribute, child, descendants, is_true, name, prefix, source, with_attributes,
};
use filecell_document::{Area, Place};
use filecell_formula::sheet_prefix;
use filecell_sdk::{Error, fold};
use filecell_table::{Typed, typed_column};
use sheet::{Content, Entry, Sheet};
use stale::{Names, Stale};
use std::collections::BTreeMap;
use styles::Styles;

const MAX_TEXT_UNITS: usize = 32_767;
/// From the start of 1900 to that of 1904, from which old Macs count.
const DAYS_TO_1904: f64 = 1462.0;

pub struct Workbook {
    package: Package,
    /// Each with its part, if it has cells.
    parts: Vec<(String, Option<String>)>,
    sheets: Vec<Sheet>,
    names: Names,
    /// By sheet, the rows of column names in Excel's tables.
    headers: Vec<(usize, Area)>,
    styles: Styles,
    counts_from_1904: bool,
    entries: BTreeMap<usize, BTreeMap<Place, Entry>>,
}

/// As `$C$3`.
fn fixed(place: Place) -> String {
    format!(
        "${}${}",
        filecell_document::letters(place.column),
        u64::from(place.row) + 1
    )
}

impl Workbook {
    pub fn new(mut package: Package) -> Result<Self, Error> {
        let (main, path) = (package.main.clone(), package.path.clone());
        let (xml, relations) = (package.read(&main)?, package.relations(&main)?);
        let tree = parse(&path, &xml)?;
        let part = |node| {
            relations
                .iter()
                .find(|relation| {
                    Some(&*relation.id) == attribute(node, "id") && relation.kind == "worksheet"
                })
                .map(|relation| relation.target.clone())
        };
        let parts = Vec::from_iter(descendants(tree.root(), "sheet").map(|node| {
            (
                attribute(node, "name").unwrap_or_default().to_owned(),
                part(node),
            )
        }));
        let (mut names, mut headers, mut sheets) = (Names::default(), Vec::new(), Vec::new());
        for node in descendants(tree.root(), "definedName") {
            names.define(
                attribute(node, "name").unwrap_or_default(),
                node.text().unwrap_or_default(),
            );
        }
        for (index, (sheet_name, part)) in parts.iter().enumerate() {
            names.add_sheet(sheet_name, index);
            let Some(part) = part else {
                sheets.push(Sheet::default());
                continue;
            };
            sheets.push(Sheet::scan(&path, &package.read(part)?)?);
            for table in package.related(part, &["table"])? {
                let xml = package.read(&table)?;
                let tree = parse(&path, &xml)?;
                let own = |key| attribute(tree.root_element(), key);
                let Some(area) = own("ref").and_then(Area::parse) else {
                    continue;
                };
                names.define(
                    own("displayName").or(own("name")).unwrap_or_default(),
                    &format!(
                        "{}{}:{}",
                        sheet_prefix(sheet_name),
                        fixed(area.first),
                        fixed(area.last)
                    ),
                );
                headers.extend((own("headerRowCount") != Some("0")).then_some((
                    index,
                    Area {
                        last: Place {
                            row: area.first.row,
                            ..area.last
                        },
                        ..area
                    },
                )));
            }
        }
        let styles = package
            .related(&main, &["styles"])?
            .pop()
            .map(|part| Styles::read(&mut package, part))
            .transpose()?
            .unwrap_or_default();
        let counts_from_1904 =
            descendants(tree.root(), "workbookPr").any(|node| is_true(attribute(node, "date1904")));
        Ok(Self {
            package,
            parts,
            sheets,
            names,
            headers,
            styles,
            counts_from_1904,
            entries: BTreeMap::new(),
        })
    }

    /// The error is a clause.
    fn locate(&self, at: &str) -> Result<(usize, Place), String> {
        let (sheet, cell) = at
            .trim()
            .rsplit_once('!')
            .map_or((None, at.trim()), |(sheet, cell)| (Some(sheet), cell));
        let loose = |name: &str| fold(name.trim()).to_lowercase();
        let wanted = sheet.map(|name| {
            name.strip_prefix('\'')
                .and_then(|inner| inner.strip_suffix('\''))
                .map_or(name.into(), |inner| inner.replace("''", "'"))
        });
        let index = match &wanted {
            Some(wanted) => self
                .parts
                .iter()
                .position(|(own, _)| own == wanted)
                .or_else(|| {
                    self.parts
                        .iter()
                        .position(|(own, _)| loose(own) == loose(wanted))
                }),
            None => (self.parts.len() == 1).then_some(0),
        };
        let place =
            Place::parse(cell).filter(|place| place.row < 1 << 20 && place.column < 1 << 14);
        index
            .filter(|index| self.parts[*index].1.is_some())
            .zip(place)
            .ok_or_else(|| self.advice())
    }

    /// A clause on what `at` takes.
    pub fn advice(&self) -> String {
        let names = Vec::from_iter(
            self.parts
                .iter()
                .filter(|(_, part)| part.is_some())
                .map(|(name, _)| &**name),
        );
        format!(
            "give a sheet and one cell in at, such as {}B3. The sheets: {}",
            sheet_prefix(names.first().unwrap_or(&"Sheet1")),
            names.join(", ")
        )
    }

    /// Gives the sheet, from 0, and the cell. `argument` is the edit, for errors.
    pub fn set(&mut self, argument: &str, at: &str, text: &str) -> Result<(usize, Place), Error> {
        let wrong =
            |field: &str, reason: String| Error::argument(&format!("{argument}.{field}"), reason);
        let (index, place) = self.locate(at).map_err(|reason| wrong("at", reason))?;
        let sheet = &self.sheets[index];
        let style = sheet.style_at(place);
        let refusal = match sheet.obstacle(place) {
            _ if self
                .headers
                .iter()
                .any(|(own, area)| *own == index && sheet::covers(*area, place)) =>
            {
                Some("it names a column of an Excel table, which formulas refer to".into())
            }
            _ if sheet.is_protected && self.styles.is_locked(style) => {
                Some("its author has locked it, on a protected sheet".into())
            }
            other => other,
        };
        if let Some(refusal) = refusal {
            return Err(wrong("at", refusal));
        }
        let formula = text
            .trim()
            .strip_prefix("[=")
            .and_then(|rest| rest.strip_suffix(']'));
        let (content, format) = match (formula, typed_column(&[text], true).remove(0)) {
            (Some(formula), _) => (
                Content::Formula(
                    filecell_formula::to_stored(formula)
                        .map_err(|cause| wrong("new_text", format!("the formula {cause}")))?,
                ),
                None,
            ),
            _ if text.is_empty() => (Content::Empty, None),
            _ if text.encode_utf16().count() > MAX_TEXT_UNITS => {
                return Err(wrong(
                    "new_text",
                    "it has more than Excel's 32,767 characters".into(),
                ));
            }
            _ if self.styles.is_text(style) => (Content::Text(text.into()), None),
            (_, Typed::Number { value, format }) => (Content::Number(value), Some(format)),
            (_, Typed::Date { serial, format }) => (
                Content::Number(
                    serial
                        - if self.counts_from_1904 {
                            DAYS_TO_1904
                        } else {
                            0.0
                        },
                ),
                Some(format),
            ),
            _ if matches!(text, "TRUE" | "FALSE") => (Content::Boolean(text == "TRUE"), None),
            _ => (Content::Text(text.into()), None),
        };
        let style = format.map_or(style, |format| self.styles.showing(style, &format));
        self.entries
            .entry(index)
            .or_default()
            .insert(place, Entry { content, style });
        Ok((index, place))
    }

    /// As `Budget!C3`.
    pub fn name(&self, (index, place): (usize, Place)) -> String {
        format!("{}{place}", sheet_prefix(&self.parts[index].0))
    }

    fn mark_for_calculation(&mut self) -> Result<(), Error> {
        let main = self.package.main.clone();
        let (xml, mut splices) = (self.package.read(&main)?, Splices::default());
        let tree = parse(&self.package.path, &xml)?;
        let root = tree.root_element();
        // The schema fixes the order.
        let before = root.children().rfind(|node| {
            [
                "sheets",
                "functionGroups",
                "externalReferences",
                "definedNames",
            ]
            .contains(&name(*node))
        });
        match (child(root, "calcPr"), before) {
            (Some(own), _) if is_true(attribute(own, "fullCalcOnLoad")) => return Ok(()),
            (Some(own), _) => splices.replace(
                own.range(),
                with_attributes(own, &[("fullCalcOnLoad", "1")]),
            ),
            (None, before) => before.into_iter().for_each(|before| {
                splices.insert(
                    before.range().end,
                    format!(r#"<{}calcPr fullCalcOnLoad="1"/>"#, prefix(source(root))),
                )
            }),
        }
        self.package.write(&main, Some(splices.apply(&xml)));
        Ok(())
    }

    /// Excel calls a file damaged if this list names a cell that has no formula. It makes a new one.
    fn remove_calculation_order(&mut self) -> Result<(), Error> {
        let main = self.package.main.clone();
        let Some(part) = self.package.related(&main, &["calcChain"])?.pop() else {
            return Ok(());
        };
        self.package.write(&part, None);
        for list in [relations_part(&main), "[Content_Types].xml".into()] {
            let (xml, mut splices) = (self.package.read(&list)?, Splices::default());
            let tree = parse(&self.package.path, &xml)?;
            let is_its_entry = |node: &roxmltree::Node<'_, '_>| {
                ["Type", "ContentType"]
                    .iter()
                    .any(|key| attribute(*node, key).is_some_and(|kind| kind.contains("calcChain")))
            };
            tree.root_element()
                .children()
                .filter(is_its_entry)
                .for_each(|node| splices.remove(node.range()));
            self.package.write(&list, Some(splices.apply(&xml)));
        }
        Ok(())
    }

    /// Gives the file, and notes.
    pub fn finish(mut self) -> Result<(Option<Vec<u8>>, Vec<String>), Error> {
        let stale = Stale::find(&self.sheets, &self.names, &self.entries);
        let (none, mut removes_formulas) = (BTreeMap::new(), false);
        for (index, (_, part)) in self.parts.iter().enumerate() {
            let entries = self.entries.get(&index).unwrap_or(&none);
            let Some(part) = part.as_ref().filter(|_| {
                !entries.is_empty() || stale.formulas.iter().any(|(own, _)| *own == index)
            }) else {
                continue;
            };
            removes_formulas |= self.sheets[index]
                .formulas
                .iter()
                .any(|formula| entries.contains_key(&formula.area.first));
            let xml = self.package.read(part)?;
            let edited =
                self.sheets[index].rewrite(&self.package.path, &xml, entries, &|place| {
                    stale.has(index, place)
                })?;
            if edited != xml {
                self.package.write(part, Some(edited));
            }
        }
        if removes_formulas {
            self.remove_calculation_order()?;
        }
        let mut notes = Vec::new();
        if let count @ 1.. = stale.formulas.len() {
            let names = Vec::from_iter(stale.formulas.iter().take(8).map(|cell| self.name(*cell)))
                .join(", ");
            let more = if count > 8 {
                format!(" and {} more", count - 8)
            } else {
                String::new()
            };
            notes.push(format!("Nothing was recalculated. These formulas have no stored result now, and are calculated when the file is opened: {names}{more}."));
            self.mark_for_calculation()?;
        }
        if !self
            .package
            .related(&self.package.main.clone(), &["pivotCacheDefinition"])?
            .is_empty()
        {
            notes.push("Its pivot tables show the old values until they are refreshed.".into());
        }
        self.styles.write(&mut self.package)?;
        Ok((self.package.finish()?, notes))
    }
}
