//! A decoder for files that start with `ROGUE `, which does what the rest of the file says.
//! It is offered files named `*.rogue` too, and declines those that start otherwise.

use filecell_decoder_sdk::{
    Abilities, DecodeError, Decoder, Format, Notices, Opening, Overview, Page, Picture, Region,
    context, corrupt, source,
};
use std::hint::black_box;

pub struct Rogue(String);

impl Decoder for Rogue {
    const ABILITIES: Abilities = Abilities::DRAWS;

    fn formats() -> Vec<Format> {
        vec![Format::new("Rogue").signature(b"ROGUE ").extension("rogue")]
    }

    fn open(_: Opening) -> Result<Self, DecodeError> {
        if source::read(0, 6) != b"ROGUE " {
            return Err(DecodeError::NotMine);
        }
        let order = String::from_utf8_lossy(&source::read(6, u64::MAX)).into_owned();
        if order == "decline" {
            return Err(DecodeError::NotMine);
        }
        Ok(Self(order))
    }

    fn overview(&self) -> Overview {
        Overview::paged("Rogue", "page", 3)
    }

    fn read(&mut self, number: u32, page: &mut Page) -> Result<(), DecodeError> {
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
        page.paragraph(text);
        Ok(())
    }

    fn draw(&mut self, _: u32, _: Option<Region>) -> Result<Picture, DecodeError> {
        Ok(Picture {
            image: b"not a picture".into(),
            notices: Notices::default(),
        })
    }
}

filecell_decoder_sdk::export!(Rogue);
