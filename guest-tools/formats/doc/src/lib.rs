//! Word's binary format, as [MS-DOC] describes it. [`read`] reads all of a file.
//!
//! The libraries that read it leave hidden text out or unmarked, and lose list numbers, symbols and
//! the values of form fields.

mod form;
mod formatting;
mod header;
mod lists;
mod old_encoding;
mod review;
mod sprm;
mod stories;
mod text;

use filecell_decoder_sdk::DecodeError;
use filecell_document::Notice;
use filecell_office::compound::Compound;
use filecell_office::embedded::ole;
use filecell_office::office_art;
use filecell_office::reader::Parsed;
use filecell_word_processing::Document;
use formatting::Formatting;
use header::Header;
use stories::Stories;
use text::Text;

pub fn read(file: &Compound) -> Result<Parsed, DecodeError> {
    let main = file.stream("WordDocument")?;
    let table = match header::table_stream(&main)? {
        Some(name) => file.stream(name)?,
        None => main.clone(),
    };
    let data = file.stream("Data").unwrap_or_default();
    let header = Header::read(&main, &table)?;
    let text = Text::read(&header, &main)?;
    let formatting = Formatting::read(&header, &main, &data);

    let mut document = Document::default();
    if text.is_cut {
        document.notices.add(Notice::TextCut);
    }
    if header.is_word_95 {
        document.notices.add(Notice::Word95);
    } else if formatting.is_damaged {
        document.notices.add(Notice::FormattingDamaged);
    }
    document.reviewers = review::reviewers(&header);
    document.numbering = lists::numbering(&header, &formatting);
    let pictures = office_art::pictures(&[&data, &main])
        .into_iter()
        .map(|(_, picture)| picture);
    let members = pictures
        .chain(ole::of_storages(file, &file.storages("ObjectPool", "_")))
        .collect();
    let body = Stories::new(&header, &text, &formatting, &data, &mut document).write();
    Ok(Parsed::new("Word 97-2003 document", document.finish(body)).with_members(members))
}
