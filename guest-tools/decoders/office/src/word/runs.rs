//! What a Word paragraph holds: runs of text, fields, and the drawings anchored among them.

use super::styles::Look;
use super::{Aside, TRACKED, Writer};
use crate::drawing::{self, equation};
use crate::field::Field;
use crate::xml::{self, Element, number};
use filecell_markup::{Inline, Style, SymbolFont, checkbox, mark};
use roxmltree::Node;
use std::cell::Cell;
use std::mem;

const UNKNOWN_SYMBOLS: &str = "Some symbols of a font that is not known here are shown as U+FFFD.";

/// A paragraph that is being written.
#[derive(Default)]
pub struct Paragraph {
    pub text: Inline,
    /// The text boxes and charts that are anchored in it, which follow it.
    pub floating: Vec<String>,
    /// What its style gives every run.
    base: Look,
    /// Of the link element that is open.
    address: Option<String>,
}

impl Paragraph {
    pub fn new(base: Look) -> Self {
        Self {
            base,
            ..Self::default()
        }
    }
}

/// A field is a begin mark, an instruction, a separator, a result and an end mark, in any runs.
#[derive(Default)]
pub struct OpenField {
    instruction: String,
    /// Known once its result begins.
    field: Option<Field>,
    has_result_text: Cell<bool>,
}

