//! What decoders have produced, kept between calls.

pub(super) mod decoded;
mod key;
pub(super) mod stored;
pub(super) mod text;
pub(super) mod unpacked;

pub(super) use key::{Candidate, Key, SHAPING_LIMITS};
