//! Decodes a toy format: the line `%CARDS`, then pages of text with a form feed between them.

wit_bindgen::generate!({ world: "decoder", generate_all });

use exports::filecell::tool::decoding::{
    DecodeError, File, Format, Guest, GuestFile, Magic, Outline, Page, Picture,
};
use filecell::tool::source;

const MAGIC: &[u8] = b"%CARDS\n";

struct Cards {
    pages: Vec<String>,
}

impl Guest for Cards {
    type File = Self;

    fn formats() -> Vec<Format> {
        let signature = vec![Magic {
            offset: 0,
            bytes: MAGIC.into(),
        }];
        vec![Format {
            name: "Cards".into(),
            signatures: vec![signature],
            extensions: Vec::new(),
        }]
    }
}

impl GuestFile for Cards {
    fn open(_password: Option<String>) -> Result<(File, Outline), DecodeError> {
        let bytes = source::read(0, source::size());
        let body = bytes.strip_prefix(MAGIC).ok_or(DecodeError::NotMine)?;
        let text = str::from_utf8(body)
            .map_err(|_| DecodeError::Corrupt("its text is not UTF-8".into()))?;
        let pages: Vec<String> = text.split('\u{c}').map(Into::into).collect();
        let outline = Outline {
            format: "Cards".into(),
            unit: Some("card".into()),
            count: pages.len() as u32,
            notes: Vec::new(),
        };
        Ok((File::new(Self { pages }), outline))
    }

    fn page(&self, number: u32) -> Result<(Page, String), DecodeError> {
        let page = Page {
            heading: String::new(),
            pictorial: false,
            incomplete: false,
            notes: Vec::new(),
        };
        Ok((page, self.pages[number as usize - 1].clone()))
    }

    fn picture(&self, _number: u32) -> Result<Picture, DecodeError> {
        Err(DecodeError::Unsupported("cards cannot be drawn".into()))
    }
}

export!(Cards);
