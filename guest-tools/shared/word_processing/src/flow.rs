//! The runs of a paragraph, and the fields that they are in.

use crate::field::Field;
use crate::look::Look;
use filecell_document::{Blocks, Change, Notice, Notices, Style, SymbolFont, Text};
use filecell_office::review::Quotes;
use std::rc::Rc;

/// A paragraph that is being read.
#[derive(Default)]
pub struct Paragraph {
    pub(crate) text: Text,
    /// The text boxes and charts that are anchored in it, which follow it.
    pub floating: Blocks,
    /// Of the link that is open.
    pub address: Option<String>,
}

/// One flow of text, such as the body or a footnote.
#[derive(Default)]
pub struct Flow {
    /// There may be a colour or a picture behind the text, on which white can be read.
    pub is_on_colour: bool,
    /// In a text box that is hidden.
    pub is_hidden: bool,
    /// The tracked change that the next runs are part of.
    pub change: Option<Rc<Change>>,
    pub quotes: Quotes,
    /// Those that have begun and not ended, which can be in an earlier paragraph.
    fields: Vec<OpenField>,
}

/// A field is a begin mark, an instruction, a separator, a result and an end mark, in any runs.
#[derive(Default)]
struct OpenField {
    instruction: String,
    /// Known once its result begins.
    field: Option<Field>,
    has_result_text: bool,
}

impl Flow {
    pub fn new(is_on_colour: bool) -> Self {
        Self {
            is_on_colour,
            ..Self::default()
        }
    }

    /// Adds words in a run's font, colour and size.
    pub fn add_words(
        &mut self,
        words: &str,
        look: Look,
        out: &mut Paragraph,
        notices: &mut Notices,
    ) {
        let style = look.text_style(words, !self.is_on_colour);
        match look.font() {
            Some(font) => self.add_sign(&font.text(words), style, out),
            None if words.contains(SymbolFont::is_private) => {
                notices.add(Notice::UnknownSymbols);
                self.add_sign(
                    &words.replace(SymbolFont::is_private, "\u{FFFD}"),
                    style,
                    out,
                );
            }
            None => self.add_sign(words, style, out),
        }
    }

    /// Adds what no font changes, such as a line break or a tick box.
    pub fn add_sign(&mut self, sign: &str, mut style: Style, out: &mut Paragraph) {
        self.quotes.add(sign, self.change.as_deref());
        if self.change.is_some() && !sign.is_empty() {
            self.add_object(sign, style, out);
        } else if !sign.is_empty() {
            style.hidden |= self.is_hidden;
            out.text.push_linked(
                sign,
                style,
                self.result_address().or(out.address.as_deref()),
            );
        }
    }

    pub fn add_object(&mut self, object: impl Into<Text>, mut style: Style, out: &mut Paragraph) {
        style.hidden |= self.is_hidden;
        let mut text: Text = object.into();
        if let Some(change) = &self.change {
            text.track(change);
        }
        out.text.add(
            text,
            style,
            self.result_address().or(out.address.as_deref()),
        );
    }

    /// Notes that the open field has a result, and gives its address if it is a link.
    fn result_address(&mut self) -> Option<&str> {
        let open = self.fields.last_mut()?;
        open.has_result_text |= open.field.is_some();
        match &open.field {
            Some(Field::Link(address)) => Some(address),
            _ => None,
        }
    }

    pub fn begin_field(&mut self) {
        self.fields.push(OpenField::default());
    }

    pub fn add_instruction(&mut self, part: &str) {
        if let Some(open) = self.fields.last_mut() {
            open.instruction += part;
        }
    }

    pub fn begin_result(&mut self) {
        if let Some(open) = self.fields.last_mut() {
            open.field = Some(Field::parse(&open.instruction));
        }
    }

    pub fn end_field(&mut self, style: Style, out: &mut Paragraph) {
        if let Some(open) = self.fields.pop()
            && !open.has_result_text
            && let Field::Shows(text) = Field::parse(&open.instruction)
            && !text.plain().is_empty()
        {
            self.add_object(text, style, out);
        }
    }
}
