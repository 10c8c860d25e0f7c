//! The only user of wasmtime. Link once ([`engine`]), validate at load ([`program`]), and prepare
//! a fresh instance for each call ([`guest`]).

mod cache;
mod call;
mod context;
mod decoder;
mod documents;
mod effects;
mod engine;
mod filesystem;
mod folders;
mod guest;
mod printed;
mod program;
mod standby;
mod ticker;
mod tool;

pub(crate) use bindings::decoder::exports::filecell::tool::decoding::{Format, Magic};
pub(crate) use bindings::tool::Description;
pub(crate) use bindings::tool::filecell::tool::types;
pub(crate) use call::Call;
pub(crate) use decoder::Decoder;
pub(crate) use program::{Program, World};
pub(crate) use standby::Standby;
pub(crate) use tool::ToolCode;

use crate::limits::Limits;
use crate::tree::Listings;
use engine::Runtime;
use std::path::PathBuf;
use std::sync::OnceLock;

mod bindings {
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
                "wasi:filesystem/types.descriptor": crate::sandbox::filesystem::Handle,
                "wasi:filesystem/types.directory-entry-stream": crate::sandbox::folders::Entries,
                "filecell:tool/folders.listing": crate::sandbox::folders::Entries,
                "filecell:tool/documents.document": crate::sandbox::documents::Ticket,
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
}

/// What all of a host's calls share.
pub(crate) struct Sandbox {
    limits: Limits,
    cache: Option<PathBuf>,
    /// Started on first use, so that a process that only ingests has no engine.
    runtime: OnceLock<Result<Runtime, String>>,
    listings: Listings,
    bookmarks: documents::Bookmarks,
}

impl Sandbox {
    pub fn new(limits: Limits, cache: Option<PathBuf>) -> Self {
        Self {
            limits,
            cache,
            runtime: OnceLock::new(),
            listings: Listings::default(),
            bookmarks: Default::default(),
        }
    }

    fn runtime(&self) -> Result<&Runtime, String> {
        let start = || {
            Runtime::start(&self.limits)
                .map_err(|error| format!("the engine did not start: {error:#}"))
        };
        self.runtime
            .get_or_init(start)
            .as_ref()
            .map_err(String::clone)
    }
}
