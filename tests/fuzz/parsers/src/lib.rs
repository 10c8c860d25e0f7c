//! Fuzz targets for the decoders' own parsing, compiled natively so that coverage can guide it.
//! Each panics if the parser does, or takes memory out of proportion.

mod changing;
mod memory;
mod parts;
mod scans;
pub mod seeds;
mod tables;
#[cfg(test)]
mod tests;

pub use changing::{editing, writing};
pub use scans::scans;
pub use tables::tables;

use filecell_archive::Archive;
use filecell_compare::{Vocabulary, Words};
use filecell_decoder_image::Image;
use filecell_decoder_office::Office;
use filecell_decoder_sdk::document::{Place, View};
use filecell_decoder_sdk::{DecodeError, Decoder, Opening, Page, testing};
use filecell_media::Recording;
use filecell_office::number_format::{Epoch, NumberFormat};
use filecell_pdf::Document;
use memory::within_memory;

/// A file may claim any number of pages and members, and each is asked for by itself.
const MAX_PAGES: u32 = 8;
const MAX_MEMBERS: usize = 8;
/// That of the locked fixtures.
const PASSWORD: &str = "open";

/// A PDF, or the content of a page.
pub fn pdf(data: &[u8]) {
    testing::set_file(if data.starts_with(b"%PDF") {
        data.into()
    } else {
        seeds::pdf_with_content(data)
    });
    within_memory(|| {
        let Ok(pdf) = filecell_pdf::load(None) else {
            return;
        };
        // A component keeps its one file for good. Here there are millions.
        let pdf = Box::into_raw(Box::new(pdf));
        // SAFETY: the pointer is a live box's. Only the document borrows from it, and `read_all`
        // drops that before the box is freed.
        unsafe {
            read_all(Ok(Document::new(&*pdf)));
            drop(Box::from_raw(pdf));
        }
    });
}

/// An Office file, RTF, HTML or a notebook. One that is a zip comes as its [`parts`].
pub fn office(data: &[u8]) {
    testing::set_file(parts::zipped(data).unwrap_or_else(|| data.into()));
    within_memory(|| {
        match Office::open(Opening {
            password: Some(PASSWORD.into()),
            ..Opening::default()
        }) {
            Err(DecodeError::NotMine) => read_all(Office::open(Opening {
                on_request: true,
                ..Opening::default()
            })),
            opened => read_all(opened),
        }
    });
}

/// An archive, a compressed file or mail.
pub fn containers(data: &[u8]) {
    testing::set_file(data.into());
    within_memory(|| {
        match Archive::open(Opening {
            password: Some(PASSWORD.into()),
            ..Opening::default()
        }) {
            Err(DecodeError::NotMine) => read_all(Office::open(Opening::default())),
            opened => read_all(opened),
        }
    });
}

/// An EMF drawing, an iWork file or a recording.
pub fn media(data: &[u8]) {
    testing::set_file(data.into());
    within_memory(|| match Image::open(Opening::default()) {
        Err(DecodeError::NotMine) => read_all(Recording::open(Opening::default())),
        opened => read_all(opened),
    });
}

/// A formula, or two texts to compare, with a NUL between them and a form feed after each page.
pub fn texts(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    within_memory(|| {
        let formula = filecell_formula::from_open_document(&text);
        filecell_formula::moved(&formula, Place::default(), Place::new(7u32, 3u32));

        let (mut vocabulary, mut sides) = (Vocabulary::default(), <[Words; 2]>::default());
        for (side, text) in sides.iter_mut().zip(text.split('\0')) {
            side.has_printed_pages = true;
            for (page, number) in text.split('\x0C').zip(1..) {
                side.add(&mut vocabulary, page, (number, 1), &[]);
            }
        }
        filecell_compare::settle(&mut sides, &mut vocabulary, false);
        let [old, new] = sides.each_ref().map(Words::ids);
        assert_eq!(
            filecell_compare::changes(&old, &new).count() == 0,
            old == new
        );
    });
}

/// Eight bytes of a number, and then a spreadsheet's format code.
pub fn number_formats(data: &[u8]) {
    let Some((number, code)) = data.split_first_chunk() else {
        return;
    };
    within_memory(|| {
        let format = NumberFormat::parse(&String::from_utf8_lossy(code));
        for value in [f64::from_le_bytes(*number), 0.0, -1.5, 45_000.75] {
            for epoch in [Epoch::Year1900, Epoch::Year1904] {
                let mut text = String::new();
                format.write(&mut text, value, epoch);
                assert!(!text.is_empty(), "{value} was lost");
            }
        }
    });
}

/// Asks for all that the host would, except pictures, which libraries draw.
fn read_all(opened: Result<impl Decoder, DecodeError>) {
    let Ok(mut decoder) = opened else {
        return;
    };
    let overview = decoder.overview();
    let _ = decoder.bookmarks();
    for number in 1..=overview.page_count.min(MAX_PAGES) {
        for view in [View::Text, View::Rows] {
            let mut page = Page::new(view, u64::MAX, None);
            let _ = decoder.read(number, &mut page);
            let written = page.finish();
            // The host refuses a page whose marks are out of order.
            let bounds = written
                .marks
                .iter()
                .flat_map(|mark| [mark.range.start, mark.range.end]);
            assert!(bounds.chain([written.text.len()]).is_sorted());
        }
    }
    if overview.container.is_some()
        && let Ok(contents) = decoder.members()
    {
        for member in contents.members.iter().take(MAX_MEMBERS) {
            let _ = decoder.unpack(member.id);
        }
    }
}
