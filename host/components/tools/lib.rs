//! filecell's built-in tools, as `cargo components` builds them.
//! It is a crate of its own because a registry takes no crate of 10 MB or more.

#![no_std]

use filecell_components_writers::{COPY_FILE, EDIT_FILE, WRITE_FILE};

macro_rules! here {
    ($name:literal) => {
        ($name, include_bytes!(concat!($name, ".wasm")))
    };
}

/// By name, in the order in which they are offered. This is the one list of built-in tools.
pub static TOOLS: &[(&str, &[u8])] = &[
    here!("read"),
    here!("list_files"),
    here!("attach_file"),
    here!("search"),
    here!("query_table"),
    ("write_file", WRITE_FILE),
    ("edit_file", EDIT_FILE),
    ("copy_file", COPY_FILE),
    here!("move_file"),
    here!("delete_file"),
    here!("undo_change"),
];

/// Serves `files.resolve`.
pub static RESOLVER: &[u8] = include_bytes!("resolver.wasm");
