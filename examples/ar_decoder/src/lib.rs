//! A third party's container: with it loaded, every tool can go into an `ar` archive, such as a
//! Debian package, and no tool is added.

use filecell_decoder_sdk::{
    Abilities, Contents, DecodeError, Decoder, Format, Member, Notice, Opening, Overview, corrupt,
    sink,
};
use std::io::Read;

struct Archive(Vec<u8>);

/// A member's id is its place in the archive.
impl Decoder for Archive {
    const ABILITIES: Abilities = Abilities::UNPACKS;

    fn formats() -> Vec<Format> {
        vec![Format::new("ar").signature(b"!<arch>\n")]
    }

    fn open(_: Opening) -> Result<Self, DecodeError> {
        filecell_decoder_sdk::read_all().map(Self)
    }

    fn overview(&self) -> Overview {
        Overview::archive("ar archive")
    }

    fn members(&mut self) -> Result<Contents, DecodeError> {
        let (mut archive, mut contents) = (ar::Archive::new(&self.0[..]), Contents::default());
        while let Some(entry) = archive.next_entry() {
            let Ok(entry) = entry else {
                contents.notices.add(Notice::Loss(
                    "It is cut or damaged, and any later members are lost.".into(),
                ));
                break;
            };
            contents.members.push(Member {
                name: String::from_utf8_lossy(entry.header().identifier()).into(),
                id: contents.members.len() as u64,
                size: Some(entry.header().size()),
                pages: Vec::new(),
            });
        }
        Ok(contents)
    }

    fn unpack(&mut self, id: u64) -> Result<(), DecodeError> {
        let cut = || corrupt("the archive ends in the middle of it");
        let mut archive = ar::Archive::new(&self.0[..]);
        for _ in 0..id {
            archive.next_entry();
        }
        let mut entry = archive.next_entry().and_then(Result::ok).ok_or_else(cut)?;
        let mut bytes = Vec::new();
        if entry.read_to_end(&mut bytes).ok() != Some(entry.header().size() as usize) {
            return Err(cut());
        }
        sink::write(&bytes);
        Ok(())
    }
}

filecell_decoder_sdk::export!(Archive);
