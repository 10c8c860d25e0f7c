//! The built-in tools' paging and cursors, compiled natively so that coverage can guide them.

use super::input::Input;
use filecell_paging::cursor;
use filecell_sdk::Error;
use filecell_text::{Bytes, Charset, LineStart, Text, encoding_named, has_nul};

struct Stored(Vec<u8>);

impl Bytes for Stored {
    fn size(&self) -> u64 {
        self.0.len() as u64
    }

    fn read_at(&self, offset: u64, length: usize) -> Result<Vec<u8>, Error> {
        Ok(self
            .0
            .iter()
            .skip(offset as usize)
            .take(length)
            .copied()
            .collect())
    }
}

pub fn run(data: &[u8]) {
    let input = &mut Input(data);
    let label = input.pick(&[
        "utf-8",
        "utf-16le",
        "utf-16be",
        "gb18030",
        "shift_jis",
        "euc-jp",
        "big5",
        "euc-kr",
        "windows-1252",
    ]);
    let (room, limit, line) = (
        12 + input.below(64),
        input.one_in(3).then(|| 1 + input.below(3) as u64),
        1 + input.below(12),
    );
    let (forged, mut bytes) = (input.text(24), Vec::new());
    while !input.0.is_empty() {
        bytes.extend(if input.one_in(3) {
            input.pick(&[
                &b"\n"[..],
                b"\n\0",
                b"\r",
                b"\0\n",
                "\u{1F4C1}".as_bytes(),
                b"\xff\xfe",
            ])
        } else {
            input.bytes(6)
        });
    }
    let charset = Charset::with_default(&bytes, encoding_named(Some(label)).unwrap());
    let whole = charset
        .encoding
        .decode_without_bom_handling(&bytes[charset.bom..])
        .0;
    assert!(!has_nul(&bytes, charset) || whole.contains('\0'));
    let stored = Stored(bytes.clone());
    let text = Text {
        bytes: &stored,
        charset,
    };
    let from = |mut offset: u64| {
        let mut joined = String::new();
        while offset < stored.size() {
            let chunk = text.chunk(offset, room, limit).unwrap();
            assert!(
                chunk.end > offset
                    && chunk.text.len() <= room
                    && limit.is_none_or(|limit| chunk.line_feeds <= limit)
            );
            assert!(!chunk.damaged || chunk.text.contains('\u{FFFD}'));
            joined += &chunk.text;
            let encoded = cursor::encode("scope", &chunk.end);
            assert!(cursor::decode::<u64>("other scope", &encoded).is_err());
            offset = cursor::decode("scope", &encoded).unwrap();
        }
        joined
    };
    let lines: Vec<_> = whole.split_inclusive(|c| charset.ends_line(c)).collect();
    assert_eq!(from(text.start()), whole, "{label} {bytes:x?}");
    match text.seek_line(line as u64).unwrap() {
        LineStart::At(offset) => {
            assert_eq!(from(offset), lines[(line - 1).min(lines.len())..].concat())
        }
        LineStart::PastEnd { lines: count } => assert!(
            count == lines.len() as u64 && line > lines.len(),
            "{label} {bytes:x?}"
        ),
    }
    assert_eq!(
        from(text.seek_tail(line as u64).unwrap().unwrap_or(text.start())),
        lines[lines.len().saturating_sub(line)..].concat()
    );
    let _ = cursor::decode::<(u64, Vec<u8>, Option<u64>)>("scope", &forged);
}
