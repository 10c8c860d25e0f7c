//! Stands in for the host in a native build, with the current directory as the workspace. It has no
//! decoders, containers or deny patterns.

mod effects;
pub(crate) mod files;

pub(crate) use effects::{Effect, attach, delete, move_, take_staged, undo, write};

use crate::bindings::filecell::tool::documents::Document;
use crate::{Error, Overview};
use std::path::PathBuf;

#[derive(Debug)]
pub(crate) struct Descriptor {
    /// Relative to the current directory.
    path: PathBuf,
}

pub(crate) fn open_document(
    _: &Descriptor,
    _: Option<&str>,
    _: bool,
) -> Result<Option<(Document, Overview)>, Error> {
    Ok(None)
}

pub(crate) mod context {
    use std::cell::Cell;

    /// A little less than the host's default `text` limit, as there.
    pub(crate) const DEFAULT_TEXT_BUDGET: u64 = 65_000;

    thread_local! {
        pub(crate) static TEXT_BUDGET: Cell<u64> = const { Cell::new(DEFAULT_TEXT_BUDGET) };
    }

    pub(crate) fn text_budget() -> u64 {
        TEXT_BUDGET.get()
    }

    pub(crate) fn time_left() -> u64 {
        30_000
    }

    pub(crate) fn limit(_: &str) -> Option<u64> {
        None
    }

    pub(crate) fn is_offered(_: &str) -> bool {
        false
    }

    pub(crate) fn strip_root(path: &str) -> Option<String> {
        let inside = std::path::Path::new(path).strip_prefix("/workspace").ok()?;
        Some(format!("./{}", inside.to_str()?))
    }
}
