//! The rows under a header, and which of them are no data.

use super::header::{self, Header, Sample};
use crate::grid::{Break, Cell, Column, Row, Table};
use crate::{counted, number, quoted};
use filecell_document::letters;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// A table with more is a table of totals.
const MAX_TOTALS: usize = 50_000;
const TOTAL_WORDS: [&str; 17] = [
    "total",
    "totals",
    "subtotal",
    "sub-total",
    "sum",
    "summe",
    "gesamt",
    "gesamtsumme",
    "zwischensumme",
    "insgesamt",
    "totaal",
    "totale",
    "totalt",
    "suma",
    "Итого",
    "合计",
    "合計",
];
const OTHER_SUMMARIES: [&str; 4] = ["grand total", "average", "mean", "overall"];
/// What a bill calls its totals. Elsewhere these are data, so such a row must add up the others.
const BILL_TOTALS: [&str; 14] = [
    "gross amount",
    "net amount",
    "amount due",
    "amount payable",
    "balance due",
    "to pay",
    "zu zahlen",
    "nettobetrag",
    "bruttobetrag",
    "gesamtbetrag",
    "rechnungsbetrag",
    "net à payer",
    "小计",
    "小計",
];

/// A row that may add others up.
pub struct Total {
    pub number: u64,
    pub label: String,
    /// Its label is nothing but a word such as "Total".
    pub is_clear: bool,
    /// It has fewer cells than the rows of data have.
    pub is_sparse: bool,
}

pub struct Body {
    pub table: Table,
    pub totals: BTreeMap<u64, Total>,
    header: Header,
    used: BTreeSet<u32>,
    /// All columns before this one are known to be used.
    used_up_to: u32,
    widest: usize,
    /// The rows of one remark since the last of data.
    remarks: Vec<(u64, String)>,
    /// The last row, if it has numbers and no label.
    unlabelled: Option<(u64, u64)>,
    repeated_headers: u64,
    hidden: u64,
    /// The rows with a cell beyond the header's last: how many, and the first.
    overlong: (u64, u64),
    is_paged: bool,
}

impl Body {
    pub fn new(mut header: Header, span: Range<u32>) -> Self {
        Self {
            table: Table {
                rows: header.start..header.start,
                span,
                notes: std::mem::take(&mut header.notes),
                ..Table::default()
            },
            totals: BTreeMap::new(),
            used: header.names.keys().copied().collect(),
            used_up_to: 0,
            widest: 0,
            remarks: Vec::new(),
            unlabelled: None,
            repeated_headers: 0,
            hidden: 0,
            overlong: (0, 0),
            is_paged: false,
            header,
        }
    }

