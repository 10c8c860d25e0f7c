//! The text most like one that was not found, so that the model can see what it got wrong.

use filecell_paging::Deadline;

const MIN_SIMILARITY: f64 = 0.4;
/// Only so much of a line is compared.
const MAX_COMPARED_BYTES: usize = 200;
const ANCHORS: usize = 3;
const MAX_SHOWN_BYTES: usize = 2000;

/// The line (from 1) and the text.
pub fn find(text: &str, wanted: &str) -> Option<(u64, String)> {
    let wanted_lines: Vec<_> = wanted.lines().map(comparable).collect();
    // The longest lines say most about where the text belongs.
    let mut anchors: Vec<_> = wanted_lines
        .iter()
        .enumerate()
        .filter(|(_, line)| !line.is_empty())
        .collect();
    anchors.sort_by_key(|(_, line)| std::cmp::Reverse(line.len()));
    anchors.truncate(ANCHORS);
    let deadline = Deadline::start();
    // The similarity so far of each start that is still within reach of an anchor.
    let mut scores = std::collections::BTreeMap::new();
    let mut best = (MIN_SIMILARITY * anchors.len() as f64, None);
    for (index, line) in text.lines().map(comparable).enumerate() {
        if index % 1024 == 0 && deadline.is_near() {
            break;
        }
        for (place, anchor) in anchors.iter().filter(|(place, _)| *place <= index) {
            let score = scores.entry(index - place).or_insert(0.0);
            *score += if line.contains(**anchor) {
                1.0
            } else {
                strsim::sorensen_dice(line, anchor)
            };
            if *score > best.0 {
                best = (*score, Some(index - place));
            }
        }
        scores.remove(&index.wrapping_sub(wanted_lines.len()));
    }
    let start = best.1?;
    let mut near = text
        .lines()
        .skip(start)
        .take(wanted_lines.len())
        .collect::<Vec<_>>()
        .join("\n");
    near.truncate(near.floor_char_boundary(MAX_SHOWN_BYTES));
    Some((start as u64 + 1, near))
}

fn comparable(line: &str) -> &str {
    let line = line.trim();
    &line[..line.floor_char_boundary(MAX_COMPARED_BYTES)]
}
