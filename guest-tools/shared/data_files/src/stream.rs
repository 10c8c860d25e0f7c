//! Going through a text file from its start, a part at a time.

use crate::past_limit;
use filecell_sdk::Error;
use filecell_text::{Bytes, Charset, Text};
use std::cell::Cell;
use std::time::Duration;

const CHUNK_BYTES: usize = 256 << 10;
/// A query goes through its file about so often.
const PASSES: f64 = 4.0;

pub struct TextFile<B> {
    pub path: String,
    bytes: B,
    charset: Charset,
    is_damaged: Cell<bool>,
    /// One pass has reached the end, so the file is not far too long.
    is_passed: Cell<bool>,
}

impl<B: Bytes> TextFile<B> {
    pub fn new(path: &str, bytes: B, charset: Charset) -> Self {
        Self {
            path: path.into(),
            bytes,
            charset,
            is_damaged: false.into(),
            is_passed: false.into(),
        }
    }

    pub fn size(&self) -> u64 {
        self.bytes.size()
    }

    /// Gives the text in parts until `visit` says false. Each ends with a line, unless a line is very long.
    pub fn chunks(&self, mut visit: impl FnMut(&str) -> Result<bool, Error>) -> Result<(), Error> {
        let text = Text {
            bytes: &self.bytes,
            charset: self.charset,
        };
        let (mut offset, time_at_start) = (text.start(), filecell_sdk::time_left());
        while offset < self.size() {
            let chunk = text.chunk(offset, CHUNK_BYTES, None)?;
            if chunk.end <= offset {
                return Err(Error::Conflict(self.path.clone()));
            }
            self.is_damaged.set(self.is_damaged.get() || chunk.damaged);
            if !visit(&chunk.text)? {
                return Ok(());
            }
            offset = chunk.end;
            self.check_pace(offset, time_at_start)?;
        }
        self.is_passed.set(true);
        Ok(())
    }

    /// Refuses after a second what would otherwise take the whole time limit to fail.
    fn check_pace(&self, done: u64, time_at_start: Duration) -> Result<(), Error> {
        let spent = time_at_start
            .saturating_sub(filecell_sdk::time_left())
            .as_secs_f64();
        let in_one_pass = done as f64 * time_at_start.as_secs_f64() / spent;
        if self.is_passed.get() || spent < 1.0 || in_one_pass >= 2.0 * self.size() as f64 {
            return Ok(());
        }
        let detail = format!(
            "the file has {} MB, and about {:.0} MB can be queried in that time; it needs splitting, or saving as Parquet or SQLite",
            self.size() / 1_000_000,
            in_one_pass / PASSES / 1e6
        );
        Err(past_limit(&self.path, "time", detail))
    }

    /// Whole lines from its start.
    pub fn sample(&self) -> Result<String, Error> {
        let text = Text {
            bytes: &self.bytes,
            charset: self.charset,
        };
        Ok(text.chunk(text.start(), 64 << 10, None)?.text)
    }

    pub fn notes(&self) -> Vec<String> {
        Vec::from_iter(self.is_damaged.get().then(|| self.charset.damage_note()))
    }
}

/// Puts whole lines together from parts that may end anywhere.
#[derive(Default)]
pub struct Lines {
    unfinished: String,
}

impl Lines {
    /// Gives each line that `part` ends, until `visit` says false.
    pub fn add(
        &mut self,
        part: &str,
        mut visit: impl FnMut(&str) -> Result<bool, Error>,
    ) -> Result<bool, Error> {
        for piece in part.split_inclusive('\n') {
            let goes_on = match (piece.ends_with('\n'), self.unfinished.is_empty()) {
                (true, true) => visit(piece)?,
                (true, false) => visit(&(std::mem::take(&mut self.unfinished) + piece))?,
                (false, _) => {
                    self.unfinished.push_str(piece);
                    true
                }
            };
            if !goes_on {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn rest(self) -> String {
        self.unfinished
    }
}
