//! The first answer about a long file is short, and points to a better way in than reading it all.

use crate::Read;
use filecell_sdk::{Document, File};

/// With its notes.
const MAX_BYTES: usize = 8000;
/// A file is long if it would take more answers than this.
const ANSWERS: u64 = 4;
/// A document's length is judged from so many of its pages.
const SAMPLED_PAGES: u32 = 12;
const TABLE_EXTENSIONS: [&str; 2] = ["csv", "tsv"];

pub struct Short {
    /// How much of an answer's usual room it leaves unused.
    pub spare_bytes: usize,
    pub note: String,
}

/// `None` unless the caller left the range open.
fn threshold(arguments: &Read) -> Option<u64> {
    let has_range = arguments.pages.is_some()
        || arguments.offset.is_some()
        || arguments.limit.is_some()
        || arguments.cursor.is_some();
    (!has_range && arguments.picture_argument().is_none())
        .then(|| ANSWERS * filecell_sdk::text_budget() as u64)
}

fn short(size: &str, way_in: &str) -> Short {
    let note = format!("{size}, so this is only its start. {way_in}");
    Short {
        spare_bytes: filecell_sdk::text_budget().saturating_sub(MAX_BYTES - 300) + note.len(),
        note,
    }
}

fn for_tables(otherwise: &str) -> String {
    match filecell_sdk::is_offered("query_table") {
        true => format!("To count, add up or filter its rows, use query_table. {otherwise}"),
        false => otherwise.into(),
    }
}

pub fn of_text(arguments: &Read, file: &File) -> Option<Short> {
    let is_long =
        crate::has_extension(file, &TABLE_EXTENSIONS) && file.size() > threshold(arguments)?;
    is_long.then(|| {
        short(
            &format!("It is {} KB long", file.size() / 1000),
            &for_tables(crate::USE_SEARCH),
        )
    })
}

pub fn of_document(arguments: &Read, document: &Document) -> Option<Short> {
    let (threshold, pages) = (threshold(arguments)?, document.overview().page_count);
    let sampled = pages.min(SAMPLED_PAGES);
    let (mut bytes, mut is_sheet, mut is_all) = (0, false, true);
    for step in 0..sampled {
        let number = 1 + (u64::from(step) * u64::from(pages) / u64::from(sampled)) as u32;
        // A page that fails here says so when it is read.
        let (page, length, is_whole) = document.page_start(number, 0).ok()?;
        // Each further sample would take seconds.
        if page.recognised {
            return None;
        }
        (bytes, is_sheet) = (
            bytes + length,
            is_sheet || (length > 0 && !page.heading.is_empty()),
        );
        if !is_whole || (bytes > threshold && step + 1 < sampled) {
            is_all = false;
            break;
        }
    }
    let size = match is_all {
        true => {
            bytes = bytes * u64::from(pages) / u64::from(sampled.max(1));
            format!("Its text is about {} KB long", bytes / 1000)
        }
        false => format!("Its text is over {} KB long", bytes / 1000),
    };
    let way_in = "To find a part, use search, or view \"outline\".";
    (bytes > threshold).then(|| {
        short(
            &size,
            &if is_sheet {
                for_tables(way_in)
            } else {
                way_in.into()
            },
        )
    })
}
