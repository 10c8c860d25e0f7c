//! Makes the file that a user asked for. [`markdown`] gives [`Block`]s, and a [`Format`] writes them.

mod docx;
pub mod markdown;
mod model;
mod page;
mod pdf;
pub mod pictures;
mod stamp;
mod xlsx;

pub use model::{Block, Made, Picture, Refusal, Table};
pub use stamp::is_as_written;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Docx,
    Pdf,
    Xlsx,
}

impl Format {
    pub fn named_by(path: &str) -> Option<Self> {
        match &*path.rsplit_once('.')?.1.to_ascii_lowercase() {
            "docx" => Some(Self::Docx),
            "pdf" => Some(Self::Pdf),
            "xlsx" => Some(Self::Xlsx),
            _ => None,
        }
    }

    pub fn write(self, blocks: &[Block]) -> Result<Made, Refusal> {
        let mut made = match self {
            Self::Docx => docx::write(blocks),
            Self::Pdf => pdf::write(blocks),
            Self::Xlsx => xlsx::write(blocks),
        }
        .map_err(Refusal::Text)?;
        stamp::add(&mut made.bytes, self != Self::Pdf);
        Ok(made)
    }
}
