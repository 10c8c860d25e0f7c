//! The Rust side of the contract, generated from `wit/`.

use crate::effects::Content;
use filecell_fs::{Folder, Inside, Listing, Node, Source};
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

/// A guest's handle on a document: its key among those that the call has open.
pub struct DocumentId(pub(super) u64);

/// A guest's handle on a file's content that it is putting together.
pub struct Draft {
    /// For messages.
    pub(super) path: String,
    pub(super) content: Content,
    /// The bytes that the guest has made itself, and not copied.
    pub(super) written: u64,
}

pub mod tool {
    filecell_contract::generate!(wasmtime::component::bindgen {
        world: "tool-with-effects",
        imports: {
            "filecell:tool/files.open": async | trappable,
            "filecell:tool/files.read": async | trappable,
            "filecell:tool/files.resolve": async | trappable,
            "filecell:tool/files.describe": async | trappable,
            "filecell:tool/files.[static]listing.open": async | trappable,
            "filecell:tool/files.[method]listing.read-many": async | trappable,
            "filecell:tool/files.enter": async | trappable,
            "filecell:tool/files.decompress": async | trappable,
            "filecell:tool/files.check-changeable": async | trappable,
            "filecell:tool/documents.[static]document.open": async | trappable,
            "filecell:tool/documents.[method]document.page": async | trappable,
            "filecell:tool/documents.[method]document.read": async | trappable,
            "filecell:tool/documents.[method]document.marks": async | trappable,
            "filecell:tool/documents.[method]document.outline": async | trappable,
            "filecell:tool/documents.[method]document.bookmarks": async | trappable,
            "filecell:tool/documents.[method]document.page-size": async | trappable,
            "filecell:tool/documents.[method]document.draw": async | trappable,
            "filecell:tool/attach.stage": async | trappable,
            "filecell:tool/write.create": async | trappable,
            "filecell:tool/write.[method]draft.copy": async | trappable,
            "filecell:tool/write.[static]draft.create": async | trappable,
            "filecell:tool/move.stage": async | trappable,
            "filecell:tool/delete.stage": async | trappable,
            "wasi:filesystem/types.[method]descriptor.read-directory": async | trappable,
            "wasi:filesystem/types.[method]descriptor.read": async | trappable,
            "wasi:filesystem/types.[method]descriptor.read-via-stream": async | trappable,
            "wasi:filesystem/types.[method]descriptor.open-at": async | trappable,
            "wasi:filesystem/types.[method]descriptor.stat-at": async | trappable,
            "wasi:filesystem/types.[method]descriptor.metadata-hash-at": async | trappable,
            "wasi:filesystem/types.[method]descriptor.readlink-at": async | trappable,
            default: trappable,
        },
        exports: { default: async },
        with: {
            "filecell:tool/types": super::decoder::filecell::tool::types,
            "filecell:tool/pages": super::decoder::filecell::tool::pages,
            "filecell:tool/context": super::decoder::filecell::tool::context,
            "wasi:io": wasmtime_wasi::p2::bindings::io,
            "wasi:clocks": wasmtime_wasi::p2::bindings::clocks,
            "wasi:filesystem/types.descriptor": super::Descriptor,
            "wasi:filesystem/types.directory-entry-stream": super::Entries,
            "filecell:tool/files.listing": super::Entries,
            "filecell:tool/documents.document": super::DocumentId,
            "filecell:tool/write.draft": super::Draft,
        },
    });
}

pub mod decoder {
    filecell_contract::generate!(wasmtime::component::bindgen {
        world: "decoder",
        imports: {
            "filecell:tool/sink.write": async | trappable,
            "filecell:tool/recognition.recognise": async | trappable,
            default: trappable,
        },
        exports: { default: async },
        // For the text that is kept on the disk.
        additional_derives: [serde::Serialize, serde::Deserialize],
    });
}

pub(super) use decoder::exports::filecell::tool::decoding;
pub(super) use decoder::filecell::tool::{context, pages, recognition, sink, source, types};
pub(super) use tool::filecell::tool::{attach, delete, documents, files, move_, undo, write};
pub(super) use tool::wasi::filesystem;
