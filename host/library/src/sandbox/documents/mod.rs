//! Files that are read through a decoder: choosing one, and serving its pages.

mod ahead;
mod choose;
mod decoders;
mod document;
mod kept;
mod open;

pub(super) use ahead::DecodeAhead;
pub(super) use choose::{open, open_if_kept};
pub use decoders::Decoders;
pub(super) use decoders::{Head, Offer};
pub(super) use document::Document;
pub(super) use open::OpenDocuments;
