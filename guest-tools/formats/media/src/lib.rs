//! Audio and video: what kind a file truly is, and how long it plays. [`Recording`] is the decoder.

mod mp4;

use filecell_decoder_sdk::{
    Abilities, DecodeError, Decoder, Format, Notice, Opening, Overview, Page, Source, corrupt,
    source,
};
use lofty::config::ParseOptions;
use lofty::file::{AudioFile, FileType};
use lofty::probe::Probe;
use std::time::Duration;

pub struct Recording {
    container: &'static str,
    has_video: bool,
    /// `None` if the file does not say, as one that was recorded live may not.
    length: Option<Duration>,
    is_cut: bool,
}

impl Decoder for Recording {
    const ABILITIES: Abilities = Abilities::STREAMS;

    fn formats() -> Vec<Format> {
        filecell_file_types::formats_of("media")
    }

    fn open(_: Opening) -> Result<Self, DecodeError> {
        let head = source::read(0, 72);
        match (head.get(..4), head.get(4..8), head.get(8..12)) {
            (_, Some(b"ftyp" | b"moov" | b"mdat" | b"wide"), _) if head[0] < b' ' => mp4::read(),
            (Some(b"\x1a\x45\xdf\xa3"), ..) => matroska(&head),
            (Some(b"RIFF"), _, Some(b"AVI ")) => avi(&head).ok_or_else(damaged),
            _ => audio(&head),
        }
    }

    fn overview(&self) -> Overview {
        Overview::unpaged(&format!(
            "{} {}",
            self.container,
            if self.has_video { "video" } else { "audio" }
        ))
    }

    fn read(&mut self, _: u32, page: &mut Page) -> Result<(), DecodeError> {
        let length = match self
            .length
            .filter(|length| !length.is_zero())
            .map(|length| length.as_secs_f64().round() as u64)
        {
            None => "its length is not stated".into(),
            Some(0) => "under a second long".into(),
            Some(seconds @ ..60) => format!("{seconds} s long"),
            Some(seconds @ ..3600) => format!("{} min {} s long", seconds / 60, seconds % 60),
            Some(seconds) => format!(
                "{} h {} min {} s long",
                seconds / 3600,
                seconds / 60 % 60,
                seconds % 60
            ),
        };
        page.paragraph(format!("{}, {length}", self.overview().format));
        page.notices.add(Notice::Recording);
        page.notices
            .extend(self.is_cut.then_some(Notice::RecordingCut));
        Ok(())
    }
}

fn damaged() -> DecodeError {
    corrupt("it is a recording whose header is missing or damaged")
}

fn little_endian(head: &[u8], at: usize) -> Option<u64> {
    Some(u32::from_le_bytes(*head.get(at..)?.first_chunk()?).into())
}

/// One that was written to a pipe states the largest size.
fn is_cut_riff(head: &[u8]) -> bool {
    head.starts_with(b"RIFF")
        && little_endian(head, 4).is_some_and(|size| (source::size()..0x7FFF_0000).contains(&size))
}

fn audio(head: &[u8]) -> Result<Recording, DecodeError> {
    // The library knows only the first stream, which in a film is its picture.
    if head.starts_with(b"OggS") && head.windows(7).any(|bytes| bytes == b"\x80theora") {
        return Ok(Recording {
            container: "Ogg",
            has_video: true,
            length: None,
            is_cut: false,
        });
    }
    let options = ParseOptions::new().read_tags(false).read_cover_art(false);
    let probe = Probe::new(Source::buffered_from(0))
        .options(options)
        .guess_file_type();
    let probe = probe
        .ok()
        .filter(|probe| probe.file_type().is_some())
        .ok_or(DecodeError::NotMine)?;
    let file = probe.read().map_err(|_| damaged())?;
    let container = match lofty::file::TaggedFileExt::file_type(&file) {
        FileType::Aac => "AAC",
        FileType::Aiff => "AIFF",
        FileType::Flac => "FLAC",
        FileType::Mpeg => "MP3",
        FileType::Opus => "Opus",
        FileType::Vorbis => "Ogg Vorbis",
        FileType::Speex => "Speex",
        FileType::Wav => "WAV",
        _ => return Err(DecodeError::NotMine),
    };
    Ok(Recording {
        container,
        has_video: false,
        length: Some(file.properties().duration()),
        is_cut: is_cut_riff(head),
    })
}

fn matroska(head: &[u8]) -> Result<Recording, DecodeError> {
    let info = matroska::get::<_, matroska::Info>(Source::buffered_from(0))
        .ok()
        .flatten()
        .ok_or_else(damaged)?;
    let tracks = matroska::get::<_, matroska::Track>(Source::buffered_from(0))
        .ok()
        .flatten()
        .ok_or_else(damaged)?;
    Ok(Recording {
        container: if head.windows(4).any(|bytes| bytes == b"webm") {
            "WebM"
        } else {
            "Matroska"
        },
        has_video: tracks.iter().any(matroska::Track::is_video),
        length: info.duration,
        is_cut: false,
    })
}

/// Its main header comes first, with the microseconds of a frame and the number of frames.
fn avi(head: &[u8]) -> Option<Recording> {
    (head.get(24..28)? == b"avih").then_some(())?;
    // Past a gigabyte it goes on in further parts, whose frames that header does not count.
    let is_one_part = little_endian(head, 4)? + 1024 > source::size();
    let length = Duration::from_micros(little_endian(head, 32)? * little_endian(head, 48)?);
    Some(Recording {
        container: "AVI",
        has_video: true,
        length: is_one_part.then_some(length),
        is_cut: is_cut_riff(head),
    })
}
