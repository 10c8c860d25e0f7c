//! A workbook, with a sheet for each table.

use crate::model::{Align, Block, Made, Span, Table, title, words};
use filecell_document::Place;
use filecell_table::{Typed, quoted, typed_column};
use rust_xlsxwriter::{
    DocProperties, ExcelDateTime, Format, FormatAlign, FormatBorder, Workbook, Worksheet, XlsxError,
};

const MAX_NAME_UNITS: usize = 31;
/// In characters. Longer text wraps.
const MAX_WIDTH: usize = 60;

type Change = fn(Format) -> Format;

#[derive(Default)]
struct Content<'a> {
    /// Each with the heading above it.
    tables: Vec<(Option<String>, &'a Table)>,
    /// What is in no table, and whether it is a heading.
    rest: Vec<(String, bool)>,
    /// The place in `rest` of a heading that has named no table yet.
    heading: Option<usize>,
}

/// A cell has no room for a link beside its words.
fn text(spans: &[Span]) -> String {
    let with_address = |span: &Span| match &span.style.link {
        Some(address) if !address.ends_with(&span.text) => format!("{} ({address})", span.text),
        _ => span.text.clone(),
    };
    spans.iter().map(with_address).collect()
}

impl<'a> Content<'a> {
    fn add(&mut self, blocks: &'a [Block]) -> Result<(), String> {
        for block in blocks {
            match block {
                Block::Heading(_, spans) => {
                    self.heading = Some(self.rest.len());
                    self.rest.push((words(spans), true));
                }
                Block::Table(table) => self.tables.push((self.heading.take().map(|place| self.rest[place].0.clone()), table)),
                Block::Paragraph(spans) => self.rest.push((text(spans), false)),
                Block::Code(code) => self.rest.push((code.clone(), false)),
                Block::List(_, items) => items.iter().try_for_each(|item| self.add(item))?,
                Block::Quote(inner) => self.add(inner)?,
                Block::Picture(..) => return Err("it has a picture, which can go into a .docx or .pdf file, and not into a workbook".into()),
                Block::Rule => {}
            }
        }
        Ok(())
    }
}

/// As near to `wanted` as Excel allows, and unlike those that are `taken`.
fn sheet_name(wanted: &str, taken: &[String]) -> String {
    let clean = wanted.replace(|c: char| "[]:*?/\\".contains(c) || c.is_control(), "-");
    let candidate = |number: usize| {
        let (suffix, mut units) = (
            if number > 1 {
                format!(" {number}")
            } else {
                String::new()
            },
            0,
        );
        let start = String::from_iter(clean.chars().take_while(|c| {
            units += c.len_utf16();
            units + suffix.len() <= MAX_NAME_UNITS
        }));
        format!("{}{suffix}", start.trim_matches([' ', '\'']))
    };
    let is_free = |name: &String| {
        !name.is_empty()
            && !name.eq_ignore_ascii_case("history")
            && !taken
                .iter()
                .any(|other| other.to_lowercase() == name.to_lowercase())
    };
    (1..).map(candidate).find(is_free).unwrap_or_default()
}

fn reason(error: XlsxError) -> String {
    match error {
        XlsxError::MaxStringLengthExceeded => {
            "a cell has more than Excel's 32,767 characters".into()
        }
        XlsxError::RowColumnLimitError => {
            "a table has more than Excel's 1,048,576 rows or 16,384 columns".into()
        }
        other => other.to_string(),
    }
}

