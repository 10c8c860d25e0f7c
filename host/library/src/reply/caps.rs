//! Fits a tool's output into the limits. A cap cuts only the oversized part, and says so.

use super::{Content, Reply};
use crate::limits::{EffectiveLimits, Limit};
use imagesize::ImageType;
use serde_json::{Map, Value};

/// The most that the host adds around a tool's `next` and its notes.
pub(crate) const NEXT_CALL_WORDING_BYTES: usize = 128 + IF_CUT_NOTE.len() + 1;
/// Clients that cut a long answer tend to keep its end, and the next call would skip what was lost.
const IF_CUT_NOTE: &str =
    "If the text above was cut on its way to you, first ask for it again in smaller parts.";
/// No known client cuts a shorter payload, so it goes without that note.
const MAX_UNCUT_BYTES: usize = 8000;
pub const CUT_NOTE_START: &str = "The answer was cut at the";
pub const BAD_NEXT_NOTE: &str = "There is more, but the tool gave no usable way to get it.";
/// Room for the host to say what it cut.
const CUT_NOTE_BYTES: usize = 200;
/// The JSON around one block, and around the whole reply.
const BLOCK_ENVELOPE_BYTES: usize = 64;
const REPLY_ENVELOPE_BYTES: usize = 2048;
/// JSON writes a control character as `\u0001`.
const MAX_JSON_GROWTH: usize = 6;

/// What a tool returned. Nothing about it can be trusted yet.
#[derive(Default)]
pub struct Output {
    pub blocks: Vec<Block>,
    pub notes: Vec<String>,
    /// Should be a JSON object.
    pub next: Option<String>,
}

pub enum Block {
    Text(String),
    Image(Vec<u8>),
}

/// Makes the reply. The host's `receipt` is never cut, and `reserved_bytes` of text are left free.
pub(crate) fn cap(
    tool: &str,
    output: Output,
    receipt: Option<String>,
    reserved_bytes: usize,
    limits: &EffectiveLimits,
) -> Reply {
    let mut draft = DraftReply {
        payload: Vec::with_capacity(output.blocks.len() + 1),
        tool_notes: output.notes.join("\n"),
        host_notes: Vec::from_iter(receipt),
        reserved_bytes,
        next: None,
        cut: None,
    };
    draft.add_blocks(output.blocks, limits);
    if let Some(json) = output.next {
        draft.set_next(tool, &json);
    }
    draft.fit_lines(limits.as_usize(Limit::Lines));
    draft.fit_text(limits.as_usize(Limit::Text));
    draft.fit_reply(limits);
    draft.finish(limits)
}

struct DraftReply {
    payload: Vec<Content>,
    tool_notes: String,
    /// These are never cut.
    host_notes: Vec<String>,
    reserved_bytes: usize,
    next: Option<NextCall>,
    cut: Option<Cut>,
}

struct NextCall {
    arguments: Map<String, Value>,
    /// The same, as the last line of the notes.
    line: String,
}

struct Cut {
    limit: Limit,
    lost_bytes: usize,
}

impl DraftReply {
    /// Leaves out pictures that a model provider would refuse: one of those in the history fails
    /// every later request.
    fn add_blocks(&mut self, blocks: Vec<Block>, limits: &EffectiveLimits) {
        let mut refusals = Vec::new();
        for block in blocks {
            match block {
                Block::Text(text) if text.is_empty() => {}
                Block::Text(text) => self.payload.push(Content::Text { text }),
                Block::Image(data) => match check_image(&data, limits) {
                    Ok(media_type) => self.payload.push(Content::Image { data, media_type }),
                    Err(reason) => refusals.push(reason),
                },
            }
        }
        if let Some(reason) = refusals.last() {
            self.host_notes
                .push(format!("Pictures left out: {} ({reason}).", refusals.len()));
        }
    }

    fn set_next(&mut self, tool: &str, json: &str) {
        match serde_json::from_str::<Map<String, Value>>(json) {
            Ok(arguments) => {
                let line = format!(
                    "For more, call {tool} with {}",
                    Value::Object(arguments.clone())
                );
                self.next = Some(NextCall { arguments, line });
            }
            Err(_) => self.host_notes.push(BAD_NEXT_NOTE.into()),
        }
    }

