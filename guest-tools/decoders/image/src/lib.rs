//! Pictures: decoded in full, turned upright, made opaque and fitted to the limits.

mod container;
mod flatten;
mod tiff_page;
mod turn;

use filecell_decoder_contract::{
    DecodeError, Decoder, Format, Outline, Page, Picture, Region, Size, corrupt, format, memory,
    source,
};
use filecell_decoder_raster::longest_side;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader};
use std::io::Cursor;
use tiff_page::TiffPage;

pub struct Photo {
    format: ImageFormat,
    /// For each page of a TIFF, the header that makes it the first.
    tiff_headers: Vec<Vec<u8>>,
}

impl Decoder for Photo {
    fn formats() -> Vec<Format> {
        vec![
            format("PNG", &[&[(0, b"\x89PNG\r\n\x1a\n")]], &[]),
            format("JPEG", &[&[(0, b"\xff\xd8\xff")]], &[]),
            format("GIF", &[&[(0, b"GIF87a")], &[(0, b"GIF89a")]], &[]),
            format("WebP", &[&[(0, b"RIFF"), (8, b"WEBP")]], &[]),
            format("BMP", &[&[(0, b"BM"), (15, b"\0\0\0")]], &[]),
            format(
                "TIFF",
                &[
                    &[(0, b"II*\0")],
                    &[(0, b"MM\0*")],
                    &[(0, b"II+\0")],
                    &[(0, b"MM\0+")],
                ],
                &[],
            ),
        ]
    }

    fn open(_: Option<String>) -> Result<(Self, Outline), DecodeError> {
        let head = source::read(0, 512);
        // A note about the GIF format can start as a GIF does.
        if head
            .iter()
            .all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace())
            && head.starts_with(b"GIF")
        {
            return Err(DecodeError::NotMine);
        }
        let format = image::guess_format(&head).unwrap_or(ImageFormat::Tiff);
        let tiff_headers = if format == ImageFormat::Tiff {
            container::tiff_headers(&head)
        } else {
            Vec::new()
        };
        let name = if format == ImageFormat::WebP {
            "WebP".into()
        } else {
            format!("{format:?}").to_uppercase()
        };
        let count = tiff_headers.len().max(1) as u32;
        let outline = Outline {
            format: format!("{name} picture"),
            unit: (count > 1).then(|| "page".into()),
            count,
            notes: Vec::new(),
        };
        Ok((
            Self {
                format,
                tiff_headers,
            },
            outline,
        ))
    }

    fn page(&self, _: u32) -> Result<(Page, String), DecodeError> {
        Ok((
            Page {
                heading: String::new(),
                pictorial: true,
                incomplete: false,
                notes: Vec::new(),
            },
            String::new(),
        ))
    }

    fn picture(&self, number: u32) -> Result<Picture, DecodeError> {
        self.draw(number, None)
    }

    /// Reads only the header. If that is damaged, drawing the picture says so.
    fn page_size(&self, number: u32) -> Result<Option<Size>, DecodeError> {
        // TIFF has its header anywhere, and kinds that only `TiffPage` knows.
        let header = if self.format == ImageFormat::Tiff {
            let page = TiffPage::read(&self.bytes(number))?;
            Some((page.size(), page.orientation))
        } else {
            let reader = ImageReader::with_format(Cursor::new(self.bytes(number)), self.format);
            reader.into_decoder().ok().map(|mut decoder| {
                (
                    decoder.dimensions(),
                    decoder.orientation().unwrap_or(Orientation::NoTransforms),
                )
            })
        };
        let size = header.map(|(stored, orientation)| turn::upright_size(stored, orientation));
        Ok(size.map(|(width, height)| Size { width, height }))
    }

    fn draw_region(&self, number: u32, region: Region) -> Result<Picture, DecodeError> {
        self.draw(number, Some(region))
    }
}

