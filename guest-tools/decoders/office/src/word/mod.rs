//! A Word document as Markdown, with tracked changes shown as accepted.

use crate::drawing;
use crate::markdown::{Markdown, link, one_line};
use crate::numbering::Numbering;
use crate::package::{Package, Relations};
use crate::xml::{self, Element};
use filecell_decoder_contract::{DecodeError, Page};
use roxmltree::Node;
use std::collections::BTreeSet;

/// Word's own limit on a table's columns.
const MAX_COLUMN_SPAN: usize = 63;

pub fn read(package: &Package, main: &str) -> Result<(Page, String), DecodeError> {
    let relations = package.relations(main)?;
    let mut writer = Writer {
        package,
        relations: package.relations(main)?,
        numbering: Numbering::default(),
        notes: BTreeSet::new(),
        incomplete: false,
    };
    package.visit_parts(&relations, "styles", |root, _| {
        writer.numbering.read_styles(root);
        Ok(())
    })?;
    package.visit_parts(&relations, "numbering", |root, _| {
        writer.numbering.read_lists(root);
        Ok(())
    })?;
    let mut out = Markdown::default();
    writer.blocks(
        xml::parse(&package.required(main)?)?.root_element(),
        &mut out,
    );
    for (kind, label) in [("footnotes", ""), ("endnotes", "e"), ("comments", "c")] {
        package.visit_parts(&relations, kind, |root, name| {
            writer.relations = package.relations(name)?;
            // Those with a type are the separator lines.
            for note in root.children().filter(|note| {
                note.is_element() && note.attr("type").is_none_or(|kind| kind == "normal")
            }) {
                let author = note
                    .attr("author")
                    .filter(|author| !author.is_empty())
                    .map(|author| format!(" by {author}"))
                    .unwrap_or_default();
                let lead = if kind == "comments" {
                    format!("Comment{author}: ")
                } else {
                    String::new()
                };
                out.paragraph(&format!(
                    "[^{label}{}]: {lead}{}",
                    note.attr("id").unwrap_or_default(),
                    writer.text_of(note).trim()
                ));
            }
            Ok(())
        })?;
    }
    // Each section has its own headers and footers, which mostly repeat.
    let mut margins = BTreeSet::new();
    for kind in ["header", "footer"] {
        package.visit_parts(&relations, kind, |root, name| {
            writer.relations = package.relations(name)?;
            let text = one_line(&writer.text_of(root));
            if !text.is_empty() && margins.insert(text.clone()) {
                out.paragraph(&format!("[{kind}: {text}]"));
            }
            Ok(())
        })?;
    }
    Ok((
        Page {
            incomplete: writer.incomplete,
            ..crate::plain_page(writer.notes)
        },
        out.finish(),
    ))
}

/// Walks a document's XML, and collects notes on what it cannot show.
struct Writer<'a> {
    package: &'a Package,
    /// Of the part being written.
    relations: Relations,
    numbering: Numbering,
    notes: BTreeSet<&'static str>,
    incomplete: bool,
}

/// A paragraph's text, and the boxes and charts that are anchored in it.
#[derive(Default)]
struct Inline {
    text: String,
    floating: Vec<String>,
}

