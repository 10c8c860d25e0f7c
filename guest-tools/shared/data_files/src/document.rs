//! The tables of a document, from the typed rows that its decoder gives.

use crate::Part;
use crate::stream::Lines;
use crate::values::{Entries, Stored, Str, cells};
use filecell_sdk::{Document, Error};
use filecell_table::{Break, Grid, Row};
use filecell_text::{Bytes, Text};
use serde::Deserialize;
use serde_json::value::RawValue;
use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

const CHUNK_BYTES: usize = 1 << 20;

/// A sheet, a table that has a name, or the nameless tables between such.
struct Tables {
    document: Rc<Document>,
    path: String,
    name: Option<String>,
    /// By page, which of its tables these are, from 1.
    places: Vec<(u32, Range<usize>)>,
    notes: RefCell<Vec<String>>,
}

#[derive(Deserialize)]
struct Line<'a> {
    table: Option<String>,
    row: Option<u64>,
    #[serde(default)]
    hidden: bool,
    #[serde(borrow, default)]
    cells: Entries<'a>,
}

#[derive(Deserialize)]
struct Typed<'a> {
    number: Option<f64>,
    #[serde(borrow, alias = "date", alias = "error")]
    text: Str<'a>,
}

struct PageRows<'a> {
    document: &'a Document,
    number: u32,
    size: u64,
}

impl Bytes for PageRows<'_> {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, length: usize) -> Result<Vec<u8>, Error> {
        self.document.rows(self.number, offset, length)
    }
}

/// Gives a page's lines until `visit` says false, and then its notes.
fn lines(
    document: &Document,
    path: &str,
    number: u32,
    mut visit: impl FnMut(Line<'_>) -> bool,
) -> Result<Vec<String>, Error> {
    let (page, size) = document.rows_page(number)?;
    let (rows, mut lines, mut offset) = (
        PageRows {
            document,
            number,
            size,
        },
        Lines::default(),
        0,
    );
    let mut give = |line: &str| {
        serde_json::from_str(line)
            .map(&mut visit)
            .map_err(|_| Error::corrupt(path, "its decoder gives rows that are not valid"))
    };
    while offset < size {
        let chunk = Text::utf8(&rows).chunk(offset, CHUNK_BYTES, None)?;
        if chunk.text.is_empty() || !lines.add(&chunk.text, &mut give)? {
            break;
        }
        offset = chunk.end;
    }
    Ok(page.notes)
}

/// No sheet is decoded for this.
pub fn parts(document: Document, path: &str) -> Result<Vec<Box<dyn Part>>, Error> {
    let document = Rc::new(document);
    let overview = document.overview();
    let new = |name, page, tables| Tables {
        document: document.clone(),
        path: path.into(),
        name,
        places: vec![(page, tables)],
        notes: RefCell::default(),
    };
    let mut parts: Vec<Tables> = Vec::new();
    for page in 1..=overview.page_count {
        if overview.unit.as_deref() == Some("sheet") {
            parts.push(new(
                overview.page_names.get(page as usize - 1).cloned(),
                page,
                0..usize::MAX,
            ));
            continue;
        }
        let mut names = Vec::new();
        lines(&document, path, page, |line| {
            names.extend(line.row.is_none().then_some(line.table));
            true
        })?;
        // A page with no table may be a scan of one, which its notes say.
        names.extend(names.is_empty().then_some(None));
        for (place, name) in (1..).zip(names) {
            match parts
                .last_mut()
                .filter(|part| part.name.is_none() && name.is_none())
                .map(|part| &mut part.places)
            {
                Some(places) => match places.last_mut().filter(|(last, _)| *last == page) {
                    Some((_, tables)) => tables.end += 1,
                    None => places.push((page, place..place + 1)),
                },
                None => parts.push(new(name, page, place..place + 1)),
            }
        }
    }
    Ok(parts.into_iter().map(|part| Box::new(part) as _).collect())
}

fn value(json: &RawValue) -> Stored<'_> {
    let typed = json
        .get()
        .starts_with('{')
        .then(|| serde_json::from_str::<Typed>(json.get()).ok());
    match typed.flatten() {
        // A number that is shown with zeros before it is a code.
        Some(Typed {
            number: Some(number),
            text,
        }) if !is_padded(&text.0) => Stored::Number(number),
        Some(Typed { text, .. }) => Stored::Text(text.0),
        None => Stored::of_json(json),
    }
}

fn is_padded(text: &str) -> bool {
    text.len() > 1 && text.starts_with('0') && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `A` is 0.
fn column(letters: &str) -> Option<u32> {
    let add = |sum: u32, letter: u8| {
        sum.checked_mul(26)?
            .checked_add(u32::from(letter.checked_sub(b'A')?) + 1)
    };
    letters.bytes().try_fold(0, add)?.checked_sub(1)
}

impl Tables {
    /// A note that many pages have is given for the first.
    fn keep_notes(&self, page: u32, notes: Vec<String>) {
        let (overview, mut kept) = (self.document.overview(), self.notes.borrow_mut());
        let unit = overview
            .unit
            .as_ref()
            .filter(|_| self.name.is_none() && overview.page_count > 1);
        for note in notes {
            if !kept.iter().any(|known| known.ends_with(&note)) {
                kept.push(
                    unit.map_or(String::new(), |unit| format!("First on {unit} {page}: ")) + &note,
                );
            }
        }
    }
}

impl Grid for Tables {
    type Error = Error;

    fn scan(&self, _: Option<&[u32]>, visit: &mut dyn FnMut(Row<'_>) -> bool) -> Result<(), Error> {
        for (page, tables) in &self.places {
            let (mut table, mut follows, mut last_number, mut goes_on) = (0, Break::None, 0, true);
            let notes =
                lines(&self.document, &self.path, *page, |line| {
                    let Some(number) = line.row else {
                        table += 1;
                        follows = if table == 1 {
                            Break::Page
                        } else {
                            Break::Table
                        };
                        return table < tables.end;
                    };
                    let values =
                        Vec::from_iter(line.cells.0.iter().filter_map(|(Str(letters), json)| {
                            Some((column(letters)?, value(json)))
                        }));
                    let cells = cells(&values);
                    if tables.contains(&table) && !cells.is_empty() {
                        if follows == Break::None && number.saturating_sub(last_number) > 1 {
                            follows = Break::EmptyRows;
                        }
                        goes_on = visit(Row {
                            number,
                            follows,
                            is_hidden: line.hidden,
                            cells: &cells,
                        });
                        (follows, last_number) = (Break::None, number);
                    }
                    goes_on
                })?;
            self.keep_notes(*page, notes);
            if !goes_on {
                break;
            }
        }
        Ok(())
    }
}

impl Part for Tables {
    fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    fn notes(&self) -> Vec<String> {
        self.notes.borrow().clone()
    }
}
