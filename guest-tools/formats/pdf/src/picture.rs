//! One picture of a page, as a file of its own.

use filecell_raster::Raster;
use hayro::hayro_interpret::font::GlyphRun;
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageData, ImageDrawProps,
    InterpreterCache, InterpreterSettings, LumaData, SoftMask, interpret_page,
};
use hayro::hayro_syntax::Filter;
use hayro::hayro_syntax::object::{ObjectIdentifier, Stream};
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{Affine, BezPath, Rect};

/// Whether the stream's bytes are a JPEG file that looks as the picture does.
pub fn is_plain_jpeg(stream: &Stream<'_>) -> bool {
    let is_altered = ["Decode", "SMask", "Mask"]
        .into_iter()
        .any(|key| stream.dict().contains_key(key));
    matches!(stream.filters()[..], [Filter::DctDecode]) && !is_altered
}

/// The library decodes a picture only as a page draws it.
pub fn as_png<'a>(page: &'a Page<'a>, stream: ObjectIdentifier) -> Option<Vec<u8>> {
    let everywhere = Rect::new(-1e6, -1e6, 1e6, 1e6);
    let cache = InterpreterCache::new();
    let mut context = Context::new(
        Affine::IDENTITY,
        everywhere,
        &cache,
        page.xref(),
        InterpreterSettings::default(),
    );
    let mut catcher = Catcher {
        wanted: stream,
        caught: None,
    };
    interpret_page(page, &mut context, &mut catcher);
    catcher.caught?.png().ok()
}

struct Catcher {
    wanted: ObjectIdentifier,
    caught: Option<Raster>,
}

impl<'a> Device<'a> for Catcher {
    fn draw_image(&mut self, image: Image<'a, '_>, _: ImageDrawProps<'a>) {
        match image {
            _ if self.caught.is_some() => {}
            Image::Raster(image) if image.stream().obj_id() == self.wanted => {
                image.with_rgba(
                    |colours, alpha| self.caught = Some(on_white(colours, alpha)),
                    None,
                );
            }
            Image::Stencil(image) if image.stream().obj_id() == self.wanted => {
                let in_black = |ink: LumaData| Raster {
                    width: ink.width,
                    height: ink.height,
                    pixels: ink.data.iter().map(|ink| !ink).collect(),
                };
                image.with_stencil(|ink, _| self.caught = Some(in_black(ink)), None);
            }
            _ => {}
        }
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {}
    fn draw_glyph_run(&mut self, _: &GlyphRun<'_, 'a>, _: DrawProps<'a>, _: &DrawMode) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode) {}
    fn pop_clip(&mut self) {}
    fn pop_transparency_group(&mut self) {}
}

fn on_white(colours: ImageData, alpha: Option<LumaData>) -> Raster {
    let (width, height) = (colours.width(), colours.height());
    let (mut pixels, channels) = match colours {
        ImageData::Rgb(rgb) => (rgb.data, 3),
        ImageData::Luma(grey) => (grey.data, 1),
    };
    // The mask can have a size of its own.
    if let Some(alpha) = alpha {
        let nearest = |at: u64, own: u32, other: u32| at * u64::from(other) / u64::from(own);
        for (pixel, index) in pixels.chunks_exact_mut(channels).zip(0..) {
            let x = nearest(index % u64::from(width), width, alpha.width);
            let y = nearest(index / u64::from(width), height, alpha.height);
            let opacity = alpha
                .data
                .get((y * u64::from(alpha.width) + x) as usize)
                .copied()
                .unwrap_or(255);
            for value in pixel {
                *value = !((u16::from(!*value) * u16::from(opacity) / 255) as u8);
            }
        }
    }
    Raster {
        width,
        height,
        pixels,
    }
}
