//! A chart as the table of the values that it stores.

use crate::number_format::{Epoch, NumberFormat};
use crate::xml::{Element, number};
use filecell_document::{Blocks, Cell, ObjectKind, Table, one_line};
use roxmltree::Node;
use std::collections::{BTreeMap, BTreeSet};

/// Values by the index of their point. A point can be left out.
type Column = BTreeMap<u32, String>;

struct Series {
    name: String,
    /// Its categories, outermost level first, or its x values.
    keys: Vec<Column>,
    /// With what each adds to the series' name: its values, and perhaps the sizes of bubbles.
    values: Vec<(&'static str, Column)>,
}

fn title(parent: Node<'_, '_>) -> String {
    let title = parent.child("title");
    let words = title.map(|title| [title.texts("t"), title.texts("v")].concat().concat());
    one_line(&words.unwrap_or_default())
}

pub fn label(root: Node<'_, '_>) -> Blocks {
    ObjectKind::Chart
        .with(root.child("chart").map(title).unwrap_or_default())
        .into()
}

pub fn table(root: Node<'_, '_>) -> Blocks {
    let epoch = Epoch::from_flag(root.is_on("date1904"));
    let mut series: Vec<_> = root
        .descendants_named("ser")
        .map(|node| classic(node, epoch))
        .collect();
    series.extend(
        root.descendants_named("series")
            .filter_map(|node| extended(node, root, epoch)),
    );
    let mut out = label(root);
    // The unit of the values is often stated only here.
    let axes = root
        .descendants()
        .filter(|node| node.name().ends_with("Ax") || node.name() == "axis");
    let axes: Vec<_> = axes.map(title).filter(|title| !title.is_empty()).collect();
    if !axes.is_empty() {
        out.paragraph(ObjectKind::Axes.with(axes.join("; ")));
    }
    // Only series with the same categories or x values can share rows.
    for group in series.chunk_by(|a, b| a.keys == b.keys || b.keys.is_empty()) {
        out.table(values_of(group));
    }
    out
}

fn values_of(group: &[Series]) -> Table {
    let keys = &group[0].keys;
    let mut head = vec![String::new(); keys.len()];
    let mut values = Vec::new();
    for series in group {
        for (suffix, column) in &series.values {
            head.push(format!("{}{suffix}", series.name));
            values.push(column);
        }
    }
    let columns = || keys.iter().chain(values.iter().copied());
    let points: BTreeSet<u32> = columns()
        .flat_map(|column| column.keys().copied())
        .collect();
    let mut table = Table::default();
    if points.is_empty() {
        return table;
    }
    let outer_levels = keys.len().saturating_sub(1);
    table.push_row(head.into_iter().map(Cell::new));
    for point in points {
        let cells = columns().enumerate().map(|(index, column)| {
            // An outer category is stored once, at the first point that it covers.
            let first = if index < outer_levels { 0 } else { point };
            let value = column.range(first..=point).next_back();
            value.map(|(_, value)| value.clone()).unwrap_or_default()
        });
        table.push_row(cells.map(Cell::new));
    }
    table
}

fn classic(series: Node<'_, '_>, epoch: Epoch) -> Series {
    let data = |name| series.child(name).map(|data| levels(data, epoch));
    let mut values = Vec::new();
    for (name, suffix) in [("val", ""), ("yVal", ""), ("bubbleSize", " size")] {
        values.extend(
            data(name)
                .unwrap_or_default()
                .into_iter()
                .map(|column| (suffix, column)),
        );
    }
    Series {
        name: name_of(series),
        keys: data("cat").or_else(|| data("xVal")).unwrap_or_default(),
        values,
    }
}

/// The kinds that came with Office 2016, such as waterfalls, keep their data apart from the series.
fn extended(series: Node<'_, '_>, root: Node<'_, '_>, epoch: Epoch) -> Option<Series> {
    let id = series.value("dataId")?;
    let data = root
        .child("chartData")?
        .children()
        .find(|data| data.attr("id") == Some(id))?;
    let columns = |name| {
        data.children_named(name)
            .flat_map(|data| levels(data, epoch))
    };
    Some(Series {
        name: name_of(series),
        keys: columns("strDim").collect(),
        values: columns("numDim").map(|column| ("", column)).collect(),
    })
}

fn name_of(series: Node<'_, '_>) -> String {
    series
        .child("tx")
        .map(|name| name.texts("v").join(" "))
        .unwrap_or_default()
}

/// The columns below an element, outermost level first. Most data has one.
fn levels(data: Node<'_, '_>, epoch: Epoch) -> Vec<Column> {
    let holders = data.descendants().filter(|node| node.child("pt").is_some());
    let mut levels: Vec<_> = holders.map(|holder| column(holder, epoch)).collect();
    levels.reverse();
    levels
}

fn column(holder: Node<'_, '_>, epoch: Epoch) -> Column {
    let code = holder.child("formatCode").and_then(|code| code.text());
    let format = code.or(holder.attr("formatCode")).map(NumberFormat::parse);
    let point = |point: Node<'_, '_>| {
        let stored = point.child("v").unwrap_or(point).text().unwrap_or_default();
        let own = point.attr("formatCode").map(NumberFormat::parse);
        let mut shown = String::new();
        match (own.as_ref().or(format.as_ref()), number(Some(stored))) {
            (Some(format), Some(value)) => drop(format.write(&mut shown, value, epoch)),
            _ => shown += stored,
        }
        (number(point.attr("idx")).unwrap_or(0), shown)
    };
    holder.children_named("pt").map(point).collect()
}
