//! A whole page as text: its tables, its figures, and the lines around them.

use crate::figure::{self, Figure};
use crate::page::PageContent;
use crate::span::{self, Span};
use crate::table::{self, Table};
use crate::{line, order};
use filecell_document::{Block, Blocks, Text};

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

pub fn lay_out(content: &PageContent) -> Layout {
    let figures = figure::find(content);
    let mut spans = span::spans(content);
    let tables = table::find(&spans, content, &figures);
    let mut layout = Layout {
        has_figures: !figures.is_empty(),
        is_doubtful: tables.iter().any(|table| table.is_doubtful),
        ..Layout::default()
    };
    spans = without_tables(spans, &tables);
    // A page with no text at all comes as a picture, and needs no mark for it.
    if !spans.is_empty() {
        spans.extend(figures.iter().map(|figure| mark(figure, content)));
    }
    let (mut suspects, mut lines) = (0, Lines::default());
    for mut row in order::rows(spans) {
        let (stand_ins, mut spans): (Vec<_>, Vec<_>) = row
            .spans
            .drain(..)
            .partition(|span| span.glyphs[0].text == TABLE);
        let is_in_figure = |span: &Span<'_>| {
            figures
                .iter()
                .any(|figure| figure.is_near(span.start, span.base))
        };
        let is_suspect = spans.len() >= SUSPECT_LINES && !spans.iter().any(is_in_figure);
        suspects = if is_suspect { suspects + 1 } else { 0 };
        layout.is_doubtful |= suspects >= SUSPECT_LINES;
        if !spans.is_empty() {
            let text = line::text(&mut spans, WIDE_GAP, !content.is_recognised);
            lines.push(text, row.follows_gap);
        }
        for stand_in in stand_ins {
            let is_meant =
                |table: &&Table| (table.left, table.top) == (stand_in.start, stand_in.base);
            tables
                .iter()
                .filter(is_meant)
                .for_each(|table| lines.push_table(table));
        }
    }
    lines.end_paragraph();
    layout.blocks = lines.blocks;
    layout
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
        Some(number) => unplaced[number]
            .take()
            .map(|table| Span::mark(TABLE, None, table.left..table.right, table.top)),
    };
    spans.into_iter().zip(owners).filter_map(keep).collect()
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
