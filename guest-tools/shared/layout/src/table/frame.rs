//! Tables that are drawn with borders.

use crate::rules::{Rule, Rules};
use std::ops::Range;

/// In points, how far short of each other two borders may stop and still meet.
const MAX_MISS: f32 = 3.0;
/// A vertical rule this near a frame's side is its outline.
const SIDE_ROOM: f32 = 8.0;

/// Rules that are connected to each other.
pub struct Frame {
    pub across: Range<f32>,
    pub down: Range<f32>,
}

/// The frames that have a border between columns, smallest first.
pub fn find(rules: &Rules) -> Vec<Frame> {
    let mut frames = Vec::new();
    let mut seen_vertical = vec![false; rules.vertical.len()];
    let mut seen_horizontal = vec![false; rules.horizontal.len()];
    for first in 0..rules.vertical.len() {
        if std::mem::replace(&mut seen_vertical[first], true) {
            continue;
        }
        let (mut vertical, mut horizontal) = (vec![rules.vertical[first]], Vec::new());
        let (mut done_vertical, mut done_horizontal) = (0, 0);
        while done_vertical < vertical.len() {
            for rule in &vertical[done_vertical..] {
                take_crossing(
                    rule,
                    &rules.horizontal,
                    &mut seen_horizontal,
                    &mut horizontal,
                );
            }
            done_vertical = vertical.len();
            for rule in &horizontal[done_horizontal..] {
                take_crossing(rule, &rules.vertical, &mut seen_vertical, &mut vertical);
            }
            done_horizontal = horizontal.len();
        }
        let (across, down) = (extent(&horizontal), extent(&vertical));
        let inside = across.start + SIDE_ROOM..across.end - SIDE_ROOM;
        if vertical.iter().any(|rule| inside.contains(&rule.at)) {
            frames.push(Frame { across, down });
        }
    }
    let area = |frame: &Frame| {
        (frame.across.end - frame.across.start) * (frame.down.end - frame.down.start)
    };
    frames.sort_by(|a, b| area(a).total_cmp(&area(b)));
    frames
}

/// Adds to `found` each of `others` that meets a rule and has not been seen.
fn take_crossing(rule: &Rule, others: &[Rule], seen: &mut [bool], found: &mut Vec<Rule>) {
    let first = others.partition_point(|other| other.at < rule.from - MAX_MISS);
    let passed = others
        .iter()
        .zip(seen)
        .skip(first)
        .take_while(|(other, _)| other.at <= rule.to + MAX_MISS);
    for (other, seen) in passed {
        if !*seen && (other.from - MAX_MISS..=other.to + MAX_MISS).contains(&rule.at) {
            *seen = true;
            found.push(*other);
        }
    }
}

fn extent(rules: &[Rule]) -> Range<f32> {
    let from = rules.iter().map(|rule| rule.from).fold(f32::MAX, f32::min);
    from..rules.iter().map(|rule| rule.to).fold(f32::MIN, f32::max)
}
