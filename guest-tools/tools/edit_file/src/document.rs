//! Edits to Word files, slides, workbooks and PDF forms.

use crate::edit::Edit;
use crate::nearest;
use filecell_document::letters;
use filecell_office_edit::{Kind, Miss, Package, Words, Workbook};
use filecell_paging::{Deadline, count, line_budget};
use filecell_pdf_edit::Form;
use filecell_sdk::{Document, Error, File, TextSearch, escape};
use std::collections::HashMap;

/// Room for the notes and the host's receipt.
const NOTES_BYTES: usize = 600;

pub struct Edited {
    /// `None` if it is as it was.
    pub bytes: Option<Vec<u8>>,
    /// Each place before and after.
    changes: Vec<(String, String)>,
    pub notes: Vec<String>,
}

/// `None` if it is of no format that is edited here.
pub fn edit(file: &File, edits: &[Edit], max_bytes: u64) -> Result<Option<Edited>, Error> {
    let head = file.read_at(0, 5)?;
    let is_pdf = head == b"%PDF-";
    if !is_pdf && !head.starts_with(b"PK\x03\x04") {
        return Ok(None);
    }
    for (index, edit) in edits.iter().enumerate() {
        if let Some(bad) = edit
            .new_text
            .chars()
            .find(|c| (*c < ' ' && !"\t\r\n".contains(*c)) || matches!(c, '\u{FFFE}' | '\u{FFFF}'))
        {
            return Err(Error::argument(
                &format!("edits[{index}].new_text"),
                format!(
                    "it has the control character U+{:04X}, which a document cannot hold",
                    u32::from(bad)
                ),
            ));
        }
    }
    if file.size() > max_bytes {
        return Err(crate::buffer::past_write_limit(
            file.path(),
            max_bytes,
            Some(file.size()),
        ));
    }
    let bytes = file.read_all(max_bytes)?;
    if is_pdf {
        return fill(Form::open(file.path(), &bytes)?, edits).map(Some);
    }
    match Package::open(file.path(), bytes)? {
        Some(package) if package.kind == Kind::Workbook => {
            set_cells(file, Workbook::new(package)?, edits).map(Some)
        }
        Some(package) => replace(file, Words::new(package)?, edits).map(Some),
        None => Ok(None),
    }
}

fn fill(mut form: Form, edits: &[Edit]) -> Result<Edited, Error> {
    let mut changes = Vec::new();
    for (index, edit) in edits.iter().enumerate() {
        let at = edit.at(index, || {
            format!(
                "give the name of a field in at. The fields: {}",
                form.names()
            )
        })?;
        changes.push(form.fill(&format!("edits[{index}]"), at, &edit.new_text)?);
    }
    let (bytes, notes) = form.finish()?;
    Ok(Edited {
        bytes: Some(bytes),
        changes,
        notes,
    })
}

/// The text that `read` shows of a page's cells, by their rows from 1 and their columns' letters.
fn shown_cells(
    file: &File,
    page: u32,
    rows: &[u32],
) -> Result<HashMap<(u32, String), String>, Error> {
    let (mut shown, Some(document)) = (HashMap::new(), Document::open(file, None)?) else {
        return Ok(HashMap::new());
    };
    let bytes = document.rows(page, 0, document.rows_page(page)?.1 as usize)?;
    for line in bytes.split(|byte| *byte == b'\n') {
        let number = line.strip_prefix(b"{\"row\":").and_then(|rest| {
            str::from_utf8(rest.split(|byte| *byte == b',').next()?)
                .ok()?
                .parse()
                .ok()
        });
        let Some((number, row)) =
            number
                .filter(|number| rows.contains(number))
                .and_then(|number| {
                    Some((
                        number,
                        serde_json::from_slice::<serde_json::Value>(line).ok()?,
                    ))
                })
        else {
            continue;
        };
        for (column, cell) in row["cells"].as_object().into_iter().flatten() {
            let text = ["text", "date", "error"]
                .iter()
                .find_map(|key| cell.get(key))
                .unwrap_or(cell);
            shown.insert(
                (number, column.clone()),
                text.as_str().map_or_else(|| text.to_string(), Into::into),
            );
        }
    }
    Ok(shown)
}

