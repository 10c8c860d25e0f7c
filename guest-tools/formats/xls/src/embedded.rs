//! The pictures and objects of an xls, which are stored for the whole workbook.

use super::record::Record;
use filecell_decoder_sdk::{DecodeError, source};
use filecell_office::compound::Compound;
use filecell_office::embedded::{Embedded, UNKNOWN_PAGE, ole};
use filecell_office::office_art;

const DRAWING_GROUP: u16 = 0xEB;

pub fn members() -> Result<Vec<Embedded>, DecodeError> {
    let file = Compound::open(source::read(0, source::size()))?;
    let stream = file.stream("Workbook").unwrap_or_default();
    let mut drawings = Vec::new();
    let records = std::iter::successors(Record::first(&stream), Record::next);
    for mut record in records.filter(|record| record.kind == DRAWING_GROUP) {
        drawings.extend(record.fields.0);
        while record.go_on().is_some() {
            drawings.extend(record.fields.0);
        }
    }
    let pictures = office_art::pictures(&[&drawings])
        .into_iter()
        .map(|(_, picture)| picture);
    let members = pictures.chain(ole::of_storages(&file, &file.storages("", "MBD")));
    Ok(members
        .map(|member| Embedded {
            pages: vec![UNKNOWN_PAGE],
            ..member
        })
        .collect())
}
