//! filecell's built-in tools, as `cargo components` builds them.
//! It is a crate of its own because a registry takes no crate of 10 MB or more.

#![no_std]

macro_rules! components {
    ($($name:literal),*) => {
        &[$(($name, include_bytes!(concat!($name, ".wasm")))),*]
    };
}

/// By name, in the order in which they are offered. This is the one list of built-in tools.
pub static TOOLS: &[(&str, &[u8])] = components!(
    "read",
    "list_files",
    "attach_file",
    "search",
    "query_table",
    "write_file",
    "edit_file",
    "move_file",
    "delete_file",
    "undo_change"
);

/// Serves `files.resolve`.
pub static RESOLVER: &[u8] = include_bytes!("resolver.wasm");
