//! The `pages` argument.

use filecell_paging::count;
use filecell_sdk::{Error, Outline};
use std::ops::RangeInclusive;

/// The pages asked for. They are shown in the document's order, each once.
pub struct Ranges(Vec<RangeInclusive<u32>>);

impl Ranges {
    pub fn parse(pages: Option<&str>, outline: &Outline) -> Result<Self, Error> {
        let Some(pages) = pages else {
            return Ok(Self(vec![1..=outline.count]));
        };
        pages
            .split(',')
            .map(|part| range(part, outline))
            .collect::<Result<_, _>>()
            .map(Self)
    }

    pub fn last(&self) -> u32 {
        self.0.iter().map(|range| *range.end()).max().unwrap_or(1)
    }

    /// The first page asked for that is not before `page`.
    pub fn first_from(&self, page: u32) -> Option<u32> {
        let open = self
            .0
            .iter()
            .filter(|range| page <= *range.end() && !range.is_empty());
        open.map(|range| page.max(*range.start())).min()
    }
}

fn range(part: &str, outline: &Outline) -> Result<RangeInclusive<u32>, Error> {
    let (first, last) = part.split_once(['-', '\u{2013}']).unwrap_or((part, part));
    let last = if last.trim().is_empty() {
        Ok(u32::MAX)
    } else {
        last.trim().parse()
    };
    let reason = match (first.trim().parse(), last, &outline.unit) {
        (Ok(first @ 1..), Ok(last), _) if first <= last && first <= outline.count => {
            return Ok(first..=last.min(outline.count));
        }
        (_, _, None) => format!("this {} file has no pages; leave it out", outline.format),
        (Ok(first), _, Some(unit)) if first > outline.count => {
            let pages = count(outline.count.into(), "page");
            let meaning = if unit == "page" {
                String::new()
            } else {
                format!(" ({})", count(outline.count.into(), unit))
            };
            format!("{first} is past the end; the file has {pages}{meaning}")
        }
        (_, _, Some(unit)) => format!(
            "write numbers from 1, such as \"3\", \"2-5\" or \"1,4-\"; the file has {}",
            count(outline.count.into(), unit)
        ),
    };
    Err(Error::argument("pages", reason))
}
