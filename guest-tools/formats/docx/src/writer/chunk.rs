//! A file of another format that a document has taken in whole. Word converts it when it opens the document.

use filecell_decoder_sdk::DecodeError;
use filecell_mail::Mailbox;
use filecell_office::package::{self, Package};
use filecell_office::reader::Passage;

/// `name` is that of its part.
pub fn read(bytes: Vec<u8>, name: &str) -> Result<Passage, DecodeError> {
    if bytes.starts_with(package::SIGNATURE) {
        let package = Package::of_bytes(bytes.into())?;
        return super::read(&package, &package.main_part()?);
    }
    let start = filecell_office::reader::text_start(&bytes);
    if filecell_rtf::is_rtf(&start) {
        return Ok(filecell_rtf::read(&bytes).0);
    }
    let is_page = filecell_html::is_page(&start);
    if !is_page
        && filecell_mail::is_mail(&start)
        && let Ok(mail) = Mailbox::of_one(bytes.clone())
    {
        return Ok(mail.message(0));
    }
    match name.rsplit('.').next() {
        Some("txt") if !is_page => Ok(Passage {
            blocks: (*encoding_rs::UTF_8.decode(&bytes).0).into(),
            ..Passage::default()
        }),
        Some("xml") if !is_page => Err(DecodeError::NotMine),
        // A fragment of HTML need not start as a page does.
        _ => Ok(filecell_html::read(&bytes)),
    }
}
