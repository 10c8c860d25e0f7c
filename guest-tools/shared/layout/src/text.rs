//! A whole page as text: its tables, its figures, and the lines around them.

use crate::figure::{self, Figure};
use crate::heading::{self, Type};
use crate::page::PageContent;
use crate::span::{self, Span};
use crate::table::{self, Table};
use crate::{line, line_numbers, order, sequence};
use filecell_document::{Block, Blocks, Text};
use kurbo::Rect;

/// A tab separates the cells of a table and nothing else.
const WIDE_GAP: &str = "  ";
/// What stands for a table while the lines are put in order. No glyph's text is a line break.
const TABLE: &str = "\n";
/// What takes up the place of a figure.
const FIGURE: &str = "\u{FFFC}";
/// So many lines with this many pieces each may be a table that was not recognised.
const SUSPECT_LINES: usize = 3;

#[derive(Default)]
pub struct Layout {
    pub blocks: Blocks,
    pub has_figures: bool,
    /// The rows or columns of a table are a guess.
    pub is_doubtful: bool,
}

/// The words that lie in an area of a page, in the order in which they were drawn.
pub fn words_in(content: &PageContent, area: Rect) -> String {
    let letters = content
        .glyphs
        .iter()
        .filter(|letter| area.contains(letter.centre()));
    let mut spans = span::of_letters(content, &Vec::from_iter(letters.cloned()));
    let lines = spans.chunk_by_mut(|a, b| (a.base - b.base).abs() < 0.5 * a.size);
    Vec::from_iter(lines.map(|line| line::text(line, " ", false).plain().to_owned())).join(" ")
}

pub fn lay_out(content: &PageContent) -> Layout {
    let figures = figure::find(content);
    let mut spans = span::spans(content);
    let body = Type::of_body(&spans);
    let tables = table::find(&spans, content, &figures);
    let mut layout = Layout {
        has_figures: !figures.is_empty(),
        is_doubtful: tables.iter().any(|table| table.is_doubtful),
        ..Layout::default()
    };
    spans = without_tables(spans, &tables);
    line_numbers::mark(&mut spans);
    labels_by_rows(&mut spans, &figures);
    // A page with no text at all comes as a picture, and needs no mark for it.
    if !spans.is_empty() {
        spans.extend(figures.iter().map(|figure| mark(figure, content)));
    }
    let page = sequence::Page {
        down: content.bounds.y0 as f32..content.bounds.y1 as f32,
        is_right_to_left: !content.text.is_ascii()
            && 3 * content.text.matches(span::is_right_to_left).count() > content.glyphs.len(),
    };
    let (mut suspects, mut rows) = (0, Vec::new());
    for mut row in order::rows(spans, &page) {
        let (stand_ins, mut spans): (Vec<_>, Vec<_>) = row
            .spans
            .drain(..)
            .partition(|span| span.glyphs[0].text == TABLE);
        let is_in_figure = |span: &Span<'_>| {
            figures
                .iter()
                .any(|figure| figure.is_near(span.start, span.base))
        };
        let text = line::text(&mut spans, WIDE_GAP, !content.is_recognised);
        let is_suspect = text.plain().split(WIDE_GAP).count() >= SUSPECT_LINES
            && !spans.iter().any(is_in_figure);
        suspects = if is_suspect { suspects + 1 } else { 0 };
        layout.is_doubtful |= suspects >= SUSPECT_LINES;
        if !spans.is_empty() {
            rows.push(Row {
                text,
                spans,
                follows_gap: row.follows_gap,
                table: None,
            });
        }
        for stand_in in stand_ins {
            let is_meant =
                |table: &&Table| (table.left, table.top) == (stand_in.start, stand_in.base);
            rows.extend(tables.iter().filter(is_meant).map(|table| Row {
                text: Text::default(),
                spans: vec![stand_in.part(0..1)],
                follows_gap: true,
                table: Some(table),
            }));
        }
    }
    let outlines = Vec::from_iter(rows.iter().map(|row| row.outline(&figures)));
    let mut headings = heading::find(&outlines, body, content)
        .into_iter()
        .peekable();
    let (mut lines, mut rows) = (Lines::default(), rows.into_iter().enumerate());
    while let Some((index, row)) = rows.next() {
        if let Some(heading) = headings.next_if(|heading| heading.lines.start == index) {
            let rest = rows
                .by_ref()
                .take(heading.lines.len() - 1)
                .map(|(_, row)| row.text);
            lines.end_paragraph();
            lines.blocks.heading(
                heading.level.into(),
                Text::join([row.text].into_iter().chain(rest), " "),
            );
        } else if let Some(table) = row.table {
            lines.push_table(table);
        } else {
            lines.push(row.text, row.follows_gap);
        }
    }
    lines.end_paragraph();
    layout.blocks = lines.blocks;
    layout
}

