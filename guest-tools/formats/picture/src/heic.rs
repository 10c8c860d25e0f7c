//! HEIC, which is what an iPhone's camera saves. The library turns the picture upright itself.

use crate::{too_many_pixels, unsupported_kind};
use filecell_decoder_sdk::{DecodeError, Size, corrupt};
use heic_rs::{DecodeOptions, Error, PixelLayout};
use image::{DynamicImage, RgbImage, RgbaImage};

/// At the peak: the planes of 16 bits, the pixels, and a turned copy of those.
const BYTES_PER_PIXEL: u64 = 8;

pub fn is_heic(head: &[u8]) -> bool {
    head.get(4..8) == Some(b"ftyp")
}

pub fn size(bytes: &[u8]) -> Option<Size> {
    let about = heic_rs::probe(bytes).ok()?;
    Some(Size {
        width: about.width,
        height: about.height,
    })
}

pub fn decode(bytes: &[u8], room: u64) -> Result<DynamicImage, DecodeError> {
    let failure = |error| match error {
        Error::Unsupported(_) => unsupported_kind(),
        Error::PixelLimit { pixels, .. } => {
            DecodeError::TooLarge(format!("the picture has {pixels} pixels"))
        }
        Error::Truncated(_) | Error::BoxTooLarge { .. } => corrupt("the picture's data ends early"),
        _ => corrupt("the picture's data is damaged"),
    };
    let about = heic_rs::probe(bytes).map_err(failure)?;
    let max_pixels = room / BYTES_PER_PIXEL;
    if u64::from(about.width) * u64::from(about.height) > max_pixels {
        return Err(too_many_pixels(about.width, about.height));
    }
    let options = DecodeOptions {
        max_pixels: Some(max_pixels),
        decode_alpha: about.has_alpha,
        layout: if about.has_alpha {
            PixelLayout::Rgba8
        } else {
            PixelLayout::Rgb8
        },
        ..DecodeOptions::default()
    };
    let heic_rs::Image {
        data,
        width,
        height,
        ..
    } = heic_rs::decode(bytes, &options).map_err(failure)?;
    let image = match about.has_alpha {
        true => RgbaImage::from_raw(width, height, data).map(DynamicImage::from),
        false => RgbImage::from_raw(width, height, data).map(DynamicImage::from),
    };
    image
        .filter(|image| image.width() > 0 && image.height() > 0)
        .ok_or_else(|| corrupt("the picture has no pixels"))
}