    fn is_header_line(&self, cells: &[(u32, Cell<'_>)]) -> bool {
        let is_same = |line: &Vec<String>| {
            line.len() == cells.len()
                && line
                    .iter()
                    .zip(cells)
                    .all(|(name, (_, cell))| *cell == Cell::Text(name))
        };
        cells.len() > 1 && self.header.lines.iter().any(is_same)
    }

    /// Whether the rows after a break are more of this table.
    pub fn goes_on_with(&self, rows: &[Sample]) -> bool {
        let mut repeats_header = false;
        rows[0].as_row(|row| repeats_header = self.is_header_line(row.cells));
        match rows[0].follows {
            Break::Table => return false,
            _ if repeats_header => return true,
            Break::Page => {
                let is_as_wide =
                    rows.iter().flat_map(Sample::columns).max() == self.used.last().copied();
                return is_as_wide && !header::is_header(rows, 0);
            }
            _ => {}
        }
        let title_rows = rows
            .iter()
            .take(3)
            .take_while(|row| row.cells.len() == 1)
            .count();
        let Some(first) = rows
            .get(title_rows)
            .filter(|first| first.cells.len() > 1 && rows.len() > title_rows + 1)
        else {
            return true;
        };
        // Words where this table has its values, or above values where it has none.
        let values = &self.header.value_columns;
        let has_value = first
            .cells
            .iter()
            .any(|cell| cell.is_value() && cell.text.parse::<u16>().is_err());
        let has_words_for_values = first
            .cells
            .iter()
            .any(|cell| cell.is_word() && values.contains(&cell.column))
            && !has_value
            && header::is_header(rows, title_rows);
        let is_of_other_kind = first.is_words()
            && (header::heads_values(rows, title_rows)
                || first.columns().any(|column| !self.used.contains(&column)));
        let is_alone = rows[title_rows + 1].follows != Break::None && title_rows == 0;
        is_alone
            || !((has_words_for_values
                && (first.is_words() || header::heads_values(rows, title_rows) || title_rows > 0))
                || is_of_other_kind)
    }

    pub fn add(&mut self, place: u64, row: Row<'_>) {
        self.table.rows.end = place + 1;
        self.is_paged |= row.follows == Break::Page;
        if self.is_header_line(row.cells) {
            self.repeated_headers += 1;
            self.table.left_out.insert(place);
            return;
        }
        self.table.row_count += 1;
        self.hidden += u64::from(row.is_hidden);
        let last = row.cells.last().map_or(0, |(column, _)| *column);
        if last >= self.used_up_to {
            self.used
                .extend(row.cells.iter().map(|(column, _)| *column));
            self.used_up_to += self
                .used
                .range(self.used_up_to..)
                .zip(self.used_up_to..)
                .take_while(|(used, next)| *used == next)
                .count() as u32;
        }
        if let [(_, Cell::Text(text))] = row.cells
            && self.used.len() > 1
            && number::parse(text).is_none()
        {
            let follows_total = self
                .totals
                .last_key_value()
                .is_some_and(|(total, _)| total + 1 == place);
            let is_sentence = text.starts_with(['#', '*', '('])
                || text.contains(": ")
                || text.split(' ').count() > 4;
            if is_sentence
                || follows_total
                || row.follows != Break::None
                || !self.remarks.is_empty()
            {
                return self.remarks.push((
                    place,
                    if self.remarks.is_empty() {
                        (*text).into()
                    } else {
                        String::new()
                    },
                ));
            }
        }
        self.remarks.clear();
        if self
            .header
            .names
            .last_key_value()
            .is_some_and(|(named, _)| last > *named)
        {
            self.overlong = (
                self.overlong.0 + 1,
                if self.overlong.0 == 0 {
                    row.number
                } else {
                    self.overlong.1
                },
            );
        }
        let is_sparse = row.cells.len() < self.widest;
        self.widest = self.widest.max(row.cells.len());
        self.unlabelled = (is_sparse
            && row.cells.first().map(|(column, _)| column) != self.used.first())
        .then_some((place, row.number));
        if let Some((label, is_clear)) = row
            .cells
            .iter()
            .take(3)
            .find_map(|(_, cell)| total_label(*cell))
            .filter(|_| self.totals.len() < MAX_TOTALS)
        {
            self.totals.insert(
                place,
                Total {
                    number: row.number,
                    label: label.into(),
                    is_clear,
                    is_sparse,
                },
            );
        }
    }

    /// Settles its last rows, which can be a total with no label, and remarks.
    pub fn close(&mut self) {
        if let Some((place, number)) = self.unlabelled.filter(|_| self.table.row_count > 2) {
            self.totals.entry(place).or_insert(Total {
                number,
                label: String::new(),
                is_clear: false,
                is_sparse: true,
            });
        }
        if let Some((first, text)) = self.remarks.first() {
            self.table.notes.push(format!(
                "What stands below it is left out, from {} on.",
                quoted(text)
            ));
            self.table.row_count -= self.remarks.len() as u64;
            self.table.rows.end = *first;
        }
    }

    pub fn finish(mut self) -> Table {
        let notes = &mut self.table.notes;
        let names = &mut self.header.names;
        let unnamed = Vec::from_iter(
            self.used
                .iter()
                .filter(|column| !names.is_empty() && !names.contains_key(column))
                .take(8)
                .map(|column| letters(*column)),
        );
        if !unnamed.is_empty() {
            notes.push(format!(
                "A column with no name has its letter: {}.",
                unnamed.join(", ")
            ));
        }
        let column = |index: &u32| Column {
            index: *index,
            name: names.remove(index).unwrap_or_default(),
        };
        self.table.columns = header::unique(self.used.iter().map(column), notes);
        if let (count @ 1.., first) = self.overlong {
            notes.push(format!("Cells lie beyond its header in {}, first in row {first}. If a separator inside a value caused that, the values there are in the wrong columns.", counted(count, "row")));
        }
        if self.hidden > 0 {
            notes.push(format!("Its hidden rows count too: {}.", self.hidden));
        }
        if self.is_paged {
            notes.push("It goes on over several pages.".into());
        } else if self.repeated_headers > 0 {
            notes.push(format!(
                "Its header is repeated in {}, left out.",
                counted(self.repeated_headers, "row")
            ));
        }
        self.table
    }
}

/// The text of a cell that starts or ends with a word such as "Total", and whether it is no more.
fn total_label(cell: Cell<'_>) -> Option<(&str, bool)> {
    let Cell::Text(text) = cell else { return None };
    if text.ends_with(|c: char| c.is_ascii_digit())
        && text.starts_with(|c: char| c.is_ascii_digit())
    {
        return None;
    }
    let bare = text.trim_matches([':', '*', ' ', '.']);
    let is_among =
        |words: &[&str], word: &str| words.iter().any(|known| known.eq_ignore_ascii_case(word));
    let is_clear = is_among(&TOTAL_WORDS, bare) || is_among(&OTHER_SUMMARIES, bare);
    let ends = [
        bare.split_once(' ').map(|(first, _)| first),
        bare.rsplit_once(' ').map(|(_, last)| last),
    ];
    (is_clear
        || is_among(&BILL_TOTALS, bare)
        || ends
            .into_iter()
            .flatten()
            .any(|word| is_among(&TOTAL_WORDS, word.trim_end_matches([':', ',']))))
    .then_some((text, is_clear))
}
