//! filecell's library: it runs tools in their sandboxes, applies their effects, and logs every call.
//!
//! To embed it, depend on the `filecell` crate, which exports the stable part. The modules are public
//! for the command and the MCP server, and may change in any release.
//!
//! A [`host::Host`] opens a [`workspace::Workspace`], whose `call` takes a tool from the [`registry`],
//! runs it in the [`sandbox`], commits its [`effects`], caps its [`reply`] and writes to the [`audit`] log.

#![deny(unsafe_code)]

// From the bottom up: a module uses only those above it in this list, and a test checks that.
pub mod grants;

pub mod error;

pub mod limits;

pub mod state;

pub mod failure;

pub mod arguments;

pub mod audit;

mod admission;

mod host_memory;

mod background;

mod text_store;

mod ocr;

pub mod effects;

pub mod reply;

pub mod sandbox;

pub mod registry;

mod runtime;

mod settings;

pub mod workspace;

pub mod host;

#[cfg(feature = "config")]
pub mod config;
