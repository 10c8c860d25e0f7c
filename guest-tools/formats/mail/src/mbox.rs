//! Finding the messages of a mailbox, so that only one is in memory at a time.

use filecell_decoder_sdk::{DecodeError, check_decode_limit, source};
use mail_parser::mailbox::mbox::MessageIterator;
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
    pub fn bytes(&self) -> Result<Cow<'_, [u8]>, DecodeError> {
        let Range { start, end } = match self {
            Self::InMemory(bytes) => return Ok(bytes[..].into()),
            Self::InMailbox(range) => range,
        };
        check_decode_limit(end - start)?;
        let quoted = source::read(*start, end - start);
        let message = MessageIterator::new(&quoted[..]).flatten().next();
        Ok(message
            .map(|message| message.unwrap_contents())
            .unwrap_or_default()
            .into())
    }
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
        bounds.extend(found.map(|line_feed| offset + line_feed as u64 + 1));
    }
    bounds.push(source::size());
    let message = |pair: &[u64]| Stored::InMailbox(pair[0]..pair[1]);
    bounds.windows(2).map(message).collect()
}
