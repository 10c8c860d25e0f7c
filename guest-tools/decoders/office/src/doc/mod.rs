//! Word's binary format, as [MS-DOC] describes it, translated into Word's XML.
//!
//! The libraries that read it leave hidden text out or unmarked, and lose list numbers, symbols and
//! the values of form fields.

mod form;
mod formatting;
mod header;
mod lists;
mod old_encoding;
mod sprm;
mod stories;
mod text;

use crate::compound::Compound;
use crate::embedded::ole;
use crate::office_art;
use crate::word::Word;
use crate::word::translation::Translation;
use filecell_decoder_contract::DecodeError;
use formatting::Formatting;
use header::Header;
use stories::Stories;
use text::Text;

pub fn read(file: &Compound) -> Result<Word, DecodeError> {
    let main = file.stream("WordDocument")?;
    let table = match header::table_stream(&main)? {
        Some(name) => file.stream(name)?,
        None => main.clone(),
    };
    let data = file.stream("Data").unwrap_or_default();
    let header = Header::read(&main, &table)?;
    let text = Text::read(&header, &main)?;
    let formatting = Formatting::read(&header, &main, &data);

    let mut translation = Translation::default();
    if text.is_cut {
        translation
            .notes
            .add_loss("It is cut or damaged, and some of its text is lost.");
    }
    if header.is_word_95 {
        translation.notes.add(
            "It is from Word 95 or before, whose formatting is not read: letters that are not ASCII may be wrong, hidden, struck-out and raised text is not marked, list numbers are missing, and a table's cells are separated by tabs.",
        );
    } else if formatting.is_damaged {
        translation.notes.add_loss(
            "Some of its formatting is damaged, so tables, list numbers and marks may be missing.",
        );
    }
    translation.numbering = lists::numbering(&header, &formatting);
    let pictures = office_art::pictures(&[&data, &main])
        .into_iter()
        .map(|(_, picture)| picture);
    translation.members = pictures
        .chain(ole::of_storages(file, &file.storages("ObjectPool", "_")))
        .collect();
    let body = Stories::new(&header, &text, &formatting, &data, &mut translation).write();
    Ok(translation.finish("Word 97-2003 document", body))
}
