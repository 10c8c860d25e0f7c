//! Fits a tool's output into the limits. A cap cuts only the oversized part, and says so.

use super::{Content, Reply};
use crate::limits::{Limit, Limits, size};
use crate::sandbox::types::{Block, Output};
use imagesize::ImageType;
use serde_json::{Map, Value};

/// What the host adds around a tool's `next` and its notes, at most.
pub(crate) const NEXT_WORDING: usize = 128;
/// Room for the host to say what it cut.
const CUT_WORDING: usize = 200;
/// The JSON around one block, and around the whole reply.
const BLOCK_ENVELOPE: usize = 64;
const REPLY_ENVELOPE: usize = 2048;

/// `host_notes` (receipts, warnings) are never cut.
pub(crate) fn fit(
    tool: &str,
    output: Output,
    mut host_notes: Vec<String>,
    limits: &Limits,
) -> Reply {
    let mut notes = output.notes.join("\n");
    let (mut content, refused) = screen(output.blocks, limits);
    host_notes.extend(refused);
    let mut next = output.next.and_then(|json| {
        let parsed = serde_json::from_str::<Map<String, Value>>(&json).ok();
        if parsed.is_none() {
            host_notes.push("There is more, but the tool gave no usable way to get it.".into());
        }
        parsed
    });
    let mut last_line = next
        .as_ref()
        .map(|next| format!("For more, call {tool} with {}", Value::Object(next.clone())));

    let fixed = host_notes.iter().map(|note| note.len() + 1).sum::<usize>();
    let text: usize = content
        .iter()
        .filter_map(Content::as_text)
        .map(str::len)
        .sum();
    let around = fixed + notes.len() + last_line.as_ref().map_or(0, |line| line.len() + 1);
    let text_limit = limits.bytes(Limit::Text);
    let mut overran = None;
    if text + around > text_limit {
        let room = text_limit.saturating_sub(fixed + CUT_WORDING);
        let lost_notes = cut_text(&mut notes, room.saturating_sub(text).max(room / 2));
        overran = Some((
            Limit::Text,
            lost_notes + cut_payload(&mut content, room - notes.len(), str::len),
        ));
    }
    // `next` goes out twice: in the notes and as metadata.
    let reply_room = limits.bytes(Limit::Reply).saturating_sub(REPLY_ENVELOPE);
    if !fits_reply(
        &content,
        reply_room.saturating_sub(2 * 6 * around.min(text_limit)),
    ) {
        let lost = cut_text(&mut notes, reply_room / 24);
        let next_length = last_line.as_deref().map_or(0, |line| 2 * json_length(line));
        let room = reply_room.saturating_sub(
            json_length(&notes) + 2 * fixed + CUT_WORDING + next_length.min(reply_room / 2),
        );
        let lost = lost + cut_to_reply(&mut content, room);
        if lost > 0 || next_length > reply_room / 2 {
            overran = Some((Limit::Reply, lost + overran.map_or(0, |(_, lost)| lost)));
        }
    }
    if let Some((limit, lost)) = overran {
        // The tool's `next` would skip what was cut.
        (next, last_line) = (None, None);
        let value = size(limits.get(limit));
        host_notes.push(format!("The answer was cut at the {} limit of {value}: {lost} bytes are missing. Ask for a smaller part to get them.", limit.name()));
    }
    let closing = [notes]
        .into_iter()
        .chain(host_notes)
        .chain(last_line)
        .filter(|note| !note.is_empty());
    content.push(Content::Text {
        text: closing.collect::<Vec<_>>().join("\n"),
    });
    content.retain(|block| block.bytes() > 0);
    if content.is_empty() {
        content.push(Content::Text {
            text: "The tool succeeded, with no output.".into(),
        });
    }
    Reply {
        content,
        next,
        attachments: Vec::new(),
    }
}

/// Leaves out pictures that a model provider would refuse, since one such fails every later request.
fn screen(blocks: Vec<Block>, limits: &Limits) -> (Vec<Content>, Option<String>) {
    let (mut content, mut refused, mut cause) =
        (Vec::with_capacity(blocks.len() + 1), 0, String::new());
    for block in blocks {
        match block {
            Block::Text(text) if text.is_empty() => {}
            Block::Text(text) => content.push(Content::Text { text }),
            Block::Image(data) => match media_type(&data, limits) {
                Ok(media_type) => content.push(Content::Image { data, media_type }),
                Err(reason) => (refused, cause) = (refused + 1, reason),
            },
        }
    }
    (
        content,
        (refused > 0).then(|| format!("Pictures left out: {refused} ({cause}).")),
    )
}

fn media_type(data: &[u8], limits: &Limits) -> Result<&'static str, String> {
    let past = |limit: Limit| {
        format!(
            "past the {} limit of {}",
            limit.name(),
            limit.show(limits.get(limit))
        )
    };
    let (media_type, shape) = match (imagesize::image_type(data), imagesize::blob_size(data)) {
        (Ok(ImageType::Png), Ok(shape)) if data.ends_with(b"IEND\xae\x42\x60\x82") => {
            ("image/png", shape)
        }
        (Ok(ImageType::Jpeg), Ok(shape)) if data.ends_with(b"\xff\xd9") => ("image/jpeg", shape),
        _ => return Err("not a whole PNG or JPEG".into()),
    };
    if shape.width.max(shape.height) > limits.bytes(Limit::ImageSide)
        || shape.width.min(shape.height) == 0
    {
        return Err(past(Limit::ImageSide));
    }
    if base64_length(data) > limits.bytes(Limit::Image) {
        return Err(past(Limit::Image));
    }
    Ok(media_type)
}

fn base64_length(data: &[u8]) -> usize {
    data.len().div_ceil(3) * 4
}

fn json_length(text: &str) -> usize {
    let escaped = |byte: u8| match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 2,
        ..0x20 => 6,
        _ => 1,
    };
    text.bytes().map(escaped).sum()
}

/// True if the blocks fit even were every byte of text escaped, which spares most replies a scan.
fn fits_reply(content: &[Content], room: usize) -> bool {
    content
        .iter()
        .map(|block| 6 * block.bytes() + BLOCK_ENVELOPE)
        .sum::<usize>()
        < room
}

/// Each of these cuts gives the bytes lost.
fn cut_text(text: &mut String, most: usize) -> usize {
    let length = text.len();
    text.truncate(text.floor_char_boundary(most));
    length - text.len()
}

fn cut_payload(content: &mut [Content], mut room: usize, length: fn(&str) -> usize) -> usize {
    let mut lost = 0;
    for block in content {
        if let Content::Text { text } = block {
            let before = lost;
            while length(text) > room {
                lost += cut_text(
                    text,
                    (text.len() as u128 * room as u128 / length(text) as u128) as usize,
                );
            }
            // Nothing may follow a gap.
            room = if lost > before {
                0
            } else {
                room - length(text)
            };
        }
    }
    lost
}

fn cut_to_reply(content: &mut Vec<Content>, room: usize) -> usize {
    let kept = content.len().min(room / BLOCK_ENVELOPE / 4);
    let mut lost: usize = content.drain(kept..).map(|block| block.bytes()).sum();
    let room = room - kept * BLOCK_ENVELOPE;
    lost += cut_payload(content, room, json_length);
    let mut room = room
        - content
            .iter()
            .filter_map(Content::as_text)
            .map(json_length)
            .sum::<usize>();
    content.retain(|block| match block {
        Content::Image { data, .. } if base64_length(data) > room => {
            lost += data.len();
            false
        }
        Content::Image { data, .. } => {
            room -= base64_length(data);
            true
        }
        Content::Text { .. } => true,
    });
    lost
}
