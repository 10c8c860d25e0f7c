//! A page's text, and what the answer must say about it.

use filecell_decoder_contract::Page;
use filecell_layout::{Layout, PageContent};

/// With a picture over most of the page, so little text is only a stamp or a page number.
const STAMP_LENGTH: usize = 120;

/// Fewer are a stray variable or an angle bracket, which read well enough on the line.
const FORMULA_LENGTH: usize = 12;

pub fn page(content: &PageContent) -> (Page, String) {
    let (letters, picture_share) = (content.letters(), content.picture_share());
    let layout = if content.unmapped == letters && !content.has_guesses {
        Layout::default()
    } else {
        filecell_layout::lay_out(content)
    };
    let mut notes = Vec::new();
    let is_garbled = content.unmapped * 5 > letters;
    if content.unmapped > 0 {
        let picture = if is_garbled {
            "so it comes as a picture too"
        } else {
            "see them with view \"image\""
        };
        notes.push(format!(
            "{} of its {letters} characters could not be mapped to text, and are guessed or shown as U+FFFD; {picture}.",
            content.unmapped
        ));
    }
    // A court or an archive types its header and footer onto a scan, clear of what is scanned.
    let is_scan = letters > 0 && picture_share > 0.5 && content.central_letters() < STAMP_LENGTH;
    let is_much_pictures = letters > 0 && picture_share > 0.25 && !content.is_recognised;
    let sentences = [
        (
            is_scan,
            "It is mostly a picture, with almost no text, so it comes as a picture too.",
        ),
        (
            content.is_recognised && !is_scan,
            "Its text was recognised from a scan and may have mistakes; check with view \"image\".",
        ),
        (
            !is_scan && !content.is_recognised && (layout.has_figures || is_much_pictures),
            "See its pictures and charts with view \"image\".",
        ),
        (
            layout.is_doubtful,
            "A table's rows or columns may be misplaced; check with view \"image\".",
        ),
        (
            content.mathematical >= FORMULA_LENGTH,
            "Its formulas lose their layout; check with view \"image\".",
        ),
        (
            content.off_page > 0,
            "Text beyond its edges is left out, as in a viewer.",
        ),
    ];
    notes.extend(
        sentences
            .into_iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, sentence)| sentence.into()),
    );
    notes.extend(damage(content));
    let page = Page {
        heading: String::new(),
        pictorial: is_garbled
            || is_scan
            || (letters == 0 && (content.has_graphics || content.has_bad_font)),
        incomplete: content.unmapped > 0
            || content.is_damaged
            || content.has_bad_font
            || (is_much_pictures && layout.has_figures && !is_scan),
        notes,
    };
    (page, layout.text)
}

pub fn damage(content: &PageContent) -> impl Iterator<Item = String> {
    let damaged = match content.is_damaged {
        true if content.glyphs.is_empty() && !content.has_graphics => {
            Some("Its content is damaged and could not be read.")
        }
        true => Some("Part of its content is damaged and could not be read."),
        false => None,
    };
    let font = content
        .has_bad_font
        .then_some("A font on it could not be read, so some text may be wrong or missing.");
    damaged.into_iter().chain(font).map(String::from)
}
