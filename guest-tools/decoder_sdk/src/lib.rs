//! Make filecell read another format: implement [`Decoder`], and [`export!`] it.
//!
//! A decoder says what a page holds in the terms of the [`document`] model. Its Markdown, its outline,
//! its rows and a search that sees through its markup all come from that.
//!
//! ```
//! use filecell_decoder_sdk::{DecodeError, Decoder, Format, Opening, Overview, Page, source, testing};
//!
//! struct Memo(String);
//!
//! impl Decoder for Memo {
//!     fn formats() -> Vec<Format> {
//!         vec![Format::new("Memo").signature(b"%MEMO ")]
//!     }
//!
//!     fn open(_: Opening) -> Result<Self, DecodeError> {
//!         Ok(Self(String::from_utf8_lossy(&source::read(6, source::size())).into()))
//!     }
//!
//!     fn overview(&self) -> Overview {
//!         Overview::unpaged("Memo")
//!     }
//!
//!     fn read(&mut self, _number: u32, page: &mut Page) -> Result<(), DecodeError> {
//!         page.heading(1, self.0.as_str());
//!         Ok(())
//!     }
//! }
//!
//! filecell_decoder_sdk::export!(Memo);
//! assert_eq!(testing::read::<Memo>(b"%MEMO Lunch", 1).unwrap().text, "# Lunch\n");
//! ```

#![warn(missing_docs)]

mod decoder;
#[doc(hidden)]
pub mod export;
mod file;
#[cfg(not(target_family = "wasm"))]
pub mod testing;

#[doc(hidden)]
#[allow(missing_docs, reason = "generated")]
pub mod bindings {
    filecell_contract::generate!(wit_bindgen::generate {
        world: "decoder",
        generate_all,
        pub_export_macro: true,
        export_macro_name: "export_bindings",
    });
}

pub use bindings::exports::filecell::tool::decoding::{
    Abilities, DecodeError, Format, Lock, Magic, Member,
};
pub use bindings::filecell::tool::pages::{Bookmark, ContainerKind, Region, Size};
#[cfg(target_family = "wasm")]
pub use bindings::filecell::tool::{context, recognition, sink, source};
pub use decoder::{Contents, Decoder, Opening, Overview, Picture, corrupt};
pub use file::{Source, check_decode_limit, copy_to_sink, memory, read_all};
pub use filecell_document::{self as document, Notice, Notices, Page};
#[cfg(not(target_family = "wasm"))]
pub use testing::{context, recognition, sink, source};

/// Makes a [`Decoder`] this component's export. It does nothing in a native build, where a linker
/// refuses the names of the exports.
#[macro_export]
macro_rules! export {
    ($decoder:ty) => {
        #[allow(dead_code, reason = "it is used only in a component")]
        type FilecellExport = $crate::export::Exported<$decoder>;
        #[cfg(target_family = "wasm")]
        $crate::bindings::export_bindings!(FilecellExport with_types_in $crate::bindings);
    };
}
