//! Office files: documents and slides as Markdown, workbooks as a table for each sheet.

mod drawing;
mod markdown;
mod numbering;
mod overlay;
mod package;
mod sheet;
mod slides;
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
use std::io::BufReader;
use workbook::Workbook;

const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1";

enum Office {
    Word(Package, String),
    Slides(Slides),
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
                slides.count(),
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
            Self::Slides(slides) => slides.read(index),
            Self::Workbook(workbook) => workbook.borrow_mut().read(index),
        }
    }

    fn picture(&self, _: u32) -> Result<Picture, DecodeError> {
        Err(DecodeError::Unsupported(
            "an Office file cannot be drawn; leave view out to get its text".into(),
        ))
    }
}

fn plain_page<'a>(notes: impl IntoIterator<Item = &'a str>) -> Page {
    let notes = notes.into_iter().map(String::from).collect();
    Page {
        heading: String::new(),
        pictorial: false,
        incomplete: false,
        notes,
    }
}

fn unsupported(what: &str, instead: &str) -> DecodeError {
    DecodeError::Unsupported(format!(
        "it is {what}, which is not read here; it needs saving as {instead} or PDF"
    ))
}

/// The container of the older Office formats, and of encrypted newer ones.
fn open_compound() -> Result<Office, DecodeError> {
    let streams = cfb::CompoundFile::open(BufReader::new(Source::default()));
    let has = |name: &str| streams.as_ref().is_ok_and(|streams| streams.exists(name));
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
    } else if has("Workbook") || has("Book") || streams.is_err() {
        Ok(Workbook::xls()?.into())
    } else {
        Err(DecodeError::NotMine)
    }
}

/// An OpenDocument or Office Open XML file, told apart by its content.
fn open_zip() -> Result<Office, DecodeError> {
    let package = Package::open()?;
    if let Some(kind) = package.text("mimetype")? {
        return match kind
            .trim()
            .strip_prefix("application/vnd.oasis.opendocument.")
            .map(|kind| kind.trim_end_matches("-template"))
        {
            Some("spreadsheet") => package
                .check_unpacked_size()
                .and_then(|()| Ok(Workbook::ods()?.into())),
            Some("text") => Err(unsupported("an OpenDocument text (.odt)", ".docx")),
            Some("presentation") => {
                Err(unsupported("an OpenDocument presentation (.odp)", ".pptx"))
            }
            _ => Err(DecodeError::NotMine),
        };
    }
    let main = package
        .relations("")?
        .of_kind("officeDocument")
        .next()
        .map(String::from)
        .ok_or(DecodeError::NotMine)?;
    package.check_unpacked_size()?;
    match main.split('/').next() {
        Some("word") => Ok(Office::Word(package, main)),
        Some("ppt") => Ok(Office::Slides(Slides::open(package, &main)?)),
        Some("xl") if main.ends_with(".bin") => Ok(Workbook::xlsb()?.into()),
        Some("xl") => Ok(Workbook::xlsx(package, &main)?.into()),
        _ if package.text(&main)?.is_none() => Err(corrupt("its main part is missing")),
        _ => Err(DecodeError::NotMine),
    }
}

filecell_decoder_contract::export_decoder!(Office);
