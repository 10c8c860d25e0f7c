//! Laying blocks out, one below the other.

use super::strip::{Colour, Item, Line, Node, Shape, Strip};
use super::text::{self, Fonts};
use crate::model::{Align, Block, Span, Style, Table, words};
use crate::page::{CELL_PADDING, INDENT, Page};
use krilla::tagging::{ListNumbering, TableHeaderScope, Tag, TagKind};
use std::num::NonZeroU16;

const BODY_SIZE: f32 = 10.5;
const HEADING_SIZES: [f32; 6] = [20.0, 15.0, 12.5, 11.0, 10.5, 10.5];
const LEADING: f32 = 1.4;
const GAP: f32 = 7.0;
const RULE: f32 = 0.5;
/// A table's row of up to so many lines stays on one page.
const MAX_KEPT_LINES: usize = 8;
const BLACK: Colour = [0x1A; 3];
const HEADING: Colour = [0x1F, 0x35, 0x52];
const LINK: Colour = [0x0B, 0x57, 0xA4];
const BORDER: Colour = [0xB8, 0xBE, 0xC6];
const HEADER_FILL: Colour = [0xE6, 0xEB, 0xF2];
const CODE_FILL: Colour = [0xF2, 0xF4, 0xF7];

struct Flow<'a> {
    page: &'a Page,
    fonts: &'a Fonts,
    strip: Strip,
    /// Before the next line.
    space: f32,
}

/// Where a block goes.
#[derive(Clone, Copy)]
struct Frame {
    left: f32,
    width: f32,
    parent: Option<usize>,
    lists: usize,
}

#[derive(Clone, Copy)]
struct Type {
    size: f32,
    is_bold: bool,
    colour: Colour,
    align: Align,
}

const BODY: Type = Type {
    size: BODY_SIZE,
    is_bold: false,
    colour: BLACK,
    align: Align::Left,
};

impl Frame {
    fn indented(self, by: f32) -> Self {
        Self {
            left: self.left + by,
            width: self.width - by,
            ..self
        }
    }
}

pub fn lay_out(blocks: &[Block], page: &Page, fonts: &Fonts) -> Result<Strip, String> {
    let mut flow = Flow {
        page,
        fonts,
        strip: Strip::default(),
        space: 0.0,
    };
    flow.blocks(
        blocks,
        Frame {
            left: 0.0,
            width: page.text_width(),
            parent: None,
            lists: 0,
        },
    )?;
    Ok(flow.strip)
}

fn plain(text: &str, is_code: bool) -> [Span; 1] {
    [Span {
        text: text.into(),
        style: Style {
            is_code,
            ..Style::default()
        },
    }]
}