    fn host_bytes(&self) -> usize {
        self.reserved_bytes
            + self
                .host_notes
                .iter()
                .map(|note| note.len() + 1)
                .sum::<usize>()
    }

    /// All the text that is not payload.
    fn closing_bytes(&self) -> usize {
        let next = self.next.as_ref().map_or(0, |next| next.line.len() + 1);
        self.host_bytes() + self.tool_notes.len() + next
    }

    fn fit_lines(&mut self, limit: usize) {
        /// The receipt, the next call and what the host says about a cut.
        const HOST_LINES: usize = 8;
        let texts = || self.payload.iter().filter_map(Content::as_text);
        let room = limit.saturating_sub(HOST_LINES);
        // Most answers have fewer bytes than that, and are spared the count.
        if texts().map(|text| text.len() + 1).sum::<usize>() + self.tool_notes.len() < room {
            return;
        }
        let payload: usize = texts().map(line_count).sum();
        if payload + line_count(&self.tool_notes) <= room {
            return;
        }
        let note_lines = room.saturating_sub(payload).max(room / 2);
        let mut lost = truncate_lines(&mut self.tool_notes, note_lines);
        let mut room = room.saturating_sub(line_count(&self.tool_notes));
        for block in &mut self.payload {
            if let Content::Text { text } = block {
                let lines = line_count(text);
                lost += truncate_lines(text, room);
                room = room.saturating_sub(lines);
            }
        }
        self.note_cut(Limit::Lines, lost);
    }

    fn fit_text(&mut self, limit: usize) {
        let payload: usize = self
            .payload
            .iter()
            .filter_map(Content::as_text)
            .map(str::len)
            .sum();
        let cut_note = self.cut.as_ref().map_or(0, |_| CUT_NOTE_BYTES);
        if let Some(spare) = limit.checked_sub(payload + self.closing_bytes() + cut_note) {
            // The advice is not worth a cut, which would lose the next call.
            if let Some(next) = &mut self.next
                && payload > MAX_UNCUT_BYTES
                && IF_CUT_NOTE.len() < spare
            {
                next.line = format!("{IF_CUT_NOTE}\n{}", next.line);
            }
            return;
        }
        let room = limit.saturating_sub(self.host_bytes() + CUT_NOTE_BYTES);
        // The notes say what the payload is, so they may keep up to half, or whatever it leaves.
        let mut lost = truncate(
            &mut self.tool_notes,
            room.saturating_sub(payload).max(room / 2),
        );
        lost += truncate_payload(&mut self.payload, room - self.tool_notes.len(), str::len);
        self.note_cut(Limit::Text, lost);
    }

    /// Fits the whole reply as JSON, in which text grows by its escapes and pictures by base64.
    fn fit_reply(&mut self, limits: &EffectiveLimits) {
        let room = limits
            .as_usize(Limit::Reply)
            .saturating_sub(REPLY_ENVELOPE_BYTES);
        // Most replies would fit even if every byte were escaped, and are spared the scan. The
        // closing text counts twice, because `next` and receipts also go out as metadata.
        let worst_payload: usize = self
            .payload
            .iter()
            .map(|block| MAX_JSON_GROWTH * block.bytes() + BLOCK_ENVELOPE_BYTES)
            .sum();
        if worst_payload + 2 * MAX_JSON_GROWTH * self.closing_bytes() < room {
            return;
        }
        // Even fully escaped, the notes then take no more than a quarter.
        let mut lost = truncate(&mut self.tool_notes, room / MAX_JSON_GROWTH / 4);
        let next_bytes = self
            .next
            .as_ref()
            .map_or(0, |next| 2 * json_length(&next.line));
        let closing = json_length(&self.tool_notes)
            + 2 * self.host_bytes()
            + CUT_NOTE_BYTES
            + next_bytes.min(room / 2);
        lost += fit_json(&mut self.payload, room.saturating_sub(closing));
        if lost > 0 || next_bytes > room / 2 {
            self.note_cut(Limit::Reply, lost);
        }
    }

    fn note_cut(&mut self, limit: Limit, lost_bytes: usize) {
        // The tool's next call would skip what was cut.
        self.next = None;
        let lost_before = self.cut.as_ref().map_or(0, |cut| cut.lost_bytes);
        self.cut = Some(Cut {
            limit,
            lost_bytes: lost_before + lost_bytes,
        });
    }

