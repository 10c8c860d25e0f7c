//! What documents and slides share: pictures, charts, diagrams and equations.

use crate::markdown::{Markdown, one_line};
use crate::package::{Package, Relations};
use crate::xml::{self, Element};
use roxmltree::Node;
use std::collections::BTreeMap;

pub const PICTURES_NOTE: &str = "Its pictures are marked [picture] and not shown.";

pub fn picture(properties: Option<Node<'_, '_>>) -> String {
    let text = properties.and_then(|node| {
        node.attr("descr")
            .filter(|text| !text.trim().is_empty())
            .or(node.attr("title"))
    });
    text.map_or("[picture]".into(), |text| {
        format!("[picture: {}]", one_line(text))
    })
}

/// The data of a chart, or the words of a diagram, that a frame refers to.
pub fn linked(frame: Node<'_, '_>, package: &Package, relations: &Relations) -> Option<String> {
    let chart = frame
        .descendants_named("chart")
        .find_map(|chart| chart.relation("id"));
    let id = chart.or_else(|| {
        frame
            .descendants_named("relIds")
            .find_map(|ids| ids.relation("dm"))
    })?;
    let read = || {
        let text = package.text(relations.target(id)?).ok()??;
        let part = xml::parse(&text).ok()?;
        Some(if chart.is_some() {
            chart_table(part.root_element())
        } else {
            diagram(part.root_element())
        })
    };
    Some(read().unwrap_or("[a chart or diagram that could not be read]".into()))
}

fn diagram(root: Node<'_, '_>) -> String {
    let boxes = root
        .descendants_named("p")
        .map(|paragraph| paragraph.texts("t").concat())
        .filter(|text| !text.trim().is_empty());
    format!("[diagram: {}]", boxes.collect::<Vec<_>>().join("; "))
}

pub fn chart_label(root: Node<'_, '_>) -> String {
    let title = root.child("chart").and_then(|chart| chart.child("title"));
    let title =
        title.map(|title| one_line(&[title.texts("t"), title.texts("v")].concat().concat()));
    title
        .filter(|title| !title.is_empty())
        .map_or("[chart]".into(), |title| format!("[chart: {title}]"))
}

fn chart_table(root: Node<'_, '_>) -> String {
    let mut head = vec![String::new()];
    let mut rows = BTreeMap::<u32, Vec<String>>::new();
    for series in root.descendants_named("ser") {
        head.push(
            series
                .child("tx")
                .map(|name| name.texts("v").join(" "))
                .unwrap_or_default(),
        );
        for (names, column) in [(["cat", "xVal"], 0), (["val", "yVal"], head.len() - 1)] {
            for point in names
                .into_iter()
                .filter_map(|name| series.child(name))
                .flat_map(|data| data.descendants_named("pt").collect::<Vec<_>>())
            {
                let row = rows
                    .entry(
                        point
                            .attr("idx")
                            .and_then(|index| index.parse().ok())
                            .unwrap_or(0),
                    )
                    .or_default();
                row.resize(head.len(), String::new());
                row[column] = point.texts("v").concat();
            }
        }
    }
    let mut out = Markdown::default();
    out.paragraph(&chart_label(root));
    if !rows.is_empty() {
        out.table(
            &[head]
                .into_iter()
                .chain(rows.into_values())
                .collect::<Vec<_>>(),
        );
    }
    out.finish()
}

/// An equation on one line, with its structure kept: `(a+b)/(2)`, `x^(2)`.
pub fn equation(node: Node<'_, '_>) -> String {
    let part = |name: &'static str| node.child(name).map(equation).unwrap_or_default();
    let script = |mark: &str, name: &'static str| {
        Some(part(name))
            .filter(|text| !text.is_empty())
            .map(|text| format!("{mark}({text})"))
            .unwrap_or_default()
    };
    let setting = |properties: &'static str, name: &'static str, default: &'static str| {
        node.child(properties)
            .and_then(|node| node.value(name))
            .unwrap_or(default)
    };
    let joined = |name: &'static str, separator: &str| {
        node.children_named(name)
            .map(equation)
            .collect::<Vec<_>>()
            .join(separator)
    };
    match node.name() {
        "t" => node.text().unwrap_or_default().into(),
        "f" => format!("({})/({})", part("num"), part("den")),
        "sSup" | "sSub" | "sSubSup" => {
            format!("{}{}{}", part("e"), script("_", "sub"), script("^", "sup"))
        }
        "rad" => format!("{}\u{221A}({})", script("^", "deg"), part("e")),
        "nary" => format!(
            "{}{}{} {}",
            setting("naryPr", "chr", "\u{222B}"),
            script("_", "sub"),
            script("^", "sup"),
            part("e")
        ),
        "d" => {
            format!(
                "{}{}{}",
                setting("dPr", "begChr", "("),
                joined("e", ", "),
                setting("dPr", "endChr", ")")
            )
        }
        "func" => format!("{} {}", part("fName"), part("e")),
        "limLow" => format!("{}{}", part("e"), script("_", "lim")),
        "m" => joined("mr", "; "),
        "mr" => joined("e", ", "),
        "eqArr" => joined("e", "; "),
        _ => node.children().map(equation).collect(),
    }
}
