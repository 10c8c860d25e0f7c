//! The targets for making and changing documents.

use crate::memory::within_memory;
use crate::parts;
use filecell_compose::{Block, Format, markdown};
use filecell_decoder_office::Office;
use filecell_decoder_sdk::testing;
use filecell_office_edit::{Kind, Miss, Package, Words, Workbook};
use filecell_pdf_edit::{Form, take_pages};

const NEW_TEXTS: [&str; 4] = ["", "x <&> y", "one\n\ntwo\nthree", "a\tb"];

fn blocks(text: &str) -> Option<Vec<Block>> {
    markdown::parse(text, &mut |_| Ok(Vec::new())).ok()
}

/// Markdown. What is written must open again, and the Word file is then edited.
pub fn writing(data: &[u8]) {
    let Some(blocks) = blocks(&String::from_utf8_lossy(data)) else {
        return;
    };
    for format in [Format::Docx, Format::Xlsx, Format::Pdf] {
        let Ok(made) = format.write(&blocks) else {
            continue;
        };
        if format == Format::Pdf {
            let _ = take_pages("a", &made.bytes, &[1], 1);
        } else {
            testing::read::<Office>(&made.bytes, 1).unwrap();
            edit_package(made.bytes);
        }
    }
}

/// A PDF, or an Office file as its [`parts`].
pub fn editing(data: &[u8]) {
    within_memory(|| match parts::zipped(data) {
        Some(zip) => edit_package(zip),
        None => edit_pdf(data),
    });
}

fn edit_pdf(data: &[u8]) {
    for page_count in 1..=2 {
        let _ = take_pages("a", data, &[1], page_count);
    }
    if let Ok(mut form) = Form::open("a", data) {
        for (name, value) in form
            .names()
            .split(", ")
            .take(8)
            .zip(["yes", "Łódź", ""].iter().cycle())
        {
            let _ = form.fill("", name, value);
        }
        let _ = form.finish();
    }
}

fn edit_package(zip: Vec<u8>) {
    let Ok(Some(package)) = Package::open("a", zip) else {
        return;
    };
    if package.kind == Kind::Workbook {
        let Ok(mut book) = Workbook::new(package) else {
            return;
        };
        let advice = book.advice();
        let sheet = advice
            .split("such as ")
            .nth(1)
            .and_then(|rest| rest.split("B3").next())
            .unwrap_or_default();
        for (cell, text) in [
            ("B2", "5%"),
            ("A1", "x"),
            ("C3", "[=A1]"),
            ("Z90", "2026-01-05"),
            ("B3", ""),
        ] {
            let _ = book.set("", &format!("{sheet}{cell}"), text);
        }
        let _ = book.finish();
    } else if let Ok(mut words) = Words::new(package) {
        for (round, new) in NEW_TEXTS.iter().enumerate() {
            let Err(Miss::NotFound(text)) = words.replace("\u{E000}\u{E001}", "", false, || false)
            else {
                return;
            };
            let start = text.floor_char_boundary(text.len() * round / NEW_TEXTS.len());
            let _ = words.replace(
                &text[start..text.floor_char_boundary(start + 40)],
                new,
                true,
                || true,
            );
        }
        let _ = words.finish();
    }
}
