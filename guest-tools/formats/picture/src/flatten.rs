//! Takes transparency away, in place, without hiding what is drawn.

use filecell_raster::Raster;
use image::DynamicImage;

/// A drawing lighter than this would vanish on white.
const NEARLY_WHITE: u64 = 225;

/// Also gives the colour that shows through, if any does.
pub fn opaque(image: DynamicImage) -> (Raster, Option<&'static str>) {
    let (width, height, colour) = (image.width(), image.height(), image.color());
    let (mut pixels, channels) = match (colour.has_color(), colour.has_alpha()) {
        (false, false) => {
            return (
                Raster {
                    width,
                    height,
                    pixels: image.into_luma8().into_raw(),
                },
                None,
            );
        }
        (true, false) => {
            return (
                Raster {
                    width,
                    height,
                    pixels: image.into_rgb8().into_raw(),
                },
                None,
            );
        }
        (false, true) => (image.into_luma_alpha8().into_raw(), 1),
        (true, true) => (image.into_rgba8().into_raw(), 3),
    };
    let (mut light, mut ink) = (0, 0);
    for pixel in pixels.chunks_exact(channels + 1) {
        let alpha = u64::from(pixel[channels]);
        light += alpha * u64::from(pixel[..channels].iter().copied().min().unwrap_or(0));
        ink += alpha;
    }
    let count = pixels.len() / (channels + 1);
    // A white page with rounded corners is light too, but it is not a drawing on nothing.
    let is_light_drawing = light > NEARLY_WHITE * ink && ink < 255 * count as u64 / 4 * 3;
    let (background, name) = if is_light_drawing {
        (80, "dark grey")
    } else {
        (255, "white")
    };
    for index in 0..count {
        let from = index * (channels + 1);
        let alpha = u32::from(pixels[from + channels]);
        for channel in 0..channels {
            pixels[index * channels + channel] =
                ((u32::from(pixels[from + channel]) * alpha + background * (255 - alpha) + 127)
                    / 255) as u8;
        }
    }
    pixels.truncate(count * channels);
    (
        Raster {
            width,
            height,
            pixels,
        },
        (ink < 255 * count as u64).then_some(name),
    )
}
