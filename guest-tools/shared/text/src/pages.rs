//! Pages of text from bytes of any length, in bounded memory.
//!
//! Every position is a byte offset in the stored bytes, so going on from one is a seek. Lines are
//! found in the stored bytes too: no supported encoding uses a line feed inside a character.

use crate::charset::Charset;
use encoding_rs::{DecoderResult, ISO_2022_JP, UTF_8, UTF_16BE, UTF_16LE};
use filecell_sdk::Error;
use std::fmt::Write;

/// Even, so that a chunk never splits a UTF-16 unit.
const SCAN_BYTES: usize = 256 * 1024;
const ESCAPE: u8 = 0x1b;

/// Anything that can be read at an offset: a file, or the text of a page.
pub trait Bytes {
    fn size(&self) -> u64;
    fn read_at(&self, offset: u64, length: usize) -> Result<Vec<u8>, Error>;
}

/// Stored bytes, and the encoding to read them in.
pub struct Text<'a, B> {
    pub bytes: &'a B,
    pub charset: Charset,
}

/// The result of looking for a line.
pub enum LineStart {
    /// The line starts at this offset.
    At(u64),
    /// The text has only this many lines.
    PastEnd { lines: u64 },
}

/// A part of a text, decoded.
pub struct Chunk {
    pub text: String,
    /// The offset to go on from.
    pub end: u64,
    /// How many line feeds `text` holds.
    pub line_feeds: u64,
    /// Some bytes were not valid in the encoding.
    pub damaged: bool,
}

impl<'a, B: Bytes> Text<'a, B> {
    pub fn utf8(bytes: &'a B) -> Self {
        Self {
            bytes,
            charset: Charset::of(&[]),
        }
    }

    /// Where the text starts: after the BOM.
    pub fn start(&self) -> u64 {
        self.charset.bom as u64
    }

    /// The bytes in one code unit.
    fn unit(&self) -> usize {
        if self.charset.is_utf16() { 2 } else { 1 }
    }

