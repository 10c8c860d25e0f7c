//! The kinds of TIFF that the image library does not read: faxes, palettes, greys of two or four
//! bits or with transparency, the YCbCr of colour scanners, and bytes stored with their low bit first.

use filecell_decoder_sdk::{DecodeError, corrupt};
use filecell_document::{Detail, Notices};
use hayro_ccitt::{DecodeSettings, DecoderContext, EncodingMode};
use image::metadata::Orientation;
use image::{DynamicImage, GrayAlphaImage, GrayImage, RgbImage};
use std::io::Cursor;
use std::ops::Range;
use tiff::decoder::{Decoder, DecodingResult, Limits, ifd::Value};
use tiff::tags::Tag;
use tiff::{TiffError, TiffResult};

const RUN_LENGTH: u16 = 2;
const GROUP_3: u16 = 3;
const GROUP_4: u16 = 4;
const JPEG: u16 = 7;
const GROUP_3_OPTIONS: u16 = 292;

const WHITE_IS_ZERO: u16 = 0;
const BLACK_IS_ZERO: u16 = 1;
const PALETTE: u16 = 3;
const YCBCR: u16 = 6;

/// What the tags of a file's first page say.
pub struct TiffPage {
    width: u32,
    height: u32,
    compression: u16,
    colour_model: u16,
    bits: u8,
    samples: u16,
    is_low_bit_first: bool,
    is_two_dimensional: bool,
    /// All the reds, then the greens, then the blues.
    palette: Vec<u16>,
    /// Where the strips or tiles are in the file.
    chunks: Vec<Range<usize>>,
    chunk_size: (u32, u32),
    /// Where the tags are in the file.
    directory: usize,
    /// How many times taller than wide a pixel is. For an ordinary fax that is about 2.
    pub pixel_height: f64,
    pub orientation: Orientation,
}

impl TiffPage {
    pub fn size(&self) -> (u32, u32) {
        (self.width, self.height)
    }

    pub fn read(bytes: &[u8]) -> Result<Self, DecodeError> {
        Self::from_tags(bytes).map_err(decode_error)
    }

    fn from_tags(bytes: &[u8]) -> TiffResult<Self> {
        let mut file = Decoder::new(Cursor::new(bytes))?;
        let (width, height) = file.dimensions()?;
        let mut list = |tag| file.find_tag_unsigned_vec::<usize>(tag).ok().flatten();
        let starts = list(Tag::StripOffsets).or_else(|| list(Tag::TileOffsets));
        let lengths = list(Tag::StripByteCounts).or_else(|| list(Tag::TileByteCounts));
        let chunks = std::iter::zip(starts.unwrap_or_default(), lengths.unwrap_or_default())
            .map(|(start, length)| {
                start.min(bytes.len())..start.saturating_add(length).min(bytes.len())
            })
            .collect();
        let mut first = |tag, usual| {
            list(tag)
                .and_then(|list| list.first().copied())
                .unwrap_or(usual) as u16
        };
        Ok(Self {
            width,
            height,
            compression: first(Tag::Compression, 1),
            colour_model: first(Tag::PhotometricInterpretation, 0),
            bits: first(Tag::BitsPerSample, 1) as u8,
            samples: first(Tag::SamplesPerPixel, 1),
            is_low_bit_first: first(Tag::FillOrder, 1) == 2,
            is_two_dimensional: first(Tag::from_u16_exhaustive(GROUP_3_OPTIONS), 0) & 1 != 0,
            orientation: Orientation::from_exif(first(Tag::Orientation, 1) as u8)
                .unwrap_or(Orientation::NoTransforms),
            palette: file
                .find_tag_unsigned_vec(Tag::ColorMap)?
                .unwrap_or_default(),
            chunks,
            chunk_size: file.chunk_dimensions(),
            directory: file.ifd_pointer().map_or(0, |pointer| pointer.0 as usize),
            pixel_height: resolution(&mut file, Tag::XResolution)
                / resolution(&mut file, Tag::YResolution),
        })
    }

