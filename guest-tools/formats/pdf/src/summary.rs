//! A page's text, and what the answer must say about it.

use filecell_document::{Blocks, Detail, Notice, Page};
use filecell_layout::{Layout, PageContent};

/// With a picture over most of the page, so little text is only a stamp or a page number.
pub const STAMP_LENGTH: usize = 120;

/// Fewer are a stray variable or an angle bracket, which read well enough on the line.
const FORMULA_LENGTH: usize = 12;

fn is_garbled(content: &PageContent, letters: usize) -> bool {
    content.unmapped * 5 > letters
}

fn is_misread(content: &PageContent, letters: usize) -> bool {
    content.misread * 5 > letters
}

/// Whether much of its text is not what a reader sees.
pub fn is_rubbish(content: &PageContent, letters: usize) -> bool {
    is_garbled(content, letters) || is_misread(content, letters)
}

/// A court or an archive types its header and footer onto a scan, clear of what is scanned.
fn is_scan(content: &PageContent, letters: usize) -> bool {
    letters > 0 && content.picture_share() > 0.5 && content.central_letters() < STAMP_LENGTH
}

/// Whether its text does not do it justice.
pub fn is_pictorial(content: &PageContent, letters: usize) -> bool {
    is_rubbish(content, letters)
        || is_scan(content, letters)
        || (letters == 0 && (content.has_graphics || content.has_bad_font))
}

pub fn read(content: &PageContent, page: &mut Page) -> Blocks {
    let (letters, picture_share) = (content.letters(), content.picture_share());
    let layout = if content.unmapped == letters && !content.has_guesses {
        Layout::default()
    } else {
        filecell_layout::lay_out(content)
    };
    let notices = &mut page.notices;
    let is_garbled = is_garbled(content, letters);
    if content.unmapped > 0 {
        notices.add(Detail::Unmapped {
            count: content.unmapped,
            total: letters,
            is_drawn: is_garbled,
        });
    }
    let (is_misread, is_scan) = (is_misread(content, letters), is_scan(content, letters));
    let is_much_pictures = letters > 0 && picture_share > 0.25 && !content.is_recognised;
    let candidates = [
        (is_misread, Notice::Misread),
        (content.misread > 0 && !is_misread, Notice::PartlyMisread),
        (is_scan, Notice::Scan),
        (content.is_recognised && !is_scan, Notice::Recognised),
        (
            !is_scan && !content.is_recognised && (layout.has_figures || is_much_pictures),
            Notice::PicturesAndCharts,
        ),
        (layout.is_doubtful, Notice::DoubtfulTable),
        (
            content.mathematical >= FORMULA_LENGTH,
            Notice::FormulaLayout,
        ),
        (content.off_page > 0, Notice::TextOffPage),
    ];
    notices.extend(
        candidates
            .into_iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, notice)| notice),
    );
    notices.extend(damage(content));
    if is_much_pictures && layout.has_figures && !is_scan {
        notices.set_incomplete();
    }
    page.is_pictorial = is_pictorial(content, letters);
    layout.blocks
}

pub fn damage(content: &PageContent) -> impl Iterator<Item = Notice> {
    let damaged = match content.is_damaged {
        true if content.glyphs.is_empty() && !content.has_graphics => Some(Notice::ContentLost),
        true => Some(Notice::ContentDamaged),
        false => None,
    };
    let font = content.has_bad_font.then_some(Notice::FontDamaged);
    damaged.into_iter().chain(font)
}
