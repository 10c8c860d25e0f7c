//! The Rust side of the contract, generated from `wit/`.

use crate::fs::{Folder, Inside, Listing, Node, Source};
use std::sync::Arc;

/// A guest's handle on a file or a folder.
#[derive(Clone)]
#[allow(
    private_interfaces,
    reason = "the generated code needs the type to be public"
)]
pub enum Descriptor {
    File(Arc<Source>),
    Folder(Folder),
    /// A folder in a container.
    Members(Inside),
}

impl Descriptor {
    pub(super) fn path(&self) -> &[u8] {
        match self {
            Self::File(source) => source.path(),
            Self::Folder(folder) => folder.path(),
            Self::Members(folder) => folder.path(),
        }
    }
}

impl From<Node> for Descriptor {
    fn from(node: Node) -> Self {
        match node {
            Node::File(source) => Self::File(source),
            Node::Folder(folder) => Self::Folder(folder),
        }
    }
}

/// A guest's handle on a listing.
pub struct Entries(pub(super) Listing);

/// A guest's handle on a document: how many its call had opened when it was made.
pub struct DocumentId(pub(super) u64);

pub mod tool {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "full-tool",
        imports: {
            "filecell:tool/documents.[static]document.open": async | trappable,
            "filecell:tool/documents.[method]document.page": async | trappable,
            "filecell:tool/documents.[method]document.text": async | trappable,
            "filecell:tool/documents.[method]document.picture": async | trappable,
            "filecell:tool/views.open": async | trappable,
            "filecell:tool/views.page-start": async | trappable,
            "filecell:tool/folders.[static]listing.open": async | trappable,
            "wasi:filesystem/types.[method]descriptor.read-directory": async | trappable,
            "filecell:tool/views.page-size": async | trappable,
            "filecell:tool/views.draw-region": async | trappable,
            "filecell:tool/containers.enter": async | trappable,
            "filecell:tool/containers.decompress": async | trappable,
            "filecell:tool/containers.check-changeable": async | trappable,
            "filecell:tool/paths.open-file": async | trappable,
            "filecell:tool/paths.open": async | trappable,
            "filecell:tool/paths.locate-for-change": async | trappable,
            "wasi:filesystem/types.[method]descriptor.read": async | trappable,
            "wasi:filesystem/types.[method]descriptor.read-via-stream": async | trappable,
            "filecell:tool/attach.stage": async | trappable,
            "filecell:tool/write.create": async | trappable,
            "filecell:tool/move.stage": async | trappable,
            "filecell:tool/delete.stage": async | trappable,
            "wasi:filesystem/types.[method]descriptor.open-at": async | trappable,
            "wasi:filesystem/types.[method]descriptor.stat-at": async | trappable,
            "wasi:filesystem/types.[method]descriptor.metadata-hash-at": async | trappable,
            "wasi:filesystem/types.[method]descriptor.readlink-at": async | trappable,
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
        world: "full-decoder",
        imports: { "filecell:tool/sink.write": async | trappable, default: trappable },
        exports: { default: async },
        with: {
            "filecell:tool/types": super::tool::filecell::tool::types,
            "filecell:tool/pages": super::tool::filecell::tool::pages,
            "filecell:tool/areas": super::tool::filecell::tool::areas,
            "filecell:tool/members": super::tool::filecell::tool::members,
            "filecell:tool/context": super::tool::filecell::tool::context,
        },
    });
}

pub(super) use decoder::exports::filecell::tool::{
    decoding, document_view, regions, streaming, unpacking,
};
pub(super) use decoder::filecell::tool::{sink, source};
pub(super) use tool::filecell::tool::{
    areas, attach, containers, context, delete, documents, folders, members, move_, pages, paths,
    types, undo, views, write,
};
pub(super) use tool::wasi::filesystem;
