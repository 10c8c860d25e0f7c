//! The running headers, footers and page numbers of printed pages.

use crate::words::{Vocabulary, Word};
use rustc_hash::{FxHashMap, FxHashSet};

/// So many lines at the top and at the bottom of a page can be one.
const EDGE_LINES: usize = 3;
/// Left and right pages can have different ones.
const NEAR_PAGES: u32 = 2;
const MAX_WORDS: usize = 60;
const MAX_MARGINS: usize = 50;

/// A line's words, where one number may be given as its distance from the page's own.
type Pattern = (Vec<u32>, Option<(usize, i64)>);

/// Takes them out, and gives each one's words once. `margins` are those that either file states.
pub fn take_out(
    words: &mut Vec<Word>,
    margins: &[Vec<u32>],
    vocabulary: &Vocabulary,
) -> Vec<Vec<u32>> {
    let lines = Vec::from_iter(words.chunk_by(|a, b| (a.page, a.line) == (b.page, b.line)));
    let pages = Vec::from_iter(lines.chunk_by(|a, b| a[0].page == b[0].page));
    let is_number = |id: u32| {
        vocabulary
            .word(id)
            .bytes()
            .all(|byte| byte.is_ascii_digit())
    };
    let shape = |ids: &[u32]| {
        Vec::from_iter(
            ids.iter()
                .map(|id| if is_number(*id) { u32::MAX } else { *id }),
        )
    };
    let ids = |line: &[Word]| Vec::from_iter(line.iter().map(|word| word.id));
    let patterns = |line: &[Word]| {
        let counted = line.iter().enumerate().filter_map(|(index, word)| {
            let (number, mut others) = (vocabulary.word(word.id).parse::<u32>().ok()?, ids(line));
            others.remove(index);
            Some((
                others,
                Some((index, i64::from(number) - i64::from(word.page))),
            ))
        });
        Vec::<Pattern>::from_iter([(ids(line), None)].into_iter().chain(counted))
    };

    let (mut pages_with, mut inner) = (
        FxHashMap::<Pattern, Vec<u32>>::default(),
        FxHashMap::<_, usize>::default(),
    );
    for page in &pages {
        for (index, line) in page
            .iter()
            .enumerate()
            .filter(|(_, line)| line.len() <= MAX_WORDS)
        {
            if index < EDGE_LINES || index + EDGE_LINES >= page.len() {
                patterns(line)
                    .into_iter()
                    .for_each(|pattern| pages_with.entry(pattern).or_default().push(line[0].page));
            } else {
                *inner.entry(shape(&ids(line))).or_default() += 1;
            }
        }
    }
    let margins = Vec::from_iter(margins.iter().take(MAX_MARGINS).map(|margin| shape(margin)));
    let is_running = |line: &&&[Word]| {
        let (page, shape) = (line[0].page, shape(&ids(line)));
        let repeats = |pattern: &Pattern| {
            let pages = pages_with.get(pattern).map_or(&[][..], Vec::as_slice);
            let near = &pages[pages.partition_point(|other| other + NEAR_PAGES < page)
                ..pages.partition_point(|other| *other <= page + NEAR_PAGES)];
            // The same line in the middle of pages is content that happens to fall at an edge.
            near.len() > 1
                && near.windows(2).all(|pair| pair[0] < pair[1])
                && 2 * inner.get(&shape).unwrap_or(&0) < pages.len()
        };
        let is_page_number = line.len() == 1 && vocabulary.word(line[0].id).parse() == Ok(page);
        let is_stated = || {
            margins
                .iter()
                .any(|margin| margin.windows(shape.len()).any(|part| part == shape))
        };
        line.len() <= MAX_WORDS
            && (is_page_number || is_stated() || patterns(line).iter().any(repeats))
    };

    let (mut places, mut found, mut seen) =
        (FxHashSet::default(), Vec::new(), FxHashSet::default());
    for page in &pages {
        let top = Vec::from_iter(page.iter().take(EDGE_LINES).take_while(is_running));
        let bottom = Vec::from_iter(
            page[top.len()..]
                .iter()
                .rev()
                .take(EDGE_LINES)
                .take_while(is_running),
        );
        for line in top.into_iter().chain(bottom) {
            places.insert((line[0].page, line[0].line));
            if seen.insert(shape(&ids(line))) {
                found.push(ids(line));
            }
        }
    }
    words.retain(|word| !places.contains(&(word.page, word.line)));
    found
}
