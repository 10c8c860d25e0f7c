//! A file's text, held so that what is not replaced is stored again byte for byte.

use filecell_sdk::Excess;
use filecell_sdk::{Error, File};
use filecell_text::Charset;
use memchr::{memchr, memchr_iter, memmem, memrchr};
use std::ops::Range;

/// More than an error lists.
const MAX_MATCHES: usize = 1000;

/// A text file that is being edited.
#[derive(Clone, PartialEq)]
pub struct Buffer {
    path: String,
    bom: Vec<u8>,
    charset: Charset,
    /// The stored bytes, valid UTF-8 or not; for UTF-16, the text as UTF-8. Every line ending is a
    /// bare line feed here, so that either stands for the other.
    body: Vec<u8>,
    /// The offsets, rising, of the line feeds that are stored after a carriage return.
    crlf_feeds: Vec<usize>,
    /// Every line feed stands for a carriage return.
    has_only_cr: bool,
    is_utf8: bool,
}

/// Where a match was, and where its new text is.
pub struct Replacement {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

fn swap(bytes: &mut [u8], old: u8, new: u8) {
    bytes
        .iter_mut()
        .filter(|byte| **byte == old)
        .for_each(|byte| *byte = new);
}

impl Buffer {
    pub fn read(file: &File) -> Result<Self, Error> {
        let allowed = write_limit();
        if file.size() > allowed {
            return Err(past_write_limit(file.path(), allowed, Some(file.size())));
        }
        Self::from_bytes(file.path(), file.read_all(allowed)?)
    }

    pub fn from_bytes(path: &str, mut stored: Vec<u8>) -> Result<Self, Error> {
        if !filecell_text::starts_as_text(&stored) {
            return Err(Error::unsupported(
                path,
                "only plain text, .docx, .pptx and .xlsx files with no password, and PDF forms can be edited",
            ));
        }
        let charset = Charset::of(&stored);
        let bom = stored.drain(..charset.bom).collect();
        let mut body = stored;
        if charset.is_utf16() {
            let Some(text) = charset
                .encoding
                .decode_without_bom_handling_and_without_replacement(&body)
            else {
                let detail = "its UTF-16 is not valid, and an edit would lose the bad bytes";
                return Err(Error::corrupt(path, detail));
            };
            body = text.into_owned().into();
        }
        // With line feeds among them too, the two could not be told apart again.
        let has_only_cr = charset.has_cr_lines && !body.contains(&b'\n');
        if has_only_cr {
            swap(&mut body, b'\r', b'\n');
        }
        let (mut plain, mut crlf_feeds, mut copied) =
            (Vec::with_capacity(body.len()), Vec::new(), 0);
        for at in memmem::find_iter(&body, b"\r\n") {
            plain.extend(&body[copied..at]);
            crlf_feeds.push(plain.len());
            copied = at + 1;
        }
        plain.extend(&body[copied..]);
        Ok(Self {
            path: path.into(),
            bom,
            charset,
            is_utf8: str::from_utf8(&plain).is_ok(),
            body: plain,
            has_only_cr,
            crlf_feeds,
        })
    }

    /// The caller's text, with line endings as the body has them.
    pub fn with_line_feeds(&self, text: &str) -> String {
        let text = text.replace("\r\n", "\n");
        if self.has_only_cr {
            text.replace('\r', "\n")
        } else {
            text
        }
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    /// What the offsets of matches and replacements count in.
    pub fn body(&self) -> &[u8] {
        &self.body
    }

    /// With the line endings as they are stored.
    pub fn text(&self) -> String {
        String::from_utf8(self.with_endings(&[]))
            .unwrap_or_else(|invalid| String::from_utf8_lossy(invalid.as_bytes()).into())
    }

    fn with_endings(&self, start: &[u8]) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(start.len() + self.body.len() + self.crlf_feeds.len());
        bytes.extend(start);
        let mut copied = 0;
        for feed in &self.crlf_feeds {
            bytes.extend(&self.body[copied..*feed]);
            bytes.push(b'\r');
            copied = *feed;
        }
        bytes.extend(&self.body[copied..]);
        if self.has_only_cr {
            swap(&mut bytes, b'\n', b'\r');
        }
        bytes
    }

    /// The bytes to write, in the file's own encoding.
    pub fn stored(&self) -> Vec<u8> {
        if self.charset.is_utf16() {
            [&self.bom, &*self.charset.encode(&self.text())].concat()
        } else {
            self.with_endings(&self.bom)
        }
    }

    /// Whether `text` can go in without mixing two encodings in one file.
    pub fn accepts(&self, text: &str) -> bool {
        self.is_utf8 || text.is_ascii()
    }

    /// In Shift_JIS, GBK and Big5, a byte that looks like ASCII can be the second half of a character.
    pub fn may_split_a_character(&self, found: &[Range<usize>]) -> bool {
        let is_doubtful = |range: &Range<usize>| {
            matches!(
                self.body.get(range.start.wrapping_sub(1)..=range.start),
                Some([0x81..=0xff, b'0'..=b'9' | b'@'..=b'~'])
            )
        };
        !self.is_utf8 && found.iter().any(is_doubtful)
    }

