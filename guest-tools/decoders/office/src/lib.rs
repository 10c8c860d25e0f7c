//! Office files, mail and web pages, as Markdown. They are one component because each can be
//! inside another: a mail's body is HTML or RTF, and a Word file can embed all three.

mod binary;
mod compound;
mod counter;
mod doc;
mod drawing;
mod embedded;
mod epub;
mod field;
mod html;
mod mail;
mod notebook;
mod notes;
pub mod number_format;
mod office_art;
mod open_document;
mod package;
mod ppt;
mod reader;
mod recognise;
mod rtf;
mod slides;
mod word;
mod workbook;
mod xml;

use embedded::Embedded;
use filecell_decoder_contract::{
    Contents, DecodeError, Decoder, Format, Kind, Outline, Page, Picture, format,
};
use reader::Reader;
use std::cell::{OnceCell, RefCell};

pub struct Office {
    reader: RefCell<Box<dyn Reader>>,
    /// A member's id is its place here.
    members: OnceCell<Vec<Embedded>>,
}

impl Office {
    fn opened(reader: Box<dyn Reader>) -> (Self, Outline) {
        let outline = reader.outline();
        (
            Self {
                reader: reader.into(),
                members: OnceCell::new(),
            },
            outline,
        )
    }

    fn members(&self) -> Result<&[Embedded], DecodeError> {
        if let Some(members) = self.members.get() {
            return Ok(members);
        }
        let members = self.reader.borrow().members()?;
        Ok(self.members.get_or_init(|| members))
    }
}

impl Decoder for Office {
    /// Only a mailbox is. For the rest, `recognise` applies the `decode` limit.
    const IS_STREAMED: bool = true;

    /// Text is taken only by its name, so that a patch in the form of a mail stays exact.
    fn formats() -> Vec<Format> {
        vec![
            format(
                "docx, pptx, xlsx, odt, odp, ods, epub",
                &[&[(0, package::SIGNATURE)]],
                &["docx", "pptx", "xlsx"],
            ),
            format(
                "doc, ppt, xls, msg",
                &[&[(0, compound::SIGNATURE)]],
                &["doc", "ppt", "xls"],
            ),
            format(
                "mail, MHTML, RTF",
                &[],
                &["eml", "mbox", "mht", "mhtml", "rtf"],
            ),
        ]
    }

    fn open(_: Option<String>) -> Result<(Self, Outline), DecodeError> {
        recognise::file().map(Self::opened)
    }

    fn page(&self, number: u32) -> Result<(Page, String), DecodeError> {
        self.reader.borrow_mut().read(number as usize - 1)
    }

    fn write_page(&self, number: u32, enough: u64) -> Result<(Page, bool), DecodeError> {
        self.reader.borrow_mut().write(number as usize - 1, enough)
    }

    fn picture(&self, _: u32) -> Result<Picture, DecodeError> {
        Err(DecodeError::Unsupported(
            "it cannot be drawn; leave view out to get its text".into(),
        ))
    }

    fn container_kind(&self) -> Option<Kind> {
        self.reader.borrow().kind()
    }

    fn list_members(&self) -> Result<Contents, DecodeError> {
        let members = self
            .members()?
            .iter()
            .zip(0..)
            .flat_map(|(member, id)| member.listed(id));
        Ok(Contents {
            members: members.collect(),
            notes: Vec::new(),
        })
    }

    fn unpack(&self, id: u64) -> Result<(), DecodeError> {
        self.members()?
            .get(id as usize)
            .ok_or(DecodeError::NotMine)?
            .unpack()
    }

    fn document_formats() -> Vec<Format> {
        let starts: [&[(u32, &[u8])]; 5] = [
            &[(0, b"<!DOCTYPE html")],
            &[(0, b"<!DOCTYPE HTML")],
            &[(0, b"<!doctype html")],
            &[(0, b"<html")],
            &[(0, b"<HTML")],
        ];
        vec![
            format("HTML", &starts, &["html", "htm", "xhtml"]),
            format("notebook", &[], &["ipynb"]),
        ]
    }

    fn open_as_document() -> Result<(Self, Outline), DecodeError> {
        recognise::as_document().map(Self::opened)
    }
}

filecell_decoder_contract::export_decoder!(Office);
