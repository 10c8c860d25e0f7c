//! filecell's PDF decoder, as `cargo components` builds it.
//! It is a crate of its own because a registry takes no crate of 10 MB or more.

#![no_std]

pub static PDF: &[u8] = include_bytes!("pdf.wasm");
