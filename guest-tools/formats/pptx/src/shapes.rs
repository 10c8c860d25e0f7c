//! The shapes of one slide.

use super::template::{self, Bullet, LEVELS, Template};
use filecell_document::{Blocks, Cell, Merge, Notices, ObjectKind, Style, Table, Text, list};
use filecell_office::drawing::{self, text};
use filecell_office::package::{Package, Relations};
use filecell_office::slides::{self, Place};
use filecell_office::xml::{self, Element, number};
use roxmltree::Node;

pub struct Writer<'a> {
    pub package: &'a Package,
    pub relations: &'a Relations,
    pub template: &'a Template,
    pub notices: &'a mut Notices,
    pub out: &'a mut Blocks,
}

/// The shapes directly in a group, each in the one form to read.
fn members<'a, 'input>(group: Node<'a, 'input>, found: &mut Vec<Node<'a, 'input>>) {
    for node in group.children() {
        match node.name() {
            "sp" | "pic" | "graphicFrame" | "grpSp" | "contentPart" => found.push(node),
            "AlternateContent" => {
                if let Some(form) = xml::alternative(node) {
                    members(form, found);
                }
            }
            _ => {}
        }
    }
}

fn is_title(shape: Node<'_, '_>) -> bool {
    template::placeholder(shape).map(template::kind) == Some("title")
}

/// Whether a shape says anything. One that only decorates must not decide the order of the others.
fn has_content(shape: Node<'_, '_>) -> bool {
    shape.descendants().any(|node| match node.name() {
        "t" => node.text().is_some_and(|text| !text.trim().is_empty()),
        "pic" | "graphicFrame" | "blip" | "contentPart" => true,
        _ => false,
    })
}

impl Writer<'_> {
    /// Writes a group's shapes in reading order. `bounds` are the slide's, for the outermost group.
    pub fn group(&mut self, group: Node<'_, '_>, bounds: Option<Place>, is_hidden: bool) {
        let mut shapes = Vec::new();
        members(group, &mut shapes);
        let items = shapes
            .into_iter()
            .filter(|shape| has_content(*shape))
            .map(|shape| slides::Item {
                shape,
                place: self.template.traits(shape).place,
                is_title: is_title(shape),
                is_picture: shape.name() == "pic",
            });
        for (shape, is_off) in slides::arrange(items.collect(), bounds) {
            self.shape(shape, is_hidden || is_off);
        }
    }

    fn shape(&mut self, shape: Node<'_, '_>, is_hidden: bool) {
        let about = template::identity(shape).and_then(|identity| identity.child("cNvPr"));
        let is_hidden = is_hidden || about.is_some_and(|about| xml::is_true(about.attr("hidden")));
        if shape.name() == "grpSp" {
            return self.group(shape, None, is_hidden);
        }
        if let Some(table) = shape.descendants_named("tbl").next() {
            return self.table(table, is_hidden);
        }
        if let Some(reference) = shape
            .descendants()
            .find(|node| matches!(node.name(), "chart" | "relIds"))
        {
            if is_hidden {
                self.out
                    .paragraph(ObjectKind::Hidden.with("the chart or diagram below"));
            }
            let text = drawing::linked(reference, self.package, self.relations, self.notices);
            return self.out.group(text);
        }
        let address = about.and_then(|about| text::address(about, self.relations));
        let object = drawing::object(shape, about, self.notices);
        if is_title(shape) {
            self.out
                .heading(1, text::lines(shape, self.relations, is_hidden));
        } else {
            self.body(shape, is_hidden);
        }
        // A click on a whole shape can be a link too.
        if let Some(label) = object.map(Text::from).or(address.map(|_| "link".into())) {
            self.out
                .paragraph(Text::styled(label, Style::hidden_if(is_hidden), address));
        }
    }

    fn table(&mut self, node: Node<'_, '_>, is_hidden: bool) {
        let cell = |cell: Node<'_, '_>| {
            let mut merges = [("vMerge", Merge::Above), ("hMerge", Merge::Left)].into_iter();
            Cell {
                content: text::lines(cell, self.relations, is_hidden).into(),
                merge: merges
                    .find(|(name, _)| xml::is_true(cell.attr(name)))
                    .map(|(_, merge)| merge),
            }
        };
        let mut table = Table::default();
        node.children_named("tr")
            .for_each(|row| table.push_row(row.children_named("tc").map(cell)));
        self.out.table(table);
    }

    /// Writes a shape's paragraphs, as list items where they have bullets or numbers.
    fn body(&mut self, shape: Node<'_, '_>, is_hidden: bool) {
        let inherited = self.template.traits(shape).bullets;
        let is_body = template::placeholder(shape).map(template::kind) == Some("body");
        let usual = if is_body { Bullet::Dash } else { Bullet::None };
        let mut counts = [0u32; LEVELS];
        for paragraph in shape.descendants_named("p") {
            let text = text::line(paragraph, self.relations, is_hidden);
            if text.is_blank() {
                continue;
            }
            let properties = paragraph.child("pPr");
            let level = properties.and_then(|properties| number(properties.attr("lvl")));
            let level = level.unwrap_or(0).min(LEVELS - 1);
            let own = properties.and_then(Bullet::of);
            let count = counts[level];
            // Any other paragraph at its level or further out ends a numbered list.
            counts[level..].fill(0);
            match own.as_ref().or(inherited[level].as_ref()).unwrap_or(&usual) {
                Bullet::None => self.out.paragraph(text),
                Bullet::Dash => self.out.item(level, "-", text),
                Bullet::Numbered(scheme, start) => {
                    self.out
                        .item(level, &marker(scheme, start.saturating_add(count)), text);
                    counts[level] = count + 1;
                }
            }
        }
    }
}

/// A scheme's name is its digits and then its punctuation: `romanUc` and `Period`.
fn marker(scheme: &str, count: u32) -> String {
    let formats = [
        ("alphaLc", "lowerLetter"),
        ("alphaUc", "upperLetter"),
        ("romanLc", "lowerRoman"),
        ("romanUc", "upperRoman"),
        ("circleNum", "decimalEnclosedCircle"),
        ("ea1", "chineseCounting"),
    ];
    let format = formats
        .into_iter()
        .find(|(start, _)| scheme.starts_with(start));
    let number = format.and_then(|(_, format)| list::format(count, format));
    let number = number.unwrap_or(count.to_string());
    if scheme.ends_with("ParenBoth") {
        format!("({number})")
    } else if scheme.ends_with("ParenR") {
        format!("{number})")
    } else if scheme.ends_with("Plain") {
        number
    } else {
        format!("{number}.")
    }
}
