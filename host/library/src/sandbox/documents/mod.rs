//! Files that are read through a decoder: choosing one, and serving its pages.

mod choose;
mod decoders;
mod document;
mod open;

pub(super) use choose::open;
pub use decoders::Decoders;
pub(super) use decoders::Offer;
pub(super) use document::Document;
pub(super) use open::OpenDocuments;
