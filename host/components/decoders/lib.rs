//! filecell's built-in decoders, as `cargo components` builds them, except the one for PDF.
//! It is a crate of its own because a registry takes no crate of 10 MB or more.

#![no_std]

/// By name, in the order in which they are tried.
pub static DECODERS: &[(&str, &[u8])] = &[
    ("image", include_bytes!("image.wasm")),
    ("office", include_bytes!("office.wasm")),
    ("archive", include_bytes!("archive.wasm")),
    ("media", include_bytes!("media.wasm")),
];
