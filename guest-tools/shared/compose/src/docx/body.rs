//! Blocks as the body of a Word file.

use crate::model::{Align, Block, Picture, Span, Style, Table};
use crate::page::{INDENT, Page};
use filecell_fonts::is_right_to_left;
use quick_xml::escape::escape;
use std::fmt::Write;
use std::rc::Rc;

const MAX_COLUMNS: usize = 63;
const DRAWING: &str = "http://schemas.openxmlformats.org/drawingml/2006";

pub struct Body<'a> {
    pub xml: String,
    pub pictures: Vec<Rc<Picture>>,
    pub links: Vec<Rc<str>>,
    /// Each with its level and its first number.
    pub numbered_lists: Vec<(usize, u64)>,
    page: &'a Page,
    /// The list number and level that the next paragraph starts an item of.
    label: Option<(usize, usize)>,
}

/// What a block is inside.
#[derive(Clone, Copy)]
struct Within {
    style: &'static str,
    depth: usize,
    lists: usize,
}

pub fn twips(points: f32) -> u32 {
    (points * 20.0).round() as u32
}

pub fn indent(depth: usize) -> u32 {
    twips(INDENT * depth as f32)
}

fn starts_right_to_left(text: &str) -> bool {
    text.chars()
        .find(|c| c.is_alphabetic())
        .is_some_and(is_right_to_left)
}

impl<'a> Body<'a> {
    pub fn of(blocks: &[Block], page: &'a Page) -> Result<Self, String> {
        let mut body = Self {
            xml: String::new(),
            pictures: Vec::new(),
            links: Vec::new(),
            numbered_lists: Vec::new(),
            page,
            label: None,
        };
        body.blocks(
            blocks,
            Within {
                style: "Normal",
                depth: 0,
                lists: 0,
            },
        )?;
        if blocks.is_empty() {
            body.xml += "<w:p/>";
        }
        Ok(body)
    }

    fn blocks(&mut self, blocks: &[Block], within: Within) -> Result<(), String> {
        for block in blocks {
            if matches!(block, Block::List(..) | Block::Table(_) | Block::Rule) {
                self.end_label(within);
            }
            match block {
                Block::Heading(level, spans) => {
                    self.paragraph(&format!("Heading{level}"), within, spans)
                }
                Block::Paragraph(spans) => self.paragraph(within.style, within, spans),
                Block::Code(text) => self.paragraph(
                    "Code",
                    within,
                    &[Span {
                        text: text.clone(),
                        ..Span::default()
                    }],
                ),
                Block::Picture(picture, description) => self.picture(picture, description, within),
                Block::Quote(inner) => self.blocks(
                    inner,
                    Within {
                        style: "Quote",
                        depth: within.depth + 1,
                        ..within
                    },
                )?,
                Block::List(start, items) => {
                    self.numbered_lists
                        .extend(start.map(|start| (within.lists, start)));
                    let number = if start.is_some() {
                        self.numbered_lists.len() + 1
                    } else {
                        1
                    };
                    let inner = Within {
                        style: "ListParagraph",
                        depth: within.depth + 1,
                        lists: within.lists + 1,
                    };
                    for item in items {
                        self.label = Some((number, within.lists));
                        self.blocks(item, inner)?;
                        self.end_label(inner);
                    }
                }
                Block::Table(table) => self.table(table, within)?,
                Block::Rule => {
                    self.xml += r#"<w:p><w:pPr><w:pBdr><w:bottom w:val="single" w:sz="6" w:space="1" w:color="B8BEC6"/></w:pBdr></w:pPr></w:p>"#
                }
            }
        }
        Ok(())
    }

    /// An item that starts with no text still needs its number.
    fn end_label(&mut self, within: Within) {
        if self.label.is_some() {
            self.paragraph(within.style, within, &[]);
        }
    }

