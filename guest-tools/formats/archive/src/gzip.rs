//! gzip: one file, perhaps compressed in several parts.

use filecell_decoder_sdk::{Contents, DecodeError, Member, Source, copy_to_sink, corrupt};
use filecell_document::Notices;
use flate2::bufread::GzDecoder;
use std::io::{BufRead, ErrorKind, Read};

pub fn list() -> Contents {
    let decoder = GzDecoder::new(Source::buffered_from(0));
    let name = decoder.header().and_then(|header| header.filename());
    // The size at its end is only that of the last part, modulo 4 GiB, and noise if the file is cut.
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

pub fn unpack() -> Result<(), DecodeError> {
    let mut file = Source::buffered_from(0);
    loop {
        copy_to_sink(GzDecoder::new(&mut file)).map_err(|error| match error.kind() {
            ErrorKind::UnexpectedEof => corrupt("its compressed data ends early"),
            _ => {
                corrupt("its compressed data is damaged, so the end of what came out may be wrong")
            }
        })?;
        // A tar or a block device pads the end with zeros.
        if file
            .fill_buf()
            .is_ok_and(|rest| matches!(rest.first(), None | Some(0)))
        {
            let is_padding = file.bytes().all(|byte| byte.is_ok_and(|byte| byte == 0));
            return if is_padding {
                Ok(())
            } else {
                Err(corrupt("other data follows its end"))
            };
        }
    }
}