impl Writer<'_> {
    fn text_of(&mut self, parent: Node<'_, '_>) -> String {
        let mut out = Markdown::default();
        self.blocks(parent, &mut out);
        out.finish()
    }

    /// Writes the paragraphs and tables below an element.
    fn blocks(&mut self, parent: Node<'_, '_>, out: &mut Markdown) {
        for node in parent.children().filter(Node::is_element) {
            match node.name() {
                "p" => self.paragraph(node, out),
                "tbl" => {
                    let mut rows = Vec::new();
                    self.rows(node, &mut rows);
                    out.table(&rows);
                }
                "altChunk" => {
                    self.notes
                        .insert("It embeds content of another format, which is not shown.");
                    self.incomplete = true;
                }
                "Fallback" | "sdtPr" | "sectPr" | "del" | "moveFrom" => {}
                _ => self.blocks(node, out),
            }
        }
    }

    fn paragraph(&mut self, paragraph: Node<'_, '_>, out: &mut Markdown) {
        let mut inline = Inline::default();
        self.inline(paragraph, &mut inline);
        let role = self.numbering.role(paragraph);
        let is_deleted = inline.text.is_empty()
            && paragraph
                .child("pPr")
                .is_some_and(|properties| properties.descendants_named("del").next().is_some());
        match (
            role.heading,
            if is_deleted {
                None
            } else {
                self.numbering.next_marker(&role)
            },
        ) {
            (Some(level), Some((_, marker))) if marker != "-" && !inline.text.trim().is_empty() => {
                out.heading(level, &format!("{marker} {}", inline.text))
            }
            (Some(level), _) => out.heading(level, &inline.text),
            (None, Some((level, marker))) => out.item(level, &marker, &inline.text),
            (None, None) => out.paragraph(&inline.text),
        }
        inline.floating.iter().for_each(|text| out.paragraph(text));
    }

    /// Rows and cells can be wrapped in content controls, so both are looked for below.
    fn rows(&mut self, parent: Node<'_, '_>, rows: &mut Vec<Vec<String>>) {
        let count = |text: Option<&str>| {
            text.and_then(|text| text.parse::<usize>().ok())
                .unwrap_or(0)
                .min(MAX_COLUMN_SPAN)
        };
        for node in parent.children() {
            match (node.name(), node.child("trPr")) {
                ("tr", Some(properties)) if properties.child("del").is_some() => {}
                ("tr", properties) => {
                    rows.push(vec![
                        String::new();
                        count(properties.and_then(|properties| {
                            properties.value("gridBefore")
                        }))
                    ]);
                    self.rows(node, rows);
                }
                ("tc", _) => {
                    let (text, span) = (
                        self.text_of(node),
                        count(
                            node.child("tcPr")
                                .and_then(|properties| properties.value("gridSpan")),
                        ),
                    );
                    if let Some(row) = rows.last_mut() {
                        row.push(text.trim().into());
                        row.resize(row.len() + span.saturating_sub(1), String::new());
                    }
                }
                _ => self.rows(node, rows),
            }
        }
    }

    /// Writes the runs of a paragraph, and whatever is anchored among them.
    fn inline(&mut self, parent: Node<'_, '_>, out: &mut Inline) {
        const TRACKED: &str = "It has tracked changes, which are shown as if accepted.";
        for node in parent.children().filter(Node::is_element) {
            let mark = |label: &str| format!("[^{label}{}]", node.attr("id").unwrap_or_default());
            match node.name() {
                "t" => out.text += node.text().unwrap_or_default(),
                "tab" | "ptab" => out.text.push('\t'),
                "br" | "cr" => out.text.push('\n'),
                "noBreakHyphen" => out.text.push('-'),
                "checkBox" => {
                    out.text += if node.is_on("checked")
                        || (node.child("checked").is_none() && node.is_on("default"))
                    {
                        "\u{2612}"
                    } else {
                        "\u{2610}"
                    }
                }
                "footnoteReference" => out.text += &mark(""),
                "endnoteReference" => out.text += &mark("e"),
                "commentReference" => out.text += &mark("c"),
                "oMath" => out.text += &format!("${}$", drawing::equation(node)),
                "hyperlink" => {
                    let start = out.text.len();
                    self.inline(node, out);
                    let text = out.text.split_off(start);
                    out.text += &link(
                        &text,
                        node.relation("id").and_then(|id| self.relations.target(id)),
                    );
                }
                "r" if node
                    .child("rPr")
                    .is_some_and(|style| style.is_on("strike") || style.is_on("dstrike"))
                    && node.child("t").is_some() =>
                {
                    // Neighbouring struck-out runs share one pair of marks.
                    match out.text.strip_suffix("~~") {
                        Some(open) => out.text.truncate(open.len()),
                        None => out.text += "~~",
                    }
                    self.inline(node, out);
                    out.text += "~~";
                }
                "txbxContent" => out.floating.push(self.text_of(node)),
                "drawing" | "pict" | "object" => {
                    if node
                        .descendants()
                        .any(|part| matches!(part.name(), "blip" | "imagedata"))
                    {
                        self.notes.insert(drawing::PICTURES_NOTE);
                        out.text += &drawing::picture(node.descendants_named("docPr").next());
                    }
                    out.floating
                        .extend(drawing::linked(node, self.package, &self.relations));
                    self.inline(node, out);
                }
                "del" | "moveFrom" => {
                    self.notes.insert(TRACKED);
                }
                "ins" | "moveTo" => {
                    self.notes.insert(TRACKED);
                    self.inline(node, out);
                }
                "pPr" | "rPr" | "sdtPr" | "Fallback" | "rt" => {}
                _ => self.inline(node, out),
            }
        }
    }
}
