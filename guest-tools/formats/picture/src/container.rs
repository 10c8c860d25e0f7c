//! What the image library does not say about a file: its further pages and frames, and whether it is cut.

use filecell_decoder_sdk::source;
use image::codecs::{gif::GifDecoder, png::PngDecoder, webp::WebPDecoder};
use image::{AnimationDecoder, ImageDecoder, ImageFormat};
use std::collections::BTreeSet;
use std::io::Cursor;

const MAX_PAGES: usize = 10_000;

/// A TIFF's header points at its first page, and each page at the next. Gives the header that
/// would point at each.
pub fn tiff_headers(head: &[u8]) -> Vec<Vec<u8>> {
    let is_big_endian = head.starts_with(b"MM");
    let number = |bytes: &[u8]| {
        let fold = |number: u64, byte: &u8| number << 8 | u64::from(*byte);
        if is_big_endian {
            bytes.iter().fold(0, fold)
        } else {
            bytes.iter().rev().fold(0, fold)
        }
    };
    // The widths of an offset, of a page's count of entries, and of an entry.
    let (offset_width, count_width, entry_width) = if head.get(2..4).map(number) == Some(43) {
        (8, 8, 20)
    } else {
        (4, 2, 12)
    };
    let (mut headers, mut seen) = (Vec::new(), BTreeSet::new());
    let mut pointer = source::read(offset_width, offset_width);
    while pointer.len() as u64 == offset_width
        && number(&pointer) != 0
        && seen.insert(number(&pointer))
        && headers.len() < MAX_PAGES
    {
        headers.push([&head[..offset_width as usize], &pointer].concat());
        let entries = number(&source::read(number(&pointer), count_width));
        pointer = source::read(
            number(&pointer)
                .saturating_add(count_width)
                .saturating_add(entries.saturating_mul(entry_width)),
            offset_width,
        );
    }
    headers
}

/// The JPEG library fills what is missing with grey, and says nothing.
pub fn jpeg_is_whole(bytes: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xda;
    let mut at = 2;
    // Segments are skipped by length, since a thumbnail in one has an end marker of its own.
    while let Some(&[0xff, marker, high, low]) = bytes.get(at..at + 4)
        && marker != START_OF_SCAN
    {
        at += if marker == 0xff {
            1
        } else {
            2 + usize::from(u16::from_be_bytes([high, low]))
        };
    }
    bytes
        .get(at..)
        .is_some_and(|scan| scan.windows(2).any(|pair| pair == [0xff, 0xd9]))
}

pub fn is_animated(format: ImageFormat, bytes: &[u8]) -> bool {
    const MAX_FRAME_BYTES: u64 = 64 << 20;
    let file = Cursor::new(bytes);
    match format {
        ImageFormat::Gif => GifDecoder::new(file).is_ok_and(|gif| {
            gif.total_bytes() < MAX_FRAME_BYTES && matches!(gif.into_frames().nth(1), Some(Ok(_)))
        }),
        ImageFormat::Png => PngDecoder::new(file)
            .and_then(|png| png.is_apng())
            .unwrap_or(false),
        ImageFormat::WebP => WebPDecoder::new(file).is_ok_and(|webp| webp.has_animation()),
        _ => false,
    }
}
