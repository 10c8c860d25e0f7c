//! One flow of text, such as the body or a footnote.
//!
//! The older formats have no nesting: a paragraph says at its end how deep in tables it is, and a row
//! says at its end how it is divided. So each is collected until then.

use super::table::{CellLayout, Table};
use super::{LABEL, escape};
use filecell_markup::Script;
use std::fmt::Write;
use std::mem;
use std::rc::Rc;

const MAX_TABLE_DEPTH: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Inserted,
    Deleted,
}

/// With its styles already applied.
#[derive(Clone, Default, PartialEq)]
pub struct RunProperties {
    pub is_hidden: bool,
    pub is_struck: bool,
    pub is_double_struck: bool,
    pub script: Script,
    /// Above the line, in half points.
    pub shift: i32,
    /// In half points. 0 if it is not known.
    pub size: u32,
    pub is_white: bool,
    pub is_shaded: bool,
    pub font: Option<Rc<str>>,
    pub change: Option<Change>,
}

/// With its style already applied.
#[derive(Clone, Default)]
pub struct ParagraphProperties {
    /// From 0.
    pub outline_level: Option<u8>,
    pub list: Option<i32>,
    pub list_level: u8,
    /// Its number or bullet, where the file has written that out.
    pub label: Option<String>,
    pub is_shaded: bool,
    /// How many tables it is in.
    pub depth: usize,
}

#[derive(Default)]
pub struct Story {
    xml: String,
    /// Those that have begun, the outermost first.
    tables: Vec<Table>,
    /// Of the paragraph so far.
    runs: String,
    /// Text that has not been made a run yet, since more of the same may follow.
    pending: String,
    pending_properties: RunProperties,
}

impl Story {
    pub fn text(&mut self, text: &str, properties: &RunProperties) {
        if *properties != self.pending_properties {
            self.flush();
            self.pending_properties = properties.clone();
        }
        self.pending += text;
    }

    /// Adds one of [`super::object`], or a reference to an aside.
    pub fn object(&mut self, xml: &str, properties: &RunProperties) {
        self.flush();
        self.runs += &run(xml, properties);
    }

    /// `mark` are the properties of the paragraph mark itself.
    pub fn end_paragraph(&mut self, properties: &ParagraphProperties, mark: &RunProperties) {
        self.flush();
        self.set_depth(properties.depth);
        let mut own = String::new();
        if let Some(level) = properties.outline_level {
            let _ = write!(own, r#"<outlineLvl val="{level}"/>"#);
        }
        if properties.list.is_some() || properties.label.is_some() {
            let (list, level) = (properties.list.unwrap_or(0), properties.list_level);
            let _ = write!(
                own,
                r#"<numPr><numId val="{list}"/><ilvl val="{level}"/></numPr>"#
            );
        }
        if let Some(label) = &properties.label {
            let _ = write!(own, r#"<{LABEL} val="{}"/>"#, escape(label));
        }
        if properties.is_shaded {
            own += SHADED;
        }
        match mark.change {
            Some(Change::Deleted) => own += "<rPr><del/></rPr>",
            _ if mark.is_hidden => own += "<rPr><vanish/></rPr>",
            _ => {}
        }
        let runs = mem::take(&mut self.runs);
        let _ = write!(self.target(), "<p><pPr>{own}</pPr>{runs}</p>");
    }

    /// Ends the cell that the last paragraph is in.
    pub fn end_cell(&mut self) {
        if let Some(table) = self.tables.last_mut() {
            table.end_cell();
        }
    }

    pub fn end_row(&mut self, depth: usize, layouts: &[CellLayout]) {
        self.set_depth(depth);
        if let Some(table) = self.tables.last_mut() {
            table.end_row(layouts);
        }
    }

    pub(super) fn finish(mut self) -> String {
        if !self.runs.is_empty() || !self.pending.is_empty() {
            self.end_paragraph(&ParagraphProperties::default(), &RunProperties::default());
        }
        self.set_depth(0);
        self.xml
    }

    fn flush(&mut self) {
        if !self.pending.is_empty() {
            let text = format!("<t>{}</t>", escape(&mem::take(&mut self.pending)));
            self.runs += &run(&text, &self.pending_properties);
        }
    }

    fn set_depth(&mut self, depth: usize) {
        let depth = depth.min(MAX_TABLE_DEPTH);
        while self.tables.len() > depth
            && let Some(table) = self.tables.pop()
        {
            *self.target() += &table.finish();
        }
        self.tables.resize_with(depth, Table::default);
    }

    /// Where a finished paragraph or table goes.
    fn target(&mut self) -> &mut String {
        self.tables
            .last_mut()
            .map_or(&mut self.xml, |table| &mut table.cell)
    }
}

const SHADED: &str = r#"<shd val="solid"/>"#;

fn run(content: &str, properties: &RunProperties) -> String {
    let switches = [
        (properties.is_hidden, "<vanish/>"),
        (
            properties.is_struck || properties.is_double_struck,
            "<strike/>",
        ),
        (
            properties.script == Script::Raised,
            r#"<vertAlign val="superscript"/>"#,
        ),
        (
            properties.script == Script::Lowered,
            r#"<vertAlign val="subscript"/>"#,
        ),
        (properties.is_white, r#"<color val="FFFFFF"/>"#),
        (properties.is_shaded, SHADED),
    ];
    let mut own: String = switches
        .into_iter()
        .filter(|(is_on, _)| *is_on)
        .map(|(_, xml)| xml)
        .collect();
    let _ = write!(
        own,
        r#"<position val="{}"/><sz val="{}"/>"#,
        properties.shift, properties.size
    );
    if let Some(font) = &properties.font {
        let _ = write!(own, r#"<rFonts ascii="{}"/>"#, escape(font));
    }
    let run = format!("<r><rPr>{own}</rPr>{content}</r>");
    match properties.change {
        None => run,
        Some(Change::Inserted) => format!("<ins>{run}</ins>"),
        Some(Change::Deleted) => "<del/>".into(),
    }
}