    /// `None` for a kind that the image library reads, for which `bytes` are now ready. `room` is
    /// the memory that the pixels may take.
    pub fn decode(
        &self,
        bytes: &mut [u8],
        room: u64,
        notices: &mut Notices,
    ) -> Result<Option<DynamicImage>, DecodeError> {
        const BYTES_A_PIXEL: u64 = 4;
        if self.is_low_bit_first && self.compression != JPEG {
            for chunk in &self.chunks {
                bytes[chunk.clone()]
                    .iter_mut()
                    .for_each(|byte| *byte = byte.reverse_bits());
            }
        }
        let is_grey = matches!(self.colour_model, WHITE_IS_ZERO | BLACK_IS_ZERO);
        let decode = match (self.compression, self.samples, self.bits) {
            (RUN_LENGTH | GROUP_3 | GROUP_4, ..) => Self::fax,
            (_, 1, 1 | 2 | 4 | 8) if self.colour_model == PALETTE => Self::indexed,
            (_, 1, 2 | 4) if is_grey => Self::indexed,
            (_, 2, 8) if is_grey => Self::grey_with_alpha,
            (_, 3, 8) if self.colour_model == YCBCR => Self::ycbcr,
            _ => return Ok(None),
        };
        // A picture in black and white takes a byte a pixel.
        let depth = if self.bits == 1 && is_grey {
            1
        } else {
            BYTES_A_PIXEL
        };
        if u64::from(self.width) * u64::from(self.height) > room / depth {
            return Err(crate::too_many_pixels(self.width, self.height));
        }
        let image = decode(self, bytes, notices).map_err(decode_error)?;
        image
            .map(Some)
            .ok_or_else(|| corrupt("the picture's data is damaged"))
    }

    fn fax(&self, bytes: &mut [u8], notices: &mut Notices) -> TiffResult<Option<DynamicImage>> {
        let (paper, ink) = if self.colour_model == BLACK_IS_ZERO {
            (0, 255)
        } else {
            (255, 0)
        };
        let (width, height) = (self.width as usize, self.height as usize);
        let (chunk_width, chunk_height) = (
            self.chunk_size.0.max(1),
            self.chunk_size.1.clamp(1, self.height.max(1)),
        );
        let across = self.width.div_ceil(chunk_width) as usize;
        let mut pixels = vec![paper; width * height];
        let mut drawn = 0;
        for (index, chunk) in self.chunks.iter().enumerate() {
            let (left, top) = (
                index % across * chunk_width as usize,
                index / across * chunk_height as usize,
            );
            let mut rows = Rows {
                lines: pixels
                    .chunks_mut(width)
                    .skip(top)
                    .take(chunk_height as usize),
                left,
                width: chunk_width,
                ink,
                count: 0,
            };
            let mut context = DecoderContext::new(DecodeSettings {
                columns: chunk_width,
                rows: chunk_height,
                end_of_block: true,
                end_of_line: self.compression == GROUP_3,
                rows_are_byte_aligned: self.compression == RUN_LENGTH,
                encoding: match self.compression {
                    GROUP_4 => EncodingMode::Group4,
                    GROUP_3 if self.is_two_dimensional => EncodingMode::Group3_2D,
                    _ => EncodingMode::Group3_1D,
                },
                strict: false,
            });
            // A fax with noise on the line is still worth seeing. The rows that came are counted.
            let _ = hayro_ccitt::decode(&bytes[chunk.clone()], &mut rows, &mut context);
            drawn += rows.count;
        }
        if drawn < height * across {
            notices.add(Detail::LinesLost {
                count: height - drawn / across,
                total: height,
            });
        }
        Ok(GrayImage::from_raw(self.width, self.height, pixels)
            .filter(|_| drawn > 0)
            .map(Into::into))
    }

    fn indexed(&self, bytes: &mut [u8], _: &mut Notices) -> TiffResult<Option<DynamicImage>> {
        let (bits, levels) = (usize::from(self.bits), 1 << self.bits);
        let colour = |index: usize| match self.colour_model {
            PALETTE => [0, 1, 2].map(|channel| {
                self.palette
                    .get(channel * levels + index)
                    .map_or(0, |level| (level >> 8) as u8)
            }),
            WHITE_IS_ZERO => [(255 - index * 255 / (levels - 1)) as u8; 3],
            _ => [(index * 255 / (levels - 1)) as u8; 3],
        };
        let colours: Vec<_> = (0..levels).map(colour).collect();
        self.declare_grey(bytes);
        let packed = samples(bytes)?;
        let width = self.width as usize;
        let mut pixels = Vec::with_capacity(3 * width * self.height as usize);
        for row in packed.chunks_exact((width * bits).div_ceil(8)) {
            for start in (0..width * bits).step_by(bits) {
                let index = usize::from(row[start / 8]) >> (8 - bits - start % 8);
                pixels.extend(colours[index % levels]);
            }
        }
        Ok(RgbImage::from_raw(self.width, self.height, pixels).map(Into::into))
    }

