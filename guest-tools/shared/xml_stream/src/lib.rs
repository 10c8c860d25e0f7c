//! XML that is too large for a tree, walked once from start to end by local names.
//!
//! It is a crate of its own so that it is built for speed, while the Office decoder is built for size.
//! Parts that are small, and are looked at out of order, are parsed into a tree by roxmltree instead.

#[cfg(test)]
mod tests;
mod token;

use filecell_decoder_sdk::{DecodeError, corrupt, memory};
use std::borrow::Cow;
use std::io::BufRead;
use std::ops::Range;
use std::rc::Rc;
use std::str::FromStr;
use token::Kind;

/// Callers recurse with the elements, so this bounds their stack.
const MAX_DEPTH: usize = 200;

pub fn invalid(part: &str) -> DecodeError {
    corrupt(format!("its part {part} is not valid XML"))
}

/// Whether an attribute that is a switch says yes.
pub fn is_true(value: Option<&str>) -> bool {
    matches!(value, Some("1" | "true" | "on"))
}

pub fn number<T: FromStr>(text: Option<&str>) -> Option<T> {
    text?.trim_ascii().parse().ok()
}

/// An element that has been opened.
pub struct Tag {
    /// The stream's window when the tag was read. Sharing it spares each tag a copy.
    window: Rc<String>,
    local_name: Range<usize>,
    end: usize,
    depth: usize,
}

impl Tag {
    pub fn name(&self) -> &str {
        &self.window[self.local_name.clone()]
    }

    /// Each attribute's local name and value.
    pub fn attrs(&self) -> Attributes<'_> {
        Attributes(&self.window[self.local_name.end..self.end])
    }

    pub fn attr(&self, name: &str) -> Option<Cow<'_, str>> {
        self.attrs()
            .find(|(own, _)| *own == name)
            .map(|(_, value)| value)
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Option<T> {
        number(self.attr(name).as_deref())
    }

    pub fn is(&self, name: &str, value: &str) -> bool {
        self.attr(name).is_some_and(|own| own == value)
    }

    pub fn is_true(&self, name: &str) -> bool {
        is_true(self.attr(name).as_deref())
    }
}

pub struct Attributes<'a>(&'a str);

impl<'a> Iterator for Attributes<'a> {
    type Item = (&'a str, Cow<'a, str>);

    fn next(&mut self) -> Option<Self::Item> {
        let (name, value) = token::attribute(&mut self.0)?;
        if token::is_plain(value) {
            return Some((name, value.into()));
        }
        let spaced = token::with_line_feeds(value).replace(['\n', '\t'], " ");
        Some((name, token::unescape(spaced).into()))
    }
}

pub enum Content {
    Element(Tag),
    Text(String),
}

pub struct XmlStream<'a> {
    bytes: &'a mut dyn BufRead,
    decoder: encoding_rs::Decoder,
    /// The part of the text that is being read, and how far.
    window: Rc<String>,
    position: usize,
    /// A hash of each open element's name, to check its end tag by.
    open: Vec<u32>,
    /// The last of those was an empty element.
    is_closing: bool,
    /// For errors.
    part: &'a str,
}

impl<'a> XmlStream<'a> {
    /// `bytes` are in UTF-8, or in UTF-16 with a byte order mark.
    pub fn new(bytes: &'a mut dyn BufRead, part: &'a str) -> Self {
        Self {
            bytes,
            decoder: encoding_rs::UTF_8.new_decoder(),
            window: Rc::default(),
            position: 0,
            open: Vec::new(),
            is_closing: false,
            part,
        }
    }

    pub fn root(&mut self) -> Result<Tag, DecodeError> {
        self.next_at(0, None)?.ok_or_else(|| invalid(self.part))
    }

    /// The next element directly in `parent`, or `None` at its end. Whatever the caller left unread
    /// of the child before is skipped.
    pub fn child(&mut self, parent: &Tag) -> Result<Option<Tag>, DecodeError> {
        self.next_at(parent.depth, None)
    }

