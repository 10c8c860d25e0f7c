//! `compare`: what changed from another file to this one, as a row for each passage.

mod load;

use crate::{Read, View, note_bytes};
use filecell_compare::{Change, Vocabulary, Word, Words, changes, settle};
use filecell_content::{Opened, Reading};
use filecell_paging::{count, cursor, line_budget, payload_budget};
use filecell_sdk::{Answer, Error, File};
use load::{Source, load};
use std::collections::BTreeSet;
use std::ops::Range;

const SCOPE: &str = "compare";
const SUMMARY_BYTES: usize = 500;
/// The words on each side of a change.
const CONTEXT: usize = 6;
/// A longer passage is given by its ends, and by where to read it.
const MAX_PASSAGE_WORDS: usize = 150;
const MAX_PASSAGE_BYTES: usize = 1500;
const MAX_CHANGES_IN_ROW: usize = 8;
/// An answer ends after so many changed words, so that files with nothing in common are quick too.
const MAX_CHANGED_WORDS: usize = 20_000;

pub fn read(
    arguments: &Read,
    new: &Opened<'_>,
    old_path: &str,
    reading: Reading,
) -> Result<Answer, Error> {
    let unused = [
        ("pages", arguments.pages.is_some()),
        (
            "offset",
            arguments.offset.is_some_and(|line| !matches!(line, 0 | 1)),
        ),
        ("region", arguments.region.is_some()),
        (
            "view",
            matches!(arguments.view, Some(View::Image | View::Outline)),
        ),
    ];
    if let Some((name, _)) = unused.into_iter().find(|(_, is_given)| *is_given) {
        return Err(Error::argument(
            name,
            "compare takes the text of two whole files; leave it out",
        ));
    }
    let old_file = File::open(old_path)?;
    let versions = (old_file.version()?, new.file().version()?);
    // The context of a row stays within what the two files have in common, which starts at `common_from`.
    let (mut old_start, mut new_start, mut common_from, mut given) = (0, 0, 0, 0);
    if let Some(cursor) = &arguments.cursor {
        let then;
        (then, old_start, new_start, common_from, given) =
            cursor::decode::<((u64, u64), usize, usize, usize, u64)>(SCOPE, cursor)?;
        if then != versions {
            return Err(Error::argument(
                "cursor",
                "a file has changed since it was made; leave it out and compare again",
            ));
        }
    }

    // A list doubles as it grows, and the diff needs room too.
    let room = filecell_sdk::limit("memory").map_or(usize::MAX, |bytes| (bytes / 6) as usize);
    let (mut vocabulary, encoding) = (Vocabulary::default(), arguments.encoding.as_deref());
    let (new_source, new_words) = load(new, encoding, &mut vocabulary, room)?;
    let old = Opened::new(&old_file, arguments.password.as_deref(), reading)?;
    let (old_source, old_words) = load(&old, encoding, &mut vocabulary, room)?;
    let mut sides = [old_words, new_words];
    let running = settle(
        &mut sides,
        &mut vocabulary,
        old_source.format == new_source.format,
    );
    let [old_ids, new_ids] = sides.each_ref().map(Words::ids);
    let comparison = Comparison {
        sides,
        sources: [old_source, new_source],
        vocabulary,
    };
    let notes = comparison.notes(&running);

    let moved = |part: Range<usize>, by: usize| part.start + by..part.end + by;
    // A title that the pages repeat as their header was taken out of one side only.
    let is_header = |change: &Change| {
        running.iter().any(|line| {
            change.size() == line.len()
                && (old_ids[change.old.clone()] == **line || new_ids[change.new.clone()] == **line)
        })
    };
    let mut found = changes(
        old_ids.get(old_start..).unwrap_or_default(),
        new_ids.get(new_start..).unwrap_or_default(),
    )
    .map(|change| Change {
        old: moved(change.old, old_start),
        new: moved(change.new, new_start),
    })
    .filter(|change| !is_header(change))
    .peekable();
    let room = payload_budget(
        arguments,
        SUMMARY_BYTES + old_path.len() + note_bytes(&notes),
    );
    let (mut rows, mut changed_words, mut rest) = (String::new(), 0, None);
    let mut rows_left = arguments.limit.unwrap_or(u64::MAX).min(line_budget());
    while let Some(first) = found.next() {
        let mut group = vec![first];
        while let Some(next) = found.next_if(|next| {
            let last = &group[group.len() - 1];
            group.len() < MAX_CHANGES_IN_ROW
                && last.size() < MAX_PASSAGE_WORDS
                && next.new.start - last.new.end <= 2 * CONTEXT
        }) {
            group.push(next);
        }
        let common_to = found.peek().map_or(new_ids.len(), |next| next.new.start);
        let mut row = comparison.row(&group, common_from..common_to);
        if !rows.is_empty()
            && (rows.len() + row.len() > room
                || rows_left == 0
                || changed_words > MAX_CHANGED_WORDS)
        {
            rest = Some((
                versions,
                group[0].old.start,
                group[0].new.start,
                common_from,
                given,
            ));
            break;
        }
        if row.len() > room {
            row.truncate(row.floor_char_boundary(room.saturating_sub(4)));
            row += "\u{2026}\n";
        }
        rows += &row;
        changed_words += group.iter().map(Change::size).sum::<usize>();
        (given, rows_left, common_from) = (
            given + group.len() as u64,
            rows_left.saturating_sub(1),
            group[group.len() - 1].new.end,
        );
    }
    let answer = Answer::text(rows)
        .note(comparison.summary(given, rest.is_none()))
        .notes(notes);
    Ok(match rest {
        Some(rest) => answer.next(&arguments.continued(new.outer(), cursor::encode(SCOPE, &rest))),
        None => answer,
    })
}

