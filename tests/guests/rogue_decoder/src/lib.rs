//! A decoder for files that start with `ROGUE `, which does what the rest of the file says.
//! It is offered files named `*.rogue` too, and declines those that start otherwise.

use filecell_decoder_contract::{
    DecodeError, Decoder, Format, Outline, Page, Picture, context, corrupt, format, source,
};
use std::hint::black_box;

pub struct Rogue(String);

impl Decoder for Rogue {
    fn formats() -> Vec<Format> {
        vec![format("Rogue", &[&[(0, b"ROGUE ")]], &["rogue"])]
    }

    fn open(_: Option<String>) -> Result<(Self, Outline), DecodeError> {
        if source::read(0, 6) != b"ROGUE " {
            return Err(DecodeError::NotMine);
        }
        let order = String::from_utf8_lossy(&source::read(6, u64::MAX)).into_owned();
        if order == "decline" {
            return Err(DecodeError::NotMine);
        }
        Ok((
            Self(order),
            Outline {
                format: "Rogue".into(),
                unit: Some("page".into()),
                count: 3,
                notes: Vec::new(),
            },
        ))
    }

    fn page(&self, number: u32) -> Result<(Page, String), DecodeError> {
        let text = match &*self.0 {
            "panic" => panic!("as told"),
            "panic on page 2" => {
                assert_ne!(number, 2);
                "fine".into()
            }
            // Pages count from 1.
            "off by one" => ["a", "b", "c"][number as usize].into(),
            "one too many" if number == 3 => return Err(corrupt("a page is missing")),
            "spin" => loop {
                black_box(0);
            },
            "grow" => loop {
                black_box(vec![1u8; 1 << 20]).leak();
            },
            _ => format!(
                "{} {:?}",
                std::fs::read_dir("/workspace").is_ok(),
                context::strip_root("/workspace/a")
            ),
        };
        Ok((
            Page {
                heading: String::new(),
                pictorial: false,
                incomplete: false,
                notes: Vec::new(),
            },
            text,
        ))
    }

    fn picture(&self, _: u32) -> Result<Picture, DecodeError> {
        Ok(Picture {
            image: b"not a picture".into(),
            notes: Vec::new(),
        })
    }
}

filecell_decoder_contract::export_decoder!(Rogue);
