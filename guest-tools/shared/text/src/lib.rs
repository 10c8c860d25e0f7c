//! Turning a file's bytes into text, for every tool alike.
//!
//! [`Charset`] says how the bytes are to be read, and whether they are text at all. [`Text`] then cuts
//! them into pages.
//!
//! ```
//! use filecell_text::Charset;
//!
//! let charset = Charset::of(b"\xff\xfea\0");
//! assert_eq!((charset.encoding.name(), charset.bom), ("UTF-16LE", 2));
//! ```

mod charset;
mod pages;
mod sniff;
mod sources;

pub use charset::{Charset, HEAD_BYTES, encoding_named};
pub use pages::{Bytes, Chunk, LineStart, Text};
pub use sniff::{
    advice_on_nul, has_nul, head, is_text, known_format, starts_as_text, starts_as_utf8,
};
pub use sources::PageText;