    fn finish(self, limits: &EffectiveLimits) -> Reply {
        let mut notes = vec![self.tool_notes];
        notes.extend(self.host_notes);
        if let Some(Cut { limit, lost_bytes }) = self.cut {
            notes.push(format!(
                "{CUT_NOTE_START} {}: {lost_bytes} bytes are missing. Ask for a smaller part to get them.",
                limits.describe(limit)
            ));
        }
        let (next, next_line) = self.next.map(|next| (next.arguments, next.line)).unzip();
        notes.extend(next_line);
        notes.retain(|note| !note.is_empty());

        let mut content = self.payload;
        content.push(Content::Text {
            text: notes.join("\n"),
        });
        // Some providers refuse an empty block, or a result with none.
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
}

/// Gives a picture's media type, or the reason to leave it out.
fn check_image(data: &[u8], limits: &EffectiveLimits) -> Result<&'static str, String> {
    let (media_type, size) = match (imagesize::image_type(data), imagesize::blob_size(data)) {
        (Ok(ImageType::Png), Ok(size)) if data.ends_with(b"IEND\xae\x42\x60\x82") => {
            ("image/png", size)
        }
        (Ok(ImageType::Jpeg), Ok(size)) if data.ends_with(b"\xff\xd9") => ("image/jpeg", size),
        _ => return Err("not a whole PNG or JPEG".into()),
    };
    let sides = 1..=limits.as_usize(Limit::ImageSide);
    if !sides.contains(&size.width) || !sides.contains(&size.height) {
        return Err(format!("past the {}", limits.describe(Limit::ImageSide)));
    }
    if base64_length(data) > limits.as_usize(Limit::Image) {
        return Err(format!("past the {}", limits.describe(Limit::Image)));
    }
    Ok(media_type)
}

fn base64_length(data: &[u8]) -> usize {
    data.len().div_ceil(3) * 4
}

fn json_length(text: &str) -> usize {
    let escaped = |byte: u8| match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 2,
        ..0x20 => MAX_JSON_GROWTH,
        _ => 1,
    };
    text.bytes().map(escaped).sum()
}

/// As a client counts them: a final line feed starts another.
fn line_count(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count() + 1
}

/// Gives the bytes lost, as the functions below do.
fn truncate_lines(text: &mut String, max_lines: usize) -> usize {
    let end = match max_lines.checked_sub(1) {
        Some(last) => memchr::memchr_iter(b'\n', text.as_bytes()).nth(last),
        None => Some(0),
    };
    truncate(text, end.unwrap_or(usize::MAX))
}

fn truncate(text: &mut String, max_bytes: usize) -> usize {
    let before = text.len();
    text.truncate(text.floor_char_boundary(max_bytes));
    before - text.len()
}

/// Keeps as much of the payload's text, from its start, as `measure` says will fit.
fn truncate_payload(payload: &mut [Content], mut room: usize, measure: fn(&str) -> usize) -> usize {
    let mut lost = 0;
    for block in payload {
        let Content::Text { text } = block else {
            continue;
        };
        while measure(text) > room {
            let share = text.len() as u128 * room as u128 / measure(text) as u128;
            lost += truncate(text, share as usize);
        }
        // Nothing may follow a gap.
        room = if lost > 0 { 0 } else { room - measure(text) };
    }
    lost
}

