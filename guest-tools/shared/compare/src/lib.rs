//! What changed between two texts, word by word, however each is wrapped and paged.
//!
//! Each text is cut into [`Words`], [`settle`] takes out what only its layout put there, and
//! [`changes`] finds the rest. Nothing here knows about files.
//!
//! ```
//! use filecell_compare::{Vocabulary, Words, changes, settle};
//!
//! let (mut vocabulary, mut sides) = (Vocabulary::default(), [Words::default(), Words::default()]);
//! sides[0].add(&mut vocabulary, "Paid once a year.", (1, 1), &[]);
//! sides[1].add(&mut vocabulary, "Paid twice a ye-\nar.", (1, 1), &[]);
//! settle(&mut sides, &mut vocabulary, true);
//! let [old, new] = sides.each_ref().map(Words::ids);
//! let found = Vec::from_iter(changes(&old, &new));
//! assert_eq!(found.len(), 1);
//! assert_eq!(sides[1].spell(found[0].new.clone(), &vocabulary), "twice");
//! ```

mod changes;
mod running;
mod words;

pub use changes::{Change, changes};
pub use words::{State, Vocabulary, Word, Words};

/// What marks a table, a list or emphasis in one format, and nothing in another.
const LAYOUT_SIGNS: &str = "|-*_`#>\u{2022}\u{25E6}\u{25AA}\u{25CF}\u{25CB}\u{25A0}\u{B7}\u{2013}";

/// Takes out running headers and the hyphens of wrapped words, and between two formats also the signs
/// of layout. Gives the words of each running header.
pub fn settle(
    sides: &mut [Words; 2],
    vocabulary: &mut Vocabulary,
    is_same_format: bool,
) -> Vec<Vec<u32>> {
    if !is_same_format {
        let signs = Vec::from_iter(
            LAYOUT_SIGNS
                .chars()
                .map(|sign| vocabulary.id(sign.encode_utf8(&mut [0; 4]))),
        );
        for side in sides.iter_mut() {
            side.list
                .retain(|word| word.is_hyphen_at_end || !signs.contains(&word.id));
            side.margins
                .iter_mut()
                .for_each(|margin| margin.retain(|id| !signs.contains(id)));
        }
    }
    let margins = Vec::from_iter(sides.iter().flat_map(|side| side.margins.clone()));
    let mut running = Vec::new();
    for side in sides {
        if side.has_printed_pages {
            running.extend(running::take_out(&mut side.list, &margins, vocabulary));
        }
        side.join_hyphenated(vocabulary);
    }
    running
}

#[cfg(test)]
mod tests {
    use super::*;

    fn differences(old: &[&str], new: &[&str]) -> Vec<(String, String)> {
        let (mut vocabulary, mut sides) =
            (Vocabulary::default(), [Words::default(), Words::default()]);
        for (side, pages) in sides.iter_mut().zip([old, new]) {
            side.has_printed_pages = pages.len() > 1;
            for (page, number) in pages.iter().zip(1..) {
                side.add(&mut vocabulary, page, (number, 1), &[]);
            }
        }
        settle(&mut sides, &mut vocabulary, false);
        let [old, new] = sides.each_ref().map(Words::ids);
        let spelled = |change: Change| {
            (
                sides[0].spell(change.old, &vocabulary),
                sides[1].spell(change.new, &vocabulary),
            )
        };
        changes(&old, &new).map(spelled).collect()
    }

    #[test]
    fn layout_is_no_change() {
        let draft = "- It\u{2019}s a well-known agreement\n| on | 1,000 pounds |\nand more words to end on.";
        let printed = [
            "Lease 2025\n\u{2022} It's a well-\nknown agree-\nPage 1 of 2",
            "Lease 2025\nment on\t1,000 pounds\nand more words to end on.\nPage 2 of 2",
        ];
        assert_eq!(differences(&[draft], &printed), []);
    }

    #[test]
    fn a_sign_or_a_separator_in_a_number_is_a_change() {
        for (old, new) in [
            ("5", "-5"),
            ("1,000", "1.000"),
            ("re-sign", "resign"),
            ("\u{4E09}", "\u{4E94}"),
        ] {
            assert_eq!(
                differences(&[&format!("a {old} b")], &[&format!("a {new} b")]),
                [(old.into(), new.into())]
            );
        }
    }

    #[test]
    fn lines_that_only_look_alike_are_no_header() {
        let old = ["Total 500\nfirst\npage", "Total 800\nsecond\none"];
        let new = ["Total 500\nfirst\npage", "Total 900\nsecond\none"];
        assert_eq!(differences(&old, &new), [("800".into(), "900".into())]);
    }

    #[test]
    fn the_changes_turn_one_text_into_the_other() {
        let mut random = fastrand::Rng::with_seed(29);
        for _ in 0..12 {
            let kinds = random.u32(2..2000);
            let old = Vec::from_iter((0..random.usize(..9000)).map(|_| random.u32(..kinds)));
            let mut new = old.clone();
            for _ in 0..random.usize(..40) {
                let (start, most) = (random.usize(..=new.len()), [3, 3, 3000][random.usize(..3)]);
                let end = new.len().min(start + random.usize(..most));
                new.splice(
                    start..end,
                    Vec::from_iter((0..random.usize(..most)).map(|_| random.u32(..kinds))),
                );
            }
            let (mut rebuilt, mut done) = (Vec::new(), 0);
            for change in changes(&old, &new) {
                rebuilt.extend_from_slice(&old[done..change.old.start]);
                assert_eq!(rebuilt.len(), change.new.start);
                rebuilt.extend_from_slice(&new[change.new]);
                done = change.old.end;
            }
            rebuilt.extend_from_slice(&old[done..]);
            assert_eq!(rebuilt, new);
        }
    }
}
