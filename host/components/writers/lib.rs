//! filecell's tools that write files, as `cargo components` builds them.
//! It is a crate of its own because a registry takes no crate of 10 MB or more.

#![no_std]

pub static WRITE_FILE: &[u8] = include_bytes!("write_file.wasm");
pub static EDIT_FILE: &[u8] = include_bytes!("edit_file.wasm");
pub static COPY_FILE: &[u8] = include_bytes!("copy_file.wasm");
