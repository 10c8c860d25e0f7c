//! Text with a row on each line, and commas, semicolons, tabs or bars between its cells.

use crate::{Part, TextFile};
use csv_core::{ReadFieldResult, Reader, ReaderBuilder};
use filecell_sdk::Error;
use filecell_table::{Break, Cell, Grid, Row};
use filecell_text::Bytes;

/// No text has it, so it makes one cell of each line.
const NO_DELIMITER: u8 = 0;

pub struct Csv<B> {
    file: TextFile<B>,
    delimiter: u8,
    /// Its first line is Excel's `sep=;`.
    states_delimiter: bool,
}

impl<B: Bytes> Csv<B> {
    pub fn new(file: TextFile<B>) -> Result<Self, Error> {
        let sample = file.sample()?;
        let first_line = sample
            .split(['\r', '\n'])
            .next()
            .unwrap_or_default()
            .trim_matches('"');
        let stated = first_line
            .strip_prefix("sep=")
            .filter(|rest| rest.len() == 1)
            .map(|rest| rest.as_bytes()[0]);
        Ok(Self {
            file,
            delimiter: stated.unwrap_or_else(|| delimiter(&sample)),
            states_delimiter: stated.is_some(),
        })
    }
}

/// How many cells each row of the sample has that is not empty.
fn widths(sample: &str, delimiter: u8) -> Vec<usize> {
    let (mut parser, mut widths) = (Parser::new(delimiter), Vec::new());
    let mut count = |parser: &Parser| {
        widths.push(parser.ends.len());
        true
    };
    parser.add(sample, &mut count);
    parser.add("\n", &mut count);
    widths
}

/// How many rows have the commonest number of cells, among those that have several.
fn regular_rows(sample: &str, delimiter: u8) -> usize {
    let mut widths = widths(sample, delimiter);
    widths.sort_unstable();
    widths
        .chunk_by(PartialEq::eq)
        .filter(|same| same[0] > 1)
        .map(<[_]>::len)
        .max()
        .unwrap_or(0)
}

/// The sniffer goes by how regular the rows are, and decimal commas can be as regular as any
/// delimiter. So a tab or a semicolon that does as well is preferred.
fn delimiter(sample: &str) -> u8 {
    let sniffed = csv_nose::Sniffer::new()
        .sniff_bytes(sample.as_bytes())
        .ok()
        .map(|found| found.dialect.delimiter);
    let candidates = [b',']
        .into_iter()
        .chain(sniffed.filter(|byte| b"|^~".contains(byte)))
        .chain(*b";\t");
    let best = candidates
        .max_by_key(|delimiter| regular_rows(sample, *delimiter))
        .unwrap_or(b',');
    let lines = || {
        sample
            .split(['\r', '\n'])
            .filter(|line| !line.trim().is_empty())
    };
    let has_header_without = lines()
        .next()
        .is_some_and(|line| !line.contains(char::from(best)));
    let is_column_of_numbers = has_header_without
        && lines()
            .filter(|line| line.contains(char::from(best)))
            .all(filecell_table::is_number);
    if is_column_of_numbers || regular_rows(sample, best) == 0 {
        NO_DELIMITER
    } else {
        best
    }
}

/// Takes text in parts, and gives it back row by row.
struct Parser {
    reader: Reader,
    /// The cells of the row under way, one after the other, up to `used`.
    text: Vec<u8>,
    used: usize,
    ends: Vec<usize>,
    is_in_cell: bool,
    /// Empty lines count, as they do when a spreadsheet opens the file.
    row_number: u64,
    previous_byte: u8,
}

impl Parser {
    fn new(delimiter: u8) -> Self {
        Self {
            reader: ReaderBuilder::new().delimiter(delimiter).build(),
            text: vec![0; 1024],
            used: 0,
            ends: Vec::new(),
            is_in_cell: false,
            row_number: 0,
            previous_byte: 0,
        }
    }

    /// False if `visit` has had enough.
    fn add(&mut self, part: &str, visit: &mut impl FnMut(&Self) -> bool) -> bool {
        let mut input = part.as_bytes();
        while let Some(&byte) = input.first() {
            // The reader would pass over empty lines unseen, and take a quote after a space for text.
            let is_line_end = matches!(byte, b'\r' | b'\n') && self.ends.is_empty();
            if !self.is_in_cell && (byte == b' ' || is_line_end) {
                self.row_number +=
                    u64::from(is_line_end && (self.previous_byte, byte) != (b'\r', b'\n'));
                (self.previous_byte, input) = (byte, &input[1..]);
                continue;
            }
            let (result, read, written) =
                self.reader.read_field(input, &mut self.text[self.used..]);
            self.previous_byte = input[..read].last().copied().unwrap_or(self.previous_byte);
            (input, self.used, self.is_in_cell) = (&input[read..], self.used + written, true);
            match result {
                ReadFieldResult::OutputFull => self.text.resize(2 * self.text.len(), 0),
                ReadFieldResult::Field { record_end } => {
                    self.ends.push(self.used);
                    self.is_in_cell = false;
                    if record_end {
                        self.row_number += 1;
                        if !visit(self) {
                            return false;
                        }
                        self.ends.clear();
                        self.used = 0;
                    }
                }
                ReadFieldResult::InputEmpty | ReadFieldResult::End => {}
            }
        }
        true
    }

    fn cells(&self) -> Vec<(u32, Cell<'_>)> {
        // Only quotes were taken out of what was text.
        let text = str::from_utf8(&self.text[..self.used]).unwrap_or_default();
        let (mut cells, mut start) = (Vec::with_capacity(self.ends.len()), 0);
        for (column, end) in (0..).zip(&self.ends) {
            cells.extend(
                text.get(start..*end)
                    .and_then(Cell::of_text)
                    .map(|cell| (column, cell)),
            );
            start = *end;
        }
        cells
    }
}

/// A fence or the line under a header, in Markdown or in what a database prints.
fn is_rule(cells: &[(u32, Cell<'_>)]) -> bool {
    cells.iter().all(|(_, cell)| matches!(cell, Cell::Text(text) if text.starts_with("```") || (text.len() > 2 && text.bytes().all(|byte| b"-:+=".contains(&byte)))))
}

impl<B: Bytes> Grid for Csv<B> {
    type Error = Error;

    fn scan(&self, _: Option<&[u32]>, visit: &mut dyn FnMut(Row<'_>) -> bool) -> Result<(), Error> {
        let (mut parser, mut last_number, mut goes_on) = (Parser::new(self.delimiter), 0, true);
        let mut give = |parser: &Parser| {
            let (cells, number) = (parser.cells(), parser.row_number);
            if cells.is_empty() || (self.states_delimiter && number == 1) {
                return true;
            }
            let follows = if number > last_number + 1 {
                Break::EmptyRows
            } else {
                Break::None
            };
            last_number = number;
            is_rule(&cells)
                || visit(Row {
                    number,
                    follows,
                    is_hidden: false,
                    cells: &cells,
                })
        };
        self.file.chunks(|chunk| {
            goes_on = parser.add(chunk, &mut give);
            Ok(goes_on)
        })?;
        if goes_on && parser.add("\n", &mut give) && parser.is_in_cell {
            let detail = format!(
                "a quote that opens a cell in row {} is never closed, so the rows after it cannot be told apart",
                parser.row_number + 1
            );
            return Err(Error::corrupt(&self.file.path, detail));
        }
        Ok(())
    }
}

impl<B: Bytes> Part for Csv<B> {
    fn notes(&self) -> Vec<String> {
        self.file.notes()
    }
}
