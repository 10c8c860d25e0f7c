//! Office files: documents and slides as Markdown, workbooks as a table for each sheet.

mod binary;
mod counter;
mod drawing;
mod field;
mod notes;
mod number_format;
mod open_document;
mod package;
mod slides;
mod stream;
mod word;
mod workbook;
mod xml;

use filecell_decoder_contract::{
    DecodeError, File, Format, Guest, GuestFile, Lock, Outline, Page, Picture, Source, corrupt,
    format, source,
};
use package::Package;
use slides::Slides;
use std::cell::RefCell;
use std::io::{BufReader, Read};
use workbook::Workbook;

const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1";

enum Office {
    Word(Package, String),
    Slides(RefCell<Slides>),
    Workbook(Box<RefCell<Workbook>>),
}

impl From<Workbook> for Office {
    fn from(workbook: Workbook) -> Self {
        Self::Workbook(Box::new(workbook.into()))
    }
}

impl Guest for Office {
    type File = Self;

    fn formats() -> Vec<Format> {
        vec![
            format("docx, pptx, xlsx, ods", &[&[(0, b"PK\x03\x04")]], &[]),
            format("xls", &[&[(0, COMPOUND_FILE)]], &[]),
        ]
    }
}

impl GuestFile for Office {
    fn open(_: Option<String>) -> Result<(File, Outline), DecodeError> {
        let office = if source::read(0, 8) == COMPOUND_FILE {
            open_compound()?
        } else {
            open_zip()?
        };
        let (format, unit, count, notes) = match &office {
            Self::Word(..) => ("Word document", None, 1, Vec::new()),
            Self::Slides(slides) => (
                "PowerPoint presentation",
                Some("slide"),
                slides.borrow().count(),
                Vec::new(),
            ),
            Self::Workbook(workbook) => (
                "Workbook",
                Some("sheet"),
                workbook.borrow().count(),
                workbook.borrow().notes(),
            ),
        };
        Ok((
            File::new(office),
            Outline {
                format: format.into(),
                unit: unit.map(Into::into),
                count: count as u32,
                notes,
            },
        ))
    }

    fn page(&self, number: u32) -> Result<(Page, String), DecodeError> {
        let index = number as usize - 1;
        match self {
            Self::Word(package, main) => word::read(package, main),
            Self::Slides(slides) => slides.borrow_mut().read(index),
            Self::Workbook(workbook) => workbook.borrow_mut().read(index),
        }
    }

    fn picture(&self, _: u32) -> Result<Picture, DecodeError> {
        Err(DecodeError::Unsupported(
            "an Office file cannot be drawn; leave view out to get its text".into(),
        ))
    }
}

fn unsupported(what: &str, instead: &str) -> DecodeError {
    DecodeError::Unsupported(format!(
        "it is {what}, which is not read here; it needs saving as {instead} or PDF"
    ))
}

/// The container of the older Office formats, and of encrypted newer ones.
fn open_compound() -> Result<Office, DecodeError> {
    let damaged = |_| corrupt("its index of parts is cut or damaged");
    let mut streams =
        cfb::CompoundFile::open(BufReader::new(Source::default())).map_err(damaged)?;
    let has = |name: &str| streams.exists(name);
    if has("EncryptedPackage") {
        Err(DecodeError::Locked(Lock::Unsupported))
    } else if has("WordDocument") {
        Err(unsupported("a Word 97-2003 document (.doc)", ".docx"))
    } else if has("PowerPoint Document") {
        Err(unsupported(
            "a PowerPoint 97-2003 presentation (.ppt)",
            ".pptx",
        ))
    } else if has("__properties_version1.0") {
        Err(unsupported("an Outlook message (.msg)", ".eml"))
    } else if let Some(name) = ["Workbook", "Book"].into_iter().find(|name| has(name)) {
        let mut records = Vec::new();
        streams
            .open_stream(name)
            .and_then(|mut stream| stream.read_to_end(&mut records))
            .map_err(damaged)?;
        Ok(Workbook::xls(records)?.into())
    } else {
        Err(DecodeError::NotMine)
    }
}

/// An OpenDocument or Office Open XML file, told apart by its content.
fn open_zip() -> Result<Office, DecodeError> {
    const USUAL_MAIN_PARTS: [&str; 3] = [
        "word/document.xml",
        "ppt/presentation.xml",
        "xl/workbook.xml",
    ];
    let package = Package::open()?;
    if package.has("mimetype") {
        return open_open_document(&package);
    }
    let relations = package.relations("")?;
    let usual = USUAL_MAIN_PARTS.into_iter().find(|name| package.has(name));
    let main = relations
        .of_kind("officeDocument")
        .next()
        .or(usual)
        .ok_or(DecodeError::NotMine)?;
    if main.to_ascii_lowercase().ends_with(".bin") {
        return Ok(Workbook::xlsb(package, main)?.into());
    }
    // The main part can have any name, so its root says what the file is.
    match package.root_name(main)?.as_str() {
        "document" => Ok(Office::Word(package, main.into())),
        "presentation" => Ok(Office::Slides(Slides::open(package, main)?.into())),
        "workbook" => Ok(Workbook::xlsx(package, main)?.into()),
        _ => Err(DecodeError::NotMine),
    }
}

fn open_open_document(package: &Package) -> Result<Office, DecodeError> {
    const MANIFEST: &str = "META-INF/manifest.xml";
    let media_type = package.text("mimetype")?;
    let kind = media_type
        .trim()
        .strip_prefix("application/vnd.oasis.opendocument.");
    let is_locked = || {
        package
            .text(MANIFEST)
            .is_ok_and(|manifest| manifest.contains("encryption-data"))
    };
    match kind.map(|kind| kind.trim_end_matches("-template")) {
        Some("spreadsheet") if is_locked() => Err(DecodeError::Locked(Lock::Unsupported)),
        Some("spreadsheet") => Ok(Workbook::ods(package)?.into()),
        Some("text") => Err(unsupported("an OpenDocument text (.odt)", ".docx")),
        Some("presentation") => Err(unsupported("an OpenDocument presentation (.odp)", ".pptx")),
        _ => Err(DecodeError::NotMine),
    }
}

filecell_decoder_contract::export_decoder!(Office);
