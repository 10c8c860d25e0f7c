//! The rows of an answer.

use crate::recognised::Recognised;
use crate::skipped::{Counts, Reason, Reasons, Skipped};
use filecell_sdk::escape;
use serde::{Deserialize, Serialize};
use std::fmt::Write;
use std::ops::Range;

/// A longer line is cut.
const MAX_LINE_BYTES: usize = 500;
/// How much of a cut line is shown before its first match.
const BEFORE_MATCH: usize = 150;
/// Further matches in it get this much on each side, up to so many of them. The rest are counted.
const AROUND_FURTHER_MATCH: usize = 60;
const MAX_FURTHER_MATCHES: usize = 4;
/// Below this much room, further matches are only counted.
const MIN_ROOM_FOR_FURTHER: usize = 4096;
/// The most that follows the path in a row for a whole file.
const FILE_ROW_BYTES: usize = 400;

/// What the rows are.
#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    Lines,
    Files,
    Skipped,
}

/// What has been found out about the file that is being searched. It goes into the counts only once
/// the file is done, so that one which spans several answers counts once.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct FileTally {
    pub matching_lines: u64,
    /// A line that is searched in parts, and has matched in an earlier one.
    pub counted_line: Option<u64>,
    pub gaps: Reasons,
    pub has_text: bool,
    /// Some of its text was recognised from pixels.
    pub is_recognised: bool,
}

/// The rows so far, within a budget of bytes.
pub struct Results {
    pub rows: String,
    pub has_cut_lines: bool,
    pub skipped: Skipped,
    pub recognised: Recognised,
    pub file: FileTally,
    /// In a list of what is skipped, where the rows of each cause end.
    group_ends: Vec<(Reason, usize)>,
    output: Output,
    room: usize,
    rows_left: u64,
}

impl Results {
    pub fn new(output: Output, room: usize, counts: Counts) -> Self {
        Self {
            rows: String::new(),
            has_cut_lines: false,
            skipped: Skipped::new(counts),
            recognised: Recognised::default(),
            file: FileTally::default(),
            group_ends: Vec::new(),
            output,
            room,
            rows_left: filecell_paging::line_budget(),
        }
    }

    /// A cursor holds a path, as base64, and has to fit in the answer too.
    pub fn has_room_for_cursor(&self, path: &[u8]) -> bool {
        self.rows.is_empty() || self.rows.len() + path.len().div_ceil(3) * 4 <= self.room
    }

    /// A row for a whole file comes when the file is done, so its room is checked before.
    pub fn has_room_for_file(&self, path: &[u8]) -> bool {
        let needed = escape(path).len() + FILE_ROW_BYTES + 2 * path.len();
        self.output == Output::Lines
            || self.rows.is_empty()
            || (self.rows.len() + needed <= self.room && self.rows_left > 0)
    }

    /// Adds a line with its matches, or a line of context. False if it does not fit.
    pub fn add(
        &mut self,
        label: &str,
        number: u64,
        line: &[u8],
        matches: Option<&mut dyn Iterator<Item = Range<usize>>>,
    ) -> bool {
        let is_match = matches.is_some();
        if self.output == Output::Lines {
            let line = line.strip_suffix(b"\n").unwrap_or(line);
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            let is_cut = line.len() > MAX_LINE_BYTES;
            let shown = match matches {
                _ if !is_cut => String::from_utf8_lossy(line),
                Some(matches) => self.excerpts(line, matches).into(),
                None => self.excerpts(line, &mut std::iter::empty()).into(),
            };
            let (mark, start) = (if is_match { ':' } else { '-' }, self.rows.len());
            let _ = writeln!(self.rows, "{label}{mark}{number}{mark}{shown}");
            // The first row always goes in, so that every page makes progress.
            if start > 0 && !(self.has_room_for_cursor(label.as_bytes()) && self.rows_left > 0) {
                self.rows.truncate(start);
                return false;
            }
            self.count_row();
            self.has_cut_lines |= is_cut;
        }
        let is_new = is_match && self.file.counted_line != Some(number);
        self.file.matching_lines += u64::from(is_new);
        self.skipped.counts.matching_lines += u64::from(is_new);
        true
    }

