//! The Rust side of the contract, generated from `wit/`.

use crate::fs::{Listing, Node};

/// A guest's handle on a file or a folder.
pub struct Descriptor(pub(super) Node);

/// A guest's handle on a listing.
pub struct Entries(pub(super) Listing);

/// A guest's handle on a document: how many its call had opened when it was made.
pub struct DocumentId(pub(super) u64);

pub mod tool {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "tool-with-effects",
        imports: {
            "filecell:tool/documents.[static]document.open": async | trappable,
            "filecell:tool/documents.[method]document.page": async | trappable,
            "filecell:tool/documents.[method]document.text": async | trappable,
            "filecell:tool/documents.[method]document.picture": async | trappable,
            default: trappable,
        },
        exports: { default: async },
        with: {
            "wasi:io": wasmtime_wasi::p2::bindings::io,
            "wasi:clocks": wasmtime_wasi::p2::bindings::clocks,
            "wasi:filesystem/types.descriptor": super::Descriptor,
            "wasi:filesystem/types.directory-entry-stream": super::Entries,
            "filecell:tool/folders.listing": super::Entries,
            "filecell:tool/documents.document": super::DocumentId,
        },
    });
}

pub mod decoder {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "decoder",
        imports: { default: trappable },
        exports: { default: async },
        with: {
            "filecell:tool/types": super::tool::filecell::tool::types,
            "filecell:tool/pages": super::tool::filecell::tool::pages,
            "filecell:tool/context": super::tool::filecell::tool::context,
        },
    });
}

pub(super) use decoder::exports::filecell::tool::decoding;
pub(super) use decoder::filecell::tool::source;
pub(super) use tool::filecell::tool::{attach, context, documents, folders, pages, types, write};
pub(super) use tool::wasi::filesystem;
