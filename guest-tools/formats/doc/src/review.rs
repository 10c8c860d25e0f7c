//! Who made a doc's tracked changes and comments, and where each comment is.

use super::header::{Header, Part, plex};
use filecell_document::Annotation;
use filecell_office::binary::Fields;
use filecell_office::review::packed_day;
use std::collections::BTreeMap;
use std::ops::Range;

/// The bytes that the list of comments has for each.
pub const COMMENT_BYTES: usize = 30;
const DATE_BYTES: usize = 18;

/// Each entry of a table of strings, with the data that follows it.
fn strings(table: &[u8]) -> impl Iterator<Item = (String, Fields<'_>)> {
    let mut fields = Fields(table);
    let extra = fields.skip(4).and_then(Fields::u16).unwrap_or(0);
    std::iter::from_fn(move || Some((fields.short_utf16()?, Fields(fields.take(extra.into())?))))
}

pub fn reviewers(header: &Header<'_>) -> Vec<String> {
    strings(header.part(Part::Reviewers))
        .map(|(name, _)| name)
        .collect()
}

/// For each comment in order, who wrote it, and the characters that it is on.
pub fn comments(header: &Header<'_>) -> Vec<(Annotation, Option<Range<usize>>)> {
    let mut names = Fields(header.part(Part::Authors));
    let authors = Vec::from_iter(std::iter::from_fn(|| names.short_utf16()));
    let mut dates = header.part(Part::CommentDates).chunks(DATE_BYTES);
    let ranges = ranges(header);
    let comment = |(_, mut about): (_, Fields<'_>)| {
        let author = about
            .skip(20)
            .and_then(|about| authors.get(usize::from(about.u16()?)));
        let range = about.skip(4).and_then(|about| ranges.get(&about.u32()?));
        let date = dates
            .next()
            .and_then(|date| Fields(date).u32())
            .map(packed_day);
        (
            Annotation::by(author.map(String::as_str)).dated(date.as_deref()),
            range.cloned(),
        )
    };
    plex(header.part(Part::CommentReferences), COMMENT_BYTES)
        .map(comment)
        .collect()
}

/// A comment's range is a bookmark, which it names by a tag.
fn ranges(header: &Header<'_>) -> BTreeMap<u32, Range<usize>> {
    let ends = Vec::from_iter(plex(header.part(Part::CommentEnds), 0).map(|(end, _)| end.start));
    let starts = plex(header.part(Part::CommentStarts), 4);
    strings(header.part(Part::CommentTags))
        .zip(starts)
        .filter_map(|((_, mut tag), (start, mut about))| {
            Some((
                tag.skip(2)?.u32()?,
                start.start..*ends.get(usize::from(about.u16()?))?,
            ))
        })
        .collect()
}