    /// As [`Self::child`], with the text between the elements.
    pub fn content(&mut self, parent: &Tag) -> Result<Option<Content>, DecodeError> {
        let mut text = String::new();
        while text.is_empty() && self.open.len() >= parent.depth {
            if let Some(tag) = self.step(parent.depth, Some(&mut text))? {
                return Ok(Some(Content::Element(tag)));
            }
        }
        Ok((!text.is_empty()).then_some(Content::Text(text)))
    }

    /// The text directly in an element.
    pub fn text(&mut self, parent: &Tag) -> Result<String, DecodeError> {
        let mut text = String::new();
        self.append_text(parent, &mut text).map(|()| text)
    }

    /// As [`Self::text`], for a caller that reuses a string.
    pub fn append_text(&mut self, parent: &Tag, text: &mut String) -> Result<(), DecodeError> {
        while self.next_at(parent.depth, Some(text))?.is_some() {}
        Ok(())
    }

    fn next_at(
        &mut self,
        depth: usize,
        mut text: Option<&mut String>,
    ) -> Result<Option<Tag>, DecodeError> {
        while self.open.len() >= depth {
            if let Some(tag) = self.step(depth, text.as_deref_mut())? {
                return Ok(Some(tag));
            }
        }
        Ok(None)
    }

    /// Reads one token. If it stands at `depth`, an element is given, and text is added to `text`.
    #[inline(always)]
    fn step(
        &mut self,
        depth: usize,
        text: Option<&mut String>,
    ) -> Result<Option<Tag>, DecodeError> {
        if std::mem::take(&mut self.is_closing) {
            self.open.pop();
            return Ok(None);
        }
        let (kind, length) = loop {
            match token::next(&self.window[self.position..]) {
                Some(token) => break token,
                None => self.move_window()?,
            }
        };
        let (start, is_wanted) = (self.position, self.open.len() == depth);
        self.position += length;
        let token = &self.window[start..self.position];
        match (kind, text.filter(|_| is_wanted)) {
            (Kind::Start | Kind::Empty, _) if self.open.len() < MAX_DEPTH => {
                let (local, end) = token::name(&token[1..]);
                self.open.push(hash(&token[1..=end]));
                self.is_closing = matches!(kind, Kind::Empty);
                return Ok(is_wanted.then(|| Tag {
                    window: self.window.clone(),
                    local_name: start + 1 + local..start + 1 + end,
                    end: self.position,
                    depth: depth + 1,
                }));
            }
            (Kind::End, _)
                if self.open.pop() == Some(hash(token[2..length - 1].trim_ascii_end())) => {}
            (Kind::Start | Kind::Empty | Kind::End, _) => return Err(invalid(self.part)),
            (Kind::Text, Some(text)) if token::is_plain(token) => *text += token,
            (Kind::Text, Some(text)) => *text += &token::unescape(token::with_line_feeds(token)),
            (Kind::CData, Some(text)) => {
                *text += &token::with_line_feeds(&token["<![CDATA[".len()..length - "]]>".len()])
            }
            _ => {}
        }
        Ok(None)
    }

    /// Keeps the token that the window cuts through, and adds at least as much again, so that a long
    /// one is not scanned many times over.
    #[cold]
    fn move_window(&mut self) -> Result<(), DecodeError> {
        let mut window = self.window[self.position..].to_owned();
        let kept = window.len();
        // Reading a token takes several times its length.
        if kept as u64 > memory() / 6 {
            let detail = format!("its part {} has a text of over {kept} bytes", self.part);
            return Err(DecodeError::TooLarge(detail));
        }
        while window.len() <= 2 * kept
            && let Ok(bytes @ [_, ..]) = self.bytes.fill_buf()
        {
            window.reserve(
                self.decoder
                    .max_utf8_buffer_length(bytes.len())
                    .unwrap_or(0),
            );
            let (_, read, _) = self.decoder.decode_to_string(bytes, &mut window, false);
            self.bytes.consume(read);
        }
        if window.len() == kept {
            return Err(invalid(self.part));
        }
        (self.window, self.position) = (window.into(), 0);
        Ok(())
    }
}

fn hash(name: &str) -> u32 {
    name.bytes().fold(0, |hash, byte| {
        hash.wrapping_mul(257).wrapping_add(byte.into())
    })
}
