//! A page whose text has to be recognised from its pixels: a scan, or one whose own text is rubbish.

use crate::render::Drawn;
use crate::summary::{self, STAMP_LENGTH};
use filecell_decoder_sdk::recognition::Legibility;
use filecell_document::{Blocks, Notice, Page};
use filecell_layout::{PageContent, Scan};

/// With a picture over nearly all of the page, this much text can still be a signature's block, or the
/// values of a form.
const LONG_STAMP_LENGTH: usize = 600;

pub fn is_worth_recognising(content: &PageContent) -> bool {
    let letters = content.letters();
    summary::is_pictorial(content, letters)
        || (content.picture_share() > 0.8 && !content.is_recognised && letters < LONG_STAMP_LENGTH)
}

pub fn read(mut content: PageContent, drawn: Drawn, page: &mut Page) -> Blocks {
    let mut scan = Scan::recognise(drawn.raster.into());
    if drawn.has_bad_picture {
        page.notices.add(Notice::PictureUndrawn);
        page.notices.set_incomplete();
    }
    let letters = content.letters();
    let is_rubbish = summary::is_rubbish(&content, letters);
    let adds_words = match is_rubbish {
        // The part of its own text that is sound may be in a script that the models lack.
        true => scan.letters() > letters.saturating_sub(content.unmapped + content.misread),
        false => scan.letters() > 0 && scan.take_typed_words(&mut content, drawn.scale),
    };
    if !adds_words {
        // It is a photo, a slide or a cover. Its own text is exact, and has headings and links.
        if !is_rubbish {
            // Otherwise a search would report the picture as one that it has not searched.
            page.is_recognised = true;
            page.notices.extend(scan.why_no_text());
        }
        return summary::read(&content, page);
    }
    page.notices.extend(summary::damage(&content));
    // A font that is not in the file is drawn blank or wrong, and so is recognised.
    if content.undrawable > 0 {
        page.notices.add(Notice::FontDamaged);
    }
    // With so few words it is a photo or a drawing, and the model needs to see it.
    page.is_pictorial = scan.letters() < STAMP_LENGTH || scan.has(Legibility::Illegible);
    if is_rubbish {
        return scan.lay_out(page);
    }
    let mut blocks = Blocks::default();
    blocks.group(scan.lay_out(page));
    if content.letters() > 0 {
        blocks.group(filecell_layout::lay_out(&content).blocks);
    }
    blocks.stacked()
}
