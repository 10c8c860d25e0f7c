//! Finds a page's tables, and their cells.
//!
//! A table is first located, by its borders ([`frame`]) or by how its text lines up ([`open`]). Then
//! its [`columns`] and [`rows`] are worked out from text and rules together.

mod columns;
mod frame;
mod header;
mod lookalike;
mod open;
mod phrase;
mod receipt;
mod rows;
mod ruled;
mod strip;

use crate::figure::{Figure, Kind};
use crate::line;
use crate::page::PageContent;
use crate::sequence::MARGIN;
use crate::span::{Span, is_cjk};
use columns::Columns;
use filecell_document::{Cell, Merge, Text};
use phrase::{Line, Phrase};
use rows::{Row, Rows};
use strip::Entry;

/// A box with more lines than this holds a column of the page.
const MAX_CELL_LINES: usize = 30;
/// On average, from this many words a line a column is prose.
const PROSE_WORDS: usize = 5;

pub struct Table {
    pub cells: filecell_document::Table,
    /// The places of the spans that it has taken.
    pub spans: Vec<usize>,
    pub left: f32,
    pub right: f32,
    /// Its first baseline.
    pub top: f32,
    /// Its last baseline.
    pub bottom: f32,
    pub is_doubtful: bool,
}

pub fn find(spans: &[Span<'_>], content: &PageContent, figures: &[Figure]) -> Vec<Table> {
    let writer = Writer { spans, content };
    let mut free: Vec<usize> = (0..spans.len())
        .filter(|index| spans[*index].angle == 0)
        .collect();
    let phrases = |indexes: &[usize]| -> Vec<Phrase> {
        indexes
            .iter()
            .flat_map(|index| phrase::split(*index, &spans[*index]))
            .collect()
    };
    let mut tables = Vec::new();
    for frame in frame::find(&content.rules) {
        let is_inside = |x: f32, y: f32| frame.across.contains(&x) && frame.down.contains(&y);
        let is_chart = |figure: &Figure| {
            figure.kind == Kind::Drawing
                && is_inside(figure.area.center().x as f32, figure.area.center().y as f32)
        };
        if figures.iter().any(is_chart) {
            free.retain(|index| !is_inside(spans[*index].start, spans[*index].middle()));
            continue;
        }
        let holds = |index: &usize| {
            is_inside(
                f32::midpoint(spans[*index].start, spans[*index].end),
                spans[*index].middle(),
            )
        };
        let inside: Vec<_> = free.iter().copied().filter(holds).collect();
        if let Some(table) = writer.table(phrase::lines(phrases(&inside)), true) {
            free.retain(|index| table.spans.binary_search(index).is_err());
            tables.push(table);
        }
    }
    free.retain(|index| {
        !figures
            .iter()
            .any(|figure| figure.is_near(spans[*index].start, spans[*index].base))
    });
    for (lines, columns) in ruled::find(&phrases(&free), &content.rules) {
        let rows = rows::Builder::new(&lines, &columns, &content.rules).build();
        let table = writer.write(&lines, &rows, &columns, true);
        free.retain(|index| table.spans.binary_search(index).is_err());
        tables.push(table);
    }
    let regions = open::find(phrases(&free), &content.rules);
    tables.extend(
        regions
            .into_iter()
            .filter_map(|lines| writer.table(lines, false)),
    );
    tables
}

struct Writer<'a> {
    spans: &'a [Span<'a>],
    content: &'a PageContent,
}

impl Writer<'_> {
    /// `None` if the lines turn out to be no table.
    fn table(&self, mut lines: Vec<Line>, is_framed: bool) -> Option<Table> {
        let rules = &self.content.rules;
        if is_framed {
            without_captions(&mut lines, self.content);
        } else {
            without_running_header(&mut lines, self.content);
            without_strays(&mut lines);
        }
        lines.first()?;
        let columns = Columns::find(&lines, rules);
        let rows = match self.content.is_receipt {
            true => receipt::rows(&lines, &columns),
            false => rows::Builder::new(&lines, &columns, rules).build(),
        };
        let is_lookalike = || {
            lookalike::is_contents(&lines, self.spans)
                || lookalike::is_chart(&lines, &columns, self.spans)
                || lookalike::are_panels(&lines, &columns, rules)
        };
        (is_table(&rows, columns.count(), is_framed) && (is_framed || !is_lookalike()))
            .then(|| self.write(&lines, &rows, &columns, is_framed))
    }

    fn write(&self, lines: &[Line], rows: &Rows, columns: &Columns, is_framed: bool) -> Table {
        let top = lines[0].base;
        let phrases = || lines.iter().flat_map(|line| &line.phrases);
        let mut spans: Vec<_> = phrases().map(|phrase| phrase.span).collect();
        spans.sort_unstable();
        spans.dedup();
        let header = rows
            .header
            .iter()
            .map(|row| self.row(row, columns.count(), true));
        let body = rows
            .body
            .iter()
            .map(|row| self.row(row, columns.count(), false));
        let straddles =
            |entry: &&Entry| entry.columns.start() != entry.columns.end() && entry.is_number();
        // With one column there is no tab to show that it is a table.
        let mut cells = if columns.count() > 1 {
            filecell_document::Table::typeset()
        } else {
            Default::default()
        };
        let is_filled = |row: &Vec<Cell>| row.iter().any(|cell| !cell.content.is_empty());
        header
            .chain(body)
            .filter(is_filled)
            .for_each(|row| cells.push_row(row));
        Table {
            cells,
            spans,
            left: phrases()
                .map(|phrase| phrase.start)
                .fold(f32::MAX, f32::min),
            right: phrases().map(|phrase| phrase.end).fold(f32::MIN, f32::max),
            top,
            bottom: lines[lines.len() - 1].base,
            is_doubtful: !is_framed
                && (rows.guesses > 0
                    || rows.header.len() > 1
                    || rows.body.iter().flatten().any(|entry| straddles(&entry))),
        }
    }

    /// Only in the header does a cell span columns.
    fn row(&self, row: &Row, columns: usize, is_header: bool) -> Vec<Cell> {
        let (mut texts, mut merges) = (vec![Text::default(); columns], vec![None; columns]);
        for entry in row {
            let mut parts: Vec<_> = (entry.phrases.iter())
                .map(|phrase| self.spans[phrase.span].part(phrase.glyphs.clone()))
                .collect();
            let text = line::text(&mut parts, " ", !self.content.is_recognised);
            if is_header {
                merges[entry.column() + 1..=*entry.columns.end()].fill(Some(Merge::Left));
            }
            let cell = &mut texts[entry.column()];
            let last = cell.plain().chars().next_back();
            let needs_space =
                last.is_some_and(|last| !(is_cjk(text.plain()) && is_cjk(&last.to_string())));
            *cell = Text::join(
                [std::mem::take(cell), text],
                if needs_space { " " } else { "" },
            );
        }
        let cell = |(text, merge): (Text, Option<Merge>)| Cell {
            merge: merge.filter(|_| text.is_blank()),
            content: text.into(),
        };
        texts.into_iter().zip(merges).map(cell).collect()
    }
}

