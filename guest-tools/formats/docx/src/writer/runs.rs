//! What a paragraph holds: runs of text, fields, and the drawings anchored among them.

use super::Writer;
use filecell_document::{Blocks, NoteKind, ObjectKind, Style, SymbolFont, Text, checkbox};
use filecell_office::drawing::{self, equation};
use filecell_office::xml::{self, Element, number};
use filecell_word_processing::{Look, Paragraph};
use roxmltree::Node;
use std::mem;

impl Writer<'_> {
    /// Adds the runs below an element, through whatever wraps them. `base` is what the paragraph's
    /// style gives every run.
    pub(super) fn runs(&mut self, parent: Node<'_, '_>, base: Look, out: &mut Paragraph) {
        let style = base.object_style();
        for node in parent.children().filter(Node::is_element) {
            match node.name() {
                "r" => self.run(node, self.styles.look(node.child("rPr"), base), base, out),
                "oMath" => self.flow.add_object(equation(node), style, out),
                "hyperlink" => {
                    let address = node
                        .relation("id")
                        .and_then(|id| self.relations.address(id));
                    let address = address.map(|address| match node.attr("anchor") {
                        Some(place) if !place.is_empty() => format!("{address}#{place}"),
                        _ => address.into(),
                    });
                    let outer = mem::replace(&mut out.address, address);
                    self.runs(node, base, out);
                    out.address = outer;
                }
                "fldSimple" => {
                    self.flow.begin_field();
                    self.flow
                        .add_instruction(node.attr("instr").unwrap_or_default());
                    self.flow.begin_result();
                    self.runs(node, base, out);
                    self.flow.end_field(style, out);
                }
                // A content control that nobody has filled in shows a prompt, which is no value.
                "sdt"
                    if node
                        .child("sdtPr")
                        .is_some_and(|control| control.is_on("showingPlcHdr"))
                        && !node
                            .descendants()
                            .any(|text| self.fresh_texts.contains_key(&text.id())) =>
                {
                    let prompt = node
                        .child("sdtContent")
                        .map(|content| content.texts("t").concat());
                    let object = ObjectKind::NotFilledIn.with(prompt.unwrap_or_default());
                    self.flow.add_object(object, style, out);
                }
                "subDoc" => {
                    let address = node.relation("id").and_then(|id| self.relations.target(id));
                    let object = ObjectKind::LinkedDocument.with(address.unwrap_or_default());
                    self.flow.add_object(object, Style::default(), out);
                }
                "AlternateContent" => {
                    if let Some(form) = xml::alternative(node) {
                        self.runs(form, base, out);
                    }
                }
                "commentRangeStart" | "commentRangeEnd" => self.comment_range(node),
                "pPr" | "sdtPr" | "sdtEndPr" => {}
                _ => self.tracking(Some(node), |writer| writer.runs(node, base, out)),
            }
        }
    }

    fn run(&mut self, run: Node<'_, '_>, look: Look, base: Look, out: &mut Paragraph) {
        let style = look.object_style();
        for node in run.children().filter(Node::is_element) {
            let notices = &mut self.document.notices;
            match node.name() {
                "t" | "delText" => {
                    let text = self
                        .fresh_texts
                        .get(&node.id())
                        .map(String::as_str)
                        .or(node.text());
                    self.flow
                        .add_words(text.unwrap_or_default(), look, out, notices)
                }
                "tab" | "ptab" => self.flow.add_sign("\t", style, out),
                "br" | "cr" => self.flow.add_sign("\n", style, out),
                "noBreakHyphen" => self.flow.add_sign("-", style, out),
                "footnoteReference" => self.reference(NoteKind::Footnote, node, style, out),
                "endnoteReference" => self.reference(NoteKind::Endnote, node, style, out),
                "commentReference" => self.reference(NoteKind::Comment, node, style, out),
                "sym" => {
                    let code = node
                        .attr("char")
                        .and_then(|code| u32::from_str_radix(code, 16).ok());
                    let symbol = code
                        .and_then(char::from_u32)
                        .unwrap_or(char::REPLACEMENT_CHARACTER);
                    let font = Some(node.attr("font").and_then(SymbolFont::named));
                    self.flow
                        .add_words(&symbol.to_string(), Look { font, ..look }, out, notices);
                }
                "instrText" | "delInstrText" => {
                    self.flow.add_instruction(node.text().unwrap_or_default())
                }
                "fldChar" => self.field_mark(node, style, out),
                "drawing" | "pict" | "object" | "contentPart" => self.drawing(node, style, out),
                // The reading that stands over a word would split it.
                "ruby" => {
                    if let Some(words) = node.child("rubyBase") {
                        self.runs(words, base, out);
                    }
                }
                "AlternateContent" => {
                    if let Some(form) = xml::alternative(node) {
                        self.run(form, look, base, out);
                    }
                }
                _ => {}
            }
        }
    }

    fn reference(&mut self, kind: NoteKind, node: Node<'_, '_>, style: Style, out: &mut Paragraph) {
        let reference = self
            .document
            .refer(kind, node.attr("id").unwrap_or_default());
        self.flow.add_object(reference, style, out);
    }

    fn field_mark(&mut self, node: Node<'_, '_>, style: Style, out: &mut Paragraph) {
        match node.attr("fldCharType") {
            Some("begin") => {
                if let Some(value) = node.child("ffData").and_then(form_value) {
                    self.flow.add_sign(value, style, out);
                }
                self.flow.begin_field();
            }
            Some("separate") => self.flow.begin_result(),
            _ => self.flow.end_field(style, out),
        }
    }

    /// Marks a drawing where it stands. The text in it follows the paragraph.
    fn drawing(&mut self, node: Node<'_, '_>, mut style: Style, out: &mut Paragraph) {
        let about = node.descendants_named("docPr").next();
        style.hidden |= about.is_some_and(|about| xml::is_true(about.attr("hidden")));
        if let Some(object) = drawing::object(node, about, &mut self.document.notices) {
            let link = about.and_then(|about| about.child("hlinkClick")?.relation("id"));
            let address = link.and_then(|id| self.relations.address(id));
            self.flow
                .add_object(Text::styled(object, Style::default(), address), style, out);
        }
        let outer = (self.flow.is_on_colour, self.flow.is_hidden);
        self.flow.is_on_colour = true;
        self.flow.is_hidden |= style.hidden;
        self.drawing_texts(node, &mut out.floating);
        (self.flow.is_on_colour, self.flow.is_hidden) = outer;
    }

    fn drawing_texts(&mut self, parent: Node<'_, '_>, out: &mut Blocks) {
        for node in parent.children().filter(Node::is_element) {
            match node.name() {
                "txbxContent" => out.group(self.content_of(node)),
                // WordArt, which is how a watermark such as DRAFT is stored.
                "textpath" => out.paragraph(node.attr("string").unwrap_or_default()),
                "chart" | "relIds" => {
                    out.group(drawing::linked(
                        node,
                        self.package,
                        self.relations,
                        &mut self.document.notices,
                    ));
                }
                "Fallback" => {}
                _ => self.drawing_texts(node, out),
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
