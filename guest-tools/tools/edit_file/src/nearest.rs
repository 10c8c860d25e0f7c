//! The text most like one that was not found, so that the model can see what it got wrong.

use crate::difference::{loose, without_line_numbers};
use std::collections::BTreeMap;

/// Below this, the nearest text is shown but is not said to be a version of the one wanted.
const MIN_SIMILARITY: f64 = 0.4;
/// Only so much of a wanted line is compared.
const MAX_ANCHOR_BYTES: usize = 200;
/// A longer line is compared in parts, which overlap by an anchor's length.
const WINDOW_BYTES: usize = 3 * MAX_ANCHOR_BYTES;
const ANCHORS: usize = 3;
const MAX_SHOWN_BYTES: usize = 2000;

pub struct Nearest {
    /// From 1.
    pub line: u64,
    pub text: String,
    pub is_alike: bool,
}

/// `None` only if `text` is empty.
pub fn find(text: &str, wanted: &str, is_out_of_time: impl Fn() -> bool) -> Option<Nearest> {
    let wanted = without_line_numbers(wanted)
        .filter(|_| without_line_numbers(text).is_none())
        .unwrap_or(wanted.into());
    let line_count = wanted.lines().count();
    let anchors = anchors(&wanted);
    // The similarity so far of each start that is still within reach of an anchor.
    let mut scores = BTreeMap::new();
    let (mut best_score, mut start) = (0.0, 0);
    for (index, line) in text.lines().enumerate() {
        if index % 1024 == 0 && is_out_of_time() {
            break;
        }
        for (place, anchor) in anchors.iter().filter(|(place, _)| *place <= index) {
            let score = scores.entry(index - place).or_insert(0.0);
            *score += best_window(line, anchor).0;
            if *score > best_score {
                (best_score, start) = (*score, index - place);
            }
        }
        scores.remove(&index.wrapping_sub(line_count));
    }

    let mut lines = Vec::from_iter(text.lines().skip(start).take(line_count));
    let first = lines.first_mut()?;
    if first.len() > MAX_SHOWN_BYTES
        && let Some((_, anchor)) = anchors.iter().find(|(place, _)| *place == 0)
    {
        *first = &first[best_window(first, anchor).1..];
    }
    let mut near = lines.join("\n");
    near.truncate(near.floor_char_boundary(MAX_SHOWN_BYTES));
    Some(Nearest {
        line: start as u64 + 1,
        text: near,
        is_alike: best_score > MIN_SIMILARITY * anchors.len() as f64,
    })
}

/// The longest lines, with their places, since they say most about where a text belongs.
fn anchors(wanted: &str) -> Vec<(usize, String)> {
    let start = |line: &str| loose(&line[..line.floor_char_boundary(MAX_ANCHOR_BYTES)]);
    let mut anchors = Vec::from_iter(wanted.lines().map(|line| start(line.trim())).enumerate());
    anchors.retain(|(_, line)| !line.is_empty());
    anchors.sort_by_key(|(_, line)| std::cmp::Reverse(line.len()));
    anchors.truncate(ANCHORS);
    anchors
}

/// How much the best part of a line is like an anchor, from 0 to 1, and where that part starts.
fn best_window(line: &str, anchor: &str) -> (f64, usize) {
    let mut best = (0.0, 0);
    for start in (0..line.len()).step_by(WINDOW_BYTES - MAX_ANCHOR_BYTES) {
        let start = line.floor_char_boundary(start);
        let window = loose(&line[start..line.floor_char_boundary(start + WINDOW_BYTES)]);
        if window.contains(anchor) {
            return (1.0, start);
        }
        let similarity = strsim::sorensen_dice(&window, anchor);
        if similarity > best.0 {
            best = (similarity, start);
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn some_text_is_always_nearest() {
        let long = format!("a\n{} Total: 12 {}", "x ".repeat(5000), "y ".repeat(5000));
        for (text, wanted, line, shown, is_alike) in [
            (
                "a\n\tlet total = 1;\nb",
                "let total = 2;",
                2,
                "total = 1",
                true,
            ),
            ("one\ntwo\nthree", "2\ttwo\n3\tthree", 2, "two\nthree", true),
            (&long, "total:  12", 2, "Total: 12", true),
            ("one\ntwo", "zzz", 1, "one", false),
            ("one", "  ", 1, "one", false),
        ] {
            let near = find(text, wanted, || false).unwrap();
            assert_eq!((near.line, near.is_alike), (line, is_alike), "{wanted}");
            assert!(near.text.contains(shown), "{wanted}");
        }
        assert!(find("", "a", || false).is_none());
    }
}
