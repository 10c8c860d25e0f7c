//! A copy in another format, or of some pages.

use crate::place::extension;
use filecell_compose::{Block, Format, Table, markdown, pictures};
use filecell_data_files::{TextFile, csv::Csv};
use filecell_file_types::{Trait, extension_with};
use filecell_paging::{Ranges, count};
use filecell_sdk::{Document, Error, File, Target};
use filecell_table::Grid;
use filecell_text::{Charset, Text};
use std::io::Cursor;

/// Programs expect these to have a structure, which another format's text does not have.
const TEXT_FORMATS: [&str; 10] = [
    "csv", "eml", "html", "ipynb", "json", "jsonl", "md", "rtf", "tsv", "xml",
];
const CONVERSIONS: &str = "a copy converts only Markdown and CSV to .docx, .xlsx or .pdf, and pictures to .docx, .pdf, .png or .jpg";

/// What is converted is held in memory many times over.
fn read_whole(file: &File, share: u64) -> Result<Vec<u8>, Error> {
    file.read_all(filecell_sdk::limit("memory").unwrap_or(u64::MAX) / share)
}

/// Stages it, and gives the notes. `None` if the bytes can stay as they are under the new name.
pub fn convert(file: &File, target: &Target) -> Result<Option<Vec<String>>, Error> {
    let (from, to) = (extension(file.path()), extension(target.path()));
    let head = filecell_text::head(file)?;
    let (is_text, is_picture) = (
        filecell_text::starts_as_text(&head),
        pictures::is_picture(file)?,
    );
    if filecell_text::known_format(&head).is_some_and(|format| format.extension() == to) {
        return Ok(None);
    }
    let refusal = |advice: &str| {
        Error::unsupported(
            file.path(),
            format!("a new name would not make it a .{to} file, and {advice}"),
        )
    };
    if let Some(format) = Format::named_by(target.path()) {
        let blocks = match &*from {
            _ if is_picture && format != Format::Xlsx => pictures::load(file)?
                .into_iter()
                .map(|page| Block::Picture(page.into(), String::new()))
                .collect(),
            "md" if is_text => markdown::parse(&text(file)?, &mut |address| {
                pictures::load_named(address, file.path())
            })
            .map_err(|refusal| refusal.in_argument("path"))?,
            "csv" | "tsv" if is_text => vec![Block::Table(table(file)?)],
            "txt" if is_text && format != Format::Xlsx => text(file)?
                .replace("\r\n", "\n")
                .split("\n\n")
                .map(Block::plain)
                .collect(),
            _ => return Err(refusal(CONVERSIONS)),
        };
        let made = format
            .write(&blocks)
            .map_err(|refusal| refusal.in_argument("path"))?;
        target.write(&made.bytes)?;
        return Ok(Some(made.notes));
    }
    let is_format = |extension: &str| TEXT_FORMATS.contains(&extension);
    match &*to {
        "png" | "jpg" if is_picture => recode(file, target, to == "png").map(Some),
        "" if extension_with(Trait::HoldsFiles, file.path()).is_some() => Err(Error::argument(
            "to",
            "it has no extension; to unpack, add \"/\" to path, and to copy into a directory, add \"/\" to this",
        )),
        _ if extension_with(Trait::Binary, target.path()).is_some() => Err(refusal(CONVERSIONS)),
        _ if (is_format(&to) && (!is_text || is_format(&from))) || (to == "txt" && !is_text) => {
            Err(refusal(CONVERSIONS))
        }
        _ => Ok(None),
    }
}

fn text(file: &File) -> Result<String, Error> {
    let bytes = read_whole(file, 50)?;
    let text = Text {
        bytes: file,
        charset: Charset::of(&bytes),
    };
    let whole = text.chunk(text.start(), 3 * bytes.len(), None)?;
    if whole.damaged {
        return Err(Error::unsupported(
            file.path(),
            "it is not in UTF-8, so some letters would be lost; it needs saving as UTF-8 first",
        ));
    }
    markdown::check_characters(&whole.text).map_err(|refusal| refusal.in_argument("path"))?;
    Ok(whole.text)
}

/// Every cell stays where it is.
fn table(file: &File) -> Result<Table, Error> {
    let text = text(file)?.into_bytes();
    let (csv, mut rows) = (
        Csv::new(TextFile::new(file.path(), text, Charset::of(&[])))?,
        Vec::new(),
    );
    csv.scan(None, &mut |row| {
        if row.follows != filecell_table::Break::None && !rows.is_empty() {
            rows.push(Vec::new());
        }
        let mut cells = vec![
            String::new();
            row.cells
                .last()
                .map_or(0, |(column, _)| *column as usize + 1)
        ];
        row.cells.iter().for_each(|(column, cell)| {
            cells[*column as usize] = filecell_table::composed(&cell.text()).into()
        });
        rows.push(cells);
        true
    })?;
    if rows.is_empty() {
        return Err(Error::argument("path", "the file has no rows"));
    }
    Ok(Table::imported(rows))
}

fn recode(file: &File, target: &Target, is_png: bool) -> Result<Vec<String>, Error> {
    let Ok([picture]) = <[_; 1]>::try_from(pictures::load(file)?) else {
        return Err(Error::unsupported(
            file.path(),
            "it has several pages, which a .pdf file can hold and one picture cannot",
        ));
    };
    let note = format!(
        "It has {} by {} pixels.",
        picture.pixels.0, picture.pixels.1
    );
    if picture.is_png() == is_png {
        target.write(&picture.bytes)?;
    } else {
        let (mut out, format) = (
            Cursor::new(Vec::new()),
            if is_png {
                image::ImageFormat::Png
            } else {
                image::ImageFormat::Jpeg
            },
        );
        image::load_from_memory(&picture.bytes)
            .and_then(|decoded| decoded.into_rgb8().write_to(&mut out, format))
            .map_err(|error| Error::corrupt(file.path(), error))?;
        target.write(out.get_ref())?;
    }
    Ok(vec![note])
}

pub fn take_pages(file: &File, pages: &str, target: &Target) -> Result<Vec<String>, Error> {
    let document = Document::open(file, None).map_err(|error| match error {
        Error::PasswordRequired(_) => Error::unsupported(
            file.path(),
            "it is encrypted, so it can only be copied whole",
        ),
        other => other,
    })?;
    let Some(overview) = document
        .as_ref()
        .map(Document::overview)
        .filter(|overview| overview.format == "PDF" && extension(target.path()) == "pdf")
    else {
        return Err(Error::argument(
            "pages",
            "it is only for a copy from a PDF to a .pdf file; leave it out",
        ));
    };
    let wanted = Vec::from_iter(Ranges::parse(Some(pages), overview)?.pages_from(1));
    target.write(&filecell_pdf_edit::take_pages(
        file.path(),
        &read_whole(file, 5)?,
        &wanted,
        overview.page_count,
    )?)?;
    Ok(vec![format!(
        "It has {} of the {}, without bookmarks or tags.",
        count(wanted.len() as u64, "page"),
        overview.page_count
    )])
}
