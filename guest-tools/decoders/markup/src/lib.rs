//! The marks that every decoder writes, so that they read alike in every format.
//!
//! A decoder says what a file holds: this text is raised, that is a link. How that is spelled is
//! decided here alone.

mod blocks;
mod inline;
mod symbols;

pub use blocks::{Markdown, push_cell};
pub use inline::{Inline, Script, Style};
pub use symbols::SymbolFont;

pub const EMBEDDED_FILES: &str =
    "It has embedded files; for their paths, give list_files its path with \"/\" added.";

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// What stands for something that is not running text: `[picture]`, or `[picture: Our logo]`.
pub fn mark(kind: &str, detail: &str) -> String {
    match one_line(detail).as_str() {
        "" => format!("[{kind}]"),
        detail => format!("[{kind}: {detail}]"),
    }
}

pub fn checkbox(is_checked: bool) -> &'static str {
    if is_checked { "\u{2612}" } else { "\u{2610}" }
}
