//! An OpenDocument's headings, lists and tables.

use super::{Aside, REVIEW_MARKS, SHAPES, TextReader};
use crate::forms;
use crate::lists::Counts;
use crate::styles::Look;
use filecell_decoder_sdk::DecodeError;
use filecell_document::{Blocks, Cell, Merge, Table, Text};
use filecell_xml_stream::{Tag, XmlStream};

/// Outside a spreadsheet, a cell is repeated only to fill a row.
const MAX_REPEATS: usize = 64;

/// One flow of text: the body, a cell, a note or a shape.
#[derive(Default)]
pub struct Writing {
    pub out: Blocks,
    /// How many lists the present paragraph is in.
    depth: usize,
    list_style: String,
    counts: Counts,
    /// Of the item whose first paragraph has not been written yet.
    marker: Option<String>,
}

impl TextReader<'_> {
    /// The blocks below an element.
    pub fn content_of(
        &mut self,
        xml: &mut XmlStream<'_>,
        parent: &Tag,
        look: &Look,
    ) -> Result<Blocks, DecodeError> {
        let mut writing = Writing::default();
        self.blocks(xml, parent, look, &mut writing)?;
        Ok(writing.out)
    }

    pub fn blocks(
        &mut self,
        xml: &mut XmlStream<'_>,
        parent: &Tag,
        look: &Look,
        writing: &mut Writing,
    ) -> Result<(), DecodeError> {
        while let Some(node) = xml.child(parent)? {
            self.block(xml, &node, look, writing)?;
        }
        Ok(())
    }

    pub fn block(
        &mut self,
        xml: &mut XmlStream<'_>,
        node: &Tag,
        look: &Look,
        writing: &mut Writing,
    ) -> Result<(), DecodeError> {
        let known = self.asides.len();
        match node.name() {
            "p" | "h" => self.write_paragraph(xml, node, look, writing)?,
            "list" => self.list(xml, node, look, writing)?,
            "table" => {
                let mut table = Table::default();
                self.rows(xml, node, &self.styles.look_of(node, look), &mut table)?;
                writing.out.table(table);
            }
            "forms" => forms::read(xml, node, &mut self.running.controls)?,
            "tracked-changes" => self.list_changes(xml, node)?,
            name if REVIEW_MARKS.contains(&name) => writing.out.paragraph(self.review_mark(node)),
            name if name == "annotation" || SHAPES.contains(&name) => {
                writing.out.paragraph(self.anchor(xml, node, look)?)
            }
            // What an index is made from, and not the index.
            name if name.ends_with("-source") => {}
            _ => {
                let is_hidden = node.is("display", "none") || node.is_true("is-hidden");
                self.blocks(
                    xml,
                    node,
                    &self.styles.look_of(node, look).hiding_if(is_hidden),
                    writing,
                )?;
            }
        }
        for aside in self.asides.drain(known..) {
            if let Aside::Text(content) = aside {
                writing.out.group(content);
            }
        }
        Ok(())
    }

    fn write_paragraph(
        &mut self,
        xml: &mut XmlStream<'_>,
        node: &Tag,
        look: &Look,
        writing: &mut Writing,
    ) -> Result<(), DecodeError> {
        let (text, marker) = (self.paragraph(xml, node, look)?, writing.marker.take());
        if node.name() == "h" {
            let level: usize = node.number("outline-level").unwrap_or(1);
            let is_counted = writing.depth == 0 && !node.is_true("is-list-header");
            let restart = node
                .number("start-value")
                .filter(|_| node.is_true("restart-numbering"));
            let own = is_counted.then(|| {
                self.styles.outline.next_marker(
                    &mut self.running.headings,
                    level.saturating_sub(1),
                    restart,
                )
            });
            let number = marker
                .filter(|marker| marker != "-")
                .or(own.flatten())
                .filter(|_| !text.is_blank());
            writing.out.heading(
                level,
                Text::join([number.unwrap_or_default().into(), text], " "),
            );
            return Ok(());
        }
        match marker.filter(|marker| !marker.is_empty()) {
            Some(marker) => writing.out.item(writing.depth - 1, &marker, text),
            None if node.is("style-name", "Title") => writing.out.heading(1, text),
            None => writing.out.paragraph(text),
        }
        Ok(())
    }

    fn list(
        &mut self,
        xml: &mut XmlStream<'_>,
        list: &Tag,
        look: &Look,
        writing: &mut Writing,
    ) -> Result<(), DecodeError> {
        let depth = writing.depth;
        if let Some(style) = list
            .attr("style-name")
            .or((depth == 0).then_some("".into()))
        {
            writing.list_style = style.into();
        }
        if depth == 0 {
            let by_style = list
                .is_true("continue-numbering")
                .then(|| writing.list_style.as_str().into());
            let earlier = list
                .attr("continue-list")
                .or(by_style)
                .and_then(|name| self.running.lists.get(&*name));
            writing.counts = earlier.copied().unwrap_or_default();
        }
        writing.depth += 1;
        while let Some(item) = xml.child(list)? {
            let style = self.styles.lists.get(&writing.list_style);
            let before = writing.counts;
            let marker = || {
                style.and_then(|style| {
                    style.next_marker(&mut writing.counts, depth, item.number("start-value"))
                })
            };
            writing.marker = (item.name() == "list-item")
                .then(marker)
                .map(|marker| marker.unwrap_or("-".into()));
            let mut is_first = true;
            while let Some(node) = xml.child(&item)? {
                // An item that holds only a deeper list is not counted.
                if std::mem::take(&mut is_first) && node.name() == "list" {
                    (writing.counts, writing.marker) = (before, None);
                }
                self.block(xml, &node, look, writing)?;
            }
        }
        (writing.depth, writing.marker) = (depth, None);
        if depth == 0 {
            let names = [
                list.attr("id"),
                list.attr("continue-list"),
                Some(writing.list_style.as_str().into()),
            ];
            self.running.lists.extend(
                names
                    .into_iter()
                    .flatten()
                    .map(|name| (name.into(), writing.counts)),
            );
        }
        Ok(())
    }

    fn rows(
        &mut self,
        xml: &mut XmlStream<'_>,
        parent: &Tag,
        look: &Look,
        table: &mut Table,
    ) -> Result<(), DecodeError> {
        while let Some(node) = xml.child(parent)? {
            if REVIEW_MARKS.contains(&node.name()) {
                self.review_mark(&node);
            }
            if node.name() != "table-row" {
                self.rows(xml, &node, look, table)?;
                continue;
            }
            let look = self.styles.look_of(&node, look);
            table.start_row();
            while let Some(cell) = xml.child(&node)? {
                let content = self.content_of(xml, &cell, &self.styles.look_of(&cell, &look))?;
                let repeats = cell
                    .number("number-columns-repeated")
                    .unwrap_or(1)
                    .min(MAX_REPEATS);
                for content in std::iter::repeat_n(content, repeats) {
                    let merge = if table.is_next_spanned() {
                        Merge::Above
                    } else {
                        Merge::Left
                    };
                    let merge = (cell.name() == "covered-table-cell").then_some(merge);
                    table.span_down(cell.number("number-rows-spanned").unwrap_or(1));
                    table.push(Cell { content, merge }, 1);
                }
            }
        }
        Ok(())
    }
}
