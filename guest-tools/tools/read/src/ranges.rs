//! The `pages` argument.

use filecell_paging::count;
use filecell_sdk::{Error, Overview};
use std::ops::RangeInclusive;

/// The pages asked for. They are shown in the document's order, each once.
pub struct Ranges(Vec<RangeInclusive<u32>>);

impl Ranges {
    pub fn parse(pages: Option<&str>, overview: &Overview) -> Result<Self, Error> {
        let Some(pages) = pages else {
            return Ok(Self(vec![1..=overview.page_count]));
        };
        pages
            .split(',')
            .map(|part| range(part, overview))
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

fn range(part: &str, overview: &Overview) -> Result<RangeInclusive<u32>, Error> {
    let (first, last) = part.split_once(['-', '\u{2013}']).unwrap_or((part, part));
    let last = if last.trim().is_empty() {
        Ok(u32::MAX)
    } else {
        last.trim().parse()
    };
    let reason = match (first.trim().parse(), last, &overview.unit) {
        (Ok(first @ 1..), Ok(last), _) if first <= last && first <= overview.page_count => {
            return Ok(first..=last.min(overview.page_count));
        }
        (_, _, None) => format!("this {} file has no pages; leave it out", overview.format),
        (Ok(first), _, Some(unit)) if first > overview.page_count => {
            let pages = count(overview.page_count.into(), "page");
            let meaning = if unit == "page" {
                String::new()
            } else {
                format!(" ({})", count(overview.page_count.into(), unit))
            };
            format!("{first} is past the end; the file has {pages}{meaning}")
        }
        (_, _, Some(unit)) => format!(
            "write numbers from 1, such as \"3\", \"2-5\" or \"1,4-\"; the file has {}",
            count(overview.page_count.into(), unit)
        ),
    };
    Err(Error::argument("pages", reason))
}