/// The old side comes first.
struct Comparison {
    sides: [Words; 2],
    sources: [Source; 2],
    vocabulary: Vocabulary,
}

impl Comparison {
    fn summary(&self, changes: u64, is_finished: bool) -> String {
        let old = &self.sources[0].path;
        let outcome = match changes {
            0 if self.sources.iter().any(|source| source.is_partial) => {
                format!("No changes from \"{old}\" in the text that could be read.")
            }
            0 => format!("No changes from \"{old}\"."),
            _ if is_finished => format!(
                "{} from \"{old}\" to this file, at its addresses.",
                count(changes, "change")
            ),
            _ => format!(
                "{} so far from \"{old}\" to this file, at its addresses; there are more.",
                count(changes, "change")
            ),
        };
        format!(
            "{outcome} Only words are compared: not spacing, fonts, pictures, link addresses, headers or footers."
        )
    }

    fn notes(&self, running: &[Vec<u32>]) -> Vec<String> {
        const MAX_NAMED: usize = 4;
        let mut notes = Vec::from_iter(self.sources.iter().flat_map(|source| source.notes.clone()));
        let spelled = running
            .iter()
            .map(|line| Vec::from_iter(line.iter().map(|id| self.vocabulary.word(*id))).join(" "));
        let named = BTreeSet::from_iter(
            spelled
                .filter(|line| line.contains(char::is_alphabetic))
                .take(MAX_NAMED),
        )
        .into_iter();
        let named = Vec::from_iter(
            named.map(|line| format!("\"{}\"", &line[..line.floor_char_boundary(80)])),
        );
        if !named.is_empty() {
            notes.push(format!(
                "Taken for headers or footers: {}.",
                named.join(", ")
            ));
        }
        notes
    }

    /// The arguments that read from a word on.
    fn address(&self, side: usize, index: usize) -> String {
        let words = &self.sides[side].list;
        match words.get(index).or(words.last()) {
            Some(Word { page, line, .. }) if self.sources[side].is_paged => {
                format!("pages={page} offset={line}")
            }
            Some(Word { line, .. }) => format!("offset={line}"),
            None => "offset=1".into(),
        }
    }

    /// `common` is the part of the new side in which there is no other change.
    fn row(&self, group: &[Change], common: Range<usize>) -> String {
        let new = &self.sides[1];
        let start = group[0].new.start.saturating_sub(CONTEXT).max(common.start);
        let (mut text, mut done) = (String::new(), start);
        for change in group {
            text += if done < change.new.start {
                new.space_before(done)
            } else {
                ""
            };
            text += &self.passage(1, done..change.new.start);
            text += if change.old.is_empty() {
                new.space_before(change.new.start)
            } else {
                self.sides[0].space_before(change.old.start)
            };
            if !change.old.is_empty() {
                text += &format!("[-{}-]", self.passage(0, change.old.clone()));
            }
            if !change.new.is_empty() {
                text += &format!("{{+{}+}}", self.passage(1, change.new.clone()));
            }
            done = change.new.end;
        }
        text += new.space_before(done);
        text += &self.passage(1, done..common.end.min(done + CONTEXT));
        format!("{}\t{}\n", text.trim(), self.address(1, group[0].new.start))
    }

    fn passage(&self, side: usize, part: Range<usize>) -> String {
        let spell = |part| self.sides[side].spell(part, &self.vocabulary);
        if part.len() <= MAX_PASSAGE_WORDS && spell(part.clone()).len() <= MAX_PASSAGE_BYTES {
            return spell(part);
        }
        let kept = part.len().min(3 * CONTEXT);
        let (start, end) = (
            spell(part.start..part.start + kept),
            spell(part.end - kept..part.end),
        );
        format!(
            "{} \u{2026}({} in all, in \"{}\" from {})\u{2026} {}",
            &start[..start.floor_char_boundary(MAX_PASSAGE_BYTES / 8)],
            count(part.len() as u64, "word"),
            self.sources[side].path,
            self.address(side, part.start),
            &end[end.ceil_char_boundary(end.len().saturating_sub(MAX_PASSAGE_BYTES / 8))..],
        )
    }
}