impl Photo {
    /// The file, with this page as its first.
    fn bytes(&self, number: u32) -> Vec<u8> {
        let mut bytes = source::read(0, source::size());
        if let Some(header) = self.tiff_headers.get(number as usize - 1) {
            bytes[..header.len()].copy_from_slice(header);
        }
        bytes
    }

    fn draw(&self, number: u32, region: Option<Region>) -> Result<Picture, DecodeError> {
        let bytes = self.bytes(number);
        if self.format == ImageFormat::Jpeg && !container::jpeg_is_whole(&bytes) {
            return Err(corrupt("the picture's data ends early"));
        }
        let mut notes = Vec::from_iter(
            container::is_animated(self.format, &bytes)
                .then(|| "It is animated; this is its first frame.".into()),
        );
        let Decoded {
            image,
            orientation,
            pixel_height,
        } = decode(bytes, self.format, &mut notes)?;
        let stored = (image.width(), image.height());
        let (raster, background) = flatten::opaque(image);
        let fitted = match region {
            Some(region) => raster.part(
                turn::stored_region(region, orientation),
                pixel_height,
                longest_side(),
            )?,
            None => raster.with_square_pixels(pixel_height, longest_side())?,
        };
        let original = turn::upright_size(stored, orientation);
        let (image, width, height) =
            turn::upright(fitted, orientation)?.encode(self.format == ImageFormat::Jpeg)?;
        let shown = match region {
            Some(_) => format!("; a part is shown, at {width}x{height}"),
            None if (width, height) == original => String::new(),
            None => format!(", shown at {width}x{height}"),
        };
        let turned = if orientation == Orientation::NoTransforms {
            ""
        } else {
            ", turned upright"
        };
        notes.insert(
            0,
            format!("{}x{} pixels{turned}{shown}.", original.0, original.1),
        );
        notes.extend(background.map(|colour| format!("Its transparent parts are shown {colour}.")));
        Ok(Picture { image, notes })
    }
}

struct Decoded {
    image: DynamicImage,
    orientation: Orientation,
    /// How many times taller than wide a pixel is.
    pixel_height: f64,
}

fn decode(
    mut bytes: Vec<u8>,
    format: ImageFormat,
    notes: &mut Vec<String>,
) -> Result<Decoded, DecodeError> {
    let room = memory().saturating_sub(bytes.len() as u64) / 10 * 8;
    let mut pixel_height = 1.0;
    if format == ImageFormat::Tiff {
        let page = TiffPage::read(&bytes)?;
        pixel_height = page.pixel_height;
        if let Some(image) = page.decode(&mut bytes, room, notes)? {
            return Ok(Decoded {
                image,
                orientation: page.orientation,
                pixel_height,
            });
        }
    }
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = image::Limits::no_limits();
    limits.max_alloc = Some(room);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(decode_error)?;
    let (width, height) = decoder.dimensions();
    if decoder.total_bytes() > room {
        return Err(too_many_pixels(width, height));
    }
    if width == 0 || height == 0 {
        return Err(corrupt("the picture has no pixels"));
    }
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let image = DynamicImage::from_decoder(decoder).map_err(decode_error)?;
    Ok(Decoded {
        image,
        orientation,
        pixel_height,
    })
}

fn too_many_pixels(width: u32, height: u32) -> DecodeError {
    DecodeError::TooLarge(format!("the picture has {width}x{height} pixels"))
}

fn unsupported_kind() -> DecodeError {
    DecodeError::Unsupported(
        "the picture has a rare compression or kind of colour, which is not read here; it needs saving as PNG or JPEG".into(),
    )
}

fn decode_error(error: ImageError) -> DecodeError {
    match error {
        ImageError::Limits(_) => DecodeError::TooLarge("the picture has too many pixels".into()),
        ImageError::Unsupported(_) => unsupported_kind(),
        ImageError::IoError(_) => corrupt("the picture's data ends early"),
        _ => corrupt("the picture's data is damaged"),
    }
}

filecell_decoder_contract::export_decoder!(Photo);
