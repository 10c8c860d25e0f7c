//! The unified diff that an edit answers with.

use filecell_sdk::{Answer, escape};
use similar::{Algorithm, DiffTag};
use std::fmt::Write;
use std::time::{Duration, Instant};

const CONTEXT: usize = 3;
/// Room for the notes and the host's receipt.
const NOTES_BYTES: usize = 512;
/// Past this many lines on a side, the changed region is shown as one block.
const MAX_LINES_COMPARED: usize = 200_000;

pub fn answer(path: &str, before: &str, after: &str) -> Answer {
    let path = escape(path.as_bytes());
    let room = filecell_sdk::text_budget().saturating_sub(NOTES_BYTES + path.len());
    let (skipped, before, after) = changed_region(before, after);
    let old: Vec<_> = before
        .split_inclusive('\n')
        .take(MAX_LINES_COMPARED)
        .collect();
    let new: Vec<_> = after
        .split_inclusive('\n')
        .take(MAX_LINES_COMPARED)
        .collect();
    let deadline = Instant::now() + (filecell_sdk::time_left() / 4).min(Duration::from_secs(1));
    let operations =
        similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline));
    let mut diff = format!("--- {path}\n+++ {path}\n");
    let mut whole = old.len().max(new.len()) < MAX_LINES_COMPARED;
    'hunks: for hunk in similar::group_diff_ops(operations, CONTEXT) {
        let (Some(first), Some(last)) = (hunk.first(), hunk.last()) else {
            continue;
        };
        let span = |start: usize, end: usize| {
            format!(
                "{},{}",
                skipped + start + usize::from(end > start),
                end - start
            )
        };
        let _ = writeln!(
            diff,
            "@@ -{} +{} @@",
            span(first.old_range().start, last.old_range().end),
            span(first.new_range().start, last.new_range().end)
        );
        for (tag, from, to) in hunk.iter().map(|operation| operation.as_tag_tuple()) {
            let (mark, added) = if tag == DiffTag::Equal {
                (' ', 0..0)
            } else {
                ('-', to)
            };
            for (mark, line) in old[from]
                .iter()
                .map(|line| (mark, line))
                .chain(new[added].iter().map(|line| ('+', line)))
            {
                let ending = if line.ends_with('\n') {
                    ""
                } else {
                    "\n\\ No newline at end of file\n"
                };
                let _ = write!(diff, "{mark}{line}{ending}");
                if diff.len() > room {
                    whole = false;
                    break 'hunks;
                }
            }
        }
    }
    diff.truncate(diff.floor_char_boundary(room));
    let answer = Answer::text(diff);
    if whole {
        answer
    } else {
        answer.note("The diff is cut to fit; the edit is not. Use read to see the rest.")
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