/// Fits the payload into `room` bytes of JSON. Text comes first, and pictures get what is left.
fn fit_json(payload: &mut Vec<Content>, mut room: usize) -> usize {
    // The blocks' envelopes may take a quarter of the room.
    let block_count = payload.len().min(room / BLOCK_ENVELOPE_BYTES / 4);
    let mut lost: usize = payload
        .drain(block_count..)
        .map(|block| block.bytes())
        .sum();
    room -= block_count * BLOCK_ENVELOPE_BYTES;
    lost += truncate_payload(payload, room, json_length);
    room -= payload
        .iter()
        .filter_map(Content::as_text)
        .map(json_length)
        .sum::<usize>();
    payload.retain(|block| match block {
        Content::Text { .. } => true,
        Content::Image { data, .. } if base64_length(data) <= room => {
            room -= base64_length(data);
            true
        }
        Content::Image { data, .. } => {
            lost += data.len();
            false
        }
    });
    lost
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::limits::Limits;

    fn capped(texts: &[&str], note: &str, next: Option<&str>, limit: (&str, &str)) -> Reply {
        let output = Output {
            blocks: texts
                .iter()
                .map(|text| Block::Text((*text).into()))
                .collect(),
            notes: vec![note.into()],
            next: next.map(String::from),
        };
        let limits = EffectiveLimits::for_host(&Limits::new().set(limit.0, limit.1).unwrap());
        cap("t", output, None, 0, &limits)
    }

    fn texts(reply: &Reply) -> Vec<&str> {
        reply.content.iter().filter_map(Content::as_text).collect()
    }

    #[test]
    fn an_answer_within_the_limits_gets_only_its_notes() {
        let with_next = "N.\nFor more, call t with {\"p\":2}";
        let unusable = "There is more, but the tool gave no usable way to get it.";
        /// The payload, the note, the next call, and the texts that the model gets.
        type Case<'a> = (&'a [&'a str], &'a str, Option<&'a str>, &'a [&'a str]);
        let cases: [Case<'_>; 5] = [
            (&["a"], "", None, &["a"]),
            (&["", "a"], "N.", None, &["a", "N."]),
            (&[], "", None, &["The tool succeeded, with no output."]),
            (&["a"], "N.", Some(r#"{ "p": 2 }"#), &["a", with_next]),
            (&["a"], "", Some("[2]"), &["a", unusable]),
        ];
        for (payload, note, next, expected) in cases {
            assert_eq!(
                texts(&capped(payload, note, next, ("text", "1KiB"))),
                expected
            );
        }
    }

    #[test]
    fn a_cut_keeps_the_start_counts_the_rest_and_drops_the_next_call() {
        let long = "\u{e4}".repeat(1000);
        let cases: [(&[&str], &str); 3] = [
            (&[&long], "N."),
            (&["a", &long, "z"], "N."),
            (&["a"], &long),
        ];
        for (payload, note) in cases {
            let reply = capped(payload, note, Some("{}"), ("text", "1KiB"));
            let texts = texts(&reply);
            let (closing, kept) = texts.split_last().unwrap();
            let (kept_note, cut_note) = closing.split_once('\n').unwrap();
            let lost = payload.concat().len() + note.len() - kept.concat().len() - kept_note.len();
            assert!(payload.concat().starts_with(&kept.concat()) && note.starts_with(kept_note));
            assert!(
                cut_note.contains(&format!("text limit of 1 KiB: {lost} bytes are missing")),
                "{cut_note}"
            );
            assert!(reply.bytes() <= 1024 && reply.next.is_none() && !kept_note.is_empty());
        }
    }

    #[test]
    fn an_answer_past_the_line_limit_is_cut_and_says_so() {
        let long = "x\n".repeat(300);
        let cases: [(&[&str], &str); 3] = [(&[&long], "N."), (&["a"], &long), (&["x"; 300], "")];
        for (payload, note) in cases {
            let reply = capped(payload, note, Some("{}"), ("lines", "100"));
            let all = texts(&reply).join("\n");
            assert!((50..=100).contains(&line_count(&all)), "{all}");
            assert!(all.contains("cut at the lines limit of 100") && reply.next.is_none());
        }
    }

    #[test]
    fn escapes_and_envelopes_count_against_the_reply_limit() {
        let (control, quotes) = ("\u{1}".repeat(5000), "\"".repeat(9000));
        let long_next = format!("{{\"p\":\"{}\"}}", "x".repeat(9000));
        let cases: [(&[&str], &str, Option<&str>); 4] = [
            (&[&control], "", None),
            (&[&quotes], &control, None),
            (&["x"; 5000], "", None),
            (&["a"], "", Some(&long_next)),
        ];
        for (payload, note, next) in cases {
            let json =
                serde_json::to_string(&capped(payload, note, next, ("reply", "16KiB"))).unwrap();
            assert!(
                json.len() <= 16 << 10 && json.contains("reply limit of 16 KiB"),
                "{json:.80}"
            );
        }
    }
}
