//! XML that is too large for a tree, walked once from start to end by local names.

use crate::xml;
use filecell_decoder_contract::DecodeError;
use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use std::borrow::Cow;
use std::io::BufRead;

/// Callers recurse with the elements, so this bounds their stack.
const MAX_DEPTH: usize = 200;

/// An element that has been opened.
pub struct Tag {
    start: BytesStart<'static>,
    depth: usize,
}

impl Tag {
    pub fn name(&self) -> &str {
        self.start.local_name().into_inner()
    }

    /// Each attribute's local name and value.
    pub fn attrs(&self) -> impl Iterator<Item = (&str, Cow<'_, str>)> {
        let mut attributes = self.start.attributes();
        attributes.with_checks(false);
        attributes.map_while(Result::ok).map(|attribute| {
            let value = attribute.normalized_value(XmlVersion::Implicit1_0);
            (
                attribute.key.local_name().into_inner(),
                value.unwrap_or(attribute.value),
            )
        })
    }

    pub fn attr(&self, name: &str) -> Option<Cow<'_, str>> {
        self.attrs()
            .find(|(own, _)| *own == name)
            .map(|(_, value)| value)
    }

    pub fn number<T: std::str::FromStr>(&self, name: &str) -> Option<T> {
        xml::number(self.attr(name).as_deref())
    }

    pub fn is(&self, name: &str, value: &str) -> bool {
        self.attr(name).is_some_and(|own| own == value)
    }

    pub fn is_true(&self, name: &str) -> bool {
        xml::is_true(self.attr(name).as_deref())
    }
}

pub enum Content {
    Element(Tag),
    Text(String),
}

pub struct XmlStream<'a> {
    reader: Reader<&'a mut dyn BufRead>,
    buffer: Vec<u8>,
    /// How many elements are open.
    depth: usize,
    /// For errors.
    part: &'a str,
}

impl<'a> XmlStream<'a> {
    pub fn new(bytes: &'a mut dyn BufRead, part: &'a str) -> Self {
        let mut reader = Reader::from_reader(bytes);
        reader.config_mut().expand_empty_elements = true;
        Self {
            reader,
            buffer: Vec::new(),
            depth: 0,
            part,
        }
    }

    pub fn root(&mut self) -> Result<Tag, DecodeError> {
        loop {
            if let Some(Content::Element(root)) = self.next_at(0)? {
                return Ok(root);
            }
        }
    }

    /// The next element or piece of text directly in `parent`, or `None` at its end. Whatever the
    /// caller left unread of the child before is skipped.
    pub fn content(&mut self, parent: &Tag) -> Result<Option<Content>, DecodeError> {
        self.next_at(parent.depth)
    }

    /// As [`Self::content`], for elements only.
    pub fn child(&mut self, parent: &Tag) -> Result<Option<Tag>, DecodeError> {
        while let Some(content) = self.content(parent)? {
            if let Content::Element(tag) = content {
                return Ok(Some(tag));
            }
        }
        Ok(None)
    }

    /// The text directly in an element.
    pub fn text(&mut self, parent: &Tag) -> Result<String, DecodeError> {
        let mut whole = String::new();
        while let Some(content) = self.content(parent)? {
            match content {
                Content::Text(text) if whole.is_empty() => whole = text,
                Content::Text(text) => whole += &text,
                Content::Element(_) => {}
            }
        }
        Ok(whole)
    }

    fn next_at(&mut self, depth: usize) -> Result<Option<Content>, DecodeError> {
        while self.depth >= depth {
            self.buffer.clear();
            let is_wanted = self.depth == depth;
            let text = match self.reader.read_event_into(&mut self.buffer) {
                Ok(Event::Start(start)) if self.depth < MAX_DEPTH => {
                    self.depth += 1;
                    if !is_wanted {
                        continue;
                    }
                    return Ok(Some(Content::Element(Tag {
                        start: start.into_owned(),
                        depth: self.depth,
                    })));
                }
                Ok(Event::End(_)) => {
                    self.depth = self.depth.saturating_sub(1);
                    continue;
                }
                Ok(Event::Start(_) | Event::Eof) | Err(_) => return Err(xml::invalid(self.part)),
                Ok(Event::Text(text)) if is_wanted => text.xml10_content().into_owned(),
                Ok(Event::CData(text)) if is_wanted => text.xml10_content().into_owned(),
                Ok(Event::GeneralRef(entity)) if is_wanted => match entity.resolve_char_ref() {
                    Ok(Some(character)) => character.into(),
                    _ => resolve_predefined_entity(&entity)
                        .unwrap_or("\u{FFFD}")
                        .into(),
                },
                Ok(_) => continue,
            };
            return Ok(Some(Content::Text(text)));
        }
        Ok(None)
    }
}
