//! Pictures: decoded in full, turned upright, made opaque and fitted to the limits. [`Photo`] is the
//! decoder.

mod container;
mod flatten;
mod heic;
mod taken;
mod tiff_page;
mod turn;

use filecell_decoder_sdk::{
    Abilities, DecodeError, Decoder, Format, Opening, Overview, Picture, Region, Size, corrupt,
    memory, recognition, source,
};
use filecell_document::{Detail, Notice, Notices, Page};
use filecell_layout::Scan;
use filecell_raster::{Raster, longest_side, side_to_recognise, true_shape};
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader};
use std::io::Cursor;
use tiff_page::TiffPage;

pub struct Photo {
    /// `None` for HEIC, which the image library does not know.
    format: Option<ImageFormat>,
    /// The picture, unless it is the decoder's own file.
    stored: Option<Vec<u8>>,
    /// For each page of a TIFF, the header that makes it the first.
    tiff_headers: Vec<Vec<u8>>,
}

impl Decoder for Photo {
    const ABILITIES: Abilities = Abilities::DRAWS;

    fn formats() -> Vec<Format> {
        filecell_file_types::formats_of("image")
    }

    fn open(_: Opening) -> Result<Self, DecodeError> {
        let head = source::read(0, 512);
        // A note about the GIF format can start as a GIF does.
        if head
            .iter()
            .all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace())
            && head.starts_with(b"GIF")
        {
            return Err(DecodeError::NotMine);
        }
        let format = (!heic::is_heic(&head))
            .then(|| image::guess_format(&head).unwrap_or(ImageFormat::Tiff));
        let tiff_headers = if format == Some(ImageFormat::Tiff) {
            container::tiff_headers(&head)
        } else {
            Vec::new()
        };
        Ok(Self {
            format,
            stored: None,
            tiff_headers,
        })
    }

    fn overview(&self) -> Overview {
        let name = match self.format {
            None => "HEIC picture".into(),
            Some(ImageFormat::WebP) => "WebP picture".into(),
            Some(format) => format!("{} picture", format!("{format:?}").to_uppercase()),
        };
        match self.tiff_headers.len() {
            0 | 1 => Overview::unpaged(&name),
            count => Overview::paged(&name, "page", count),
        }
    }

    fn read(&mut self, number: u32, page: &mut Page) -> Result<(), DecodeError> {
        page.is_pictorial = true;
        if number == 1
            && self.stored.is_none()
            && let Some(time) = taken::time()
        {
            page.caption(&format!("Taken {time}"));
        }
        if recognition::is_on() {
            let raster = self.to_recognise(number, &mut page.notices)?;
            let blocks = Scan::recognise(raster.into()).lay_out(page);
            page.write(&blocks);
        }
        Ok(())
    }

    /// Reads only the header. If that is damaged, drawing the picture says so.
    fn page_size(&mut self, number: u32) -> Result<Option<Size>, DecodeError> {
        let Some(format) = self.format else {
            return Ok(heic::size(&self.bytes(number)));
        };
        // TIFF has its header anywhere, and kinds that only `TiffPage` knows.
        let header = if format == ImageFormat::Tiff {
            let page = TiffPage::read(&self.bytes(number))?;
            Some((page.size(), page.orientation))
        } else {
            let reader = ImageReader::with_format(Cursor::new(self.bytes(number)), format);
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

    fn draw(&mut self, number: u32, region: Option<Region>) -> Result<Picture, DecodeError> {
        let bytes = self.bytes(number);
        let mut notices = Notices::from_iter(
            self.format
                .is_some_and(|format| container::is_animated(format, &bytes))
                .then_some(Notice::Animated),
        );
        let Decoded {
            image,
            orientation,
            pixel_height,
        } = decode(bytes, self.format, &mut notices)?;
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
        let (image, width, height) = turn::upright(fitted, orientation)?
            .encode(matches!(self.format, None | Some(ImageFormat::Jpeg)))?;
        let size = Detail::PictureSize {
            original,
            shown: (width, height),
            is_part: region.is_some(),
            is_turned: orientation != Orientation::NoTransforms,
        };
        let mut all = Notices::from_iter([size.into()]);
        all.append(notices);
        all.extend(background.map(|colour| Detail::Transparent(colour).into()));
        Ok(Picture {
            image,
            notices: all,
        })
    }
}

impl Photo {
    /// A picture that is stored inside another file.
    pub fn of_bytes(bytes: Vec<u8>) -> Option<Self> {
        Some(Self {
            format: Some(image::guess_format(&bytes).ok()?),
            stored: Some(bytes),
            tiff_headers: Vec::new(),
        })
    }

    /// A page's pixels, upright and at the size at which its text is read.
    fn to_recognise(&self, number: u32, notices: &mut Notices) -> Result<Raster, DecodeError> {
        let mut damage = Notices::default();
        let Decoded {
            image,
            orientation,
            pixel_height,
        } = decode(self.bytes(number), self.format, &mut damage)?;
        // The notices themselves come with the picture.
        if !damage.sentences().is_empty() {
            notices.set_incomplete();
        }
        let shape = true_shape(image.width().into(), image.height().into(), pixel_height);
        let (raster, _) = flatten::opaque(image);
        turn::upright(
            raster.with_square_pixels(pixel_height, side_to_recognise(shape))?,
            orientation,
        )
    }

    /// The file, with this page as its first.
    fn bytes(&self, number: u32) -> Vec<u8> {
        let mut bytes = self
            .stored
            .clone()
            .unwrap_or_else(|| source::read(0, source::size()));
        if let Some(header) = self.tiff_headers.get(number as usize - 1) {
            bytes[..header.len()].copy_from_slice(header);
        }
        bytes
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
    format: Option<ImageFormat>,
    notices: &mut Notices,
) -> Result<Decoded, DecodeError> {
    if format == Some(ImageFormat::Jpeg) && !container::jpeg_is_whole(&bytes) {
        return Err(corrupt("the picture's data ends early"));
    }
    let room = memory().saturating_sub(bytes.len() as u64) / 10 * 8;
    let mut pixel_height = 1.0;
    let Some(format) = format else {
        return Ok(Decoded {
            image: heic::decode(&bytes, room)?,
            orientation: Orientation::NoTransforms,
            pixel_height,
        });
    };
    if format == ImageFormat::Tiff {
        let page = TiffPage::read(&bytes)?;
        pixel_height = page.pixel_height;
        if let Some(image) = page.decode(&mut bytes, room, notices)? {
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
