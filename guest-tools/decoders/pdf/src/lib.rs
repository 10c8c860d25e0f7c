//! PDF: a page's text in reading order, or the page drawn.

mod annotations;
mod content;
mod embedded;
mod fonts;
mod graphics;
mod layers;
mod password;
mod picture;
mod recover;
mod render;
mod strings;
mod summary;
mod text_state;

use annotations::Remarks;
use content::Interpreter;
use filecell_decoder_contract::{
    Contents, DecodeError, Decoder, Format, Kind, Outline, Page, Picture, Region, Size, corrupt,
    format, source,
};
use filecell_layout::PageContent;
use filecell_markup::EMBEDDED_FILES;
use fonts::Fonts;
use hayro::RenderCache;
use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::object::Dict;
use hayro::hayro_syntax::page::{Page as PdfPage, Resources};
use layers::Layers;
use memchr::memmem;
use std::cell::RefCell;

pub struct Document {
    pdf: &'static Pdf,
    fonts: RefCell<Fonts>,
    layers: Layers,
    field_resources: Option<Resources<'static>>,
    drawing: RenderCache<'static>,
    has_unread_parts: bool,
}

impl Decoder for Document {
    fn formats() -> Vec<Format> {
        // Mailers and editors leave a line break or a BOM in front.
        vec![format(
            "PDF",
            &[
                &[(0, b"%PDF-")],
                &[(1, b"%PDF-")],
                &[(2, b"%PDF-")],
                &[(3, b"%PDF-")],
            ],
            &["pdf"],
        )]
    }

    fn open(password: Option<String>) -> Result<(Self, Outline), DecodeError> {
        // The instance lives for this one file, and the caches borrow from it.
        let pdf = Box::leak(Box::new(load(password)?));
        Ok(Self::new(pdf))
    }

    fn page(&self, number: u32) -> Result<(Page, String), DecodeError> {
        let (content, comments) = self.collect(self.nth(number)?);
        let (mut page, text) = summary::page(&content);
        page.incomplete |= self.has_unread_parts || comments.has_files;
        page.notes
            .extend((comments.has_files && !self.has_unread_parts).then(|| EMBEDDED_FILES.into()));
        Ok((page, text + &comments.text))
    }

    fn picture(&self, number: u32) -> Result<Picture, DecodeError> {
        self.draw(number, None)
    }

    fn container_kind(&self) -> Option<Kind> {
        Some(Kind::Document)
    }

    fn list_members(&self) -> Result<Contents, DecodeError> {
        Ok(embedded::list(self.pdf))
    }

    fn unpack(&self, id: u64) -> Result<(), DecodeError> {
        embedded::unpack(self.pdf, id)
    }

    fn page_size(&self, number: u32) -> Result<Option<Size>, DecodeError> {
        Ok(Some(render::legible_size(self.nth(number)?)))
    }

    fn draw_region(&self, number: u32, region: Region) -> Result<Picture, DecodeError> {
        self.draw(number, Some(region))
    }
}

/// Parses the decoder's file as far as its pages.
pub fn load(password: Option<String>) -> Result<Pdf, DecodeError> {
    let head = source::read(0, 1024);
    let start = memmem::find_iter(&head, b"%PDF-")
        .find(|at| head.get(at + 5).is_none_or(u8::is_ascii_digit))
        .ok_or(DecodeError::NotMine)?;
    let bytes = source::read(start as u64, source::size());
    if start > 0 && memmem::find(&bytes, b"obj").is_none() {
        return Err(DecodeError::NotMine);
    }
    // The library would make an emptier document of what is left, and say nothing.
    let end = memmem::rfind(&bytes, b"startxref").max(memmem::rfind(&bytes, b"%%EOF"));
    if end.is_none_or(|end| memmem::find(&bytes[end..], b" obj").is_some()) {
        return Err(corrupt(
            "it stops short of a PDF's closing marker, as a download that broke off does",
        ));
    }
    let pdf = password::open(bytes, password.as_deref())?;
    if pdf.pages().is_empty() {
        return Err(corrupt("no page can be found in it"));
    }
    Ok(pdf)
}

impl Document {
    pub fn new(pdf: &'static Pdf) -> (Self, Outline) {
        let catalog = pdf
            .xref()
            .get::<Dict<'_>>(pdf.xref().root_id())
            .unwrap_or_default();
        let outline = Outline {
            format: "PDF".into(),
            unit: Some("page".into()),
            count: pdf.pages().len() as u32,
            notes: annotations::document_notes(&catalog),
        };
        (
            Self {
                pdf,
                fonts: RefCell::default(),
                layers: Layers::of(&catalog).unwrap_or_default(),
                field_resources: annotations::field_resources(&catalog),
                drawing: RenderCache::new(),
                has_unread_parts: !outline.notes.is_empty(),
            },
            outline,
        )
    }

    fn nth(&self, number: u32) -> Result<&'static PdfPage<'static>, DecodeError> {
        self.pdf
            .pages()
            .get(number as usize - 1)
            .ok_or_else(|| corrupt("a page is missing"))
    }

    fn draw(&self, number: u32, region: Option<Region>) -> Result<Picture, DecodeError> {
        let page = self.nth(number)?;
        let mut picture = render::draw(page, region, &self.drawing)?;
        let (content, _) = self.collect(page);
        picture.notes.extend(summary::damage(&content));
        if content.undrawable > 0 {
            picture.notes.push(format!("{} characters could not be drawn and are blank or wrong, since their font is not in the file; the text view may have them.", content.undrawable));
        }
        Ok(picture)
    }

    /// What is on a page, and its comments.
    fn collect(&self, page: &'static PdfPage<'static>) -> (PageContent, Remarks) {
        let mut fonts = self.fonts.borrow_mut();
        let mut interpreter = Interpreter::run(page, &mut fonts, &self.layers);
        let resources = self.field_resources.as_ref().unwrap_or(page.resources());
        let comments = annotations::add(&mut interpreter, page, resources);
        interpreter.content.complete();
        (interpreter.content, comments)
    }
}

filecell_decoder_contract::export_decoder!(Document);
