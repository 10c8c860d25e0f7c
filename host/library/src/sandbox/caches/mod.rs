//! What decoders have produced, kept between calls.

mod key;
pub(super) mod text;
pub(super) mod unpacked;

pub(super) use key::{Candidate, Key};
