//! The properties of a doc's runs and paragraphs, with their styles applied.

use super::header::{Header, Part, plex};
use super::sprm::{self, Paragraph, Run};
use filecell_document::SymbolFont;
use filecell_office::binary::{Fields, utf16};
use std::ops::Range;

const PAGE_BYTES: usize = 512;
/// Bounds a chain of styles that are based on each other in a circle.
const MAX_INHERITANCE: usize = 16;
const TITLE_STYLE: u16 = 62;

/// A stretch of the main stream, and the instructions for what is stored there.
type Stretch<'a> = (Range<usize>, &'a [u8]);

#[derive(Default)]
struct Style<'a> {
    /// Which of Word's own it is. 1 to 9 are the headings.
    built_in: u16,
    base: usize,
    paragraph: &'a [u8],
    run: &'a [u8],
}

pub struct Formatting<'a> {
    /// `None` for one that draws letters.
    pub fonts: Vec<Option<SymbolFont>>,
    pub is_damaged: bool,
    styles: Vec<Style<'a>>,
    runs: Vec<Stretch<'a>>,
    /// The instructions of each start with the number of its style.
    paragraphs: Vec<Stretch<'a>>,
    data: &'a [u8],
}

impl<'a> Formatting<'a> {
    pub fn read(header: &Header<'a>, main: &'a [u8], data: &'a [u8]) -> Self {
        let mut is_damaged = false;
        let mut stretches = |part: Part, read_page: fn(&'a [u8]) -> Option<Vec<Stretch<'a>>>| {
            let mut all = Vec::new();
            for (_, mut number) in plex(header.part(part), 4).take(main.len() / PAGE_BYTES) {
                let start = number
                    .u32()
                    .map(|number| (number as usize & 0x3F_FFFF) * PAGE_BYTES);
                let page = start.and_then(|start| read_page(main.get(start..)?.get(..PAGE_BYTES)?));
                is_damaged |= page.is_none();
                all.extend(page.unwrap_or_default());
            }
            all.sort_by_key(|(range, _)| range.start);
            all
        };
        let (runs, paragraphs) = (
            stretches(Part::RunPages, run_page),
            stretches(Part::ParagraphPages, paragraph_page),
        );
        Self {
            fonts: fonts(header.part(Part::Fonts)),
            styles: styles(header.part(Part::Styles)).unwrap_or_default(),
            is_damaged,
            runs,
            paragraphs,
            data,
        }
    }

    /// The paragraph whose mark is stored at `offset`, and what its style gives every run.
    pub fn paragraph(&self, offset: usize, changes: &[u8]) -> (Paragraph, Run) {
        let mut own = Fields(find(&self.paragraphs, offset));
        let style = usize::from(own.u16().unwrap_or(0));
        let (mut paragraph, mut run) = (Paragraph::default(), Run::default());
        for style in self.lineage(style) {
            paragraph.apply(style.paragraph);
            run.apply(style.run, &self.fonts);
            match style.built_in {
                level @ 1..=9 => paragraph.properties.outline_level = Some(level as u8 - 1),
                TITLE_STYLE => paragraph.properties.outline_level = Some(0),
                _ => {}
            }
        }
        paragraph.apply(own.0);
        for (_, mut operand) in
            sprm::parse(own.0).filter(|(code, _)| sprm::MORE_INSTRUCTIONS.contains(code))
        {
            paragraph.apply(
                operand
                    .u32()
                    .and_then(|offset| self.counted(offset))
                    .unwrap_or_default(),
            );
        }
        paragraph.apply(changes);
        (paragraph, run)
    }

    /// What is stored for the run at `offset`.
    pub fn run_instructions(&self, offset: usize) -> &'a [u8] {
        find(&self.runs, offset)
    }

    pub fn run(&self, base: &Run, instructions: &[u8], changes: &[u8]) -> Run {
        let mut run = base.clone();
        let style = sprm::parse(instructions).find(|(code, _)| *code == sprm::RUN_STYLE);
        if let Some(style) = style.and_then(|(_, mut operand)| operand.u16()) {
            self.lineage(style.into())
                .for_each(|style| run.apply(style.run, &self.fonts));
        }
        run.apply(instructions, &self.fonts);
        run.apply(changes, &self.fonts);
        run
    }