/// A title or a note can be drawn inside a table's frame, with no border between its columns.
fn without_captions(lines: &mut Vec<Line>, content: &PageContent) {
    let Some(left) = lines
        .iter()
        .map(|line| line.across().start)
        .reduce(f32::min)
    else {
        return;
    };
    let right = lines
        .iter()
        .map(|line| line.across().end)
        .fold(left, f32::max);
    let is_row = |line: &Line| {
        content
            .rules
            .separates(left + 1.0, right - 1.0, line.phrases[0].middle())
            || line.gaps().any(|gap| gap.end - gap.start > 1.5 * line.size)
    };
    let (first, last) = (
        lines.iter().position(is_row),
        lines.iter().rposition(is_row),
    );
    lines.truncate(last.map_or(0, |last| last + 1));
    lines.drain(..first.unwrap_or(0));
}

/// A running header has gaps too. It is told from a first row by its place and its type.
fn without_running_header(lines: &mut Vec<Line>, content: &PageContent) {
    let edge = content.bounds.y0 as f32 + MARGIN * content.bounds.height() as f32;
    if let [first, second, .., last] = &lines[..]
        && first.base < edge
        && second.base - first.base > 1.8 * second.size
        && (first.size - last.size).abs() > 0.08 * last.size
    {
        lines.remove(0);
    }
}

/// Text that is level with one row by chance, such as a chart's axis, lies beside all the rest and is
/// drawn at another time.
fn without_strays(lines: &mut [Line]) {
    let Some(first) = lines.first().map(|line| line.phrases[0].span) else {
        return;
    };
    let mut drawn: Vec<&Phrase> = lines.iter().flat_map(|line| &line.phrases).collect();
    drawn.sort_by_key(|phrase| phrase.span);
    let runs: Vec<_> = drawn.chunk_by(|a, b| b.span <= a.span + 1).collect();
    let spans = |run: &[&Phrase]| run[0].span..=run[run.len() - 1].span;
    let [a, b] = runs[..] else { return };
    let (table, other) = if spans(a).contains(&first) {
        (a, b)
    } else {
        (b, a)
    };
    let right = table
        .iter()
        .map(|phrase| phrase.end)
        .fold(f32::MIN, f32::max);
    let is_stray = |phrase: &&Phrase| phrase.start > right && phrase.base == other[0].base;
    if other.iter().all(is_stray) {
        let strays = spans(other);
        for line in lines
            .iter_mut()
            .filter(|line| !strays.contains(&line.phrases[0].span))
        {
            line.phrases.retain(|phrase| !strays.contains(&phrase.span));
        }
    }
}

fn is_table(rows: &Rows, columns: usize, is_framed: bool) -> bool {
    let all = || rows.header.iter().chain(&rows.body);
    let has_cells = |row: &&Row| row.iter().any(|entry| entry.column() != row[0].column());
    let full_rows = all().filter(has_cells).count();
    let in_column = |column: usize| {
        all()
            .flatten()
            .filter(move |entry| entry.column() == column)
    };
    if is_framed {
        let is_page_column = |row: &Row| {
            row.iter()
                .filter(|entry| entry.column() == row[0].column())
                .count()
                > MAX_CELL_LINES
        };
        return full_rows >= 1 && !all().any(is_page_column);
    }
    let words = |entry: &Entry| {
        entry
            .phrases
            .iter()
            .map(|phrase| phrase.words)
            .sum::<usize>()
    };
    let is_prose = |column: usize| {
        in_column(column).map(words).sum::<usize>() >= PROSE_WORDS * in_column(column).count()
    };
    let is_marker = |entry: &Entry| entry.phrases.len() == 1 && entry.phrases[0].glyphs.len() <= 4;
    let is_list =
        columns == 2 && in_column(0).all(is_marker) && !in_column(1).all(Entry::is_number);
    full_rows >= 2 && !is_list && !(0..columns).all(is_prose)
}
