//! A file's text, held so that what is not replaced is stored again byte for byte.

use encoding_rs::{Encoding, UTF_16LE};
use filecell_paging::text;
use filecell_sdk::{Error, Excess, File};
use memchr::{memchr, memchr_iter, memmem, memrchr};
use std::borrow::Cow;
use std::ops::Range;

/// More than an error lists.
const ENOUGH_MATCHES: usize = 1000;

#[derive(Clone, PartialEq)]
pub struct Buffer {
    path: String,
    bom: Vec<u8>,
    encoding: &'static Encoding,
    /// The stored bytes, valid UTF-8 or not; for UTF-16, the text as UTF-8.
    body: Vec<u8>,
}

impl Buffer {
    pub fn read(file: &File, most: u64) -> Result<Self, Error> {
        if file.size() > most {
            return Err(too_large(file.path(), most, Some(file.size())));
        }
        let mut bom = file.read_all(most)?;
        let (encoding, bom_length) = text::encoding_of(&bom, None)?;
        if text::is_binary(&bom, encoding) || bom.starts_with(b"%PDF-") {
            return Err(Error::unsupported(file.path(), "it is not a text file"));
        }
        let mut body = bom.split_off(bom_length);
        bom.shrink_to_fit();
        if text::is_wide(encoding) {
            let text = encoding.decode_without_bom_handling_and_without_replacement(&body);
            body = text
                .ok_or_else(|| {
                    Error::corrupt(
                        file.path(),
                        "its UTF-16 is not valid, and an edit would lose the bad bytes",
                    )
                })?
                .into_owned()
                .into();
        }
        Ok(Self {
            path: file.path().into(),
            bom,
            encoding,
            body,
        })
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }

    pub fn stored(&self) -> Vec<u8> {
        let mut stored = self.bom.clone();
        if text::is_wide(self.encoding) {
            let bytes = if self.encoding == UTF_16LE {
                u16::to_le_bytes
            } else {
                u16::to_be_bytes
            };
            stored.extend(self.text().encode_utf16().flat_map(bytes));
        } else {
            stored.extend(&self.body);
        }
        stored
    }

    /// Whether `text` can go in without mixing two encodings in one file.
    pub fn accepts(&self, text: &str) -> bool {
        text.is_ascii() || str::from_utf8(&self.body).is_ok()
    }

    /// In Shift_JIS, GBK and Big5, a byte that looks like ASCII can be the second half of a character.
    pub fn may_split_a_character(&self, found: &[Range<usize>]) -> bool {
        let is_doubtful = |place: &Range<usize>| {
            matches!(
                self.body.get(place.start.wrapping_sub(1)..=place.start),
                Some([0x81..=0xff, b'0'..=b'9' | b'@'..=b'~'])
            )
        };
        found.iter().any(is_doubtful) && str::from_utf8(&self.body).is_err()
    }

    /// Where `wanted` is, with either line ending standing for the other. Unless `all` are to be
    /// replaced, overlapping places count too: `aa` is not unique in `aaa`.
    pub fn find(&self, wanted: &str, all: bool) -> Vec<Range<usize>> {
        let wanted = wanted.replace("\r\n", "\n");
        // The place of each line feed that lost its carriage return, in the text that is searched.
        let mut shortened = Vec::new();
        let mut plain = Vec::with_capacity(self.body.len());
        let mut copied = 0;
        for at in memmem::find_iter(&self.body, b"\r\n") {
            plain.extend(&self.body[copied..at]);
            shortened.push(plain.len());
            copied = at + 1;
        }
        plain.extend(&self.body[copied..]);
        let stored = |at: usize| at + shortened.partition_point(|feed| *feed < at);
        let finder = memmem::Finder::new(&wanted);
        let (mut found, mut from) = (Vec::new(), 0);
        while let Some(at) = finder.find(&plain[from..]).map(|at| from + at) {
            found.push(stored(at)..stored(at + wanted.len()));
            from = at + if all { wanted.len() } else { 1 };
            if !all && found.len() == ENOUGH_MATCHES {
                break;
            }
        }
        found
    }

    pub fn lines_of(&self, found: &[Range<usize>]) -> Vec<u64> {
        let (mut line, mut counted) = (1, 0);
        let line_of = |place: &Range<usize>| {
            line += memchr_iter(b'\n', &self.body[counted..place.start]).count() as u64;
            counted = place.start;
            line
        };
        found.iter().map(line_of).collect()
    }

    /// The new lines take the endings of the lines that they replace, and further ones the ending
    /// of the line that they stand in.
    pub fn replace(
        &mut self,
        found: &[Range<usize>],
        new_text: &str,
        most: u64,
    ) -> Result<(), Error> {
        let own_ending: &[u8] = if new_text.contains("\r\n") {
            b"\r\n"
        } else {
            b"\n"
        };
        let new_text = new_text.replace("\r\n", "\n");
        let last_feed = memrchr(b'\n', &self.body);
        let ending = |feed: usize| {
            if self.body[..feed].ends_with(b"\r") {
                &b"\r\n"[..]
            } else {
                b"\n"
            }
        };
        let mut body = Vec::with_capacity(self.body.len());
        let (mut copied, mut feed_ahead) = (0, memchr(b'\n', &self.body));
        for place in found {
            body.extend(&self.body[copied..place.start]);
            if feed_ahead.is_some_and(|feed| feed < place.start) {
                feed_ahead = memchr(b'\n', &self.body[place.start..]).map(|at| place.start + at);
            }
            let mut replaced_feeds =
                memchr_iter(b'\n', &self.body[place.clone()]).map(|at| place.start + at);
            for (index, line) in new_text.split('\n').enumerate() {
                if index > 0 {
                    body.extend(
                        replaced_feeds
                            .next()
                            .or(feed_ahead)
                            .or(last_feed)
                            .map_or(own_ending, ending),
                    );
                }
                body.extend(line.as_bytes());
            }
            copied = place.end;
            // UTF-16 can be a third smaller than this UTF-8; the host judges the exact size.
            if body.len() as u64 > most.saturating_add(most / 2) {
                return Err(too_large(&self.path, most, None));
            }
        }
        body.extend(&self.body[copied..]);
        self.body = body;
        Ok(())
    }
}

fn too_large(path: &str, allowed: u64, actual: Option<u64>) -> Error {
    Error::TooLarge(Excess {
        path: path.into(),
        limit: "write".into(),
        allowed,
        actual,
    })
}
