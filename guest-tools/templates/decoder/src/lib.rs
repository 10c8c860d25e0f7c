//! Decodes a toy format: the line `%CARDS`, then cards of text with a form feed between them.

use filecell_decoder_sdk::{DecodeError, Decoder, Format, Opening, Overview, Page, corrupt};

const SIGNATURE: &[u8] = b"%CARDS\n";

struct Cards(Vec<String>);

impl Decoder for Cards {
    fn formats() -> Vec<Format> {
        vec![Format::new("Cards").signature(SIGNATURE)]
    }

    fn open(_: Opening) -> Result<Self, DecodeError> {
        let bytes = filecell_decoder_sdk::read_all()?;
        let body = bytes.strip_prefix(SIGNATURE).ok_or(DecodeError::NotMine)?;
        let text = str::from_utf8(body).map_err(|_| corrupt("its text is not UTF-8"))?;
        Ok(Self(text.split('\u{c}').map(Into::into).collect()))
    }

    fn overview(&self) -> Overview {
        Overview::paged("Cards", "card", self.0.len())
    }

    // A page also takes headings, lists and tables: see `filecell_decoder_sdk::document`.
    fn read(&mut self, number: u32, page: &mut Page) -> Result<(), DecodeError> {
        page.paragraph(self.0[number as usize - 1].as_str());
        Ok(())
    }
}

filecell_decoder_sdk::export!(Cards);

#[test]
fn a_card_is_a_page() {
    let page = filecell_decoder_sdk::testing::read::<Cards>(b"%CARDS\nfirst\x0csecond", 2);
    assert_eq!(page.unwrap().text, "second\n");
}
