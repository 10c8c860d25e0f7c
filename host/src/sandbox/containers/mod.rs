//! Files inside files: having a decoder list and unpack them, within the limits.
//!
//! Which member a path means, and whether it is denied, is decided in [`crate::fs`].

mod cache;
mod lookup;
mod screen;
mod unpacker;

pub(super) use cache::Unpacked;
pub(super) use lookup::LookupError;
pub(super) use unpacker::Unpacker;