impl Writer<'_> {
    /// Writes the runs below an element, through whatever wraps them.
    pub(super) fn runs(&mut self, parent: Node<'_, '_>, out: &mut Paragraph) {
        for node in parent.children().filter(Node::is_element) {
            match node.name() {
                "r" => {
                    let look = self.document.styles.look(node.child("rPr"), out.base);
                    self.run(node, look, out);
                }
                "oMath" => self.push(
                    &format!("${}$", equation(node)),
                    out.base.object_style(),
                    out,
                ),
                "hyperlink" => {
                    let address = node
                        .relation("id")
                        .and_then(|id| self.relations.address(id));
                    let address = address.map(|address| match node.attr("anchor") {
                        Some(place) if !place.is_empty() => format!("{address}#{place}"),
                        _ => address.into(),
                    });
                    let outer = mem::replace(&mut out.address, address);
                    self.runs(node, out);
                    out.address = outer;
                }
                "fldSimple" => {
                    let instruction = node.attr("instr").unwrap_or_default();

                    self.fields.push(OpenField {
                        instruction: instruction.into(),
                        field: Some(Field::parse(instruction)),
                        ..OpenField::default()
                    });
                    self.runs(node, out);
                    self.end_field(out.base.object_style(), out);
                }
                // A content control that nobody has filled in shows a prompt, which is no value.
                "sdt"
                    if node
                        .child("sdtPr")
                        .is_some_and(|control| control.is_on("showingPlcHdr")) =>
                {
                    let prompt = node
                        .child("sdtContent")
                        .map(|content| content.texts("t").concat());
                    self.push(
                        &mark("not filled in", &prompt.unwrap_or_default()),
                        out.base.object_style(),
                        out,
                    );
                }
                "subDoc" => {
                    let address = node.relation("id").and_then(|id| self.relations.target(id));
                    self.push(
                        &mark("linked document", address.unwrap_or_default()),
                        Style::default(),
                        out,
                    );
                }
                "AlternateContent" => {
                    if let Some(form) = xml::alternative(node) {
                        self.runs(form, out);
                    }
                }
                "del" | "moveFrom" => self.document.notes.add(TRACKED),
                "ins" | "moveTo" => {
                    self.document.notes.add(TRACKED);
                    self.runs(node, out);
                }
                "pPr" | "sdtPr" | "sdtEndPr" => {}
                _ => self.runs(node, out),
            }
        }
    }

    fn run(&mut self, run: Node<'_, '_>, look: Look, out: &mut Paragraph) {
        let style = look.object_style();
        for node in run.children().filter(Node::is_element) {
            let mut refer = |aside: Aside| {
                self.document
                    .refer(aside, node.attr("id").unwrap_or_default())
            };
            let text = match node.name() {
                "tab" | "ptab" => "\t".into(),
                "br" | "cr" => "\n".into(),
                "noBreakHyphen" => "-".into(),
                "footnoteReference" => refer(Aside::Footnote),
                "endnoteReference" => refer(Aside::Endnote),
                "commentReference" => refer(Aside::Comment),
                _ => String::new(),
            };
            self.push(&text, style, out);
            match node.name() {
                "t" => self.push_text(node.text().unwrap_or_default(), look.font(), look, out),
                "sym" => {
                    let code = node
                        .attr("char")
                        .and_then(|code| u32::from_str_radix(code, 16).ok());
                    let symbol = code
                        .and_then(char::from_u32)
                        .unwrap_or(char::REPLACEMENT_CHARACTER);
                    let font = node.attr("font").and_then(SymbolFont::named);
                    self.push_text(&symbol.to_string(), font, look, out);
                }
                "instrText" => {
                    if let Some(open) = self.fields.last_mut() {
                        open.instruction += node.text().unwrap_or_default();
                    }
                }
                "fldChar" => self.field_mark(node, style, out),
                "drawing" | "pict" | "object" | "contentPart" => self.drawing(node, style, out),
                // The reading that stands over a word would split it.
                "ruby" => {
                    if let Some(base) = node.child("rubyBase") {
                        self.runs(base, out);
                    }
                }
                "AlternateContent" => {
                    if let Some(form) = xml::alternative(node) {
                        self.run(form, look, out);
                    }
                }
                _ => {}
            }
        }
    }

    fn push_text(&mut self, text: &str, font: Option<SymbolFont>, look: Look, out: &mut Paragraph) {
        let style = look.text_style(text, !self.is_on_colour && !self.document.has_backdrop);
        match font {
            Some(font) => self.push(&font.text(text), style, out),
            None if text.contains(SymbolFont::is_private) => {
                self.document.notes.add_loss(UNKNOWN_SYMBOLS);
                self.push(
                    &text.replace(SymbolFont::is_private, "\u{FFFD}"),
                    style,
                    out,
                );
            }
            None => self.push(text, style, out),
        }
    }

    fn push(&self, text: &str, mut style: Style, out: &mut Paragraph) {
        let of_field = self.fields.last().and_then(|open| match &open.field {
            Some(Field::Link(address)) => Some(address.as_str()),
            _ => None,
        });
        if let Some(open) = self
            .fields
            .last()
            .filter(|open| open.field.is_some() && !text.is_empty())
        {
            open.has_result_text.set(true);
        }
        style.hidden |= self.is_hidden;
        out.text
            .push_linked(text, style, of_field.or(out.address.as_deref()));
    }

    fn field_mark(&mut self, node: Node<'_, '_>, style: Style, out: &mut Paragraph) {
        match node.attr("fldCharType") {
            Some("begin") => {
                if let Some(value) = node.child("ffData").and_then(form_value) {
                    self.push(value, style, out);
                }
                self.fields.push(OpenField::default());
            }
            Some("separate") => {
                if let Some(open) = self.fields.last_mut() {
                    open.field = Some(Field::parse(&open.instruction));
                }
            }
            _ => self.end_field(style, out),
        }
    }

    fn end_field(&mut self, style: Style, out: &mut Paragraph) {
        if let Some(open) = self.fields.pop()
            && !open.has_result_text.get()
            && let Field::Shows(text) = Field::parse(&open.instruction)
        {
            self.push(&text, style, out);
        }
    }

    /// Marks a drawing where it stands. The text in it follows the paragraph.
    fn drawing(&mut self, node: Node<'_, '_>, mut style: Style, out: &mut Paragraph) {
        let about = node.descendants_named("docPr").next();
        style.hidden |= about.is_some_and(|about| xml::is_true(about.attr("hidden")));
        if let Some(text) = drawing::object_mark(node, about, &mut self.document.notes) {
            let link = about.and_then(|about| about.child("hlinkClick")?.relation("id"));
            let address = link
                .and_then(|id| self.relations.address(id))
                .map(String::from);
            let outer = out.address.clone();
            out.address = address.or(outer.clone());
            self.push(&text, style, out);
            out.address = outer;
        }
        let was_on_colour = mem::replace(&mut self.is_on_colour, true);
        let was_hidden = self.is_hidden;
        self.is_hidden |= style.hidden;
        self.drawing_texts(node, &mut out.floating);
        (self.is_on_colour, self.is_hidden) = (was_on_colour, was_hidden);
    }

    fn drawing_texts(&mut self, parent: Node<'_, '_>, texts: &mut Vec<String>) {
        for node in parent.children().filter(Node::is_element) {
            match node.name() {
                "txbxContent" => texts.push(self.text_of(node)),
                // WordArt, which is how a watermark such as DRAFT is stored.
                "textpath" => texts.extend(node.attr("string").map(String::from)),
                "chart" | "relIds" => {
                    texts.push(drawing::linked(
                        node,
                        self.package,
                        self.relations,
                        &mut self.document.notes,
                    ));
                }
                "Fallback" => {}
                _ => self.drawing_texts(node, texts),
            }
        }
    }
}

/// The state of a tick box or the choice of a drop-down list, neither of which is stored as text.
fn form_value<'a>(data: Node<'a, '_>) -> Option<&'a str> {
    if let Some(tick) = data.child("checkBox") {
        return Some(checkbox(
            tick.switch("checked").unwrap_or(tick.is_on("default")),
        ));
    }
    let list = data.child("ddList")?;
    let choice = number(list.value("result").or(list.value("default")));
    list.children_named("listEntry")
        .nth(choice.unwrap_or(0))?
        .attr("val")
}
