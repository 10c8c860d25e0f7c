//! A page, or a part of one, as a picture.

use filecell_decoder_sdk::{DecodeError, Picture, Region, Size};
use filecell_document::{Notice, Notices};
use filecell_raster::{Raster, longest_side, scaled, side_to_recognise};
use hayro::hayro_interpret::{InterpreterSettings, InterpreterWarning, TransformExt};
use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::Affine;
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::vello_cpu::{Pixmap, RasterizerSettings, RenderContext, Resources, TargetInit};
use hayro::{RenderCache, RenderSettings};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// 150 dots an inch is enough for small print.
const LEGIBLE_SCALE: f32 = 150.0 / 72.0;
/// About that, on an ordinary page.
const DRAWN_SIDE: u32 = 1700;
/// In pixels a point. Beyond it a region is smaller than a letter, and costly to draw.
const MAX_REGION_SCALE: f64 = 50.0;
/// 300 dots an inch, which few scans pass.
const MAX_SCAN_SCALE: f64 = 300.0 / 72.0;
const WHOLE: Region = Region {
    left: 0.0,
    top: 0.0,
    right: 1.0,
    bottom: 1.0,
};

pub struct Drawn {
    pub raster: Raster,
    /// Pixels for each point.
    pub scale: f64,
    /// A picture on the page could not be decoded.
    pub has_bad_picture: bool,
}

pub fn legible_size(page: &Page<'_>) -> Size {
    let (width, height) = page.render_dimensions();
    Size {
        width: (width * LEGIBLE_SCALE) as u32,
        height: (height * LEGIBLE_SCALE) as u32,
    }
}

/// `overlay` has one page of the same size, which is drawn on top.
pub fn draw<'a>(
    page: &'a Page<'a>,
    overlay: Option<Pdf>,
    region: Option<Region>,
    cache: &RenderCache<'a>,
) -> Result<Picture, DecodeError> {
    let (width, height) = page.render_dimensions();
    let (width, height) = (f64::from(width), f64::from(height));
    // A till receipt is long and narrow, and needs all the length that it can get.
    let is_long = width.max(height) > 2.0 * width.min(height);
    let (side, max_scale) = match region {
        Some(_) => (longest_side(), MAX_REGION_SCALE),
        None if is_long => (longest_side(), f64::MAX),
        None => (longest_side().min(DRAWN_SIDE), f64::MAX),
    };
    let drawn = pixels(
        page,
        overlay,
        region.unwrap_or(WHOLE),
        (side, max_scale),
        cache,
    );
    let (image, ..) = drawn.raster.encode(false)?;
    Ok(Picture {
        image,
        notices: Notices::from_iter(drawn.has_bad_picture.then_some(Notice::PictureUndrawn)),
    })
}

/// The whole page, at the size at which its text is recognised.
pub fn to_recognise<'a>(
    page: &'a Page<'a>,
    overlay: Option<Pdf>,
    cache: &RenderCache<'a>,
) -> Drawn {
    let (width, height) = page.render_dimensions();
    let (width, height) = (f64::from(width), f64::from(height));
    // A page that was made from a photo can claim any size, however small.
    let max_scale = MAX_SCAN_SCALE.max(f64::from(DRAWN_SIDE) / width.max(height));
    pixels(
        page,
        overlay,
        WHOLE,
        (side_to_recognise((width, height)), max_scale),
        cache,
    )
}

fn pixels<'a>(
    page: &'a Page<'a>,
    overlay: Option<Pdf>,
    Region {
        left,
        top,
        right,
        bottom,
    }: Region,
    (side, max_scale): (u32, f64),
    cache: &RenderCache<'a>,
) -> Drawn {
    let (width, height) = page.render_dimensions();
    let (width, height) = (f64::from(width), f64::from(height));
    let shape = ((right - left) * width, (bottom - top) * height);
    let (across, down) = scaled(shape, side, max_scale);
    let scale = (f64::from(across.max(down)) / shape.0.max(shape.1)).min(max_scale);
    let zoom = Affine::scale(scale) * Affine::translate((-left * width, -top * height));
    let transform = |page: &Page<'_>| zoom * page.initial_transform(true).to_kurbo();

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
    let mut context = RenderContext::new(across as u16, down as u16);
    let plain = RenderSettings::default();
    hayro::render_into(
        page,
        cache,
        &settings,
        &plain,
        &mut context,
        transform(page),
    );
    if let Some(top) = overlay.as_ref().and_then(|overlay| overlay.pages().first()) {
        hayro::render_into(
            top,
            &RenderCache::new(),
            &settings,
            &plain,
            &mut context,
            transform(top),
        );
    }
    Drawn {
        raster: on_white(context),
        scale,
        has_bad_picture: has_bad_picture.load(Ordering::Relaxed),
    }
}

fn on_white(mut context: RenderContext) -> Raster {
    context.flush();
    let mut drawn = Pixmap::new(context.width(), context.height());
    let settings = RasterizerSettings {
        target_init: TargetInit::Clear(WHITE),
        ..RasterizerSettings::default()
    };
    context.render_with(&mut drawn, &mut Resources::default(), settings);
    Raster {
        width: drawn.width().into(),
        height: drawn.height().into(),
        pixels: drawn
            .data()
            .iter()
            .flat_map(|pixel| [pixel.r, pixel.g, pixel.b])
            .collect(),
    }
}
