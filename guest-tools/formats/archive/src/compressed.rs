//! One compressed file: gzip, xz, zstd or bzip2. Each can be several parts, one after another.

use filecell_decoder_sdk::{Contents, DecodeError, Member, Source, copy_to_sink, corrupt};
use filecell_document::Notices;
use filecell_file_types::{Trait, signed_with};
use flate2::bufread::GzDecoder;
use ruzstd::decoding::StreamingDecoder;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use std::io::{self, BufRead, BufReader, ErrorKind, Read};

type File = BufReader<Source>;

pub struct Compressed {
    pub name: &'static str,
    /// Writes the part that the file is at, and reads no further than its end.
    unpack_part: fn(&mut File) -> io::Result<u64>,
}

impl Compressed {
    pub fn of(head: &[u8]) -> Option<Self> {
        let name = signed_with(Trait::Compressed, head)?;
        let unpack_part: fn(&mut File) -> _ = match name {
            "gzip" => |file| copy_to_sink(GzDecoder::new(file)),
            "xz" => |file| copy_to_sink(lzma_rust2::XzReader::new(file, false)),
            "bzip2" => |file| copy_to_sink(bzip2::bufread::BzDecoder::new(file)),
            _ => zstd_frame,
        };
        Some(Self { name, unpack_part })
    }

    pub fn list(&self) -> Contents {
        // Only gzip stores a name. Its size is only that of the last part, and noise if the file is cut.
        let decoder = GzDecoder::new(Source::buffered_from(0));
        let name = decoder.header().and_then(|header| header.filename());
        let member = Member {
            name: String::from_utf8_lossy(name.unwrap_or_default())
                .trim_end_matches(['/', '\\'])
                .into(),
            id: 0,
            size: None,
            pages: Vec::new(),
        };
        Contents {
            members: vec![member],
            notices: Notices::default(),
        }
    }

    pub fn unpack(&self) -> Result<(), DecodeError> {
        let mut file = Source::buffered_from(0);
        loop {
            (self.unpack_part)(&mut file).map_err(|error| match error.kind() {
                ErrorKind::UnexpectedEof => corrupt("its compressed data ends early"),
                _ => corrupt(
                    "its compressed data is damaged, so the end of what came out may be wrong",
                ),
            })?;
            // A tar or a block device pads the end with zeros, and a web server may add a line break.
            let is_padding = |byte: &u8| *byte == 0 || byte.is_ascii_whitespace();
            while let Ok(rest) = file.fill_buf()
                && let padding @ 1.. = rest.iter().take_while(|byte| is_padding(byte)).count()
            {
                file.consume(padding);
            }
            if file.fill_buf().is_ok_and(<[u8]>::is_empty) {
                return Ok(());
            }
        }
    }
}

fn zstd_frame(file: &mut File) -> io::Result<u64> {
    let mut frame = match StreamingDecoder::new(&mut *file) {
        Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
            length,
            ..
        })) => {
            return io::copy(&mut file.take(length.into()), &mut io::sink());
        }
        frame => frame.map_err(io::Error::other)?,
    };
    let length = copy_to_sink(&mut frame)?;
    // The library works the checksum out, but leaves comparing it to its caller.
    let stated = frame.decoder.get_checksum_from_data();
    if stated.is_some() && stated != frame.decoder.get_calculated_checksum() {
        return Err(ErrorKind::InvalidData.into());
    }
    Ok(length)
}
