//! Write a tool for filecell: implement [`Tool`] on a struct of arguments, and [`export!`] it.
//!
//! ```no_run
//! use filecell_sdk::{Answer, Error, File, Tool};
//!
//! /// Gives a file's size in bytes.
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Size {
//!     /// The file, relative to the workspace.
//!     path: String,
//! }
//!
//! impl Tool for Size {
//!     const NAME: &str = "size";
//!
//!     fn run(self) -> Result<Answer, Error> {
//!         Ok(Answer::text(File::open(&self.path)?.size().to_string()))
//!     }
//! }
//!
//! filecell_sdk::export!(Size);
//! # fn main() {}
//! ```

#![warn(missing_docs)]

mod answer;
mod container;
mod document;
mod error;
mod file;
mod folder;
#[cfg(target_family = "wasm")]
mod host;
#[cfg(not(target_family = "wasm"))]
#[path = "native/mod.rs"]
mod host;
mod manage;
mod new_name;
mod resolve;
mod schema;
mod target;
#[cfg(not(target_family = "wasm"))]
pub mod testing;
mod tree;

pub use answer::Answer;
pub use bindings::filecell::tool::files::{Kind, WholeDocument, WholePage};
pub use bindings::filecell::tool::pages::{
    Bookmark, ContainerKind, Heading, Mark, MarkKind, Overview, Page, Picture, Region, Size,
};
pub use bindings::filecell::tool::types::{
    BadArgument, Candidates, Crash, Excess, Lock, Locked, Problem, ReadOnly, Stop, TextSearch,
    ToolError as Error,
};
pub use container::{use_encoding, use_password};
pub use document::Document;
pub use file::File;
pub use filecell_contract::names::{escape, fold};
pub use folder::{Entries, Entry, Folder, Node};
pub use manage::{Item, undo};
pub use target::{Draft, Target};

use host::context;
use std::time::Duration;

#[doc(hidden)]
#[allow(missing_docs, reason = "generated")]
pub mod bindings {
    filecell_contract::generate!(wit_bindgen::generate {
        world: "tool-with-effects",
        generate_all,
        pub_export_macro: true,
        export_macro_name: "export_bindings",
        default_bindings_module: "filecell_sdk::bindings",
    });
}

/// A tool, implemented on the struct of its arguments.
///
/// The struct's doc comment is what the model reads about the tool, and each field's is what it
/// reads about that argument. Mark a secret with `#[schemars(extend("writeOnly" = true))]` to keep
/// it out of the audit log.
pub trait Tool: serde::de::DeserializeOwned + schemars::JsonSchema {
    /// The name that the model calls: letters, digits, `_` and `-`.
    const NAME: &str;

    /// Whether the workspace is made the current directory, so that `std::fs` takes relative paths.
    /// A tool that uses only this crate's types can spare each call that lookup.
    const USES_STD_FS: bool = true;

    /// Does the job, in a fresh instance.
    fn run(self) -> Result<Answer, Error>;
}

/// Makes a [`Tool`] this component's export.
#[macro_export]
macro_rules! export {
    ($tool:ty) => {
        const _: () = {
            type Exported = $crate::Exported<$tool>;
    $crate::bindings::export_bindings!(Exported with_types_in $crate::bindings);
        };
    };
}

#[doc(hidden)]
pub struct Exported<T>(T);

impl<T: Tool> bindings::Guest for Exported<T> {
    fn describe() -> bindings::Description {
        let (summary, schema) = schema::flat::<T>();
        bindings::Description {
            name: T::NAME.into(),
            summary,
            schema,
        }
    }

    fn call(arguments: String) -> Result<bindings::Output, Error> {
        let tool: T =
            serde_json::from_str(&arguments).map_err(|error| Error::argument("", error))?;
        drop(arguments);
        if T::USES_STD_FS {
            std::env::set_current_dir("/workspace").map_err(|error| Error::io(".", error))?;
        }
        tool.run().map(Answer::into_output)
    }
}

/// The bytes of text that an answer may still hold: payload, notes and next call together.
pub fn text_budget() -> usize {
    usize::try_from(context::text_budget())
        .unwrap_or(usize::MAX)
        .saturating_sub(answer::fallback_note_bytes())
}

/// The time until the host stops this call.
pub fn time_left() -> Duration {
    Duration::from_millis(context::time_left())
}

/// A limit by the name that operators set it with, such as `write`. `None` if there is no such limit.
pub fn limit(name: &str) -> Option<u64> {
    context::limit(name)
}

/// Whether the caller can call a tool of this name. Advise no tool that it cannot.
pub fn is_offered(tool: &str) -> bool {
    context::is_offered(tool)
}

/// The workspace-relative form of an absolute path or a `file://` URL. `None` if it is outside.
/// Nothing is looked up, and a relative path is given back as it is.
pub fn relative_path(path: &str) -> Option<String> {
    resolve::relative(&tree::Workspace::NO_HEAD, path).ok()
}

/// Leaves bytes for a later call, to spare it work. The host may forget them at any time, and keeps them
/// only for its built-in tools.
pub fn remember(key: &str, memo: &[u8]) {
    host::files::remember(key, memo);
}

/// What [`remember`] was last given under this key.
pub fn recall(key: &str) -> Option<Vec<u8>> {
    host::files::recall(key)
}
