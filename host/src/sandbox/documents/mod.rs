//! Files that are read through a decoder: choosing one, serving its pages, and keeping pages
//! between calls.

mod cache;
mod choose;
mod decoders;
mod document;

pub(super) use cache::Key;
pub(super) use choose::open;
pub(crate) use decoders::Decoders;
pub(super) use decoders::{Candidate, Offer};
pub(super) use document::Document;
