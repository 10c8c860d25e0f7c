//! The component for pictures, and for files of which only a picture can be had.

use filecell_decoder_sdk::{
    Abilities, DecodeError, Decoder, Format, Notice, Opening, Overview, Page, Picture, Region,
    Size, corrupt, read_all, source,
};
use filecell_emf::Drawing;
use filecell_file_types::{Trait, ZIP_SIGNATURES, signed_with};
use filecell_picture::Photo;

pub enum Image {
    Photo(Photo),
    /// That of an iWork file.
    Preview(Photo),
    Drawing(Drawing),
}

impl Decoder for Image {
    const ABILITIES: Abilities = Abilities::DRAWS;

    fn formats() -> Vec<Format> {
        filecell_file_types::formats_of("image")
    }

    fn open(opening: Opening) -> Result<Self, DecodeError> {
        let head = source::read(0, 512);
        if filecell_emf::is_emf(&head) {
            Drawing::read(&read_all()?).map(Self::Drawing)
        } else if head.starts_with(ZIP_SIGNATURES[0]) {
            let preview = Photo::of_bytes(filecell_iwork::preview()?);
            preview
                .map(Self::Preview)
                .ok_or_else(|| corrupt("its preview is damaged"))
        } else {
            // It may have been offered by its name alone.
            signed_with(Trait::Picture, &head).ok_or(DecodeError::NotMine)?;
            Photo::open(opening).map(Self::Photo)
        }
    }

    fn overview(&self) -> Overview {
        match self {
            Self::Photo(photo) => photo.overview(),
            Self::Preview(_) => Overview {
                notices: [Notice::Preview].into_iter().collect(),
                ..Overview::unpaged("iWork document, from Pages, Numbers or Keynote")
            },
            Self::Drawing(_) => Overview::unpaged("EMF drawing"),
        }
    }

    fn read(&mut self, number: u32, page: &mut Page) -> Result<(), DecodeError> {
        match self {
            Self::Photo(photo) | Self::Preview(photo) => photo.read(number, page)?,
            Self::Drawing(drawing) => drawing.write(page),
        }
        Ok(())
    }

    fn page_size(&mut self, number: u32) -> Result<Option<Size>, DecodeError> {
        match self {
            Self::Photo(photo) | Self::Preview(photo) => photo.page_size(number),
            Self::Drawing(_) => Ok(None),
        }
    }

    fn draw(&mut self, number: u32, region: Option<Region>) -> Result<Picture, DecodeError> {
        match self {
            Self::Photo(photo) | Self::Preview(photo) => photo.draw(number, region),
            Self::Drawing(_) => Err(DecodeError::Unsupported("it is a vector drawing, which no decoder here draws; leave view and region out to get its text".into())),
        }
    }
}

filecell_decoder_sdk::export!(Image);