    /// A style, after those that it is based on.
    fn lineage(&self, number: usize) -> impl Iterator<Item = &Style<'a>> {
        let chain =
            std::iter::successors(self.styles.get(number), |style| self.styles.get(style.base));
        Vec::from_iter(chain.take(MAX_INHERITANCE))
            .into_iter()
            .rev()
    }

    /// Bytes in the data stream, after their length.
    fn counted(&self, offset: u32) -> Option<&'a [u8]> {
        let mut fields = Fields(self.data.get(offset as usize..)?);
        let length = fields.u16()?;
        fields.take(length.into())
    }
}

fn find<'a>(stretches: &[Stretch<'a>], offset: usize) -> &'a [u8] {
    let following = stretches.partition_point(|(range, _)| range.start <= offset);
    let own = stretches[..following]
        .last()
        .filter(|(range, _)| range.contains(&offset));
    own.map_or(&[], |(_, instructions)| instructions)
}

/// Each stretch on a page of formatting, with the page from its instructions on.
fn page_entries(
    page: &[u8],
    entry_bytes: usize,
) -> Option<impl Iterator<Item = (Range<usize>, Option<Fields<'_>>)>> {
    let count = usize::from(*page.last()?);
    let entries = plex(page.get(..4 + count * (4 + entry_bytes))?, entry_bytes);
    // The place is in words, and 0 for a stretch with no instructions.
    Some(entries.map(|(range, entry)| {
        (
            range,
            Some(2 * usize::from(entry.0[0]))
                .filter(|at| *at > 0)
                .map(|at| Fields(&page[at..])),
        )
    }))
}

fn run_page(page: &[u8]) -> Option<Vec<Stretch<'_>>> {
    let stretches = page_entries(page, 1)?.filter_map(|(range, stored)| {
        let mut stored = stored?;
        let length = stored.u8()?;
        Some((range, stored.take(length.into())?))
    });
    Some(stretches.collect())
}

fn paragraph_page(page: &[u8]) -> Option<Vec<Stretch<'_>>> {
    let stretches = page_entries(page, 13)?.filter_map(|(range, stored)| {
        let mut stored = stored?;
        let length = match usize::from(stored.u8()?) {
            0 => 2 * usize::from(stored.u8()?),
            words => 2 * words - 1,
        };
        Some((range, stored.take(length)?))
    });
    Some(stretches.collect())
}

fn fonts(table: &[u8]) -> Vec<Option<SymbolFont>> {
    const BEFORE_NAME: usize = 39;
    let mut fields = Fields(table.get(4..).unwrap_or_default());
    let font = || {
        let length = fields.u8()?;
        let name = fields.take(length.into())?.get(BEFORE_NAME..);
        Some(SymbolFont::named(&utf16(name.unwrap_or_default())))
    };
    std::iter::from_fn(font).collect()
}

fn styles(table: &[u8]) -> Option<Vec<Style<'_>>> {
    let mut fields = Fields(table);
    let header_bytes = fields.u16()?;
    let mut header = Fields(fields.take(header_bytes.into())?);
    let (count, before_name) = (header.u16()?, header.u16()?);
    let mut next = || {
        let length = fields.u16()?;
        let style = style(Fields(fields.take(length.into())?), before_name.into());
        Some(style.unwrap_or(Style {
            base: usize::MAX,
            ..Style::default()
        }))
    };
    Some((0..count).map_while(|_| next()).collect())
}

fn style(mut fields: Fields<'_>, before_name: usize) -> Option<Style<'_>> {
    const PARAGRAPH_STYLE: u16 = 1;
    const RUN_STYLE: u16 = 2;
    let mut start = Fields(fields.take(before_name)?);
    let (identity, kind_and_base) = (start.u16()?, start.u16()?);
    fields.short_utf16()?;
    fields.skip(2)?;
    // Each list of instructions is padded to an even length.
    let mut list = || {
        let length = usize::from(fields.u16()?);
        let list = fields.take(length);
        fields.skip(length % 2);
        list
    };
    let (paragraph, run) = match kind_and_base & 0xF {
        PARAGRAPH_STYLE => (
            list()?.get(2..).unwrap_or_default(),
            list().unwrap_or_default(),
        ),
        RUN_STYLE => (&[][..], list()?),
        _ => return None,
    };
    Some(Style {
        built_in: identity & 0xFFF,
        base: usize::from(kind_and_base >> 4),
        paragraph,
        run,
    })
}
