//! The unified diff that an edit answers with.

use filecell_sdk::{Answer, escape};
use gix_imara_diff::{Algorithm, Diff, Hunk, InternedInput};
use std::fmt::Write;
use std::ops::Range;

const CONTEXT: usize = 3;
/// A longer line of context is cut. It only shows where the change is.
const MAX_CONTEXT_BYTES: usize = 160;
/// Room for the notes and the host's receipt.
const NOTES_BYTES: usize = 512;
/// The lines past this many on a side are not compared, and the diff counts as cut.
const MAX_LINES_COMPARED: usize = 200_000;
/// A longer run of changed lines is shown line against line, or a cut would leave only the old ones.
const MAX_LINES_IN_BLOCK: usize = 40;

pub fn answer(path: &str, before: &str, after: &str) -> Answer {
    let path = escape(path.as_bytes());
    let room = filecell_sdk::text_budget().saturating_sub(NOTES_BYTES + path.len());
    let (mut diff, mut is_whole) = unified(&path, before, after, room);
    let max_lines = usize::try_from(filecell_paging::line_budget()).unwrap_or(usize::MAX);
    if let Some((end, _)) = diff.match_indices('\n').nth(max_lines) {
        diff.truncate(end + 1);
        is_whole = false;
    }
    let cut = "The diff is cut to fit; the edit is not. Use read to see the rest.";
    Answer::text(diff).notes((!is_whole).then(|| cut.into()))
}

/// At most `room` bytes of the diff, and whether that is all of it.
fn unified(path: &str, before: &str, after: &str, room: usize) -> (String, bool) {
    let (skipped, before, after) = changed_region(before, after);
    let [old, new] = [before, after]
        .map(|text| Vec::from_iter(text.split_inclusive('\n').take(MAX_LINES_COMPARED)));
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let changes = Vec::from_iter(
        Diff::compute(Algorithm::Myers, &input)
            .hunks()
            .map(Change::from),
    );
    let mut writer = Writer {
        diff: format!("--- {path}\n+++ {path}\n"),
        old: &old,
        new: &new,
        skipped,
        room,
    };
    for hunk in changes.chunk_by(|a, b| b.old.start - a.old.end <= 2 * CONTEXT) {
        writer.hunk(hunk);
    }
    let mut diff = writer.diff;
    let is_whole = diff.len() <= room && old.len().max(new.len()) < MAX_LINES_COMPARED;
    diff.truncate(diff.floor_char_boundary(room));
    (diff, is_whole)
}

/// Lines that were replaced by others.
struct Change {
    old: Range<usize>,
    new: Range<usize>,
}

impl From<Hunk> for Change {
    fn from(Hunk { before, after }: Hunk) -> Self {
        Self {
            old: before.start as usize..before.end as usize,
            new: after.start as usize..after.end as usize,
        }
    }
}

/// Adds nothing more once the diff is longer than `room`.
struct Writer<'a> {
    diff: String,
    old: &'a [&'a str],
    new: &'a [&'a str],
    /// The lines of the file before `old` and `new`.
    skipped: usize,
    room: usize,
}

impl Writer<'_> {
    fn hunk(&mut self, changes: &[Change]) {
        let (Some(first), Some(last)) = (changes.first(), changes.last()) else {
            return;
        };
        if self.diff.len() > self.room {
            return;
        }
        let (lead, trail) = (
            first.old.start.min(CONTEXT),
            (self.old.len() - last.old.end).min(CONTEXT),
        );
        let span = |first: &Range<usize>, last: &Range<usize>| {
            let (start, end) = (first.start - lead, last.end + trail);
            format!(
                "{},{}",
                self.skipped + start + usize::from(end > start),
                end - start
            )
        };
        let header = format!(
            "@@ -{} +{} @@\n",
            span(&first.old, &last.old),
            span(&first.new, &last.new)
        );
        self.diff += &header;
        let mut written = first.old.start - lead;
        for change in changes {
            self.lines(' ', &self.old[written..change.old.start]);
            let (old, new) = (&self.old[change.old.clone()], &self.new[change.new.clone()]);
            let pairs = if old.len() > MAX_LINES_IN_BLOCK {
                old.len().min(new.len())
            } else {
                0
            };
            for index in 0..pairs {
                self.lines('-', &old[index..=index]);
                self.lines('+', &new[index..=index]);
            }
            self.lines('-', &old[pairs..]);
            self.lines('+', &new[pairs..]);
            written = change.old.end;
        }
        self.lines(' ', &self.old[written..written + trail]);
    }

    fn lines(&mut self, mark: char, lines: &[&str]) {
        for line in lines {
            if self.diff.len() > self.room {
                return;
            }
            if mark == ' ' && line.len() > MAX_CONTEXT_BYTES {
                let _ = writeln!(
                    self.diff,
                    " {}\u{2026}",
                    &line[..line.floor_char_boundary(MAX_CONTEXT_BYTES - 10)]
                );
                continue;
            }
            let ending = if line.ends_with('\n') {
                ""
            } else {
                "\n\\ No newline at end of file\n"
            };
            let _ = write!(self.diff, "{mark}{line}{ending}");
        }
    }
}

/// The lines before the region, and the region on each side: from the first difference to the
/// last, in whole lines, with context.
fn changed_region<'a>(before: &'a str, after: &'a str) -> (usize, &'a str, &'a str) {
    let (old, new) = (before.as_bytes(), after.as_bytes());
    let same_start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let same_end = old[same_start..]
        .iter()
        .rev()
        .zip(new[same_start..].iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    let start = memchr::memrchr_iter(b'\n', &old[..same_start])
        .nth(CONTEXT)
        .map_or(0, |feed| feed + 1);
    let spare = memchr::memchr_iter(b'\n', &old[old.len() - same_end..])
        .nth(CONTEXT)
        .map_or(0, |feed| same_end - feed - 1);
    (
        memchr::memchr_iter(b'\n', &old[..start]).count(),
        &before[start..old.len() - spare],
        &after[start..new.len() - spare],
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbers(range: Range<u32>, word: &str) -> String {
        range.map(|number| format!("{word}{number}\n")).collect()
    }

    #[test]
    fn changes_far_apart_get_a_hunk_each() {
        let before = numbers(1..21, "");
        let after = before.replace("\n2\n", "\ntwo\n2b\n").replace("20\n", "20");
        let expected = "--- a\n+++ a\n@@ -1,5 +1,6 @@\n 1\n-2\n+two\n+2b\n 3\n 4\n 5\n\
            @@ -17,4 +18,4 @@\n 17\n 18\n 19\n-20\n+20\n\\ No newline at end of file\n";
        assert_eq!(unified("a", &before, &after, 1000), (expected.into(), true));
    }

    #[test]
    fn blank_lines_between_changed_ones_stay_context() {
        let (diff, _) = unified(
            "a",
            &"old\n\n".repeat(50_000),
            &"new\n\n".repeat(50_000),
            1000,
        );
        assert!(diff.contains("\n-old\n+new\n \n-old\n+new\n \n"), "{diff}");
    }

    #[test]
    fn a_cut_diff_still_shows_new_lines() {
        let (diff, is_whole) = unified(
            "a",
            &numbers(0..50_000, "old"),
            &numbers(0..50_000, "new"),
            1000,
        );
        assert!(!is_whole && diff.len() == 1000 && diff.contains("\n-old0\n+new0\n-old1\n+new1\n"));
    }
}
