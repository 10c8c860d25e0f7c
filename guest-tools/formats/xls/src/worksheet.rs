//! One sheet of an xls workbook.

use super::object::Objects;
use super::record::Record;
use super::{BEGIN, END, Reader, link};
use filecell_document::{Area, Notice, Place};
use filecell_office::binary::Fields;
use filecell_workbook::Sheet;
use filecell_workbook::compiled::{Decompiler, Found};
use filecell_workbook::{CellStyle, Value};
use std::collections::BTreeMap;

const FORMULA: u16 = 0x06;
const COLUMNS: u16 = 0x7D;
const SHORT_NUMBERS: u16 = 0xBD;
const RICH_TEXT: u16 = 0xD6;
const MERGES: u16 = 0xE5;
const SHARED_TEXT: u16 = 0xFD;
const LINK: u16 = 0x1B8;
const NUMBER: u16 = 0x203;
const TEXT: u16 = 0x204;
const BOOLEAN_OR_ERROR: u16 = 0x205;
/// Follows a formula whose result is text.
const FORMULA_TEXT: u16 = 0x207;
const ROW: u16 = 0x208;
const ARRAY_FORMULA: u16 = 0x221;
const SHORT_NUMBER: u16 = 0x27E;
const SHARED_FORMULA: u16 = 0x4BC;
const CELLS: [u16; 8] = [
    FORMULA,
    SHORT_NUMBERS,
    RICH_TEXT,
    SHARED_TEXT,
    NUMBER,
    TEXT,
    BOOLEAN_OR_ERROR,
    SHORT_NUMBER,
];

