//! What differs between operating systems. Both modules have the same functions.
//!
//! The `portable-fs` feature selects the portable one on Linux too, so that it can be tested there.

#[cfg_attr(
    all(target_os = "linux", not(feature = "portable-fs")),
    path = "linux.rs"
)]
#[cfg_attr(
    any(not(target_os = "linux"), feature = "portable-fs"),
    path = "portable.rs"
)]
mod os;

pub(super) use os::{SEARCH_ONLY, create_unnamed, link_unnamed, read_dir};