/// A line of text or a whole table, in its place in the order of reading.
struct Row<'a> {
    text: Text,
    /// From left to right. Never empty.
    spans: Vec<Span<'a>>,
    follows_gap: bool,
    table: Option<&'a Table>,
}

impl Row<'_> {
    fn outline(&self, figures: &[Figure]) -> heading::Line<'_> {
        let (first, text) = (&self.spans[0], self.text.plain());
        let is_label = figures
            .iter()
            .any(|figure| figure.holds(first.start, first.base));
        heading::Line {
            text,
            set_in: Type::of(&self.spans),
            across: first.start..self.spans[self.spans.len() - 1].end,
            base: first.base,
            pieces: text.split(WIDE_GAP).count(),
            is_aside: first.angle != 0 || is_label || self.table.is_some() || text.contains(FIGURE),
        }
    }
}

/// Makes paragraphs of the lines that have no gap between them.
#[derive(Default)]
struct Lines {
    blocks: Blocks,
    paragraph: Vec<Text>,
    /// The paragraph before this one stopped in the middle of a sentence.
    is_continuation: bool,
}

impl Lines {
    fn push(&mut self, line: Text, follows_gap: bool) {
        let previous = self.paragraph.last();
        // One mark does for figures that follow each other.
        if line.plain() == FIGURE && previous == Some(&line) {
            return;
        }
        if follows_gap && let Some(previous) = previous {
            let is_mid_sentence = !previous
                .plain()
                .trim_end()
                .ends_with(['.', '!', '?', ':', '\u{3002}']);
            self.end_paragraph();
            self.is_continuation = is_mid_sentence;
        }
        self.paragraph.push(line);
    }

    fn push_table(&mut self, table: &Table) {
        self.end_paragraph();
        self.blocks.table(table.cells.clone());
    }

    fn end_paragraph(&mut self) {
        let text = Text::join(self.paragraph.drain(..), "\n");
        self.blocks
            .push(match std::mem::take(&mut self.is_continuation) {
                true => Block::Continuation(text),
                false => Block::Paragraph(text),
            });
    }
}

/// Puts one span in the place of each table's, where the first of them was drawn.
fn without_tables<'a>(spans: Vec<Span<'a>>, tables: &[Table]) -> Vec<Span<'a>> {
    let mut owners = vec![None; spans.len()];
    for (number, table) in tables.iter().enumerate() {
        table
            .spans
            .iter()
            .for_each(|span| owners[*span] = Some(number));
    }
    let mut unplaced: Vec<_> = tables.iter().map(Some).collect();
    let keep = |(span, owner): (Span<'a>, Option<usize>)| match owner {
        None => Some(span),
        Some(number) => unplaced[number].take().map(|table| Span {
            depth: (table.bottom - table.top).max(1.0),
            ..Span::mark(TABLE, None, table.left..table.right, table.top)
        }),
    };
    spans.into_iter().zip(owners).filter_map(keep).collect()
}

/// A chart's labels are drawn series by series, which says little in plain text. This puts them in
/// rows, where the first of them was drawn.
fn labels_by_rows(spans: &mut Vec<Span<'_>>, figures: &[Figure]) {
    const MAX_LABEL_WORDS: f32 = 3.0;
    for figure in figures {
        let is_label = |span: &Span<'_>| {
            span.angle == 0
                && span.depth == 0.0
                && figure.is_near(span.start, span.base)
                && span.words() <= MAX_LABEL_WORDS
                && span.is_number()
        };
        if let Some(first) = spans.iter().position(is_label) {
            let mut labels = Vec::from_iter(spans.extract_if(first.., |span| is_label(span)));
            labels.sort_by(|a, b| a.base.total_cmp(&b.base));
            spans.splice(first..first, labels);
        }
    }
}

fn mark<'a>(figure: &Figure, content: &'a PageContent) -> Span<'a> {
    let area = figure.area;
    let link = content
        .links
        .iter()
        .find(|link| link.area.contains(area.center()));
    let mut span = Span::mark(
        FIGURE,
        link.map(|link| link.address.as_str()),
        area.x0 as f32..area.x1 as f32,
        area.center().y as f32,
    );
    span.glyphs[0].figure = Some(figure.kind);
    span
}
