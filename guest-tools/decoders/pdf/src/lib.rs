//! PDF: a page's text in reading order, or the page drawn.

mod annotations;
mod content;
mod fonts;
mod graphics;
mod layers;
mod password;
mod recover;
mod strings;
mod summary;
mod text_state;

use content::Interpreter;
use filecell_decoder_contract::{
    DecodeError, File, Format, Guest, GuestFile, Outline, Page, Picture, corrupt, format, source,
};
use filecell_decoder_raster::{Raster, longest_side};
use filecell_layout::PageContent;
use fonts::Fonts;
use hayro::hayro_interpret::{InterpreterSettings, InterpreterWarning};
use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::object::Dict;
use hayro::hayro_syntax::page::{Page as PdfPage, Resources};
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache, RenderSettings};
use layers::Layers;
use memchr::memmem;
use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// About 150 dots an inch on an ordinary page: enough for small print.
const DRAWN_SIDE: u32 = 1700;

struct Document {
    pdf: &'static Pdf,
    fonts: RefCell<Fonts>,
    layers: Layers,
    field_resources: Option<Resources<'static>>,
    drawing: RenderCache<'static>,
    has_unread_parts: bool,
}

impl Guest for Document {
    type File = Self;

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
}

impl GuestFile for Document {
    fn open(password: Option<String>) -> Result<(File, Outline), DecodeError> {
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
        // The instance lives for this one file, and the caches borrow from it.
        let pdf: &'static Pdf = Box::leak(Box::new(pdf));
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
        Ok((
            File::new(Self {
                pdf,
                fonts: RefCell::default(),
                layers: Layers::of(&catalog).unwrap_or_default(),
                field_resources: annotations::field_resources(&catalog),
                drawing: RenderCache::new(),
                has_unread_parts: !outline.notes.is_empty(),
            }),
            outline,
        ))
    }

    fn page(&self, number: u32) -> Result<(Page, String), DecodeError> {
        let (content, comments) = self.collect(self.nth(number)?);
        let (mut page, text) = summary::page(&content);
        page.incomplete |= self.has_unread_parts;
        Ok((page, text + &comments))
    }

    fn picture(&self, number: u32) -> Result<Picture, DecodeError> {
        let page = self.nth(number)?;
        let (width, height) = page.render_dimensions();
        let side = longest_side().min(DRAWN_SIDE) as f32;
        // A till receipt is long and narrow, and needs all the length that it can get.
        let side = if width.max(height) > 2.0 * width.min(height) {
            longest_side() as f32
        } else {
            side
        };
        let scale = |length: f32| (side / width.max(height)).max(1.01 / length);
        let has_bad_picture = Arc::new(AtomicBool::new(false));
        let flag = has_bad_picture.clone();
        let warning_sink = Arc::new(move |warning| {
            flag.fetch_or(
                matches!(warning, InterpreterWarning::ImageDecodeFailure),
                Ordering::Relaxed,
            );
        });
        let settings = InterpreterSettings {
            warning_sink,
            ..InterpreterSettings::default()
        };
        let size = PixmapSettings {
            x_scale: scale(width),
            y_scale: scale(height),
            bg_color: WHITE,
        };
        let drawn = hayro::render(
            page,
            &self.drawing,
            &settings,
            &RenderSettings::default(),
            &size,
        );
        let pixels = drawn
            .data()
            .iter()
            .flat_map(|pixel| [pixel.r, pixel.g, pixel.b])
            .collect();
        let (image, ..) = Raster {
            width: drawn.width().into(),
            height: drawn.height().into(),
            pixels,
        }
        .encode(false)?;
        let (content, _) = self.collect(page);
        let mut notes = Vec::from_iter(summary::damage(&content));
        if content.undrawable > 0 {
            notes.push(format!("{} characters could not be drawn and are blank or wrong, since their font is not in the file; the text view may have them.", content.undrawable));
        }
        if has_bad_picture.load(Ordering::Relaxed) {
            notes.push(
                "A picture on it could not be decoded, and is missing from the drawing.".into(),
            );
        }
        Ok(Picture { image, notes })
    }
}

impl Document {
    fn nth(&self, number: u32) -> Result<&'static PdfPage<'static>, DecodeError> {
        self.pdf
            .pages()
            .get(number as usize - 1)
            .ok_or_else(|| corrupt("a page is missing"))
    }

    /// What is on a page, and its comments.
    fn collect(&self, page: &'static PdfPage<'static>) -> (PageContent, String) {
        let mut fonts = self.fonts.borrow_mut();
        let mut interpreter = Interpreter::run(page, &mut fonts, &self.layers);
        let resources = self.field_resources.as_ref().unwrap_or(page.resources());
        let comments = annotations::add(&mut interpreter, page, resources);
        interpreter.content.complete();
        (interpreter.content, comments)
    }
}

filecell_decoder_contract::export_decoder!(Document);
