//! Which format a file is in. Its content decides, since a `.doc` can be almost anything.

use crate::compound::{self, Compound};
use crate::epub::Epub;
use crate::mail::{self, Mailbox};
use crate::notes::Notes;
use crate::package::{self, Package};
use crate::ppt::Presentation;
use crate::reader::Reader;
use crate::slides::Slides;
use crate::word::Word;
use crate::workbook::Workbook;
use crate::{doc, html, notebook, open_document, rtf};
use filecell_decoder_contract::{DecodeError, Lock, check_decode_limit, source};

const HEAD_BYTES: u64 = 4096;

type Opened = Result<Box<dyn Reader>, DecodeError>;

fn whole() -> Result<Vec<u8>, DecodeError> {
    check_decode_limit(source::size())?;
    Ok(source::read(0, source::size()))
}

/// The decoder's own file.
pub fn file() -> Opened {
    let head = source::read(0, HEAD_BYTES);
    if head.starts_with(compound::SIGNATURE) {
        compound_file(Compound::open(whole()?)?)
    } else if head.starts_with(package::SIGNATURE) {
        // It may be an archive of any size. The archive decoder refuses it if it is a document.
        check_decode_limit(source::size()).map_err(|_| DecodeError::NotMine)?;
        zip_file(Package::open()?)
    } else if let Some(start) = mail::mailbox_start(&head) {
        Ok(Box::new(Mailbox::in_own_file(start)?))
    } else {
        text_file(&head, whole)
    }
}

/// The decoder's own file, which is text that is otherwise left exact.
pub fn as_document() -> Opened {
    let bytes = whole()?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    if text.trim_start().starts_with('{')
        && let Some(notebook) = notebook::read(&text)
    {
        return Ok(Box::new(notebook));
    }
    if !text.contains('<') || text.contains('\0') || text.trim_start().starts_with("{\"") {
        return Err(DecodeError::NotMine);
    }
    Ok(Box::new(html::read(&bytes)))
}

/// The text of a file that a Word document has taken in whole. `name` is that of its part.
pub fn chunk(bytes: Vec<u8>, name: &str, notes: &mut Notes) -> Result<String, DecodeError> {
    let opened = if bytes.starts_with(package::SIGNATURE) {
        zip_file(Package::of_bytes(bytes.as_slice().into())?)
    } else {
        text_file(&bytes, || Ok(bytes.clone()))
    };
    let mut reader = match opened {
        Err(DecodeError::NotMine) if name.ends_with(".txt") => {
            return Ok(encoding_rs::UTF_8.decode(&bytes).0.into());
        }
        // A fragment of HTML need not start as a page does.
        Err(DecodeError::NotMine)
            if !bytes.starts_with(package::SIGNATURE) && !name.ends_with(".xml") =>
        {
            Box::new(html::read(&bytes))
        }
        opened => opened?,
    };
    let (page, text) = reader.read(0)?;
    notes.add_page(&page);
    Ok(text)
}

/// `all` gives the bytes that `head` is the start of. It is not called for plain text.
fn text_file(head: &[u8], all: impl FnOnce() -> Result<Vec<u8>, DecodeError>) -> Opened {
    let start = encoding_rs::UTF_8
        .decode(&head[..head.len().min(HEAD_BYTES as usize)])
        .0;
    let start = start.trim_start();
    if start.starts_with("{\\rtf") {
        Ok(Box::new(rtf::read(&all()?)))
    } else if html::is_page(start) {
        Ok(Box::new(html::read(&all()?)))
    } else if mail::is_mail(start) {
        Ok(Box::new(Mailbox::of_one(all()?)?))
    } else {
        Err(DecodeError::NotMine)
    }
}

/// The container of the older Office formats, and of encrypted newer ones.
fn compound_file(file: Compound) -> Opened {
    if file.has("EncryptedPackage") {
        Err(DecodeError::Locked(Lock::Unsupported))
    } else if file.has("WordDocument") {
        Ok(Box::new(doc::read(&file)?))
    } else if file.has("PowerPoint Document") {
        Ok(Box::new(Presentation::open(&file)?))
    } else if file.has(mail::OUTLOOK_PROPERTIES) {
        Ok(Box::new(mail::Outlook(file)))
    } else if let Some(name) = ["Workbook", "Book"].into_iter().find(|name| file.has(name)) {
        Ok(Box::new(Workbook::xls(file.stream(name)?)?))
    } else {
        Err(DecodeError::NotMine)
    }
}

/// An OpenDocument, EPUB or Office Open XML file.
fn zip_file(package: Package) -> Opened {
    const USUAL_MAIN_PARTS: [&str; 3] = [
        "word/document.xml",
        "ppt/presentation.xml",
        "xl/workbook.xml",
    ];
    if package.has("mimetype") {
        return typed_zip_file(package);
    }
    let relations = package.relations("")?;
    let usual = USUAL_MAIN_PARTS.into_iter().find(|name| package.has(name));
    let main = relations
        .of_kind("officeDocument")
        .next()
        .or(usual)
        .ok_or(DecodeError::NotMine)?;
    if main.to_ascii_lowercase().ends_with(".bin") {
        return Ok(Box::new(Workbook::xlsb(package, main)?));
    }
    // The main part can have any name, so its root says what the file is.
    match package.root_name(main)?.as_str() {
        "document" => Ok(Box::new(Word::docx(package, main))),
        "presentation" => Ok(Box::new(Slides::open(package, main)?)),
        "workbook" => Ok(Box::new(Workbook::xlsx(package, main)?)),
        _ => Err(DecodeError::NotMine),
    }
}

/// One that states its media type.
fn typed_zip_file(package: Package) -> Opened {
    const MANIFEST: &str = "META-INF/manifest.xml";
    let media_type = package.text("mimetype")?;
    if media_type.trim() == "application/epub+zip" {
        return Ok(Box::new(Epub::open(package)?));
    }
    let kind = media_type
        .trim()
        .strip_prefix("application/vnd.oasis.opendocument.");
    let kind = kind.ok_or(DecodeError::NotMine)?.split('-').next();
    if package
        .text(MANIFEST)
        .is_ok_and(|manifest| manifest.contains("encryption-data"))
    {
        return Err(DecodeError::Locked(Lock::Unsupported));
    }
    match kind {
        Some("spreadsheet") => Ok(Box::new(Workbook::ods(&package)?)),
        Some("text" | "presentation" | "graphics") => Ok(Box::new(open_document::read(&package)?)),
        _ => Err(DecodeError::NotMine),
    }
}