    /// The parts of a long line around its matches, and a count of the matches that are not shown.
    fn excerpts(&self, line: &[u8], matches: &mut dyn Iterator<Item = Range<usize>>) -> String {
        let boundary = |at: usize| {
            let mut near = (at..line.len()).take(4);
            near.find(|at| line[*at] & 0xC0 != 0x80)
                .unwrap_or(at.min(line.len()))
        };
        let start = boundary(
            matches
                .next()
                .map_or(0, |first| first.start)
                .saturating_sub(BEFORE_MATCH),
        );
        let mut last = start..boundary(start + MAX_LINE_BYTES);
        let max_further = if self.room < MIN_ROOM_FOR_FURTHER {
            0
        } else {
            MAX_FURTHER_MATCHES
        };
        let (mut parts, mut not_shown) = (Vec::new(), 0);
        for found in matches.filter(|found| !found.is_empty()) {
            if found.end.min(line.len()) <= last.end {
                continue;
            }
            if parts.len() == max_further {
                not_shown += 1;
                continue;
            }
            let start = boundary(found.start.saturating_sub(AROUND_FURTHER_MATCH)).max(last.end);
            let end =
                boundary(found.end.min(start + 3 * AROUND_FURTHER_MATCH) + AROUND_FURTHER_MATCH);
            parts.push(std::mem::replace(&mut last, start..end));
        }
        parts.push(last);

        let (mut shown, mut end) = (String::new(), 0);
        for part in parts {
            shown.extend((part.start > end).then_some('\u{2026}'));
            end = part.end;
            shown += &String::from_utf8_lossy(&line[part]);
        }
        shown.extend((end < line.len()).then_some('\u{2026}'));
        if not_shown > 0 {
            let _ = write!(shown, " [and {not_shown} more in this line]");
        }
        shown
    }

    pub fn separate(&mut self) {
        if !self.rows.is_empty() && !self.rows.ends_with("\n--\n") {
            self.rows.push_str("--\n");
            self.count_row();
        }
    }

    fn count_row(&mut self) {
        self.rows_left = self.rows_left.saturating_sub(1);
    }

    /// Counts the file whose search has come to its end.
    pub fn finish_file(&mut self, path: &[u8]) {
        let FileTally {
            matching_lines,
            gaps,
            has_text,
            is_recognised,
            ..
        } = std::mem::take(&mut self.file);
        if !has_text && matching_lines == 0 && gaps.iter().any(|gap| gap == Reason::Pictures) {
            return self.skip(Reason::Scanned, path, false);
        }
        self.skipped.counts.searched += 1;
        self.skipped.counts.recognised += u64::from(is_recognised);
        self.skipped.counts.matching_files += u64::from(matching_lines > 0);
        if self.output == Output::Files && matching_lines > 0 {
            let _ = writeln!(self.rows, "{}:{matching_lines}", escape(path));
            self.count_row();
        }
        self.searched_in_part(gaps, path);
    }

    pub fn searched_in_part(&mut self, gaps: Reasons, path: &[u8]) {
        if gaps != Reasons::default() {
            self.skipped.counts.partial_files += 1;
            self.note(gaps, &escape(path));
        }
    }

    /// Counts a file or a folder that is not searched at all.
    pub fn skip(&mut self, reason: Reason, path: &[u8], is_folder: bool) {
        let counts = &mut self.skipped.counts;
        let (count, slash) = if is_folder {
            (&mut counts.skipped_folders, "/")
        } else {
            (&mut counts.skipped_files, "")
        };
        *count += 1;
        self.note(reason.into(), &format!("{}{slash}", escape(path)));
    }

    fn note(&mut self, reasons: Reasons, name: &str) {
        for reason in reasons.iter() {
            self.skipped.add(reason, name);
            if self.output != Output::Skipped {
                continue;
            }
            // Each cause is a line, and its files follow it, each after a tab.
            let (label, row) = (format!("{}:\n", reason.label()), format!("\t{name}\n"));
            if !self.group_ends.iter().any(|(known, _)| *known == reason) {
                self.rows += &label;
                self.group_ends.push((reason, self.rows.len()));
                self.count_row();
            }
            let mut later = self
                .group_ends
                .iter_mut()
                .skip_while(|(known, _)| *known != reason)
                .peekable();
            self.rows
                .insert_str(later.peek().map_or(0, |(_, end)| *end), &row);
            later.for_each(|(_, end)| *end += row.len());
            self.count_row();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_match_in_a_long_line_is_shown_or_counted() {
        for (gap, count, room) in [
            (1000, 3, 9999),
            (1000, 9, 9999),
            (1000, 3, 1000),
            (7, 500, 9999),
            (491, 9, 9999),
        ] {
            let line = format!("{}needle", "\u{e4}".repeat(gap)).repeat(count);
            let mut matches = line
                .match_indices("needle")
                .map(|(at, found)| at..at + found.len());
            let shown = Results::new(Output::Lines, room, Counts::default())
                .excerpts(line.as_bytes(), &mut matches);
            let counted = shown.split_once("[and ").map_or(0, |(_, rest)| {
                rest.split(' ').next().unwrap().parse().unwrap()
            });
            assert_eq!(shown.matches("needle").count() + counted, count, "{shown}");
            assert!(shown.len() < 1600 && !shown.contains('\u{fffd}'), "{shown}");
        }
    }
}
