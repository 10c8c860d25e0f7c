//! A Word table as rows of cells.

use super::{TRACKED, Writer, styles};
use crate::xml::{Element, number};
use filecell_markup::mark;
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
    pub(super) fn table(&mut self, table: Node<'_, '_>) -> Vec<Vec<String>> {
        // A table's style can shade any of its cells.
        let may_be_shaded = table.child("tblPr").is_some_and(|properties| {
            properties.child("tblStyle").is_some() || styles::shading(properties) == Some(true)
        });
        let was_on_colour = self.is_on_colour;
        let (mut nodes, mut rows) = (Vec::new(), Vec::<Vec<String>>::new());
        parts(table, "tr", &mut nodes);
        for node in nodes {
            let properties = node.child("trPr");
            if properties.is_some_and(|properties| properties.child("del").is_some()) {
                self.document.notes.add(TRACKED);
                continue;
            }
            let is_hidden = properties.is_some_and(|properties| properties.is_on("hidden"));
            let mut row = vec![String::new(); columns(properties, "gridBefore")];
            let mut cells = Vec::new();
            parts(node, "tc", &mut cells);
            for cell in cells {
                let properties = cell.child("tcPr");
                self.is_on_colour = was_on_colour
                    || may_be_shaded
                    || properties.and_then(styles::shading) == Some(true);
                let mut text = self.text_of(cell).trim().to_owned();
                let merge = properties.and_then(|properties| properties.child("vMerge"));
                // Word shows the first cell of a merge, whatever the others hold.
                if merge.is_some_and(|merge| merge.attr("val") != Some("restart"))
                    && let Some(above) = rows.last().and_then(|above| above.get(row.len()))
                {
                    text = match text.as_str() {
                        own if own.is_empty() || own == above => above.clone(),
                        own => format!("{above} {}", mark("hidden", own)),
                    };
                } else if is_hidden && !text.is_empty() && !text.starts_with("[hidden") {
                    text = mark("hidden", &text);
                }
                let end = row.len() + columns(properties, "gridSpan").max(1);
                row.push(text);
                row.resize(end, String::new());
            }
            rows.push(row);
        }
        self.is_on_colour = was_on_colour;
        rows
    }
}