fn set_cells(file: &File, mut book: Workbook, edits: &[Edit]) -> Result<Edited, Error> {
    let mut cells = Vec::new();
    for (index, edit) in edits.iter().enumerate() {
        cells.push(book.set(
            &format!("edits[{index}]"),
            edit.at(index, || book.advice())?,
            &edit.new_text.replace("\r\n", "\n"),
        )?);
    }
    let (rows, mut sheets, mut changes) = (
        Vec::from_iter(cells.iter().map(|(_, place)| place.row + 1)),
        HashMap::new(),
        Vec::new(),
    );
    for ((sheet, place), edit) in cells.into_iter().zip(edits) {
        let shown = sheets
            .entry(sheet)
            .or_insert_with(|| shown_cells(file, sheet as u32 + 1, &rows).unwrap_or_default());
        let old = shown
            .insert(
                (place.row + 1, letters(place.column)),
                edit.new_text.clone(),
            )
            .unwrap_or_default();
        let name = book.name((sheet, place));
        changes.push((
            format!("{name}: {old}"),
            format!("{name}: {}", edit.new_text),
        ));
    }
    let (bytes, mut notes) = book.finish()?;
    if edits.iter().any(|edit| edit.new_text.starts_with('=')) {
        notes.push(
            "What starts with = is stored as text. A formula goes in square brackets: [=A1+B1]."
                .into(),
        );
    }
    Ok(Edited {
        bytes,
        changes,
        notes,
    })
}

/// Whether `read` shows this text in the file as it is stored.
fn is_shown(file: &File, text: &str) -> bool {
    let Ok(Some(document)) = Document::open(file, None) else {
        return false;
    };
    let page = |number| document.text(number, 0, document.page(number)?.1 as usize);
    (1..=document.overview().page_count).any(|number| {
        page(number).is_ok_and(|shown| memchr::memmem::find(&shown, text.as_bytes()).is_some())
    })
}

fn replace(file: &File, mut words: Words, edits: &[Edit]) -> Result<Edited, Error> {
    let mut changes = Vec::new();
    for (index, edit) in edits.iter().enumerate() {
        let (old, argument) = (edit.old_text(index)?, format!("edits[{index}].old_text"));
        let search = |argument, lines, nearest| TextSearch {
            path: file.path().into(),
            argument,
            lines,
            nearest,
        };
        // An earlier edit may have changed what is shown.
        let is_still_shown = || {
            !changes
                .iter()
                .any(|(before, _): &(String, String)| before.contains(old))
                && is_shown(file, old)
        };
        let made = words
            .replace(
                old,
                &edit.new_text,
                edit.replace_all == Some(true),
                is_still_shown,
            )
            .map_err(|miss| match miss {
                Miss::NotFound(text) => {
                    let deadline = Deadline::start();
                    Error::NoMatch(search(
                        argument,
                        Vec::new(),
                        nearest::find(&text, old, || deadline.is_near()).map(|near| near.text),
                    ))
                }
                Miss::Many(places) => Error::MultipleMatches(search(
                    format!("{argument}, which fits {} places,", places),
                    Vec::new(),
                    None,
                )),
                Miss::Refused(reason) => Error::argument(&argument, reason),
                Miss::Other(error) => error,
            })?;
        changes.extend(made);
    }
    let (bytes, notes) = words.finish()?;
    Ok(Edited {
        bytes,
        changes,
        notes,
    })
}

impl Edited {
    /// The changes as a diff, and notes on them.
    pub fn receipt(&self, path: &str) -> (String, Vec<String>) {
        let path = escape(path.as_bytes());
        let room = filecell_sdk::text_budget().saturating_sub(
            NOTES_BYTES + 3 * path.len() + self.notes.iter().map(String::len).sum::<usize>(),
        );
        let sides = self
            .changes
            .iter()
            .flat_map(|(before, after)| [('-', before), ('+', after)]);
        let mut lines =
            sides.flat_map(|(sign, text)| text.lines().map(move |line| format!("{sign}{line}\n")));
        let (mut diff, mut notes) = (
            String::from_iter(lines.by_ref().take(line_budget() as usize)),
            vec![format!(
                "{}.",
                count(self.changes.len() as u64, "replacement")
            )],
        );
        if diff.len() > room || lines.next().is_some() {
            diff.truncate(diff.floor_char_boundary(room));
            notes.push("The diff is cut to fit; the edit is not. Use read to see the rest.".into());
        }
        (
            format!("--- {path}\n+++ {path}\n{diff}"),
            [notes, self.notes.clone()].concat(),
        )
    }
}
