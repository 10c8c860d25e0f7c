//! Finding the messages of a mailbox, so that only one is in memory at a time.

use filecell_decoder_sdk::{DecodeError, check_decode_limit, source};
use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

/// Each message comes after a line that starts with this.
const FROM_LINE: &[u8] = b"From ";
const BLOCK_BYTES: u64 = 1 << 20;

/// Where a message's bytes are.
#[derive(Clone)]
pub enum Stored {
    InMemory(Rc<Vec<u8>>),
    /// A part of the decoder's own file, from its `From ` line on.
    InMailbox(Range<u64>),
}

impl Stored {
    /// The message, and whether it had to be taken out of a signature.
    pub fn open(&self) -> Result<(Cow<'_, [u8]>, bool), DecodeError> {
        let stored = self.bytes()?;
        Ok(crate::signed::unwrapped(&stored).map_or((stored, false), |inner| (inner.into(), true)))
    }

    pub fn bytes(&self) -> Result<Cow<'_, [u8]>, DecodeError> {
        let Range { start, end } = match self {
            Self::InMemory(bytes) => return Ok(bytes[..].into()),
            Self::InMailbox(range) => range,
        };
        check_decode_limit(end - start)?;
        let quoted = source::read(*start, end - start);
        let mut message = Vec::with_capacity(quoted.len());
        for line in quoted.split_inclusive(|byte| *byte == b'\n').skip(1) {
            // A mailbox puts one more `>` before a line that could be taken for the start of a message.
            let quotes = line.iter().take_while(|byte| **byte == b'>').count();
            message
                .extend(&line[usize::from(quotes > 0 && line[quotes..].starts_with(FROM_LINE))..]);
        }
        Ok(message.into())
    }
}

/// Whether the line at this offset starts a message. Not every program quotes a sentence that starts
/// with "From", so it must have a sender and perhaps a time, and a header must follow it.
fn starts_message(offset: u64) -> bool {
    const MONTHS: [&str; 12] = [
        "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
    ];
    let start = source::read(offset, 1024);
    let start = String::from_utf8_lossy(&start);
    let mut lines = start.lines();
    let words = Vec::from_iter(lines.next().unwrap_or_default().split_whitespace().skip(1));
    let is_time = |word: &&str| {
        word.contains(':')
            && word
                .bytes()
                .all(|byte| byte.is_ascii_digit() || byte == b':')
    };
    let has_time = words.iter().any(is_time) && words.iter().any(|word| MONTHS.contains(word));
    let is_bare = matches!(words[..], [] | ["-" | "MAILER-DAEMON" | "nobody"])
        || (words.len() == 1 && words[0].contains('@'));
    (has_time || is_bare)
        && lines
            .find(|line| !line.starts_with(">From "))
            .is_some_and(is_mail)
}

/// Whether text starts as a message does.
pub fn is_mail(start: &str) -> bool {
    let is_name = |name: &str| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_graphic());
    start.split_once(':').is_some_and(|(name, _)| is_name(name))
}

/// The length of the BOM and the blank space that text starts with.
pub fn blank_start(text: &[u8]) -> usize {
    let rest = text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(text);
    text.len() - rest.trim_ascii_start().len()
}

/// Where the first message is, if a file that starts with `head` is a mailbox.
pub fn mailbox_start(head: &[u8]) -> Option<u64> {
    let start = blank_start(head);
    head[start..].starts_with(FROM_LINE).then_some(start as u64)
}

/// The messages of the decoder's own file, the first of which is at `start`.
pub fn messages(start: u64) -> Vec<Stored> {
    let separator = [b"\n", FROM_LINE].concat();
    let mut bounds = vec![start];
    for offset in (start..source::size()).step_by(BLOCK_BYTES as usize) {
        // Each block reaches into the next by one byte less than a separator.
        let block = source::read(offset, BLOCK_BYTES + FROM_LINE.len() as u64);
        let found = memchr::memmem::find_iter(&block, &separator);
        bounds.extend(
            found
                .map(|line_feed| offset + line_feed as u64 + 1)
                .filter(|line| starts_message(*line)),
        );
    }
    bounds.push(source::size());
    let message = |pair: &[u64]| Stored::InMailbox(pair[0]..pair[1]);
    bounds.windows(2).map(message).collect()
}
