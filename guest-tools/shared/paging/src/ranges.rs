//! The `pages` argument.

use crate::count::count;
use filecell_sdk::{Error, Overview, fold};
use std::ops::RangeInclusive;

/// The pages asked for. They are shown in the document's order, each once.
pub struct Ranges(Vec<RangeInclusive<u32>>);

impl Ranges {
    pub fn parse(pages: Option<&str>, overview: &Overview) -> Result<Self, Error> {
        let Some(pages) = pages else {
            return Ok(Self(vec![1..=overview.page_count]));
        };
        let by_name = |name: &str| named(name, overview).map(|page| page..=page);
        // A number is a page's place, unless there is none so far on. A name can have a comma in it.
        let parts = pages
            .split(',')
            .map(|part| range(part, overview).or_else(|error| by_name(part).ok_or(error)));
        let parts = parts.collect::<Result<_, _>>();
        parts
            .or_else(|error| by_name(pages).map(|page| vec![page]).ok_or(error))
            .map(Self)
    }

    pub fn has(&self, page: u32) -> bool {
        self.0.iter().any(|range| range.contains(&page))
    }

    /// The pages asked for that are not before `page`.
    pub fn pages_from(&self, page: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(self.first_from(page), |page| {
            self.first_from(page.checked_add(1)?)
        })
    }

    /// Those that are asked for from one page to another, such as `from 2 to 5` or `2, 7-9`.
    pub fn describe(&self, first: u32, last: u32) -> String {
        const MAX_PARTS: usize = 12;
        let pages = Vec::from_iter(self.pages_from(first).take_while(|page| *page <= last));
        let run = |pages: &[u32]| match pages {
            [first, .., last] => format!("{first}-{last}"),
            _ => pages[0].to_string(),
        };
        match Vec::from_iter(pages.chunk_by(|a, b| a + 1 == *b).map(run)) {
            runs if runs.len() < 2 => format!("from {first} to {last}"),
            runs if runs.len() > MAX_PARTS => format!("are those asked for, up to {last}"),
            runs => format!("are {}", runs.join(", ")),
        }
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

/// The page that the file calls so. Letter case counts only where it tells two apart.
fn named(name: &str, overview: &Overview) -> Option<u32> {
    let names = &overview.page_names;
    let loose = |name: &str| fold(name.trim().trim_matches(['"', '\''])).to_lowercase();
    let exact = names.iter().position(|own| own == name);
    let index = exact.or_else(|| names.iter().position(|own| loose(own) == loose(name)))?;
    u32::try_from(index + 1)
        .ok()
        .filter(|page| *page <= overview.page_count)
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
        (Err(_), _, Some(unit)) if !overview.page_names.is_empty() => {
            let names = Vec::from_iter(
                overview
                    .page_names
                    .iter()
                    .take(20)
                    .map(|name| format!("{name:?}")),
            );
            let more = if overview.page_names.len() > names.len() {
                " and more"
            } else {
                ""
            };
            format!(
                "no {unit} is called {:?}; write numbers from 1, such as \"2-5\", or one of {}{more}",
                part.trim(),
                names.join(", ")
            )
        }
        (_, _, Some(unit)) => format!(
            "write numbers from 1, such as \"3\", \"2-5\" or \"1,4-\"; the file has {}",
            count(overview.page_count.into(), unit)
        ),
    };
    Err(Error::argument("pages", reason))
}
