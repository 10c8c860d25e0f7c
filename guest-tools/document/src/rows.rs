//! The model's tables as JSON Lines, with typed cells and no markup. The contract describes the format.

use crate::markdown;
use crate::model::{Block, Blocks};
use crate::place::letters;
use crate::sheet::{CellText, SheetCell, Value};
use std::fmt::Write;

pub(crate) fn start_table(out: &mut String, name: Option<&str>) {
    let _ = writeln!(out, r#"{{"table":{}}}"#, serde_json::json!(name));
}

/// Writes every table that is not inside another, or inside a note.
pub(crate) fn write_tables(out: &mut String, blocks: &Blocks) {
    for block in &blocks.0 {
        match block {
            Block::Table(table) => {
                start_table(out, None);
                for (row, cells) in (0..).zip(markdown::table::resolve(table)) {
                    let texts =
                        Vec::from_iter(cells.iter().map(|cell| cell.unmarked(0..cell.text.len())));
                    let cells = (0..).zip(&texts).map(|(column, text)| SheetCell {
                        column,
                        value: Value::Text,
                        text: CellText::Plain(text),
                    });
                    write_row(out, row, false, cells);
                }
            }
            Block::Group(inner) | Block::Stack(inner) | Block::Anchored(_, inner) => {
                write_tables(out, inner)
            }
            _ => {}
        }
    }
}

pub(crate) fn write_row<'a>(
    out: &mut String,
    row: u32,
    is_hidden: bool,
    cells: impl Iterator<Item = SheetCell<'a>>,
) {
    let hidden = if is_hidden { r#""hidden":true,"# } else { "" };
    let _ = write!(out, r#"{{"row":{},{hidden}"cells":{{"#, u64::from(row) + 1);
    let mut separator = "";
    for cell in cells {
        let text = cell.text.words();
        if !text.is_empty() {
            let _ = write!(out, r#"{separator}"{}":"#, letters(cell.column));
            write_value(out, cell.value, &text);
            separator = ",";
        }
    }
    out.push_str("}}\n");
}

fn write_value(out: &mut String, value: Value, text: &str) {
    let quoted = || serde_json::to_string(text).unwrap_or_default();
    let _ = match value {
        Value::Number(number) if serde_json::from_str::<f64>(text).ok() == Some(number) => {
            out.write_str(text)
        }
        Value::Number(number) if number.is_finite() => {
            write!(
                out,
                r#"{{"number":{},"text":{}}}"#,
                serde_json::json!(number),
                quoted()
            )
        }
        Value::Text | Value::Number(_) => out.write_str(&quoted()),
        Value::Date => write!(out, r#"{{"date":{}}}"#, quoted()),
        Value::Boolean(is_true) => write!(out, "{is_true}"),
        Value::Error => write!(out, r#"{{"error":{}}}"#, quoted()),
    };
}
