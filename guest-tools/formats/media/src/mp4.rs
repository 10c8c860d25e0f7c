//! MP4 and QuickTime. A file's brand does not say whether it has a picture, so its tracks must.
//! The libraries for these want a sound track, or hold a film's whole index in memory.

use crate::{Recording, damaged};
use filecell_decoder_sdk::{DecodeError, source};
use std::ops::Range;
use std::time::Duration;

/// The brands of still pictures, which use the same boxes.
const PICTURES: [&[u8]; 5] = [b"avi", b"hei", b"hev", b"mif", b"crx"];

fn big_endian(at: u64, length: u64) -> u64 {
    source::read(at, length)
        .iter()
        .fold(0, |number, byte| number << 8 | u64::from(*byte))
}

/// The name and the content of each box in a range of the file.
fn boxes(mut rest: Range<u64>) -> impl Iterator<Item = (Vec<u8>, Range<u64>)> {
    std::iter::from_fn(move || {
        let start = Some(rest.start)
            .filter(|start| start.saturating_add(8) <= rest.end.min(source::size()))?;
        let (header, size) = match big_endian(start, 4) {
            0 => (8, rest.end - start),
            1 => (16, big_endian(start + 8, 8)),
            size => (8, size),
        };
        rest.start = start.checked_add(size).filter(|_| size >= header)?;
        Some((source::read(start + 4, 4), start + header..rest.start))
    })
}

fn child(parent: Range<u64>, wanted: &[u8]) -> Option<Range<u64>> {
    boxes(parent)
        .find(|(name, _)| name == wanted)
        .map(|(_, content)| content)
}

pub fn read() -> Result<Recording, DecodeError> {
    let (file, brand) = (0..source::size(), source::read(8, 4));
    if PICTURES.iter().any(|start| brand.starts_with(start)) {
        return Err(DecodeError::NotMine);
    }
    let movie = child(file.clone(), b"moov").ok_or_else(damaged)?;
    let header = child(movie.clone(), b"mvhd").ok_or_else(damaged)?.start;
    // Version 1 has its times in eight bytes.
    let width = if big_endian(header, 1) == 1 { 8 } else { 4 };
    let (ticks_a_second, ticks) = (
        big_endian(header + 4 + 2 * width, 4),
        big_endian(header + 8 + 2 * width, width),
    );
    let is_video = |(name, track): (Vec<u8>, Range<u64>)| {
        let handler = (name == b"trak")
            .then(|| child(child(track, b"mdia")?, b"hdlr"))
            .flatten();
        handler.is_some_and(|handler| source::read(handler.start + 8, 4) == b"vide")
    };
    // One that is stored in fragments states only the length of its first.
    let is_stated =
        ticks != u64::MAX >> (64 - 8 * width) && child(movie.clone(), b"mvex").is_none();
    Ok(Recording {
        container: match &brand[..] {
            _ if source::read(4, 4) != b"ftyp" => "QuickTime",
            b"qt  " => "QuickTime",
            b"M4A " | b"M4B " => "M4A",
            [b'3', b'g', ..] => "3GP",
            _ => "MP4",
        },
        has_video: boxes(movie).any(is_video),
        length: Duration::try_from_secs_f64(ticks as f64 / ticks_a_second as f64)
            .ok()
            .filter(|_| is_stated),
        is_cut: boxes(file).any(|(_, content)| content.end > source::size()),
    })
}
