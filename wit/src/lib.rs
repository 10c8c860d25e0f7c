//! The contract between filecell and its components, `filecell:tool`. The WIT files beside this
//! crate's manifest are its text.
//!
//! [`generate!`] makes bindings of it, and [`names`] has the rules for file names that both sides follow.
//!
//! ```
//! assert_eq!(filecell_contract::names::escape(b"M\xe4rz\n"), r"M\xe4rz\n");
//! ```

pub mod names;

include!(concat!(env!("OUT_DIR"), "/generate.rs"));