    fn start_paragraph(&mut self, style: &str, within: Within, spans: &[Span]) {
        let _ = write!(self.xml, r#"<w:p><w:pPr><w:pStyle w:val="{style}"/>"#);
        let label = self.label.take();
        if let Some((number, level)) = label {
            let _ = write!(
                self.xml,
                r#"<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{number}"/></w:numPr>"#
            );
        }
        if spans
            .first()
            .is_some_and(|span| starts_right_to_left(&span.text))
        {
            self.xml += "<w:bidi/>";
        }
        if within.depth > 0 && (label.is_none() || within.depth > within.lists) {
            let _ = write!(self.xml, r#"<w:ind w:left="{}"/>"#, indent(within.depth));
        }
        self.xml += "</w:pPr>";
    }

    fn paragraph(&mut self, style: &str, within: Within, spans: &[Span]) {
        self.start_paragraph(style, within, spans);
        spans
            .iter()
            .for_each(|span| self.run(&span.text, &span.style, ""));
        self.xml += "</w:p>";
    }

    fn run(&mut self, text: &str, style: &Style, size: &str) {
        if let Some(address) = &style.link {
            let _ = write!(self.xml, r#"<w:hyperlink r:id="link{}">"#, self.links.len());
            self.links.push(address.clone());
        }
        let properties = [
            (style.link.is_some(), r#"<w:rStyle w:val="Hyperlink"/>"#),
            (
                style.is_code && style.link.is_none(),
                r#"<w:rStyle w:val="CodeText"/>"#,
            ),
            (style.is_bold, "<w:b/><w:bCs/>"),
            (style.is_italic, "<w:i/><w:iCs/>"),
            (style.is_struck, "<w:strike/>"),
            (true, size),
            (starts_right_to_left(text), "<w:rtl/>"),
        ];
        let properties = String::from_iter(
            properties
                .into_iter()
                .filter_map(|(applies, xml)| applies.then_some(xml)),
        );
        let between = |element: &str| format!(r#"</w:t><w:{element}/><w:t xml:space="preserve">"#);
        let text = escape(text)
            .replace('\n', &between("br"))
            .replace('\t', &between("tab"));
        let _ = write!(
            self.xml,
            r#"<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>"#
        );
        if style.link.is_some() {
            self.xml += "</w:hyperlink>";
        }
    }

    fn picture(&mut self, picture: &Rc<Picture>, description: &str, within: Within) {
        let index = self
            .pictures
            .iter()
            .position(|known| Rc::ptr_eq(known, picture))
            .unwrap_or_else(|| {
                self.pictures.push(picture.clone());
                self.pictures.len() - 1
            });
        let (width, height) = picture.size_within(
            self.page.text_width() - INDENT * within.depth as f32,
            self.page.text_height() - 20.0,
        );
        // Each needs a number that no other has.
        let (id, size) = (
            self.xml.len() + 1,
            format!(
                r#"cx="{:.0}" cy="{:.0}""#,
                width * 12700.0,
                height * 12700.0
            ),
        );
        self.start_paragraph(within.style, within, &[]);
        let _ = write!(
            self.xml,
            r#"<w:r><w:drawing><wp:inline distL="0" distR="0" xmlns:wp="{DRAWING}/wordprocessingDrawing"><wp:extent {size}/><wp:docPr id="{id}" name="Picture" descr="{}"/><a:graphic xmlns:a="{DRAWING}/main"><a:graphicData uri="{DRAWING}/picture"><pic:pic xmlns:pic="{DRAWING}/picture"><pic:nvPicPr><pic:cNvPr id="{id}" name="Picture"/><pic:cNvPicPr/></pic:nvPicPr><pic:blipFill><a:blip r:embed="picture{index}"/><a:stretch><a:fillRect/></a:stretch></pic:blipFill><pic:spPr><a:xfrm><a:off x="0" y="0"/><a:ext {size}/></a:xfrm><a:prstGeom prst="rect"><a:avLst/></a:prstGeom></pic:spPr></pic:pic></a:graphicData></a:graphic></wp:inline></w:drawing></w:r></w:p>"#,
            escape(description)
        );
    }

    fn table(&mut self, table: &Table, within: Within) -> Result<(), String> {
        if table.aligns.len() > MAX_COLUMNS {
            return Err(format!(
                "a table has {} columns, and Word holds {MAX_COLUMNS}; an .xlsx file holds more",
                table.aligns.len()
            ));
        }
        let columns = self
            .page
            .columns(table, self.page.text_width() - INDENT * within.depth as f32);
        let size = if columns.font_size < 10.0 {
            format!(r#"<w:sz w:val="{}"/>"#, 2.0 * columns.font_size)
        } else {
            String::new()
        };
        let widths = Vec::from_iter(columns.widths.into_iter().map(twips));
        let aligns = Vec::from_iter((0..widths.len()).map(|column| match table.align(column) {
            Align::Left => "",
            Align::Centre => r#"<w:jc w:val="center"/>"#,
            Align::Right => r#"<w:jc w:val="right"/>"#,
        }));
        let grid = String::from_iter(
            widths
                .iter()
                .map(|width| format!(r#"<w:gridCol w:w="{width}"/>"#)),
        );
        let _ = write!(
            self.xml,
            r#"<w:tbl><w:tblPr><w:tblStyle w:val="TableGrid"/><w:tblW w:w="{}" w:type="dxa"/><w:tblInd w:w="{}" w:type="dxa"/><w:tblLayout w:type="fixed"/><w:tblLook w:val="0420" w:firstRow="1"/></w:tblPr><w:tblGrid>{grid}</w:tblGrid>"#,
            widths.iter().sum::<u32>(),
            indent(within.depth)
        );
        for (number, row) in table.rows.iter().enumerate() {
            let is_header = number == 0;
            let (row_properties, fill, keep) = if is_header {
                (
                    "<w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>",
                    r#"<w:shd w:val="clear" w:color="auto" w:fill="E6EBF2"/>"#,
                    "<w:keepNext/>",
                )
            } else {
                Default::default()
            };
            let _ = write!(self.xml, "<w:tr>{row_properties}");
            for ((cell, width), align) in row.iter().zip(&widths).zip(&aligns) {
                let _ = write!(
                    self.xml,
                    r#"<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{fill}</w:tcPr><w:p><w:pPr><w:pStyle w:val="TableText"/>{keep}{align}</w:pPr>"#
                );
                for span in &cell.spans {
                    self.run(
                        &span.text,
                        &Style {
                            is_bold: is_header || span.style.is_bold,
                            ..span.style.clone()
                        },
                        &size,
                    );
                }
                self.xml += "</w:p></w:tc>";
            }
            self.xml += "</w:tr>";
        }
        // Word joins two tables that nothing parts, and a table has no space after it.
        self.xml += r#"</w:tbl><w:p><w:pPr><w:spacing w:after="0" w:line="180" w:lineRule="exact"/></w:pPr></w:p>"#;
        Ok(())
    }
}