    /// Where `wanted` starts within `zone`. Unless `all` are to be replaced, overlapping places count
    /// too: `aa` is not unique in `aaa`.
    pub fn find(&self, wanted: &str, zone: Range<usize>, all: bool) -> Vec<Range<usize>> {
        let wanted = self.with_line_feeds(wanted);
        let searched = &self.body[..self.body.len().min(zone.end + wanted.len())];
        let finder = memmem::Finder::new(&wanted);
        let (mut found, mut from) = (Vec::new(), zone.start);
        while let Some(at) = finder.find(&searched[from..]).map(|at| from + at) {
            found.push(at..at + wanted.len());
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
    ) -> Result<Vec<Replacement>, Error> {
        let (Some(first), Some(last)) = (found.first(), found.last()) else {
            return Ok(Vec::new());
        };
        let (span, has_own_crlf) = (first.start..last.end, new_text.contains("\r\n"));
        let new_text = self.with_line_feeds(new_text);
        // UTF-16 can be a third smaller than this UTF-8; the host judges the exact size.
        let kept = (self.body.len() - found.len() * first.len()) as u64;
        let length = kept + found.len() as u64 * new_text.len() as u64;
        if length > max_bytes.saturating_add(max_bytes / 2) {
            return Err(past_write_limit(&self.path, max_bytes, None));
        }

        // What stands in for the span from the first match to the last.
        let (mut bytes, mut crlf_feeds, mut made) = (Vec::new(), Vec::new(), Vec::new());
        let feed_from = |start: usize| memchr(b'\n', &self.body[start..]).map(|at| start + at);
        let (mut copied, mut next_feed) = (span.start, feed_from(span.start));
        let last_feed = memrchr(b'\n', &self.body);
        for old in found {
            let between = copied..old.start;
            let moved = |feed: &usize| span.start + bytes.len() + (feed - copied);
            crlf_feeds.extend(
                self.crlf_feeds[self.crlf_indices(&between)]
                    .iter()
                    .map(moved),
            );
            bytes.extend(&self.body[between]);
            if next_feed.is_some_and(|feed| feed < old.start) {
                next_feed = feed_from(old.start);
            }
            let start = span.start + bytes.len();
            let mut old_feeds =
                memchr_iter(b'\n', &self.body[old.clone()]).map(|at| old.start + at);
            for at in memchr_iter(b'\n', new_text.as_bytes()) {
                let model = old_feeds.next().or(next_feed).or(last_feed);
                if model.map_or(has_own_crlf, |feed| {
                    self.crlf_feeds.binary_search(&feed).is_ok()
                }) {
                    crlf_feeds.push(start + at);
                }
            }
            bytes.extend(new_text.as_bytes());
            made.push(Replacement {
                old: old.clone(),
                new: start..start + new_text.len(),
            });
            copied = old.end;
        }
        self.splice(span, &bytes, crlf_feeds);
        Ok(made)
    }

    /// Which of `crlf_feeds` lie in a range of the body.
    fn crlf_indices(&self, range: &Range<usize>) -> Range<usize> {
        let index = |at: usize| self.crlf_feeds.partition_point(|feed| *feed < at);
        index(range.start)..index(range.end)
    }

    fn splice(&mut self, span: Range<usize>, bytes: &[u8], crlf_feeds: Vec<usize>) {
        let indices = self.crlf_indices(&span);
        for feed in &mut self.crlf_feeds[indices.end..] {
            *feed = *feed - span.len() + bytes.len();
        }
        self.crlf_feeds.splice(indices, crlf_feeds);
        self.body.splice(span, bytes.iter().copied());
    }
}

pub fn write_limit() -> u64 {
    filecell_sdk::limit("write").unwrap_or(u64::MAX)
}

pub fn past_write_limit(path: &str, allowed: u64, actual: Option<u64>) -> Error {
    Error::TooLarge(Excess {
        path: path.into(),
        limit: "write".into(),
        allowed,
        actual,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn buffer(stored: &[u8]) -> Buffer {
        Buffer::from_bytes("a", stored.into()).unwrap()
    }

    fn find(buffer: &Buffer, wanted: &str, all: bool) -> Vec<Range<usize>> {
        buffer.find(wanted, 0..buffer.body.len(), all)
    }

    #[test]
    fn what_is_not_replaced_is_stored_as_it_was() {
        let cases: [(&[u8], &str, &str, &[u8]); 9] = [
            (
                b"a\r\nb\na\r\nc\r\n",
                "a",
                "x\ny",
                b"x\r\ny\r\nb\nx\r\ny\r\nc\r\n",
            ),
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
            buffer.replace(&find(&buffer, old, true), new, 100).unwrap();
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
        assert_eq!(buffer.lines_of(&find(&buffer, "aa", false)), [2, 2, 3]);
    }

    #[test]
    fn a_legacy_encoding_is_neither_mixed_nor_split() {
        // In Shift_JIS, the second byte of this character is a backslash.
        let legacy = buffer(b"\x95\\ a");
        assert!(legacy.accepts("b") && !legacy.accepts("\u{e4}"));
        assert!(legacy.may_split_a_character(&find(&legacy, "\\", false)));
        assert!(!legacy.may_split_a_character(&find(&legacy, "a", false)));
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
        let replaced = buffer.replace(&find(&buffer, "a", true), "long text", 100);
        assert!(matches!(replaced, Err(Error::TooLarge(_))));
    }
}
