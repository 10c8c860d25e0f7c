//! A file's text, held so that what is not replaced is stored again byte for byte.

use encoding_rs::Encoding;
use filecell_paging::{kinds, text};
use filecell_sdk::{Error, File};
use memchr::{memchr, memchr_iter, memmem, memrchr};
use std::borrow::Cow;
use std::ops::Range;

/// More than an error lists.
const MAX_MATCHES: usize = 1000;

/// A text file that is being edited.
#[derive(Clone, PartialEq)]
pub struct Buffer {
    path: String,
    bom: Vec<u8>,
    encoding: &'static Encoding,
    /// The stored bytes, valid UTF-8 or not; for UTF-16, the text as UTF-8.
    body: Vec<u8>,
}

impl Buffer {
    pub fn read(file: &File) -> Result<Self, Error> {
        Self::from_bytes(file.path(), kinds::read_to_change(file)?)
    }

    fn from_bytes(path: &str, mut stored: Vec<u8>) -> Result<Self, Error> {
        if !kinds::starts_as_text(&stored[..stored.len().min(text::SNIFF_BYTES)]) {
            return Err(Error::unsupported(
                path,
                "it is not a plain text file, so it cannot be edited",
            ));
        }
        let (encoding, bom_length) = text::encoding_by_bom(&stored);
        let bom = stored.drain(..bom_length).collect();
        let mut body = stored;
        if text::is_utf16(encoding) {
            let Some(text) = encoding.decode_without_bom_handling_and_without_replacement(&body)
            else {
                let detail = "its UTF-16 is not valid, and an edit would lose the bad bytes";
                return Err(Error::corrupt(path, detail));
            };
            body = text.into_owned().into();
        }
        Ok(Self {
            path: path.into(),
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

    /// The bytes to write, in the file's own encoding.
    pub fn stored(&self) -> Vec<u8> {
        let mut stored = self.bom.clone();
        if text::is_utf16(self.encoding) {
            stored.extend(&*text::encode(&self.text(), self.encoding));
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
        let is_doubtful = |range: &Range<usize>| {
            matches!(
                self.body.get(range.start.wrapping_sub(1)..=range.start),
                Some([0x81..=0xff, b'0'..=b'9' | b'@'..=b'~'])
            )
        };
        found.iter().any(is_doubtful) && str::from_utf8(&self.body).is_err()
    }

    /// Where `wanted` is, with either line ending standing for the other. Unless `all` are to be
    /// replaced, overlapping places count too: `aa` is not unique in `aaa`.
    pub fn find(&self, wanted: &str, all: bool) -> Vec<Range<usize>> {
        let wanted = wanted.replace("\r\n", "\n");
        // The offset of each line feed that lost its carriage return, in the text that is searched.
        let mut crlf_offsets = Vec::new();
        let mut plain = Vec::with_capacity(self.body.len());
        let mut copied = 0;
        for at in memmem::find_iter(&self.body, b"\r\n") {
            plain.extend(&self.body[copied..at]);
            crlf_offsets.push(plain.len());
            copied = at + 1;
        }
        plain.extend(&self.body[copied..]);
        let stored = |at: usize| at + crlf_offsets.partition_point(|feed| *feed < at);
        let finder = memmem::Finder::new(&wanted);
        let (mut found, mut from) = (Vec::new(), 0);
        while let Some(at) = finder.find(&plain[from..]).map(|at| from + at) {
            found.push(stored(at)..stored(at + wanted.len()));
            from = at + if all { wanted.len() } else { 1 };
            if !all && found.len() == MAX_MATCHES {
                break;
            }
        }
        found
    }

    /// The line, from 1, on which each match starts.
    pub fn lines_of(&self, found: &[Range<usize>]) -> Vec<u64> {
        let (mut line, mut counted) = (1, 0);
        let line_of = |range: &Range<usize>| {
            line += memchr_iter(b'\n', &self.body[counted..range.start]).count() as u64;
            counted = range.start;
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
        max_bytes: u64,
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
        let (mut copied, mut next_feed) = (0, memchr(b'\n', &self.body));
        for range in found {
            body.extend(&self.body[copied..range.start]);
            if next_feed.is_some_and(|feed| feed < range.start) {
                next_feed = memchr(b'\n', &self.body[range.start..]).map(|at| range.start + at);
            }
            let mut replaced_feeds =
                memchr_iter(b'\n', &self.body[range.clone()]).map(|at| range.start + at);
            for (index, line) in new_text.split('\n').enumerate() {
                if index > 0 {
                    body.extend(
                        replaced_feeds
                            .next()
                            .or(next_feed)
                            .or(last_feed)
                            .map_or(own_ending, ending),
                    );
                }
                body.extend(line.as_bytes());
            }
            copied = range.end;
            // UTF-16 can be a third smaller than this UTF-8; the host judges the exact size.
            if body.len() as u64 > max_bytes.saturating_add(max_bytes / 2) {
                return Err(kinds::past_write_limit(&self.path, max_bytes, None));
            }
        }
        body.extend(&self.body[copied..]);
        self.body = body;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn buffer(stored: &[u8]) -> Buffer {
        Buffer::from_bytes("a", stored.into()).unwrap()
    }

    #[test]
    fn what_is_not_replaced_is_stored_as_it_was() {
        let cases: [(&[u8], &str, &str, &[u8]); 8] = [
            (b"a b a", "a", "c", b"c b c"),
            (b"aaa", "aa", "b", b"ba"),
            (b"a\r\nb\r\n", "a\nb", "x\ny\nz", b"x\r\ny\r\nz\r\n"),
            (b"a\nb\r\nc", "a\r\nb\nc", "1\n2\n3", b"1\n2\r\n3"),
            (b"a", "a", "x\r\ny", b"x\r\ny"),
            (b"\xef\xbb\xbfa", "a", "b", b"\xef\xbb\xbfb"),
            (b"\xff\xfea\0", "a", "\u{e4}", b"\xff\xfe\xe4\0"),
            (b"M\xe4rz a", " a", " b", b"M\xe4rz b"),
        ];
        for (before, old, new, after) in cases {
            let mut buffer = buffer(before);
            buffer.replace(&buffer.find(old, true), new, 100).unwrap();
            assert_eq!(
                buffer.stored(),
                after,
                "{old:?} in {}",
                before.escape_ascii()
            );
        }
    }

    #[test]
    fn overlapping_matches_make_a_text_ambiguous() {
        let buffer = buffer(b"x\r\naaa\r\naa");
        assert_eq!(buffer.lines_of(&buffer.find("aa", false)), [2, 2, 3]);
    }

    #[test]
    fn a_legacy_encoding_is_neither_mixed_nor_split() {
        // In Shift_JIS, the second byte of this character is a backslash.
        let legacy = buffer(b"\x95\\ a");
        assert!(legacy.accepts("b") && !legacy.accepts("\u{e4}"));
        assert!(legacy.may_split_a_character(&legacy.find("\\", false)));
        assert!(!legacy.may_split_a_character(&legacy.find("a", false)));
    }

    #[test]
    fn what_is_not_text_is_refused() {
        for stored in [&b"a\0b"[..], b"%PDF-1.7", b"\xff\xfe\x00\xd8"] {
            assert!(
                Buffer::from_bytes("a", stored.into()).is_err(),
                "{stored:?}"
            );
        }
    }

    #[test]
    fn a_result_far_past_the_limit_is_not_built() {
        let mut buffer = buffer(&[b'a'; 100]);
        let replaced = buffer.replace(&buffer.find("a", true), "long text", 100);
        assert!(matches!(replaced, Err(Error::TooLarge(_))));
    }
}