impl Flow<'_> {
    fn node(&mut self, tag: Option<TagKind>, parent: Option<usize>) -> usize {
        self.strip.nodes.push(Node { tag, parent });
        self.strip.nodes.len() - 1
    }

    fn inside(&mut self, tag: impl Into<TagKind>, frame: Frame) -> Frame {
        Frame {
            parent: Some(self.node(Some(tag.into()), frame.parent)),
            ..frame
        }
    }

    fn lines(&mut self, spans: &[Span], kind: Type, frame: Frame) -> Result<Vec<Line>, String> {
        let nodes = Vec::from_iter(spans.iter().map(|span| {
            self.node(
                span.style.link.as_ref().map(|_| Tag::Link.into()),
                frame.parent,
            )
        }));
        let line = |runs: Vec<text::Run>| {
            let share = match kind.align {
                Align::Left => 0.0,
                Align::Centre => 0.5,
                Align::Right => 1.0,
            };
            let left = frame.left + share * (frame.width - text::width(&runs));
            let item = |run: text::Run| {
                let style = spans[run.span].style.clone();
                let colour = if style.link.is_some() {
                    LINK
                } else {
                    kind.colour
                };
                Item {
                    x: left + run.x,
                    y: 1.05 * kind.size,
                    node: Some(nodes[run.span]),
                    shape: Shape::Text(run, style, colour),
                }
            };
            Line {
                height: LEADING * kind.size,
                items: runs.into_iter().map(item).collect(),
                ..Line::default()
            }
        };
        Ok(self
            .fonts
            .lines(spans, kind.size, kind.is_bold, frame.width)?
            .into_iter()
            .map(line)
            .collect())
    }

    /// Neither the first nor the last is left alone on a page.
    fn add(&mut self, mut lines: Vec<Line>, space_after: f32) {
        for index in [0, lines.len().saturating_sub(2)] {
            let has_next = index + 1 < lines.len();
            lines[index].keeps_with_next |= has_next;
        }
        lines[0].space_before = std::mem::replace(&mut self.space, space_after);
        self.strip.lines.extend(lines);
    }

    fn blocks(&mut self, blocks: &[Block], frame: Frame) -> Result<(), String> {
        blocks.iter().try_for_each(|block| self.block(block, frame))
    }

    fn block(&mut self, block: &Block, frame: Frame) -> Result<(), String> {
        match block {
            Block::Heading(level, spans) => {
                let kind = Type {
                    size: HEADING_SIZES[usize::from(*level) - 1],
                    is_bold: true,
                    colour: HEADING,
                    ..BODY
                };
                let frame = self.inside(
                    Tag::Hn(
                        NonZeroU16::new((*level).into()).unwrap_or(NonZeroU16::MIN),
                        Some(words(spans)),
                    ),
                    frame,
                );
                let mut lines = self.lines(spans, kind, frame)?;
                lines
                    .iter_mut()
                    .for_each(|line| line.keeps_with_next = true);
                lines[0].bookmark = Some((*level, words(spans)));
                self.space = kind.size;
                self.add(lines, 4.0);
            }
            Block::Paragraph(spans) => {
                let frame = self.inside(Tag::P, frame);
                let lines = self.lines(spans, BODY, frame)?;
                self.add(lines, if frame.lists > 0 { 2.0 } else { GAP });
            }
            Block::Code(code) => {
                let outer = self.inside(Tag::P, frame);
                let inner = self.inside(
                    Tag::Code,
                    Frame {
                        width: frame.width - CELL_PADDING,
                        ..outer
                    }
                    .indented(CELL_PADDING),
                );
                let mut lines =
                    self.lines(&plain(code, true), Type { size: 10.0, ..BODY }, inner)?;
                pad(&mut lines, 4.0);
                // The overlap hides the seams that a viewer would show.
                lines.iter_mut().for_each(|line| {
                    line.items.push(Item::rectangle(
                        CODE_FILL,
                        (frame.left, 0.0),
                        (frame.width, line.height + 0.3),
                    ))
                });
                self.add(lines, GAP);
            }
            Block::Picture(picture, description) => {
                let (width, height) =
                    picture.size_within(frame.width, self.page.text_height() - 60.0);
                let node = self
                    .inside(
                        Tag::Figure((!description.is_empty()).then(|| description.clone())),
                        frame,
                    )
                    .parent;
                let item = Item {
                    x: frame.left,
                    y: 0.0,
                    shape: Shape::Picture(picture.clone(), width, height),
                    node,
                };
                self.add(
                    vec![Line {
                        height,
                        items: vec![item],
                        ..Line::default()
                    }],
                    GAP,
                );
            }
            Block::Quote(inner) => {
                let (first, within) = (
                    self.strip.lines.len(),
                    self.inside(Tag::BlockQuote, frame.indented(INDENT)),
                );
                self.blocks(inner, within)?;
                for line in &mut self.strip.lines[first..] {
                    line.items.push(Item::rectangle(
                        BORDER,
                        (frame.left + 8.0, 0.0),
                        (2.0, line.height + 0.3),
                    ));
                }
            }
            Block::List(start, items) => self.list(*start, items, frame)?,
            Block::Table(table) => self.table(table, frame)?,
            Block::Rule => self.add(
                vec![Line {
                    height: GAP,
                    items: vec![Item::rectangle(
                        BORDER,
                        (frame.left, GAP / 2.0),
                        (frame.width, RULE),
                    )],
                    ..Line::default()
                }],
                GAP,
            ),
        }
        Ok(())
    }

    fn list(
        &mut self,
        start: Option<u64>,
        items: &[Vec<Block>],
        frame: Frame,
    ) -> Result<(), String> {
        let list = self.inside(
            Tag::L(if start.is_some() {
                ListNumbering::Decimal
            } else {
                ListNumbering::Disc
            }),
            frame,
        );
        let digits = start.map_or(0, |start| (start + items.len() as u64).to_string().len());
        let indent = INDENT
            .max(6.0 * digits as f32 + 10.0)
            .min(frame.width / 3.0);
        for (place, blocks) in (0..).zip(items) {
            let item = self.inside(Tag::LI, list);
            let label = start.map_or(["\u{2022}", "\u{2013}"][frame.lists % 2].into(), |start| {
                format!("{}.", start + place)
            });
            let label_frame = self.inside(Tag::Lbl, item);
            let (label, first) = (
                self.lines(&plain(&label, false), BODY, label_frame)?,
                self.strip.lines.len(),
            );
            let body = self.inside(
                Tag::LBody,
                Frame {
                    lists: frame.lists + 1,
                    ..item
                }
                .indented(indent),
            );
            self.blocks(blocks, body)?;
            match self.strip.lines.get_mut(first) {
                Some(line) => line
                    .items
                    .extend(label.into_iter().flat_map(|label| label.items)),
                None => self.add(label, 2.0),
            }
        }
        if frame.lists == 0 {
            self.space = GAP;
        }
        Ok(())
    }

    fn table(&mut self, table: &Table, frame: Frame) -> Result<(), String> {
        let columns = self.page.columns(table, frame.width);
        if columns
            .widths
            .iter()
            .any(|width| *width < 2.0 * CELL_PADDING + columns.font_size)
        {
            return Err(format!(
                "a table of {} columns does not fit on a page; split it, or write an .xlsx file",
                columns.widths.len()
            ));
        }
        let aligns = Vec::from_iter((0..columns.widths.len()).map(|column| table.align(column)));
        let (outer, total, mut header) = (
            self.inside(Tag::Table, frame),
            columns.widths.iter().sum::<f32>(),
            0..0,
        );
        self.space = self.space.max(GAP);
        for (number, cells) in table.rows.iter().enumerate() {
            let (row, is_header) = (self.inside(Tag::TR, outer), number == 0);
            let (mut lines, mut edges) = (Vec::<Line>::new(), vec![frame.left]);
            for (column, (cell, width)) in cells.iter().zip(&columns.widths).enumerate() {
                let tag = if is_header {
                    TagKind::from(Tag::TH(TableHeaderScope::Column))
                } else {
                    Tag::TD.into()
                };
                let inner = self.inside(
                    tag,
                    Frame {
                        left: edges[column] + CELL_PADDING,
                        width: width - 2.0 * CELL_PADDING,
                        ..row
                    },
                );
                let kind = Type {
                    size: columns.font_size,
                    is_bold: is_header,
                    align: aligns[column],
                    ..BODY
                };
                for (index, own) in self
                    .lines(&cell.spans, kind, inner)?
                    .into_iter()
                    .enumerate()
                {
                    match lines.get_mut(index) {
                        Some(line) => line.items.extend(own.items),
                        None => lines.push(own),
                    }
                }
                edges.push(edges[column] + width);
            }
            pad(&mut lines, 2.5);
            let count = lines.len();
            for (index, line) in lines.iter_mut().enumerate() {
                line.items.extend(is_header.then(|| {
                    Item::rectangle(HEADER_FILL, (frame.left, 0.0), (total, line.height + 0.3))
                }));
                line.items.extend(edges.iter().map(|edge| {
                    Item::rectangle(BORDER, (edge - RULE / 2.0, 0.0), (RULE, line.height))
                }));
                let rules = [(index == 0, 0.0), (index + 1 == count, line.height)]
                    .into_iter()
                    .filter(|(has_rule, _)| *has_rule);
                line.items.extend(rules.map(|(_, y)| {
                    Item::rectangle(BORDER, (frame.left, y - RULE / 2.0), (total, RULE))
                }));
                line.keeps_with_next = (is_header && table.rows.len() > 1)
                    || (count <= MAX_KEPT_LINES && index + 1 < count);
                line.header = header.clone();
            }
            if is_header && count <= MAX_KEPT_LINES {
                header = self.strip.lines.len()..self.strip.lines.len() + count;
            }
            self.add(lines, 0.0);
        }
        self.space = GAP + 3.0;
        Ok(())
    }
}

/// Adds room above the first and below the last.
fn pad(lines: &mut [Line], by: f32) {
    lines[0].items.iter_mut().for_each(|item| item.y += by);
    for index in [0, lines.len() - 1] {
        lines[index].height += by;
    }
}
