//! The differences between two lists of words.
//!
//! A diff takes long where two long lists have little in common. So phrases are compared first, which
//! rules most out at once, and the words of what is left are compared a window at a time, on demand.

use gix_imara_diff::{Algorithm, Diff, InternedInput};
use std::collections::VecDeque;
use std::hash::Hash;
use std::ops::Range;

const WINDOW: usize = 2000;
const MAX_PHRASE: usize = 64;
/// Fewer words in common between two changes are chance, such as "of the".
const MIN_COMMON: usize = 4;

/// Words that were replaced by others. Either may be none.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

impl Change {
    pub fn size(&self) -> usize {
        self.old.len() + self.new.len()
    }
}

/// In order.
pub fn changes<'a>(old: &'a [u32], new: &'a [u32]) -> impl Iterator<Item = Change> + 'a {
    let bounds = [old, new].map(phrase_bounds);
    let phrases = |words: &'a [u32], bounds: &[usize]| {
        Vec::from_iter(bounds.windows(2).map(|pair| &words[pair[0]..pair[1]]))
    };
    let in_words = |change: Change| Change {
        old: bounds[0][change.old.start]..bounds[0][change.old.end],
        new: bounds[1][change.new.start]..bounds[1][change.new.end],
    };
    let mut rough = VecDeque::from_iter(
        diff(&phrases(old, &bounds[0]), &phrases(new, &bounds[1]))
            .into_iter()
            .map(in_words),
    );
    let next_window = move || {
        let (fine, rest) = refine(rough.pop_front()?, old, new);
        if rest.size() > 0 {
            rough.push_front(rest);
        }
        Some(fine)
    };
    std::iter::from_fn(next_window).flatten()
}

/// A phrase ends where its last words say so, which makes equal text fall into equal phrases.
fn phrase_bounds(words: &[u32]) -> Vec<usize> {
    let mut bounds = vec![0];
    for end in 1..=words.len() {
        let mixed = words[end.saturating_sub(3)..end]
            .iter()
            .fold(0u32, |mixed, word| {
                (mixed.rotate_left(9) ^ word).wrapping_mul(0x9E37_79B1)
            });
        if mixed >> 28 == 0 || end == words.len() || end - bounds[bounds.len() - 1] == MAX_PHRASE {
            bounds.push(end);
        }
    }
    bounds
}

fn diff<T: Copy + Eq + Hash + Default>(old: &[T], new: &[T]) -> Vec<Change> {
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    let range = |part: Range<u32>| part.start as usize..part.end as usize;
    diff.hunks()
        .map(|hunk| Change {
            old: range(hunk.before),
            new: range(hunk.after),
        })
        .collect()
}

/// The changes in the first window of a stretch that differs, and what is left of the stretch.
fn refine(rough: Change, old: &[u32], new: &[u32]) -> (Vec<Change>, Change) {
    let window = |part: &Range<usize>| part.start..part.end.min(part.start + WINDOW);
    let (mut before, mut after) = (window(&rough.old), window(&rough.new));
    if before.is_empty() || after.is_empty() {
        (before, after) = (rough.old.clone(), rough.new.clone());
    }
    let mut fine = Vec::<Change>::new();
    for change in diff(&old[before.clone()], &new[after.clone()]) {
        let moved = |part: Range<usize>, by: usize| part.start + by..part.end + by;
        let change = Change {
            old: moved(change.old, before.start),
            new: moved(change.new, after.start),
        };
        match fine.last_mut() {
            Some(last)
                if change.old.start - last.old.end
                    < MIN_COMMON.min(last.size().max(change.size()) / 2) =>
            {
                (last.old.end, last.new.end) = (change.old.end, change.new.end);
            }
            _ => fine.push(change),
        }
    }
    // The windows end at different points of the text, so the last change is looked at again.
    let is_cut = (before.end, after.end) != (rough.old.end, rough.new.end);
    let is_late = |last: &mut Change| {
        is_cut && last.old.start - before.start + last.new.start - after.start > WINDOW / 4
    };
    let (old_end, new_end) = fine
        .pop_if(is_late)
        .map_or((before.end, after.end), |last| {
            (last.old.start, last.new.start)
        });
    (
        fine,
        Change {
            old: old_end..rough.old.end,
            new: new_end..rough.new.end,
        },
    )
}
