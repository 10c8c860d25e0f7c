//! Files inside files: having a decoder list and unpack them, within the limits.
//!
//! Which member a path means, and whether it is denied, is decided in [`filecell_fs`].

mod lookup;
mod screen;
mod unpacker;

pub(super) use unpacker::Unpacker;