    /// The offset just after each line feed in `raw`, which starts on a unit.
    fn line_ends(&self, raw: &'a [u8]) -> impl DoubleEndedIterator<Item = usize> + use<'a, B> {
        let encoding = self.charset.encoding;
        let other_end = if self.charset.has_cr_lines {
            b'\r'
        } else {
            b'\n'
        };
        memchr::memchr2_iter(b'\n', other_end, raw).filter_map(move |at| {
            if encoding == UTF_16LE {
                (at % 2 == 0 && raw.get(at + 1) == Some(&0)).then_some(at + 2)
            } else {
                (encoding != UTF_16BE || (at % 2 == 1 && raw[at - 1] == 0)).then_some(at + 1)
            }
        })
    }

    fn count_line_feeds(&self, raw: &[u8]) -> u64 {
        if self.charset.is_utf16() || self.charset.has_cr_lines {
            self.line_ends(raw).count() as u64
        } else {
            memchr::memchr_iter(b'\n', raw).count() as u64
        }
    }

    fn read(&self, offset: u64, max_bytes: usize) -> Result<Vec<u8>, Error> {
        let left = self.bytes.size().saturating_sub(offset);
        self.bytes
            .read_at(offset, left.min(max_bytes as u64) as usize)
    }

    /// Finds the start of a line, counted from 1.
    pub fn seek_line(&self, line: u64) -> Result<LineStart, Error> {
        let (mut offset, mut lines_before, mut ends_mid_line) = (self.start(), 0, false);
        if line <= 1 {
            return Ok(LineStart::At(offset));
        }
        loop {
            let raw = self.read(offset, SCAN_BYTES)?;
            if raw.is_empty() {
                return Ok(LineStart::PastEnd {
                    lines: lines_before + u64::from(ends_mid_line),
                });
            }
            let here = self.count_line_feeds(&raw);
            if lines_before + here >= line - 1 {
                let start = offset
                    + self
                        .line_ends(&raw)
                        .nth((line - 2 - lines_before) as usize)
                        .unwrap_or(0) as u64;
                return Ok(if start < self.bytes.size() {
                    LineStart::At(start)
                } else {
                    LineStart::PastEnd { lines: line - 1 }
                });
            }
            ends_mid_line = self.line_ends(&raw).next_back() != Some(raw.len());
            lines_before += here;
            offset += raw.len() as u64;
        }
    }

    /// The number, from 1, of the line that an offset is in.
    pub fn line_at(&self, offset: u64) -> Result<u64, Error> {
        let mut line = 1;
        for from in (self.start()..offset).step_by(SCAN_BYTES) {
            let length = (offset - from).min(SCAN_BYTES as u64);
            line += self.count_line_feeds(&self.read(from, length as usize)?);
        }
        Ok(line)
    }

    /// Where the last `lines` lines start. `None` if that is the whole text.
    pub fn seek_tail(&self, mut lines: u64) -> Result<Option<u64>, Error> {
        let size = self.bytes.size();
        let mut end = size;
        while end > self.start() {
            let from = self.start() + ((end - self.start()).saturating_sub(SCAN_BYTES as u64) & !1);
            let raw = self.read(from, (end - from) as usize)?;
            for start in self
                .line_ends(&raw)
                .rev()
                .map(|at| from + at as u64)
                .filter(|at| *at < size)
            {
                lines = lines.saturating_sub(1);
                if lines == 0 {
                    return Ok(Some(start));
                }
            }
            end = from;
        }
        Ok(None)
    }

    /// At most `room` bytes and `lines` lines from `offset`. It ends with a line, unless one line
    /// alone is too long; and it is empty only at the end of the text.
    pub fn chunk(&self, offset: u64, room: usize, lines: Option<u64>) -> Result<Chunk, Error> {
        // Four stored bytes hold any character, and become at most twelve of UTF-8.
        const MAX_CHAR_BYTES: usize = 4;
        let room = room.max(3 * MAX_CHAR_BYTES);
        let mut raw = self.read(offset, room.saturating_mul(self.unit()))?;
        let shift = if raw.first() == Some(&ESCAPE) {
            Vec::new()
        } else {
            self.shift_at(offset)?
        };
        // An escape sequence can come before the first character.
        let min_bytes = MAX_CHAR_BYTES
            + if self.charset.encoding == ISO_2022_JP {
                2
            } else {
                0
            };
        let last_line =
            lines.map(|lines| usize::try_from(lines.saturating_sub(1)).unwrap_or(usize::MAX));
        if let Some(end) = last_line.and_then(|last| self.line_ends(&raw).nth(last)) {
            raw.truncate(end);
        }
        loop {
            if offset + (raw.len() as u64) < self.bytes.size() {
                let line_end = self.line_ends(&raw).next_back();
                raw.truncate(line_end.unwrap_or_else(|| self.whole_characters(&shift, &raw)));
            }
            // An empty read means that the file has shrunk, and there is nothing to go on with.
            let end = if raw.is_empty() {
                self.bytes.size()
            } else {
                offset + raw.len() as u64
            };
            let line_feeds = self.count_line_feeds(&raw);
            // Most text is already what is wanted, and need not be copied.
            if self.charset.encoding == UTF_8 {
                match String::from_utf8(raw) {
                    Ok(text) => {
                        return Ok(Chunk {
                            text,
                            end,
                            line_feeds,
                            damaged: false,
                        });
                    }
                    Err(invalid) => raw = invalid.into_bytes(),
                }
            }
            let shifted = [&shift[..], &raw].concat();
            let (text, damaged) = self.charset.encoding.decode_without_bom_handling(&shifted);
            if text.len() <= room || raw.len() <= min_bytes {
                return Ok(Chunk {
                    text: text.into_owned(),
                    end,
                    line_feeds,
                    damaged,
                });
            }
            // Decoding made it grow past the budget, so try again with less in proportion.
            let fitting = (raw.len() as u64 * room as u64 / text.len() as u64) as usize;
            raw.truncate((fitting & !1).max(min_bytes));
        }
    }

    /// As [`Self::chunk`]. With `first_line`, each line starts with its number and a tab, within `room`.
    pub fn numbered_chunk(
        &self,
        offset: u64,
        room: usize,
        lines: Option<u64>,
        first_line: Option<u64>,
    ) -> Result<Chunk, Error> {
        const MAX_NUMBER_BYTES: usize = 21;
        let Some(first_line) = first_line else {
            return self.chunk(offset, room, lines);
        };
        let text_room = room.saturating_sub(MAX_NUMBER_BYTES);
        let chunk = self.chunk(offset, text_room, lines)?;
        let mut text = String::new();
        for (index, line) in (0..).zip(chunk.text.split_inclusive(|c| self.charset.ends_line(c))) {
            let length = text.len();
            let _ = write!(text, "{}\t{line}", first_line.saturating_add(index));
            if text.len() > room && index > 0 {
                text.truncate(length);
                return Ok(Chunk {
                    text,
                    ..self.chunk(offset, text_room, Some(index))?
                });
            }
        }
        Ok(Chunk { text, ..chunk })
    }

    /// In ISO-2022-JP, the escape sequence that says which character set holds at an offset.
    fn shift_at(&self, mut end: u64) -> Result<Vec<u8>, Error> {
        while self.charset.encoding == ISO_2022_JP && end > 0 {
            let from = end.saturating_sub(4096);
            let before = self.read(from, (end - from) as usize)?;
            // A line always starts in ASCII.
            match memchr::memrchr2(ESCAPE, b'\n', &before) {
                Some(at) if before[at] == ESCAPE => return self.read(from + at as u64, 3),
                Some(_) => break,
                None => end = from,
            }
        }
        Ok(Vec::new())
    }

    /// The length of `raw` without a character that it holds only the start of.
    fn whole_characters(&self, shift: &[u8], raw: &[u8]) -> usize {
        let mut decoder = self.charset.encoding.new_decoder_without_bom_handling();
        let mut scratch = vec![0; decoder.max_utf8_buffer_length(raw.len()).unwrap_or(0) + 16];
        let _ = decoder.decode_to_utf8(shift, &mut scratch, false);
        let _ = decoder.decode_to_utf8(raw, &mut scratch, false);
        match decoder
            .decode_to_utf8_without_replacement(&[], &mut scratch, true)
            .0
        {
            DecoderResult::Malformed(pending, after)
                if usize::from(pending + after) < raw.len() =>
            {
                raw.len() - usize::from(pending + after)
            }
            _ => raw.len(),
        }
    }
}
