//! Pixels into a picture that any model accepts: within the limits, as PNG or JPEG.

use fast_image_resize::images::{Image, ImageRef};
use fast_image_resize::pixels::{U8, U8x3};
use fast_image_resize::{FilterType, PixelType, ResizeAlg, ResizeOptions, Resizer};
use filecell_decoder_sdk::recognition::Pixels;
use filecell_decoder_sdk::{DecodeError, Region, context};

/// What a picture of the usual size should take at most. It stays in the model's history, and so is
/// sent again with every later request.
const WANTED_BYTES: f64 = 400_000.0;
const USUAL_SIDE: u32 = 2000;
/// The JPEG qualities to try, before a picture is shrunk.
const QUALITIES: [u8; 2] = [80, 55];

/// Enlarging a region further only shows its pixels as blots.
const MAX_ENLARGEMENT: f64 = 4.0;

/// Opaque pixels: one byte each for grey, three for colour.
pub struct Raster {
    pub width: u32,
    pub height: u32,
    pub pixels: Vec<u8>,
}

pub fn longest_side() -> u32 {
    context::limit("image-side").map_or(USUAL_SIDE, |side| side as u32)
}

fn failed<Cause>(_: Cause) -> DecodeError {
    DecodeError::Other("its picture could not be resized or encoded".into())
}

/// Stretches a picture whose pixels are not square, unless they nearly are or it would be absurd.
pub fn true_shape(width: f64, height: f64, pixel_height: f64) -> (f64, f64) {
    match pixel_height {
        1.2..=4.2 => (width, height * pixel_height),
        0.24..=0.8 => (width / pixel_height, height),
        _ => (width, height),
    }
}

/// The size of the same shape whose longest side is `side`, or as near as `max_scale` allows.
pub fn scaled((width, height): (f64, f64), side: u32, max_scale: f64) -> (u32, u32) {
    let scale = (f64::from(side) / width.max(height)).min(max_scale);
    [width, height]
        .map(|length| (length * scale).round().max(1.0) as u32)
        .into()
}

/// The most that the longest side of a picture should have if its text is to be recognised.
pub fn side_to_recognise((width, height): (f64, f64)) -> u32 {
    /// On A4 that is over 200 dots an inch. The other two are a little within the contract's bounds.
    const SHORT_SIDE: f64 = 1800.0;
    const MAX_PIXELS: f64 = 15e6;
    const MAX_SIDE: f64 = 30_000.0;
    let aspect = width.max(height) / width.min(height);
    (SHORT_SIDE * aspect)
        .min((MAX_PIXELS * aspect).sqrt())
        .min(MAX_SIDE) as u32
}

impl From<Raster> for Pixels {
    fn from(
        Raster {
            width,
            height,
            pixels,
        }: Raster,
    ) -> Self {
        Self {
            width,
            height,
            bytes: pixels,
        }
    }
}

impl Raster {
    pub fn is_grey(&self) -> bool {
        self.pixels.len() == self.width as usize * self.height as usize
    }

    /// Never larger than it was.
    pub fn fitted(self, side: u32) -> Result<Self, DecodeError> {
        self.with_square_pixels(1.0, side)
    }

    /// As [`Self::fitted`], for pixels that are `pixel_height` times taller than wide.
    pub fn with_square_pixels(self, pixel_height: f64, side: u32) -> Result<Self, DecodeError> {
        let shape = true_shape(self.width.into(), self.height.into(), pixel_height);
        let (width, height) = scaled(shape, side, 1.0);
        if (width, height) == (self.width, self.height) {
            return Ok(self);
        }
        self.resized(ResizeOptions::new(), width, height)
    }

    /// A part of it, with its longest side as near to `side` as is of use.
    pub fn part(&self, region: Region, pixel_height: f64, side: u32) -> Result<Self, DecodeError> {
        // Whole pixels, and at least one.
        let span = |from: f64, to: f64, length: u32| {
            let length = f64::from(length);
            let start = (from * length).round().min(length - 1.0);
            (start, ((to * length).round() - start).max(1.0))
        };
        let (left, across) = span(region.left, region.right, self.width);
        let (top, down) = span(region.top, region.bottom, self.height);
        let (width, height) = scaled(
            true_shape(across, down, pixel_height),
            side,
            MAX_ENLARGEMENT,
        );
        self.resized(
            ResizeOptions::new().crop(left, top, across, down),
            width,
            height,
        )
    }

