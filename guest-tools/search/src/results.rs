//! The rows of an answer.

use std::fmt::Write;

const MAX_LINE_BYTES: usize = 500;
/// How much of a cut line is shown before its first match.
const BEFORE_MATCH: usize = 150;

/// The rows so far, within a budget of bytes.
pub struct Results {
    pub rows: String,
    pub matches: u64,
    pub cut_lines: bool,
    room: usize,
}

impl Results {
    pub fn new(room: usize) -> Self {
        Self {
            rows: String::new(),
            matches: 0,
            cut_lines: false,
            room,
        }
    }

    /// A cursor holds a path, as base64, and has to fit in the answer too.
    pub fn has_room_for_cursor(&self, path: &[u8]) -> bool {
        self.rows.is_empty() || self.rows.len() + path.len().div_ceil(3) * 4 <= self.room
    }

    /// Adds a match, or a line of context if `matched_at` is `None`. False if it does not fit.
    pub fn add(
        &mut self,
        label: &str,
        number: u64,
        line: &[u8],
        matched_at: Option<usize>,
    ) -> bool {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        let mut shown = 0..line.len();
        if line.len() > MAX_LINE_BYTES {
            let boundary = |at: usize| {
                (at..line.len())
                    .take(4)
                    .find(|at| line[*at] & 0xC0 != 0x80)
                    .unwrap_or(at.min(line.len()))
            };
            let start = boundary(matched_at.unwrap_or(0).saturating_sub(BEFORE_MATCH));
            shown = start..boundary(start + MAX_LINE_BYTES);
        }
        let ellipsis = |cut: bool| if cut { "\u{2026}" } else { "" };
        let (before, after) = (ellipsis(shown.start > 0), ellipsis(shown.end < line.len()));
        let mark = if matched_at.is_some() { ':' } else { '-' };
        let start = self.rows.len();
        let _ = writeln!(
            self.rows,
            "{label}{mark}{number}{mark}{before}{}{after}",
            String::from_utf8_lossy(&line[shown.clone()])
        );
        // The first row always goes in, so that every page makes progress.
        if start > 0 && !self.has_room_for_cursor(label.as_bytes()) {
            self.rows.truncate(start);
            return false;
        }
        self.cut_lines |= shown.len() < line.len();
        self.matches += u64::from(matched_at.is_some());
        true
    }

    pub fn separate(&mut self) {
        if !self.rows.is_empty() && !self.rows.ends_with("\n--\n") {
            self.rows.push_str("--\n");
        }
    }
}
