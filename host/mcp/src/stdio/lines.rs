//! Lines of bounded length.

use crate::message::Rejection;
use filecell_fs::process::stdio::Input;
use tokio::io::{AsyncBufReadExt, BufReader};

/// How much of each end of an oversized line is kept, to find its id in.
const KEPT_END_BYTES: usize = 256;

pub(super) struct LineReader {
    input: BufReader<Input>,
    max_bytes: usize,
    /// The line so far. It is kept here, because a read may be dropped midway.
    line: Vec<u8>,
    is_oversized: bool,
}

impl LineReader {
    pub fn new(input: Input, max_bytes: usize) -> Self {
        Self {
            input: BufReader::with_capacity(64 << 10, input),
            max_bytes,
            line: Vec::new(),
            is_oversized: false,
        }
    }

    /// `None` at the end of the input. The last line need not have a line feed.
    pub async fn next(&mut self) -> Option<Result<Vec<u8>, Rejection>> {
        while let Ok(available @ [_, ..]) = self.input.fill_buf().await {
            let line_feed = memchr::memchr(b'\n', available);
            let taken = line_feed.map_or(available.len(), |at| at + 1);
            self.line.extend(&available[..taken]);
            self.input.consume(taken);
            self.is_oversized |= self.line.len() > self.max_bytes;
            if self.is_oversized {
                self.line
                    .drain(KEPT_END_BYTES..self.line.len() - KEPT_END_BYTES);
            }
            if line_feed.is_some() {
                break;
            }
        }
        let line = std::mem::take(&mut self.line);
        if std::mem::take(&mut self.is_oversized) {
            return Some(Err(Rejection::too_large(&line, self.max_bytes)));
        }
        (!line.is_empty()).then_some(Ok(line))
    }
}
