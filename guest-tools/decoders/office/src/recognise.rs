//! Which format a file is in. Its content decides, since a `.doc` can be almost anything.

use filecell_decoder_sdk::{DecodeError, Lock, check_decode_limit, read_all, source};
use filecell_mail::Mailbox;
use filecell_office::compound::{self, Compound};
use filecell_office::package::{self, Package};
use filecell_office::reader::{HEAD_BYTES, Parsed, Reader, text_start};

type Opened = Result<Box<dyn Reader>, DecodeError>;

/// The decoder's own file.
pub fn file(password: Option<&str>) -> Opened {
    let head = source::read(0, HEAD_BYTES as u64);
    if head.starts_with(compound::SIGNATURE) {
        compound_file(Compound::open(read_all()?)?, password)
    } else if head.starts_with(filecell_file_types::TNEF_SIGNATURE) {
        Ok(Box::new(filecell_mail::winmail(&read_all()?)))
    } else if head.starts_with(package::SIGNATURE) {
        // It may be an archive of any size. The archive decoder refuses it if it is a document.
        check_decode_limit(source::size()).map_err(|_| DecodeError::NotMine)?;
        zip_file(Package::open()?)
    } else if let Some(start) = filecell_mail::mailbox_start(&head) {
        Ok(Box::new(Mailbox::in_own_file(start)?))
    } else {
        text_file(&head)
    }
}

/// The decoder's own file, which is text that is otherwise left exact.
pub fn on_request() -> Opened {
    let bytes = read_all()?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    if text.trim_start().starts_with('{')
        && let Some(notebook) = filecell_notebook::read(&text)
    {
        return Ok(Box::new(Parsed::new("Notebook", notebook)));
    }
    if !text.contains('<') || text.contains('\0') || text.trim_start().starts_with("{\"") {
        return Err(DecodeError::NotMine);
    }
    web_page(&bytes)
}

/// Plain text is not read any further than `head`.
fn text_file(head: &[u8]) -> Opened {
    let start = text_start(head);
    if filecell_rtf::is_rtf(&start) {
        let (text, members) = filecell_rtf::read(&read_all()?);
        Ok(Box::new(
            Parsed::new("RTF document", text).with_members(members),
        ))
    } else if filecell_html::is_page(&start) {
        web_page(&read_all()?)
    } else if filecell_mail::is_mail(&start) {
        Ok(Box::new(Mailbox::of_one(read_all()?)?))
    } else {
        Err(DecodeError::NotMine)
    }
}

fn web_page(bytes: &[u8]) -> Opened {
    Ok(Box::new(Parsed::new(
        "HTML page",
        filecell_html::read(bytes),
    )))
}

/// The container of the older Office formats, and of encrypted newer ones.
fn compound_file(file: Compound, password: Option<&str>) -> Opened {
    filecell_office_crypto::unlock(&file, password)?;
    if file.has("EncryptedPackage") {
        let zip = filecell_office_crypto::decrypt_package(&file, password)?;
        drop(file);
        zip_file(Package::of_bytes(zip.into())?)
    } else if file.has("WordDocument") {
        Ok(Box::new(filecell_doc::read(&file)?))
    } else if file.has("PowerPoint Document") {
        Ok(Box::new(filecell_ppt::Presentation::open(&file)?))
    } else if file.has(filecell_mail::OUTLOOK_PROPERTIES) {
        Ok(Box::new(filecell_mail::Outlook(file)))
    } else if let Some(name) = ["Workbook", "Book"].into_iter().find(|name| file.has(name)) {
        Ok(Box::new(filecell_xls::open(file.stream(name)?)?))
    } else {
        Err(DecodeError::NotMine)
    }
}

/// An OpenDocument, EPUB or Office Open XML file.
fn zip_file(package: Package) -> Opened {
    if package.has("mimetype") {
        return typed_zip_file(package);
    }
    let main = &package.main_part()?;
    if main.to_ascii_lowercase().ends_with(".bin") {
        return Ok(Box::new(filecell_xlsx::open_xlsb(package, main)?));
    }
    // The main part can have any name, so its root says what the file is.
    match package.root_name(main)?.as_str() {
        "document" => Ok(Box::new(filecell_docx::Word::open(package, main))),
        "presentation" => Ok(Box::new(filecell_pptx::Slides::open(package, main)?)),
        "workbook" => Ok(Box::new(filecell_xlsx::open_xlsx(package, main)?)),
        _ => Err(DecodeError::NotMine),
    }
}

/// One that states its media type.
fn typed_zip_file(package: Package) -> Opened {
    const MANIFEST: &str = "META-INF/manifest.xml";
    let media_type = package.text("mimetype")?;
    if media_type.trim() == "application/epub+zip" {
        return Ok(Box::new(filecell_epub::Epub::open(package)?));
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
        Some("spreadsheet") => Ok(Box::new(filecell_open_document::read_spreadsheet(
            &package,
        )?)),
        Some("text" | "presentation" | "graphics") => {
            Ok(Box::new(filecell_open_document::read(&package)?))
        }
        _ => Err(DecodeError::NotMine),
    }
}
