//! PDF: a page's text in reading order, or the page drawn. [`Document`] is the decoder.
//!
//! It follows a page's content itself for text, and leaves parsing, fonts and drawing to hayro. So a
//! glyph is looked up once for each file, and a part that cannot be read is noticed.

mod annotations;
mod colour;
mod comments;
mod content;
mod embedded;
mod face;
mod fields;
mod fonts;
mod graphics;
mod labels;
mod layers;
mod password;
mod picture;
mod recover;
mod render;
mod scan;
mod shapes;
mod strings;
mod structure;
mod summary;
mod text_state;

use annotations::Remarks;
use content::Interpreter;
use filecell_decoder_sdk::{
    Abilities, Bookmark, ContainerKind, Contents, DecodeError, Decoder, Format, Opening, Overview,
    Picture, Region, Size, corrupt, recognition, source,
};
use filecell_document::{Blocks, Detail, Notice, Notices, Page};
use filecell_layout::{PageContent, Title};
use fonts::Fonts;
use hayro::RenderCache;
use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::object::Dict;
use hayro::hayro_syntax::page::{Page as PdfPage, Resources};
use layers::Layers;
use memchr::memmem;
use rustc_hash::FxHashMap;
use std::cell::{OnceCell, RefCell};
use structure::Tags;

pub struct Document {
    pdf: &'static Pdf,
    fonts: RefCell<Fonts>,
    layers: Layers,
    catalog: Dict<'static>,
    /// The bookmarks, by the number of their page.
    titles: OnceCell<FxHashMap<u32, Vec<Title>>>,
    field_resources: Option<Resources<'static>>,
    drawing: RenderCache<'static>,
    /// What it has that is not read.
    notices: Notices,
}

impl Decoder for Document {
    const ABILITIES: Abilities = Abilities::DRAWS.union(Abilities::UNPACKS);

    fn formats() -> Vec<Format> {
        filecell_file_types::formats_of("pdf")
    }

    fn open(opening: Opening) -> Result<Self, DecodeError> {
        // The instance lives for this one file, and the caches borrow from it.
        Ok(Self::new(Box::leak(Box::new(load(opening.password)?))))
    }

    fn overview(&self) -> Overview {
        Overview {
            notices: self.notices.clone(),
            page_names: labels::read(&self.catalog, self.pdf.pages().len()),
            ..Overview::paged("PDF", "page", self.pdf.pages().len())
                .holding(ContainerKind::Document)
        }
    }

    fn read(&mut self, number: u32, page: &mut Page) -> Result<(), DecodeError> {
        let pdf_page = self.nth(number)?;
        let (mut content, remarks) = self.collect(pdf_page);
        let titles = self
            .titles
            .get_or_init(|| structure::titles(structure::bookmarks(self.pdf, &self.catalog)));
        content.titles = titles.get(&number).cloned().unwrap_or_default();
        let mut blocks = Blocks::default();
        if recognition::is_on() && scan::is_worth_recognising(&content) {
            let (values, _) = fields::as_pdf(&remarks.undrawn, pdf_page.render_dimensions());
            let drawn = render::to_recognise(pdf_page, values, &self.drawing);
            blocks.group(scan::read(content, drawn, page));
        } else {
            blocks.group(summary::read(&content, page));
        }
        remarks
            .objects
            .into_iter()
            .for_each(|object| blocks.paragraph(object));
        page.write(&blocks.stacked());
        if self.notices.is_incomplete() {
            page.notices.set_incomplete();
        } else if remarks.has_files {
            page.notices.add(Notice::EmbeddedFiles);
        }
        Ok(())
    }

    fn bookmarks(&mut self) -> Result<Vec<Bookmark>, DecodeError> {
        Ok(structure::bookmarks(self.pdf, &self.catalog))
    }

    fn page_size(&mut self, number: u32) -> Result<Option<Size>, DecodeError> {
        Ok(Some(render::legible_size(self.nth(number)?)))
    }

    fn draw(&mut self, number: u32, region: Option<Region>) -> Result<Picture, DecodeError> {
        let page = self.nth(number)?;
        let (mut content, remarks) = self.collect(page);
        let (values, undrawable) = fields::as_pdf(&remarks.undrawn, page.render_dimensions());
        content.undrawable += undrawable;
        let mut picture = render::draw(page, values, region, &self.drawing)?;
        picture.notices.extend(summary::damage(&content));
        if content.undrawable > 0 {
            picture
                .notices
                .add(Detail::UndrawnCharacters(content.undrawable));
        }
        Ok(picture)
    }

    fn members(&mut self) -> Result<Contents, DecodeError> {
        Ok(embedded::list(self.pdf))
    }

    fn unpack(&mut self, id: u64) -> Result<(), DecodeError> {
        embedded::unpack(self.pdf, id)
    }
}

/// Parses the decoder's file as far as its pages.
pub fn load(password: Option<String>) -> Result<Pdf, DecodeError> {
    let head = source::read(0, 1024);
    let start = memmem::find_iter(&head, filecell_file_types::PDF_SIGNATURE)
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
    pub fn new(pdf: &'static Pdf) -> Self {
        let catalog = pdf
            .xref()
            .get::<Dict<'_>>(pdf.xref().root_id())
            .unwrap_or_default();
        Self {
            pdf,
            fonts: RefCell::default(),
            layers: Layers::of(&catalog).unwrap_or_default(),
            field_resources: annotations::field_resources(&catalog),
            drawing: RenderCache::new(),
            notices: annotations::document_notices(&catalog),
            titles: OnceCell::new(),
            catalog,
        }
    }

    fn nth(&self, number: u32) -> Result<&'static PdfPage<'static>, DecodeError> {
        self.pdf
            .pages()
            .get(number as usize - 1)
            .ok_or_else(|| corrupt("a page is missing"))
    }

    /// What is on a page, and its comments.
    fn collect(&self, page: &'static PdfPage<'static>) -> (PageContent, Remarks) {
        let mut fonts = self.fonts.borrow_mut();
        let tags = Tags::of(page.raw(), &self.catalog, self.pdf.xref()).unwrap_or_default();
        let mut interpreter = Interpreter::run(page, &mut fonts, &self.layers, tags);
        let resources = self.field_resources.as_ref().unwrap_or(page.resources());
        let comments = annotations::add(&mut interpreter, page, resources);
        let mut content = interpreter.content;
        content.misread = fonts.take_misread();
        content.complete();
        (content, comments)
    }
}