    fn resized(
        &self,
        options: ResizeOptions,
        width: u32,
        height: u32,
    ) -> Result<Self, DecodeError> {
        let kind = if self.is_grey() {
            PixelType::U8
        } else {
            PixelType::U8x3
        };
        let (source, mut target) = (
            ImageRef::new(self.width, self.height, &self.pixels, kind).map_err(failed)?,
            Image::new(width, height, kind),
        );
        let options = options.resize_alg(ResizeAlg::Convolution(FilterType::CatmullRom));
        // The typed form keeps the code for eleven other pixel types out of the component.
        let resized = if self.is_grey() {
            source
                .typed_image::<U8>()
                .zip(target.typed_image_mut())
                .map(|(from, mut to)| Resizer::new().resize_typed(&from, &mut to, &options))
        } else {
            source
                .typed_image::<U8x3>()
                .zip(target.typed_image_mut())
                .map(|(from, mut to)| Resizer::new().resize_typed(&from, &mut to, &options))
        };
        resized.ok_or_else(|| failed(()))?.map_err(failed)?;
        Ok(Self {
            width,
            height,
            pixels: target.into_vec(),
        })
    }

    /// The file, and its width and height, which shrink if nothing else makes it fit.
    pub fn encode(mut self, is_photo: bool) -> Result<(Vec<u8>, u32, u32), DecodeError> {
        let in_reply = context::limit("reply")
            .unwrap_or(u64::MAX)
            .saturating_sub(4096)
            / 4
            * 3;
        let most = (context::limit("image").unwrap_or(u64::MAX).min(in_reply) / 4 * 3) as usize;
        if !self.is_grey()
            && self
                .pixels
                .chunks_exact(3)
                .all(|pixel| pixel[0] == pixel[1] && pixel[1] == pixel[2])
        {
            self.pixels = self.pixels.iter().step_by(3).copied().collect();
        }
        // An operator who allows more pixels wants the detail.
        let scale = (f64::from(longest_side()) / f64::from(USUAL_SIDE)).max(1.0);
        let wanted = most.min((WANTED_BYTES * scale * scale) as usize);
        if !is_photo {
            let png = self.png()?;
            // JPEG gains little on print and line drawings, and blurs them.
            if png.len() <= wanted
                || (png.len() <= most.min(2 * wanted)
                    && png.len() < self.jpeg(QUALITIES[0])?.len() * 3 / 2)
            {
                return Ok((png, self.width, self.height));
            }
        }
        loop {
            let (side, mut bytes) = (self.width.max(self.height), 0);
            for quality in QUALITIES {
                let jpeg = self.jpeg(quality)?;
                if jpeg.len() <= wanted || side == 1 {
                    return Ok((jpeg, self.width, self.height));
                }
                bytes = jpeg.len();
            }
            let share = (wanted as f64 / bytes as f64).sqrt().min(0.9);
            self = self.fitted(((f64::from(side) * share) as u32).max(1))?;
        }
    }

    pub fn png(&self) -> Result<Vec<u8>, DecodeError> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.width, self.height);
        encoder.set_color(if self.is_grey() {
            png::ColorType::Grayscale
        } else {
            png::ColorType::Rgb
        });
        encoder.set_compression(png::Compression::Fast);
        let mut writer = encoder.write_header().map_err(failed)?;
        writer
            .write_image_data(&self.pixels)
            .and_then(|()| writer.finish())
            .map_err(failed)?;
        Ok(file)
    }

    fn jpeg(&self, quality: u8) -> Result<Vec<u8>, DecodeError> {
        let mut file = Vec::new();
        let colour = if self.is_grey() {
            jpeg_encoder::ColorType::Luma
        } else {
            jpeg_encoder::ColorType::Rgb
        };
        let (width, height) = (
            self.width.try_into().map_err(failed)?,
            self.height.try_into().map_err(failed)?,
        );
        jpeg_encoder::Encoder::new(&mut file, quality)
            .encode(&self.pixels, width, height, colour)
            .map_err(failed)?;
        Ok(file)
    }
}
