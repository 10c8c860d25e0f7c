//! Recognised lines at any places, through the layout.

use crate::memory::within_memory;
use filecell_decoder_sdk::Page;
use filecell_decoder_sdk::recognition::{Legibility, Line, Word};
use filecell_layout::Scan;

/// Each line of the input is a recognised one: four bytes for its place, angle and height, and its words.
pub fn scans(data: &[u8]) {
    let lines = data.split(|byte| *byte == b'\n').filter_map(line);
    within_memory(|| {
        let (scan, mut page) = (Scan::new(lines.collect(), (1024, 1024)), Page::default());
        let blocks = scan.lay_out(&mut page);
        page.write(&blocks);
        assert!(!page.finish().notices.sentences().is_empty());
    });
}

fn line(bytes: &[u8]) -> Option<Line> {
    let ([x, y, angle, height], text) = bytes.split_first_chunk()?;
    let (height, mut at) = (f32::from(*height) / 2.0, 0.0);
    let word = |text: &str| {
        let start = at;
        at += 0.4 * height * (text.len() + 1) as f32;
        Word {
            text: text.into(),
            start,
            end: at - 0.4 * height,
            legibility: match text.len() {
                0 => Legibility::Illegible,
                3 => Legibility::Doubtful,
                _ => Legibility::Clear,
            },
        }
    };
    Some(Line {
        x: 4.0 * f32::from(*x),
        y: 4.0 * f32::from(*y),
        angle: (f32::from(*angle) - f32::from(b'0')) / 20.0,
        height,
        words: String::from_utf8_lossy(text).split(' ').map(word).collect(),
    })
}
