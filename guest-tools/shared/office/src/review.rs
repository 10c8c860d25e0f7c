//! What the text formats share in reading comments and tracked changes.

use filecell_document::Change;
use std::collections::BTreeMap;

/// Only the ends of a quotation are shown, so only so much of each is kept.
const KEPT_BYTES: usize = 400;

/// Collects the words that each comment is on, while the text is read.
#[derive(Default)]
pub struct Quotes {
    /// The words since the first open range began: those that stay, and those that are deleted.
    said: [String; 2],
    /// By the comment's id, where its range starts in each.
    open: BTreeMap<String, [usize; 2]>,
    closed: BTreeMap<String, String>,
}

impl Quotes {
    pub fn begin(&mut self, id: &str) {
        self.open
            .insert(id.into(), self.said.each_ref().map(String::len));
    }

    pub fn add(&mut self, words: &str, change: Option<&Change>) {
        if !self.open.is_empty() {
            self.said[usize::from(change.is_some_and(|change| change.is_deletion))] += words;
        }
    }

    /// A comment is on the words that stay, unless all of its words are deleted.
    pub fn end(&mut self, id: &str) {
        let Some(starts) = self.open.remove(id) else {
            return;
        };
        let [kept, deleted] = [0, 1].map(|which| self.said[which][starts[which]..].trim());
        let words = if kept.is_empty() { deleted } else { kept };
        let start = words.floor_char_boundary(KEPT_BYTES);
        let end = words
            .ceil_char_boundary(words.len().saturating_sub(KEPT_BYTES))
            .max(start);
        self.closed
            .insert(id.into(), [&words[..start], &words[end..]].concat());
        if self.open.is_empty() {
            self.said = Default::default();
        }
    }

    /// The words of each range that has ended, by its id.
    pub fn take(&mut self) -> BTreeMap<String, String> {
        std::mem::take(&mut self.closed)
    }
}

/// The ISO day of a time as doc and RTF pack it.
pub fn packed_day(time: u32) -> String {
    let (day, month, year) = (time >> 11 & 0x1F, time >> 16 & 0xF, time >> 20 & 0x1FF);
    format!("{}-{month:02}-{day:02}", 1900 + year)
}
