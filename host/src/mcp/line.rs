//! A message as a line of JSON. Escaping a result's text a byte at a time, as serde_json does, would
//! be the largest cost of a long read.

use rmcp::model::{ContentBlock, JsonRpcMessage, ServerJsonRpcMessage, ServerResult};
use std::io::{self, Write};

/// Inside a string these quotes would be escaped, and only the id stands before the content.
const BEFORE_TEXT: &[u8] = br#""content":[{"type":"text","text":""#;

pub(super) fn encode(mut message: ServerJsonRpcMessage) -> io::Result<Vec<u8>> {
    let text = first_text(&mut message).map(std::mem::take);
    let mut around = serde_json::to_vec(&message)?;
    around.push(b'\n');
    let Some(text) = text else { return Ok(around) };
    let start = memchr::memmem::find(&around, BEFORE_TEXT)
        .ok_or_else(|| io::Error::other("a result has no text"))?;
    let (before, after) = around.split_at(start + BEFORE_TEXT.len());
    let mut line = Vec::with_capacity(around.len() + text.len() + text.len() / 8 + 16);
    line.extend_from_slice(before);
    escape(text.as_bytes(), &mut line)?;
    line.extend_from_slice(after);
    Ok(line)
}

fn first_text(message: &mut ServerJsonRpcMessage) -> Option<&mut String> {
    let JsonRpcMessage::Response(response) = message else {
        return None;
    };
    let ServerResult::CallToolResult(result) = &mut response.result else {
        return None;
    };
    let ContentBlock::Text(block) = result.content.first_mut()? else {
        return None;
    };
    Some(&mut block.text)
}

fn escape(mut text: &[u8], line: &mut Vec<u8>) -> io::Result<()> {
    loop {
        // A copy of a fixed length, cut back where need be, is quicker than one of the right length.
        while let Some(run) = text.first_chunk::<16>() {
            let plain = plain_bytes(u128::from_le_bytes(*run));
            line.extend_from_slice(run);
            if plain < run.len() {
                line.truncate(line.len() - run.len() + plain);
                text = &text[plain..];
                break;
            }
            text = &text[run.len()..];
        }
        let Some((&byte, rest)) = text.split_first() else {
            return Ok(());
        };
        match byte {
            b'"' | b'\\' => line.extend_from_slice(&[b'\\', byte]),
            b'\n' => line.extend_from_slice(b"\\n"),
            b'\r' => line.extend_from_slice(b"\\r"),
            b'\t' => line.extend_from_slice(b"\\t"),
            ..0x20 => write!(line, "\\u{byte:04x}")?,
            _ => line.push(byte),
        }
        text = rest;
    }
}

/// How many bytes come before the first that needs an escape. A borrow can flag a byte wrongly, but
/// only after one that is flagged rightly.
fn plain_bytes(run: u128) -> usize {
    let each = |byte: u8| u128::from_le_bytes([byte; 16]);
    let below = |bytes: u128, bound: u8| bytes.wrapping_sub(each(bound)) & !bytes;
    let flags = below(run, 0x20) | below(run ^ each(b'"'), 1) | below(run ^ each(b'\\'), 1);
    (flags & each(0x80)).trailing_zeros() as usize / 8
}
