//! A tagged PDF. [`text`] breaks text into lines, [`flow`] makes one long strip of the blocks, and
//! [`draw`] cuts that into pages. Lengths are in points, from the top left.

mod draw;
mod flow;
mod strip;
mod text;

use crate::model::{Block, Made, title};
use crate::page::Page;

pub fn write(blocks: &[Block]) -> Result<Made, String> {
    let (page, fonts) = (Page::for_blocks(blocks, 1.0), text::Fonts::new());
    let strip = flow::lay_out(blocks, &page, &fonts)?;
    let (bytes, pages) = draw::draw(strip, &page, &fonts, title(blocks))?;
    Ok(Made {
        bytes,
        notes: vec![format!(
            "It has {pages} page{}.",
            if pages == 1 { "" } else { "s" }
        )],
    })
}
