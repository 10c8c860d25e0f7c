//! A Word table as rows of cells.

use super::{Writer, review};
use crate::styles;
use filecell_document::{Cell, Merge, Table};
use filecell_office::xml::{Element, number};
use roxmltree::Node;

/// Word's own limit on a table's columns.
const MAX_COLUMN_SPAN: usize = 63;

/// Rows and cells can be wrapped in content controls, so they are looked for below too.
fn parts<'a, 'input>(parent: Node<'a, 'input>, name: &str, found: &mut Vec<Node<'a, 'input>>) {
    for node in parent.children() {
        if node.name() == name {
            found.push(node);
        } else if node.name() != "Fallback" {
            parts(node, name, found);
        }
    }
}

fn columns(properties: Option<Node<'_, '_>>, name: &'static str) -> usize {
    let count = properties.and_then(|properties| number(properties.value(name)));
    count.unwrap_or(0).min(MAX_COLUMN_SPAN)
}

impl Writer<'_> {
    pub(super) fn table(&mut self, table: Node<'_, '_>) -> Table {
        // A table's style can shade any of its cells.
        let may_be_shaded = table.child("tblPr").is_some_and(|properties| {
            properties.child("tblStyle").is_some() || styles::shading(properties) == Some(true)
        });
        let was_on_colour = self.flow.is_on_colour;
        let (mut nodes, mut grid) = (Vec::new(), Table::default());
        parts(table, "tr", &mut nodes);
        for node in nodes {
            let properties = node.child("trPr");
            let row_change = review::change_in(properties);
            let is_hidden = properties.is_some_and(|properties| properties.is_on("hidden"));
            grid.push_row(vec![Cell::default(); columns(properties, "gridBefore")]);
            let mut cells = Vec::new();
            parts(node, "tc", &mut cells);
            for cell in cells {
                let properties = cell.child("tcPr");
                self.flow.is_on_colour = was_on_colour
                    || may_be_shaded
                    || properties.and_then(styles::shading) == Some(true);
                let change = row_change.or(review::change_in(properties));
                let mut content = self.tracking(change, |writer| writer.content_of(cell));
                let merge = properties.and_then(|properties| properties.child("vMerge"));
                let merge = merge
                    .filter(|merge| merge.attr("val") != Some("restart"))
                    .map(|_| Merge::Above);
                if is_hidden && merge.is_none() {
                    content.hide();
                }
                grid.push(Cell { content, merge }, columns(properties, "gridSpan"));
            }
        }
        self.flow.is_on_colour = was_on_colour;
        grid
    }
}