fn fill(sheet: &mut Worksheet, table: &Table, notes: &mut Vec<String>) -> Result<(), String> {
    // The library would store 0 for each result.
    sheet.set_formula_result_default("");
    let (mut total_width, mut follows_numbers) = (0, false);
    for column in 0..table.aligns.len() {
        let index = u16::try_from(column).map_err(|_| reason(XlsxError::RowColumnLimitError))?;
        let texts = Vec::from_iter(table.rows.iter().map(|row| text(&row[column].spans)));
        let values = typed_column(&texts[1..], !table.is_imported);
        if let Some((doubtful, _)) = texts[1..]
            .iter()
            .zip(&values)
            .find(|(_, value)| **value == Typed::Doubtful)
        {
            notes.push(format!(
                "In {}, values such as {} can be read in two ways, and are stored as text.",
                quoted(&texts[0]),
                quoted(doubtful)
            ));
        }
        // A sum is shown as what it adds up.
        let usual_format = values.iter().find_map(|value| match value {
            Typed::Number { format, .. } if format != "General" => Some(format.as_str()),
            _ => None,
        });
        let has_numbers = values
            .iter()
            .any(|value| matches!(value, Typed::Number { .. } | Typed::Date { .. }));
        let mut width = 6;
        for ((row, cells), (text, value)) in (0..)
            .zip(&table.rows)
            .zip(texts.iter().zip([&Typed::Text].into_iter().chain(&values)))
        {
            let (cell, mut format) = (&cells[column], Format::new().set_align(FormatAlign::Top));
            let length = text
                .lines()
                .map(|line| line.chars().map(|c| 1 + usize::from(c >= '\u{2E80}')).sum())
                .max()
                .unwrap_or(0);
            width = width.max(if cell.formula.is_some() { 12 } else { length });
            let has = |test: fn(&Span) -> bool| !text.is_empty() && cell.spans.iter().all(test);
            let changes: [(bool, Change); 8] = [
                (follows_numbers && !has_numbers, |format| {
                    format.set_indent(1)
                }),
                (row == 0, |format| {
                    format
                        .set_background_color(0xE6EBF2)
                        .set_border_bottom(FormatBorder::Thin)
                }),
                (row == 0 || has(|span| span.style.is_bold), Format::set_bold),
                (has(|span| span.style.is_italic), Format::set_italic),
                (
                    has(|span| span.style.is_struck),
                    Format::set_font_strikethrough,
                ),
                (
                    length > MAX_WIDTH || text.contains('\n'),
                    Format::set_text_wrap,
                ),
                (
                    table.aligns[column]
                        .map_or(row == 0 && has_numbers, |align| align == Align::Right),
                    |format| format.set_align(FormatAlign::Right),
                ),
                (table.aligns[column] == Some(Align::Centre), |format| {
                    format.set_align(FormatAlign::Center)
                }),
            ];
            for (_, change) in changes.into_iter().filter(|(applies, _)| *applies) {
                format = change(format);
            }
            match (&cell.formula, value) {
                (Some(formula), _) => {
                    let stored = filecell_formula::to_stored(formula).map_err(|cause| {
                        format!("the formula for {} {cause}", Place::new(row, index))
                    })?;
                    sheet.write_formula_with_format(
                        row,
                        index,
                        &*stored,
                        &format.set_num_format(
                            usual_format
                                .filter(|_| !stored.contains('/'))
                                .unwrap_or("General"),
                        ),
                    )
                }
                (
                    _,
                    Typed::Number {
                        value,
                        format: code,
                    }
                    | Typed::Date {
                        serial: value,
                        format: code,
                    },
                ) => {
                    sheet.write_number_with_format(row, index, *value, &format.set_num_format(code))
                }
                _ if text.is_empty() && row > 0 => continue,
                _ => sheet.write_string_with_format(row, index, text, &format),
            }
            .map_err(reason)?;
        }
        let width = width.min(MAX_WIDTH) + 3;
        (total_width, follows_numbers) = (total_width + width, has_numbers);
        sheet
            .set_column_width(index, width as f64)
            .map_err(reason)?;
    }
    if total_width > 90 {
        sheet.set_landscape();
    }
    sheet
        .set_freeze_panes(1, 0)
        .and_then(|sheet| sheet.set_repeat_rows(0, 0))
        .map_err(reason)?;
    sheet
        .set_paper_size(9)
        .set_print_fit_to_pages(1, 0)
        .set_footer("&C&P");
    Ok(())
}

pub fn write(blocks: &[Block]) -> Result<Made, String> {
    let mut content = Content::default();
    content.add(blocks)?;
    if content.tables.is_empty() {
        return Err("it has no table; write each sheet as a Markdown table, with a line such as |-|-| under its header".into());
    }
    let (mut book, mut names, mut notes) = (Workbook::new(), Vec::new(), Vec::new());
    // The library must store a date. With a zip's first day, the same text gives the same bytes.
    let created = ExcelDateTime::from_ymd(1980, 1, 1).map_err(reason)?;
    book.set_properties(
        &DocProperties::new()
            .set_creation_datetime(&created)
            .set_title(title(blocks).unwrap_or_default()),
    );
    for (heading, table) in &content.tables {
        let name = sheet_name(
            &heading
                .clone()
                .unwrap_or_else(|| format!("Sheet{}", names.len() + 1)),
            &names,
        );
        fill(
            book.add_worksheet().set_name(&name).map_err(reason)?,
            table,
            &mut notes,
        )?;
        names.push(name);
    }
    if content.rest.iter().any(|(_, is_heading)| !is_heading) {
        let name = sheet_name("Notes", &names);
        let sheet = book
            .add_worksheet()
            .set_name(&name)
            .and_then(|sheet| sheet.set_column_width(0, 90))
            .map_err(reason)?;
        for (row, (text, is_heading)) in (0..).zip(&content.rest) {
            let format = Format::new().set_text_wrap();
            sheet
                .write_string_with_format(
                    row,
                    0,
                    text,
                    &if *is_heading {
                        format.set_bold()
                    } else {
                        format
                    },
                )
                .map_err(reason)?;
        }
        notes.push(format!(
            "The text outside the tables is on the sheet {}.",
            quoted(&name)
        ));
        names.push(name);
    }
    notes.truncate(10);
    let listed = Vec::from_iter(names.iter().take(20).map(|name| quoted(name))).join(", ");
    notes.insert(
        0,
        format!(
            "Its sheets: {listed}{}.",
            if names.len() > 20 { " and more" } else { "" }
        ),
    );
    if content
        .tables
        .iter()
        .flat_map(|(_, table)| table.rows.iter().flatten())
        .any(|cell| cell.formula.is_some())
    {
        notes.push(
            "Its formulas have no stored results, and are calculated when it is opened.".into(),
        );
    }
    Ok(Made {
        bytes: book.save_to_buffer().map_err(reason)?,
        notes,
    })
}
