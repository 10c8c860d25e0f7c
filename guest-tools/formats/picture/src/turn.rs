//! Between a picture as it is stored and as it is seen.

use filecell_decoder_sdk::{DecodeError, Region, corrupt};
use filecell_raster::Raster;
use image::metadata::Orientation;
use image::{DynamicImage, GrayImage, RgbImage};

/// The width and height that are seen, given those that are stored.
pub fn upright_size((width, height): (u32, u32), orientation: Orientation) -> (u32, u32) {
    match orientation {
        Orientation::Rotate90
        | Orientation::Rotate270
        | Orientation::Rotate90FlipH
        | Orientation::Rotate270FlipH => (height, width),
        _ => (width, height),
    }
}

/// Where a part of what is seen is stored. Cutting it out first saves turning all the rest.
pub fn stored_region(seen: Region, orientation: Orientation) -> Region {
    let (across, down) = ((seen.left, seen.right), (seen.top, seen.bottom));
    let mirrored = |(from, to): (f64, f64)| (1.0 - to, 1.0 - from);
    let ((left, right), (top, bottom)) = match orientation {
        Orientation::NoTransforms => (across, down),
        Orientation::FlipHorizontal => (mirrored(across), down),
        Orientation::FlipVertical => (across, mirrored(down)),
        Orientation::Rotate180 => (mirrored(across), mirrored(down)),
        Orientation::Rotate90 => (down, mirrored(across)),
        Orientation::Rotate270 => (mirrored(down), across),
        Orientation::Rotate90FlipH => (down, across),
        Orientation::Rotate270FlipH => (mirrored(down), mirrored(across)),
    };
    Region {
        left,
        top,
        right,
        bottom,
    }
}

pub fn upright(raster: Raster, orientation: Orientation) -> Result<Raster, DecodeError> {
    let (
        is_grey,
        Raster {
            width,
            height,
            pixels,
        },
    ) = (raster.is_grey(), raster);
    let image = if is_grey {
        GrayImage::from_raw(width, height, pixels).map(DynamicImage::from)
    } else {
        RgbImage::from_raw(width, height, pixels).map(DynamicImage::from)
    };
    let mut image = image.ok_or_else(|| corrupt("the picture's size does not match its data"))?;
    image.apply_orientation(orientation);
    Ok(Raster {
        width: image.width(),
        height: image.height(),
        pixels: image.into_bytes(),
    })
}