    fn grey_with_alpha(
        &self,
        bytes: &mut [u8],
        _: &mut Notices,
    ) -> TiffResult<Option<DynamicImage>> {
        Ok(GrayAlphaImage::from_raw(self.width, self.height, samples(bytes)?).map(Into::into))
    }

    fn ycbcr(&self, bytes: &mut [u8], _: &mut Notices) -> TiffResult<Option<DynamicImage>> {
        let mut pixels = samples(bytes)?;
        for pixel in pixels.chunks_exact_mut(3) {
            let (y, blue, red) = (
                f32::from(pixel[0]),
                f32::from(pixel[1]) - 128.0,
                f32::from(pixel[2]) - 128.0,
            );
            let rgb = [
                y + 1.402 * red,
                y - 0.344 * blue - 0.714 * red,
                y + 1.772 * blue,
            ];
            pixel.copy_from_slice(&rgb.map(|level| level.round() as u8));
        }
        Ok(RgbImage::from_raw(self.width, self.height, pixels).map(Into::into))
    }

    /// The TIFF library refuses a palette, but unpacks the same numbers if they are called grey.
    fn declare_grey(&self, bytes: &mut [u8]) {
        let is_big_endian = bytes.starts_with(b"MM");
        let stored = |number: u16| {
            if is_big_endian {
                number.to_be_bytes()
            } else {
                number.to_le_bytes()
            }
        };
        // An entry is a tag, a type, a count and then the value. A BigTIFF's count is longer.
        let entry = [stored(Tag::PhotometricInterpretation.to_u16()), stored(3)].concat();
        let to_value = if bytes[2..4] == stored(43) { 12 } else { 8 };
        let entries = bytes.get_mut(self.directory..).unwrap_or_default();
        let start = entries
            .windows(entry.len())
            .position(|bytes| bytes == entry);
        if let Some(value) =
            start.and_then(|start| entries.get_mut(start + to_value..start + to_value + 2))
        {
            value.copy_from_slice(&stored(BLACK_IS_ZERO));
        }
    }
}

/// Draws the rows of one strip or tile.
struct Rows<Lines> {
    lines: Lines,
    left: usize,
    width: u32,
    ink: u8,
    count: usize,
}

impl<'a, Lines: Iterator<Item = &'a mut [u8]>> hayro_ccitt::Decoder for Rows<Lines> {
    fn push_row(&mut self, changes: &[u32]) {
        let Some(line) = self.lines.next() else {
            return;
        };
        let length = line.len();
        let place = |column: u32| self.left.saturating_add(column as usize).min(length);
        for run in changes.chunks(2) {
            line[place(run[0])..place(run.get(1).copied().unwrap_or(self.width))].fill(self.ink);
        }
        self.count += 1;
    }
}

/// Not a number if the file does not say.
fn resolution(file: &mut Decoder<Cursor<&[u8]>>, tag: Tag) -> f64 {
    match file.find_tag(tag) {
        Ok(Some(Value::Rational(dots, length))) => f64::from(dots) / f64::from(length),
        _ => f64::NAN,
    }
}

/// The caller has checked the picture's size.
fn samples(bytes: &[u8]) -> TiffResult<Vec<u8>> {
    match Decoder::new(Cursor::new(bytes))?
        .with_limits(Limits::unlimited())
        .read_image()?
    {
        DecodingResult::U8(samples) => Ok(samples),
        _ => Ok(Vec::new()),
    }
}

fn decode_error(error: TiffError) -> DecodeError {
    match error {
        TiffError::UnsupportedError(_) => crate::unsupported_kind(),
        TiffError::LimitsExceeded => DecodeError::TooLarge("the picture has too many parts".into()),
        _ => corrupt("the picture's data is cut or damaged"),
    }
}