/// Hands over a sheet's own records. A chart in it has records of the same kinds, which are not.
fn each_record(
    workbook: &Reader,
    start: usize,
    mut read: impl FnMut(&mut Record<'_>) -> Option<()>,
) -> Option<()> {
    let mut record =
        Record::first(workbook.stream.get(start..)?).filter(|record| record.kind == BEGIN)?;
    let mut depth = 1;
    while depth > 0 {
        record = record.next()?;
        match record.kind {
            BEGIN => depth += 1,
            END => depth -= 1,
            _ if depth == 1 => read(&mut record)?,
            _ => {}
        }
    }
    Some(())
}

/// `None` if the sheet is damaged. What was read until then stands.
pub fn read(workbook: &Reader, index: usize, sheet: &mut Sheet) -> Option<()> {
    const CHART_SHEET: u16 = 0x20;
    let start = workbook.starts[index];
    if Record::first(workbook.stream.get(start..)?)?
        .fields
        .skip(2)?
        .u16()?
        == CHART_SHEET
    {
        sheet.notices.add(Notice::ChartSheet);
        return Some(());
    }
    let mut cells = Cells {
        workbook,
        sheet,
        awaiting_text: None,
        empty_results: Vec::new(),
        has_results: false,
        decompiler: Decompiler::new(&workbook.tables.symbols),
        formulas: BTreeMap::new(),
    };
    let mut objects = Objects::default();
    let outcome = each_record(workbook, start, |record| {
        if CELLS.contains(&record.kind)
            || matches!(record.kind, FORMULA_TEXT | ARRAY_FORMULA | SHARED_FORMULA)
        {
            return cells.read(record);
        }
        if objects
            .read(record, workbook.version, cells.sheet)
            .is_none()
        {
            cells.sheet.notices.add(Notice::OverlaysDamaged);
        }
        layout(record, cells.sheet)
    });
    cells.add_formulas();
    objects.finish(sheet);
    outcome
}

/// What the sheet says about its rows, columns and ranges.
fn layout(record: &mut Record<'_>, sheet: &mut Sheet) -> Option<()> {
    let fields = &mut record.fields;
    match record.kind {
        ROW => {
            const HIDDEN: u8 = 0x20;
            let row = fields.u16()?.into();
            if fields.skip(10)?.u8()? & HIDDEN != 0 {
                sheet.hidden_rows.push(row..=row);
            }
        }
        COLUMNS => {
            let columns = fields.u16()?.into()..=fields.u16()?.into();
            if fields.skip(4)?.u8()? & 1 != 0 {
                sheet.hidden_columns.push(columns);
            }
        }
        MERGES => {
            fields.skip(2)?;
            sheet.merges.extend(std::iter::from_fn(|| area(fields)));
        }
        LINK => match area(fields).zip(link::address(fields)) {
            Some(link) => sheet.links.push(link),
            None => sheet.notices.add(Notice::UnreadLink),
        },
        _ => {}
    }
    Some(())
}

fn area(fields: &mut Fields<'_>) -> Option<Area> {
    Some(Area::from_sides(
        [fields.u16()?, fields.u16()?, fields.u16()?, fields.u16()?].map(u32::from),
    ))
}

struct Cells<'a> {
    workbook: &'a Reader,
    sheet: &'a mut Sheet,
    /// The formula whose result is in the next record.
    awaiting_text: Option<(Place, &'a CellStyle)>,
    /// The formulas whose result is 0 or nothing, which is what a program stores if it cannot
    /// calculate. They are real only if another formula has a result.
    empty_results: Vec<(Place, &'a CellStyle, Value<'static>)>,
    has_results: bool,
    decompiler: Decompiler<'a>,
    formulas: BTreeMap<Place, Found>,
}

impl<'a> Cells<'a> {
    fn read(&mut self, record: &mut Record<'_>) -> Option<()> {
        let (tables, version) = (&self.workbook.tables, self.workbook.version);
        if record.kind == FORMULA_TEXT {
            if let Some((place, style)) = self.awaiting_text.take() {
                let text = record.text(version)?;
                self.has_results |= !text.is_empty();
                self.sheet.add(place, Value::Text(&text, &[]), style);
            }
            return Some(());
        }
        let fields = &mut record.fields;
        if matches!(record.kind, ARRAY_FORMULA | SHARED_FORMULA) {
            let sides = [
                fields.u16()?,
                fields.u16()?,
                fields.u8()?.into(),
                fields.u8()?.into(),
            ];
            let found = match record.kind {
                ARRAY_FORMULA => self
                    .decompiler
                    .array(Area::from_sides(sides.map(u32::from)), fields.skip(6)?.0),
                _ => self.decompiler.shared(fields.skip(2)?.0),
            };
            self.keep(found);
            return Some(());
        }
        let mut place = Place::new(fields.u16()?, fields.u16()?);
        if record.kind == SHORT_NUMBERS {
            while let Some((style, number)) = fields.u16().zip(fields.short_number()) {
                self.sheet
                    .add(place, Value::Number(number), tables.style(style.into()));
                place.column += 1;
            }
            return Some(());
        }
        let style = tables.style(fields.u16()?.into());
        let text;
        let value = match record.kind {
            FORMULA => return self.formula(fields, place, style),
            NUMBER => Value::Number(fields.f64()?),
            SHORT_NUMBER => Value::Number(fields.short_number()?),
            SHARED_TEXT => tables.shared_text(fields.u32()? as usize, &mut self.sheet.notices),
            BOOLEAN_OR_ERROR => match (fields.u8()?, fields.u8()?) {
                (truth, 0) => Value::Boolean(truth != 0),
                (code, _) => Value::error(code),
            },
            _ => {
                text = record.text(version)?;
                Value::Text(&text, &[])
            }
        };
        self.sheet.add(place, value, style);
        Some(())
    }

    /// A result that is not a number is stored as an impossible one, with its kind in front.
    fn formula(
        &mut self,
        fields: &mut Fields<'_>,
        place: Place,
        style: &'a CellStyle,
    ) -> Option<()> {
        let result = fields.take(8)?;
        let found = self.decompiler.cell(place, fields.skip(6)?.0);
        self.keep(found);
        let value = match *result {
            [0, .., 0xFF, 0xFF] => {
                self.awaiting_text = Some((place, style));
                return Some(());
            }
            [1, _, truth, .., 0xFF, 0xFF] => Value::Boolean(truth != 0),
            [2, _, code, .., 0xFF, 0xFF] => Value::error(code),
            [.., 0xFF, 0xFF] => Value::Literal(""),
            ref number => Value::Number(Fields(number).f64()?),
        };
        if matches!(value, Value::Number(0.0) | Value::Literal("")) {
            self.empty_results.push((place, style, value));
        } else {
            self.has_results = true;
            self.sheet.add(place, value, style);
        }
        Some(())
    }

    fn keep(&mut self, found: Option<Found>) {
        self.formulas
            .extend(found.map(|found| (found.area.first, found)));
    }

    fn add_formulas(mut self) {
        for (place, style, value) in self.empty_results {
            if self.has_results {
                self.sheet.add(place, value, style);
            } else {
                let formula = self.formulas.remove(&place).and_then(|found| found.text);
                self.sheet.add_uncalculated(
                    place,
                    formula.as_deref().unwrap_or("=[formula]"),
                    style,
                );
            }
        }
        self.formulas
            .into_values()
            .for_each(|found| self.sheet.add_decompiled(Some(found)));
    }
}
